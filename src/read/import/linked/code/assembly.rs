//! Instructions as Capstone prints them. Its text is the same in every release, which its tables are not.

use capstone::{Arch, Capstone, ExtraMode, Mode};

use super::instruction::{Effect, Instruction, Register, SCRATCH, Sum, Term};

pub struct Disassembler(Capstone);

pub struct Line {
    pub address: u64,
    pub bytes: u8,
    pub name: String,
    operands: String,
}

impl Disassembler {
    pub fn new(arch: Arch, mode: Mode, extras: &[ExtraMode]) -> Self {
        Self(
            Capstone::new_raw(arch, mode, extras.iter().copied(), None)
                .expect("it is built with this CPU"),
        )
    }

    /// As many of `count` as can be read.
    pub fn lines(&self, code: &[u8], address: u64, count: usize) -> Vec<Line> {
        let line = |it: &capstone::Insn| Line {
            address: it.address(),
            bytes: it.len() as u8,
            name: it.mnemonic().unwrap_or_default().into(),
            operands: it.op_str().unwrap_or_default().into(),
        };
        self.0
            .disasm_count(code, address, count)
            .map(|all| all.iter().map(line).collect())
            .unwrap_or_default()
    }
}

impl Line {
    /// What is in brackets or braces is one operand.
    pub fn operands(&self) -> Vec<&str> {
        let mut depth = 0;
        let is_end = |character| {
            depth += i32::from("[{".contains(character)) - i32::from("]}".contains(character));
            character == ',' && depth == 0
        };
        self.operands.split(is_end).map(str::trim).filter(|it| !it.is_empty()).collect()
    }

    /// One that does nothing yet.
    pub fn instruction(&self) -> Instruction {
        Instruction { address: self.address, bytes: self.bytes, ..Instruction::default() }
    }
}

pub fn number(text: &str) -> Option<i64> {
    let text = text.trim_start_matches('#');
    let (sign, digits) = text.strip_prefix('-').map_or((1, text), |digits| (-1, digits));
    let (digits, radix) = digits.strip_prefix("0x").map_or((digits, 10), |digits| (digits, 16));
    Some((u64::from_str_radix(digits, radix).ok()? as i64).wrapping_mul(sign))
}

pub fn target(text: &str) -> Term {
    number(text).map_or(Term::Unknown, |address| Term::Address(address as u64))
}

/// The operands that Arm and AArch64 write alike. It holds the way to read a register or a number.
pub struct Operands<'a>(pub &'a dyn Fn(&str) -> Term);

impl Operands<'_> {
    /// `base`, plus or minus such a thing as `r1, lsl #2`.
    pub fn sum(&self, base: Term, sign: i64, rest: &[&str]) -> Sum {
        let (index, shift) = match rest {
            [] => return base.plus(0),
            [index] => (index, "lsl"),
            [index, shift, ..] => (index, *shift),
        };
        let (sign, index) = index.strip_prefix('-').map_or((sign, *index), |index| (-sign, index));
        let (kind, amount) = shift.split_once(' ').unwrap_or((shift, "0"));
        match number(amount)
            .filter(|it| (0..32).contains(it) && (kind == "lsl" || kind.contains("xt")))
        {
            Some(amount) => base.plus_times(self.0(index), sign << amount),
            None => base.plus_times(Term::Unknown, 1),
        }
    }

    /// Adds what `access` does with `[r0, #4]`, `[r0, #4]!` or `[r0], #4`, and any change to the base.
    pub fn access(
        &self,
        operands: &[&str],
        to: &mut Instruction,
        access: impl FnOnce(Term, &mut Instruction),
    ) {
        let Some((place, after)) = operands.split_first() else { return };
        let inside = Vec::from_iter(place.trim_matches(['[', ']', '!']).split(", "));
        let base = self.0(inside[0].split(':').next().unwrap_or_default());
        let sum = if place.starts_with('[') {
            self.sum(base, 1, &inside[1..])
        } else {
            target(place).plus(0)
        };
        to.add(Effect::Set(SCRATCH, sum));
        match base {
            Term::Register(base) if place.ends_with('!') => to.add(Effect::Set(base, sum)),
            Term::Register(own) if !after.is_empty() => {
                to.add(Effect::Set(own, self.sum(base, 1, after)))
            }
            _ => {}
        }
        access(Term::Register(SCRATCH), to);
    }

    /// `first` times the next operand, plus any after that.
    pub fn product(&self, first: Term, rest: &[&str], to: &mut Instruction) -> Sum {
        let [factor, more] =
            [0, 1].map(|place| rest.get(place).map_or(Term::ZERO, |it| self.0(it)));
        to.add(Effect::Multiply(SCRATCH, first, factor));
        more.plus_times(Term::Register(SCRATCH), 1)
    }

    pub fn register(&self, text: &str) -> Option<Register> {
        if let Term::Register(register) = self.0(text) { Some(register) } else { None }
    }

    /// Loads or stores registers that lie one after another.
    pub fn transfer(
        &self,
        is_load: bool,
        registers: &[&str],
        start: Sum,
        bytes: i8,
        to: &mut Instruction,
    ) {
        for (place, name) in (0..).zip(registers) {
            let at = Sum { offset: start.offset + place * i64::from(bytes.abs()), ..start };
            to.effects.extend(match self.register(name) {
                register if is_load => register.map(|register| Effect::Load(register, at, bytes)),
                _ => Some(Effect::Store(at, self.0(name))),
            });
        }
    }
}

/// What a load or a store moves, by the end of its name, as [`Effect::Load`] has it.
pub fn width(name: &str, whole: i8) -> i8 {
    let ends = [("sb", -1), ("sh", -2), ("sw", -4), ("b", 1), ("h", 2)];
    ends.iter().find(|it| name.ends_with(it.0)).map_or(whole, |it| it.1)
}
