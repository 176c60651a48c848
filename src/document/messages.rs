//! The two output streams.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, Write};

use anstyle::{AnsiColor, Style};
use anyhow::Context;

use super::text::printable;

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

/// A further line of the last message.
pub fn indented(line: &str) {
    // There is nowhere left to report a failure.
    let _ = writeln!(anstream::stderr(), "  {line}");
}
