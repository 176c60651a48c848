//! Gives a thread's unit the name that GCC's would have.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::thread::with_pool;
use crate::sys::lock;
use crate::unit::{Place, Unit};

pub fn is_file(name: &[u8]) -> bool {
    path(name).is_file()
}

pub fn path(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name))
}

/// A source that is no file, as a JIT compiler's, keeps its name and has no root.
pub fn unit(source: &[u8], output: &[u8]) -> Unit {
    if source.is_empty() || output.is_empty() && !source.starts_with(b"/") && !is_file(source) {
        return Unit { name: source.into(), root: PathBuf::new(), output: Vec::new() };
    }
    let (place, source) =
        (Place::current(), path(if source == b"-" { b"<stdin>" } else { source }));
    let output = if output.is_empty() { Vec::new() } else { place.name(path(output)) };
    Unit { name: place.name(source), root: place.root(source), output }
}

/// The empty name stands for the program's own unit.
pub fn set_unit(name: &[u8]) {
    with_pool(|pool, own, shared| {
        let mut shard = lock(own);
        shard.set_function(b"");
        shard.context.has_chosen = true;
        let gathering =
            pool.waiting(if shared.is_recording { unit(name, b"") } else { Unit::default() });
        // A dump has no units, but its rows end with one.
        if !shared.is_recording || !Arc::ptr_eq(&gathering, &shard.gathering) {
            shard.end_stretch();
            shard.work_for(&gathering);
        }
    });
}
