//! What a file in the folder says about itself.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use dropstat::record::{self, PROBE_PREFIX, Record, fact};

use crate::read::notice::Notice;

/// The host of the files that `run` writes about the recording as a whole.
pub const RUN: &str = "run";
/// A fact in such a file: a unit whose source was already gone when its build ended.
pub const TEMPORARY: &str = "temporary";

/// An empty or damaged file has as much of this as could be read.
#[derive(Default)]
pub struct Label {
    pub file: PathBuf,
    pub host: Vec<u8>,
    pub program: Vec<u8>,
    /// The first one.
    pub unit: Vec<u8>,
    facts: Vec<(String, Vec<u8>)>,
}

impl Label {
    pub fn read(file: &Path) -> Self {
        Self::read_until(file, false)
    }

    /// Reads little more than the host and the unit.
    pub fn peek(file: &Path) -> Self {
        Self::read_until(file, true)
    }

    fn read_until(file: &Path, stop_at_unit: bool) -> Self {
        let mut label = Self { file: file.into(), ..Self::default() };
        let Ok(input) = File::open(file) else { return label };
        let is_done = Cell::new(false);
        // The summary reports damage.
        let _ = record::read(Until(BufReader::new(input), &is_done), |record| match record {
            Record::Origin(origin) => {
                (label.host, label.program) = (origin.host.into(), origin.program.into())
            }
            Record::Unit(unit) if label.unit.is_empty() => {
                label.unit = unit.into();
                is_done.set(stop_at_unit);
            }
            Record::Fact { name, value } => label.facts.push((name.into(), value.into())),
            _ => {}
        });
        label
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
        super::folder::is_partial(&self.file)
    }

    pub fn is_from(&self, host: &str) -> bool {
        self.host == host.as_bytes()
    }

    pub fn is_probe(&self) -> bool {
        self.unit.starts_with(PROBE_PREFIX.as_bytes())
    }

    /// Whether it is from a compiler or a program that counts, and not from us, `as` or `ld`.
    pub fn is_compile(&self) -> bool {
        !record::is_step(&self.host)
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
