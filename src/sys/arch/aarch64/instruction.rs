//! Decodes loads of static variables, which take several instructions, and the branches on them.

use super::program;

pub const BTI_C: u32 = 0xd503_245f;
const NOP: u32 = 0xd503_201f;
const RET: u32 = 0xd65f_03c0;

#[derive(Clone, Copy)]
pub enum Instruction {
    Nothing,
    /// `adr` or `adrp`.
    Address {
        to: usize,
        address: usize,
    },
    Add {
        to: usize,
        from: usize,
        amount: usize,
    },
    Load {
        to: usize,
        base: usize,
        offset: usize,
        bytes: usize,
    },
    /// A branch on one bit of a register, or on all 64.
    Test {
        register: usize,
        bit: Option<u32>,
        if_set: usize,
        if_clear: usize,
    },
    Jump(usize),
    Return,
    OtherBranch,
    /// It may change these registers.
    Other([usize; 2]),
}

impl Instruction {
    pub fn decode(bytes: [u8; 4], at: usize) -> Self {
        let word = u32::from_le_bytes(bytes);
        let field = |low: u32, bits: u32| (word >> low & ((1 << bits) - 1)) as usize;
        let signed =
            |low: u32, bits: u32| ((word << (32 - low - bits)) as i32 >> (32 - bits)) as isize;
        let target = |low, bits| at.wrapping_add_signed(4 * signed(low, bits));
        let test = |bit, taken| {
            let (if_set, if_clear) =
                if field(24, 1) == 1 { (taken, at + 4) } else { (at + 4, taken) };
            Self::Test { register: field(0, 5), bit, if_set, if_clear }
        };
        let is = |mask: u32, bits: u32| word & mask == bits;
        let (to, from) = (field(0, 5), field(5, 5));
        match word {
            NOP | BTI_C => Self::Nothing,
            RET => Self::Return,
            _ if is(0x1f00_0000, 0x1000_0000) => {
                let shift = 12 * field(31, 1);
                let distance = signed(5, 19) << 2 | field(29, 2) as isize;
                Self::Address { to, address: (at >> shift).wrapping_add_signed(distance) << shift }
            }
            _ if is(0xff80_0000, 0x9100_0000) => {
                Self::Add { to, from, amount: field(10, 12) << (12 * field(22, 1)) }
            }
            _ if is(0x3fc0_0000, 0x3940_0000) => {
                let bytes = 1 << field(30, 2);
                Self::Load { to, base: from, offset: field(10, 12) * bytes, bytes }
            }
            _ if is(0xfe00_0000, 0x3600_0000) => test(Some(field(19, 5) as u32), target(5, 14)),
            _ if is(0xfe00_0000, 0xb400_0000) => test(None, target(5, 19)),
            _ if is(0xfc00_0000, 0x1400_0000) => Self::Jump(target(0, 26)),
            // Hints, such as the signing of a return address, share their group with branches.
            _ if is(0xffff_f01f, NOP) => Self::Other([30; 2]),
            _ if is(0x1c00_0000, 0x1400_0000) => Self::OtherBranch,
            // `ldp`
            _ if is(0x3e40_0000, 0x2840_0000) => Self::Other([to, field(10, 5)]),
            _ => Self::Other([to; 2]),
        }
    }
}

#[derive(Clone, Copy, Default)]
pub enum Value {
    #[default]
    Unknown,
    Address(usize),
    Loaded {
        address: usize,
        bytes: usize,
    },
}

/// What is known of each register.
#[derive(Default)]
pub struct Values([Value; 32]);

impl Values {
    pub fn of(&self, register: usize) -> Value {
        self.0[register]
    }

    /// Returns the register that the instruction changes, if any, and its new value.
    pub fn run(&mut self, instruction: Instruction) -> Option<(usize, Value)> {
        let (register, value) = match instruction {
            Instruction::Address { to, address } => (to, Some(Value::Address(address))),
            Instruction::Add { to, from, amount } => {
                (to, self.address(from, amount).map(Value::Address))
            }
            Instruction::Load { to, base, offset, bytes } => {
                (to, self.address(base, offset).map(|address| Value::Loaded { address, bytes }))
            }
            Instruction::Other([first, second]) => {
                self.0[second] = Value::Unknown;
                (first, None)
            }
            _ => return None,
        };
        self.0[register] = value.unwrap_or_default();
        Some((register, self.0[register]))
    }

    fn address(&self, register: usize, offset: usize) -> Option<usize> {
        let base = match self.0[register] {
            Value::Address(address) => address,
            // A position-independent program finds its variables in the global offset table.
            Value::Loaded { address, bytes: 8 } => program::sealed_word(address)?,
            _ => return None,
        };
        Some(base.wrapping_add(offset))
    }
}
