//! Passes on a call of any signature.

use std::sync::atomic::AtomicU32;

use crate::sys::arch::Resolve;

/// The body of a naked function that jumps through a static that is [`Resolve`].
///
/// The code lies just past the function's end, so that the symbol's size is 0. The dynamic linker would
/// copy that many bytes into a program's variable of the same name, and warn if they did not fit.
macro_rules! jump_through {
    ($export:path) => {
        std::arch::naked_asm!(
            ".subsection 1",
            "mov r11, qword ptr [rip + {export}@GOTPCREL]",
            "jmp qword ptr [r11]",
            ".subsection 0",
            export = sym $export,
        )
    };
}

pub(crate) use jump_through;

/// The bytes that the vector registers take on the stack: 512 without `xsave`, and 0 until known.
static VECTOR_BYTES: AtomicU32 = AtomicU32::new(0);

/// Entered from [`jump_through`] with any function's arguments, which it must not disturb.
#[unsafe(naked)]
pub unsafe extern "C" fn resolve_and_jump<T: Resolve>() {
    std::arch::naked_asm!(
        "push rbp; mov rbp, rsp",
        "push rax; push rbx; push rcx; push rdx; push rsi; push rdi; push r8; push r9; push r10",
        "mov r10, qword ptr [rip + {bytes}@GOTPCREL]",
        "mov ebx, [r10]; test ebx, ebx; jnz 3f",
        // Has the system enabled xsave? If so, where does AVX-512's part of its area end?
        "mov eax, 1; cpuid",
        "mov ebx, 512; bt ecx, 27; jnc 2f",
        "mov eax, 13; mov ecx, 6; cpuid",
        "add ebx, eax; mov eax, {avx_end}; cmp ebx, eax; cmovb ebx, eax",
        "2: mov [r10], ebx",
        "3: sub rsp, rbx; and rsp, -64",
        "cmp ebx, 512; jne 4f",
        "fxsave [rsp]; jmp 5f",
        // xsave leaves most of its header as it was, and xrstor insists on zeroes there.
        "4: xor edx, edx",
        ".irp word, 0, 8, 16, 24, 32, 40, 48, 56",
        "mov [rsp + 512 + \\word], rdx",
        ".endr",
        "mov eax, {vectors}; xsave [rsp]",
        "5: mov rdi, r11; mov rsi, [rbp + 8]",
        "call {resolve}",
        "mov r11, rax",
        "cmp ebx, 512; jne 6f",
        "fxrstor [rsp]; jmp 7f",
        "6: mov eax, {vectors}; xor edx, edx; xrstor [rsp]",
        "7: lea rsp, [rbp - 9 * 8]",
        "pop r10; pop r9; pop r8; pop rdi; pop rsi; pop rdx; pop rcx; pop rbx; pop rax; pop rbp",
        "jmp r11",
        bytes = sym VECTOR_BYTES,
        avx_end = const 832,
        // The xmm registers, and the upper parts of their ymm and zmm forms.
        vectors = const 1 << 1 | 1 << 2 | 1 << 6,
        resolve = sym T::resolve,
    )
}
