//! What the compiler proper was asked to do, read from the arguments that the driver gave it.

use std::env;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

/// The options of cc1, cc1plus, f951 and lto1 whose value can be the next argument.
const TAKES_VALUE: &str = "-A -D -F -G -I -J -MD -MF -MMD -MQ -MT -U -o -aux-info -auxbase \
    -auxbase-strip -dumpbase -dumpbase-ext -dumpdir -fintrinsic-modules-path -gnatO -idirafter \
    -imacros -imultiarch -imultilib -include -iprefix -iquote -isysroot -isystem -iwithprefix \
    -iwithprefixbefore --embed-dir --output-pch --output-pch= --param";

pub struct Invocation {
    /// With the program's name first.
    pub arguments: Vec<OsString>,
}

/// An option with its separate value, or an input.
pub struct Argument<'a> {
    pub text: &'a [u8],
    pub value: Option<&'a OsStr>,
}

impl Invocation {
    pub fn current() -> Self {
        Self { arguments: env::args_os().collect() }
    }

    pub fn parsed(&self) -> impl Iterator<Item = Argument<'_>> {
        let mut rest = self.arguments.iter().skip(1);
        std::iter::from_fn(move || {
            let text = rest.next()?.as_bytes();
            let value = takes_value(text).then(|| rest.next()).flatten();
            Some(Argument { text, value: value.map(OsString::as_os_str) })
        })
    }

    pub fn value(&self, option: &str) -> Option<&OsStr> {
        self.arguments.windows(2).rfind(|pair| pair[0] == option).map(|pair| &*pair[1])
    }

    pub fn has(&self, option: &str) -> bool {
        self.arguments.iter().any(|argument| argument == option)
    }

    /// The source file, or `None` for standard input.
    pub fn source(&self) -> Option<&OsStr> {
        let is_input =
            |text: &&[u8]| *text == b"-" || !matches!(text.first(), None | Some(b'-' | b'@'));
        let input = self.parsed().map(|argument| argument.text).find(is_input)?;
        (input != b"-" && input != b"/dev/stdin").then(|| OsStr::from_bytes(input))
    }

    pub fn is_from_driver(&self) -> bool {
        self.has("-dumpbase") || self.has("-quiet")
    }

    /// Whether it makes code that is kept. The driver adds `-E` to `-M`.
    pub fn generates_code(&self) -> bool {
        const NO_CODE: [&str; 5] =
            ["-E", "-fsyntax-only", "-fcompare-debug-second", "--version", "--target-help"];
        !self.arguments.iter().any(|argument| {
            NO_CODE.iter().any(|option| argument == option)
                || argument.as_bytes().starts_with(b"--help")
        })
    }
}

fn takes_value(option: &[u8]) -> bool {
    // Most arguments are long `-f`, `-W`, `-I` and `-D` options, which need no search.
    let is_joined = option.len() > 2 && matches!(option[1], b'W' | b'I' | b'D' | b'm');
    !is_joined && TAKES_VALUE.as_bytes().split(|&byte| byte == b' ').any(|known| known == option)
}
