//! What a command is for, which decides whether trial compiles are its result or a side effect.

use std::collections::HashSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use dropstat::toolchain::names::file_name;
use dropstat::unit::build_tool;

use super::entry::Entry;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It runs a build tool, which may try out options and then find nothing to do.
    Build,
    Configure,
    Unknown,
}

impl Purpose {
    pub fn of(command: &[OsString]) -> Self {
        let mentions = |names: &[&str]| {
            words(command)
                .map(file_name)
                .map(build_tool)
                .any(|word| names.iter().any(|it| it.as_bytes() == word))
        };
        if mentions(&["make", "ninja", "scons", "--build", "compile"]) {
            Self::Build
        } else if mentions(&["configure", "cmake", "meson"]) {
            Self::Configure
        } else {
            Self::Unknown
        }
    }

    /// Whether these files are a reason to give up the previous recording.
    pub fn is_served_by(self, files: &[Entry]) -> bool {
        let is_trial = |entry: &Entry| match self {
            Self::Build => entry.is_probe() || entry.unit == b"<stdin>",
            Self::Configure => false,
            Self::Unknown => entry.is_probe(),
        };
        // The link of a trial is named after its output alone.
        let trials: HashSet<_> =
            files.iter().filter(|it| is_trial(it)).filter_map(Entry::output).collect();
        let is_trials_link =
            |entry: &Entry| entry.is_link() && entry.output().is_some_and(|it| trials.contains(it));
        files.iter().any(|entry| !is_trial(entry) && !is_trials_link(entry))
    }
}

/// The command's words, including those of a script given to `sh -c`.
pub fn words(command: &[OsString]) -> impl Iterator<Item = &[u8]> {
    command.iter().flat_map(|it| it.as_bytes().split(|byte| b" \t\n;&|()".contains(byte)))
}
