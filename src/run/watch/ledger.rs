//! Sets what the build was seen to compile against what it recorded.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use dropstat::record::{EXTENSION, PARTIAL_EXTENSION};
use dropstat::toolchain::names;
use dropstat::unit::{Hints, Place, Process, is_probe};
use rustix::time::{ClockId, clock_gettime};

use super::launch::{self, Launch};
use super::message::{Command, Message};
use super::reach::{self, Obstacle};
use crate::run::entry::Entry;

const UNWRITABLE: &str = "it could not write to the folder";
const REMOVED: &str = "its file was removed from the folder during the build";
const ELSEWHERE: &str = "it was recorded into another folder";
const EARLIER_BAZEL: &str = "Bazel's server was running before this build, and has no dropstat in it; \
    stop it first with `bazel shutdown`";
const CACHED_BY_GCC: &str = "GCC took it from the cache of -flto-incremental";

/// Make deletes an intermediate object, so this many of the latest are checked at every look.
const RECENT_LAUNCHES: usize = 64;

#[derive(Clone)]
pub struct Missing {
    pub unit: Vec<u8>,
    /// What it was to make, if that is known.
    pub output: Option<Vec<u8>>,
    pub why: String,
}

/// What a build did besides leaving its files.
pub struct Account {
    pub missing: Vec<Missing>,
    /// The units in which a compiler found an error.
    pub rejected: Vec<Vec<u8>>,
    /// The names that the files of its compiles can have.
    pub announced: HashSet<PathBuf>,
}

impl Missing {
    fn new(unit: Vec<u8>, why: &str) -> Self {
        Self { unit, output: None, why: why.into() }
    }
}

pub struct Ledger {
    folder: PathBuf,
    hints: Hints,
    /// In seconds and nanoseconds, by the clock that stamps files.
    start: (i64, i64),
    /// How often each warning was given.
    pub warnings: BTreeMap<String, usize>,
    missing: Vec<Missing>,
    /// By compiler, those that are missing unless it was linked with the library.
    doubtful: HashMap<PathBuf, Vec<Missing>>,
    /// The unit of each file that must be in the folder at the end.
    begun: HashMap<PathBuf, Vec<u8>>,
    rejected: Vec<Vec<u8>>,
    /// The unreached processes so far, with their arguments. We may both hear of one and see it.
    unreached: HashSet<(u32, Vec<OsString>)>,
    has_bazel_client: bool,
    has_bazel_server: bool,
    /// How often a compiler is known to have run for each unit, with whatever result.
    compiles: HashMap<Vec<u8>, usize>,
    /// With what is missing if no compiler runs: those whose objects have yet to appear, and the others.
    awaited: Vec<(Missing, Launch)>,
    delivered: Vec<(Missing, Launch)>,
}

impl Ledger {
    pub fn new(folder: PathBuf, hints: Hints) -> Self {
        let now = clock_gettime(ClockId::RealtimeCoarse);
        Self {
            folder,
            hints,
            start: (now.tv_sec, now.tv_nsec),
            warnings: BTreeMap::new(),
            missing: Vec::new(),
            doubtful: HashMap::new(),
            begun: HashMap::new(),
            rejected: Vec::new(),
            unreached: HashSet::new(),
            has_bazel_client: false,
            has_bazel_server: false,
            compiles: HashMap::new(),
            awaited: Vec::new(),
            delivered: Vec::new(),
        }
    }

    pub(super) fn hear(&mut self, message: Message) {
        match message {
            Message::Warning(text) => {
                *self.warnings.entry(String::from_utf8_lossy(text).into()).or_default() += 1;
            }
            Message::Begun { file, unit } => {
                *self.compiles.entry(unit.into()).or_default() += 1;
                // A program that the build runs may count into a folder of its own.
                let name = file.file_name().unwrap_or_default().as_bytes();
                let is_compile = name.starts_with(b"gcc-") || name.starts_with(b"clang-");
                if file.parent() == Some(&self.folder) || is_compile && !is_probe(unit) {
                    self.begun.insert(file.into(), unit.into());
                }
            }
            Message::Lost { unit } => self.miss(Missing::new(unit.into(), UNWRITABLE)),
            Message::Withdrawn { file } => {
                self.rejected
                    .extend(self.begun.remove(file).filter(|unit| !unit.starts_with(b"<")));
            }
            Message::Starting(_)
            | Message::Driver(_)
            | Message::Ticket(..)
            | Message::Settle(_) => {}
            Message::Launch(command) => self.await_objects(&command, None),
            Message::UnreachedCompiler(command, obstacle) => self.miss_compile(command, obstacle),
            Message::UnreachedDriver(command, obstacle) => {
                self.await_objects(&command, Some(obstacle))
            }
            Message::Linked(_) => {}
            Message::BazelClient => self.has_bazel_client = true,
            Message::BazelServer => self.has_bazel_server = true,
        }
    }

