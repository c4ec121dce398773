//! The sections of a module, and the numbering of its ids.

use super::instruction::{Annotation, BlockId, Expr, Id, Mode, Section, TypeDef, TypeId};
use spirv::{
    AddressingModel, Capability, ExecutionModel, MAGIC_NUMBER, MemoryModel, StorageClass, Word,
};
use std::collections::{BTreeSet, HashMap};

/// What a module says of itself and of its one entry point.
pub struct Header<'a> {
    /// The number after "1.".
    pub minor_version: Word,
    pub addressing: AddressingModel,
    pub memory: MemoryModel,
    pub execution: ExecutionModel,
    pub name: &'a str,
    /// The global variables that the entry point lists.
    pub interface: &'a [Id],
    pub modes: &'a [Mode],
}

/// Everything outside the function.
#[derive(Default)]
pub struct Module {
    last_id: Word,
    capabilities: Vec<Capability>,
    extensions: BTreeSet<&'static str>,
    imports: Section,
    strings: Section,
    decorations: Section,
    declarations: Section,
    /// A type may be declared only once.
    types: HashMap<TypeDef, TypeId>,
}

impl Module {
    fn number(&mut self) -> Word {
        self.last_id += 1;
        self.last_id
    }

    pub fn id(&mut self) -> Id {
        Id(self.number())
    }

    pub fn block(&mut self) -> BlockId {
        BlockId(self.number())
    }

    pub fn require(&mut self, capability: Capability) {
        if !self.capabilities.contains(&capability) {
            self.capabilities.push(capability);
        }
    }

    pub fn require_extension(&mut self, name: &'static str) {
        self.extensions.insert(name);
    }

    pub fn import(&mut self, name: &str) -> Id {
        let id = self.id();
        self.imports.import(id, name);
        id
    }

    pub fn string(&mut self, contents: &str) -> Id {
        let id = self.id();
        self.strings.string(id, contents);
        id
    }

    pub fn decorate(&mut self, target: Id, annotation: Annotation) {
        self.decorations.decorate(target, annotation);
    }

    /// A struct that lays out memory, with the offset of each member. It is declared anew at each call.
    pub fn layout(&mut self, members: &[(TypeId, usize)], is_read_only: bool) -> TypeId {
        let id = TypeId(self.number());
        let types = members.iter().map(|&(ty, _)| ty).collect();
        self.declarations.ty(id, &TypeDef::Struct(types));
        self.decorations.decorate(Id(id.0), Annotation::Block);
        for (member, &(_, offset)) in (0..).zip(members) {
            let offset = Annotation::Offset(offset as u32);
            self.decorations.decorate_member(id, member, offset);
            if is_read_only {
                (self.decorations).decorate_member(id, member, Annotation::NonWritable);
            }
        }
        id
    }

    pub fn ty(&mut self, definition: TypeDef) -> TypeId {
        if let Some(&id) = self.types.get(&definition) {
            return id;
        }
        let id = TypeId(self.number());
        self.declarations.ty(id, &definition);
        self.types.insert(definition, id);
        id
    }

    pub fn pointer(&mut self, class: StorageClass, pointee: TypeId) -> TypeId {
        self.ty(TypeDef::Pointer(class, pointee))
    }

    /// A constant or a global variable.
    pub fn declare(&mut self, ty: TypeId, expr: Expr<'_>) -> Id {
        let id = self.id();
        self.declarations.expr(id, ty, expr);
        id
    }

    pub fn variable(&mut self, class: StorageClass, ty: TypeId, contents: Option<Id>) -> Id {
        let pointer = self.pointer(class, ty);
        self.declare(pointer, Expr::Variable(class, contents))
    }

    /// The whole module, whose entry point is `function`. That has the id `id`.
    pub fn assemble(self, header: Header<'_>, id: Id, function: Section) -> Vec<Word> {
        let mut all = Section::default();
        for capability in self.capabilities {
            all.capability(capability);
        }
        for extension in self.extensions {
            all.extension(extension);
        }
        all.append(self.imports);
        all.memory_model(header.addressing, header.memory);
        all.entry_point(header.execution, id, header.name, header.interface);
        for &mode in header.modes {
            all.execution_mode(id, mode);
        }
        for section in [self.strings, self.decorations, self.declarations, function] {
            all.append(section);
        }
        let version = 1 << 16 | header.minor_version << 8;
        let header = [MAGIC_NUMBER, version, 0, self.last_id + 1, 0];
        [&header, all.words()].concat()
    }
}
