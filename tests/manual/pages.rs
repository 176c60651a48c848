//! Reads as much of Markdown as the manual uses.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::{entries, source};

pub struct Page {
    pub path: PathBuf,
    /// The lines outside blocks.
    pub prose: Vec<String>,
    pub blocks: Vec<Block>,
}

/// A fenced block.
pub struct Block {
    /// The file and the line, for messages.
    pub place: String,
    pub language: String,
    pub line_above: String,
    pub text: String,
}

/// The README, the changelog and every page under `docs`.
pub fn all() -> Vec<Page> {
    let mut paths = vec![source("README.md"), source("CHANGELOG.md")];
    paths.extend(entries(&source("docs")));
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "md"));
    paths.iter().map(|path| Page::read(path)).collect()
}

impl Page {
    pub fn read(path: &Path) -> Self {
        let text = fs::read_to_string(path).unwrap();
        let mut page = Self { path: path.into(), prose: Vec::new(), blocks: Vec::new() };
        let mut lines = text.lines().zip(1..);
        while let Some((line, number)) = lines.next() {
            let Some(language) = line.trim_start().strip_prefix("```") else {
                page.prose.push(line.into());
                continue;
            };
            let inside = lines.by_ref().map(|(line, _)| line.trim_start());
            let inside = Vec::from_iter(inside.take_while(|line| *line != "```"));
            page.blocks.push(Block {
                place: format!("{}:{number}", path.display()),
                language: language.into(),
                line_above: page.prose.last().cloned().unwrap_or_default(),
                text: inside.join("\n") + "\n",
            });
            // The line above this block is not above the next one.
            page.prose.push(String::new());
        }
        page
    }

    /// Where its links and pictures lead.
    pub fn links(&self) -> impl Iterator<Item = &str> {
        let tails = self.prose.iter().flat_map(|line| line.split("](").skip(1));
        tails.filter_map(|tail| Some(tail.split_once(')')?.0))
    }

    /// Whether GitHub gives one of its headings this anchor.
    pub fn has_anchor(&self, anchor: &str) -> bool {
        self.prose.iter().filter(|line| line.starts_with('#')).any(|heading| {
            let mut name = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
            name.retain(|letter| letter.is_alphanumeric() || "-_".contains(letter));
            name == anchor
        })
    }
}

impl Block {
    /// The text of the comment `<!-- LABEL: TEXT -->` on the line above.
    pub fn mark(&self, label: &str) -> Option<&str> {
        let rest = self.line_above.trim().strip_prefix(&format!("<!-- {label}: "))?;
        rest.strip_suffix(" -->").filter(|text| !text.trim().is_empty())
    }

    /// Its shell commands. In a `console` block those follow `$ `, and the rest is output.
    pub fn commands(&self) -> Vec<String> {
        let prompt = if self.language == "console" { "$ " } else { "" };
        let joined = self.text.replace("\\\n", "");
        let commands = joined.lines().filter_map(|line| line.strip_prefix(prompt));
        commands.filter(|command| !command.is_empty()).map(String::from).collect()
    }
}
