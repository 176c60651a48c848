//! Gets the library into other processes: the environment that `run`, `cc` and `doctor` give them.

mod elf32;
pub mod handover;
mod library;

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

/// The variables that turn recording on. `LD_PRELOAD` holds our entry alone.
pub struct Settings(Vec<(OsString, OsString)>);

impl Settings {
    /// For the library without a recording.
    pub fn drop_in() -> anyhow::Result<Self> {
        Ok(Self(vec![("LD_PRELOAD".into(), library::preload_entry()?.into())]))
    }

    /// For recording into an absolute folder.
    pub fn recording_into(folder: &Path) -> anyhow::Result<Self> {
        let mut settings = Self::drop_in()?;
        settings.set("DROPSTAT_DIR", folder);
        if env::var_os("DROPSTAT_MEASURES").is_none_or(|measures| measures.is_empty()) {
            settings.set("DROPSTAT_MEASURES", "count,size,stack,memory,cpu");
        }
        // A cache hit would run no compiler. Unlike turning ccache off, this keeps its command lines.
        settings.set("CCACHE_RECACHE", "1");
        Ok(settings)
    }

    pub fn set(&mut self, variable: &str, value: impl AsRef<OsStr>) {
        self.0.push((variable.into(), value.as_ref().into()));
    }

    pub fn apply(&self, command: &mut Command) {
        for (variable, value) in &self.0 {
            match env::var_os(variable) {
                Some(theirs) if variable == "LD_PRELOAD" => {
                    command.env(variable, after(theirs, value))
                }
                _ => command.env(variable, value),
            };
        }
    }
}

/// What the user preloads stays first, since some libraries insist on that.
fn after(mut theirs: OsString, ours: &OsStr) -> OsString {
    let mut entries = theirs.as_bytes().split(|byte| b": ".contains(byte));
    if !entries.any(|entry| entry == ours.as_bytes()) {
        theirs.push(if theirs.is_empty() { "" } else { ":" });
        theirs.push(ours);
    }
    theirs
}
