//! Names a unit so that it is the same in every build of a tree, wherever that lies and however
//! its build was started.

mod probe;
mod process;
mod relocation;
mod tool;
mod tree;

use std::ffi::{CStr, OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{env, fs};

use once_cell::race::OnceBox;

pub use self::process::{Process, Status};
pub use self::relocation::Relocation;
use self::tool::Tool;
pub use self::tool::build_tool;
use self::tree::Tree;
use crate::record::PROBE_PREFIX;
use crate::sys::settings;

/// What the command tells a build about where it lies.
#[derive(Clone, Debug, Default)]
pub struct Hints {
    /// The folder that the user chose to name units from.
    pub root: Option<PathBuf>,
    /// Where the build was started.
    pub start: Option<PathBuf>,
    /// The process that started it. Those above it are no part of the build.
    pub run: Option<u32>,
}

impl Hints {
    const ROOT: &CStr = c"DROPSTAT_ROOT";
    const START: &CStr = c"DROPSTAT_BUILD_ROOT";
    const RUN: &CStr = c"DROPSTAT_RUN_PID";

    /// The variables that carry them to the compilers. An empty one says nothing.
    pub fn variables(&self) -> [(&'static str, OsString); 3] {
        [
            (Self::ROOT, self.root.clone().unwrap_or_default().into()),
            (Self::START, self.start.clone().unwrap_or_default().into()),
            (Self::RUN, self.run.map(|run| run.to_string()).unwrap_or_default().into()),
        ]
        .map(|(name, value)| (name.to_str().unwrap_or_default(), value))
    }

    fn inherited() -> Self {
        let folder = |variable| fs::canonicalize(OsStr::from_bytes(settings::get(variable)?)).ok();
        let run = settings::get(Self::RUN).and_then(|run| str::from_utf8(run).ok()?.parse().ok());
        Self { root: folder(Self::ROOT), start: folder(Self::START), run }
    }
}

/// What a job is about, in names that are the same in every build.
#[derive(Clone, Default)]
pub struct Unit {
    /// That of its source.
    pub name: Vec<u8>,
    /// The folder that the name starts from, or empty if it names no file.
    pub root: PathBuf,
    /// Empty if it makes no file.
    pub output: Vec<u8>,
}

impl Unit {
    /// Neither file need exist.
    pub fn new(source: &Path, output: &Path, place: &Place) -> Self {
        Self { name: place.name(source), root: place.root(source), output: place.name(output) }
    }

    /// Whether it is a trial compile, such as one of configure's.
    pub fn is_probe(&self) -> bool {
        is_probe(&self.name)
    }
}

/// Where a process works, and the tree that it is building.
#[derive(Clone)]
pub struct Place {
    process: Process,
    here: PathBuf,
    tree: Tree,
    has_tool: bool,
}

/// Whether a unit of this name is a trial compile.
pub fn is_probe(name: &[u8]) -> bool {
    name.starts_with(PROBE_PREFIX.as_bytes())
}

/// Whether a file of this name in this folder belongs to a probe.
pub fn is_probe_file(folder: &Path, file: &OsStr) -> bool {
    probe::name(folder, folder, file).is_some()
}

impl Place {
    /// The place of a process whose current folder is `here`.
    pub fn new(process: Process, here: PathBuf, hints: &Hints) -> Self {
        let tool = hints.run.and_then(|run| Tool::outermost(process, Process(run)));
        Self {
            tree: Tree::find(tool.as_ref(), &here, hints),
            has_tool: tool.is_some(),
            process,
            here,
        }
    }

    /// The place of this process.
    pub fn current() -> Self {
        static FIRST: OnceBox<Place> = OnceBox::new();
        let here = env::current_dir().unwrap_or_default();
        let find = || Self::new(Process(std::process::id()), here.clone(), &Hints::inherited());
        let first = FIRST.get_or_init(|| Box::new(find()));
        if first.here == here { first.clone() } else { find() }
    }

    /// The process that works here.
    pub fn process(&self) -> Process {
        self.process
    }

    /// Whether it runs under make or its like.
    pub fn has_tool(&self) -> bool {
        self.has_tool
    }

    /// Its current folder.
    pub fn here(&self) -> &Path {
        &self.here
    }

    /// The unit of the file at `path`, which need not exist.
    pub fn name(&self, path: &Path) -> Vec<u8> {
        let (folder, file) = self.resolve(path);
        match probe::name(&self.here, &folder, file) {
            Some(name) => [PROBE_PREFIX.as_bytes(), &name].concat(),
            None => {
                let (_, folder) = self.tree.locate(&folder, file, path.is_relative());
                folder.join(file).into_os_string().into_vec()
            }
        }
    }

    /// The folder that this file's name starts from.
    pub fn root(&self, path: &Path) -> PathBuf {
        let (folder, file) = self.resolve(path);
        self.tree.locate(&folder, file, path.is_relative()).0.into()
    }

    /// The lasting name of a file or folder that an option gives. One that is relative and is not
    /// here may be searched for elsewhere, and stays as it is.
    pub fn name_path(&self, path: &Path) -> Vec<u8> {
        let whole = match fs::canonicalize(self.here.join(path)) {
            Ok(whole) => whole,
            Err(_) if path.is_relative() => return path.as_os_str().as_encoded_bytes().into(),
            Err(_) => path.into(),
        };
        let (_, name) = self.tree.locate(&whole, OsStr::new(""), path.is_relative());
        if name.as_os_str().is_empty() { b".".into() } else { name.into_os_string().into_vec() }
    }

    /// Takes the tree's own folders, and `root`, out of any text.
    pub fn relocation(&self, root: &Path) -> Relocation {
        Relocation::new(self.tree.folders().chain([root]), &self.here)
    }

    fn resolve<'a>(&self, path: &'a Path) -> (PathBuf, &'a OsStr) {
        let folder = match path.parent().unwrap_or(path) {
            parent if parent.as_os_str().is_empty() => self.here.clone(),
            parent => fs::canonicalize(self.here.join(parent)).unwrap_or(self.here.join(parent)),
        };
        (folder, path.file_name().unwrap_or_default())
    }
}
