//! Why a question cannot be answered, and what to do about it, in words.

use std::fmt::{self, Display, Formatter};

use super::caveats;
use super::text::plural;
use crate::names::key;
use crate::names::name::Name;
use crate::questions::refusal::{Lack, Refusal};
use crate::read::filter::Pattern;
use crate::read::measures::{CPU, IMAGE, SIZE, TIME};

impl std::error::Error for Refusal {}

impl Display for Refusal {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::NoMeasure { source, measure, lack: Lack::Unknown(held) } => {
                write!(f, "no measure is called '{measure}'; {source} has {}", held.join(", "))
            }
            Self::NoMeasure { source, measure, lack } => {
                write!(f, "no {} in {source}: {lack}", plural(measure))
            }
            Self::UnknownKey { key, measure, keys } => {
                let nearest = Pattern::from(key.name())
                    .nearest(keys.iter().map(|it| Name::of_text(it.name())));
                let hint = nearest
                    .map(|name| format!(" (a similar value exists: '{name}')"))
                    .unwrap_or_default();
                write!(
                    f,
                    "{measure} has no key '{key}'{hint}; its keys are {}",
                    key::list(keys).replace(',', ", ")
                )
            }
            Self::NotSavedBy { source, key, saved_by, wanted } => {
                let [saved_by, all] =
                    [saved_by, &key::union(saved_by, wanted)].map(|keys| key::list(keys));
                write!(
                    f,
                    "{source} was saved by {saved_by} and has no {key}; save it with `--by {all}`"
                )
            }
            Self::SavedWithCopies { source } => write!(
                f,
                "{source} was saved by unit or folder, so an inline function is in it many times; save it by function"
            ),
            Self::Threshold { unit: None, .. } => write!(f, "give the time a unit, as in 50ms"),
            Self::Threshold { unit: Some(unit), measured_in } => {
                write!(f, "its threshold is in {unit}, and its measure in {measured_in}")
            }
            Self::IdleSetting { file, line, pattern } => {
                write!(f, "{file}: line {line}: {}", caveats::unmatched(pattern))?;
                f.write_str(if pattern.nearest.is_none() {
                    "; it may have been inlined, or left out of the link"
                } else {
                    ""
                })
            }
            Self::NoTotal(measure) => {
                write!(
                    f,
                    "the rows of {measure} overlap, so it has no total; name a key, as in {measure}/header"
                )
            }
            Self::OfRule(rule, refusal) => write!(f, "rule '{rule}': {refusal}"),
        }
    }
}

impl Display for Lack {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Self::Stated(reason) => reason.fmt(f),
            Self::HasOthers(held) if *held == [TIME] => {
                write!(f, "it holds times alone; add --time")
            }
            Self::HasOthers(held) => {
                let usual = [CPU, IMAGE, SIZE].into_iter().find(|it| held.contains(it));
                write!(f, "it has {}; add --measure {}", held.join(", "), usual.unwrap_or(held[0]))
            }
            Self::Unknown(held) => write!(f, "it has {}", held.join(", ")),
            Self::DumpRoute => write!(
                f,
                "the route through GCC's own dump cannot time passes; see `dropstat doctor`"
            ),
            Self::NoClangTimers => write!(f, "clang saves its timers only with -ftime-report"),
            Self::Saved => write!(
                f,
                "a saved report holds one measure; `dropstat export --format baseline` keeps every exact one"
            ),
            Self::NotExact => {
                write!(f, "a baseline holds only what is the same in every run; use the recording")
            }
            Self::NeedsOption(measure) => {
                write!(f, "record the build with `dropstat run --{measure} -- COMMAND`")
            }
            Self::NoMachineCode => {
                write!(f, "no compile in it made machine code; with -flto, record the link too")
            }
            Self::NoLink => {
                write!(
                    f,
                    "it has no link; record one with `dropstat run --image -- COMMAND`, or give the linked file"
                )
            }
            Self::NotRecorded => {
                write!(f, "record the build with `dropstat run -- COMMAND`, without --only")
            }
            Self::NoDirectives => {
                write!(
                    f,
                    "they need GCC or clang under `dropstat run`, with cpu or work, and this release or a later one"
                )
            }
            Self::NoCompiler => {
                write!(f, "its programs only count; dropstat.h has functions for the rest")
            }
        }
    }
}
