//! A shared reference that needs no lock, so that a forked child always finds it usable.

use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

/// An `Option<&'static T>` that any thread can read or replace.
pub struct Published<T>(AtomicPtr<T>);

impl<T: Sync> Published<T> {
    pub const fn empty() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()))
    }

    pub fn get(&self) -> Option<&'static T> {
        // SAFETY: only null and `&'static T` are ever stored.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    pub fn set(&self, value: Option<&'static T>) {
        self.0.store(value.map_or(ptr::null(), ptr::from_ref).cast_mut(), Ordering::Release);
    }

    /// Unlike `OnceLock`, never waits: racing threads each make a value, and one of them is kept.
    pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &'static T {
        if let Some(value) = self.get() {
            return value;
        }
        let ours = Box::into_raw(Box::new(make()));
        let race =
            self.0.compare_exchange(ptr::null_mut(), ours, Ordering::AcqRel, Ordering::Acquire);
        // SAFETY: a published value is never freed, and the loser's was never shared.
        unsafe {
            match race {
                Ok(_) => &*ours,
                Err(theirs) => {
                    drop(Box::from_raw(ours));
                    &*theirs
                }
            }
        }
    }
}
