//! Makes a text that mentions a tree's folders the same wherever the tree lies.

use std::cmp::Reverse;
use std::env;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

/// The folders to take out, the longest first.
pub struct Relocation(Vec<Vec<u8>>);

impl Relocation {
    pub(super) fn new<'a>(folders: impl Iterator<Item = &'a Path>, here: &Path) -> Self {
        // A shell, and so a makefile, spells a folder with the links that led to it.
        let spelt = env::var_os("PWD").map(PathBuf::from).unwrap_or_default();
        let has_links = spelt.is_absolute() && spelt != here;
        let linked = spelt.ancestors().filter(|_| has_links);
        let linked: Vec<_> = linked.filter_map(|it| Some((it, it.canonicalize().ok()?))).collect();
        let mut all = Vec::new();
        for folder in folders.filter(|folder| folder.parent().is_some()) {
            let respelt = linked.iter().filter_map(|(link, real)| {
                Some(link.iter().chain(folder.strip_prefix(real).ok()?).collect())
            });
            all.extend(
                respelt
                    .chain([folder.to_owned()])
                    .map(|it: PathBuf| it.into_os_string().into_vec()),
            );
        }
        all.sort_by_key(|folder| Reverse(folder.len()));
        Self(all)
    }

    /// The text with a dot for each of the folders.
    pub fn apply(&self, mut text: &[u8]) -> Vec<u8> {
        let continues_name = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
        let mut moved = Vec::with_capacity(text.len());
        while let Some(slash) = memchr::memchr(b'/', text) {
            moved.extend(&text[..slash]);
            // An option's letters may come before a path, but no part of another path.
            let word = moved.rsplit(|byte| !continues_name(byte) && *byte != b'/').next();
            let is_start = word.is_none_or(|word| matches!(word, [] | [b'-', _]));
            let mut rests =
                self.0.iter().filter_map(|folder| text[slash..].strip_prefix(&folder[..]));
            let rest = rests.find(|rest| is_start && !rest.first().is_some_and(continues_name));
            moved.push(if rest.is_some() { b'.' } else { b'/' });
            text = rest.unwrap_or(&text[slash + 1..]);
        }
        moved.extend(text);
        moved
    }
}
