//! What clang's compiler has been asked to make, from its own arguments.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use memchr::memmem;

use crate::job::driver;
use crate::measure::anchor::Source;
use crate::toolchain::invocation::Invocation;
use crate::toolchain::syntax::Syntax;
use crate::unit::{Place, Unit};

#[derive(Clone, Copy, PartialEq)]
pub enum Product {
    Object,
    Assembly,
    /// LLVM's own form of the code, which another program turns into machine code.
    Bitcode,
    /// A precompiled header or module, or bitcode that the next job of this driver goes on with.
    NoCode,
}

pub struct Job {
    pub arguments: Invocation,
    pub driver: Invocation,
    pub product: Product,
    /// `None` for standard input.
    pub input: Option<PathBuf>,
    pub is_preprocessed: bool,
    pub unit: Unit,
}

impl Job {
    /// `None` if it makes nothing that is kept, as with `-E`.
    pub fn new(words: Vec<OsString>) -> Option<Self> {
        let language = words.iter().rposition(|word| word == "-x");
        let named =
            language.and_then(|at| Some((words.get(at + 1)?.clone(), words.get(at + 2)?.clone())));
        let arguments =
            Invocation::new([vec!["clang".into()], words].concat(), Path::new(""), Syntax::Driver);
        let product = arguments.parsed().filter_map(|argument| product(argument.text)).last()??;
        let place = Place::current();
        let driver = driver::of_clang(&place);
        let (language, input) =
            named.or_else(|| Some((OsString::new(), arguments.source()?.into())))?;
        let input = Some(PathBuf::from(input)).filter(|input| input != "-");
        // Under -save-temps the driver's source goes through files of other names.
        let saves_temps = driver.has_prefix("-save-temps") || driver.has_prefix("--save-temps");
        let is_main = |file: &&Path| file.file_name() == arguments.value("-main-file-name");
        let source = driver.inputs().find(is_main).filter(|_| saves_temps).or(input.as_deref());
        let is_copy = language.as_encoded_bytes().ends_with(b"cpp-output");
        let unit = driver::source_unit(source, is_copy, &driver, &place);
        let goes_on =
            product == Product::Bitcode && saves_temps && arguments.has("-disable-llvm-passes");
        Some(Self {
            product: if goes_on { Product::NoCode } else { product },
            input,
            is_preprocessed: is_copy,
            unit,
            arguments,
            driver,
        })
    }

    /// Whether the compiler copies its own arguments into what it makes.
    pub fn keeps_arguments(&self) -> bool {
        self.arguments.has("-gcodeview") || self.arguments.has_prefix("-fembed-bitcode")
    }

    /// Whether it keeps no track of lines, and would give other results if it did: OpenMP and the
    /// sanitizers put them in the object, the warning about a loop's pragma names one, and a
    /// WebAssembly object then names its language.
    pub fn would_show_lines(&self) -> bool {
        let has = |prefix| self.arguments.has_prefix(prefix);
        let source = || self.input.as_deref().and_then(Source::bytes);
        !has("-debug-info-kind")
            && (has("-fopenmp")
                || has("-fsanitize")
                || self.target().is_some_and(|it| it.as_encoded_bytes().starts_with(b"wasm"))
                || source().is_some_and(|it| has_loop_pragma(&it)))
    }

    pub fn is_optimised(&self) -> bool {
        let level = self.arguments.parsed().filter(|it| it.text.starts_with(b"-O")).last();
        level.is_some_and(|level| level.text != b"-O0")
    }

    pub fn target(&self) -> Option<&OsStr> {
        self.arguments.value("-triple")
    }
}

fn has_loop_pragma(source: &[u8]) -> bool {
    let mut pragmas = memmem::find_iter(source, "ragma")
        .flat_map(|at| source[at..].split(|&it| it == b'\n').next());
    pragmas.any(|line| {
        ["loop", "unroll", "simd"].iter().any(|word| memmem::find(line, word.as_bytes()).is_some())
    })
}

/// What an option that chooses the compiler's action has it make, if that is anything we record.
fn product(option: &[u8]) -> Option<Option<Product>> {
    Some(Some(match option {
        b"-emit-obj" => Product::Object,
        b"-S" => Product::Assembly,
        b"-emit-llvm" | b"-emit-llvm-bc" => Product::Bitcode,
        b"-emit-pch" | b"-emit-header-unit" | b"-emit-reduced-module-interface" => Product::NoCode,
        _ if option.starts_with(b"-emit-module") => Product::NoCode,
        b"-E" | b"-fsyntax-only" | b"-analyze" => return Some(None),
        _ => return None,
    }))
}
