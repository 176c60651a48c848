//! Finds the source folder and the build folder that a compile belongs to.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;

use super::Hints;
use super::tool::{MAKEFILES, Tool};

/// The files in which CMake, Meson and Autoconf note the source folder, with the text around it.
const SOURCE_NOTES: [(&str, &[u8], &[u8]); 3] = [
    ("CMakeCache.txt", b"\nCMAKE_HOME_DIRECTORY:INTERNAL=", b"\n"),
    ("meson-logs/meson-log.txt", b"\nSource dir: ", b"\n"),
    ("config.status", b"\nsrcdir='", b"'\n"),
];
/// Two paths with more in common than this, such as `/home/me`, may be parts of one tree.
const UNRELATED_COMPONENTS: usize = 2;

#[derive(Clone)]
pub struct Tree {
    /// `None` if all we know is the build folder, which may or may not hold the sources.
    sources: Option<PathBuf>,
    build: PathBuf,
}

impl Tree {
    pub fn find(tool: Option<&Tool>, here: &Path, hints: &Hints) -> Self {
        let start = hints.start.as_deref();
        if let Some(root) = &hints.root {
            return Self { sources: Some(root.clone()), build: start.unwrap_or(root).into() };
        }
        let Some(start) = start else {
            return Self { sources: Some(here.into()), build: here.into() };
        };
        // Bazel runs each step in a forest of links to the workspace, which may be a new one each time.
        if here.parent().is_some_and(|above| above.ends_with("execroot")) {
            return Self { sources: Some(start.into()), build: here.into() };
        }
        let top = match tool {
            Some(tool) => top_of_recursion(&tool.folder).into(),
            None => if start.starts_with(here) { here } else { start }.to_owned(),
        };
        // A makefile among the sources may only pass the work on to a build folder.
        let delegated = || {
            let trees = here.ancestors().take_while(|&folder| folder != top).filter_map(configured);
            trees.filter(|tree| tool.is_none() || tree.sources.as_ref() == Some(&top)).last()
        };
        let is_cmakes = top.join("cmake_install.cmake").exists();
        let tree = if is_cmakes { top.ancestors().find_map(configured) } else { configured(&top) };
        tree.or_else(delegated).unwrap_or_else(|| Self {
            sources: tool.map(|tool| tool.rules.clone()).filter(|folder| !folder.starts_with(&top)),
            build: top,
        })
    }

    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.sources.as_deref().into_iter().chain([&*self.build])
    }

    /// The root that a file is named from, and its folder as seen from there.
    pub fn locate<'a>(
        &'a self,
        folder: &'a Path,
        file: &OsStr,
        was_relative: bool,
    ) -> (&'a Path, PathBuf) {
        let root = self.sources.as_ref().unwrap_or(&self.build);
        let inside = [root, &self.build].map(|root| Some((root, folder.strip_prefix(root).ok()?)));
        if let Some((root, shortest)) =
            inside.into_iter().flatten().min_by_key(|(_, path)| path.as_os_str().len())
        {
            return (root, shortest.into());
        }
        let shared = folder.iter().zip(root).take_while(|(a, b)| a == b).count();
        let levels_up = root.iter().count() - shared;
        let below: PathBuf = folder.iter().skip(shared).collect();
        let is_related = shared > UNRELATED_COMPONENTS;
        // The way up from a build folder only says how deep that lies.
        if self.sources.is_none()
            && (was_relative || is_related)
            && !root.join(&below).join(file).exists()
        {
            return (root.ancestors().nth(levels_up).unwrap_or(root), below);
        }
        // A near neighbour moves with the tree. Anything else that was named in full, such as
        // /usr/src, stays where it is.
        if was_relative || is_related && levels_up <= 2 {
            (root, std::iter::repeat_n(OsStr::new(".."), levels_up).chain(&below).collect())
        } else {
            (root, folder.into())
        }
    }
}

/// The tree of a build folder that says where its sources are.
fn configured(build: &Path) -> Option<Tree> {
    let noted = SOURCE_NOTES.iter().find_map(|(file, before, after)| {
        let text = fs::read(build.join(file)).ok()?;
        let rest = &text[memmem::find(&text, before)? + before.len()..];
        Some(OsStr::from_bytes(&rest[..memmem::find(rest, after)?]).into())
    });
    // Kbuild leaves a link.
    let linked = || {
        let link = fs::read_link(build.join("source")).ok()?;
        build.join("source/Makefile").exists().then_some(link)
    };
    let sources = fs::canonicalize(build.join(noted.or_else(linked)?)).ok()?;
    Some(Tree { sources: Some(sources), build: build.into() })
}

/// Climbs while the makefile above names the folder, so that `make -C src` is a part of `make`.
fn top_of_recursion(folder: &Path) -> &Path {
    let above = folder.ancestors().skip(1).find_map(|above| {
        Some((above, MAKEFILES.iter().find_map(|name| fs::read(above.join(name)).ok())?))
    });
    match above {
        Some((above, makefile))
            if folder.strip_prefix(above).is_ok_and(|path| mentions(&makefile, path))
                && configured(folder).is_none() =>
        {
            top_of_recursion(above)
        }
        _ => folder,
    }
}

fn mentions(makefile: &[u8], path: &Path) -> bool {
    let path = path.as_os_str().as_bytes();
    let joins = |byte: Option<&u8>| {
        byte.is_some_and(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(byte))
    };
    memmem::find_iter(makefile, path).any(|at| {
        let line = makefile[..at].rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        !line.contains(&b'#') && !joins(line.last()) && !joins(makefile.get(at + path.len()))
    })
}
