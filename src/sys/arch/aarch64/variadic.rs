//! Stands in for C functions that take `...`.

/// A `va_list` of Arm's procedure call standard. It starts at a call's first argument, named or not.
#[repr(C)]
#[derive(Clone)]
pub struct Arguments {
    stack: *const u64,
    words_end: *const u8,
    floats_end: *const u8,
    /// These count up to 0, where the saved registers of that kind end.
    next_word: i32,
    next_float: i32,
}

impl Arguments {
    /// # Safety
    /// The next argument is a pointer or a whole number. The bits above a short one are undefined.
    pub unsafe fn word(&mut self) -> usize {
        let offset = self.next_word;
        self.next_word = 0.min(offset + 8);
        // SAFETY: the caller's promise.
        unsafe { self.take(self.words_end, offset) as usize }
    }

    /// # Safety
    /// The next argument is a `double`.
    pub unsafe fn float(&mut self) -> f64 {
        let offset = self.next_float;
        self.next_float = 0.min(offset + 16);
        // SAFETY: the caller's promise.
        f64::from_bits(unsafe { self.take(self.floats_end, offset) })
    }

    unsafe fn take(&mut self, registers_end: *const u8, offset: i32) -> u64 {
        // SAFETY: the entry saved the registers, and further arguments are on the stack.
        unsafe {
            if offset < 0 {
                return registers_end.offset(offset as isize).cast::<u64>().read();
            }
            self.stack = self.stack.add(1);
            self.stack.sub(1).read()
        }
    }
}

/// Defines `$name`, which may be called as any variadic function that returns nothing. It passes
/// its arguments to `$handler`, an `extern "C" fn(&mut Arguments)`.
macro_rules! entry {
    ($name:ident => $handler:path) => {
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            std::arch::naked_asm!(
                ".cfi_startproc",
                "bti c",
                // The list is at 16, the vector registers at 48, and the others at 176.
                "stp x29, x30, [sp, #-240]!",
                ".cfi_def_cfa_offset 240",
                ".cfi_offset x29, -240",
                ".cfi_offset x30, -232",
                "mov x29, sp",
                "stp q0, q1, [sp, #48]; stp q2, q3, [sp, #80]",
                "stp q4, q5, [sp, #112]; stp q6, q7, [sp, #144]",
                "stp x0, x1, [sp, #176]; stp x2, x3, [sp, #192]",
                "stp x4, x5, [sp, #208]; stp x6, x7, [sp, #224]",
                "add x0, sp, #240; stp x0, x0, [sp, #16]",
                "add x0, sp, #176; str x0, [sp, #32]",
                "mov w0, #-64; mov w1, #-128; stp w0, w1, [sp, #40]",
                "add x0, sp, #16",
                "bl {handler}",
                "ldp x29, x30, [sp], #240",
                ".cfi_def_cfa_offset 0",
                ".cfi_restore x29",
                ".cfi_restore x30",
                "ret",
                ".cfi_endproc",
                handler = sym $handler,
            )
        }
    };
}

pub(crate) use entry;
