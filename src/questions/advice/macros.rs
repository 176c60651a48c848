//! Which macros keep units from sharing a precompiled header: those that its text mentions.

use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashSet;
use rayon::prelude::*;

use crate::names::escape;
use crate::names::name::Name;

/// Finds the build's files.
pub struct Tree(pub Vec<PathBuf>);

impl Tree {
    fn read(&self, file: Name) -> Option<Vec<u8>> {
        let path = escape::path(file.as_str());
        let roots = self
            .0
            .iter()
            .map(PathBuf::as_path)
            .chain([Path::new("/")].into_iter().filter(|_| path.is_absolute()));
        roots
            .map(|root| root.join(&path))
            .filter(|it| it.is_file())
            .find_map(|it| fs::read(it).ok())
    }

    pub fn has(&self, file: &str) -> bool {
        self.0.iter().any(|root| root.join(file).exists())
    }

    /// Those of the macros that the headers mention. A header that is gone may have mentioned any.
    pub fn mentioned(
        &self,
        macros: &HashSet<Name>,
        headers: &HashSet<Name>,
    ) -> Option<HashSet<Name>> {
        let words = HashSet::from_iter(macros.iter().map(|it| it.as_str().as_bytes()));
        let find = |&header: &Name| {
            let text = self.read(header)?;
            Some(Vec::from_iter(identifiers(&text).filter(|it| words.contains(it)).map(Name::new)))
        };
        let headers = Vec::from_iter(headers.iter().copied().filter(|_| !macros.is_empty()));
        Some(
            headers
                .par_iter()
                .map(find)
                .collect::<Option<Vec<_>>>()?
                .into_iter()
                .flatten()
                .collect(),
        )
    }

    /// The macros that a source defines or undefines before its last `#include`.
    pub fn set_by(&self, source: Name) -> Vec<Name> {
        let (text, mut macros, mut settled) =
            (self.read(source).unwrap_or_default(), Vec::new(), 0);
        for directive in
            text.split(|&it| it == b'\n').filter_map(|it| it.trim_ascii_start().strip_prefix(b"#"))
        {
            let mut words = identifiers(directive);
            match words.next() {
                Some(b"define" | b"undef") => macros.extend(words.next().map(Name::new)),
                Some(b"include") => settled = macros.len(),
                _ => {}
            }
        }
        macros.truncate(settled);
        macros
    }
}

/// `NAME`, of `-DNAME=value`.
pub fn name_in(option: Name) -> Name {
    identifiers(option.as_str().as_bytes().get(2..).unwrap_or_default())
        .next()
        .map(Name::new)
        .unwrap_or_default()
}

fn identifiers(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_')
        .filter(|word| !word.is_empty())
}
