//! The options that several commands share.

use anyhow::ensure;

use crate::document::page::PageOptions;
use crate::document::shell;
use crate::document::table::Format;
use crate::names::key::{self, Key};
use crate::query::counters;
use crate::query::totals::Query;
use crate::read::declaration::{COUNT, TIME};
use crate::read::filter::{Filter, Pattern};

/// The filters that have options of their own.
const NAMED_FILTERS: [Key; 4] = [Key::UNIT, Key::FUNCTION, Key::PASS, Key::COUNTER];

/// Those of `report` and `diff`.
#[derive(clap::Args)]
pub struct Options {
    /// What to show: count, size, stack, memory, cpu, time or remarks
    #[arg(long, value_name = "MEASURE", default_value = COUNT)]
    measure: String,
    /// The same as --measure time: what `dropstat run --time` recorded of each pass
    #[arg(long, conflicts_with_all = ["counter", "measure"])]
    time: bool,
    /// Group by these keys [default: those that suit the measure]
    ///
    /// Every measure has unit and folder. Most have function, and source, which is the function as
    /// written, with its clones. Counts have pass, instance, counter and value; size has section;
    /// cpu has phase, header, template, family and namespace. A wrong key lists the right ones.
    #[arg(long, value_name = "KEY,...", value_delimiter = ',')]
    by: Vec<String>,
    /// Print the first N rows, or all for 0 [default: 30 in a table or Markdown, otherwise all]
    #[arg(long, value_name = "N")]
    pub top: Option<usize>,
    /// How to print the rows
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    #[command(flatten)]
    pub page: PageOptions,
    #[command(flatten)]
    pub filter: FilterOptions,
}

impl Options {
    pub fn query(&self) -> anyhow::Result<Query> {
        let measure = if self.time { TIME } else { key::word(&self.measure) };
        let query = Query::new(
            measure,
            &self.by.iter().map(|key| Key::new(key.trim())).collect::<Vec<_>>(),
        );
        ensure!(
            measure != TIME || !query.by.iter().any(|key| [Key::COUNTER, Key::VALUE].contains(key)),
            "times have no counter or value; group them by pass, instance, function or unit"
        );
        let is_for_people = self.format.is_for_people();
        // People are shown no sum of unlike counters.
        let detail =
            if measure == COUNT && is_for_people { counters::KEYS.into() } else { Vec::new() };
        Ok(Query { detail, is_for_people, ..query })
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
    /// Keep the remarks on code in system headers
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

/// The options that make a filter, for output that is read far from its command.
pub fn spell(filter: &Filter) -> Vec<String> {
    let option = |(key, pattern): &(Key, Pattern)| {
        let text = format!("{}{}", if pattern.excludes { "!" } else { "" }, pattern.text);
        match NAMED_FILTERS.contains(key) {
            true if text.starts_with('-') => format!("--{key}={}", shell::quoted(&text)),
            true => format!("--{key} {}", shell::quoted(&text)),
            false => format!("--where {}", shell::quoted(format!("{key}={text}"))),
        }
    };
    let switches = [(filter.no_probes, "--no-probes"), (filter.system_headers, "--system-headers")];
    let switches = switches.into_iter().filter(|switch| switch.0).map(|switch| switch.1.into());
    filter.patterns.iter().map(option).chain(switches).collect()
}
