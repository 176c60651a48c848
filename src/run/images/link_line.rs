//! What a linker's arguments say that its map may not.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use dropstat::toolchain::invocation::Invocation;
use dropstat::toolchain::syntax::{Syntax, without_dashes};
use dropstat::unit::Process;

use crate::read::import::linked::map::Region;
use crate::read::import::linked::script;

pub struct LinkLine {
    invocation: Invocation,
    folder: PathBuf,
}

impl LinkLine {
    pub fn of(linker: Process, folder: &Path) -> Self {
        Self {
            invocation: Invocation::new(linker.arguments(), folder, Syntax::Linker),
            folder: folder.into(),
        }
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        self.invocation.inputs()
    }

    pub fn asked_for(&self) -> Vec<&[u8]> {
        [self.values("u", "undefined"), self.values("", "require-defined")].concat()
    }

    /// `None` if a script has regions that cannot be worked out.
    pub fn regions(&self) -> Option<Vec<Region>> {
        let path = |name: &[u8]| self.folder.join(OsStr::from_bytes(name));
        let folders = Vec::from_iter(
            [&b""[..]].into_iter().chain(self.values("L", "library-path")).map(path),
        );
        let open = |name: &[u8]| {
            folders.iter().find_map(|it| fs::read(it.join(OsStr::from_bytes(name))).ok())
        };
        let symbols = self.values("", "defsym").into_iter().map(|it| [it, b";"].concat());
        let scripts = self.values("T", "script").into_iter().filter_map(open);
        script::regions(&Vec::from_iter(symbols.chain(scripts)).join(&b'\n'), &open)
    }

    /// Of an option that may be given often, in any of its spellings.
    fn values(&self, short: &str, long: &str) -> Vec<&[u8]> {
        let options = self.invocation.parsed().filter(|it| it.text.starts_with(b"-"));
        let value = options.filter_map(|it| match without_dashes(it.text) {
            name if name == short.as_bytes() || name == long.as_bytes() => {
                it.value.map(OsStr::as_bytes)
            }
            text => {
                let joined =
                    || it.text[1..].strip_prefix(short.as_bytes()).filter(|_| !short.is_empty());
                text.strip_prefix(long.as_bytes())
                    .and_then(|it| it.strip_prefix(b"="))
                    .or_else(joined)
            }
        });
        value.collect()
    }
}
