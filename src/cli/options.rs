//! The options that several commands share.

use std::path::PathBuf;

use anyhow::ensure;
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::settings::{Settings, SettingsOption};
use crate::document::format::Format;
use crate::document::shell::NAMED_FILTERS;
use crate::names::key::{self, Key};
use crate::query::rule::Demand;
use crate::query::slices::{MOST_ROWS, Slicer};
use crate::query::totals::Query;
use crate::read::filter::{Filter, Pattern};
use crate::read::measures::{COUNT, TIME};

/// The parser of `--format`, for a command that lacks these formats.
pub fn formats_but(lacking: &[Format]) -> impl TypedValueParser<Value = Format> + use<> {
    let formats = Format::value_variants().iter().filter(|format| !lacking.contains(format));
    PossibleValuesParser::new(formats.filter_map(Format::to_possible_value))
        .try_map(|name| Format::from_str(&name, false))
}

pub fn keys(names: &[String]) -> Vec<Key> {
    names.iter().map(|name| Key::new(name.trim())).collect()
}

/// Those of `report` and `diff`.
#[derive(clap::Args)]
pub struct Options {
    /// What to show: count, size, image, stack, depth, memory, cpu, work, include, rebuild, time or remarks [default: count]
    #[arg(long, value_name = "MEASURE")]
    measure: Option<String>,
    /// The same as --measure time: what `dropstat run --time` recorded of each pass
    #[arg(long, conflicts_with_all = ["counter", "measure"])]
    time: bool,
    /// Group by these keys [default: those that suit the measure]
    ///
    /// Every measure has unit and folder. Most have function, and source, which is the function as
    /// written, with its clones. Counts have pass, instance, counter and value; size has section;
    /// image has program, region, section, library, object, inlined and file;
    /// include has file, line and header, and rebuild has header;
    /// cpu and work have phase, header, template, family and namespace. A wrong key lists the right ones.
    #[arg(long, value_name = "KEY,...", value_delimiter = ',')]
    by: Vec<String>,
    /// Print the first N rows, or all for 0 [default: 30 in a table or Markdown, otherwise all]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// How to print the rows
    #[arg(long, value_parser = formats_but(&[Format::Sarif]), default_value = "table")]
    pub format: Format,
    #[command(flatten)]
    pub page: PageOptions,
    #[command(flatten)]
    pub filter: FilterOptions,
}

impl Options {
    /// Whether the user has left it open what to show.
    pub fn is_open(&self) -> bool {
        let FilterOptions { counter, .. } = &self.filter;
        self.measure.is_none() && !self.time && self.by.is_empty() && counter.is_empty()
    }

    pub fn query(&self) -> anyhow::Result<Query> {
        let measure =
            if self.time { TIME } else { self.measure.as_deref().map_or(COUNT, key::word) };
        let by = keys(&self.by);
        ensure!(
            measure != TIME || !by.iter().any(|key| [Key::COUNTER, Key::VALUE].contains(key)),
            "times have no counter or value; group them by pass, instance, function or unit"
        );
        Ok(if self.format.is_for_people() { Query::for_people } else { Query::new }(measure, &by))
    }
}

#[derive(clap::Args)]
pub struct RuleOptions {
    /// Exit with 1 if something moves too far, or is over its budget. The rules of dropstat.toml count too
    ///
    /// MEASURE:DIRECTION:THRESHOLD judges a measure's total, as in size:up:2% or work:up:2%.
    /// MEASURE/KEY:DIRECTION:THRESHOLD judges each row by that key, as in stack/function:up:256.
    /// PASS:COUNTER:DIRECTION:THRESHOLD judges each counter that matches, with wildcards; a pass's
    /// time goes as the counter `time`.
    /// The direction is up, down or any, and the threshold is like 10, 2.5%, 50ms or 4KiB.
    /// KEY=NAME picks rows, and max sets a budget, which needs only one build: image/region=FLASH:max:64KiB.
    /// vectorize:lost and inline:lost trip on each loop or call that is no longer optimised.
    #[arg(long, value_name = "RULE")]
    fail_on: Vec<Demand>,
    #[command(flatten)]
    settings: SettingsOption,
}

