//! The lines that `run` ends with.

use std::os::unix::ffi::OsStrExt;
use std::process::ExitStatus;
use std::slice;

use anstyle::AnsiColor;

use super::Arguments;
use crate::cli::input;
use crate::document::blocks::Block;
use crate::document::messages::indented;
use crate::document::summary::{Commands, Worded};
use crate::document::text::{self, counted};
use crate::document::{self, messages, terminal};
use crate::questions::caveats;
use crate::questions::summary::Single;
use crate::read::filter::Filter;
use crate::read::inventory::Process;
use crate::run::Recorded;

const SECTIONS_SHOWN: usize = 2;
const ROWS: usize = 3;

/// Why nothing may have been recorded, with the words of a command that make it likely.
const CAUSES: [(&[&str], &str); 4] = [
    (&[], "the build was up to date: clean it first, or use `make -B`"),
    (
        &["sudo", "docker", "podman", "ssh", "bazel"],
        "the compiler ran as another user, in a container or under a server: put `dropstat cc` in front of it there",
    ),
    (
        &["tcc", "rustc", "cargo", "go", "zig"],
        "the program is neither GCC nor clang, and counted nothing through the library",
    ),
    (
        &[],
        "the compiler is static or 32-bit, so nothing can be preloaded: `dropstat doctor COMPILER` tells",
    ),
];

pub fn print(arguments: &Arguments, recorded: &Recorded, status: ExitStatus) {
    let (mut single, functions) =
        input::with_progress(&recorded.files, &Filter::default(), Single::read_opening);
    let folder = text::path(&arguments.output);
    single.build.source.clone_from(&folder);
    let inventory = &single.build.inventory;
    input::name_failures(inventory);
    let missing = caveats::missing(inventory);
    document::caveats::warn(missing.as_slice());
    if !recorded.unmarked.is_empty() {
        let compiles = counted(recorded.unmarked.len(), "compile is", "compiles are");
        messages::warning(format_args!("{compiles} missing: unable to write to {folder}"));
    }

    let commands =
        Commands { paths: slice::from_ref(&arguments.output), filter: single.filter.clone() };
    let mut summary = single.summarise(Some(ROWS));
    summary.sections.truncate(SECTIONS_SHOWN);
    let Worded { programs, figures, rankings, .. } = Worded::new(&summary, &folder, &commands);
    let lines = terminal::lines(vec![
        Block::Points([programs, figures].concat()),
        Block::Rankings(rankings),
    ]);
    if inventory.compiles().next().is_some() || summary.extent.units > 0 && missing.is_none() {
        let mut extent = counted(summary.extent.units, "unit", "units");
        if functions > 0 {
            extent += &format!(" and {}", counted(functions, "function", "functions"));
        }
        extent += &format!(" in {folder}");
        if let probes @ 1.. = single.probes() {
            extent += &format!(", besides {}", counted(probes, "probe", "probes"));
        }
        if inventory.compiles().next().is_none() {
            extent += "; the build only assembled or linked";
        }
        messages::say("recorded", AnsiColor::Green, extent);
        lines.iter().for_each(|line| indented(line));
        document::caveats::warn(&single.shortfalls());
        if arguments.time && inventory.compiles().any(Process::took_dump_route) {
            messages::warning(
                "compiles recorded through GCC's own dump have no times; see `dropstat doctor`",
            );
        }
        let next = if inventory.has_samples() { "fit" } else { "summary" };
        messages::say("next", AnsiColor::Cyan, commands.unfiltered().spell(next, &[]));
    } else if missing.is_some() {
        lines.iter().for_each(|line| indented(line));
    } else if recorded.unmarked.is_empty() {
        explain_nothing(arguments, status);
    }
    if recorded.kept_previous {
        messages::note(format_args!("{folder} still holds the previous recording"));
    }
}

fn explain_nothing(arguments: &Arguments, status: ExitStatus) {
    messages::warning(
        "nothing was recorded: no compile finished with the library in it. Likely causes:",
    );
    if !status.success() {
        indented("- the command failed first; a compile that ends in an error is not recorded");
    }
    let compiler = std::env::var_os("CC");
    let words = || {
        arguments
            .command
            .iter()
            .chain(&compiler)
            .filter_map(|word| word.as_bytes().rsplit(|byte| b"/=".contains(byte)).next())
    };
    let mut causes = CAUSES;
    causes.sort_by_key(|(signs, _)| {
        !words().any(|word| signs.iter().any(|sign| word.starts_with(sign.as_bytes())))
    });
    for (_, cause) in causes {
        indented(&format!("- {cause}"));
    }
}
