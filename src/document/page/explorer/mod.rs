//! The page of `summary`, `report` and `diff`. Its scripts are in `../js`, where `data.js`
//! describes each field of the data that is written here.
//!
//! They group the rows again, so `tests/page/random.test.mjs` holds random tables against
//! the command's; it takes other seeds and real recordings too.

mod assets;
mod builds;
mod columns;
mod lines;
mod measures;
mod names;
mod packed;
mod programs;
mod sources;
mod summary;

use std::path::Path;

use rayon::prelude::*;
use serde_json::json;

use self::names::Names;
use super::Page;
use crate::document::summary::{Commands, Worded};
use crate::document::text::{self, printable};
use crate::document::why::linked::HOLDS;
use crate::names::key::{self, Key};
use crate::query::rule::Demand;
use crate::query::slices::Sliced;
use crate::questions::includes::cuts::Cut;
use crate::questions::remarks::Change;
use crate::read::depth::Entry;
use crate::read::inventory::Inventory;

/// A page has room for more rows in each section of a summary than a screen has.
pub const SUMMARY_ROWS: usize = 8;
/// The measures in the order of their tabs. Any others follow.
const ORDER: &str = "cpu work memory include rebuild size image stack depth remarks count time";

pub struct Explorer<'a> {
    pub title: String,
    pub warnings: &'a [String],
    /// The paths and the filter that were read.
    pub commands: &'a Commands<'a>,
    /// One, or the old and the new.
    pub builds: &'a [&'a Inventory],
    pub measures: Vec<Sliced>,
    pub opening: Opening<'a>,
    pub embeds_source: bool,
    pub findings: Findings<'a>,
}

/// What no table of rows holds.
#[derive(Default)]
pub struct Findings<'a> {
    /// The budgets among these are drawn.
    pub rules: &'a [Demand],
    pub entries: &'a [Entry],
    pub decisions: Vec<Change<'a>>,
    pub cuts: &'a [Cut],
}

/// What the page shows first.
pub enum Opening<'a> {
    Summary(&'a Worded<'a>),
    Table { by: &'a [Key] },
}

impl Explorer<'_> {
    pub fn write(self, path: &Path) -> anyhow::Result<()> {
        let extents: Vec<_> =
            self.builds.iter().map(|it| text::extent(it.processes.iter())).collect();
        let frame = Page {
            title: &self.title,
            summary: &match &extents[..] {
                [old, new] => format!("Old: {old}. New: {new}."),
                _ => format!("{}.", extents.concat()),
            },
            filter: Some(&self.commands.filter),
            warnings: self.warnings,
            body: &self.element(""),
            ..Page::default()
        };
        write_with_views(frame, path)
    }

    /// The element that holds its data. One with a name is shown when the address has `step=NAME`.
    pub fn element(&self, name: &str) -> String {
        // No tag or comment can start without this character, which JSON has only in strings.
        let data = self.data().to_string().replace('<', r"\u003c");
        format!("<script type=\"application/json\" id=\"data{name}\">{data}</script>\n")
    }

    fn data(&self) -> serde_json::Value {
        let Self { builds, commands, findings, .. } = self;
        let (names, filter) = (Names::new(&self.measures, builds), &commands.filter);
        let has_timeline = matches!(self.opening, Opening::Summary(_));
        let mut measures = Vec::from_iter(
            self.measures.iter().filter(|it| !has_timeline || it.is_telling(filter)),
        );
        measures.sort_by_key(|it| {
            ORDER.split(' ').position(|known| known == it.measure).unwrap_or(usize::MAX)
        });
        let measures: Vec<_> =
            measures.par_iter().map(|it| measures::describe(it, &names, builds, filter)).collect();
        let build =
            |inventory: &&Inventory| builds::describe(inventory, filter, &names, has_timeline);
        let newest = builds[builds.len() - 1];
        let (summary, by) = match self.opening {
            Opening::Summary(summary) => (Some(summary::describe(summary)), None),
            Opening::Table { by } => (None, Some(key::list(by))),
        };
        let is_whole = filter.is_only_by(&[Key::PROGRAM, Key::REGION]);
        let command =
            |words, commands: &Commands| printable(&commands.spell(words, &[])).into_owned();
        let of_newest =
            Commands { paths: &commands.paths[builds.len() - 1..], ..commands.unfiltered() };
        json!({
            "summary": summary,
            "warnings": Vec::from_iter(self.warnings.iter().map(|it| printable(it))),
            "by": by,
            "commands": {
                "table": command(if builds.len() == 1 { "report" } else { "diff" }, commands),
                "summary": command("summary", commands),
                "why": command("why", &of_newest),
            },
            "names": names.packed(),
            "builds": builds.iter().map(build).collect::<Vec<_>>(),
            "measures": measures,
            "regions": programs::regions(if is_whole { &self.measures } else { &[] }, newest, findings),
            "stacks": Vec::from_iter(newest.depths().map(|it| programs::stacks(it, findings))),
            "holds": HOLDS,
            "decisions": lines::decisions(&findings.decisions),
            "groups": lines::groups(findings.cuts),
            "sources": self.embeds_source.then(|| sources::embed(&self.measures, newest)),
        })
    }
}

/// For a page whose body has such elements.
pub fn write_with_views(frame: Page, path: &Path) -> anyhow::Result<()> {
    let body = format!(
        "<noscript><p class=\"warning\">This page needs JavaScript.</p></noscript>\n\
         <div id=\"page\"></div>\n{}{}",
        frame.body,
        assets::import_map()
    );
    let style = assets::STYLES.concat() + frame.style;
    Page { style: &style, body: &body, script: assets::START, ..frame }.write(path)
}
