//! What a document for people is made of. All text here is plain, and may hold names.

use super::table::{Cell, Column};

#[derive(Clone)]
pub enum Block {
    Title(String),
    Heading(String),
    Sentences(Vec<String>),
    /// Sentences that each stand alone.
    Points(Vec<String>),
    /// Lines that hold options or commands, which no markup may touch.
    Verbatim(Vec<String>),
    /// A terminal has had these on standard error already.
    Warnings(Vec<String>),
    /// What to do, and the code to write for it.
    Step {
        text: String,
        code: Vec<String>,
    },
    Table(Vec<Column>, Vec<Vec<Cell>>),
    /// Their figures line up.
    Rankings(Vec<Ranking>),
    /// An empty line, where blocks do not have one between them anyway.
    Gap,
}

/// A few rows under a title, with the command that lists them all.
#[derive(Clone)]
pub struct Ranking {
    pub title: &'static str,
    pub command: String,
    /// Of the names, the amounts and the shares.
    pub headings: [&'static str; 3],
    pub entries: Vec<Entry>,
}

#[derive(Clone)]
pub struct Entry {
    pub name: String,
    /// The value or its change: `1.20 s`, `up 340`.
    pub amount: String,
    /// Of the whole, or of the old value: `31%`, `+4.2%`. It may be empty, as may the note.
    pub share: String,
    pub note: String,
    /// Lines that explain it, such as the decisions behind a change in size.
    pub reasons: Vec<String>,
}
