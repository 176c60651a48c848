//! Wakes the watch when anyone on the machine opens a compiler, as starting it does.

use std::collections::{HashMap, HashSet};
use std::env;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};

use dropstat::toolchain::names::{COMPILERS_PROPER, LAUNCHERS};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

use crate::run::folder::children;

/// Where GCC keeps `TARGET/VERSION/cc1`, from the folder above its driver's.
const HOMES: [&str; 4] = ["lib/gcc", "lib/gcc-cross", "lib64/gcc", "libexec/gcc"];

pub struct Compilers {
    /// `None` if the user has used up their inotify instances.
    events: Option<OwnedFd>,
    watched: HashMap<PathBuf, bool>,
}

impl Compilers {
    /// Watches those of the toolchains on the `PATH`, and the system's.
    pub fn installed() -> Self {
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
        let mut compilers = Self { events, watched: HashMap::new() };
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = env::split_paths(&path).chain(["/usr/bin".into()]);
        let folders: HashSet<_> = folders.filter_map(|folder| folder.canonicalize().ok()).collect();
        for folder in folders {
            let homes = HOMES.iter().map(|home| folder.with_file_name(home));
            for version in homes.flat_map(|it| children(&it)).flat_map(|it| children(&it)) {
                COMPILERS_PROPER.iter().for_each(|name| _ = compilers.watch(&version.join(name)));
            }
            for name in LAUNCHERS.split(' ').chain(["clang", "clang++"]) {
                compilers.watch(&folder.join(name));
            }
        }
        compilers
    }

    /// Returns whether it was being watched already.
    pub fn watch(&mut self, program: &Path) -> bool {
        let Some(events) = &self.events else { return false };
        let was_watched = self.watched.get(program).copied();
        if was_watched.is_none() {
            // Most of the candidates do not exist.
            let is_watched = inotify::add_watch(events, program, WatchFlags::OPEN).is_ok();
            self.watched.insert(program.into(), is_watched);
        }
        was_watched == Some(true)
    }

    pub fn events(&self) -> Option<BorrowedFd<'_>> {
        self.events.as_ref().map(AsFd::as_fd)
    }

    /// How many there were since the last call. An event does not say who caused it, so it is only
    /// a reason to look.
    pub fn take_events(&self) -> usize {
        let read = |events| rustix::io::read(events, &mut [0; 4096]).ok();
        self.events.as_ref().and_then(read).unwrap_or(0) / size_of::<libc::inotify_event>()
    }
}
