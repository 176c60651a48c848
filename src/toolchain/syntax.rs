//! Which options take the next word as their value. Each kind of program has its own: `-MD` does
//! for a compiler proper and not for its driver, and `-D` does not for an assembler.
//!
//! A list is one string, since each pointer in the library costs every process that loads it.

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Driver,
    Compiler,
    Assembler,
    Linker,
}

/// Those of every front end and target, which the driver knows too.
const GCC: &str = "
    -A -B -D -F -G -Hd -Hf -I -J -L -MF -MQ -MT -R -T -Tbss -Tdata -Ttext -U -Xassembler -Xf
    -Xlinker -Xpreprocessor -aux-info -auxbase -auxbase-strip -dumpbase -dumpbase-ext -dumpdir -e
    -fintrinsic-modules-path -gnatO -h -idirafter -iframework -imacros -imultiarch -imultilib
    -include -iprefix -iquote -isysroot -isystem -iwithprefix -iwithprefixbefore -l -o -rpath -specs
    -u -wrapper -x -z --dump --dumpbase --dumpbase-ext --dumpdir --embed-dir --embed-directory
    --entry --for-assembler --for-linker --force-link --library-directory --output-pch --output-pch=
    --param --prefix --print-file-name --print-prog-name --specs --std --sysroot";
/// Those of clang's driver, and those of its compiler and assembler whose values may name files.
const CLANG: &str = "
    -MJ -Xanalyzer -Xarch_device -Xarch_host -Xclang -Xcuda-fatbinary -Xcuda-ptxas -Xopenmp-target
    -arch -ccc-install-dir -cxx-isystem -defsym -dependency-dot -dependency-file -dwarf-debug-flags
    -dwarf-debug-producer -fdebug-compilation-dir -filetype -framework -gcc-toolchain -include-pch
    -isystem-after -ivfsoverlay -iwithsysroot -main-file-name -mllvm -mrelocation-model
    -mthread-model -opt-record-file -record-command-line -resource-dir -serialize-diagnostics
    -split-dwarf-file -split-dwarf-output -stack-usage-file -target -triple -working-directory
    --config --defsym --serialize-diagnostics";
/// The driver takes these alone, and adds the file's name when it passes them on.
const COMPILER_ONLY: &str = "-MD -MMD";

#[rustfmt::skip]
const GCC_ALIASES: &[(&str, &str)] = &[
    ("--assemble", "-S"), ("--assert", "-A"), ("--compile", "-c"), ("--define-macro", "-D"),
    ("--dependencies", "-M"), ("--imacros", "-imacros"), ("--include", "-include"),
    ("--include-directory", "-I"), ("--include-directory-after", "-idirafter"),
    ("--include-prefix", "-iprefix"), ("--include-with-prefix", "-iwithprefix"),
    ("--include-with-prefix-after", "-iwithprefix"),
    ("--include-with-prefix-before", "-iwithprefixbefore"), ("--language", "-x"), ("--output", "-o"),
    ("--preprocess", "-E"), ("--undefine-macro", "-U"), ("--user-dependencies", "-MM"),
    ("--write-dependencies", "-MD"), ("--write-user-dependencies", "-MMD"),
];

/// Without their dashes, since binutils take a long option with one or with two.
const ASSEMBLER: &str = "
    A G I MD Q o debug-prefix-map defsym elf-stt-common emulation gdwarf-cie-version
    generate-missing-build-notes hash-size itbl listing-cont-lines listing-lhs-width
    listing-lhs-width2 listing-rhs-width march mcpu mtune multibyte-handling size-check";
/// Likewise, of GNU ld, gold, lld and mold together.
const LINKER: &str = "
    A C F I L Map O P R T Tbss Tdata Tldata-segment Trodata-segment Ttext Ttext-segment Y a b c dT e
    f h l m o u y z architecture assert audit auxiliary base_file call-graph-ordering-file chroot
    compress-debug-sections default-script defsym depaudit dependency-file directory dynamic-linker
    dynamic-list entry error-handling-script error-limit exclude-libs exclude-symbols
    export-dynamic-symbol export-dynamic-symbol-list file-alignment filter fini format gpsize
    hash-size hash-style heap icf icf-iterations ignore-unresolved-symbol image-base init
    just-symbols keep-unique library library-path major-image-version major-os-version
    major-subsystem-version minor-image-version minor-os-version minor-subsystem-version mllvm
    mri-script oformat opt-remarks-filename opt-remarks-format opt-remarks-passes optimize
    orphan-handling out-implib output output-def plugin plugin-opt print-symbol-counts reproduce
    require-defined retain-symbols-file rosegment-gap rpath rpath-link script section-alignment
    section-ordering-file section-start soname sort-section spare-dynamic-tags
    split-stack-adjust-size stack stub-group-size subsystem symbol-ordering-file sysroot task-link
    thread-count trace-symbol undefined undefined-glob unresolved-symbols version-exports-section
    version-script wrap";

impl Syntax {
    pub fn takes_value(self, option: &[u8]) -> bool {
        let is_among =
            |names: &str, name| names.split_ascii_whitespace().any(|it| it.as_bytes() == name);
        match self {
            _ if !option.starts_with(b"-") => false,
            Self::Assembler => is_among(ASSEMBLER, without_dashes(option)),
            Self::Linker => is_among(LINKER, without_dashes(option)),
            // Most arguments are long `-W`, `-I`, `-D` and `-m` options, which need no search.
            _ if option.len() > 2 && matches!(option[1], b'W' | b'I' | b'D') => false,
            _ if option.contains(&b'=') && !option.ends_with(b"=") => false,
            Self::Driver => is_among(GCC, option) || is_among(CLANG, option),
            Self::Compiler if option.starts_with(b"-m") => false,
            Self::Compiler => is_among(GCC, option) || is_among(COMPILER_ONLY, option),
        }
    }

    /// The usual name of an option that is spelt in another way, and any value after its `=`.
    pub fn usual_name(self, option: &[u8]) -> Option<(&'static str, Option<&[u8]>)> {
        let mut parts = option.splitn(2, |&byte| byte == b'=');
        let (name, value) = (parts.next()?, parts.next());
        // A long option may be cut short, which must not let a definition pass for something else.
        let abbreviates = |long: &str, least| {
            let name = without_dashes(name);
            option.starts_with(b"-") && name.len() >= least && long.as_bytes().starts_with(name)
        };
        let usual = match self {
            Self::Assembler | Self::Linker if abbreviates("defsym", 3) => "--defsym",
            Self::Linker if name == b"--output" => "-o",
            Self::Assembler | Self::Linker => return None,
            _ if !name.starts_with(b"--") => return None,
            _ if abbreviates("define-macro", 3) => "-D",
            _ if abbreviates("assert", 5) => "-A",
            _ => GCC_ALIASES.iter().find(|alias| alias.0.as_bytes() == name)?.1,
        };
        Some((usual, value))
    }

    /// The file of an `-o` that has it in the same word.
    pub fn joined_output(self, option: &[u8]) -> Option<&[u8]> {
        // A linker takes these with one dash. Its other long options that start with o need two.
        let others = ["rphan-handling", "ut-implib", "ptimize"];
        let is_other = |rest: &[u8]| others.iter().any(|it| rest.starts_with(it.as_bytes()));
        option.strip_prefix(b"-o").filter(|rest| self != Self::Linker || !is_other(rest))
    }
}

pub fn without_dashes(option: &[u8]) -> &[u8] {
    option.strip_prefix(b"--").or(option.strip_prefix(b"-")).unwrap_or(option)
}
