//! What the dynamic linker calls this CPU and its 32-bit relative. Only the command compiles this file.

pub struct Cpu {
    /// What the dynamic linker puts for `$PLATFORM` in 64-bit programs, and in 32-bit ones.
    pub platforms_64: &'static [&'static str],
    pub platforms_32: &'static [&'static str],
    /// The machine and the flags in the header of a 32-bit library.
    pub machine_32: u16,
    pub flags_32: u32,
}

#[cfg(target_arch = "x86_64")]
pub const CPU: Cpu = Cpu {
    platforms_64: &["x86_64", "haswell", "xeon_phi"],
    platforms_32: &["i386", "i586", "i686"],
    machine_32: libc::EM_386,
    flags_32: 0,
};

#[cfg(target_arch = "aarch64")]
pub const CPU: Cpu = Cpu {
    platforms_64: &["aarch64"],
    platforms_32: &["v7l", "v8l"],
    machine_32: libc::EM_ARM,
    // Version 5 of the EABI, with either way of passing fractions.
    flags_32: 5 << 24,
};
