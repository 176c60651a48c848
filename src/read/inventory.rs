//! What the input held besides its rows: which processes made it, and what is amiss.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use dropstat::record::{self, fact};
use foldhash::HashSet;

use super::Sum;
use super::depth::Depths;
use super::import::{Error, IMPORTED, linked, saved};
use super::includes::Includes;
use super::measures::{COUNT, CPU, DIRECTIVES, IMAGE, OF_HEADERS, OF_LINKS, REMARKS, TIME};
use super::notice::Notice;
use crate::names::escape;
use crate::names::key::Key;
use crate::names::name::Name;

/// The fact that an LLVM file counted anything beyond what a release build of clang does.
pub const LLVM_PASSES: &str = "llvm_passes";

pub fn is_probe(unit: Name) -> bool {
    dropstat::unit::is_probe(unit.as_str().as_bytes())
}

/// `prog`, if the unit is a stage of its link-time optimisation, such as `prog.ltrans0`.
pub fn optimised_program(unit: &[u8]) -> Option<&[u8]> {
    let dot = memchr::memrchr(b'.', unit)?;
    let stage = &unit[dot + 1..];
    let is_partition =
        stage.strip_prefix(b"ltrans").is_some_and(|number| number.iter().all(u8::is_ascii_digit));
    (is_partition || matches!(stage, b"wpa" | b"lto")).then(|| &unit[..dot])
}

#[derive(Default)]
pub struct Inventory {
    /// One for each file that was read, in a fixed order.
    pub processes: Vec<Process>,
    /// In order of path.
    pub failures: Vec<Failure>,
    /// The given folders that hold nothing to read.
    pub empty_folders: Vec<PathBuf>,
    /// Every name met under a key that has a filter, whether it passed or not.
    pub candidates: HashSet<(Key, Name)>,
    /// If they were asked for, and some compile has them.
    pub includes: Option<Includes>,
}

/// A file that contributes nothing, and why.
pub struct Failure {
    pub path: PathBuf,
    pub error: Error,
}

/// What one file says of the process that made it.
#[derive(Default)]
pub struct Process {
    /// Tells it from the others. One that left nothing to read has none.
    pub number: Option<usize>,
    pub host: Name,
    pub program: Name,
    pub route: Name,
    /// Those that passed the filter.
    pub units: Vec<Name>,
    /// Whether it has such a unit, or names none.
    pub is_admitted: bool,
    /// Whether it never finished. It may still have left some measures.
    pub is_missing: bool,
    pub facts: Vec<(Name, String)>,
    pub notices: Vec<Notice>,
    /// Those that it declares or has rows of.
    pub measures: Vec<&'static str>,
    /// Those that it could not take, each with the reason.
    pub absent: Vec<(&'static str, Name)>,
    pub has_samples: bool,
    /// Of a linked program, if they were asked for.
    pub depths: Option<Box<Depths>>,
}

impl Process {
    pub fn facts<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.facts.iter().filter(move |fact| fact.0.as_str() == name).map(|fact| &*fact.1)
    }

    pub fn fact(&self, name: &str) -> Option<&str> {
        self.facts(name).last()
    }

    /// Its first.
    pub fn unit(&self) -> Name {
        self.units.first().copied().unwrap_or_default()
    }

    pub fn is_from(&self, host: &[u8]) -> bool {
        self.host.as_str().as_bytes() == host
    }

    /// Whether it stands for another tool's file.
    pub fn is_imported(&self) -> bool {
        self.route.as_str() == IMPORTED
    }

    pub fn is_compile(&self) -> bool {
        !record::is_step(self.host.as_str().as_bytes())
    }

    /// Whether it is of one whole compile, as a trace, an object or a program that only counts is not.
    pub fn is_whole_compile(&self) -> bool {
        record::is_compiler(self.host.as_str().as_bytes(), self.fact(fact::COMPILER).is_some())
            && !(self.is_from(b"clang") && self.is_imported())
    }

    /// Whether it stands for a linked program, which is then its first unit.
    pub fn is_image(&self) -> bool {
        self.is_from(linked::HOST.as_bytes())
    }

    /// Whether what it made is a precompiled header.
    pub fn precompiles(&self) -> bool {
        self.fact(fact::OUTPUT).is_some_and(|it| it.contains(".gch") || it.ends_with(".pch"))
    }

    pub fn is_probe(&self) -> bool {
        self.units.iter().any(|&unit| is_probe(unit))
    }

    /// Whether the file says that the measure was switched on.
    pub fn was_asked_for(&self, measure: &str) -> bool {
        self.fact(fact::MEASURES).is_some_and(|names| names.split(',').any(|name| name == measure))
    }

