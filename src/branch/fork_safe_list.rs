//! A list that a forked child can read, whatever the parent's other threads were doing to it.
//!
//! Its places are never freed, and each is locked only while it is filled or emptied. So a place
//! that a child finds locked was just then changing hands, and the child does without it.

use std::iter;
use std::sync::{Arc, Mutex};

use crate::sys::lock;
use crate::sys::published::Published;

pub struct ForkSafeList<T: 'static> {
    latest: Published<Place<T>>,
}

pub struct Place<T: 'static> {
    occupant: Mutex<Option<Arc<T>>>,
    earlier: Option<&'static Self>,
}

impl<T: Send + Sync> ForkSafeList<T> {
    pub const fn new() -> Self {
        Self { latest: Published::empty() }
    }

    /// Adds an empty place. Only one thread at a time may.
    pub fn extend(&self) -> &'static Place<T> {
        let place = Place { occupant: Mutex::new(None), earlier: self.latest.get() };
        let place = &*Box::leak(Box::new(place));
        self.latest.set(Some(place));
        place
    }

    /// The usable places, with their occupants.
    pub fn places(&self) -> impl Iterator<Item = (&'static Place<T>, Option<Arc<T>>)> {
        iter::successors(self.latest.get(), |place| place.earlier)
            .filter_map(|place| Some((place, place.occupant.try_lock().ok()?.clone())))
    }
}

impl<T> Place<T> {
    pub fn set(&self, occupant: Option<Arc<T>>) {
        *lock(&self.occupant) = occupant;
    }
}
