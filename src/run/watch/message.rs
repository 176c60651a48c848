//! The datagrams of `src/sys/log.rs` and `src/loader`: a word, then fields, with NULs between.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use dropstat::unit::Process;

use super::reach::Obstacle;
use crate::run::images::Linked;

pub enum Message<'a> {
    Warning(&'a [u8]),
    /// A host has made its `.partial` file.
    Begun {
        file: &'a Path,
        unit: &'a [u8],
    },
    /// It could not.
    Lost {
        unit: &'a [u8],
    },
    /// It has removed the file, having nothing to record.
    Withdrawn {
        file: &'a Path,
    },
    /// This compiler or launcher is about to start.
    Starting(&'a Path),
    /// A program was asked to run a compiler's driver.
    Launch(Command),
    /// A driver has started.
    Driver(Command),
    /// A launcher asks for a ticket, and records into this folder.
    Ticket(Command, &'a Path),
    /// It has done its work.
    Settle(&'a Path),
    /// A compiler proper will not have the library.
    UnreachedCompiler(Command, Obstacle),
    /// Nor will a driver or a launcher.
    UnreachedDriver(Command, Obstacle),
    /// A linker has ended its work, and waits.
    Linked(Linked),
    BazelClient,
    BazelServer,
}

/// What a process was started to do.
pub struct Command {
    pub process: Process,
    pub program: PathBuf,
    pub folder: PathBuf,
    pub arguments: Vec<OsString>,
}

impl<'a> Message<'a> {
    pub fn parse(datagram: &'a [u8]) -> Option<Self> {
        let mut fields = datagram.split(|&byte| byte == 0);
        let (word, text) = (fields.next()?, fields.next()?);
        let file = Path::new(OsStr::from_bytes(text));
        let unit = fields.clone().next().unwrap_or_default();
        let obstacle = || match text {
            b"c" => Some(Obstacle::Cleared),
            b"f" => Some(Obstacle::Foreign),
            b"u" => Some(Obstacle::Unloadable),
            b"m" => Some(Obstacle::Monolith),
            _ => None,
        };
        Some(match word {
            b"warning" => Self::Warning(text),
            b"begun" => Self::Begun { file, unit },
            b"lost" => Self::Lost { unit },
            b"withdrawn" => Self::Withdrawn { file },
            b"starting" => Self::Starting(file),
            b"launch" => Self::Launch(Command::parse(fields)?),
            b"command" => Self::Driver(Command::parse(fields)?),
            b"ticket" => Self::Ticket(Command::parse(fields)?, file),
            b"settle" => Self::Settle(file),
            b"compiler" => Self::UnreachedCompiler(Command::parse(fields)?, obstacle()?),
            b"driver" => Self::UnreachedDriver(Command::parse(fields)?, obstacle()?),
            b"linked" | b"unlinked" => {
                Self::Linked(Linked::parse(word == b"unlinked", text, fields)?)
            }
            b"bazel" if text == b"server" => Self::BazelServer,
            b"bazel" => Self::BazelClient,
            _ => return None,
        })
    }
}

impl Command {
    fn parse<'a>(mut fields: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let process = Process(u32::from_str_radix(str::from_utf8(fields.next()?).ok()?, 16).ok()?);
        let mut fields = fields.map(OsStr::from_bytes);
        let (program, folder) = (fields.next()?, PathBuf::from(fields.next()?));
        let program = folder.join(program);
        let program = program.canonicalize().unwrap_or(program);
        Some(Self { process, program, folder, arguments: fields.map(Into::into).collect() })
    }
}
