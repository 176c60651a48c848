//! Runs the manual's commands and follows its links.
//!
//! Each `sh` or `console` block has one of two comments on the line above it:
//!
//! - `<!-- tested in: PROJECT -->` runs it in one of the [`projects`]. The blocks of a page that name
//!   one project share a copy of it.
//! - `<!-- not tested: REASON -->` says why it cannot be run here.
//!
//! Each command gets a shell of its own. It must exit with 0, or with 1 if its line ends in
//! `exits with 1`, and one that turns recording on must record a compile. The output that the
//! manual shows is not compared, since it varies with the compiler and the machine.

#[path = "../common/mod.rs"]
mod common;
mod pages;
mod projects;

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use common::{entries, source};
use pages::Page;
use projects::Project;

const SHELL: [&str; 2] = ["sh", "console"];
const NOT_SHELL: [&str; 8] = ["c", "cmake", "cpp", "python", "rust", "sql", "text", "toml"];

#[test]
fn the_commands_work() {
    let mut commands_run = 0;
    for page in pages::all() {
        let mut projects = HashMap::new();
        for block in &page.blocks {
            let Some(name) = block.mark("tested in") else { continue };
            let slot = projects.entry(name).or_insert_with(|| Project::new(name));
            let Some(project) = slot else { continue };
            let commands = block.commands();
            assert!(!commands.is_empty(), "{}: there is no command", block.place);
            let run = commands.iter().take_while(|line| project.follow(line, &block.place)).count();
            commands_run += run;
            if run < commands.len() {
                // What follows may need the command that was skipped.
                *slot = None;
            }
        }
    }
    assert!(commands_run > 0);
}

#[test]
fn no_command_is_left_out_in_silence() {
    for page in pages::all() {
        for block in &page.blocks {
            let (language, place) = (block.language.as_str(), &block.place);
            if SHELL.contains(&language) {
                let mark = block.mark("tested in").or(block.mark("not tested"));
                assert!(mark.is_some(), "{place}: say where this is tested, or why it is not");
            } else {
                assert!(NOT_SHELL.contains(&language), "{place}: unknown language {language:?}");
            }
        }
        for pair in page.prose.windows(2) {
            let is_indented_block = pair[0].is_empty() && pair[1].starts_with("    ");
            assert!(!is_indented_block, "{}: put a fence around {}", page.path.display(), pair[1]);
        }
    }
}

/// Whether `link`, a path with perhaps an anchor, leads somewhere from this folder.
fn resolves(folder: &Path, link: &str) -> bool {
    match link.split_once('#') {
        Some((page, anchor)) => {
            let page = folder.join(page);
            page.is_file() && Page::read(&page).has_anchor(anchor)
        }
        None => folder.join(link).exists(),
    }
}

#[test]
fn the_links_resolve() {
    let mut broken = Vec::new();
    for page in pages::all() {
        for link in page.links().filter(|link| !link.contains("://")) {
            let resolves = match link.strip_prefix('#') {
                Some(anchor) => page.has_anchor(anchor),
                None => resolves(page.path.parent().unwrap(), link),
            };
            if !resolves {
                broken.push(format!("{}: {link}", page.path.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = Page::read(&source("README.md"));
    for page in entries(&source("docs")) {
        assert!(readme.links().any(|link| source(link) == page), "{}", page.display());
    }
}

#[test]
fn the_pages_that_the_code_names_exist() {
    let folders = ["benches", "c-tests", "cmake", "examples", "include", "scripts", "src", "tests"];
    let mut paths = Vec::from(folders.map(source));
    let mut named = 0;
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(entries(&path));
        } else if let Ok(text) = fs::read_to_string(&path) {
            for (start, _) in text.match_indices("docs/") {
                let is_end = |letter: char| !letter.is_alphanumeric() && !"/.#-_".contains(letter);
                let link = text[start..].split(is_end).next().unwrap().trim_end_matches('.');
                if link.contains(".md") {
                    assert!(resolves(&source(""), link), "{}: {link}", path.display());
                    named += 1;
                }
            }
        }
    }
    assert!(named > 0);
}
