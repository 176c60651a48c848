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

    /// Puts `node` at the head of a list, with the old head in its `next`.
    pub fn push(&self, node: &'static T, next: &Self) {
        self.0.update(Ordering::AcqRel, Ordering::Acquire, |head| {
            next.0.store(head, Ordering::Release);
            ptr::from_ref(node).cast_mut()
        });
    }

    /// Publishes `value` in place of `old`, unless another thread was first. Returns the winner's.
    pub fn replace(&self, old: Option<&'static T>, value: T) -> &'static T {
        let old = old.map_or(ptr::null(), ptr::from_ref).cast_mut();
        let ours = Box::into_raw(Box::new(value));
        let race = self.0.compare_exchange(old, ours, Ordering::AcqRel, Ordering::Acquire);
        if race.is_err() {
            // SAFETY: the loser's value was never shared.
            drop(unsafe { Box::from_raw(ours) });
        }
        self.get().expect("a replaced value is never taken away")
    }
}
