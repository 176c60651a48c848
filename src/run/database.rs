//! A compilation database: `compile_commands.json`, and the `link_commands.json` beside it.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::Context;
use dropstat::unit;
use serde::{Deserialize, Serialize};

use crate::names::escape;
use crate::read::import;

const LINKS: &str = "link_commands.json";

#[derive(Default)]
pub struct Database {
    pub compiles: Vec<Entry>,
    pub links: Vec<Entry>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Entry {
    pub directory: PathBuf,
    #[serde(default)]
    pub arguments: Vec<String>,
    /// In place of those, a line for the shell.
    #[serde(skip_serializing)]
    command: Option<String>,
    /// A link has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<PathBuf>,
}

impl Entry {
    /// `None` if it has bytes that JSON cannot hold.
    pub fn new<'a>(
        directory: &Path,
        arguments: impl Iterator<Item = &'a OsString>,
        file: Option<&Path>,
        output: &Path,
    ) -> Option<Self> {
        Some(Self {
            directory: directory.to_str()?.into(),
            arguments: arguments.map(|it| Some(it.to_str()?.into())).collect::<Option<_>>()?,
            command: None,
            file: file.map(|it| directory.join(it).components().collect()),
            output: Some(directory.join(output).components().collect()),
        })
    }
}

impl Database {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        Ok(Self { compiles: entries(path)?, ..Self::read_if_there(path)? })
    }

    pub fn read_if_there(path: &Path) -> anyhow::Result<Self> {
        let read = |path: &Path| if path.is_file() { entries(path) } else { Ok(Vec::new()) };
        Ok(Self { compiles: read(path)?, links: read(&path.with_file_name(LINKS))? })
    }

    /// A launcher is heard before the driver that it starts.
    pub fn update(&mut self, heard: Vec<Entry>) {
        let (compiles, links): (Vec<_>, Vec<_>) =
            heard.into_iter().partition(|it| it.file.is_some());
        for (kept, mut all) in [(&mut self.compiles, compiles), (&mut self.links, links)] {
            let redone = HashSet::<_>::from_iter(all.iter().map(|it| it.file.clone()));
            all.extend(
                kept.drain(..).filter(|it| it.output.is_some() || !redone.contains(&it.file)),
            );
            let mut seen = HashSet::new();
            all.retain(|it| {
                let paths =
                    [&it.file, &it.output].map(|path| Some(it.directory.join(path.as_ref()?)));
                paths.iter().flatten().next().is_some_and(|path| is_the_builds(path))
                    && seen.insert(paths)
            });
            all.sort_by(|a, b| (&a.file, &a.output).cmp(&(&b.file, &b.output)));
            *kept = all;
        }
    }

    /// Each with its contents.
    pub fn files(&self, path: &Path) -> Vec<(PathBuf, &[Entry])> {
        let has_links = !self.links.is_empty() && path.metadata().map_or(true, |it| it.is_file());
        let links = has_links.then(|| (path.with_file_name(LINKS), &self.links[..]));
        [(path.into(), &self.compiles[..])].into_iter().chain(links).collect()
    }
}

/// Whether the file is still there, and no probe's.
fn is_the_builds(path: &Path) -> bool {
    let mut parts = path.parent().into_iter().zip(path.file_name());
    path.exists() && !parts.any(|(folder, file)| unit::is_probe_file(folder, file))
}

fn entries(path: &Path) -> anyhow::Result<Vec<Entry>> {
    let read = || {
        let mut text = Vec::new();
        import::text(File::open(path)?).read_to_end(&mut text)?;
        let mut entries: Vec<Entry> = serde_json::from_slice(&text)?;
        for (number, entry) in (1..).zip(&mut entries) {
            if let Some(command) = entry.command.take().filter(|_| entry.arguments.is_empty()) {
                entry.arguments = shlex::split(&command)
                    .with_context(|| format!("entry {number} has an open quote"))?;
            }
            anyhow::ensure!(!entry.arguments.is_empty(), "entry {number} has no command");
            entry.directory = std::path::absolute(path.with_file_name("").join(&entry.directory))?;
        }
        Ok(entries)
    };
    read().with_context(|| {
        format!(
            "cannot read the commands in {}",
            escape::encode(path.as_os_str().as_encoded_bytes())
        )
    })
}
