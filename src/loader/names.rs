//! The names that the programs of a GCC toolchain go by. The command and the library read this too.

pub const COMPILERS_PROPER: [&str; 6] = ["cc1", "cc1plus", "f951", "lto1", "cc1obj", "cc1objplus"];

pub fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}

pub fn is_compiler_proper(name: &[u8]) -> bool {
    COMPILERS_PROPER.iter().any(|known| known.as_bytes() == name)
}

/// `gcc`, `g++-12` or `x86_64-w64-mingw32-gfortran-posix`.
pub fn is_driver(name: &[u8]) -> bool {
    matches!(tool(name), b"gcc" | b"g++" | b"gfortran" | b"cc" | b"c++" | b"xgcc" | b"xg++")
}

#[derive(Clone, Copy, PartialEq)]
pub enum Tool {
    Assembler,
    Linker,
}

pub fn binary_tool(name: &[u8]) -> Option<Tool> {
    let name = tool(name);
    match name.strip_prefix(b"ld.").unwrap_or(name) {
        b"ld" | b"bfd" | b"gold" | b"lld" | b"mold" => Some(Tool::Linker),
        b"as" => Some(Tool::Assembler),
        _ => None,
    }
}

/// A name without its target before it and its version after it.
pub fn tool(name: &[u8]) -> &[u8] {
    let is_version = |part: &[u8]| matches!(part, [b'0'..=b'9', ..] | b"posix" | b"win32");
    name.rsplit(|&byte| byte == b'-').find(|part| !is_version(part)).unwrap_or(name)
}
