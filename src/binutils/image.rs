//! Has a linker write a map, and waits at its end while `run` reads that and the output.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{env, fs, mem};

use crate::job::identity;
use crate::sys::{arguments, files, log, process};
use crate::toolchain::invocation::Invocation;
use crate::toolchain::syntax::without_dashes;
use crate::unit::Unit;

pub const MEASURE: &str = "image";
pub const NO_RUN: &str = "the linker could not reach `dropstat run`; read the linked file instead";

pub struct Watch {
    /// The one that the link will write, or an empty path.
    map: PathBuf,
    /// The name under which lld is given that.
    alias: Option<PathBuf>,
}

impl Watch {
    /// Call it before the linker starts. `None` if it will make no image.
    pub fn start(link: &Invocation) -> Option<Self> {
        let (mut own, mut prints) = (None, false);
        for argument in link.parsed().filter(|it| it.text.starts_with(b"-")) {
            match without_dashes(argument.text) {
                b"r" | b"i" | b"Ur" | b"relocatable" => return None,
                b"Map" => own = argument.value.map(|it| it.as_bytes()),
                // A map file would take these away from the standard output.
                b"M" | b"print-map" | b"cref" => prints = true,
                option if option.starts_with(b"reproduce") => prints = true,
                option => own = option.strip_prefix(b"Map=").or(own),
            }
        }
        Some(match own.filter(|&it| it != b"/dev/null") {
            Some(own) => Self { map: OsString::from_vec(own.into()).into(), alias: None },
            None if !prints
                && log::has_run()
                && let Some(watch) = Self::ask_for_map() =>
            {
                watch
            }
            None => Self { map: PathBuf::new(), alias: None },
        })
    }

    /// It needs no disk, so that a full one fails no link that would have succeeded.
    fn ask_for_map() -> Option<Self> {
        let map = mem::ManuallyDrop::new(files::Scratch::new()?).shared_path()?;
        // lld first tries whether it can make a file beside the map.
        let alias = (identity::linker() == b"lld")
            .then(|| env::temp_dir().join(format!("dropstat-{:x}.map", process::random())));
        alias.as_ref().map_or(Ok(()), |alias| symlink(&map, alias)).ok()?;
        arguments::append(
            [b"-Map=", alias.as_ref().unwrap_or(&map).as_os_str().as_bytes()].concat(),
        );
        Some(Self { map, alias })
    }

    /// Call it however the link ends.
    pub fn clean_up(&self) {
        self.alias.as_ref().map(fs::remove_file);
    }

    /// Returns whether `run` has taken it.
    pub fn finish(&self, unit: &Unit, output: &Path, has_failed: bool) -> bool {
        // GNU ld leaves its map for `exit` to flush.
        files::flush_c_streams();
        let (process, folder) =
            (std::process::id().to_string(), env::current_dir().unwrap_or_default());
        let word: &[u8] = if has_failed { b"unlinked" } else { b"linked" };
        let paths = [&*folder, output, &self.map, &unit.root].map(|it| it.as_os_str().as_bytes());
        let fields = [&[word, process.as_bytes(), &unit.name, &unit.output][..], &paths].concat();
        log::wait_for_run(&fields.join(&0)).is_some()
    }
}