impl RuleOptions {
    pub fn are_given(&self) -> bool {
        !self.fail_on.is_empty() || self.settings.is_given()
    }

    /// The project's, after the rules that were given here.
    pub fn settings(&self) -> anyhow::Result<Settings> {
        let mut settings = self.settings.read()?;
        settings.rules.retain(|it| !self.fail_on.contains(it));
        settings.rules.splice(..0, self.fail_on.iter().cloned());
        Ok(settings)
    }

    /// Fails if one of those needs two builds.
    pub fn require_budgets(&self, command: &str) -> anyhow::Result<()> {
        let are_budgets = self.fail_on.iter().all(|it| matches!(it, Demand::Budget(_)));
        ensure!(are_budgets, "rules on changes need two builds: `dropstat {command} OLD NEW`");
        Ok(())
    }
}

#[derive(clap::Args)]
pub struct PageOptions {
    /// Also write a self-contained page to explore
    #[arg(long, value_name = "FILE")]
    pub html: Option<PathBuf>,

    /// Put the source files that rows point into in the page, for all its readers to see
    #[arg(long, requires = "html")]
    pub embed_source: bool,

    /// For a smaller page: a measure with more rows than this is held by fewer keys at a time
    #[arg(long, value_name = "N", default_value_t = MOST_ROWS, requires = "html")]
    max_rows: usize,
}

impl PageOptions {
    /// What gathers one build for the page, if there is to be one. Without `only`, it takes every measure.
    pub fn slicer(&self, only: Option<&'static str>, filter: &Filter) -> Option<Slicer> {
        self.html.as_ref().map(|_| Slicer::new(only, self.max_rows, filter))
    }
}

#[derive(Clone, Default, clap::Args)]
#[command(
    next_help_heading = "Filters (* and ? are wildcards; !PATTERN leaves out; repeat for more)"
)]
pub struct FilterOptions {
    /// Only this pass, or this instance of a pass
    #[arg(long, value_name = "PATTERN")]
    pass: Vec<String>,
    /// Only this counter or histogram
    #[arg(long, value_name = "PATTERN")]
    counter: Vec<String>,
    /// Only this function and its clones. Scopes, template arguments and parameters are optional
    #[arg(long, value_name = "PATTERN")]
    function: Vec<String>,
    /// Only this unit
    #[arg(long, value_name = "PATTERN")]
    unit: Vec<String>,
    /// Only the rows that match under any other key, as in section=text
    #[arg(long = "where", value_name = "KEY=PATTERN", value_parser = keyed_pattern)]
    others: Vec<(Key, Pattern)>,
    /// Leave out the test compiles of configure scripts and CMake
    #[arg(long)]
    no_probes: bool,
    /// Keep the remarks and the #include lines of system headers
    #[arg(long)]
    system_headers: bool,
}

fn keyed_pattern(text: &str) -> Result<(Key, Pattern), &'static str> {
    let (key, pattern) =
        text.split_once('=').ok_or("expected KEY=PATTERN, such as section=text")?;
    Ok((Key::new(key.trim()), Pattern::of_filter(pattern)))
}

impl FilterOptions {
    pub fn build(&self) -> Filter {
        let named =
            NAMED_FILTERS.into_iter().zip([&self.unit, &self.function, &self.pass, &self.counter]);
        let named = named
            .flat_map(|(key, texts)| texts.iter().map(move |text| (key, Pattern::of_filter(text))));
        Filter {
            patterns: named.chain(self.others.iter().cloned()).collect(),
            no_probes: self.no_probes,
            system_headers: self.system_headers,
        }
    }
}
