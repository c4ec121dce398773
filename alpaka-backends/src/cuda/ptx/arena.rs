//! Shared regions that are laid out in the memory that a launch asks for.

use super::memory::declared_layout;
use alpaka_ir::{Function, RegionId, Space};

/// The most shared memory that a kernel may declare. Only a launch can ask for more.
const DECLARED_BYTES: usize = 48 << 10;

/// All of a function's shared regions, one after another, with the dynamic one last.
pub struct Arena {
    offsets: Vec<(RegionId, usize)>,
    align: usize,
    /// The bytes before the dynamic region, or all of them if there is none.
    pub fixed_bytes: usize,
    /// Whether it ends in a dynamic region.
    pub is_dynamic: bool,
}

impl Arena {
    /// `None` if the kernel can declare its shared regions itself.
    pub fn of(function: &Function) -> Option<Self> {
        let regions = function.regions.iter().enumerate();
        let mut shared: Vec<_> = regions
            .filter(|(_, region)| region.space == Space::Shared)
            .collect();
        shared.sort_by_key(|(_, region)| region.is_dynamic);
        let mut arena = Self {
            offsets: Vec::new(),
            align: 1,
            fixed_bytes: 0,
            is_dynamic: false,
        };
        let mut declared = 0usize;
        for (id, region) in shared {
            let (align, size) = declared_layout(region);
            declared = declared.next_multiple_of(align) + size;
            let offset = arena.fixed_bytes.next_multiple_of(region.align);
            arena.offsets.push((RegionId(id), offset));
            arena.align = arena.align.max(region.align);
            arena.fixed_bytes = offset + if region.is_dynamic { 0 } else { region.size };
            arena.is_dynamic = region.is_dynamic;
        }
        (arena.is_dynamic || declared > DECLARED_BYTES).then_some(arena)
    }

    pub fn offset_of(&self, region: RegionId) -> Option<usize> {
        let found = self.offsets.iter().find(|&&(id, _)| id == region);
        found.map(|&(_, offset)| offset)
    }

    pub fn declaration(&self) -> String {
        format!(".extern .shared .align {} .b8 arena[];\n\n", self.align)
    }
}
