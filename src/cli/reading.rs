//! Reads the input of a command, and says what is amiss with it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io;
use std::path::PathBuf;
use std::sync::OnceLock;

use anyhow::{Context, bail, ensure};
use dropstat::record::{Combine, fact};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use tempfile::TempDir;

use crate::document::messages;
use crate::document::text::{self, counted};
use crate::names::key::{self, Key};
use crate::names::name::Name;
use crate::query::totals::{self, Query, Totals};
use crate::read::declaration::{COUNT, TIME};
use crate::read::filter::{Filter, Pattern};
use crate::read::import::{llvm, saved};
use crate::read::input::Input;
use crate::read::inventory::{Failure, Inventory, Process};

/// Less than this is read before a progress bar could be seen.
const PROGRESS_FROM_BYTES: u64 = 16 << 20;
/// How many reasons a warning gives, and how many units for each.
const NAMED: usize = 3;

/// The answers to some queries, from one build.
pub struct Reading {
    /// The paths, for messages.
    pub source: String,
    pub totals: Vec<Totals>,
    pub inventory: Inventory,
}

/// Runs a read with a bar on standard error, which is drawn only if that is a terminal.
pub fn with_progress<T>(paths: &[PathBuf], filter: &Filter, read: impl FnOnce(Input) -> T) -> T {
    let bar = OnceLock::new();
    let progress = |done, all| {
        let create = || {
            let style = ProgressStyle::with_template("reading {wide_bar} {bytes} of {total_bytes}");
            let bar = ProgressBar::new(all).with_finish(ProgressFinish::AndClear);
            (!bar.is_hidden()).then(|| bar.with_style(style.expect("the template is sound")))
        };
        if all >= PROGRESS_FROM_BYTES
            && let Some(bar) = bar.get_or_init(create)
        {
            bar.set_position(done);
        }
    };
    read(Input { paths, filter, progress: &progress })
}

/// Swaps each pipe for a copy of what it carries, for a command that reads its input twice.
/// The copies last as long as the folders that are returned.
pub fn keep_pipes<'a>(
    paths: impl IntoIterator<Item = &'a mut PathBuf>,
) -> anyhow::Result<Vec<TempDir>> {
    let is_pipe =
        |path: &&mut PathBuf| fs::metadata(path).is_ok_and(|it| !it.is_file() && !it.is_dir());
    let copy = |path: &mut PathBuf| -> io::Result<_> {
        let folder = tempfile::tempdir()?;
        let copy = folder.path().join(path.file_name().unwrap_or_default());
        io::copy(&mut File::open(&path)?, &mut File::create(&copy)?)?;
        *path = copy;
        Ok(folder)
    };
    let keep = |path: &mut PathBuf| {
        copy(path).with_context(|| format!("cannot copy {}", text::path(path)))
    };
    paths.into_iter().filter(is_pipe).map(keep).collect()
}

impl Reading {
    /// Fails if there was nothing to read.
    pub fn new(paths: &[PathBuf], filter: &Filter, queries: &[Query]) -> anyhow::Result<Self> {
        let (totals, inventory) =
            with_progress(paths, filter, |input| totals::read(input, queries));
        check_input(&inventory)?;
        Ok(Self { source: describe(paths), totals, inventory })
    }

    /// Fails if the input lacks a measure, with the way to record it.
    pub fn require_measure(&self, measure: &str) -> anyhow::Result<()> {
        let Self { source, inventory, .. } = self;
        if inventory.has(measure) {
            return Ok(());
        }
        let held: Vec<_> = inventory.measures().into_iter().collect();
        let stated = inventory.processes.iter().find_map(|process| process.why_absent(measure));
        let reason = match (measure, &held[..]) {
            _ if stated.is_some() => stated.unwrap_or_default().to_string(),
            (COUNT, [TIME]) => bail!("{source} holds times and no counts; add --time"),
            (COUNT, [first, ..]) => format!("it has {}; add --measure {first}", held.join(", ")),
            (TIME, _) if inventory.compiles().any(|process| process.route.as_str() == "dump") => {
                "the route through GCC's own dump cannot time passes; see `dropstat doctor`".into()
            }
            (TIME, _) if inventory.has_host(llvm::HOST) => {
                "clang saves its timers only with -ftime-report".into()
            }
            _ if inventory.has_host(saved::HOST) => {
                format!("save it with `dropstat report --measure {measure} --format json`")
            }
            (TIME | "remarks", _) => {
                format!("record a GCC build with `dropstat run --{measure} -- COMMAND`")
            }
            _ if inventory.processes.iter().any(|process| process.was_asked_for(measure)) => {
                "no compile in it made machine code; with -flto, record the link too".into()
            }
            (COUNT | "size" | "stack" | "memory" | "cpu", _) => {
                "record a GCC build with `dropstat run -- COMMAND`, without --only".into()
            }
            _ => bail!("no measure is called '{measure}'; {source} has {}", held.join(", ")),
        };
        bail!("no {} in {source}: {reason}", plural(measure))
    }

