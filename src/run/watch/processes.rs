//! Finds the build's compilers and launchers among the machine's new processes.
//!
//! Only a descendant of this process counts, so another build is never blamed.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use dropstat::toolchain::names;
use dropstat::unit::{self, Process};

use super::LONGEST_START;
use super::message::Command;

/// A forked process that has started no program after this long is taken to be a subshell.
const PATIENCE: Duration = Duration::from_secs(2);
/// The kernel hands out an id a moment before /proc shows it, so the latest are tried again.
const LATEST_IDS: u32 = 4;
/// When ids wrap round, this many are tried past the last that we saw.
const IDS_BEFORE_WRAP: u32 = 1024;
const PF_FORKNOEXEC: u64 = 0x40;
/// Most environments take one `read` with this much room.
const USUAL_ENVIRONMENT_BYTES: usize = 16 << 10;

pub struct Processes {
    /// Kept open, since every look reads it.
    load_average: Option<File>,
    last_id: u32,
    session: Option<u32>,
    /// Those that may yet turn into a compiler of the build, and when each was first tried.
    unsettled: Vec<(u32, Instant)>,
    /// For each parent that we have met, whether it is a part of the build.
    parents: HashMap<u32, bool>,
    some_are_starting: bool,
}

impl Processes {
    pub fn from_now() -> Self {
        let load_average = File::open("/proc/loadavg").ok();
        Self {
            last_id: last_id(load_average.as_ref()),
            load_average,
            session: session_of(std::process::id()),
            unsettled: Vec::new(),
            parents: HashMap::from([(0, false), (std::process::id(), true)]),
            some_are_starting: false,
        }
    }

    /// Whether the last look came too early for some process.
    pub fn some_are_starting(&self) -> bool {
        self.some_are_starting
    }

    /// The compilers and launchers that have started since the last look.
    pub fn started_by_the_build(&mut self) -> Vec<Started> {
        let (now, last_id) = (Instant::now(), last_id(self.load_average.as_ref()));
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
            // This is far cheaper to ask than /proc, and settles those that have ended or are others'.
            let session = session_of(id);
            if session.is_some_and(|it| session != self.session && !self.is_in_build(it)) {
                return false;
            }
            let Some(Status { stage, parent }) = session.and_then(|_| Status::of(id)) else {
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
        let own = std::process::id();
        let (until, wrapped) =
            if last_id < seen { (seen + IDS_BEFORE_WRAP, last_id) } else { (last_id, 0) };
        (seen + 1..=until).chain(1..=wrapped).filter(move |&id| id != own)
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
fn last_id(load_average: Option<&File>) -> u32 {
    let told = || read_line(load_average?)?.split_whitespace().last()?.parse().ok();
    let listed = || {
        let names = fs::read_dir("/proc").ok()?.flatten().map(|entry| entry.file_name());
        names.filter_map(|name| name.to_str()?.parse().ok()).max()
    };
    told().filter(|&id| id != 0).or_else(listed).unwrap_or(0)
}

/// The id of the process that leads its session, or 0 if that is outside our container.
#[allow(unsafe_code)]
fn session_of(id: u32) -> Option<u32> {
    // SAFETY: it takes no pointer.
    unsafe { libc::getsid(id as libc::pid_t) }.try_into().ok()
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
    /// A compiler proper, a clang or a launcher.
    Compiling,
    Other,
}

impl Status {
    fn of(id: u32) -> Option<Self> {
        let unit::Status { name, parent, fields } = Process(id).status()?;
        let mut fields = fields.split(' ');
        // Fields 3, 9, 26 and 38 of proc(5).
        let [state, flags, code_start, exit_signal] = [0, 5, 16, 11].map(|gap| fields.nth(gap));
        let is_thread = exit_signal? == "-1";
        let stage = if is_thread || state? == "Z" {
            Stage::Other
        } else if flags?.parse::<u64>().ok()? & PF_FORKNOEXEC != 0 || code_start? == "0" {
            Stage::Starting { is_running: matches!(state?, "R" | "D") }
        } else if names::is_launcher(&name)
            || names::is_compiler_proper(&name)
            || names::is_clang(&name)
        {
            Stage::Compiling
        } else {
            Stage::Other
        };
        Some(Self { stage, parent: parent.0 })
    }
}

/// With one `read`, since this is the cost of every look.
fn read_line(file: &File) -> Option<String> {
    let mut line = [0; 1024];
    let length = file.read_at(&mut line, 0).ok()?;
    Some(String::from_utf8_lossy(&line[..length]).into())
}

pub struct Started {
    process: Process,
    pub program: PathBuf,
    /// `NAME=value` entries, each ending in a NUL.
    pub environment: Vec<u8>,
}

/// `None` if the process has ended, or is another user's.
fn inspect(process: Process) -> Option<Started> {
    let mut environment = Vec::with_capacity(USUAL_ENVIRONMENT_BYTES);
    let file = File::open(format!("/proc/{}/environ", process.0)).ok()?;
    // A plain file would be asked for its size first, which /proc does not know.
    file.take(u64::MAX).read_to_end(&mut environment).ok()?;
    // A process that is ending shows an empty environment, but it has then lost this link too.
    let program = process.program()?;
    let name = names::file_name(program.as_os_str().as_bytes());
    let interpreted = (!names::is_compiler_proper(name)).then(|| process.interpreted_program());
    Some(Started { process, program: interpreted.flatten().unwrap_or(program), environment })
}

impl Started {
    /// `None` if it has ended since.
    pub fn command(&self) -> Option<Command> {
        let Self { process, ref program, .. } = *self;
        let (folder, arguments) = (process.folder()?, process.arguments());
        (arguments.len() > 1).then(|| Command {
            process,
            program: program.clone(),
            folder,
            arguments,
        })
    }
}
