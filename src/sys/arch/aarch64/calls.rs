//! Passes on a call of any signature. Only x16 and x17 are changed, as by any linker's veneer.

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
            "bti c",
            "adrp x17, :got:{export}",
            "ldr x17, [x17, :got_lo12:{export}]",
            "ldr x16, [x17]",
            "br x16",
            ".subsection 0",
            export = sym $export,
        )
    };
}

pub(crate) use jump_through;

/// 1 if the vector registers are NEON's, more if they are SVE's, and 0 until known.
static VECTOR_KIND: AtomicU32 = AtomicU32::new(0);

/// Entered from [`jump_through`] with any function's arguments, which it must not disturb. A
/// function that takes vectors also keeps vector registers 8 to 23, and predicates, for its caller.
#[unsafe(naked)]
pub unsafe extern "C" fn resolve_and_jump<T: Resolve>() {
    std::arch::naked_asm!(
        ".arch_extension sve",
        "bti c",
        "stp x29, x30, [sp, #-112]!; mov x29, sp",
        "stp x0, x1, [sp, #16]; stp x2, x3, [sp, #32]; stp x4, x5, [sp, #48]",
        "stp x6, x7, [sp, #64]; stp x8, x18, [sp, #80]; str x19, [sp, #96]",
        "adrp x0, :got:{kind}; ldr x0, [x0, :got_lo12:{kind}]",
        "ldr w19, [x0]; cbnz w19, 2f",
        // Linux answers for this register. Asking the C library could change the vectors.
        "mrs x19, ID_AA64PFR0_EL1; ubfx x19, x19, #32, #4",
        "add w19, w19, #1; str w19, [x0]",
        "2: cmp w19, #1; b.ne 3f",
        "sub sp, sp, #24 * 16",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23",
        "str q\\n, [sp, #\\n * 16]",
        ".endr",
        "b 4f",
        // A predicate is an eighth as long as a vector.
        "3: addvl sp, sp, #-26",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23",
        "str z\\n, [sp, #\\n, mul vl]",
        ".endr",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
        "str p\\n, [sp, #24 * 8 + \\n, mul vl]",
        ".endr",
        "4: mov x0, x17; mov x1, x30",
        "bl {resolve}",
        "mov x16, x0",
        "cmp w19, #1; b.ne 5f",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23",
        "ldr q\\n, [sp, #\\n * 16]",
        ".endr",
        "b 6f",
        "5:",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23",
        "ldr z\\n, [sp, #\\n, mul vl]",
        ".endr",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15",
        "ldr p\\n, [sp, #24 * 8 + \\n, mul vl]",
        ".endr",
        "6: mov sp, x29",
        "ldp x0, x1, [sp, #16]; ldp x2, x3, [sp, #32]; ldp x4, x5, [sp, #48]",
        "ldp x6, x7, [sp, #64]; ldp x8, x18, [sp, #80]; ldr x19, [sp, #96]",
        "ldp x29, x30, [sp], #112",
        "br x16",
        ".arch_extension nosve",
        kind = sym VECTOR_KIND,
        resolve = sym T::resolve,
    )
}
