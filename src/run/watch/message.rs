//! The datagrams of `src/sys/log.rs` and `src/loader/tell.rs`: a word, then fields, with NULs between.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use dropstat::unit::Process;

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
    /// A program was asked to run a GCC driver.
    Launch(Command),
    /// The library would not load into this compiler.
    Unloadable(Command),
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
        let word = fields.next()?;
        if let b"launch" | b"unloadable" = word {
            let process =
                Process(u32::from_str_radix(str::from_utf8(fields.next()?).ok()?, 16).ok()?);
            let mut fields = fields.map(OsStr::from_bytes);
            let (program, folder) = (fields.next()?.into(), fields.next()?.into());
            let command =
                Command { process, program, folder, arguments: fields.map(Into::into).collect() };
            return Some(if word == b"launch" {
                Self::Launch(command)
            } else {
                Self::Unloadable(command)
            });
        }
        let text = fields.next()?;
        let unit = fields.next().unwrap_or_default();
        let file = Path::new(OsStr::from_bytes(text));
        match word {
            b"warning" => Some(Self::Warning(text)),
            b"begun" => Some(Self::Begun { file, unit }),
            b"lost" => Some(Self::Lost { unit }),
            b"withdrawn" => Some(Self::Withdrawn { file }),
            _ => None,
        }
    }
}
