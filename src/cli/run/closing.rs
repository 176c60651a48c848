//! The lines that `run` ends with.

use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::process::ExitStatus;

use anstyle::AnsiColor;

use super::Arguments;
use crate::cli::reading;
use crate::cli::summary::opening::{self, Opening};
use crate::document::messages;
use crate::document::text::{self, counted};
use crate::read::declaration::COUNT;
use crate::read::inventory::Failure;
use crate::run::Recorded;

/// Why nothing may have been recorded, with the words of a command that make it likely.
const CAUSES: [(&[&str], &str); 4] = [
    (&[], "the build was up to date: clean it first, or use `make -B`"),
    (
        &["env", "sudo", "scons", "bazel"],
        "the build cleared the environment: compile through the launcher, CC=\"dropstat cc gcc\"",
    ),
    (&["clang"], "the compiler is clang: add -save-stats=obj, then `dropstat report BUILD_FOLDER`"),
    (
        &[],
        "the compiler is static or 32-bit, so nothing can be preloaded: `dropstat doctor COMPILER` tells",
    ),
];

pub fn print(arguments: &Arguments, recorded: &Recorded, status: ExitStatus) {
    let opening = opening::read(&recorded.files, &arguments.output);
    let inventory = &opening.inventory;
    let folder = text::path(&arguments.output);
    for Failure { path, error } in &inventory.failures {
        messages::error(format_args!("{}: {error}", text::path(path)));
    }
    let missing = reading::missing(inventory);
    missing.iter().for_each(messages::warning);
    if !recorded.unmarked.is_empty() {
        let compiles = counted(recorded.unmarked.len(), "compile is", "compiles are");
        messages::warning(format_args!("{compiles} missing: unable to write to {folder}"));
    }
    if inventory.compiles().next().is_some() {
        print_opening(arguments, &opening);
    } else if missing.is_some() {
        opening.lines.iter().for_each(|line| indented(line));
    } else if recorded.unmarked.is_empty() {
        explain_nothing(arguments, status);
    }
    if recorded.kept_previous {
        messages::note(format_args!("{folder} still holds the previous recording"));
    }
}

fn print_opening(arguments: &Arguments, opening: &Opening) {
    let Opening { inventory, probes, functions, lines, next } = opening;
    let mut extent = counted(inventory.units().len(), "unit", "units");
    if inventory.has(COUNT) {
        extent += &format!(" and {}", counted(*functions, "function", "functions"));
    }
    extent += &format!(" in {}", text::path(&arguments.output));
    if *probes > 0 {
        extent += &format!(", besides {}", counted(*probes, "probe", "probes"));
    }
    messages::say("recorded", AnsiColor::Green, extent);
    lines.iter().for_each(|line| indented(line));

    let took_dump_route = inventory.compiles().any(|process| process.route.as_str() == "dump");
    if arguments.time && took_dump_route {
        messages::warning(
            "compiles recorded through GCC's own dump have no times; see `dropstat doctor`",
        );
    }
    messages::say("next", AnsiColor::Cyan, next);
}

fn explain_nothing(arguments: &Arguments, status: ExitStatus) {
    messages::warning(
        "nothing was recorded: no GCC compile finished with the library in it. Likely causes:",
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

fn indented(line: &str) {
    // There is nowhere left to report a failure.
    let _ = writeln!(anstream::stderr(), "  {line}");
}
