//! Sorts GCC's messages into kinds, and words them so that equal decisions compare equal.

use super::tap::LEFT_OUT;

/// The kind of a message that contains these words. The first match counts.
const KIND_BY_WORDS: &[(&str, &str)] = &[
    ("loop vectorized", "vectorize"),
    ("basic block vectorized", "slp"),
    ("basic block part vectorized", "slp"),
    ("loop versioned", "version"),
    ("loop peeled", "peel"),
    ("peeled loop", "peel"),
    ("devirtualizing", "devirtualize"),
    ("virtual function", "devirtualize"),
    ("converting indirect call", "devirtualize"),
];

/// The kind of any other message from these passes.
const KIND_BY_PASS: &[(&str, &str)] = &[
    ("cunroll", "unroll"),
    ("cunrolli", "unroll"),
    ("loop2_unroll", "unroll"),
    ("unrolljam", "unroll"),
    ("unswitch", "unswitch"),
    ("lsplit", "split"),
    ("ldist", "distribute"),
    ("linterchange", "interchange"),
    ("lversion", "version"),
    ("parloops", "parallelize"),
    ("slp", "slp"),
    ("icf", "merge"),
    ("sink", "sink"),
    ("iftoswitch", "switch"),
];

/// The kind of a message that is in neither list.
pub const OTHER: &str = "other";

/// Openings that only repeat the kind and the outcome.
const OPENINGS: &[&str] =
    &["not vectorized: ", "not vectorized, ", "Not vectorized: ", "Not unifying; "];
/// What follows these is an estimate, or was not always printed.
const ENDINGS: &[&str] = &[" (header execution count", " and unroll factor", " scalar_type"];

pub fn kind(pass: &[u8], text: &str) -> &'static str {
    let by_words = KIND_BY_WORDS.iter().find(|(words, _)| text.contains(words));
    let by_pass = || KIND_BY_PASS.iter().find(|(name, _)| name.as_bytes() == pass);
    by_words.or_else(by_pass).map_or(OTHER, |&(_, kind)| kind)
}

/// One line, without the numbers that GCC gives to loops, blocks and symbols.
pub fn reason(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text);
    let mut words = Vec::new();
    for word in text.split_whitespace() {
        let follows_name = matches!(words.last(), Some(&("loop" | "Loop" | "nest" | "bb")));
        if !(follows_name && is_number(word.trim_end_matches([':', ',', '.']))) {
            words.push(without_node_number(word));
        }
    }
    let line = words.join(" ");
    let mut kept = OPENINGS.iter().find_map(|it| line.strip_prefix(it)).unwrap_or(&line);
    kept = kept.split_once("vectorized using ").map_or(kept, |(_, width)| width);
    kept = &kept[..ENDINGS.iter().filter_map(|it| kept.find(it)).min().unwrap_or(kept.len())];
    // A list of what was left out says nothing.
    while let Some(start) = kept.trim_end().strip_suffix(LEFT_OUT) {
        kept = start.trim_end();
        let joint =
            [" and", " between", " to", " with"].iter().find_map(|it| kept.strip_suffix(it));
        kept = joint.unwrap_or(kept);
    }
    kept.trim_end_matches([' ', ':', '.', ',']).into()
}

/// `f` for `f/12`.
pub fn without_node_number(name: &str) -> &str {
    name.rsplit_once('/').filter(|(_, number)| is_number(number)).map_or(name, |(name, _)| name)
}

fn is_number(word: &str) -> bool {
    !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// A message on a devirtualized call, up to where it names the caller or the callee.
pub fn without_names(reason: &str) -> &str {
    let starts = [" in ", " to "].into_iter().filter_map(|word| reason.find(word));
    &reason[..starts.min().unwrap_or(reason.len())]
}

/// Whether the message is a step towards a decision that has a message of its own.
pub fn is_chatter(reason: &str) -> bool {
    ["Semantic equality hit", "splitting region at"].iter().any(|it| reason.starts_with(it))
}

pub fn is_complete_unrolling(format: &[u8]) -> bool {
    format.starts_with(b"loop turned into non-loop")
        || format.starts_with(b"loop with %d iterations completely")
}

/// Whether the vectoriser's problem can come of trying vectors that are too narrow.
pub fn is_about_width(problem: &[u8]) -> bool {
    let problem = String::from_utf8_lossy(problem);
    ["no vectype for", "unsupported data-type"].iter().any(|it| problem.contains(it))
}