    /// Takes the files that the cache has added as it would a compiler's word of them.
    pub(super) fn restored(&mut self, files: &[PathBuf], unit: &[u8]) {
        for file in files.iter().filter(|it| it.extension().is_some_and(|it| it == EXTENSION)) {
            self.hear(Message::Begun { file: &file.with_extension(PARTIAL_EXTENSION), unit });
        }
    }

    /// No loader tells of the start of the command that `run` is given.
    pub(super) fn examine_own(&mut self, arguments: &[OsString]) {
        let program = launch::on_path(&arguments[0]).filter(|it| !reach::takes_preloads(it));
        if let Some((program, folder)) = program.zip(std::env::current_dir().ok()) {
            let command = Command {
                process: Process(std::process::id()),
                program,
                folder,
                arguments: arguments.into(),
            };
            self.await_objects(&command, Some(Obstacle::Foreign));
        }
    }

    /// Takes note of a compiler or a launcher that has no loader.
    pub(super) fn saw_unreached(&mut self, command: Command, obstacle: Obstacle) {
        if names::is_compiler_proper(names::file_name(command.program.as_os_str().as_bytes())) {
            self.miss_compile(command, obstacle)
        } else {
            self.await_objects(&command, Some(obstacle))
        }
    }

    pub(super) fn place(&self, command: &Command) -> Place {
        Place::new(command.process, command.folder.clone(), &self.hints)
    }

    fn miss_compile(&mut self, command: Command, obstacle: Obstacle) {
        if !self.unreached.insert((command.process.0, command.arguments.clone())) {
            return;
        }
        let place = self.place(&command);
        // Nobody misses a probe, and we cannot know whether it even compiled.
        let unit = dropstat::unit_of(command.arguments, &place).filter(|unit| !unit.is_probe());
        let Some(unit) = unit else { return };
        // If its driver has ended, we only know the temporary file that it was to write.
        let output = Some(unit.output).filter(|output| !output.ends_with(b".s"));
        self.miss(Missing { unit: unit.name, output, why: obstacle.why().into() });
        if obstacle == Obstacle::Foreign {
            self.doubtful.entry(command.program).or_default().extend(self.missing.pop());
        }
    }

    /// Takes note that the whole command runs without the loader, so that any of it may be missing.
    pub fn lacked_library(&mut self, why: String) {
        let seen = self.missing.iter_mut().chain(self.doubtful.values_mut().flatten());
        if seen.map(|missing| missing.why.clone_from(&why)).count() == 0 {
            self.miss(Missing::new(Vec::new(), &why));
        }
        self.warnings.insert(why, 1);
    }

    fn miss(&mut self, missing: Missing) {
        *self.compiles.entry(missing.unit.clone()).or_default() += 1;
        self.missing.push(missing);
    }

    fn await_objects(&mut self, command: &Command, obstacle: Option<Obstacle>) {
        for launch in launch::parse(command, obstacle) {
            let place = self.place(command);
            let (unit, output) = (place.name(&launch.source), Some(place.name(&launch.object)));
            if !is_probe(&unit) {
                self.awaited.push((Missing { unit, output, why: launch.why.clone() }, launch));
            }
        }
    }

    pub(super) fn check_recent_outputs(&mut self) {
        self.check_outputs_from(self.awaited.len().saturating_sub(RECENT_LAUNCHES));
    }

    fn check_outputs_from(&mut self, first: usize) {
        let is_written = |(_, launch): &mut (_, Launch)| {
            let object = launch.object.metadata();
            object.is_ok_and(|it| it.is_file() && (it.ctime(), it.ctime_nsec()) >= self.start)
        };
        self.delivered.extend(self.awaited.extract_if(first.., is_written));
    }

