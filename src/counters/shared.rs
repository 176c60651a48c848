//! What every shard of one process refers to: the names, and the file that counts are owed to.

use std::sync::{Mutex, MutexGuard};

use super::names::{Name, Names};
use crate::record::Origin;
use crate::store::{self, Life};
use crate::sys::lock;
use crate::sys::log::verbose;
use crate::sys::process::program_name;
use crate::sys::published::Published;

static LATEST_PASS: Published<Name> = Published::empty();
static LATEST_COUNTER: Published<Name> = Published::empty();

pub struct Shared {
    pub life: &'static Life,
    pub is_recording: bool,
    passes: Mutex<Names>,
    counters: Mutex<Names>,
}

impl Shared {
    pub fn new(life: &'static Life) -> Self {
        let is_recording = store::folder().is_some();
        verbose!("counters: in use, {}recording", if is_recording { "" } else { "not " });
        Self {
            life,
            is_recording,
            passes: Mutex::new(Names::index(&LATEST_PASS)),
            counters: Mutex::new(Names::index(&LATEST_COUNTER)),
        }
    }

    pub fn passes(&self) -> MutexGuard<'_, Names> {
        lock(&self.passes)
    }

    pub fn counters(&self) -> MutexGuard<'_, Names> {
        lock(&self.counters)
    }
}

pub fn origin() -> Origin<'static> {
    Origin { host: b"counters", program: program_name(), route: b"linked" }
}
