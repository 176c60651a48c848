//! Whether the loader gets into a program, from the start of its file. The command reads this too.

/// How much of the file to give.
pub const START_BYTES: usize = 1024;

#[cfg(target_arch = "x86_64")]
const MACHINE: usize = 62;
#[cfg(target_arch = "aarch64")]
const MACHINE: usize = 183;

/// The path of the program that runs a script.
pub fn interpreter(start: &[u8]) -> Option<&[u8]> {
    start.strip_prefix(b"#!")?.trim_ascii_start().split(u8::is_ascii_whitespace).next()
}

/// False for an ELF file that is static, 32-bit, or built for musl or for another CPU.
pub fn takes_preloads(start: &[u8]) -> bool {
    const PT_INTERP: usize = 3;
    const SEGMENT_BYTES: usize = 56;
    let number = |at: usize, bytes| {
        let bytes = start.get(at..)?.get(..bytes)?;
        Some(bytes.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    };
    let dynamic_linker = || {
        let (first, count) = (number(32, 4)?, number(56, 2)?);
        let mut segments = (0..count).map(|nth| first + nth * SEGMENT_BYTES);
        let segment = segments.find(|&at| number(at, 4) == Some(PT_INTERP))?;
        let path = start.get(number(segment + 8, 8)?..).unwrap_or_default();
        path.split(|&byte| byte == 0).next()
    };
    !start.starts_with(b"\x7fELF")
        || (number(4, 1), number(18, 2)) == (Some(2), Some(MACHINE))
            && dynamic_linker().is_some_and(|path| !path.windows(7).any(|it| it == b"ld-musl"))
}
