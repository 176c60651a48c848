//! Notes the options of a compiler, clang's driver, an assembler or a linker, as they would be in any other folder.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use memchr::memmem;

use super::identity;
use crate::record::{Writer, fact};
use crate::toolchain::invocation::{Argument, Invocation};
use crate::toolchain::options::{CHOOSE_CODE, PATH, SEPARATOR, hide_value, starts_with_any};
use crate::toolchain::syntax::{Syntax, without_dashes};
use crate::unit::{Place, Relocation, Unit};

/// The options among [`CHOOSE_CODE`] that only ask for messages or side files, or that tie two steps together.
const LEAVE_CODE: &str = "
    -fcallgraph-info -fcolor- -fcompare-debug -ftime-trace -fuse-ld -fdebug- -fdeps-
    -fdiagnostics- -fdirectives-only -fdump- -ffile-prefix-map -fintrinsic-modules-path
    -flinker-output -flto-incremental -fltrans -fmacro-prefix-map -fmax-errors -fmem-report
    -fmessage-length -fmodule-mapper -fno-diagnostics- -fopt-info -fpch- -fpre-include
    -fpreprocessed -fprofile-prefix- -frandom-seed -fresolution -fsave-optimization-record
    -fstack-usage -ftime-report -fverbose-asm -fworking-directory -fwpa -gnatO";

/// A compiler's options that change neither its work nor its result, or that differ in every run.
const COMPILER_PLUMBING: &str = "
    --output-pch -M -aux -cpp= -dumpbase -dumpdir -fdeps- -fdiagnostics-
    -fdump-statistics-details-asmname=/proc/ -fintrinsic-modules-path -flinker-output -fltrans
    -fmax-errors -fmessage-length -fmodule-mapper -fno-diagnostics- -fpch- -fpre-include
    -fpreprocessed -frandom-seed -fresolution -fworking-directory -foffload-objects -fwpa -gnatO
    -gnatec -gnatem -imulti -iprefix -o -quiet -version";
/// Those that clang's driver has besides, and those that it only passes to the linker.
const CLANG_PLUMBING: &str = "
    --serialize-diagnostics -L -Qunused-arguments -Wl, -Xlinker -dependency-file
    -dwarf-debug-flags -fansi-escape-codes -fcolor-diagnostics -ferror-limit
    -fno-color-diagnostics -fuse-ld -l -main-file-name -pipe -record-command-line
    -serialize-diagnostics";
/// Likewise, without their dashes.
const BINUTILS_PLUMBING: &str = "
    MD color-diagnostics debug-prefix-map dependency-file flto fuse-ld no-color-diagnostics
    out-implib plugin-opt=-fresolution plugin-opt=-pass-through";
/// What the driver makes of the compiler's `-I`, `-g` and `-w` for an assembler.
const PASSED_TO_ASSEMBLER: &str = "-I --gdwarf -W";
/// The options whose value is a file or a folder.
const TAKE_PATHS: &str = "
    -I -J -L -T -idirafter -imacros -include -iquote -isysroot -isystem";
const PREPROCESSOR: &str = "-A -D -I -U -i";

pub fn write(writer: &mut Writer, invocation: &Invocation, unit: &Unit) {
    let (syntax, place) = (invocation.syntax(), Place::current());
    let unwrapped = (syntax == Syntax::Driver).then(|| invocation.unwrapped());
    let invocation = unwrapped.as_ref().unwrap_or(invocation);
    let relocation = place.relocation(&unit.root);
    let lasting = |argument: Argument| lasting(argument, &place, &relocation);
    let mut all = Vec::new();
    if matches!(syntax, Syntax::Compiler | Syntax::Driver) {
        let options: Vec<_> = invocation.parsed().filter_map(choosing_code).collect();
        writer.fact(fact::OPTIONS, &options.join(&b' '));
    }
    let is_by_hand =
        [".S", ".s", ".sx", ".asm"].iter().any(|it| unit.name.ends_with(it.as_bytes()));
    let was_preprocessed = match syntax {
        Syntax::Assembler => is_by_hand,
        _ => invocation.has("-fpreprocessed"),
    };
    if was_preprocessed && let Some(driver) = Invocation::of_driver() {
        let is_wanted = |it: &Argument| starts_with_any(it.text, PREPROCESSOR);
        all.extend(driver.parsed().filter(is_wanted).map(lasting));
    }
    if syntax == Syntax::Linker {
        all.push([b"-fuse-ld=", &identity::linker()[..]].concat());
    }
    let is_after_compiler = syntax == Syntax::Assembler && !is_by_hand;
    let matters = |argument: &Argument| {
        let is_passed_on = is_after_compiler && starts_with_any(argument.text, PASSED_TO_ASSEMBLER);
        !is_passed_on && is_telling(*argument, syntax)
    };
    all.extend(invocation.parsed().filter(matters).map(|argument| {
        let option = lasting(argument);
        match syntax {
            Syntax::Assembler => [b"-Wa,", &option[..]].concat(),
            Syntax::Linker => [b"-Wl,", &option[..]].concat(),
            _ => option,
        }
    }));
    writer.fact(fact::ALL_OPTIONS, &all.join(&SEPARATOR));
}

