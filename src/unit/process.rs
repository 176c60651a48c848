//! What `/proc` shows of a process and of those that started it.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// A process, by its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(pub u32);

/// What its `stat` file says.
pub struct Status {
    /// That of its program, cut to 15 bytes.
    pub name: Vec<u8>,
    /// The process that it belongs to.
    pub parent: Process,
    /// Those of proc(5) from the third on, with a space between.
    pub fields: String,
}

impl Process {
    /// This process and then each one above it, with the name of its program.
    pub fn lineage(self) -> impl Iterator<Item = (Self, Vec<u8>)> {
        let mut next = self;
        std::iter::from_fn(move || {
            let Status { name, parent, .. } = next.status()?;
            Some((std::mem::replace(&mut next, parent), name))
        })
    }

    /// `None` if it has ended.
    pub fn status(self) -> Option<Status> {
        let mut line = [0; 1024];
        let length = File::open(self.file("stat")).ok()?.read(&mut line).ok()?;
        let line = &line[..length];
        // As in `12 (make) S 11`. The name may hold anything.
        let (open, close) = (memchr::memchr(b'(', line)?, memchr::memrchr(b')', line)?);
        let fields = str::from_utf8(line.get(close + 2..)?).ok()?;
        let parent = Self(fields.split(' ').nth(1)?.parse().ok()?);
        Some(Status { name: line.get(open + 1..close)?.into(), parent, fields: fields.into() })
    }

    /// Its current folder.
    pub fn folder(self) -> Option<PathBuf> {
        fs::read_link(self.file("cwd")).ok()
    }

    /// The file that it runs.
    pub fn program(self) -> Option<PathBuf> {
        fs::read_link(self.file("exe")).ok()
    }

    /// Its arguments, with the program's name first.
    pub fn arguments(self) -> Vec<OsString> {
        let mut words = self.command_line();
        words.drain(..self.after_interpreter(&words).map_or(0, |(_, name)| name));
        words
    }

    /// The path of its program, if an emulator or a shell is running that for it.
    pub fn interpreted_program(self) -> Option<PathBuf> {
        let words = self.command_line();
        Some(self.folder()?.join(&words[self.after_interpreter(&words)?.0]))
    }

    /// The places of the program's path and of its name, if an interpreter comes before them. The
    /// kernel starts `sh PATH ARGUMENT...` or `qemu PATH NAME ARGUMENT...`, or one inside the other,
    /// and names the process after the last path.
    fn after_interpreter(self, words: &[OsString]) -> Option<(usize, usize)> {
        const NAME_BYTES: usize = 15;
        let paths = words.iter().take(5).take_while(|word| !word.as_bytes().starts_with(b"-"));
        // Most command lines go on with an option, and need no more reading.
        paths.clone().nth(1)?;
        let name = self.status()?.name;
        let mut are_named = paths.map(|word| {
            let file = Path::new(word).file_name().unwrap_or_default();
            file.as_bytes().iter().take(NAME_BYTES).eq(&name)
        });
        let path = are_named.position(|is_named| is_named).filter(|&path| path > 0)?;
        Some((path, path + usize::from(are_named.next() == Some(true))))
    }

    fn command_line(self) -> Vec<OsString> {
        let bytes = fs::read(self.file("cmdline")).unwrap_or_default();
        let words = bytes.strip_suffix(b"\0").unwrap_or(&bytes).split(|&byte| byte == 0);
        words.map(|word| OsStr::from_bytes(word).into()).collect()
    }

    fn file(self, name: &str) -> String {
        ["/proc/", itoa::Buffer::new().format(self.0), "/", name].concat()
    }
}