    /// Whether a total of the measure is short without it. clang keeps no counters, and makes no
    /// decisions unless it optimises.
    pub fn owes(&self, measure: &str) -> bool {
        if OF_LINKS.contains(&measure) {
            return self.is_image();
        }
        self.is_whole_compile() && !(self.is_from(b"clang") && [COUNT, REMARKS].contains(&measure))
    }

    /// Whether it holds the measure. With no rows, that is a true zero.
    pub fn has(&self, measure: &str) -> bool {
        self.measures.contains(&measure)
    }

    /// Whether it holds counts, which no file declares. Ask before those are among its measures.
    pub(super) fn implies_counts(&self) -> bool {
        let is_on = match self.fact(fact::MEASURES) {
            Some(_) => self.was_asked_for(COUNT) && self.why_absent(COUNT).is_none(),
            None => self.measures.is_empty(),
        };
        is_on && self.is_compile() && !self.is_missing
    }

    /// A report that was not saved by unit does not.
    pub fn knows_units(&self) -> bool {
        self.route.as_str().as_bytes() != saved::WITHOUT_UNITS
    }

    /// Whether its counts came through GCC's own dump, which cannot time passes.
    pub fn took_dump_route(&self) -> bool {
        self.route.as_str() == "dump"
    }

    pub fn why_absent(&self, measure: &str) -> Option<Name> {
        let is_about = |absent: &str| match absent {
            IMAGE => OF_LINKS.contains(&measure),
            DIRECTIVES | CPU if OF_HEADERS.contains(&measure) => {
                !self.has(measure) && self.is_compile()
            }
            _ => absent == measure,
        };
        self.absent.iter().find(|absent| is_about(absent.0)).map(|absent| absent.1)
    }

    /// Like [`why_absent`](Self::why_absent), also for what it does not [owe](Self::owes).
    pub fn why_lacking(&self, measure: &str) -> Option<Name> {
        let unowed = (self.is_whole_compile() && !self.owes(measure)).then(|| match measure {
            COUNT => Name::of_text("a release build of clang keeps no counters"),
            _ => Name::of_text("clang makes no decisions without -O"),
        });
        self.why_absent(measure).or(unowed)
    }

    /// Whether it ran in an earlier build, and a cache has given its object to this one.
    pub fn is_cached(&self) -> bool {
        self.fact(fact::CACHED).is_some()
    }

    pub fn has_launcher(&self) -> bool {
        self.fact(fact::LAUNCHER).is_some() || self.is_cached()
    }

    /// When it started and ended in this build, in nanoseconds since 1970.
    pub fn span(&self) -> Option<(u64, u64)> {
        let moment = |name| self.fact(name).filter(|_| !self.is_cached())?.parse().ok();
        Some((moment(fact::START)?, moment(fact::END)?))
    }
}

impl Inventory {
    /// The compiles that finished.
    pub fn compiles(&self) -> impl Iterator<Item = &Process> + Clone {
        self.processes.iter().filter(|process| process.is_compile() && !process.is_missing)
    }

    /// The processes that did not, unless the filter leaves their units out.
    pub fn missing(&self) -> impl Iterator<Item = &Process> + Clone {
        self.processes.iter().filter(|process| process.is_missing && process.is_admitted)
    }

    /// How many of those ran in an earlier build.
    pub fn cached(&self) -> usize {
        self.compiles().filter(|process| process.is_admitted && process.is_cached()).count()
    }

    pub fn units(&self) -> HashSet<Name> {
        self.compiles().flat_map(|process| &process.units).copied().collect()
    }

    /// Whether its sizes take in the bytes that have no symbol. Those of early releases do not.
    pub fn counts_all_bytes(&self) -> bool {
        self.processes.iter().any(|process| process.fact(fact::ALL_BYTES).is_some())
    }

    pub fn depths(&self) -> impl Iterator<Item = &Depths> + Clone {
        self.processes.iter().filter_map(|process| process.depths.as_deref())
    }

    /// How many bytes fit in a program's region, if its linker said.
    pub fn capacity(&self, program: Name, region: Name) -> Option<Sum> {
        let start = escape::encode(
            &[escape::decode(program.as_str()), escape::decode(region.as_str()), Vec::new()]
                .join(&b'\t'),
        );
        let facts =
            self.processes.iter().filter(|it| it.is_image()).flat_map(|it| it.facts(fact::REGION));
        facts.filter_map(|it| it.strip_prefix(&start)?.parse().ok()).next()
    }

    pub fn has(&self, measure: &str) -> bool {
        self.processes.iter().any(|process| process.has(measure))
    }

    pub fn has_samples(&self) -> bool {
        self.processes.iter().any(|process| process.has_samples)
    }

    /// Whether the library was in some program, and in none that it knows for a compiler.
    pub fn has_only_runtimes(&self) -> bool {
        let is_runtime =
            |it: &Process| ["counters", "branch", "mercury", "firm"].contains(&it.host.as_str());
        self.compiles().next().is_some()
            && self.compiles().all(|it| is_runtime(it) && !it.is_whole_compile())
    }