/// Whether it is an option that can change the result or its cost.
fn is_telling(Argument { text, value }: Argument, syntax: Syntax) -> bool {
    let is_in_gcc = |path: &[u8]| {
        ["/lib/gcc/", "/lib/gcc-cross/", "/lib64/gcc/", "/libexec/gcc/"]
            .iter()
            .any(|it| memmem::find(path, it.as_bytes()).is_some())
    };
    match syntax {
        _ if !matches!(text, [b'-', _, ..]) || text == b"-v" => false,
        Syntax::Compiler => !starts_with_any(text, COMPILER_PLUMBING),
        Syntax::Driver => {
            !matches!(text, b"-c" | b"-S" | b"-s")
                && !starts_with_any(text, COMPILER_PLUMBING)
                && !starts_with_any(text, CLANG_PLUMBING)
        }
        // The driver's own folders and plugin only say which compiler it is.
        Syntax::Assembler | Syntax::Linker => {
            syntax.joined_output(text).is_none()
                && !starts_with_any(without_dashes(text), BINUTILS_PLUMBING)
                && !is_in_gcc(value.map_or(text, OsStr::as_bytes))
        }
    }
}

/// In one spelling, without the build's own folders and without a definition's value.
fn lasting(Argument { text, value }: Argument, place: &Place, relocation: &Relocation) -> Vec<u8> {
    let (name, value) = match (text, value) {
        (_, Some(value)) => (text, value.as_bytes()),
        ([b'-', b'I' | b'J' | b'L', ..], _) => text.split_at(2),
        _ => {
            let joined = TAKE_PATHS
                .split_ascii_whitespace()
                .find(|it| it.len() > 2 && text.starts_with(it.as_bytes()));
            text.split_at(joined.map_or(0, |name| name.len()))
        }
    };
    let joint: &[u8] = match name {
        [] | [b'-', b'A' | b'D' | b'I' | b'J' | b'L' | b'O' | b'U' | b'l'] => b"",
        [b'-', b'-', ..] => b"=",
        _ => b" ",
    };
    let as_path = |path| place.name_path(Path::new(OsStr::from_bytes(path)));
    let option = [name, joint, value].concat();
    let find = |text: &str| memmem::find(&option, text.as_bytes());
    let option = if TAKE_PATHS.split_ascii_whitespace().any(|it| it.as_bytes() == name) {
        [name, joint, &as_path(value)].concat()
    } else if let Some(at) = find("-prefix-map=").filter(|_| option.starts_with(b"-f")) {
        // What it maps is where the tree lies.
        let to = option.rsplit(|&byte| byte == b'=').next().unwrap_or_default();
        [&option[..at], b"-prefix-map", PATH.as_bytes(), b"=", &relocation.apply(to)].concat()
    } else if let Some(at) = find("../").filter(|&at| at == 2 || b"= ".contains(&option[at - 1]))
        && !option.starts_with(b"-D")
    {
        // The way up from a build folder only says how deep that lies.
        [&option[..at], &as_path(&option[at..])].concat()
    } else {
        relocation.apply(&option)
    };
    let mut option = hide_value(&without_jobs(option));
    option.iter_mut().filter(|byte| **byte == SEPARATOR).for_each(|byte| *byte = b' ');
    option
}

/// The option as [`fact::OPTIONS`] has it, if it is one of those.
fn choosing_code(Argument { text, value }: Argument) -> Option<Vec<u8>> {
    if !starts_with_any(text, CHOOSE_CODE) || starts_with_any(text, LEAVE_CODE) {
        return None;
    }
    let joint: &[u8] = if text == b"--param" { b"=" } else { b"" };
    let mut option = without_jobs([text, joint, value.unwrap_or_default().as_bytes()].concat());
    if let Some(at) = memchr::memchr(b'=', &option).filter(|&at| option[at..].contains(&b'/')) {
        option.splice(at.., PATH.bytes());
    }
    Some(hide_value(&option))
}

/// The value of `-flto=` is only a number of jobs.
fn without_jobs(option: Vec<u8>) -> Vec<u8> {
    if option.starts_with(b"-flto=") { b"-flto".into() } else { option }
}
