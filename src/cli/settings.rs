//! `dropstat.toml`: the settings that belong with a project.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use serde::Deserialize;
use toml::Spanned;

use crate::document::text;
use crate::query::rule::{self, Demand, Rule};
use crate::read::depth::{Assumptions, Entry, Setting};
use crate::read::import;

const USUAL_FILE: &str = "dropstat.toml";
const MOST_BYTES: u64 = 1 << 20;

#[derive(Default, clap::Args)]
pub struct SettingsOption {
    /// The project's settings, such as its rules and calls [default: dropstat.toml, if it is there]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

#[derive(Default)]
pub struct Settings {
    /// With the budgets of the entry points.
    pub rules: Vec<Demand>,
    pub calls: Assumptions,
}

/// A misspelt key would turn a gate off in silence.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    rules: Vec<Spanned<String>>,
    never_called: Vec<Spanned<String>>,
    calls: ByFunction<Vec<Spanned<String>>>,
    recursion: ByFunction<NonZeroU32>,
    frames: ByFunction<Bytes>,
    entries: ByFunction<Stack>,
}

type ByFunction<T> = BTreeMap<Spanned<String>, T>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, such as { stack = 2048, context = 104 }")]
struct Stack {
    stack: Bytes,
    #[serde(default)]
    context: Bytes,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(try_from = "toml::Value")]
struct Bytes(u32);

impl TryFrom<toml::Value> for Bytes {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<Self, Self::Error> {
        let bytes =
            value.as_str().and_then(rule::bytes).or_else(|| value.as_integer()?.try_into().ok());
        bytes
            .and_then(|it| it.try_into().ok())
            .map(Self)
            .ok_or("expected bytes, such as 2048 or \"2KiB\"")
    }
}

impl SettingsOption {
    pub fn is_given(&self) -> bool {
        self.config.is_some()
    }

    pub fn read(&self) -> anyhow::Result<Settings> {
        let path = self.config.as_deref().unwrap_or(Path::new(USUAL_FILE));
        // A link that leads nowhere is there, and is an error.
        if self.config.is_none()
            && path.symlink_metadata().is_err_and(|it| it.kind() == io::ErrorKind::NotFound)
        {
            return Ok(Settings::default());
        }
        let read = || {
            let mut contents = String::new();
            import::text(File::open(path)?).take(MOST_BYTES + 1).read_to_string(&mut contents)?;
            anyhow::ensure!(
                contents.len() as u64 <= MOST_BYTES,
                "it is longer than the limit of 1 MiB"
            );
            Settings::parse(&contents, text::path(path))
        };
        read().with_context(|| text::path(path))
    }
}

impl Settings {
    fn parse(contents: &str, file: String) -> anyhow::Result<Self> {
        let ends = Vec::from_iter(contents.match_indices('\n').map(|it| it.0));
        let line = |at: usize| 1 + ends.partition_point(|&end| end < at);
        let fault = |at: usize, why: &str| anyhow!("line {}: {why}", line(at));
        let written: Written = toml::from_str(contents)
            .map_err(|error| fault(error.span().map_or(0, |span| span.start), error.message()))?;
        let rule = |text: &Spanned<String>| {
            text.get_ref().parse().map_err(|why: String| fault(text.span().start, &why))
        };
        let mut rules: Vec<_> = written.rules.iter().map(rule).collect::<Result<_, _>>()?;
        let setting = |name: &Spanned<String>| Setting {
            line: line(name.span().start),
            pattern: name.get_ref().trim().into(),
        };
        let mut entries = Vec::new();
        for (name, Stack { stack: Bytes(stack), context: Bytes(context) }) in written.entries {
            let room = stack
                .checked_sub(context)
                .ok_or_else(|| fault(name.span().start, "its context is larger than its stack"))?;
            rules.push(Demand::Budget(Rule::of_entry(&setting(&name).pattern, room.into())));
            entries.push(Entry {
                function: setting(&name),
                stack: stack.into(),
                context: context.into(),
            });
        }
        let calls = Assumptions {
            file,
            calls: written
                .calls
                .iter()
                .map(|(caller, callees)| (setting(caller), callees.iter().map(setting).collect()))
                .collect(),
            recursion: written
                .recursion
                .iter()
                .map(|(name, frames)| (setting(name), frames.get().into()))
                .collect(),
            frames: written
                .frames
                .iter()
                .map(|(name, bytes)| (setting(name), bytes.0.into()))
                .collect(),
            never_called: written.never_called.iter().map(setting).collect(),
            entries,
        };
        Ok(Self { rules, calls })
    }
}
