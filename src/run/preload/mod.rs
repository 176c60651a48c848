//! Gets the library into other processes: the environment that `run`, `cc` and `doctor` give them.

mod elf32;
pub mod handover;
mod library;
#[path = "../../sys/arch/platform.rs"]
pub mod platform;
mod user;

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;

pub use self::library::VERSION;

pub const DEFAULT_MEASURES: [&str; 7] =
    ["count", "size", "image", "stack", "memory", "cpu", "work"];

/// These make ccache and sccache compile what they hold already.
pub const RECACHE: [&str; 2] = ["CCACHE_RECACHE", "SCCACHE_RECACHE"];

/// The variables that turn recording on. `LD_PRELOAD` holds our entry alone.
pub struct Settings(Vec<(OsString, OsString)>);

impl Settings {
    /// For the library without a recording.
    pub fn drop_in() -> anyhow::Result<Self> {
        let mut settings = Self(Vec::new());
        settings.preload()?;
        Ok(settings)
    }

    /// For recording into an absolute folder.
    pub fn recording_into(folder: &Path) -> anyhow::Result<Self> {
        let mut settings = Self::all_but_preload(folder);
        settings.preload()?;
        Ok(settings)
    }

    /// For those who go on if [`preload`](Self::preload) fails.
    pub fn all_but_preload(folder: &Path) -> Self {
        let mut settings = Self(Vec::new());
        settings.set("DROPSTAT_DIR", folder);
        let chosen = env::var_os("DROPSTAT_MEASURES").filter(|measures| !measures.is_empty());
        settings.set("DROPSTAT_MEASURES", chosen.unwrap_or(DEFAULT_MEASURES.join(",").into()));
        // A hit would run no compiler. The loader takes these back where `run` has kept the figures.
        RECACHE.iter().for_each(|variable| settings.set(variable, "1"));
        settings
    }

    /// Unpacks the loader and the library, and preloads the loader.
    pub fn preload(&mut self) -> anyhow::Result<()> {
        self.set("LD_PRELOAD", library::preload_entry()?);
        Ok(())
    }

    pub fn set(&mut self, variable: &str, value: impl AsRef<OsStr>) {
        self.0.push((variable.into(), value.as_ref().into()));
    }

    pub fn folder(&self) -> Option<PathBuf> {
        self.0.iter().find(|(variable, _)| variable == "DROPSTAT_DIR").map(|it| it.1.clone().into())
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