    pub fn has_host(&self, host: &[u8]) -> bool {
        self.processes.iter().any(|process| process.is_from(host))
    }

    /// Every measure that some file holds.
    pub fn measures(&self) -> BTreeSet<&'static str> {
        self.processes.iter().flat_map(|process| &process.measures).copied().collect()
    }

    /// The processes that a total of `measure` leaves out. One that was asked for it and says
    /// nothing had nothing to measure, as a compile that leaves its code to the link.
    pub fn lacking(&self, measure: &str) -> Vec<&Process> {
        let lacks = |process: &&Process| match process.why_absent(measure) {
            Some(_) => !process.is_probe(),
            None if OF_LINKS.contains(&measure) => process.is_image() && !process.has(measure),
            None if measure == TIME && process.took_dump_route() => true,
            None => {
                // An object or a trace stands for one measure, and another file may have the rest.
                let is_of_another = process.fact(fact::MEASURES).is_none() && !process.has(COUNT);
                let is_due = process.is_compile() && !is_of_another;
                is_due && !process.has(measure) && !process.was_asked_for(measure)
            }
        };
        self.bearing_on(measure)
            .filter(|it| it.is_admitted && !it.is_missing)
            .filter(lacks)
            .collect()
    }

    /// Where a measure comes from a compiler's own files, their namesakes of other kinds are the same
    /// compiles again, and are left out.
    pub fn bearing_on(&self, measure: &str) -> impl Iterator<Item = &Process> + Clone {
        let stem = |process: &Process| {
            let unit = process.unit().as_str();
            let file = unit.rfind('/').map_or(0, |slash| slash + 1);
            &unit[..unit[file..].find('.').map_or(unit.len(), |dot| file + dot)]
        };
        let imported = self.processes.iter().filter(|it| it.is_imported() && it.has(measure));
        let held = HashSet::from_iter(imported.map(stem));
        self.processes.iter().filter(move |it| {
            !(it.is_imported() && held.contains(stem(it)))
                || it.has(measure)
                || it.why_absent(measure).is_some()
        })
    }

    /// Whether some have the measure, and a process that should have it does not. A trace has no
    /// sizes and an object no times, yet side by side they lack nothing.
    pub fn is_short_of(&self, measure: &str) -> bool {
        let is_due = |it: &&Process| it.owes(measure) || it.why_absent(measure).is_some();
        self.has(measure) && self.lacking(measure).iter().any(is_due)
    }

    /// What the files want their reader to know.
    pub fn notices(&self) -> BTreeSet<Notice> {
        self.processes.iter().flat_map(|process| &process.notices).copied().collect()
    }

    /// A compiler of the user's own says that a measure is absent from a unit with no rows of it. If it
    /// has given that measure for another unit, then this one has a true zero.
    pub(super) fn settle_empty_measures(&mut self) {
        let own = |process: &&mut Process| process.is_from(b"counters");
        let held = self
            .processes
            .iter_mut()
            .filter(own)
            .flat_map(|it| it.measures.iter().map(|&measure| (it.program, measure)));
        let held = HashSet::from_iter(held);
        for Process { program, absent, measures, .. } in self.processes.iter_mut().filter(own) {
            measures.extend(
                absent.extract_if(.., |it| held.contains(&(*program, it.0))).map(|it| it.0),
            );
        }
    }

    /// As if the filter had left them out.
    pub fn leave_out_probes(&mut self) {
        self.includes.iter_mut().for_each(|includes| includes.retain(|it| !is_probe(it.unit)));
        for process in self.processes.iter_mut().filter(|process| process.is_probe()) {
            process.units.retain(|&unit| !is_probe(unit));
            process.is_admitted = !process.units.is_empty();
        }
    }

    /// The folders that the names of units and files start from.
    pub fn roots(&self) -> BTreeSet<PathBuf> {
        let roots = self.processes.iter().flat_map(|process| process.facts(fact::ROOT));
        BTreeSet::from_iter(roots).into_iter().map(escape::path).collect()
    }

    /// The one that most compiles have. The others are build folders. A baseline has none.
    pub fn source_root(&self) -> Option<PathBuf> {
        let mut uses = BTreeMap::<_, usize>::new();
        let roots = self.compiles().filter(|it| !it.is_probe()).flat_map(|it| it.fact(fact::ROOT));
        roots.for_each(|root| *uses.entry(root).or_default() += 1);
        uses.into_iter().max_by_key(|it| it.1).map(|it| escape::path(it.0))
    }

    /// Whether every path could be read.
    pub fn is_sound(&self) -> bool {
        self.failures.is_empty() && self.empty_folders.is_empty()
    }
}
