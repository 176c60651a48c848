//! The lines that `run` ends with.

use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::ExitStatus;

use anstyle::AnsiColor;

use super::Arguments;
use super::folder::Recorded;
use crate::analysis::census::{Census, Failure};
use crate::analysis::counters::{self, is_bookkeeping};
use crate::analysis::filter::Filter;
use crate::analysis::input::DEFAULT_FOLDER;
use crate::analysis::key::Key;
use crate::analysis::measure::{COUNT, TIME};
use crate::analysis::totals::{self, Query, Totals};
use crate::cli::text::{self, counted, grouped, printable};
use crate::cli::{messages, reading};

const TOP_COUNTERS: usize = 5;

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
    let queries = [Query::new(COUNT, &counters::KEYS), Query::new(COUNT, &[Key::FUNCTION])];
    let (totals, census) = reading::with_progress(&recorded.files, &Filter::default(), |input| {
        totals::read(input, &queries)
    });
    let folder = text::path(&arguments.output);
    for Failure { path, error } in &census.failures {
        messages::error(format_args!("{}: {error}", text::path(path)));
    }
    let missing = reading::missing(&census);
    missing.iter().for_each(messages::warning);
    if recorded.unmarked > 0 {
        let compiles = counted(recorded.unmarked, "compile is", "compiles are");
        messages::warning(format_args!("{compiles} missing: unable to write to {folder}"));
    }
    if census.compiles().next().is_some() {
        print_totals(arguments, &totals, &census);
    } else if missing.is_none() && recorded.unmarked == 0 {
        explain_nothing(arguments, status);
    }
    if recorded.kept_previous {
        messages::note(format_args!("{folder} still holds the previous recording"));
    }
}

fn print_totals(arguments: &Arguments, totals: &[Totals], census: &Census) {
    let units = counted(census.units().len(), "unit", "units");
    let functions = totals[1].table.rows().filter(|row| !row.label(Key::FUNCTION).is_empty());
    let functions = counted(functions.count(), "function", "functions");
    let folder = text::path(&arguments.output);
    messages::say(
        "recorded",
        AnsiColor::Green,
        format_args!("{units} and {functions} in {folder}"),
    );

    let table = &totals[0].table;
    let rows = totals::ranked(table, |row| row.sum()).into_iter().map(|place| table.row(place));
    let top: Vec<_> = rows.filter(|&row| !is_bookkeeping(row)).take(TOP_COUNTERS).collect();
    let width = top.iter().map(|row| grouped(row.sum()).len()).max().unwrap_or(0);
    for row in top {
        let (pass, counter) = counters::counter_of(row);
        indented(&format!("{:>width$}  {pass}: {counter}", grouped(row.sum())));
    }

    let took_dump_route = census.compiles().any(|process| process.route.as_str() == "dump");
    if arguments.time && took_dump_route {
        messages::warning(
            "compiles recorded through GCC's own dump have no times; see `dropstat doctor`",
        );
    }
    let path = match &arguments.output {
        output if output == Path::new(DEFAULT_FOLDER) => String::new(),
        output => format!(" {}", shell_word(output)),
    };
    let second = match () {
        () if census.processes.iter().any(|process| process.has_samples) => format!("fit{path}"),
        () if census.has(TIME) => format!("report{path} --time"),
        _ => format!("report{path} --by function"),
    };
    messages::say(
        "next",
        AnsiColor::Cyan,
        format_args!("dropstat report{path}, or dropstat {second}"),
    );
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
    let _ = writeln!(std::io::stderr(), "  {}", printable(line));
}

/// The path as one argument that is safe to paste into a shell.
fn shell_word(path: &Path) -> String {
    let bytes = path.as_os_str().as_bytes();
    let not_an_option = if bytes.starts_with(b"-") { "./" } else { "" };
    if bytes.iter().all(|byte| byte.is_ascii_alphanumeric() || b"/._-+".contains(byte)) {
        return format!("{not_an_option}{}", path.display());
    }
    match path.to_str().filter(|text| printable(text) == *text) {
        Some(text) => format!("'{not_an_option}{}'", text.replace('\'', r"'\''")),
        None => format!("$'{not_an_option}{}'", bytes.escape_ascii()),
    }
}