    /// Fails unless the answer to a query, at this place, can be grouped and filtered as asked.
    pub fn require(&self, place: usize, measure: &str, filter: &Filter) -> anyhow::Result<()> {
        self.require_measure(measure)?;
        let (source, totals) = (&self.source, &self.totals[place]);
        let Some(declared) = totals.declaration() else { return Ok(()) };
        if let Some(saved) = totals.saved.first() {
            let is_stood_in_for =
                |key: &Key| *key == Key::FUNCTION && totals.is_saved_by(Key::SOURCE);
            let filtered = filter.keys().into_iter().filter(|key| !is_stood_in_for(key));
            let wanted = key::union(&totals.by, &filtered.collect::<Vec<_>>());
            if let Some(key) = wanted.iter().find(|&&key| !totals.is_saved_by(key)) {
                bail!(
                    "{source} was saved by {} and has no {key}; save it with `--by {}`",
                    key::list(&saved.default_keys),
                    key::list(&key::union(&saved.default_keys, &wanted))
                );
            }
        } else if let Some(&key) = totals.by.iter().find(|&&key| !totals.has_key(key)) {
            bail!("{}", unknown_key(key, declared.name, &totals.keys()));
        }
        Ok(())
    }

    /// Fails if a saved report holds a shared symbol once for each unit, and `keys` would add those up.
    pub fn require_no_copies(&self, place: usize, keys: &[Key]) -> anyhow::Result<()> {
        let mut saved = self.totals[place].saved.iter().filter(|it| it.combine == Combine::Once);
        let splits = |key: &Key| [Key::UNIT, Key::FOLDER].contains(key) && !keys.contains(key);
        ensure!(
            keys.contains(&Key::UNIT)
                || !saved.any(|declared| declared.default_keys.iter().any(splits)),
            "{} was saved by unit or folder, so an inline function is in it many times; save it by function",
            self.source
        );
        Ok(())
    }

    /// Ways in which a measure that the input has tells less than the whole.
    pub fn shortfalls(&self, measure: &str) -> Vec<String> {
        let Self { source, inventory, .. } = self;
        let mut shortfalls = Vec::new();
        let lacking = inventory.lacking(measure);
        if !lacking.is_empty() {
            let compiles = counted(lacking.len(), "compile", "compiles");
            let reason =
                |process: &Process| process.why_absent(measure).map(Name::as_str).map(String::from);
            let which = by_reason(lacking, reason);
            shortfalls.push(format!("{source} has no {} for {compiles}{which}", plural(measure)));
        }
        if measure == COUNT
            && inventory.has_host(llvm::HOST)
            && !inventory.processes.iter().any(|it| it.has_llvm_passes)
        {
            shortfalls.push(format!(
                "no LLVM pass counters in {source}: a release build of clang keeps none. Use one \
                 built with assertions or with -DLLVM_FORCE_ENABLE_STATS=ON"
            ));
        }
        shortfalls
    }
}

pub fn plural(measure: &str) -> String {
    match measure {
        COUNT | TIME => format!("{measure}s"),
        _ => measure.into(),
    }
}

pub fn unknown_key(key: Key, measure: &str, keys: &[Key]) -> String {
    let names = keys.iter().map(|key| Name::of_text(key.name()));
    let nearest = Pattern::from(key.name()).nearest(names);
    let hint =
        nearest.map(|name| format!(" (a similar value exists: '{name}')")).unwrap_or_default();
    format!(
        "{measure} has no key '{key}'{hint}; its keys are {}",
        key::list(keys).replace(',', ", ")
    )
}

/// Names every input that could not be read and the compiles that are missing, and fails if
/// there was nothing else.
pub fn check_input(inventory: &Inventory) -> anyhow::Result<()> {
    for Failure { path, error } in &inventory.failures {
        messages::error(format_args!("{}: {error}", text::path(path)));
    }
    for folder in &inventory.empty_folders {
        messages::error(format_args!(
            "{}: no recordings or dumps (*.dropstat, *.statistics, *.stats, *.ev) in this folder",
            text::path(folder)
        ));
    }
    missing(inventory).into_iter().for_each(messages::warning);
    crate::document::notices::sentences(&inventory.notices())
        .into_iter()
        .for_each(messages::warning);
    if inventory.compiles().next().is_none() && inventory.measures().is_empty() {
        let is_absent = |failure: &Failure| !failure.path.exists();
        ensure!(inventory.failures.iter().all(is_absent), "no file could be read");
        ensure!(inventory.missing().next().is_none(), "nothing to read: every compile is missing");
        bail!("nothing to read; record a build with `dropstat run -- COMMAND`");
    }
    Ok(())
}

