//! Turns a file of any known format into a stream of [`Record`]s.
//!
//! The fuzz targets include this folder by path, so it uses nothing else of the command.

mod archive;
pub mod baseline;
mod build_folder;
pub mod complexity;
mod firm;
mod gcc;
mod json;
mod lines;
pub mod linked;
pub mod llvm;
mod objects;
pub mod output;
pub mod saved;
mod stack;
mod trace;

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;
use std::{error, fmt};

use dropstat::record::{self, ReadError, Record};
use encoding_rs_io::DecodeReaderBytesBuilder;

pub use self::build_folder::is_by_product;

/// How much of a file's start decides its format when its name does not.
const HEAD_BYTES: u64 = 4096;
/// The route of a process that another tool's file stands for.
pub const IMPORTED: &str = "import";

/// What the reader wants of the rows of the measure that was last declared.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Interest {
    Nothing,
    Values,
    Fields,
    /// Fields, some of which are chains.
    Chains,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Recording,
    GccDump,
    FirmEvents,
    LlvmStats,
    SavedReport,
    Baseline,
    ComplexityData,
    StackUsage,
    ClangTrace,
    Objects,
    LinkMap,
}

impl Format {
    /// The format that a file's name promises. A folder is searched for such files only.
    pub fn of_name(path: &Path) -> Option<Self> {
        if complexity::is_data(path) {
            return Some(Self::ComplexityData);
        }
        match path.extension()?.to_str()? {
            record::EXTENSION | record::STEP_EXTENSION => Some(Self::Recording),
            "statistics" => Some(Self::GccDump),
            "ev" => Some(Self::FirmEvents),
            "stats" => Some(Self::LlvmStats),
            _ => None,
        }
    }

    /// The format of a file that a build leaves behind, if it holds that measure. A folder is
    /// searched for such files only when it has no recording.
    pub fn of_name_for(path: &Path, measure: &str) -> Option<Self> {
        match (path.extension()?.to_str()?, measure) {
            ("o", "size") => Some(Self::Objects),
            // A 3D model has the same extension, and is text.
            ("obj", "size") if head_of(path).is_none_or(|head| head.contains(&0)) => {
                Some(Self::Objects)
            }
            ("su", "stack") => Some(Self::StackUsage),
            // A build folder holds much other JSON. One that cannot be opened may be a trace.
            ("json", "cpu") if path.is_file() => {
                let format = head_of(path).map(|head| Self::of_head(&head));
                format.unwrap_or(Some(Self::ClangTrace)).filter(|&it| it == Self::ClangTrace)
            }
            _ => None,
        }
    }

    fn of_head(head: &[u8]) -> Option<Self> {
        if head.starts_with(record::MAGIC) {
            return Some(Self::Recording);
        }
        if objects::starts_objects(head) {
            return Some(Self::Objects);
        }
        let mut start = Vec::new();
        text(head).read_to_end(&mut start).ok()?;
        match start.trim_ascii_start() {
            start if baseline::starts_baseline(start) => Some(Self::Baseline),
            start if linked::map::starts_map(start) => Some(Self::LinkMap),
            start if trace::starts_trace(start) => Some(Self::ClangTrace),
            [b'{', ..] => Some(Self::LlvmStats),
            [b'[', ..] => Some(Self::SavedReport),
            start if firm::starts_events(start) => Some(Self::FirmEvents),
            start if gcc::starts_dump(start) => Some(Self::GccDump),
            start if stack::starts_frames(start) => Some(Self::StackUsage),
            _ => None,
        }
    }

