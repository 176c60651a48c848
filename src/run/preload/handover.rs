//! Lets `dropstat cc` find the `dropstat run` above it, when the build has cleared the environment.
//!
//! `run` keeps its settings in a file in memory, which its descendants can read through /proc.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::parent_id;

use dropstat::unit::Process;
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::geteuid;

use super::Settings;

const NAME: &str = "dropstat-run";

/// Offers the settings for as long as the result lives.
pub fn offer(settings: &Settings) -> io::Result<File> {
    let mut file = File::from(memfd_create(NAME, MemfdFlags::CLOEXEC)?);
    for text in settings.0.iter().flat_map(|(variable, value)| [variable, value]) {
        file.write_all(&[text.as_bytes(), b"\0"].concat())?;
    }
    Ok(file)
}

/// The settings of the nearest `dropstat run` among this user's ancestors of this process.
pub fn find() -> Option<Settings> {
    Process(parent_id()).lineage().find_map(|(process, _)| offered_by(process.0))
}

fn offered_by(process: u32) -> Option<Settings> {
    let link = format!("/memfd:{NAME} (deleted)");
    let mut files =
        fs::read_dir(format!("/proc/{process}/fd")).ok()?.flatten().map(|file| file.path());
    let file =
        files.find(|file| fs::read_link(file).is_ok_and(|target| target.as_os_str() == &*link))?;
    if file.metadata().ok()?.uid() != geteuid().as_raw() {
        return None;
    }
    let bytes = fs::read(file).ok()?;
    let texts: Vec<_> = bytes.split(|&byte| byte == 0).map(OsStr::from_bytes).collect();
    Some(Settings(texts.chunks_exact(2).map(|pair| (pair[0].into(), pair[1].into())).collect()))
}
