//! The commands that a summary suggests. Each reads the same input through the same filter.

use std::path::{Path, PathBuf};

use dropstat::record::PROBE_PREFIX;

use crate::document::shell;
use crate::names::key::{self, Key};
use crate::names::name::Name;
use crate::names::symbol;
use crate::questions::summary::Section;
use crate::questions::summary::topics::{ARRIVALS, SHIPPED, UNFINISHED};
use crate::read::filter::{Filter, Pattern};
use crate::read::input::DEFAULT_FOLDER;
use crate::read::measures::{COUNT, DEPTH, INCLUDE};

const LONGEST_NAME: usize = 60;

#[derive(Clone)]
pub struct Commands<'a> {
    /// One build's, or the old and the new.
    pub paths: &'a [PathBuf],
    pub filter: Filter,
}

impl Commands<'_> {
    pub fn unfiltered(&self) -> Self {
        Self { paths: self.paths, filter: Filter::default() }
    }

    /// `dropstat WORDS PATHS OPTIONS FILTERS`.
    pub fn spell(&self, words: &str, options: &[&str]) -> String {
        let is_default = matches!(self.paths, [only] if only == Path::new(DEFAULT_FOLDER));
        let paths = self.paths.iter().filter(|_| !is_default).map(|path| shell::path(path));
        let options = options.iter().map(|&option| option.into());
        let rest = paths.chain(options).chain(shell::filter_options(&self.filter));
        rest.fold(format!("dropstat {words}"), |command, word| command + " " + &word)
    }

    /// The `report` or `diff` that lists all of a section's rows, or that explains the first.
    pub fn listing(&self, section: &Section) -> String {
        let measure =
            if section.keys.contains(&Key::LINE) { INCLUDE } else { section.topic.measure };
        if section.topic == UNFINISHED {
            let longest = self.for_unit(section.rows[0].labels[0].as_str());
            let longest = Commands { paths: &self.paths[self.paths.len() - 1..], ..longest };
            return longest.spell("report", &["--measure", measure, "--by", "phase,family,source"]);
        }
        if section.topic == ARRIVALS {
            return Commands { paths: &self.paths[1..], ..self.clone() }
                .why(section.rows[0].labels[0]);
        }
        let (is_report, keys) = (
            self.paths.len() == 1,
            key::list(if section.topic == SHIPPED { &section.keys } else { &section.by }),
        );
        let options = [
            (measure != COUNT, ["--measure", measure]),
            (!section.has_usual_keys && measure != DEPTH, ["--by", &keys]),
            (is_report && section.amounts.is_inclusive, ["--sort", "total"]),
        ];
        let options = options.into_iter().filter(|option| option.0).flat_map(|option| option.1);
        self.spell(if is_report { "report" } else { "diff" }, &options.collect::<Vec<_>>())
    }

    /// The same commands, for one unit or pattern alone.
    fn for_unit(&self, unit: &str) -> Self {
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
