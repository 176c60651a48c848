//! The page of `summary`, `report` and `diff`. Its scripts are in `../js`, where `data.js`
//! describes each field of the data that is written here.

mod assets;
mod builds;
mod measures;
mod names;
mod options;
mod packed;
mod sources;
mod summary;

use std::path::{Path, PathBuf};

use serde_json::json;

use self::names::Names;
pub use self::options::PageOptions;
use super::Page;
use crate::cli::reading;
use crate::cli::summary::model::Summary;
use crate::names::key::{self, Key};
use crate::query::cube;
use crate::read::filter::Filter;
use crate::read::input::Input;
use crate::read::inventory::Inventory;

/// The measures in the order of their tabs. Any others follow.
const ORDER: [&str; 7] = ["cpu", "memory", "size", "stack", "remarks", "count", "time"];

pub struct Explorer<'a> {
    pub title: String,
    pub warnings: &'a [String],
    pub filter: &'a Filter,
    /// One, or the old and the new.
    pub builds: &'a [Build<'a>],
    pub opening: Opening<'a>,
    pub embeds_source: bool,
}

/// Paths that the command has read, and that the page reads again for its own rows.
pub struct Build<'a> {
    pub paths: &'a [PathBuf],
    pub inventory: &'a Inventory,
}

/// What the page shows first, and so what it holds.
pub enum Opening<'a> {
    /// With every measure.
    Summary(&'a Summary),
    /// With this measure alone.
    Table { measure: &'static str, by: &'a [Key] },
}

impl Explorer<'_> {
    pub fn write(&self, path: &Path) -> anyhow::Result<()> {
        // No tag or comment can start without this character, which JSON has only in strings.
        let data = self.data().to_string().replace('<', r"\u003c");
        let extents: Vec<_> = self.builds.iter().map(|it| reading::extent(it.inventory)).collect();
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

    fn measures(&self) -> Vec<&'static str> {
        if let Opening::Table { measure, .. } = self.opening {
            return vec![measure];
        }
        let mut all = Vec::from_iter(self.builds[0].inventory.measures());
        all.sort_by_key(|name| ORDER.iter().position(|known| known == name).unwrap_or(ORDER.len()));
        all
    }

    fn data(&self) -> serde_json::Value {
        let inputs: Vec<_> =
            self.builds.iter().map(|it| Input::new(it.paths, self.filter)).collect();
        let cubes = cube::read(&inputs, &self.measures());
        let inventories: Vec<_> = self.builds.iter().map(|build| build.inventory).collect();
        let names = Names::new(&cubes, &inventories);
        let measure = |cube| measures::describe(cube, &names, &inventories, self.filter);
        let has_timeline = matches!(self.opening, Opening::Summary(_));
        let build = |inventory: &&Inventory| builds::describe(inventory, &names, has_timeline);
        let newest = inventories[inventories.len() - 1];
        let (summary, by) = match self.opening {
            Opening::Summary(summary) => (Some(summary::describe(summary)), None),
            Opening::Table { by, .. } => (None, Some(key::list(by))),
        };
        json!({
            "summary": summary,
            "by": by,
            "names": names.packed(),
            "builds": inventories.iter().map(build).collect::<Vec<_>>(),
            "measures": cubes.iter().map(measure).collect::<Vec<_>>(),
            "sources": self.embeds_source.then(|| sources::embed(&cubes, newest)),
        })
    }
}
