//! Puts into words and code the changes that would make a build faster.

use std::cmp::Reverse;

use crate::document::text::{self, counted};
use crate::names::header::as_included;
use crate::names::name::Name;
use crate::names::symbol;
use crate::query::totals::Sum;
use crate::questions::advice::{Extern, Precompiled, Prediction, Survey};

/// How many pieces of each kind fit the screen.
const PRECOMPILED_SHOWN: usize = 1;
const EXTERNS_SHOWN: usize = 2;
const NAME_WIDTH: usize = 44;
pub const FOR_CCACHE: &str = "To keep ccache working, add `-fpch-preprocess` and set \
    CCACHE_SLOPPINESS=pch_defines,time_macros.";

pub struct Advice {
    /// `precompile` or `extern`.
    pub kind: &'static str,
    pub title: String,
    pub prediction: Prediction,
    pub steps: Vec<Step>,
}

pub struct Step {
    pub text: String,
    /// The code to write.
    pub lines: Vec<String>,
}

/// The advice for a build of so many units, and a hint on how to see what is left out.
pub fn describe(survey: &Survey, units: usize, in_full: bool) -> (Vec<Advice>, Option<String>) {
    let words = Words { time: survey.build_time, units };
    let most = |usual| if in_full { usize::MAX } else { usual };
    let precompiled = survey.precompiled.iter().take(most(PRECOMPILED_SHOWN));
    let mut advice: Vec<_> = precompiled.map(|it| words.precompile(it)).collect();
    advice.extend(survey.externs.iter().take(most(EXTERNS_SHOWN)).map(|it| words.make_extern(it)));
    advice.sort_by_key(|advice| Reverse(advice.prediction.saving));

    let more = survey.precompiled.len() + survey.externs.len() - advice.len();
    let more = (more > 0).then(|| format!("Add --top 5 for {more} more that would save less."));
    let is_abridged =
        |it: &Advice| (text::FEW_NAMED + 1..units).contains(&it.prediction.units.len());
    let lists = advice
        .iter()
        .any(is_abridged)
        .then(|| "--format json lists all the units of each change.".into());
    let hints: Vec<_> = more.into_iter().chain(lists).collect();
    (advice, (!hints.is_empty()).then(|| hints.join(" ")))
}

/// The whole build, which advice is measured against.
struct Words {
    time: Sum,
    units: usize,
}

impl Words {
    fn precompile(&self, it: &Precompiled) -> Advice {
        let Precompiled { headers, is_cplusplus, file, exists, without, has_launcher, prediction } =
            it;
        let units = self.units(&prediction.units);
        let language = if *is_cplusplus { "c++" } else { "c" };
        let lines = headers.iter().map(|it| format!("#include {}", as_included(it.as_str())));
        let but = match text::some_of(without.iter().copied().collect(), text::FEW_NAMED) {
            macros if macros.is_empty() => macros,
            macros => format!(", but without those that set {macros}"),
        };
        let launcher = has_launcher.then(|| FOR_CCACHE.into());
        let steps = match file.as_str() {
            _ if !exists => steps(
                format!("Write {file} at the top of the sources:"),
                lines,
                [
                    format!("Give `-include {file}` to {units}."),
                    format!("Before them, compile it with their options and `-x {language}-header`{but}."),
                ].into_iter().chain(launcher),
            ),
            made if made.contains("/cmake_pch.") => steps("Add to CMake's `target_precompile_headers`:".into(), lines, []),
            _ => steps(format!("Add to {file}:"), lines, [format!("Use it in {units}.")]),
        };
        let title = format!("Precompile {}", counted(headers.len(), "header", "headers"));
        self.advice("precompile", &title, prediction, steps)
    }

    fn make_extern(&self, Extern { name, declarations, prediction }: &Extern) -> Advice {
        let keeper = text::brief(prediction.units[0].as_str());
        let steps = steps(
            format!("Declare after the headers, in {}:", self.units(&prediction.units)),
            declarations.iter().map(|it| format!("extern template {it};")),
            [format!("In {keeper} leave out `extern`, and link it with the others.")],
        );
        let name = symbol::shorten_all(&[name.as_str()], NAME_WIDTH).remove(0);
        self.advice("extern", &format!("Instantiate {name} once"), prediction, steps)
    }

    fn advice(&self, kind: &'static str, title: &str, it: &Prediction, steps: Vec<Step>) -> Advice {
        let Prediction { saving, error, .. } = *it;
        let (time, share) = (text::duration(saving), text::share(saving, self.time));
        let doubt =
            if 4 * error > saving { format!(" ±{}", text::duration(error)) } else { "".into() };
        let title = format!("{title}: saves about {time}{doubt} ({share})");
        Advice { kind, title, prediction: it.clone(), steps }
    }

    /// `all 12 units`, or `5 units (a.cc, b.cc, c.cc, …)`.
    fn units(&self, units: &[Name]) -> String {
        match units.len() == self.units {
            true => format!("all {}", counted(self.units, "unit", "units")),
            false => text::some_units(units),
        }
    }
}

/// What to write, and then what to do with it.
fn steps(
    text: String,
    lines: impl Iterator<Item = String>,
    rest: impl IntoIterator<Item = String>,
) -> Vec<Step> {
    let rest = rest.into_iter().map(|text| Step { text, lines: Vec::new() });
    [Step { text, lines: lines.collect() }].into_iter().chain(rest).collect()
}