    /// Given the files that the build left.
    pub fn close(mut self, recorded: &[Entry]) -> Account {
        let unlinked = self.doubtful.drain().filter(|(program, _)| !reach::is_linked(program));
        self.missing.extend(unlinked.flat_map(|(_, missing)| missing));
        if self.has_bazel_client && !self.has_bazel_server {
            self.missing.push(Missing::new(Vec::new(), EARLIER_BAZEL));
        }
        let mut announced = HashSet::new();
        for (file, unit) in self.begun.drain() {
            let partial = self.folder.join(file.file_name().unwrap_or_default());
            let why = if partial == file { REMOVED } else { ELSEWHERE };
            // In this order, because a compile that outlives the build may be renaming its file.
            let names = [partial.clone(), partial.with_extension(EXTENSION)];
            if !names.iter().any(|name| name.exists()) {
                self.missing.push(Missing::new(unit, why));
            }
            announced.extend(names);
        }
        // A compile in a sandbox can reach the folder and not the socket.
        let mut files = HashMap::<_, usize>::new();
        for entry in recorded.iter().filter(|entry| entry.is_compile()) {
            *files.entry(&entry.unit[..]).or_default() += 1;
        }
        for (unit, count) in files {
            let heard = self.compiles.entry(unit.into()).or_default();
            *heard = count.max(*heard);
        }
        self.check_outputs_from(0);
        let skipped = self.skipped(recorded);
        let cached: Vec<_> =
            recorded.iter().flat_map(|entry| self.cached_partitions(entry)).collect();
        self.missing.extend(skipped.into_iter().chain(cached));
        self.missing.sort_by(|a, b| a.unit.cmp(&b.unit));
        Account { missing: self.missing, rejected: self.rejected, announced }
    }

    /// The partitions that a link's first stage made and that no compiler then ran for.
    fn cached_partitions(&self, entry: &Entry) -> impl Iterator<Item = Missing> {
        let count =
            entry.facts("partitions").find_map(|it| str::from_utf8(it).ok()?.parse::<u16>().ok());
        let program = entry.unit.strip_suffix(b"wpa").unwrap_or_default();
        let units = (0..count.unwrap_or(0))
            .map(move |number| [program, format!("ltrans{number}").as_bytes()].concat());
        units
            .filter(|unit| !self.compiles.contains_key(unit))
            .map(|unit| Missing::new(unit, CACHED_BY_GCC))
    }

    /// The launches that gave an object without a compile.
    fn skipped(&self, recorded: &[Entry]) -> Vec<Missing> {
        let mut by_source = HashMap::<_, Vec<_>>::new();
        for (missing, launch) in &self.delivered {
            by_source.entry(&launch.source).or_default().push((missing, launch));
        }
        let launched: HashSet<_> = self.delivered.iter().map(|(it, _)| &it.unit).collect();
        let made: HashSet<_> = recorded.iter().filter_map(Entry::output).collect();
        // A launcher that has ended can no longer show which tree it was building, so we may have
        // named its source from another root than the compiler did.
        let mut unclaimed = HashMap::<_, usize>::new();
        for (unit, count) in self.compiles.iter().filter(|(unit, _)| !launched.contains(unit)) {
            let path = Path::new(std::ffi::OsStr::from_bytes(unit));
            *unclaimed
                .entry(path.iter().skip_while(|&part| part == "..").collect::<PathBuf>())
                .or_default() += count;
        }
        let mut skipped = Vec::new();
        for (source, launches) in by_source {
            // Wrappers call each other, and each asks for the same object.
            let by_known = launches.iter().filter(|(_, launch)| launch.is_known);
            let asked =
                by_known.map(|(_, launch)| &launch.object).collect::<HashSet<_>>().len().max(1);
            let units: HashSet<_> = launches.iter().map(|(it, _)| &it.unit).collect();
            let endings =
                (0..source.iter().count()).map(|at| source.iter().skip(at).collect::<PathBuf>());
            let compiled: usize = (units.into_iter().filter_map(|unit| self.compiles.get(unit)))
                .chain(endings.filter_map(|ending| unclaimed.get(&ending)))
                .sum();
            // The innermost of the known wrappers had the last word on an object.
            let mut by_output = BTreeMap::new();
            for known in [false, true] {
                let launches = launches.iter().filter(|(_, it)| it.is_known == known);
                by_output.extend(launches.map(|&(it, _)| (it.output.as_deref(), it)));
            }
            let mut suspects: Vec<_> = by_output.into_iter().collect();
            suspects.sort_by_key(|(output, _)| output.is_some_and(|it| made.contains(it)));
            let suspects = suspects.into_iter().map(|(_, missing)| missing.clone());
            skipped.extend(suspects.take(asked.saturating_sub(compiled)));
        }
        skipped
    }
}
