//! The `remarks` measure, from clang's optimisation record. Each remark there is a YAML document:
//!
//! ```text
//! --- !Missed
//! Pass:            inline
//! Name:            TooCostly
//! DebugLoc:        { File: a.c, Line: 4, Column: 67 }
//! Function:        main
//! Args:
//!   - Callee:          parse
//!   - String:          ' not inlined into '
//! ...
//! ```

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::mem;
use std::path::Path;

use memchr::memmem;

use crate::job::sources::Sources;
use crate::measure::remarks::{NO_BODY, REMARKS, Remark, UNTRIED};
use crate::record::{Cell, Writer};

pub const PASSES: &str = "^(inline|loop-vectorize|loop-unroll)$";

#[derive(Default)]
struct Message {
    /// `Passed`, `Missed` or `Analysis`.
    outcome: String,
    pass: String,
    name: String,
    site: Site,
    /// All its arguments, one after another.
    words: String,
}

#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Site {
    function: String,
    file: String,
    line: u32,
    column: u32,
    callee: String,
}

#[derive(Default)]
struct Verdicts {
    /// How many copies there are, by site, pass, kind, whether it was done, and reason.
    copies: BTreeMap<(Site, String, &'static str, bool, String), i64>,
    /// The inliner's last word on each call, or `None` once it has inlined it. It may try many times.
    refusals: BTreeMap<Site, Option<String>>,
    /// What first stopped the vectoriser in the loop that it is now on.
    problem: Option<(String, Site)>,
}

pub fn write(writer: &mut Writer, record: &Path) -> Option<()> {
    let (mut verdicts, mut message, mut line) =
        (Verdicts::default(), Message::default(), String::new());
    for bytes in BufReader::new(File::open(record).ok()?).split(b'\n') {
        line += String::from_utf8_lossy(&bytes.ok()?).trim_end();
        // A long location goes on in the next line.
        if !line.ends_with(',') {
            match &*mem::take(&mut line) {
                "..." => verdicts.add(mem::take(&mut message)),
                line => message.read(line).unwrap_or_default(),
            }
        }
    }
    verdicts.write(writer);
    Some(())
}

impl Message {
    fn read(&mut self, line: &str) -> Option<()> {
        if let Some(outcome) = line.strip_prefix("--- !") {
            self.outcome = outcome.into();
        }
        let (key, value) = line.split_once(':').map(|(key, value)| (key, value.trim()))?;
        match key {
            "Pass" => self.pass = unquoted(value),
            "Name" => self.name = unquoted(value),
            "Function" => self.site.function = unquoted(value),
            "DebugLoc" => {
                let (rest, column) =
                    value.strip_prefix("{ File:")?.strip_suffix('}')?.rsplit_once("Column:")?;
                let (file, line) = rest.rsplit_once("Line:")?;
                let [file, line, column] =
                    [file, line, column].map(|it| it.trim().trim_end_matches(','));
                (self.site.file, self.site.line, self.site.column) =
                    (unquoted(file), line.parse().ok()?, column.parse().ok()?);
            }
            "  - Callee" => self.site.callee = unquoted(value),
            "  - Caller" => {}
            _ if key.starts_with("  - ") => self.words += &unquoted(value),
            _ => {}
        }
        Some(())
    }

