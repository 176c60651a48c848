//! Somebody else's Rust archive. With `--cfg own_runtime` it relies on its own allocator and on
//! unwinding, which dropstat does without.

#[no_mangle]
pub extern "C" fn other_sum_below(limit: u32) -> u32 {
    let numbers: Vec<u32> = std::hint::black_box((0..limit).collect());
    #[cfg(own_runtime)]
    own_runtime::check();
    numbers.iter().sum()
}

#[cfg(own_runtime)]
mod own_runtime {
    use std::alloc::{GlobalAlloc, Layout, System};
    use std::panic;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    struct Counting(AtomicUsize);

    unsafe impl GlobalAlloc for Counting {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            self.0.fetch_add(1, Relaxed);
            System.alloc(layout)
        }

        unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
            System.dealloc(block, layout)
        }
    }

    #[global_allocator]
    static ALLOCATOR: Counting = Counting(AtomicUsize::new(0));

    pub fn check() {
        assert_eq!(ALLOCATOR.0.load(Relaxed), 1, "only the vector is ours");
        assert!(panic::catch_unwind(|| panic::resume_unwind(Box::new(()))).is_err());
    }
}
