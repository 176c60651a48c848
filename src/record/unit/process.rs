//! What `/proc` shows of a process and of those that started it.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// A process, by its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Process(pub u32);

impl Process {
    /// This process and then each one above it, with the name of its program.
    pub fn lineage(self) -> impl Iterator<Item = (Self, Vec<u8>)> {
        let mut next = self;
        std::iter::from_fn(move || {
            let (name, parent) = next.name_and_parent()?;
            Some((std::mem::replace(&mut next, parent), name))
        })
    }

    /// Its current folder.
    pub fn folder(self) -> Option<PathBuf> {
        fs::read_link(self.file("cwd")).ok()
    }

    /// Its arguments, with the program's name first.
    pub fn arguments(self) -> Vec<OsString> {
        let mut words = self.command_line();
        words.drain(..self.interpreters_words(&words));
        words
    }

    /// The path of its program, if an emulator or a shell is running that for it.
    pub fn interpreted_program(self) -> Option<PathBuf> {
        let words = self.command_line();
        (self.interpreters_words(&words) > 0).then(|| Some(self.folder()?.join(&words[1])))?
    }

    /// The kernel starts `qemu PATH ARGUMENT...`, or `qemu PATH NAME ARGUMENT...`, and names the
    /// process after the path.
    fn interpreters_words(self, words: &[OsString]) -> usize {
        const NAME_BYTES: usize = 15;
        let may_be_path = words.get(1).is_some_and(|word| !word.as_bytes().starts_with(b"-"));
        let Some((name, _)) = may_be_path.then(|| self.name_and_parent()).flatten() else {
            return 0;
        };
        let is_named = |at: usize| {
            let file = words.get(at).and_then(|word| Path::new(word).file_name());
            file.is_some_and(|file| file.as_bytes().iter().take(NAME_BYTES).eq(&name))
        };
        if is_named(0) || !is_named(1) { 0 } else { 1 + usize::from(is_named(2)) }
    }

    fn command_line(self) -> Vec<OsString> {
        let bytes = fs::read(self.file("cmdline")).unwrap_or_default();
        let words = bytes.strip_suffix(b"\0").unwrap_or(&bytes).split(|&byte| byte == 0);
        words.map(|word| OsStr::from_bytes(word).into()).collect()
    }

    /// From the start of a line such as `12 (make) S 11`. The name may hold anything.
    fn name_and_parent(self) -> Option<(Vec<u8>, Self)> {
        let mut line = [0; 64];
        let length = File::open(self.file("stat")).ok()?.read(&mut line).ok()?;
        let line = &line[..length];
        let (open, close) = (memchr::memchr(b'(', line)?, memchr::memrchr(b')', line)?);
        let parent = str::from_utf8(&line[close..]).ok()?.split(' ').nth(2)?.parse().ok()?;
        Some((line.get(open + 1..close)?.into(), Self(parent)))
    }

    fn file(self, name: &str) -> String {
        ["/proc/", itoa::Buffer::new().format(self.0), "/", name].concat()
    }
}
