//! What a compiler, its driver, an assembler or a linker was asked to do, read from its arguments.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{env, fs, mem};

use super::names::{self, Tool};
use super::syntax::Syntax;

/// A response file may name itself.
const MAX_RESPONSE_DEPTH: usize = 8;

pub struct Invocation {
    /// As they were given, with the program's name first.
    pub arguments: Vec<OsString>,
    /// Those after the name, with each `@FILE` replaced by what it holds.
    words: Vec<OsString>,
    /// For each word, whether the next is its value. Finding that out is slow.
    takes_value: Vec<bool>,
    /// What relative paths start from. Empty for the current folder.
    folder: PathBuf,
    syntax: Syntax,
}

/// An option under its usual name, with its separate value, or an input.
#[derive(Clone, Copy)]
pub struct Argument<'a> {
    pub text: &'a [u8],
    pub value: Option<&'a OsStr>,
}

impl Invocation {
    pub fn new(arguments: Vec<OsString>, folder: &Path, syntax: Syntax) -> Self {
        let bare = Self::of_words(arguments, Vec::new(), folder, syntax);
        // The file of lto1 lists only its inputs, which may be too many to pass on.
        let depth = if bare.is_link_time() { 0 } else { MAX_RESPONSE_DEPTH };
        let mut words = Vec::new();
        expand(bare.arguments.iter().skip(1).cloned().collect(), folder, depth, &mut words);
        Self::of_words(bare.arguments, words, folder, syntax)
    }

    fn of_words(
        arguments: Vec<OsString>,
        words: Vec<OsString>,
        folder: &Path,
        syntax: Syntax,
    ) -> Self {
        let takes_value = |word: &OsString| match syntax.usual_name(word.as_bytes()) {
            Some((name, joined)) => joined.is_none() && syntax.takes_value(name.as_bytes()),
            None => syntax.takes_value(word.as_bytes()),
        };
        let takes_value = words.iter().map(takes_value).collect();
        Self { arguments, words, takes_value, folder: folder.into(), syntax }
    }

    /// Of this process, which is a compiler proper, an assembler or a linker.
    pub fn current() -> Self {
        let arguments: Vec<_> = env::args_os().collect();
        let program = names::file_name(arguments.first().map_or(&[], |path| path.as_bytes()));
        let syntax = match names::binary_tool(program) {
            Some(Tool::Assembler) => Syntax::Assembler,
            Some(Tool::Linker) => Syntax::Linker,
            None => Syntax::Compiler,
        };
        Self::new(arguments, Path::new(""), syntax)
    }

    /// With the inputs that lto1 is given in a file.
    pub fn with_listed_inputs(&self) -> Self {
        let mut words = Vec::new();
        expand(self.words.clone(), &self.folder, MAX_RESPONSE_DEPTH, &mut words);
        Self::of_words(self.arguments.clone(), words, &self.folder, self.syntax)
    }

    /// A driver's arguments, with those that it passes on taken out of their wrappers. A definition
    /// in one must not pass for anything else.
    pub fn unwrapped(&self) -> Self {
        let is_wrapper =
            |word: &[u8]| matches!(word, b"-Xclang" | b"-Xpreprocessor" | b"-Xassembler");
        let mut words = Vec::<OsString>::new();
        for word in self.words.iter().map(|word| word.as_bytes()).filter(|word| !is_wrapper(word)) {
            let list = word.strip_prefix(b"-Wp,").or(word.strip_prefix(b"-Wa,"));
            let word = list.or(word.strip_prefix(b"-Xclang=")).unwrap_or(word);
            for part in word.split(|&byte| byte == b',' && list.is_some()) {
                let part = if part == b"-defsym" { b"--defsym" } else { part };
                words.push(OsStr::from_bytes(part).into());
            }
        }
        Self::of_words(self.arguments.clone(), words, &self.folder, self.syntax)
    }

    /// The options of the driver that started this process. They name none of its inputs.
    pub fn of_driver() -> Option<Self> {
        let options = split(env::var_os("COLLECT_GCC_OPTIONS")?.as_bytes());
        Some(Self::of_words(Vec::new(), options, Path::new(""), Syntax::Driver))
    }

    pub fn program(&self) -> &[u8] {
        names::file_name(self.arguments.first().map_or(&[], |path| path.as_bytes()))
    }

    /// The arguments without their response files, which may not last.
    pub fn expanded(&self) -> impl Iterator<Item = &OsString> {
        self.arguments.iter().take(1).chain(&self.words)
    }

    pub fn syntax(&self) -> Syntax {
        self.syntax
    }