    /// What follows the first of these words in it.
    fn after(&self, words: &str) -> &str {
        self.words.split_once(words).map_or(&self.words, |(_, rest)| rest)
    }
}

fn unquoted(scalar: &str) -> String {
    match scalar.as_bytes() {
        [b'\'', .., b'\''] => scalar[1..scalar.len() - 1].replace("''", "'"),
        [b'"', .., b'"'] => serde_json::from_str(scalar).unwrap_or_else(|_| scalar.into()),
        _ => scalar.into(),
    }
}

impl Verdicts {
    fn add(&mut self, message: Message) {
        let Message { pass, site, .. } = &message;
        let mut count = |kind, is_done, reason: &str| {
            *self
                .copies
                .entry((site.clone(), pass.clone(), kind, is_done, reason.into()))
                .or_default() += 1;
        };
        match (&**pass, &*message.outcome, &*message.name) {
            ("inline", "Passed", _) => {
                count("inline", true, "");
                self.refusals.insert(site.clone(), None);
            }
            ("inline", "Missed", name) if !site.callee.is_empty() => {
                // The costs in brackets move with every edit.
                let words = message.after(" because ");
                let plain = words.split_once(" (cost=").map_or(words.into(), |(before, rest)| {
                    [before, rest.split_once(')').map_or("", |it| it.1)].concat()
                });
                let reason = if name == "NoDefinition" { NO_BODY.into() } else { plain };
                if let Some(refusal) =
                    self.refusals.entry(site.clone()).or_insert(Some(String::new()))
                {
                    *refusal = reason;
                }
            }
            ("loop-vectorize", "Passed", "Vectorized") => {
                count("vectorize", true, message.after("(").trim_end_matches(')'));
                self.problem = None;
            }
            (
                "loop-vectorize",
                _,
                "MissedDetails"
                | "MissedExplicitlyDisabled"
                | "VectorizationNotBeneficial"
                | "Interleaved",
            ) => {
                let own = message.after("loop not vectorized").trim_start_matches([':', ' ']);
                let problem =
                    self.problem.take().filter(|it| it.1.function == site.function).map(|it| it.0);
                match (&*message.outcome, problem) {
                    // Its verdict follows.
                    ("Analysis", _) => self.problem = Some((own.into(), site.clone())),
                    (_, Some(problem)) => count("vectorize", false, &problem),
                    (_, None) if own.is_empty() => count(UNTRIED, false, "the vectorizer is off"),
                    (_, None) => count("vectorize", false, own),
                }
            }
            ("loop-vectorize", outcome, _) if outcome.starts_with("Analysis") => {
                self.problem.get_or_insert_with(|| {
                    (message.after("loop not vectorized: ").into(), site.clone())
                });
            }
            ("loop-unroll", "Passed", name) => {
                count(if name == "Peeled" { "peel" } else { "unroll" }, true, &message.words);
            }
            _ => {}
        }
    }

    fn write(mut self, writer: &mut Writer) {
        for (site, reason) in self.refusals {
            self.copies
                .extend(reason.map(|reason| ((site, "inline".into(), "inline", false, reason), 1)));
        }
        // A loop that was unrolled before the vectoriser saw it must not be taken for deleted.
        let judged = Vec::from_iter(
            self.copies.keys().filter(|it| it.1 == "loop-vectorize").map(|it| it.0.clone()),
        );
        let is_gone = |key: &&(Site, _, _, _, String)| {
            key.4.starts_with("completely") && judged.binary_search(&key.0).is_err()
        };
        let gone = |key: &(Site, String, _, _, _)| {
            ((key.0.clone(), key.1.clone(), UNTRIED, false, "it was unrolled completely".into()), 1)
        };
        let unrolled = Vec::from_iter(self.copies.keys().filter(is_gone).map(gone));
        self.copies.extend(unrolled);

        let (measure, mut sources) = (writer.measure(REMARKS), Sources::default());
        for ((site, pass, kind, is_done, reason), copies) in &self.copies {
            let [function, typed, callee, pass, reason] =
                [&site.function, &site.file, &site.callee, pass, reason].map(|it| it.as_bytes());
            let file = sources.name(typed).to_vec();
            let is_system = file.starts_with(b"/") && memmem::find(&file, b"/include/").is_some();
            let topic = if *kind == UNTRIED { "vectorize" } else { kind };
            let anchor = (site.line != 0 && !is_system)
                .then(|| sources.anchor(function, typed, site.line, topic.as_bytes(), None));
            let remark = Remark {
                function,
                file: &file,
                line: site.line,
                column: site.column,
                pass,
                kind: kind.as_bytes(),
                callee,
                is_done: *is_done,
                reason,
                anchor: &anchor.unwrap_or_default(),
                is_system,
                ..Remark::default()
            };
            Cell::write_row(writer, measure, &remark.cells(), *copies);
        }
    }
}
