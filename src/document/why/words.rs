//! Decisions and their changes as people read them.

use crate::document::{amounts, text};
use crate::pair::Pair;
use crate::questions::remarks::{Change, INLINE, Remark, Turn, VECTORIZE};
use crate::questions::why::Figures;

/// What each kind of remark did to its loop or call.
const PARTICIPLES: &[(&str, &str)] = &[
    (VECTORIZE, "vectorized"),
    (INLINE, "inlined"),
    ("slp", "vectorized"),
    ("unroll", "unrolled"),
    ("peel", "peeled"),
    ("version", "versioned"),
    ("unswitch", "unswitched"),
    ("split", "split"),
    ("distribute", "distributed"),
    ("interchange", "interchanged"),
    ("parallelize", "parallelized"),
    ("devirtualize", "devirtualized"),
    ("merge", "merged"),
];

/// `913 bytes, 48 bytes of stack, about 3.10 ms to compile`.
pub fn figures(figures: Figures) -> String {
    let size = figures.bytes.map(|bytes| match bytes {
        0 => "no code of its own".into(),
        bytes => format!("{} bytes", text::grouped(bytes)),
    });
    let stack = stack(&figures).map(|stack| format!("{stack} bytes of stack"));
    let time = figures.time.map(|time| format!("about {} to compile", text::duration(time)));
    Vec::from_iter([size, stack, time].into_iter().flatten()).join(", ")
}

/// `563 -> 913 bytes`, and the stack if that changed.
pub fn changed_figures(sides: Pair<Figures>) -> String {
    let size = sides.as_ref().map(|side| side.bytes.map(text::grouped)).both();
    let size = size.map(|Pair { old, new }| format!("{old} -> {new} bytes"));
    let stack = sides.as_ref().map(stack).both().filter(|stack| stack.old != stack.new);
    let stack = stack.map(|Pair { old, new }| format!("stack {old} -> {new} bytes"));
    Vec::from_iter(size.into_iter().chain(stack)).join(", ")
}

fn stack(figures: &Figures) -> Option<String> {
    figures.stack.as_ref().map(|(bytes, flags)| amounts::flagged(text::grouped(*bytes), flags))
}

/// `lparser.c:1928`.
pub fn place(remark: &Remark) -> String {
    match remark.line {
        0 if remark.file.is_empty() => "(no line)".into(),
        0 => remark.file.to_string(),
        line => format!("{}:{line}", remark.file),
    }
}

/// `open_func not inlined: --param max-inline-insns-auto limit reached`.
pub fn verdict(remark: &Remark) -> String {
    let not = if remark.is_done { "" } else { "not " };
    let cause = if remark.cause == 0 { String::new() } else { format!(" (line {})", remark.cause) };
    let reason = remark.reason.as_str();
    match participle(remark) {
        Some(participle) if !reason.contains(participle) || !remark.is_done => {
            let colon = if reason.is_empty() { "" } else { ": " };
            format!("{} {not}{participle}{colon}{reason}{cause}", subject(remark))
        }
        _ => reason.into(),
    }
}

/// Which copy the remark is on, as far as the heading `under` does not say: `in f, inlined at line 3`.
pub fn copy(remark: &Remark, under: Option<&str>) -> String {
    let function = if remark.function.is_empty() { remark.source } else { remark.function };
    let is_said = function.is_empty() || under == Some(function.as_str());
    let mut parts =
        Vec::from_iter((!is_said).then(|| format!("in {}", text::brief(function.as_str()))));
    if remark.via != 0 {
        let from = text::brief(remark.written_in.as_str());
        parts.push(format!("{from} inlined at line {}", remark.via).trim_start().into());
    }
    parts.extend((remark.count > 1).then(|| format!("{} times", remark.count)));
    if parts.is_empty() { String::new() } else { format!(" [{}]", parts.join(", ")) }
}

/// `open_func: now inlined; was: max-inline-insns-auto limit reached`.
pub fn change(change: &Change) -> String {
    let latest = change.latest();
    let [old, new] = [change.old, change.new].map(|side| side.map_or("", reason));
    let done = participle(latest).unwrap_or("optimized");
    let with = |joint: &str, reason: &str| {
        if reason.is_empty() { String::new() } else { format!("{joint}{reason}") }
    };
    let what = match change.turn {
        Turn::Lost => format!("no longer {done}{}{}", with(": ", new), with("; was: ", old)),
        Turn::Gained => format!("now {done}{}{}", with(": ", new), with("; was: ", old)),
        Turn::Altered => {
            let [old, new] = [old, new].map(|it| if it.is_empty() { "in full" } else { it });
            format!("still {done}, now: {new}; was: {old}")
        }
        Turn::Added if [INLINE, VECTORIZE].contains(&latest.topic()) => {
            format!("{done}{}, and not in the old build", with(": ", new))
        }
        Turn::Removed if [INLINE, VECTORIZE].contains(&latest.topic()) => {
            format!("was {done}{}, and is not in the new build", with(": ", old))
        }
        Turn::Added => format!("now {done}{}", with(": ", new)),
        Turn::Removed => format!("no longer {done}{}", with("; was: ", old)),
    };
    let doubt = change.doubt.map(|doubt| format!(" (uncertain match: {doubt})"));
    let called = change.remarks().find(|it| !it.callee.is_empty()).unwrap_or(latest);
    format!("{}: {what}{}", subject(called), doubt.unwrap_or_default())
}

/// `lparser.c:1928  open_func: now inlined; was: ...`, for a list under a function's name.
pub fn change_line(it: &Change, under: Option<&str>) -> String {
    // A call that was inlined early has no copy of its own in each caller.
    let own = it.remarks().find(|remark| under == Some(remark.source.as_str()));
    let copy = copy(&Remark { count: 1, ..own.unwrap_or(it.latest()).clone() }, under);
    let was = if it.new.is_none() { " (old line)" } else { "" };
    format!("{}{was}  {}{copy}", place(it.latest()), change(it))
}

pub fn turn(turn: Turn) -> &'static str {
    match turn {
        Turn::Lost => "lost",
        Turn::Gained => "gained",
        Turn::Altered => "altered",
        Turn::Added => "added",
        Turn::Removed => "removed",
    }
}

fn reason(remark: &Remark) -> &str {
    remark.reason.as_str().trim_start_matches("--param ")
}

fn participle(remark: &Remark) -> Option<&'static str> {
    PARTICIPLES.iter().find(|(kind, _)| *kind == remark.topic()).map(|&(_, participle)| participle)
}

fn subject(remark: &Remark) -> String {
    let callee = text::brief(remark.target().as_str());
    match remark.topic() {
        INLINE if callee.is_empty() => "call".into(),
        INLINE => callee,
        "devirtualize" => format!("call to {callee}"),
        "merge" => format!("duplicate of {callee}"),
        "slp" => "straight-line code".into(),
        _ if participle(remark).is_some() => "loop".into(),
        _ => "code".into(),
    }
}
