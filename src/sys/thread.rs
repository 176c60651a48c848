//! The calling thread: its number, its exit, its cancellation and its stack for signals.

use std::ffi::{c_int, c_void};
use std::ptr::{self, NonNull};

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

/// Leaves a request to cancel this thread for the host's next cancellation point. In one of ours,
/// such as `open` or `write`, it would unwind through Rust and abort the process.
pub fn uncancellable<T>(work: impl FnOnce() -> T) -> T {
    const DISABLE: c_int = 1;
    unsafe extern "C" {
        fn pthread_setcancelstate(state: c_int, previous: *mut c_int) -> c_int;
    }
    struct Previous(c_int);
    impl Drop for Previous {
        fn drop(&mut self) {
            // SAFETY: the state is one that the C library gave us.
            unsafe { pthread_setcancelstate(self.0, ptr::null_mut()) };
        }
    }
    let mut previous = Previous(DISABLE);
    // SAFETY: the pointer is to a live integer.
    unsafe { pthread_setcancelstate(DISABLE, &mut previous.0) };
    work()
}

/// Sets an alternate stack, unless there is one as large. Only handlers that ask for it run on it.
pub fn provide_signal_stack() -> Option<()> {
    const STACK_BYTES: usize = 256 << 10;
    let mut present = libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: 0, ss_size: 0 };
    // SAFETY: the call only fills the local.
    if unsafe { libc::sigaltstack(ptr::null(), &mut present) } == 0
        && present.ss_size >= STACK_BYTES
    {
        return Some(());
    }
    let memory = Vec::<u8>::with_capacity(STACK_BYTES).leak().as_mut_ptr();
    let stack = libc::stack_t { ss_sp: memory.cast(), ss_flags: 0, ss_size: STACK_BYTES };
    // SAFETY: the memory is never freed, and has no other use.
    (unsafe { libc::sigaltstack(&stack, ptr::null_mut()) } == 0).then_some(())
}
