//! The source files that rows point into, for a page that was asked to hold them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use dropstat::measure::anchor::Source;
use dropstat::record::fact;
use foldhash::HashMap;
use serde_json::{Map, Value, json};

use super::packed::pack;
use crate::document::messages;
use crate::document::text::{counted, printable};
use crate::names::escape;
use crate::names::key::Key;
use crate::names::name::Name;
use crate::query::slices::Sliced;
use crate::read::inventory::Inventory;

/// More than SQLite's amalgamation has.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// For each file, its lines or the reason that they are left out.
pub fn embed(measures: &[Sliced], inventory: &Inventory) -> Map<String, Value> {
    let (mut roots, mut own) = (BTreeSet::new(), HashMap::default());
    for process in inventory.compiles() {
        let Some(root) = process.fact(fact::ROOT) else { continue };
        roots.insert(root);
        own.extend(process.units.iter().map(|&unit| (unit, (root, process.span()))));
    }
    // Each file is looked for first beside a unit that it was compiled in.
    let mut files = BTreeMap::new();
    let tables = measures.iter().flat_map(|it| &it.slices).filter_map(|slice| slice.sides.last());
    for table in
        tables.filter(|it| [Key::LINE, Key::SITE].iter().any(|&key| it.column(key).is_some()))
    {
        for row in table.regrouped(&[Key::FILE, Key::SITE, Key::UNIT]).rows() {
            let site = row.name(Key::SITE).as_str().rsplit_once(':');
            let file = site.map_or(row.name(Key::FILE), |(file, _)| Name::of_text(file));
            let compile = files.entry(file).or_insert(None);
            *compile = own.get(&row.name(Key::UNIT)).copied().max(*compile);
        }
    }
    files.remove(&Name::default());

    let mut sources = Map::new();
    let mut embedded = 0;
    for (file, compile) in files {
        let (root, span) = compile.unzip();
        let source = match find(file, root.into_iter().chain(roots.iter().copied())) {
            Some(path) => read(&path, span.flatten().map(|span| span.1)),
            None => Err("it is not in the build's folders"),
        };
        embedded += usize::from(source.is_ok());
        let source = source.unwrap_or_else(|why| json!({ "why": why }));
        sources.insert(printable(file.as_str()).into(), source);
    }
    match sources.len() {
        0 => messages::warning("no source to embed: no row of this page names a line"),
        all => messages::note(format_args!(
            "the page holds the source of {embedded} of the {} that its rows point into",
            counted(all, "file", "files")
        )),
    }
    sources
}

/// Takes only what lies under a root, so that a page gives away nothing from elsewhere.
fn find<'a>(file: Name, mut roots: impl Iterator<Item = &'a str>) -> Option<PathBuf> {
    roots.find_map(|root| {
        let root = escape::path(root).canonicalize().ok()?;
        let found = root.join(escape::path(file.as_str())).canonicalize().ok()?;
        (found.starts_with(root) && found.is_file()).then_some(found)
    })
}

/// `compiled` is in nanoseconds since 1970.
fn read(path: &Path, compiled: Option<u64>) -> Result<Value, &'static str> {
    const UNREADABLE: &str = "it could not be read";
    let metadata = fs::metadata(path).map_err(|_| UNREADABLE)?;
    if metadata.len() > MAX_FILE_BYTES {
        return Err("it is over 16 MiB");
    }
    let compiled = compiled.map(|time| SystemTime::UNIX_EPOCH + Duration::from_nanos(time));
    let is_newer = metadata.modified().ok().zip(compiled).is_some_and(|(saved, read)| saved > read);
    let bytes = fs::read(path).map_err(|_| UNREADABLE)?;
    let line = |line: &[u8]| {
        String::from_utf8_lossy(line).split('\t').map(printable).collect::<Vec<_>>().join("\t")
    };
    let mut lines = Vec::from_iter(Source::lines(&bytes).map(line));
    lines.pop_if(|last| last.is_empty());
    Ok(json!({ "lines": pack(&lines), "isNewer": is_newer }))
}
