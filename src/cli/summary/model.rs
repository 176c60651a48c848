//! What a summary says, apart from how it is written. All text here is plain, and may hold names.

use crate::names::key::Key;
use crate::names::name::Name;
use crate::query::totals::Sum;

#[derive(Default)]
pub struct Summary {
    pub title: String,
    /// How the compilers and options of two builds differ. It is shown before any figure.
    pub setting: Vec<String>,
    pub warnings: Vec<String>,
    pub headline: Vec<Figure>,
    /// What those totals leave out or hide. It is shown right after them.
    pub context: Vec<String>,
    pub sections: Vec<Section>,
    pub advice: Vec<Advice>,
    /// How to read the figures, and how to record those that are lacking.
    pub notes: Vec<String>,
}

/// One measure of the whole build.
pub struct Figure {
    pub measure: &'static str,
    /// A whole sentence.
    pub text: String,
    pub value: Value,
}

pub struct Section {
    pub id: &'static str,
    pub title: String,
    pub measure: &'static str,
    /// What the rows are grouped by.
    pub keys: Vec<Key>,
    /// The command that goes deeper, ready to paste.
    pub command: String,
    pub rows: Vec<Row>,
}

#[derive(Default)]
pub struct Row {
    /// One for each of the section's keys.
    pub labels: Vec<Name>,
    /// The value or its change: `1.20 s`, `up 340`.
    pub amount: String,
    /// Of the whole, or of the old value: `31%`, `+4.2%`. It may be empty, as may the note.
    pub share: String,
    pub note: String,
    /// Lines that explain the row, such as the decisions behind a change in size.
    pub reasons: Vec<String>,
    pub value: Value,
}

impl Row {
    pub fn name(&self) -> String {
        let labels = self.labels.iter().filter(|label| !label.is_empty());
        labels.map(|label| label.as_str()).collect::<Vec<_>>().join(": ")
    }
}

#[derive(Default)]
pub struct Value {
    /// `nanoseconds`, `bytes` or `count`.
    pub unit: &'static str,
    /// Whether it takes in all that lies inside a header or template.
    pub is_inclusive: bool,
    pub new: Sum,
    /// Only where two builds are compared.
    pub old: Option<Sum>,
    /// How far sampling alone may move the value, or the change.
    pub error: Option<Sum>,
    /// How many compiles repeat the work.
    pub units: Option<u32>,
    /// What qualifies the value, such as `lower_bound`.
    pub flags: Vec<Key>,
}

impl Value {
    pub fn delta(&self) -> Sum {
        self.new - self.old.unwrap_or(0)
    }
}

/// A change to the build that should make it faster.
pub struct Advice {
    /// `precompile` or `extern`.
    pub kind: &'static str,
    pub title: String,
    /// Of CPU time in a full build, in nanoseconds, after all that the change costs.
    pub saving: Sum,
    /// The sampling error of that.
    pub error: Sum,
    /// The units that it applies to. The first takes any step that only one needs.
    pub units: Vec<Name>,
    pub steps: Vec<Step>,
}

pub struct Step {
    pub text: String,
    /// The code to write.
    pub lines: Vec<String>,
}
