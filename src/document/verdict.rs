//! What tripped a gate, and why one cannot be judged, in words.

use std::collections::BTreeSet;

use super::amounts::{direction, percent};
use super::why::words;
use super::{caveats, depth, includes, text};
use crate::names::label::Label;
use crate::names::name::Name;
use crate::pair::Pair;
use crate::query::amounts::Amounts;
use crate::query::rule::Subject;
use crate::questions::breach::Breach;
use crate::questions::causes::Cause;
use crate::questions::remarks::Change;
use crate::questions::unknowns::Unknowns;
use crate::questions::unseen::Unseen;
use crate::questions::verdict::{Fault, Trip, Verdict};
use crate::read::measures::{REMARKS, TIME};

/// How many of a rule's breaches are spelt out.
const BREACHES_SHOWN: usize = 10;
const UNITS_NAMED: usize = 5;

/// The first few breaches of each rule, and how many more there are.
pub fn trips(verdict: &Verdict) -> Vec<String> {
    let mut lines = Vec::new();
    let mut add = |rule: &str, breaches: &mut dyn ExactSizeIterator<Item = String>| {
        let shown = text::first_few(breaches, BREACHES_SHOWN);
        lines.extend(shown.iter().map(|it| format!("'{rule}': {it}")));
    };
    for (kind, losses) in &verdict.losses {
        let describe = |change: &Change| {
            let remark = change.latest();
            format!(
                "{}: {}{}",
                words::place(remark),
                words::change(change),
                words::copy(remark, None)
            )
        };
        add(&format!("{kind}:lost"), &mut losses.iter().map(describe));
    }
    for trip in &verdict.trips {
        add(&trip.rule.text, &mut trip.breaches.iter().map(|it| breach(trip, it)));
    }
    lines
}

/// `fre "Eliminated" went down from 1,000 to 977 (-2.3%); most in f -20, g -3`.
pub fn breach(
    Trip { rule, amounts, .. }: &Trip,
    Breach { labels, shift, culprits, path, .. }: &Breach,
) -> String {
    let subject = match &rule.subject {
        Subject::Counters { .. } => {
            format!("{} \"{}\"", labels[0], labels.get(1).map_or(TIME.into(), Label::to_string))
        }
        Subject::Measure { name, .. } if labels.is_empty() => {
            format!("the {} {name}", if amounts.is_maximum { "largest" } else { "total" })
        }
        Subject::Measure { name, .. } => format!("the {name} of {}", named(labels)),
    };
    let most = causes(culprits, amounts).map(|it| format!("; most in {it}")).unwrap_or_default();
    let most = if path.is_empty() { most } else { format!("; by {}", depth::short_path(*path)) };
    let Pair { old, new } = amounts.ends(*shift);
    if rule.budget().is_some() {
        return format!(
            "{subject} is {new}, which is {} over its budget of {old}{most}",
            amounts.brief(shift.delta())
        );
    }
    format!(
        "{subject} went {} from {old} to {new} ({}){most}",
        direction(shift.delta()).0,
        percent(*shift)
    )
}

/// `f -20, g -3`.
pub fn causes(causes: &[Cause], amounts: &Amounts) -> Option<String> {
    let describe = |Cause { labels, delta, has_taken_over, lines }: &Cause| {
        let name = if lines.is_empty() {
            named(labels)
        } else {
            format!("#include at {}", includes::lines(lines))
        };
        if *has_taken_over {
            return name;
        }
        format!("{name} {}{}", if *delta > 0 { '+' } else { '-' }, amounts.brief(delta.abs()))
    };
    (!causes.is_empty()).then(|| Vec::from_iter(causes.iter().map(describe)).join(", "))
}

/// All that a document says of a verdict.
pub fn warnings(verdict: &Verdict) -> impl Iterator<Item = String> {
    let trips = trips(verdict).into_iter().map(|trip| format!("tripped: {trip}"));
    trips.chain(verdict.faults.iter().map(fault))
}

/// All that keeps its rules on depth from being judged.
pub fn unknowns(verdict: &Verdict) -> Unknowns {
    let of = |fault: &Fault| {
        if let Fault::LowerBounds { unknowns, .. } = fault { Some(unknowns.clone()) } else { None }
    };
    verdict.faults.iter().filter_map(of).flatten().collect()
}

fn named(labels: &[Label]) -> String {
    let labels = labels.iter().filter(|label| !label.is_empty());
    let names: Vec<_> = labels.map(|label| text::brief(&label.to_string())).collect();
    if names.is_empty() { "(none)".into() } else { names.join(", ") }
}

pub fn fault(fault: &Fault) -> String {
    match fault {
        Fault::Unseen(what) => format!("rules cannot be judged{}", unseen(what)),
        Fault::NoRows { rule, measure: REMARKS, .. } => {
            format!("rule '{rule}' is about nothing: no remark passes the filters")
        }
        Fault::NoRows { rule, measure, pattern } => {
            let why = pattern.as_ref().map(caveats::unmatched);
            let why = why.unwrap_or_else(|| format!("no row of {measure} passes the filters"));
            format!(
                "rule '{rule}' matches nothing{}: {why}",
                if rule.contains(":max:") { "" } else { " on either side" }
            )
        }
        Fault::LowerBounds { rule, rows, .. } => {
            let mut names = Vec::from_iter(
                rows.iter()
                    .take(UNITS_NAMED)
                    .map(|it| if it.is_empty() { "the largest".into() } else { named(it) }),
            );
            names.extend((rows.len() > UNITS_NAMED).then(|| "…".into()));
            format!(
                "rule '{rule}' cannot be judged: only a lower bound is known for {}",
                names.join("; ")
            )
        }
        Fault::Unlike { rule } => {
            format!("rule '{rule}' cannot be judged: the two sides measured different things")
        }
    }
}

/// What follows "cannot be judged".
pub fn unseen(what: &Unseen) -> String {
    let named =
        |units: &BTreeSet<Name>| text::some_of(Vec::from_iter(units.iter().copied()), UNITS_NAMED);
    let way_out = "--unit '!NAME' leaves a unit out of both sides";
    match what {
        Unseen::MissingCompiles => " while compiles are missing".into(),
        Unseen::FailedBuild => " on a build that failed".into(),
        Unseen::StaleRecording => {
            " on the recording of an earlier build; clean, and record again".into()
        }
        Unseen::CountedTwice => " while a unit is counted twice".into(),
        Unseen::NotCompiled(units) => format!(
            ": the new build did not compile {}, though the source is still there. Record a whole build, or use `run --update`; {way_out}",
            named(units)
        ),
        Unseen::Unmeasured(measure, units) => {
            format!(": there is no {measure} for {}; {way_out}", named(units))
        }
        Unseen::OneSided(measure, units) => {
            format!(": only one side has {measure} for {}", named(units))
        }
        Unseen::Incomparable(meters) => format!(": {}", caveats::mismatch(*meters)),
        Unseen::NotLinked(units) => {
            format!(
                ": with -flto the code of {} is made by the link, so record that too",
                named(units)
            )
        }
    }
}
