//! The build that is tried: its commands, what each one reads, and the text of its files.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use bstr::ByteSlice;

use super::command::Command;
use super::text::Text;
use super::workshop::{Done, Result, Stage, Task, Workshop};
use crate::names::escape;
use crate::names::name::Name;
use crate::read::includes::graph::is_own;
use crate::read::includes::{Compile, Includes};

/// Before GCC 13, `<iostream>` gives each unit an object that starts the standard streams.
const STARTS_STREAMS: &str = "static ios_base::Init __ioinit;";
/// What a folder has if a build writes its files.
const SIGNS_OF_A_BUILD: [&str; 4] =
    ["CMakeCache.txt", "meson-private", "config.status", "build.ninja"];

pub struct Project<'a> {
    pub root: PathBuf,
    pub workshop: &'a Workshop<'a>,
    pub includes: &'a Includes,
    pub units: Vec<Check<'a>>,
    /// Each unit that cannot be tried, with the reason. No edit may touch what it reads.
    pub left_out: Vec<(Name, Obstacle)>,
    frozen: HashSet<Name>,
    texts: Mutex<HashMap<Name, Option<Arc<Text>>>>,
    names: Mutex<HashMap<PathBuf, Name>>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Obstacle {
    NoCommand,
    Modules,
    /// The compiler does not take edited files from us.
    Unreachable,
    /// With the compiler's first error.
    Fails(String),
}

/// A file that must still compile: a unit, or a header alone.
#[derive(Clone)]
pub struct Check<'a> {
    pub file: Name,
    pub command: &'a Command,
    pub is_clang: bool,
    /// What the compiler is given: the source, or a file that includes the header.
    pub source: PathBuf,
    /// The project's files that it reads, itself included.
    pub reads: BTreeSet<Name>,
    /// `<iostream>` without the object that starts the streams, if it has one and is read.
    pub quiet_streams: Option<(PathBuf, Vec<u8>)>,
    /// The recorded compile of the unit, or of one that includes the header.
    pub recorded: Option<&'a Compile>,
}

impl<'a> Check<'a> {
    pub fn task(&self, options: &[&str], edited: Vec<(PathBuf, Vec<u8>)>) -> Task<'a> {
        let more = options.iter().map(OsString::from).chain([self.source.clone().into()]).collect();
        Task { command: self.command, more, edited }
    }

    /// For an object that has only what the unit uses, whichever headers it reads.
    pub fn object_task(&self, options: &[&str], mut edited: Vec<(PathBuf, Vec<u8>)>) -> Task<'a> {
        let only_used = ["-ftoplevel-reorder", "-fno-keep-static-consts"].into_iter();
        let only_used = only_used.filter(|_| !self.is_clang && !self.command.is_optimised());
        edited.extend(self.quiet_streams.clone());
        self.task(
            &Vec::from_iter(
                only_used.chain(["-c", "-frandom-seed=0"]).chain(options.iter().copied()),
            ),
            edited,
        )
    }

    /// In nanoseconds.
    pub fn time(&self) -> f64 {
        self.recorded.map_or(0.0, |it| it.time)
    }
}

