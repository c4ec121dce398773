//! The sections of a module, and the numbering of its ids.

use super::instruction::{Annotation, BlockId, Expr, Id, Mode, Section, TypeDef, TypeId};
use spirv::{
    AddressingModel, Capability, ExecutionModel, MAGIC_NUMBER, MemoryModel, StorageClass, Word,
};
use std::collections::{BTreeSet, HashMap};

const VERSION_1_0: Word = 1 << 16;

/// The first with the non-uniform operations of sub-groups.
const VERSION_1_3: Word = VERSION_1_0 | 3 << 8;

/// Everything outside the function.
#[derive(Default)]
pub struct Module {
    last_id: Word,
    capabilities: Vec<Capability>,
    extensions: BTreeSet<&'static str>,
    sub_group_size: Option<u32>,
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

    /// Without this, the runtime chooses the width that suits the kernel.
    pub fn require_sub_groups(&mut self, lanes: u32) {
        self.require(Capability::SubgroupDispatch);
        self.sub_group_size = Some(lanes);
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

    /// The whole module, whose entry point is `function`. That has the id `id`, and reads the built-in `inputs`.
    pub fn assemble(
        self,
        name: &str,
        id: Id,
        inputs: &[Id],
        threads: u32,
        function: Section,
    ) -> Vec<Word> {
        let mut all = Section::default();
        for capability in self.capabilities {
            all.capability(capability);
        }
        for extension in self.extensions {
            all.extension(extension);
        }
        all.append(self.imports);
        all.memory_model(AddressingModel::Physical64, MemoryModel::OpenCL);
        all.entry_point(ExecutionModel::Kernel, id, name, inputs);
        all.execution_mode(id, Mode::ContractionOff);
        all.execution_mode(id, Mode::LocalSize([threads, 1, 1]));
        if let Some(lanes) = self.sub_group_size {
            all.execution_mode(id, Mode::SubgroupSize(lanes));
        }
        for section in [self.strings, self.decorations, self.declarations, function] {
            all.append(section);
        }
        let version = self.sub_group_size.map_or(VERSION_1_0, |_| VERSION_1_3);
        let header = [MAGIC_NUMBER, version, 0, self.last_id + 1, 0];
        [&header, all.words()].concat()
    }
}
