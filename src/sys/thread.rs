//! The calling thread: its exit, and the fastest storage that it has.

use std::ffi::c_void;
use std::ptr::NonNull;

use once_cell::race::OnceBox;

/// A number that no other running thread of the process has.
pub fn id() -> usize {
    // SAFETY: no preconditions.
    unsafe { libc::pthread_self() as usize }
}

/// A function to run when a thread ends. Unlike a `thread_local!` destructor it can be scheduled
/// again from other destructors, and does not run when the process exits.
pub struct ExitHook {
    key: OnceBox<Option<libc::pthread_key_t>>,
    run: extern "C" fn(*mut c_void),
}

impl ExitHook {
    pub const fn new(run: extern "C" fn(*mut c_void)) -> Self {
        Self { key: OnceBox::new(), run }
    }

    /// Does nothing in a process that has used up its keys.
    pub fn schedule(&self) {
        let create = || {
            let mut key = 0;
            // SAFETY: the library is never unloaded, so the destructor stays valid.
            let is_created = unsafe { libc::pthread_key_create(&mut key, Some(self.run)) } == 0;
            Box::new(is_created.then_some(key))
        };
        if let Some(key) = *self.key.get_or_init(create) {
            // SAFETY: the key is live, and its value only has to be other than null.
            unsafe { libc::pthread_setspecific(key, NonNull::dangling().as_ptr()) };
        }
    }
}

/// A slice of each thread's own, empty at first.
///
/// In a shared library `thread_local!` calls `__tls_get_addr`, which costs more than a count. This
/// is the initial-exec model, which stable Rust cannot ask for.
#[cfg(target_arch = "x86_64")]
pub mod words {
    use std::arch::{asm, global_asm};
    use std::sync::atomic::AtomicU64;

    global_asm!(
        ".pushsection .tbss.dropstat_thread_words, \"awT\", @nobits",
        ".balign 16",
        ".globl dropstat_thread_words",
        ".hidden dropstat_thread_words",
        ".type dropstat_thread_words, @object",
        ".size dropstat_thread_words, 16",
        "dropstat_thread_words: .zero 16",
        ".popsection",
    );

    #[inline(always)]
    pub fn get(index: usize) -> Option<&'static AtomicU64> {
        let (start, length): (*const AtomicU64, usize);
        // SAFETY: reads what this thread gave to `set`, or a length of 0.
        unsafe {
            asm!(
                "mov {start}, qword ptr [rip + dropstat_thread_words@GOTTPOFF]",
                "mov {length}, qword ptr fs:[{start} + 8]",
                "mov {start}, qword ptr fs:[{start}]",
                start = out(reg) start,
                length = out(reg) length,
                options(pure, readonly, nostack, preserves_flags),
            );
            (index < length).then(|| &*start.add(index))
        }
    }

    pub fn set(words: &'static [AtomicU64]) {
        // SAFETY: writes only this thread's copy of the variable above.
        unsafe {
            asm!(
                "mov {offset}, qword ptr [rip + dropstat_thread_words@GOTTPOFF]",
                "mov qword ptr fs:[{offset}], {start}",
                "mov qword ptr fs:[{offset} + 8], {length}",
                offset = out(reg) _,
                start = in(reg) words.as_ptr(),
                length = in(reg) words.len(),
                options(nostack, preserves_flags),
            );
        }
    }
}

/// A slice of each thread's own, empty at first.
#[cfg(not(target_arch = "x86_64"))]
pub mod words {
    use std::cell::Cell;
    use std::sync::atomic::AtomicU64;

    thread_local!(static WORDS: Cell<&'static [AtomicU64]> = const { Cell::new(&[]) });

    #[inline(always)]
    pub fn get(index: usize) -> Option<&'static AtomicU64> {
        WORDS.get().get(index)
    }

    pub fn set(words: &'static [AtomicU64]) {
        WORDS.set(words);
    }
}
