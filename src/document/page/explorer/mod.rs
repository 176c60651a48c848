//! The page of `summary`, `report` and `diff`. Its scripts are in `../js`, where `data.js`
//! describes each field of the data that is written here.

mod assets;
mod builds;
mod measures;
mod names;
mod packed;
mod sources;
mod summary;

use std::path::Path;

use serde_json::json;

use self::names::Names;
use super::Page;
use crate::document::summary::Worded;
use crate::document::text;
use crate::names::key::{self, Key};
use crate::query::slices::Sliced;
use crate::read::filter::Filter;
use crate::read::inventory::Inventory;

/// The measures in the order of their tabs. Any others follow.
const ORDER: [&str; 7] = ["cpu", "memory", "size", "stack", "remarks", "count", "time"];

pub struct Explorer<'a> {
    pub title: String,
    pub warnings: &'a [String],
    pub filter: &'a Filter,
    /// One, or the old and the new.
    pub builds: &'a [&'a Inventory],
    pub measures: Vec<Sliced>,
    pub opening: Opening<'a>,
    pub embeds_source: bool,
}

/// What the page shows first.
pub enum Opening<'a> {
    Summary(&'a Worded<'a>),
    Table { by: &'a [Key] },
}

impl Explorer<'_> {
    pub fn write(mut self, path: &Path) -> anyhow::Result<()> {
        self.measures.sort_by_key(|it| {
            ORDER.iter().position(|&known| known == it.measure).unwrap_or(ORDER.len())
        });
        // No tag or comment can start without this character, which JSON has only in strings.
        let data = self.data().to_string().replace('<', r"\u003c");
        let extents: Vec<_> = self.builds.iter().map(|it| text::extent(it)).collect();
        Page {
            title: &self.title,
            summary: &match &extents[..] {
                [old, new] => format!("Old: {old}. New: {new}."),
                _ => format!("{}.", extents.concat()),
            },
            filter: Some(self.filter),
            warnings: self.warnings,
            style: &assets::STYLES.concat(),
            body: &format!(
                "<noscript><p class=\"warning\">This page needs JavaScript.</p></noscript>\n\
                 <div id=\"page\"></div>\n\
                 <script type=\"application/json\" id=\"data\">{data}</script>\n{}",
                assets::import_map()
            ),
            script: assets::START,
        }
        .write(path)
    }

    fn data(&self) -> serde_json::Value {
        let names = Names::new(&self.measures, self.builds);
        let measure = |sliced| measures::describe(sliced, &names, self.builds, self.filter);
        let has_timeline = matches!(self.opening, Opening::Summary(_));
        let build = |inventory: &&Inventory| builds::describe(inventory, &names, has_timeline);
        let newest = self.builds[self.builds.len() - 1];
        let (summary, by) = match self.opening {
            Opening::Summary(summary) => (Some(summary::describe(summary)), None),
            Opening::Table { by } => (None, Some(key::list(by))),
        };
        json!({
            "summary": summary,
            "by": by,
            "names": names.packed(),
            "builds": self.builds.iter().map(build).collect::<Vec<_>>(),
            "measures": self.measures.iter().map(measure).collect::<Vec<_>>(),
            "sources": self.embeds_source.then(|| sources::embed(&self.measures, newest)),
        })
    }
}
