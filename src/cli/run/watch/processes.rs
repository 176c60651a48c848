//! Finds the build's compilers and launchers among the machine's new processes.
//!
//! Only a descendant of this process counts, so another build is never blamed.

use std::collections::HashMap;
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
const LATEST_IDS: u32 = 4;
/// When ids wrap round, this many are tried past the last that we saw.
const IDS_BEFORE_WRAP: u32 = 1024;
const PF_FORKNOEXEC: u64 = 0x40;

pub struct Processes {
    last_id: u32,
    /// Those that may yet turn into a compiler of the build, and when each was first tried.
    unsettled: Vec<(u32, Instant)>,
    /// For each parent that we have met, whether it is a part of the build.
    parents: HashMap<u32, bool>,
    some_are_starting: bool,
}

impl Processes {
    pub fn from_now() -> Self {
        let parents = HashMap::from([(0, false), (std::process::id(), true)]);
        Self { last_id: last_id(), unsettled: Vec::new(), parents, some_are_starting: false }
    }

    /// Whether the last look came too early for some process.
    pub fn some_are_starting(&self) -> bool {
        self.some_are_starting
    }

    /// The compilers and launchers that have started since the last look.
    pub fn started_by_the_build(&mut self) -> Vec<Started> {
        let (now, last_id) = (Instant::now(), last_id());
        let mut unsettled = std::mem::take(&mut self.unsettled);
        for id in self.ids_up_to(last_id) {
            // The id may have had another owner.
            self.parents.remove(&id);
            unsettled.push((id, now));
        }
        self.some_are_starting = false;
        let mut found = Vec::new();
        unsettled.retain(|&(id, since)| {
            let is_young = now - since < LONGEST_START;
            let Some(Status { stage, parent }) = Status::of(id) else {
                return is_young && id.abs_diff(last_id) < LATEST_IDS;
            };
            match stage {
                Stage::Starting { is_running } if self.is_in_build(parent) => {
                    self.some_are_starting |= is_running && is_young;
                    return now - since < PATIENCE;
                }
                Stage::Compiling if self.is_in_build(parent) => found.extend(inspect(Process(id))),
                _ => {}
            }
            false
        });
        self.unsettled = unsettled;
        found
    }

    /// The ids that have been given out since the last look.
    fn ids_up_to(&mut self, last_id: u32) -> impl Iterator<Item = u32> + use<> {
        let seen = std::mem::replace(&mut self.last_id, last_id);
        let (until, wrapped) =
            if last_id < seen { (seen + IDS_BEFORE_WRAP, last_id) } else { (last_id, 0) };
        (seen + 1..=until).chain(1..=wrapped).filter(|&id| id != std::process::id())
    }

    fn is_in_build(&mut self, id: u32) -> bool {
        self.parents.get(&id).copied().unwrap_or_else(|| {
            let is_in_build = Status::of(id).is_some_and(|status| self.is_in_build(status.parent));
            self.parents.insert(id, is_in_build);
            is_in_build
        })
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

struct Status {
    stage: Stage,
    parent: u32,
}

enum Stage {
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
        let mut fields = fields.split(' ');
        // Fields 3, 4, 9, 26 and 38 of proc(5).
        let [state, parent, flags, code_start, exit_signal] =
            [0, 0, 4, 16, 11].map(|gap| fields.nth(gap));
        let is_thread = exit_signal? == "-1";
        let is_launcher = LAUNCHERS.iter().any(|(launcher, _)| *launcher == name);
        let stage = if is_thread || state? == "Z" {
            Stage::Other
        } else if flags?.parse::<u64>().ok()? & PF_FORKNOEXEC != 0 || code_start? == "0" {
            Stage::Starting { is_running: matches!(state?, "R" | "D") }
        } else if is_launcher || names::is_compiler_proper(name.as_bytes()) {
            Stage::Compiling
        } else {
            Stage::Other
        };
        Some(Self { stage, parent: parent?.parse().ok()? })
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
fn inspect(process: Process) -> Option<Started> {
    let environment = fs::read(format!("/proc/{}/environ", process.0)).ok()?;
    let (folder, arguments) = (process.folder()?, process.arguments());
    // A process that is ending shows an empty environment, but it has then lost this link too.
    let program = fs::read_link(format!("/proc/{}/exe", process.0)).ok()?;
    Some(Started { command: Command { process, program, folder, arguments }, environment })
}
