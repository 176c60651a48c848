//! The folder of Parquet tables, which many builds share: `OUT/TABLE/PACKAGE-BUILD-HASH.parquet`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{env, fs};

use anyhow::Context;
use chrono::{DateTime, SecondsFormat, Utc};

use super::parquet::TableWriter;
use crate::document::output::{Draft, cannot_write};
use crate::document::{messages, shell, text};
use crate::names::name::Name;
use crate::query::columns::{self, Cell, Heading, Rows, Type};
use crate::read::filter::Filter;
use crate::read::import::baseline::COMBINES;
use crate::read::inventory::Inventory;

const COMPILES: &str = "compiles";
/// What every table starts with.
const SHARED: [Heading; 2] = [("package", Type::Text), ("build", Type::Text)];
/// How much of each label a file's name shows.
const SHOWN_BYTES: usize = 80;

/// What tells one export from the others in a folder.
pub struct Labels {
    package: String,
    build: String,
}

/// Writes all the tables before the first takes its name. With `is_every_measure`, they are all
/// that the build then has.
pub fn write(
    folder: &Path,
    labels: &Labels,
    (inventory, filter): (&Inventory, &Filter),
    measures: BTreeMap<&str, Rows>,
    is_every_measure: bool,
) -> anyhow::Result<()> {
    type Take<'a> = &'a mut dyn FnMut(&[Cell]) -> anyhow::Result<()>;
    let (file_name, filters) = (labels.file_name(), shell::filter_options(filter).join(" "));
    let start =
        [&labels.package, &labels.build].map(|label| Cell::from(Name::new(label.as_bytes())));
    let (mut paths, mut drafts) = (Vec::new(), Vec::new());
    let mut add = |table: &str,
                   headings: &[Heading],
                   about: &[(&str, &str)],
                   fill: Box<dyn FnOnce(Take) -> anyhow::Result<()> + '_>| {
        let folder = folder.join(table);
        fs::create_dir_all(&folder).with_context(|| cannot_write(&folder))?;
        let path = folder.join(&file_name);
        let (draft, file) = Draft::begin(&path, inventory.is_sound())?;
        let write = || {
            let about = [about, &[("filters", filters.as_str())]].concat();
            let mut writer = TableWriter::new(file, &[&SHARED[..], headings].concat(), &about)?;
            fill(&mut |cells| Ok(writer.add(start.iter().chain(cells).copied())?))?;
            anyhow::Ok(writer.finish()?)
        };
        write().with_context(|| cannot_write(&path))?;
        paths.push(path);
        drafts.push(draft);
        anyhow::Ok(())
    };
    let (headings, mut rows) = columns::processes(inventory);
    add(COMPILES, &headings, &[], Box::new(|take| rows.try_for_each(|row| take(&row))))?;
    for (name, rows) in measures {
        let declared = &rows.declared.declarations[0];
        let combine = COMBINES.iter().find(|it| it.0 == declared.combine).map_or("sum", |it| it.1);
        let table = format!("{name}{}", if name == COMPILES { "_" } else { "" });
        let about = [("about", declared.about.as_str()), ("combine", combine)];
        add(&table, &rows.headings(), &about, Box::new(|take| rows.for_each(take)))?;
    }
    drafts.into_iter().try_for_each(Draft::complete)?;
    if is_every_measure {
        remove_others(folder, &file_name, &paths)?;
    }
    let (tables, Labels { package, build }) =
        (text::counted(paths.len(), "table", "tables"), labels);
    messages::note(format_args!(
        "wrote {tables} in {} as package '{package}', build '{build}'",
        text::path(folder)
    ));
    Ok(())
}

/// Removes the tables that an earlier export under the same labels had, and this one has not.
fn remove_others(folder: &Path, file_name: &str, written: &[PathBuf]) -> anyhow::Result<()> {
    for table in fs::read_dir(folder).with_context(|| cannot_write(folder))? {
        let path = table?.path().join(file_name);
        if path.is_file() && !written.contains(&path) {
            fs::remove_file(&path)
                .with_context(|| format!("cannot remove {}", text::path(&path)))?;
        }
    }
    Ok(())
}

impl Labels {
    pub fn new(package: Option<String>, build: Option<String>, inventory: &Inventory) -> Self {
        let package = package.unwrap_or_else(|| usual_package(inventory));
        Self { package, build: build.unwrap_or_else(|| usual_build(inventory)) }
    }

    /// Plain enough for any file system and for Spark. The hash keeps apart the labels that
    /// then look alike.
    fn file_name(&self) -> String {
        let plain = |label: &str| -> String {
            let words = label.split(|it: char| !it.is_ascii_alphanumeric());
            let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
            words.join("-").chars().take(SHOWN_BYTES).collect()
        };
        let Self { package, build } = self;
        let hash = crc32fast::hash(format!("{package}\0{build}").as_bytes());
        format!("{}-{}-{hash:08x}.parquet", plain(package), plain(build))
    }
}

/// The name of the source tree, or else of the current folder.
fn usual_package(inventory: &Inventory) -> String {
    let root = inventory.source_root();
    let name = |folder: PathBuf| Some(folder.file_name()?.to_string_lossy().into_owned());
    root.and_then(name).or_else(|| name(env::current_dir().ok()?)).unwrap_or("unnamed".into())
}

/// When the build started, or else now. Two builders will not share a nanosecond.
fn usual_build(inventory: &Inventory) -> String {
    let starts = inventory.processes.iter().filter_map(|it| Some(it.span()?.0 as i64));
    let now = || DateTime::<Utc>::from(SystemTime::now());
    let start = starts.min().map_or_else(now, DateTime::from_timestamp_nanos);
    start.to_rfc3339_opts(SecondsFormat::Nanos, true)
}
