//! Finds the build's compilers and launchers among the machine's new processes.
//!
//! Only a descendant of this process counts, so another build is never blamed.

use std::fs::{self, File};
use std::io::Read;
use std::time::{Duration, Instant};

use dropstat::record::unit::Process;

use super::launch::LAUNCHERS;
use super::message::Command;
use crate::cli::preload::names;

/// A forked process that has started no program after this long is taken to be a subshell.
const PATIENCE: Duration = Duration::from_secs(2);
/// One that is running is expected to start a program within this time.
const LONGEST_START: Duration = Duration::from_millis(100);
/// The kernel hands out an id a moment before /proc shows it, so the latest are tried again.
const LATEST_IDS: u32 = 8;
/// When ids wrap round, this many are tried past the last that we saw.
const IDS_BEFORE_WRAP: u32 = 1024;
const PF_FORKNOEXEC: u64 = 0x40;

pub struct Processes {
    last_id: u32,
    /// Those that may yet turn into a compiler, and when each was first tried.
    unsettled: Vec<(u32, Instant)>,
    some_are_starting: bool,
}

impl Processes {
    pub fn from_now() -> Self {
        Self { last_id: last_id(), unsettled: Vec::new(), some_are_starting: false }
    }

    /// Whether the last look came too early for some process.
    pub fn some_are_starting(&self) -> bool {
        self.some_are_starting
    }

    /// The compilers and launchers that have started since the last look.
    pub fn started_by_the_build(&mut self) -> Vec<Process> {
        let (now, last_id) = (Instant::now(), last_id());
        let (until, wrapped) = if last_id < self.last_id {
            (self.last_id + IDS_BEFORE_WRAP, last_id)
        } else {
            (last_id, 0)
        };
        self.unsettled.extend((self.last_id + 1..=until).chain(1..=wrapped).map(|id| (id, now)));
        self.last_id = last_id;
        self.some_are_starting = false;
        let mut found = Vec::new();
        self.unsettled.retain(|&(id, since)| {
            let may_change = match Status::of(id) {
                None => id.abs_diff(last_id) < LATEST_IDS,
                Some(Status::Starting { is_running }) => {
                    self.some_are_starting |= is_running && now - since < LONGEST_START;
                    true
                }
                Some(Status::Compiling) => {
                    found.push(Process(id));
                    false
                }
                Some(Status::Other) => false,
            };
            may_change && now - since < PATIENCE
        });
        let us = Process(std::process::id());
        found.retain(|process| process.lineage().any(|(ancestor, _)| ancestor == us));
        found
    }
}

/// The id that the kernel gave out last. Some sandboxes make one up, and then we look for it.
fn last_id() -> u32 {
    let told = || read_line("/proc/loadavg")?.split_whitespace().last()?.parse().ok();
    let listed = || {
        let names = fs::read_dir("/proc").ok()?.flatten().map(|entry| entry.file_name());
        names.filter_map(|name| name.to_str()?.parse().ok()).max()
    };
    told().filter(|&id| id != 0).or_else(listed).unwrap_or(0)
}

enum Status {
    /// It has forked, and has not started a program or is in the middle of that.
    Starting {
        is_running: bool,
    },
    /// A compiler proper or a launcher.
    Compiling,
    Other,
}

impl Status {
    fn of(id: u32) -> Option<Self> {
        let line = read_line(&format!("/proc/{id}/stat"))?;
        let (name, fields) = line.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<_> = fields.split(' ').collect();
        // By their numbers in proc(5).
        let [state, flags, code_start, exit_signal] =
            [3, 9, 26, 38].map(|n| fields.get(n - 3).copied());
        let is_thread = exit_signal? == "-1";
        let is_launcher = LAUNCHERS.iter().any(|(launcher, _)| *launcher == name);
        Some(if is_thread || state? == "Z" {
            Self::Other
        } else if flags?.parse::<u64>().ok()? & PF_FORKNOEXEC != 0 || code_start? == "0" {
            Self::Starting { is_running: matches!(state?, "R" | "D") }
        } else if is_launcher || names::is_compiler_proper(name.as_bytes()) {
            Self::Compiling
        } else {
            Self::Other
        })
    }
}

/// With one `read`, since this is the cost of every look.
fn read_line(file: &str) -> Option<String> {
    let mut line = [0; 1024];
    let length = File::open(file).ok()?.read(&mut line).ok()?;
    Some(String::from_utf8_lossy(&line[..length]).into())
}

pub struct Started {
    pub command: Command,
    /// `NAME=value` entries, each ending in a NUL.
    pub environment: Vec<u8>,
}

/// `None` if the process has ended, or is another user's.
pub fn inspect(process: Process) -> Option<Started> {
    let environment = fs::read(format!("/proc/{}/environ", process.0)).ok()?;
    let (folder, arguments) = (process.folder()?, process.arguments());
    // A process that is ending shows an empty environment, but it has then lost this link too.
    let program = fs::read_link(format!("/proc/{}/exe", process.0)).ok()?;
    Some(Started { command: Command { process, program, folder, arguments }, environment })
}
