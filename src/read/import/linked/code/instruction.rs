//! What an instruction does, as far as that bears on the stack and on calls. It is the same for all CPUs.

/// A CPU's own number for a register, except for these three.
pub type Register = u8;
pub const STACK: Register = 61;
/// Where a call leaves its return address.
pub const LINK: Register = 62;
/// For the value that an instruction works out on its way.
pub const SCRATCH: Register = 63;

#[derive(Clone, Copy, PartialEq)]
pub enum Term {
    Register(Register),
    Number(i64),
    Address(u64),
    Unknown,
}

/// `base + index * scale + offset`
#[derive(Clone, Copy)]
pub struct Sum {
    pub base: Term,
    pub index: Term,
    pub scale: i64,
    pub offset: i64,
}

impl Term {
    pub const ZERO: Self = Self::Number(0);

    pub fn plus(self, offset: i64) -> Sum {
        Sum { base: self, index: Self::ZERO, scale: 0, offset }
    }

    pub fn plus_times(self, index: Self, scale: i64) -> Sum {
        Sum { base: self, index, scale, offset: 0 }
    }
}

#[derive(Clone, Copy)]
pub enum Effect {
    Set(Register, Sum),
    /// With the upper part of an address, which by itself refers to nothing.
    Page(Register, u64),
    /// Replaces the 16 bits that start at this one.
    Insert(Register, i64, u32),
    Multiply(Register, Term, Term),
    And(Register, Term, i64),
    Choose(Register, Term, Term),
    /// Of so many bytes, which are negative if the sign is extended.
    Load(Register, Sum, i8),
    Store(Sum, Term),
    Compare(Term, Term),
    Forget(Register),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Flow {
    #[default]
    Next,
    /// It does nothing, and may only be there to fill a gap.
    Filler,
    Jump(Term),
    Call(Term),
    /// Unless the term is known to be some other place.
    Return(Term),
    /// To some place in the same function.
    Switch,
    Stop,
    Unread,
}

#[derive(Clone, Default)]
pub struct Instruction {
    pub address: u64,
    pub bytes: u8,
    pub is_conditional: bool,
    /// In order, and before the flow.
    pub effects: Vec<Effect>,
    pub flow: Flow,
}

impl Instruction {
    pub fn end(&self) -> u64 {
        self.address.wrapping_add(self.bytes.into())
    }

    pub fn add(&mut self, effect: Effect) {
        self.effects.push(effect);
    }

    pub fn move_stack(&mut self, bytes: i64) {
        self.add(Effect::Set(STACK, Term::Register(STACK).plus(bytes)));
    }

    pub fn branch(&mut self, target: Term) {
        (self.flow, self.is_conditional) = (Flow::Jump(target), true);
    }
}

pub trait Decoder {
    /// The instruction that `code` starts with, and any that cannot be read without it.
    fn decode(&mut self, code: &[u8], address: u64, is_thumb: bool) -> Vec<Instruction>;

    /// Whether a call leaves the register as it was.
    fn is_kept(&self, register: Register) -> bool;
}