/// `2 compiles are missing, so totals are short: a.c, b.c (killed)`.
pub fn missing(inventory: &Inventory) -> Option<String> {
    let compiles = inventory.missing().count();
    let reason = |process: &Process| {
        let why =
            process.fact(fact::MISSING).unwrap_or("killed, still running, or unable to write");
        Some(
            process
                .fact(fact::DOING)
                .map_or(why.into(), |doing| format!("{why}; last seen: {doing}")),
        )
    };
    let which = by_reason(inventory.missing(), reason);
    let are = counted(compiles, "compile is", "compiles are");
    (compiles > 0).then(|| format!("{are} missing, so totals are short{which}"))
}

/// `: a.c, b.c (one reason); c.c (another)`.
fn by_reason<'a>(
    processes: impl IntoIterator<Item = &'a Process>,
    reason: impl Fn(&Process) -> Option<String>,
) -> String {
    let mut units = BTreeMap::<_, Vec<_>>::new();
    for process in processes {
        units.entry(reason(process)).or_default().extend(process.units.first().copied());
    }
    let describe = |(reason, units): (Option<String>, Vec<Name>)| match (
        text::some_of(units, NAMED),
        reason,
    ) {
        (units, None) => units,
        (units, Some(reason)) if units.is_empty() => reason,
        (units, Some(reason)) => format!("{units} ({reason})"),
    };
    let more = (units.len() > NAMED).then(|| "and more".into());
    let parts = units.into_iter().take(NAMED).map(describe).chain(more);
    let parts = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("; ");
    if parts.is_empty() { parts } else { format!(": {parts}") }
}

/// What the totals lack, for output that is read without standard error beside it.
pub fn gaps(inventory: &Inventory) -> Vec<String> {
    let unread = inventory.failures.len();
    let unread =
        (unread > 0).then(|| counted(unread, "file could not be read", "files could not be read"));
    let notices = crate::document::notices::sentences(&inventory.notices())
        .into_iter()
        .map(|notice| format!("note: {notice}"));
    missing(inventory).into_iter().chain(unread).chain(notices).collect()
}

/// Warns of each pattern that matches no name at all, and returns whether there was none.
pub fn check_filters(filter: &Filter, sides: &[&Inventory]) -> bool {
    let complaints = filter.patterns.iter().filter_map(|(key, pattern)| {
        let candidates = sides.iter().flat_map(|side| &side.candidates);
        unmatched(pattern, *key, candidates.filter(|it| it.0 == *key).map(|it| it.1))
    });
    complaints.map(messages::warning).count() == 0
}

/// Fails if a filter has a key that none of the measures in use has, and so would do nothing.
pub fn require_filter_keys<'a>(
    filter: &Filter,
    answers: impl Iterator<Item = &'a Totals> + Clone,
) -> anyhow::Result<()> {
    let Some(shown) = answers.clone().find(|totals| totals.declaration().is_some()) else {
        return Ok(());
    };
    let has = |totals: &Totals, key| totals.has_key(key) || !totals.saved.is_empty();
    match filter.keys().into_iter().find(|&key| !answers.clone().any(|totals| has(totals, key))) {
        Some(key) => bail!("{}", unknown_key(key, shown.declarations[0].name, &shown.keys())),
        None => Ok(()),
    }
}

/// What to tell the user if `pattern` matches none of `names`.
pub fn unmatched(
    pattern: &Pattern,
    key: Key,
    names: impl Iterator<Item = Name> + Clone,
) -> Option<String> {
    if names.clone().any(|name| pattern.matches(key, name)) {
        return None;
    }
    let suggestion = pattern.nearest(names).map(|name| format!("; did you mean '{name}'?"));
    Some(format!("no {key} matches '{}'{}", pattern.text, suggestion.unwrap_or_default()))
}

pub fn describe(paths: &[PathBuf]) -> String {
    match paths {
        [path] => text::path(path),
        _ => counted(paths.len(), "path", "paths"),
    }
}

/// `33 units in 33 files`.
pub fn extent(inventory: &Inventory) -> String {
    let files = counted(inventory.compiles().count(), "file", "files");
    match inventory.units().len() {
        0 => files,
        units => format!("{} in {files}", counted(units, "unit", "units")),
    }
}
