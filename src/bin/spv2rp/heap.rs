//! Starts the heap in huge pages, where glibc and Linux allow that.
//!
//! Compiling a shader touches a megabyte or two. In small pages each megabyte costs about 1 ms of page faults.

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prepare() {}

/// Nothing depends on whether it works.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code, reason = "the standard library has no way to advise the allocator or the kernel")]
pub fn prepare() {
    const HUGE_PAGE: usize = 2 << 20;
    /// A page takes memory only once it is touched.
    const ADVISED: usize = 2 * HUGE_PAGE;
    const RESERVED: usize = HUGE_PAGE + ADVISED;

    // SAFETY: No other thread runs yet. The advised range is inside the block, and advice changes no contents.
    unsafe {
        // The block must come from the heap, and what is given back must stay there.
        libc::mallopt(libc::M_MMAP_THRESHOLD, (RESERVED + HUGE_PAGE) as i32);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * RESERVED as i32);
        let block = libc::malloc(RESERVED);
        if block.is_null() {
            return;
        }
        let gap = HUGE_PAGE - block.addr() % HUGE_PAGE;
        libc::madvise(block.byte_add(gap), ADVISED, libc::MADV_HUGEPAGE);
        // The gap is kept and never touched, so later allocations start where the huge pages do.
        std::hint::black_box(libc::realloc(block, gap));
    }
}
