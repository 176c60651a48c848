//! The names that the programs of a toolchain go by. The command and the library read this too.

pub const COMPILERS_PROPER: [&str; 6] = ["cc1", "cc1plus", "f951", "lto1", "cc1obj", "cc1objplus"];

/// Compiler caches, and programs that compile on other machines.
pub const LAUNCHERS: &str = "ccache sccache buildcache distcc icecc";
/// How the name of the library starts that holds clang's compiler, and the function that runs it.
pub const CLANG_LIBRARY: &[u8] = b"libclang-cpp";
pub const CLANG_COMPILE: &[u8] = b"_ZN5clang25ExecuteCompilerInvocationEPNS_16CompilerInstanceE";

pub fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}

pub fn is_compiler_proper(name: &[u8]) -> bool {
    COMPILERS_PROPER.iter().any(|known| known.as_bytes() == name)
}

pub fn is_launcher(name: &[u8]) -> bool {
    LAUNCHERS.as_bytes().split(|&byte| byte == b' ').any(|known| known == name)
}

/// `clang`, `clang++-19`, `aarch64-linux-android30-clang` or `armclang`.
pub fn is_clang(name: &[u8]) -> bool {
    let name = tool(name);
    name.strip_suffix(b"++").unwrap_or(name).ends_with(b"clang")
}

/// A clang, or `gcc`, `g++-12`, `gcc48` or `x86_64-w64-mingw32-gfortran-posix`. A `cc` may be any compiler.
pub fn is_driver(name: &[u8]) -> bool {
    let name = tool(name);
    let digits = name.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    matches!(name, b"cc" | b"c++" | b"xgcc" | b"xg++")
        || matches!(name.split_at(name.len() - digits).0, b"gcc" | b"g++" | b"gfortran")
        || is_clang(name)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Assembler,
    Linker,
}

/// What a program of this name may be. `foo-as` need be no assembler, so the library looks inside.
pub fn binary_tool(name: &[u8]) -> Option<Tool> {
    let name = tool(name);
    match name.strip_prefix(b"ld.").unwrap_or(name) {
        b"ld" | b"gld" | b"bfd" | b"gold" | b"lld" | b"mold" => Some(Tool::Linker),
        b"as" | b"gas" => Some(Tool::Assembler),
        _ => None,
    }
}

/// A name without its target before it, and without its version or a wrapper's suffix after it.
pub fn tool(mut name: &[u8]) -> &[u8] {
    let is_suffix = |part: &[u8]| {
        matches!(
            part,
            [b'0'..=b'9', ..] | b"posix" | b"win32" | b"new" | b"real" | b"orig" | b"bin"
        )
    };
    while let Some(at) = name.iter().rposition(|byte| b"-.".contains(byte))
        && is_suffix(&name[at + 1..])
    {
        name = &name[..at];
    }
    name.rsplit(|&byte| byte == b'-').next().unwrap_or(name)
}
