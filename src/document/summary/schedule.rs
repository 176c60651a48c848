//! A build's critical path and idle cores, in words.

use crate::document::text::{self, counted};
use crate::questions::schedule::{Link, Schedule};

const STEPS_NAMED: usize = 4;
/// A wait is named if it is more than one part in this many of the path.
const NOTABLE_WAIT: u64 = 10;

fn duration(nanoseconds: u64) -> String {
    text::duration(nanoseconds.into())
}

pub fn sentences(it: &Schedule) -> [String; 2] {
    let others = if it.hides_probes { "probes and other programs" } else { "other programs" };
    let mut steps = Vec::new();
    for Link { unit, is_link, length, wait, .. } in &it.path {
        steps.extend((wait * NOTABLE_WAIT > it.floor).then(|| (*wait, others.into())));
        steps.push((
            *length,
            format!("{}{}", if *is_link { "linking " } else { "" }, text::brief(unit.as_str())),
        ));
    }
    let mut lengths = Vec::from_iter(steps.iter().map(|step| step.0));
    lengths.sort_unstable();
    let least = lengths[lengths.len().saturating_sub(STEPS_NAMED)];
    let describe = |(length, name): (u64, String)| {
        if length < least { "…".into() } else { format!("{name} ({})", duration(length)) }
    };
    let mut steps = Vec::from_iter(steps.into_iter().map(describe));
    steps.dedup_by(|a, b| a == b && a == "…");
    let path = format!(
        "Critical path: {} of the {}: {}.",
        duration(it.floor),
        duration(it.elapsed),
        steps.join(" → ")
    );

    let idle = text::share(it.idle.into(), i128::from(it.elapsed) * it.cores as i128);
    let more = Vec::from_iter(
        it.with_more.iter().map(|&(slots, time)| format!("{} on {slots}", duration(time))),
    );
    let use_of_them = match it.was_held_up {
        true => "held up as on a busy machine, which these times include".into(),
        false => format!("idle {idle} of the time"),
    };
    let cores = format!(
        "Cores: {} at once on {}, {use_of_them}. With more of both: about {}.",
        counted(it.slots, "job", "jobs"),
        counted(it.cores, "core", "cores"),
        more.join(", ")
    );
    [path, cores]
}