impl<'a> Project<'a> {
    /// The compilers say what each command reads, so that a stale recording cannot hide a unit.
    pub fn new(
        root: PathBuf,
        workshop: &'a Workshop,
        includes: &'a Includes,
        commands: &'a [Command],
    ) -> Result<Self> {
        let (units, left_out, frozen, texts, names) = Default::default();
        let mut project = Self { root, workshop, includes, units, left_out, frozen, texts, names };
        let recorded = HashMap::<_, _>::from_iter(includes.compiles.iter().map(|it| (it.unit, it)));
        let compilers = Mutex::new(HashMap::new());
        let examine = |command: &'a Command| {
            let file = project.name(&command.directory.join(&command.source));
            let check = project.check(
                file,
                command,
                command.source.clone(),
                recorded.get(&file).copied(),
            )?;
            let Ok(mut check) = check else { return Ok((file, check)) };
            let known = compilers.lock().unwrap().get(&command.program).copied();
            let kind = known.map_or_else(|| project.is_clang(&check), Ok)?;
            compilers.lock().unwrap().insert(&command.program, kind);
            check.is_clang = kind == Some(true);
            Ok((file, kind.map(|_| check).ok_or(Obstacle::Unreachable)))
        };
        let checks =
            workshop.each(Stage::Listing, &Vec::from_iter(commands), |command| examine(command))?;
        let mut tried = HashSet::new();
        for (file, check) in checks {
            tried.insert(file);
            match check {
                // Its users would go on with what the build has precompiled.
                Ok(check) if check.command.precompiles() => project.frozen.extend(check.reads),
                Ok(check) => project.units.push(check),
                Err(obstacle) => project.left_out.push((file, obstacle)),
            }
        }
        let is_due = |it: &&Compile| {
            !tried.contains(&it.unit) && !it.precompiles && project.path(it.unit).exists()
        };
        let untried = Vec::from_iter(
            includes.compiles.iter().filter(is_due).map(|it| (it.unit, Obstacle::NoCommand)),
        );
        project.left_out.extend(untried);
        let left_out = HashSet::<_>::from_iter(project.left_out.iter().map(|it| it.0));
        let blocking =
            includes.compiles.iter().filter(|it| it.precompiles || left_out.contains(&it.unit));
        project.frozen.extend(blocking.flat_map(|it| it.graph.files.iter().map(|file| file.name)));
        // The longest first, so that no core idles at the end of a pass.
        project.units.sort_by(|a, b| b.time().total_cmp(&a.time()));
        Ok(project)
    }

    /// Asks the compiler what it reads for this source.
    pub fn check(
        &self,
        file: Name,
        command: &'a Command,
        source: PathBuf,
        recorded: Option<&'a Compile>,
    ) -> Result<std::result::Result<Check<'a>, Obstacle>> {
        if command.uses_modules() {
            return Ok(Err(Obstacle::Modules));
        }
        let (reads, quiet_streams) = Default::default();
        let mut check =
            Check { file, command, is_clang: false, source, reads, quiet_streams, recorded };
        let [done] = self.workshop.run([&check.task(&["-M", "-MT", "x", "-w"], Vec::new())])?;
        if !done.has_succeeded {
            return Ok(Err(Obstacle::Fails(first_error(&done))));
        }
        for path in prerequisites(&fs::read(done.output())?)
            .into_iter()
            .map(|it| command.directory.join(it))
        {
            check.reads.extend(Some(self.name(&path)).filter(|&it| is_own(it)));
            if path.ends_with("iostream")
                && let Ok(text) = fs::read(&path)
                && text.contains_str(STARTS_STREAMS)
            {
                check.quiet_streams = Some((path, text.replace(STARTS_STREAMS, "")));
            }
        }
        Ok(Ok(check))
    }

    /// `None` if it does not read what we put in a file's place.
    fn is_clang(&self, check: &Check) -> Result<Option<bool>> {
        let text =
            b"#ifdef __clang__\n#error edited by clang\n#else\n#error edited by another\n#endif\n";
        let edited = vec![(check.command.directory.join(&check.source), text.into())];
        let [done] = self.workshop.run([&check.task(&["-E"], edited)])?;
        Ok(done.messages.contains("edited by").then(|| done.messages.contains("edited by clang")))
    }

    fn name(&self, path: &Path) -> Name {
        *self.names.lock().unwrap().entry(path.into()).or_insert_with(|| {
            let real = path.canonicalize().unwrap_or_else(|_| path.into());
            Name::new(real.strip_prefix(&self.root).unwrap_or(&real).as_os_str().as_bytes())
        })
    }

    /// The whole build's time, at the speed at which units that were recorded to take one time took another.
    pub fn whole_time(&self, recorded: f64, measured: i64) -> i64 {
        let whole: f64 = self.includes.compiles.iter().map(|it| it.time).sum();
        let speed = if recorded > 0.0 && measured > 0 { measured as f64 / recorded } else { 1.0 };
        measured.max((whole * speed) as i64)
    }

    /// A line that includes the file from anywhere.
    pub fn include_line(&self, file: Name) -> Vec<u8> {
        [b"#include \"", self.path(file).as_os_str().as_encoded_bytes(), b"\"\n"].concat()
    }

    pub fn path(&self, file: Name) -> PathBuf {
        self.root.join(escape::path(file.as_str()))
    }

    pub fn text(&self, file: Name) -> Option<Arc<Text>> {
        let read = || Some(Arc::new(Text::new(&fs::read(self.path(file)).ok()?)));
        self.texts.lock().unwrap().entry(file).or_insert_with(read).clone()
    }

    /// The text of a file that a patch may change.
    pub fn editable(&self, file: Name) -> Option<Arc<Text>> {
        let path = self.path(file);
        let is_built =
            |folder: &Path| SIGNS_OF_A_BUILD.iter().any(|sign| folder.join(sign).exists());
        let mut template = path.clone().into_os_string();
        template.push(".in");
        let is_written_by_hand = is_own(file)
            && !self.frozen.contains(&file)
            && self.name(&path) == file
            && !Path::new(&template).exists()
            && !path.ancestors().skip(1).take_while(|&folder| folder != self.root).any(is_built);
        is_written_by_hand.then(|| self.text(file))?.filter(|text| !text.says_it_is_generated())
    }
}

pub fn first_error(done: &Done) -> String {
    let mut lines = done.messages.lines();
    lines.clone().find(|line| line.contains("error")).or(lines.next()).unwrap_or("it failed").into()
}

/// The files in a rule for make.
fn prerequisites(rule: &[u8]) -> Vec<PathBuf> {
    let plain =
        rule.replace("\\\n", " ").replace("\\ ", "\0").replace("\\#", "#").replace("$$", "$");
    let words = plain.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty()).skip(1);
    words.map(|word| OsString::from_vec(word.replace("\0", " ")).into()).collect()
}

/// The way from a folder to a file. Both are absolute.
pub fn relative(folder: &Path, file: &Path) -> PathBuf {
    let shared = folder.components().zip(file.components()).take_while(|it| it.0 == it.1).count();
    let up = folder.components().skip(shared).map(|_| OsStr::new(".."));
    up.chain(file.iter().skip(shared)).collect()
}
