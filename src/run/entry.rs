//! What a file in the folder says about itself.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use dropstat::record::{self, Record, fact};
use rayon::prelude::*;

use super::folder::{self, RUN};
use crate::read::import::linked;
use crate::read::notice::Notice;

/// A fact in a file of `run`'s: a unit whose source was already gone when its build ended.
pub const TEMPORARY: &str = "temporary";

/// An empty or damaged file has as much of this as could be read.
#[derive(Default)]
pub struct Entry {
    pub file: PathBuf,
    pub host: Vec<u8>,
    pub program: Vec<u8>,
    /// The first one.
    pub unit: Vec<u8>,
    facts: Vec<(String, Vec<u8>)>,
}

impl Entry {
    pub fn read(file: &Path) -> Self {
        Self::read_until(file, false)
    }

    pub fn read_all(files: Vec<PathBuf>) -> Vec<Self> {
        files.par_iter().map(|file| Self::read(file)).collect()
    }

    /// Reads little more than the host and the unit.
    pub fn peek(file: &Path) -> Self {
        Self::read_until(file, true)
    }

    fn read_until(file: &Path, stop_at_unit: bool) -> Self {
        let mut entry = Self { file: file.into(), ..Self::default() };
        let Ok(input) = File::open(file) else { return entry };
        let is_done = Cell::new(false);
        // The summary reports damage.
        let _ = record::read(Until(BufReader::new(input), &is_done), |record| match record {
            Record::Origin(origin) => {
                (entry.host, entry.program) = (origin.host.into(), origin.program.into())
            }
            Record::Unit(unit) if entry.unit.is_empty() => {
                entry.unit = unit.into();
                is_done.set(stop_at_unit);
            }
            // They can be long, and are of no use here.
            Record::Fact { name: fact::OPTIONS | fact::ALL_OPTIONS, .. } => {}
            Record::Fact { name, value } => entry.facts.push((name.into(), value.into())),
            _ => {}
        });
        entry
    }

    pub fn facts(&self, wanted: &str) -> impl Iterator<Item = &[u8]> {
        self.facts.iter().filter(move |(name, _)| name == wanted).map(|(_, value)| &value[..])
    }

    pub fn notices(&self) -> impl Iterator<Item = Notice> {
        self.facts.iter().filter_map(|(name, value)| Notice::of_fact(name, value))
    }

    /// The first release did not record this.
    pub fn output(&self) -> Option<&[u8]> {
        self.facts(fact::OUTPUT).next()
    }

    /// The folder that the unit is named from.
    pub fn root(&self) -> Option<&[u8]> {
        self.facts(fact::ROOT).next()
    }

    pub fn is_missing(&self) -> bool {
        folder::is_partial(&self.file)
    }

    pub fn is_from(&self, host: &str) -> bool {
        self.host == host.as_bytes()
    }

    /// Whether it is a linker's own file, or its program's image.
    pub fn is_link(&self) -> bool {
        self.is_from("ld") || self.is_from(linked::HOST)
    }

    pub fn is_probe(&self) -> bool {
        dropstat::unit::is_probe(&self.unit)
    }

    /// Whether it is from a compiler or a program that counts, and not from us, `as` or `ld`.
    pub fn is_compile(&self) -> bool {
        !record::is_step(&self.host)
    }

    /// Whether it is the file of one compile, or its mark.
    pub fn is_from_compiler(&self) -> bool {
        record::is_compiler(&self.host, self.facts(fact::COMPILER).next().is_some())
    }

    /// Whether it is of the build's own work: not a probe, and not a note of ours.
    pub fn is_real(&self) -> bool {
        !self.is_probe() && !self.is_from(RUN)
    }

    /// Whether it holds an object's sizes apart from the assembler's run, or waits for that run.
    pub fn is_about_an_object(&self) -> bool {
        self.is_from("as") && self.program.is_empty()
    }

    pub fn has_measure(&self, measure: &str) -> bool {
        let mut names = self.facts(fact::MEASURES).flat_map(|it| it.split(|&byte| byte == b','));
        names.any(|name| name == measure.as_bytes())
    }
}

/// Input that ends early once the flag is set.
struct Until<'a>(BufReader<File>, &'a Cell<bool>);

impl Read for Until<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.1.get() { Ok(0) } else { self.0.read(buffer) }
    }
}
