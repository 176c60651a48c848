//! Stands in for C functions that take `...`.

/// Where the saved registers for whole numbers end, and where those for fractions end.
const WORDS_END: u32 = 6 * 8;
const FLOATS_END: u32 = WORDS_END + 8 * 16;

/// A `va_list` of the System V ABI. It starts at a call's first argument, named or not.
#[repr(C)]
#[derive(Clone)]
pub struct Arguments {
    next_word: u32,
    next_float: u32,
    stack: *const u64,
    registers: *const u8,
}

impl Arguments {
    /// # Safety
    /// The next argument is a pointer or a whole number. The bits above a short one are undefined.
    pub unsafe fn word(&mut self) -> usize {
        let in_register = (self.next_word < WORDS_END).then_some(self.next_word);
        self.next_word = WORDS_END.min(self.next_word + 8);
        // SAFETY: the caller's promise.
        unsafe { self.take(in_register) as usize }
    }

    /// # Safety
    /// The next argument is a `double`.
    pub unsafe fn float(&mut self) -> f64 {
        let in_register = (self.next_float < FLOATS_END).then_some(self.next_float);
        self.next_float = FLOATS_END.min(self.next_float + 16);
        // SAFETY: the caller's promise.
        f64::from_bits(unsafe { self.take(in_register) })
    }

    unsafe fn take(&mut self, in_register: Option<u32>) -> u64 {
        // SAFETY: the entry saved the registers, and further arguments are on the stack.
        unsafe {
            if let Some(offset) = in_register {
                return self.registers.add(offset as usize).cast::<u64>().read();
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
                // The list is at 0, and the registers follow at 32.
                "sub rsp, 216",
                ".cfi_adjust_cfa_offset 216",
                "mov [rsp + 32], rdi; mov [rsp + 40], rsi; mov [rsp + 48], rdx",
                "mov [rsp + 56], rcx; mov [rsp + 64], r8; mov [rsp + 72], r9",
                "movups [rsp + 80], xmm0; movups [rsp + 96], xmm1",
                "movups [rsp + 112], xmm2; movups [rsp + 128], xmm3",
                "movups [rsp + 144], xmm4; movups [rsp + 160], xmm5",
                "movups [rsp + 176], xmm6; movups [rsp + 192], xmm7",
                "mov dword ptr [rsp], 0; mov dword ptr [rsp + 4], 48",
                "lea rax, [rsp + 224]; mov [rsp + 8], rax",
                "lea rax, [rsp + 32]; mov [rsp + 16], rax",
                "mov rdi, rsp",
                "call {handler}",
                "add rsp, 216",
                ".cfi_adjust_cfa_offset -216",
                "ret",
                ".cfi_endproc",
                handler = sym $handler,
            )
        }
    };
}

pub(crate) use entry;