    /// Passes each record to `visit`. `unit` serves the formats that do not name their own.
    /// On an error, discard all that the file gave.
    pub fn read(
        self,
        input: impl Read,
        unit: &[u8],
        visit: impl FnMut(Record),
    ) -> Result<(), Error> {
        match self {
            Self::Recording => record::read(BufReader::new(input), visit).map_err(Error::Recording),
            Self::GccDump => gcc::read(text(input), unit, visit),
            Self::FirmEvents => firm::read(text(input), unit, visit),
            Self::LlvmStats => llvm::read(text(input), unit, visit),
            Self::SavedReport => saved::read(text(input), visit),
            Self::Baseline => baseline::read(text(input), &Cell::new(Interest::Fields), visit),
            Self::ComplexityData => complexity::read(text(input), unit, None, visit),
            Self::StackUsage => stack::read(text(input), unit, visit),
            Self::ClangTrace => trace::read(text(input), None, unit, visit),
            Self::Objects => objects::read(input, None, unit, visit),
            Self::LinkMap => linked::beside::read_map(text(input), None, unit, visit),
        }
    }
}

/// Reads a file in the format that its name promises or, where that is unsure, its start shows.
/// `map` is the one that the user gave with it.
pub fn read(
    path: &Path,
    mut input: impl Read,
    unit: &[u8],
    map: Option<&Path>,
    interest: &Cell<Interest>,
    visit: impl FnMut(Record),
) -> Result<(), Error> {
    let format = match Format::of_name(path) {
        Some(Format::ComplexityData) => return complexity::read_file(path, input, visit),
        promised => promised
            .or_else(|| ["size", "stack"].iter().find_map(|it| Format::of_name_for(path, it))),
    };
    let head = head(&mut input)?;
    // Many programs write files called `.stats`, so that name alone promises too little.
    let format = format.filter(|&format| format != Format::LlvmStats || head.is_empty());
    let format = match (format, Format::of_head(&head)) {
        // A file for committing may have been given any name.
        (_, Some(saved @ (Format::Baseline | Format::SavedReport))) => saved,
        (Some(promised @ (Format::Recording | Format::GccDump)), _) => promised,
        (promised, shown) => shown.or(promised).ok_or(Error::Foreign)?,
    };
    match format {
        Format::Objects if objects::is_object(&head) && path.is_file() => {
            objects::read_elf(path, unit, map, interest, visit)
        }
        Format::Objects => objects::read(head.chain(input), path.parent(), unit, visit),
        Format::LinkMap => {
            linked::beside::read_map(text(head.chain(input)), Some(path), unit, visit)
        }
        Format::Baseline => baseline::read(text(head.chain(input)), interest, visit),
        Format::ClangTrace => trace::read(text(head.chain(input)), Some(path), unit, visit),
        format => format.read(head.chain(input), unit, visit),
    }
}

/// How likely it is, without using up a pipe, that the path is a report saved as JSON.
pub fn may_be_saved_report(path: &Path) -> impl Ord + use<> {
    (format_shown(path) == Some(Format::SavedReport), !path.is_file() && !path.is_dir())
}

/// The format of a file that can be read again, by its start.
pub fn format_shown(path: &Path) -> Option<Format> {
    Format::of_head(&head_of(path)?)
}

/// The start of a file that can be opened and read again.
fn head_of(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| File::open(path).and_then(head).ok())?
}

fn head(input: impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD_BYTES as usize);
    input.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

/// Drops a byte-order mark and decodes UTF-16. Other bytes pass unchanged.
pub fn text(input: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}

/// Why a file could not be read.
#[derive(Debug)]
pub enum Error {
    /// It is in no known format.
    Foreign,
    Recording(ReadError),
    /// This line, counted from 1, has this fault.
    Line(u64, String),
    /// The file as a whole has this fault.
    Invalid(String),
    Io(io::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Foreign => {
                write!(f, "not a recording, nor in another format that dropstat reads")
            }
            Self::Recording(error) => error.fmt(f),
            Self::Line(number, fault) => write!(f, "line {number}: {fault}"),
            Self::Invalid(fault) => fault.fmt(f),
            Self::Io(error) => error.fmt(f),
        }
    }
}

impl error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}