    pub fn parsed(&self) -> impl Iterator<Item = Argument<'_>> {
        let mut rest = self.words.iter().zip(&self.takes_value);
        std::iter::from_fn(move || {
            let (word, takes_value) = rest.next().map(|(word, takes)| (word.as_bytes(), takes))?;
            let usual = self.syntax.usual_name(word);
            let (text, joined) =
                usual.map_or((word, None), |(name, value)| (name.as_bytes(), value));
            let next = || takes_value.then(|| rest.next())?.map(|it| it.0.as_os_str());
            Some(Argument { text, value: joined.map(OsStr::from_bytes).or_else(next) })
        })
    }

    pub fn value(&self, option: &str) -> Option<&OsStr> {
        self.parsed().filter(|argument| argument.text == option.as_bytes()).last()?.value
    }

    pub fn has(&self, option: &str) -> bool {
        self.parsed().any(|argument| argument.text == option.as_bytes())
    }

    pub fn has_prefix(&self, prefix: &str) -> bool {
        // The quick search also finds the values of other options.
        let matches = |text: &[u8]| text.starts_with(prefix.as_bytes());
        self.words.iter().any(|word| matches(word.as_bytes()))
            && self.parsed().any(|argument| matches(argument.text))
    }

    /// What is neither an option nor an option's value. `-` is standard input.
    pub fn inputs(&self) -> impl Iterator<Item = &Path> {
        let is_input =
            |text: &&[u8]| *text == b"-" || !matches!(text.first(), None | Some(b'-' | b'@'));
        let inputs = self.parsed().map(|argument| argument.text).filter(is_input);
        inputs.map(|input| Path::new(OsStr::from_bytes(input)))
    }

    /// The source file, or `None` for standard input.
    pub fn source(&self) -> Option<&Path> {
        let is_stdin = |input: &Path| {
            matches!(input.as_os_str().as_bytes(), b"-" | b"/dev/stdin" | b"/dev/fd/0")
        };
        // The others would be values of options that we do not know.
        let is_real = |input: &&Path| {
            is_stdin(input) || self.folder.join(input).metadata().is_ok_and(|it| !it.is_dir())
        };
        let inputs: Vec<_> = self.inputs().collect();
        let source = match inputs[..] {
            [only] => only,
            _ => inputs.iter().copied().find(is_real).or(inputs.first().copied())?,
        };
        (!is_stdin(source)).then_some(source)
    }

    /// The file that `-o` names.
    pub fn output(&self) -> Option<&Path> {
        let outputs = self.parsed().filter_map(|Argument { text, value }| match text {
            b"-o" => value,
            _ => self.syntax.joined_output(text).map(OsStr::from_bytes),
        });
        outputs.last().map(Path::new)
    }

    pub fn is_from_driver(&self) -> bool {
        self.has("-dumpbase") || self.has("-quiet")
    }

    /// Whether it is clang's compiler or assembler, and not its driver.
    pub fn is_clang_job(&self) -> bool {
        self.words.first().is_some_and(|first| first.as_bytes().starts_with(b"-cc1"))
    }

    pub fn is_link_time(&self) -> bool {
        self.program().starts_with(b"lto1")
    }

    /// Whether it makes code that is kept, or a precompiled header.
    pub fn generates_code(&self) -> bool {
        let program = self.program();
        let keeps_nothing = |Argument { text, .. }| match text {
            b"-E" | b"-fsyntax-only" | b"-fcompare-debug-second" => true,
            b"--version" | b"--target-help" | b"-###" => true,
            // For the other languages, the driver adds `-E`.
            b"-M" | b"-MM" => self.syntax == Syntax::Driver || program.starts_with(b"d21"),
            _ => [&b"--help"[..], b"-gnatc", b"-gnats"].iter().any(|it| text.starts_with(it)),
        };
        memchr::memmem::find(program, b"lto-dump").is_none() && !self.parsed().any(keeps_nothing)
    }

    /// Whether the driver goes on to assemble its output, unless it was told to stop.
    pub fn feeds_assembler(&self) -> bool {
        !["-fwpa", "--output-pch", "-fmodule-only", "-fmodule-header"]
            .iter()
            .any(|prefix| self.has_prefix(prefix))
    }
}

fn expand(given: Vec<OsString>, folder: &Path, depth: usize, words: &mut Vec<OsString>) {
    for word in given {
        let file = word.as_bytes().strip_prefix(b"@").filter(|_| depth > 0);
        // Reading from a pipe would take the text away from the host.
        let file = file.map(|file| folder.join(OsStr::from_bytes(file))).filter(|it| it.is_file());
        match file.and_then(|file| fs::read(file).ok()) {
            Some(text) => expand(split(&text), folder, depth - 1, words),
            None => words.push(word),
        }
    }
}

/// Splits at white space that is neither in quotes nor after a backslash.
fn split(text: &[u8]) -> Vec<OsString> {
    let (mut words, mut word, mut quote, mut is_open) = (Vec::new(), Vec::new(), None, false);
    let mut bytes = text.iter().copied().chain([b' ']);
    while let Some(byte) = bytes.next() {
        let is_gap = quote.is_none() && byte.is_ascii_whitespace();
        match byte {
            _ if is_gap && is_open => words.push(OsString::from_vec(mem::take(&mut word))),
            _ if is_gap => {}
            _ if quote == Some(byte) => quote = None,
            b'\'' | b'"' if quote.is_none() => quote = Some(byte),
            b'\\' => word.extend(bytes.next()),
            _ => word.push(byte),
        }
        is_open = !is_gap;
    }
    words
}
