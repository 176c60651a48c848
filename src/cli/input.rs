//! Reads a command's input, and says on standard error what is amiss with it.

use std::path::PathBuf;
use std::process::ExitCode;
use std::slice;
use std::sync::OnceLock;

use anstyle::AnsiColor;
use anyhow::{bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::document::{caveats, depth, messages, text, verdict};
use crate::pair::{Pair, Side};
use crate::query::slices::Slicer;
use crate::questions::build::{Build, Builds, Plan};
use crate::questions::caveats::{Caveat, missing};
use crate::questions::unknowns::{self, Unknowns};
use crate::questions::verdict::Verdict;
use crate::read::collector::Collector;
use crate::read::filter::Filter;
use crate::read::input::Input;
use crate::read::inventory::{Failure, Inventory};

/// The exit status of any error. 1 is for a gate that tripped.
pub const ERROR_STATUS: u8 = 2;
/// Less than this is read before a progress bar could be seen.
const PROGRESS_FROM_BYTES: u64 = 16 << 20;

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

/// Fails if there was nothing to read.
pub fn read(
    plan: &Plan,
    paths: &[PathBuf],
    filter: &Filter,
    also: Option<&impl Collector>,
) -> anyhow::Result<Build> {
    let also = Vec::from_iter(also.map(|it| it as &dyn Collector));
    let build = with_progress(paths, filter, |input| plan.read(input, &also));
    check(&build.inventory)?;
    unknowns::require_matches(&plan.calls, &build.inventory)?;
    Ok(build)
}

pub fn read_both(
    plan: Plan,
    paths: Pair<&PathBuf>,
    filter: &Filter,
    page: Option<&Pair<Slicer>>,
) -> anyhow::Result<Builds> {
    plan.read_both(paths.map(PathBuf::as_path), |plan, side| {
        let also = Vec::from_iter(page.map(|page| &page[side] as &dyn Collector));
        let build =
            with_progress(slice::from_ref(paths[side]), filter, |input| plan.read(input, &also));
        check(&build.inventory)?;
        // The settings are the new build's, and may name what the old one lacks.
        if side == Side::New {
            unknowns::require_matches(&plan.calls, &build.inventory)?;
        }
        Ok(build)
    })
}

pub fn name_failures(inventory: &Inventory) {
    for Failure { path, error } in &inventory.failures {
        messages::error(format_args!("{}: {error}", text::path(path)));
    }
}

/// Names every input that could not be read and the compiles that are missing, and fails if
/// there was nothing else.
pub fn check(inventory: &Inventory) -> anyhow::Result<()> {
    name_failures(inventory);
    for folder in &inventory.empty_folders {
        messages::error(format_args!(
            "{}: no recordings or dumps (*.dropstat, *.statistics, *.stats, *.ev) in this folder",
            text::path(folder)
        ));
    }
    caveats::warn(&Vec::from_iter(
        missing(inventory).into_iter().chain([Caveat::Notices(inventory.notices())]),
    ));
    if inventory.compiles().next().is_none() && inventory.measures().is_empty() {
        let is_absent = |failure: &Failure| !failure.path.exists();
        ensure!(inventory.failures.iter().all(is_absent), "no file could be read");
        ensure!(inventory.missing().next().is_none(), "nothing to read: every compile is missing");
        bail!("nothing to read; record a build with `dropstat run -- COMMAND`");
    }
    Ok(())
}

/// For a command that has no use for a part of its input.
pub fn require_sound(inventory: &Inventory) -> anyhow::Result<()> {
    if let Some(Failure { error, .. }) = inventory.failures.first() {
        bail!("{error}");
    }
    ensure!(inventory.empty_folders.is_empty(), "no recording is in this folder");
    Ok(())
}

/// Says what tripped and what could not be judged.
pub fn conclude(verdict: &Verdict, is_sound: bool) -> ExitCode {
    verdict::trips(verdict).iter().for_each(|trip| messages::say("tripped", AnsiColor::Red, trip));
    verdict.faults.iter().map(verdict::fault).for_each(messages::error);
    name_unknowns(&verdict::unknowns(verdict), usize::MAX);
    status(is_sound && verdict.faults.is_empty(), verdict.has_tripped())
}

pub fn name_unknowns(unknowns: &Unknowns, limit: usize) {
    if !unknowns.is_empty() {
        messages::note(depth::introduction(unknowns));
        depth::settings(unknowns, limit)
            .iter()
            .for_each(|line| messages::indented(&text::printable(line)));
    }
}

/// An error outranks a gate that tripped.
pub fn status(is_sound: bool, has_tripped: bool) -> ExitCode {
    if is_sound { u8::from(has_tripped) } else { ERROR_STATUS }.into()
}
