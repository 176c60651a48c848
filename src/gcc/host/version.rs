//! Which GCC this is.

use std::path::Path;
use std::sync::OnceLock;

use super::symbols;
use crate::sys::process;

#[derive(Debug, PartialEq)]
pub struct Version {
    /// As the compiler gives it, without a date or a vendor's remark: `12.2.0` or `12-win32`.
    pub text: String,
    pub target: String,
    /// The release that it behaves like.
    pub major: u32,
}

impl Version {
    /// It may be asked for before the compiler's own code has started.
    pub fn current() -> Option<&'static Self> {
        static VERSION: OnceLock<Option<Version>> = OnceLock::new();
        let find = || {
            let stated = banner().and_then(|banner| Self::from_banner(&banner));
            let mut version = stated.or_else(|| Self::from_path(process::program_path()))?;
            // A snapshot has its release's number from before locations grew to 64 bits.
            if version.major == 15 && symbols::expand_narrow_location().is_some() {
                version.major = 14;
            }
            Some(version)
        };
        VERSION.get_or_init(find).as_ref()
    }

    fn new(text: &str, target: &str) -> Option<Self> {
        let major = text.split(|it: char| !it.is_ascii_digit()).next()?.parse().ok()?;
        Some(Self { text: text.into(), target: target.into(), major })
    }

    /// `GNU C17 (Debian 12.2.0-14) version 12.2.0 (x86_64-linux-gnu)`. A vendor may write anything
    /// in the first brackets, and between the version and the target.
    fn from_banner(banner: &str) -> Option<Self> {
        let line = banner.split("\n\tcompiled by").next()?;
        let (rest, target) = line.trim_end().strip_suffix(')')?.rsplit_once(" (")?;
        let read = |(at, word): (usize, &str)| {
            let depth = rest[..at].matches('(').count().abs_diff(rest[..at].matches(')').count());
            Some((depth, Self::new(rest[at + word.len()..].split(' ').next()?, target)?))
        };
        Some(rest.match_indices(" version ").filter_map(read).min_by_key(|it| it.0)?.1)
    }

    /// Where it is installed: `gcc/x86_64-linux-gnu/12/cc1`.
    fn from_path(program: &Path) -> Option<Self> {
        let mut folders = program.iter().rev().skip(1).map(|part| part.to_str());
        let [text, target, above] = [folders.next()??, folders.next()??, folders.next()??];
        Self::new(text, target).filter(|_| above.starts_with("gcc"))
    }
}

/// What `-version` prints, untranslated.
fn banner() -> Option<String> {
    let (print, mut banner) = (symbols::print_version()?, [0; 4096]);
    // SAFETY: the stream ends before its buffer does.
    unsafe {
        let stream = libc::fmemopen(banner.as_mut_ptr().cast(), banner.len(), c"w".as_ptr());
        if stream.is_null() {
            return None;
        }
        print(stream, c"".as_ptr(), false);
        libc::fclose(stream);
    }
    Some(String::from_utf8_lossy(&banner).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vendors_banners_are_read() {
        for (middle, text, major) in [
            ("(Debian 12.2.0-14) version 12.2.0", "12.2.0", 12),
            ("(GCC) version 12-win32", "12-win32", 12),
            ("(GCC) version 13-posix 20230101", "13-posix", 13),
            ("(Toolchain 10.3-2021.07) version 10.3.1 20210621 (release)", "10.3.1", 10),
            ("(GCC) version 10.3-2021.07", "10.3-2021.07", 10),
            ("(GCC) version 11.4.1 20230605 (Red Hat 11.4.1-2)", "11.4.1", 11),
            ("(GCC) version 16.0.0 20250601 (experimental) [master r16-1]", "16.0.0", 16),
            ("(SDK (beta) version 2) version 9.2.0 (tools version 3)", "9.2.0", 9),
            ("version 8+vendor", "8+vendor", 8),
        ] {
            let banner = format!("GNU C17 {middle} (arm-none-eabi)\n\tcompiled by GNU C version 5");
            let expected = Version { text: text.into(), target: "arm-none-eabi".into(), major };
            assert_eq!(Version::from_banner(&banner), Some(expected));
        }
    }

    #[test]
    fn only_an_installed_compilers_path_has_a_version() {
        let major = |path: &str| Version::from_path(path.as_ref()).map(|it| it.major);
        assert_eq!(major("/usr/lib/gcc/x86_64-w64-mingw32/12-posix/cc1"), Some(12));
        assert_eq!(major("/home/gcc/build/gcc/cc1"), None);
    }
}
