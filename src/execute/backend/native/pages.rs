//! Executable memory, which is never writable at the same time.

use memmap2::{Mmap, MmapMut};

pub(super) struct Pages(Mmap);

impl Pages {
    /// Gives None where the system forbids code made at run time.
    pub fn new(code: &[u8]) -> Option<Self> {
        let mut writable = MmapMut::map_anon(code.len()).ok()?;
        writable.copy_from_slice(code);
        writable.make_exec().ok().map(Self)
    }

    pub fn address(&self, offset: usize) -> *const u8 {
        self.0[offset..].as_ptr()
    }
}
