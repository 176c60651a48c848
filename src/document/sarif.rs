//! SARIF 2.1.0, within the limits of GitHub's code scanning, which shows each result on its line.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, iter};

use foldhash::HashMap;
use serde_json::{Value, json};

use super::why::words;
use super::{messages, text, verdict};
use crate::names::escape;
use crate::names::name::Name;
use crate::questions::build::Build;
use crate::questions::remarks::{Change, Remark, Turn, hints};
use crate::questions::verdict::Trip;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub refuses a run of over 25,000 results or 10 MB compressed, and shows no more than these.
const MOST_RESULTS: usize = 5_000;
const MOST_CHARACTERS: usize = 1_000;
const MOST_CHARACTERS_IN_ID: usize = 255;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Error,
    Warning,
    Note,
}

/// One result.
pub struct Finding {
    rule: String,
    level: Level,
    message: String,
    /// Each is empty, or 0, if it is not known.
    file: Name,
    line: u32,
    function: Name,
}

impl Finding {
    pub fn of_verdict(remark: &Remark) -> Self {
        let level = if remark.is_done { Level::Note } else { Level::Warning };
        Self::of_remark(remark, remark.outcome(), level, words::verdict(remark))
    }

    /// A loss is an error if it trips a rule. A change to code that is gone has no line to go on.
    pub fn of_change(change: &Change, trips: bool) -> Option<Self> {
        let level = match change.turn {
            Turn::Lost if trips => Level::Error,
            Turn::Lost => Level::Warning,
            _ => Level::Note,
        };
        Some(Self::of_remark(change.new?, words::turn(change.turn), level, words::change(change)))
    }

    fn of_remark(remark: &Remark, fate: &str, level: Level, said: String) -> Self {
        let hint = hints::hint(remark).map(|hint| format!(". Hint: {hint}.")).unwrap_or_default();
        let (rule, message) =
            (format!("{}:{fate}", remark.topic()), said + &words::copy(remark, None) + &hint);
        Self { rule, level, message, file: remark.file, line: remark.line, function: remark.source }
    }

    /// A figure belongs to no line, so each breach goes on the file that moved most.
    pub fn of_trip(trip: &Trip) -> impl Iterator<Item = Self> {
        trip.breaches.iter().map(|breach| Self {
            rule: trip.rule.text.clone(),
            level: Level::Error,
            message: verdict::breach(trip, breach),
            file: breach.file,
            line: 0,
            function: Name::default(),
        })
    }

    fn id(&self) -> String {
        self.rule.chars().take(MOST_CHARACTERS_IN_ID).collect()
    }

    /// GCC counts columns in bytes and SARIF in characters, so only the line is given.
    fn result(&self, uri: &str) -> Value {
        let place =
            json!({"artifactLocation": {"uri": uri}, "region": {"startLine": self.line.max(1)}});
        let mut location = json!({"physicalLocation": place});
        if !self.function.is_empty() {
            let name = text::brief(self.function.as_str());
            location["logicalLocations"] =
                json!([{"fullyQualifiedName": name, "kind": "function"}]);
        }
        let level = ["error", "warning", "note"][self.level as usize];
        json!({"ruleId": self.id(), "level": level, "message": message(&self.message), "locations": [location]})
    }
}

/// `faults` say why the findings may not be all there are. Their files are those of `build`.
pub fn print(mut findings: Vec<Finding>, faults: &[String], build: &Build) -> anyhow::Result<()> {
    let notice = |level, text: &str| json!({"level": level, "message": message(text)});
    let mut notices: Vec<_> = faults.iter().map(|fault| notice("error", fault)).collect();
    if findings.len() > MOST_RESULTS {
        findings.sort_by_key(|finding| finding.level);
        let note = format!(
            "left out the {} least severe results, as code scanning shows {MOST_RESULTS}",
            findings.split_off(MOST_RESULTS).len()
        );
        messages::note(&note);
        notices.push(notice("warning", &note));
    }
    let rules: BTreeSet<_> = findings.iter().map(Finding::id).collect();
    let rule = |id: String| {
        let words = message(&id);
        json!({"id": id, "shortDescription": words, "fullDescription": words, "help": words})
    };
    // A result must have a file, even if it is only the build's first.
    let first = build.inventory.units().into_iter().min().unwrap_or(Name::of_text(&build.source));
    let (roots, mut uris) = (build.inventory.roots(), HashMap::default());
    let result = |finding: &Finding| {
        let file = if finding.file.is_empty() { first } else { finding.file };
        finding.result(uris.entry(file).or_insert_with(|| uri(&in_repository(file, &roots))))
    };
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "dropstat",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(rules.into_iter().map(rule)),
            }},
            "invocations": [{
                "executionSuccessful": faults.is_empty(),
                "toolExecutionNotifications": notices,
            }],
            "results": Vec::from_iter(findings.iter().map(result)),
        }],
    });
    messages::print(|output| writeln!(output, "{log:#}"))
}

fn message(text: &str) -> Value {
    let text: String = text.chars().take(MOST_CHARACTERS).collect();
    // A brace would start a placeholder, and `operator[](int)` would be a link.
    json!({"text": text.replace('{', "{{").replace('}', "}}").replace("](", "] (")})
}

/// The file's path from the top of the checkout that we are in, or else of its own. Where it is in
/// none, or not at hand, its name stays as it is.
fn in_repository(file: Name, roots: &BTreeSet<PathBuf>) -> PathBuf {
    let (name, here) = (escape::path(file.as_str()), env::current_dir().unwrap_or_default());
    let found = roots.iter().chain([&here]).find_map(|root| root.join(&name).canonicalize().ok());
    let Some(path) = found else { return name };
    let is_top = |folder: &&Path| folder.join(".git").exists();
    let tops = iter::chain(here.ancestors().find(is_top), path.ancestors().find(is_top));
    tops.into_iter().find_map(|top| Some(path.strip_prefix(top).ok()?.into())).unwrap_or(name)
}

fn uri(path: &Path) -> String {
    let mut uri = String::from(if path.is_absolute() { "file://" } else { "" });
    for &byte in path.as_os_str().as_encoded_bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    uri
}
