//! The bodies of the loader's naked functions. Only the loader compiles this file.

/// Calls `$then(first, list)`, where `list` points to all the other arguments of a variadic call
/// that passes only pointers. Those in registers are stored just below those on the stack.
#[cfg(target_arch = "x86_64")]
macro_rules! with_argument_list {
    ($then:path) => {
        core::arch::naked_asm!(
            "pop rax; push r9; push r8; push rcx; push rdx; push rsi",
            "mov rsi, rsp; push rax",
            "call {then}",
            "pop rcx; add rsp, 40; push rcx; ret",
            then = sym $then,
        )
    };
}

#[cfg(target_arch = "aarch64")]
macro_rules! with_argument_list {
    ($then:path) => {
        core::arch::naked_asm!(
            "bti c",
            "stp x29, x30, [sp, #-80]!; mov x29, sp",
            "stp x0, x1, [sp, #16]; stp x2, x3, [sp, #32]; stp x4, x5, [sp, #48]; stp x6, x7, [sp, #64]",
            "add x1, sp, #24",
            "bl {then}",
            "ldp x29, x30, [sp], #80; ret",
            then = sym $then,
        )
    };
}

/// Jumps to the address that `$choose(first, second)` returns, with those two arguments and with
/// the caller's own return address.
#[cfg(target_arch = "x86_64")]
macro_rules! jump_to_choice {
    ($choose:path) => {
        core::arch::naked_asm!(
            "push rdi; push rsi; push rax",
            "call {choose}",
            "pop rcx; pop rsi; pop rdi; jmp rax",
            choose = sym $choose,
        )
    };
}

#[cfg(target_arch = "aarch64")]
macro_rules! jump_to_choice {
    ($choose:path) => {
        core::arch::naked_asm!(
            "bti c",
            "stp x29, x30, [sp, #-32]!; mov x29, sp; stp x0, x1, [sp, #16]",
            "bl {choose}",
            "mov x16, x0; ldp x0, x1, [sp, #16]; ldp x29, x30, [sp], #32; br x16",
            choose = sym $choose,
        )
    };
}
