//! The commands that a summary suggests. Each reads the same input through the same filter.

use std::path::{Path, PathBuf};

use dropstat::record::PROBE_PREFIX;

use super::topics::Answers;
use crate::cli::options;
use crate::document::shell;
use crate::names::key::{self, Key};
use crate::names::name::Name;
use crate::names::symbol;
use crate::query::totals::Totals;
use crate::read::declaration::COUNT;
use crate::read::filter::{Filter, Pattern};
use crate::read::input::DEFAULT_FOLDER;

const LONGEST_NAME: usize = 60;

#[derive(Clone)]
pub struct Commands<'a> {
    /// One build's, or the old and the new.
    pub paths: &'a [PathBuf],
    pub filter: Filter,
}

impl<'a> Commands<'a> {
    pub fn new(paths: &'a [PathBuf], sides: &[Answers]) -> Self {
        let mut processes = sides.iter().flat_map(|side| &side.reading.inventory.processes);
        let mut filter = sides[0].filter.clone();
        filter.no_probes &= processes.any(|process| !process.is_admitted);
        Self { paths, filter }
    }

    pub fn unfiltered(&self) -> Self {
        Self { paths: self.paths, filter: Filter::default() }
    }

    /// `dropstat WORDS PATHS OPTIONS FILTERS`.
    pub fn spell(&self, words: &str, options: &[&str]) -> String {
        let is_default = matches!(self.paths, [only] if only == Path::new(DEFAULT_FOLDER));
        let paths = self.paths.iter().filter(|_| !is_default).map(|path| shell::path(path));
        let options = options.iter().map(|&option| option.into());
        let rest = paths.chain(options).chain(options::spell(&self.filter));
        rest.fold(format!("dropstat {words}"), |command, word| command + " " + &word)
    }

    /// The `report` or `diff` that lists all rows of an answer.
    pub fn listing(&self, measure: &str, totals: &Totals) -> String {
        let is_report = self.paths.len() == 1;
        let is_usual = totals.declarations.iter().all(|it| it.default_keys == totals.by);
        let keys = key::list(&totals.by);
        let options = [
            (measure != COUNT, ["--measure", measure]),
            (!is_usual, ["--by", &keys]),
            (is_report && totals.is_inclusive(), ["--sort", "total"]),
        ];
        let options = options.into_iter().filter(|option| option.0).flat_map(|option| option.1);
        self.spell(if is_report { "report" } else { "diff" }, &options.collect::<Vec<_>>())
    }

    /// The same commands, for one unit or pattern alone.
    pub fn for_unit(&self, unit: &str) -> Self {
        let mut narrowed = self.clone();
        narrowed.filter.no_probes = false;
        narrowed.filter.patterns.retain(|(key, _)| *key != Key::UNIT);
        narrowed.filter.patterns.push((Key::UNIT, Pattern::from(&*literal(unit))));
        narrowed
    }

    pub fn of_probes(&self) -> String {
        self.for_unit(&format!("{PROBE_PREFIX}*")).spell("summary", &[])
    }

    pub fn why(&self, function: Name) -> String {
        // `why` needs neither parameters nor template arguments.
        let name = function.as_str();
        let name = if name.len() > LONGEST_NAME { symbol::family(name) } else { name.into() };
        self.unfiltered().spell(&format!("why {}", shell::word(literal(&name).as_bytes())), &[])
    }
}

/// A pattern that matches the name, and is neither an option nor an exclusion.
fn literal(name: &str) -> String {
    name.strip_prefix(['-', '!']).map_or(name.into(), |rest| format!("?{rest}"))
}
