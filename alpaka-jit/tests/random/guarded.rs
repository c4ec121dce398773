//! A buffer between two pages that cannot be touched.

use memmap2::MmapMut;
use region::Protection;

/// A multiple of the size of a page, on any system.
pub const PAGE: usize = 64 << 10;

pub struct Guarded {
    pages: MmapMut,
    len: usize,
}

impl Guarded {
    /// The bytes end where the second guard starts. If they are whole pages, they start where the first ends.
    pub fn new(bytes: &[u8]) -> Self {
        let inside = bytes.len().next_multiple_of(PAGE);
        let mut pages = MmapMut::map_anon(inside + 2 * PAGE).unwrap();
        pages[PAGE + inside - bytes.len()..PAGE + inside].copy_from_slice(bytes);
        for guard in [0, PAGE + inside] {
            // SAFETY: the page is part of the mapping, and nothing refers to it.
            unsafe { region::protect(pages.as_mut_ptr().add(guard), PAGE, Protection::NONE) }
                .unwrap();
        }
        Self {
            pages,
            len: bytes.len(),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        let end = self.pages.len() - PAGE;
        &self.pages[end - self.len..end]
    }

    pub fn address(&self) -> u64 {
        self.bytes().as_ptr().expose_provenance() as u64
    }
}
