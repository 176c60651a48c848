//! RISC-V.

use capstone::{Arch, ExtraMode, Mode};

use super::assembly::{Disassembler, number};
use super::instruction::{
    Decoder, Effect, Flow, Instruction, LINK, Register, SCRATCH, STACK, Term,
};

/// In the order of their numbers.
const REGISTERS: [&str; 32] = [
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4",
    "a5", "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4",
    "t5", "t6",
];

pub struct RiscV {
    disassembler: Disassembler,
    global_pointer: Option<u64>,
    has_short_pushes: bool,
}

impl RiscV {
    pub fn new(word_bytes: u8, global_pointer: Option<u64>, has_short_pushes: bool) -> Self {
        let mode = if word_bytes == 8 { Mode::RiscV64 } else { Mode::RiscV32 };
        Self {
            disassembler: Disassembler::new(Arch::RISCV, mode, &[ExtraMode::RiscVC]),
            global_pointer,
            has_short_pushes,
        }
    }

    fn value(&self, text: &str) -> Term {
        match (text, REGISTERS.iter().position(|&it| it == text)) {
            ("zero", _) => Term::ZERO,
            ("ra", _) => Term::Register(LINK),
            ("sp", _) => Term::Register(STACK),
            ("gp", _) => self.global_pointer.map_or(Term::Unknown, Term::Address),
            (_, Some(place)) => Term::Register(place as Register),
            _ => number(text).map_or(Term::Unknown, Term::Number),
        }
    }

    fn describe(&self, name: &str, operands: &[&str], to: &mut Instruction) {
        // `8(sp)` becomes `sp, 8`.
        let parts = operands.iter().flat_map(|it| it.trim_end_matches(')').rsplit('('));
        let terms = Vec::from_iter(parts.map(|it| self.value(it)));
        let relative = |offset: i64| Term::Address(to.address.wrapping_add_signed(offset));
        let own = name.trim_start_matches("c.").trim_end_matches("sp");
        match (own, &terms[..]) {
            ("nop", _) | ("unimp", _) if to.bytes == 2 || own == "nop" => to.flow = Flow::Filler,
            ("unimp", _) => to.flow = Flow::Stop,
            ("ret" | "mret" | "sret" | "uret", _) | ("jr", [Term::Register(LINK)]) => {
                to.flow = Flow::Return(Term::Unknown)
            }
            ("j", &[Term::Number(offset)]) => to.flow = Flow::Jump(relative(offset)),
            ("jal", &[Term::Number(offset)]) => to.flow = Flow::Call(relative(offset)),
            ("jal", &[link, Term::Number(offset)]) => jump(link, relative(offset), 0, to),
            ("jr", &[base]) => jump(Term::ZERO, base, 0, to),
            ("jr", &[base, Term::Number(offset)]) => jump(Term::ZERO, base, offset, to),
            ("jalr", &[base]) => jump(Term::Register(LINK), base, 0, to),
            ("jalr", &[base, Term::Number(offset)]) => jump(Term::Register(LINK), base, offset, to),
            ("jalr", &[link, base]) => jump(link, base, 0, to),
            ("jalr", &[link, base, Term::Number(offset)]) => jump(link, base, offset, to),
            (_, [compared @ .., Term::Number(offset)]) if own.starts_with('b') => {
                to.branch(relative(*offset));
                if let &[a, b] = compared {
                    to.add(Effect::Compare(a, b));
                }
            }
            ("sb" | "sh" | "sw" | "sd" | "fsw" | "fsd", &[value, base, Term::Number(offset)]) => {
                to.add(Effect::Store(base.plus(offset), value))
            }
            ("flw" | "fld", &[_, base, Term::Number(offset)]) => {
                to.add(Effect::Set(SCRATCH, base.plus(offset)))
            }
            ("ecall" | "ebreak", _) => to.add(Effect::Forget(10)),
            // These name a register first, and only read it.
            ("csrw" | "csrs" | "csrc" | "sfence.vma", _) => {}
            (_, [Term::Register(result), rest @ ..]) => {
                let sources = if name.starts_with("c.")
                    && rest.len() == 1
                    && !["li", "lui", "mv"].contains(&own)
                {
                    &terms
                } else {
                    rest
                };
                to.add(calculate(own, *result, sources, to.address));
            }
            _ => {}
        }
    }
}

