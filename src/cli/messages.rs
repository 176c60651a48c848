//! The two output streams.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use anyhow::{Context, bail, ensure};

use super::text::{self, counted, printable};
use crate::analysis::input::{Failure, Outcome};

/// Writes to standard output. A reader that has gone away is no error.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut output = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut output).and_then(|()| output.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to standard output"),
    }
}

pub fn error(message: impl Display) {
    say("error", AnsiColor::Red, message);
}

pub fn warning(message: impl Display) {
    say("warning", AnsiColor::Yellow, message);
}

pub fn note(message: impl Display) {
    say("note", AnsiColor::Cyan, message);
}

/// One line on standard error, with any control characters made visible.
pub fn say(label: &str, colour: AnsiColor, message: impl Display) {
    let style = Style::new().bold().fg_color(Some(colour.into()));
    let line = format!("dropstat: {style}{label}:{style:#} {}\n", printable(&message.to_string()));
    // There is nowhere left to report a failure.
    let _ = anstream::stderr().write_all(line.as_bytes());
}

/// Names every input that could not be read and says how many compiles are missing.
/// Returns whether all input was sound, and fails if there was none.
pub fn check_input(outcome: &Outcome) -> anyhow::Result<bool> {
    for Failure { path, error: fault } in &outcome.failures {
        error(format_args!("{}: {fault}", text::path(path)));
    }
    for folder in &outcome.empty_folders {
        error(format_args!(
            "{}: no recordings or dumps (*.dropstat, *.statistics, *.stats, *.ev) in this folder",
            text::path(folder)
        ));
    }
    if outcome.missing > 0 {
        warning(format_args!(
            "{} missing (killed, still running, or unable to write), so totals are short",
            counted(outcome.missing, "compile is", "compiles are")
        ));
    }
    if outcome.files == 0 {
        let is_absent = |failure: &Failure| !failure.path.exists();
        ensure!(outcome.failures.iter().all(is_absent), "no file could be read");
        bail!("nothing to read; record a build with `dropstat run -- COMMAND`");
    }
    Ok(outcome.failures.is_empty() && outcome.empty_folders.is_empty())
}
