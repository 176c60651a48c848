//! Paths of calls, and what makes a depth a lower bound, in words.

use std::collections::BTreeMap;

use super::blocks::Block;
use super::text;
use crate::names::label::Label;
use crate::names::name::Name;
use crate::names::symbol;
use crate::questions::unknowns::Unknowns;
use crate::read::depth::Gap;

/// A path for people has this many functions from each of its ends.
const ENDS: usize = 3;

fn functions(path: Label) -> Vec<&'static str> {
    path.frames().iter().rev().map(|name| name.as_str()).collect()
}

/// `main → f → g`.
pub fn path(path: Label) -> String {
    functions(path).join(" → ")
}

/// Without parameters, and without its middle if that is long.
pub fn short_path(path: Label) -> String {
    let short = |step: &str| {
        let (name, times) = step.split_at(step.find(" ×").unwrap_or(step.len()));
        text::brief(&symbol::family(name)) + times
    };
    let mut names = Vec::from_iter(functions(path).into_iter().map(short));
    if names.len() > 2 * ENDS + 1 {
        let more = format!("{} more", names.len() - 2 * ENDS);
        names.splice(ENDS..names.len() - ENDS, [more]);
    }
    names.join(" → ")
}

/// The table of the settings that settles it, the form of the value, and the trouble.
fn remedy(gap: Gap) -> [&'static str; 3] {
    match gap {
        Gap::Pointer => ["calls", "[\"CALLEE\"]", "calls through a pointer"],
        Gap::Recursion => ["recursion", "FRAMES", "is recursive"],
        Gap::DynamicFrame => ["frames", "BYTES", "uses alloca or an array of variable length"],
        Gap::UnreadCode => ["frames", "BYTES", "has code that cannot be followed"],
        Gap::External => ["frames", "BYTES", "is not in the program"],
    }
}

/// `is recursive`.
pub fn trouble(gap: Gap) -> &'static str {
    remedy(gap)[2]
}

/// Lines to complete in `dropstat.toml`. A key may stand there only once.
pub fn settings(unknowns: &Unknowns, limit: usize) -> Vec<String> {
    let mut tables = BTreeMap::<_, BTreeMap<_, _>>::new();
    for &(gap, function) in unknowns {
        let [table, value, trouble] = remedy(gap);
        tables.entry(table).or_default().insert(key(function), (value, trouble));
    }
    let mut lines = Vec::new();
    for (table, keys) in tables {
        lines.push(format!("[{table}]"));
        lines.extend(
            keys.iter()
                .take(limit)
                .map(|(key, (value, trouble))| format!("{key} = {value}  # {trouble}")),
        );
        lines.extend(
            (keys.len() > limit)
                .then(|| format!("# and {} more (--top 0 shows all)", keys.len() - limit)),
        );
    }
    lines
}

/// A clone's name changes with the options, so the key is the function as written.
fn key(function: Name) -> String {
    let name = function.source().as_str();
    let is_bare = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_bare { name.into() } else { serde_json::Value::from(name).to_string() }
}

pub fn introduction(unknowns: &Unknowns) -> String {
    format!(
        "A lower bound leaves out what cannot be known from the code. To settle {}, complete this in dropstat.toml:",
        if unknowns.len() == 1 { "it" } else { "these" }
    )
}

pub fn unknowns(unknowns: &Unknowns, limit: usize) -> Option<Block> {
    (!unknowns.is_empty())
        .then(|| Block::Step { text: introduction(unknowns), code: settings(unknowns, limit) })
}
