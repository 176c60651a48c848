//! Wakes the watch when anyone on the machine opens a compiler, as starting it does.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::File;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::{Path, PathBuf};
use std::{env, fs};

use dropstat::toolchain::names::COMPILERS_PROPER;
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

use super::launch::LAUNCHERS;
use super::reach;

/// Where GCC keeps `TARGET/VERSION/cc1`, from the folder above its driver's.
const HOMES: [&str; 4] = ["lib/gcc", "lib/gcc-cross", "lib64/gcc", "libexec/gcc"];

pub struct Compilers {
    /// `None` if the user has used up their inotify instances.
    events: Option<OwnedFd>,
    watched: HashSet<PathBuf>,
    /// Every program opens it as it starts, unless the program is static or for another C library.
    dynamic_linker: Option<OsString>,
}

impl Compilers {
    /// Watches those of the toolchains on the `PATH`, and the system's.
    pub fn installed() -> Self {
        let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
        let dynamic_linker =
            File::open("/proc/self/exe").ok().and_then(|own| reach::dynamic_linker(&own));
        let mut compilers = Self { events, watched: HashSet::new(), dynamic_linker };
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = env::split_paths(&path).chain(["/usr/bin".into()]);
        let folders: HashSet<_> = folders.filter_map(|folder| folder.canonicalize().ok()).collect();
        for folder in folders {
            let homes = HOMES.iter().map(|home| folder.with_file_name(home));
            for version in homes.flat_map(entries).flat_map(entries) {
                COMPILERS_PROPER.iter().for_each(|name| compilers.watch(&version.join(name)));
            }
            LAUNCHERS.iter().for_each(|(name, _)| compilers.watch(&folder.join(name)));
        }
        compilers
    }

    pub fn watch(&mut self, program: &Path) {
        if let Some(events) = &self.events
            && self.watched.insert(program.into())
        {
            // Most of the candidates do not exist.
            let _ = inotify::add_watch(events, program, WatchFlags::OPEN);
        }
    }

    /// Asks for one event when any program starts, and returns whether it will come.
    pub fn watch_next_program(&self) -> bool {
        let once = WatchFlags::OPEN | WatchFlags::ONESHOT;
        let mut watch = self.events.iter().zip(&self.dynamic_linker);
        watch.any(|(events, file)| inotify::add_watch(events, file, once).is_ok())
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

fn entries(folder: PathBuf) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}
