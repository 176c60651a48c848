//! What a command is for, which decides whether trial compiles are its result or a side effect.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;

use dropstat::toolchain::names::file_name;

use super::label::Label;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It runs a build tool, which may try out options and then find nothing to do.
    Build,
    Configure,
    Unknown,
}

impl Purpose {
    /// From the command's words, including those of a script given to `sh -c`.
    pub fn of(command: &[OsString]) -> Self {
        let mentions = |names: &[&str]| {
            let words = command
                .iter()
                .flat_map(|it| it.as_bytes().split(|byte| b" \t\n;&|()".contains(byte)));
            words.map(file_name).any(|word| names.iter().any(|name| name.as_bytes() == word))
        };
        if mentions(&["make", "gmake", "ninja", "scons", "--build", "compile"]) {
            Self::Build
        } else if mentions(&["configure", "cmake", "meson"]) {
            Self::Configure
        } else {
            Self::Unknown
        }
    }

    /// Whether this file alone would be a reason to give up the previous recording.
    pub fn is_served_by(self, label: &Label) -> bool {
        label.is_compile()
            && match self {
                Self::Build => !label.is_probe() && label.unit != b"<stdin>",
                Self::Configure => true,
                Self::Unknown => !label.is_probe(),
            }
    }
}