impl Decoder for RiscV {
    fn decode(&mut self, code: &[u8], address: u64, _: bool) -> Vec<Instruction> {
        let bits = code.iter().take(4).rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
        let mut instruction = Instruction {
            address,
            bytes: if bits & 3 == 3 { 4 } else { 2 },
            ..Instruction::default()
        };
        let field = |shift: u32| self.value(REGISTERS[(bits >> shift & 31) as usize]);
        match (&self.disassembler.lines(code, address, 1)[..], field(7)) {
            _ if self.has_short_pushes && bits & 0xe003 == 0xa002
                || code.len() < instruction.bytes.into() =>
            {
                instruction.flow = Flow::Unread
            }
            ([line], _) => self.describe(&line.name, &line.operands(), &mut instruction),
            // Capstone lacks the newer extensions. None of their long instructions jumps.
            _ if instruction.bytes == 2 => instruction.flow = Flow::Unread,
            (_, Term::Register(result)) if bits & 0xfe00_107f == 0x2000_0033 => {
                instruction.add(Effect::Set(
                    result,
                    field(20).plus_times(field(15), 1 << (bits >> 13 & 3)),
                ));
            }
            // The others that write a general register are in these groups.
            (_, Term::Register(result))
                if result != STACK || [0x13, 0x1b, 0x33, 0x3b].contains(&(bits & 127)) =>
            {
                instruction.add(Effect::Forget(result));
            }
            _ => {}
        }
        vec![instruction]
    }

    fn is_kept(&self, register: Register) -> bool {
        matches!(register, 8 | 9 | 18..28)
    }
}

fn jump(link: Term, base: Term, offset: i64, to: &mut Instruction) {
    let target = if offset == 0 { base } else { Term::Register(SCRATCH) };
    to.add(Effect::Set(SCRATCH, base.plus(offset)));
    to.flow = if link == Term::Register(LINK) { Flow::Call(target) } else { Flow::Jump(target) };
    // `-msave-restore` calls its helpers in this way, and they come back with more on the stack.
    if let Term::Register(link @ ..LINK) = link {
        to.add(Effect::Page(link, to.end()));
    }
}

fn calculate(name: &str, result: Register, sources: &[Term], address: u64) -> Effect {
    let upper = |bits: i64| i64::from((bits << 12) as i32);
    let loads = [("lb", -1), ("lbu", 1), ("lh", -2), ("lhu", 2), ("lw", -4), ("lwu", 4), ("ld", 8)];
    match (name, sources) {
        ("lui", &[Term::Number(bits)]) => Effect::Page(result, upper(bits) as u64),
        ("auipc", &[Term::Number(bits)]) => {
            Effect::Page(result, address.wrapping_add_signed(upper(bits)))
        }
        ("li" | "mv" | "sext.w", &[value]) => Effect::Set(result, value.plus(0)),
        ("add" | "addw" | "addi" | "addiw" | "addi16" | "addi4spn", &[a, b]) => {
            Effect::Set(result, a.plus_times(b, 1))
        }
        ("sub", &[a, b]) => Effect::Set(result, a.plus_times(b, -1)),
        ("slli", &[value, Term::Number(amount @ 0..32)]) => {
            Effect::Multiply(result, value, Term::Number(1 << amount))
        }
        ("mul", &[a, b]) => Effect::Multiply(result, a, b),
        ("andi", &[value, Term::Number(mask)]) => Effect::And(result, value, mask),
        (_, &[base, Term::Number(offset)]) => match loads.iter().find(|it| it.0 == name) {
            Some(&(_, bytes)) => Effect::Load(result, base.plus(offset), bytes),
            None => Effect::Forget(result),
        },
        _ => Effect::Forget(result),
    }
}
