//! AArch64.

use capstone::{Arch, Mode};

use super::assembly::{Disassembler, Operands, number, target, width};
use super::instruction::{Decoder, Effect, Flow, Instruction, LINK, Register, STACK, Term};

pub struct Aarch64(Disassembler);

impl Aarch64 {
    pub fn new() -> Self {
        Self(Disassembler::new(Arch::ARM64, Mode::Arm, &[]))
    }
}

impl Decoder for Aarch64 {
    fn decode(&mut self, code: &[u8], address: u64, _: bool) -> Vec<Instruction> {
        let mut instruction =
            Instruction { address, bytes: 4, flow: Flow::Unread, ..Instruction::default() };
        if let [line] = &self.0.lines(code, address, 1)[..] {
            instruction = line.instruction();
            describe(&line.name, &line.operands(), &mut instruction);
        }
        vec![instruction]
    }

    fn is_kept(&self, register: Register) -> bool {
        (19..30).contains(&register)
    }
}

fn value(text: &str) -> Term {
    match text {
        "sp" | "wsp" => Term::Register(STACK),
        "x30" | "w30" | "lr" => Term::Register(LINK),
        "fp" => Term::Register(29),
        "xzr" | "wzr" => Term::ZERO,
        _ => match text.strip_prefix(['x', 'w']) {
            Some(digits) => digits.parse().map_or(Term::Unknown, Term::Register),
            None => number(text).map_or(Term::Unknown, Term::Number),
        },
    }
}

fn describe(name: &str, operands: &[&str], to: &mut Instruction) {
    let (text, starts) =
        (Operands(&value), |list: &[&str]| list.iter().any(|it| name.starts_with(it)));
    match (name, operands) {
        ("nop", _) | ("udf", ["#0"]) => to.flow = Flow::Filler,
        ("b", [place]) => to.flow = Flow::Jump(target(place)),
        ("bl", [place]) => to.flow = Flow::Call(target(place)),
        ("br" | "braa" | "braaz" | "brab" | "brabz", [place, ..]) => {
            to.flow = Flow::Jump(value(place))
        }
        (_, [place, ..]) if starts(&["blr"]) => to.flow = Flow::Call(value(place)),
        (_, [.., place]) if starts(&["b.", "bc.", "cbz", "cbnz", "tbz", "tbnz"]) => {
            to.branch(target(place))
        }
        _ if starts(&["ret", "eret"]) => to.flow = Flow::Return(Term::Unknown),
        ("brk" | "udf", _) => to.flow = Flow::Stop,
        ("svc" | "hlt", _) => to.add(Effect::Forget(0)),
        ("cmp", [a, b]) => to.add(Effect::Compare(value(a), value(b))),
        ("cmp" | "cmn" | "ccmp" | "ccmn" | "tst", _) => {}
        _ => {
            let is_literal = starts(&["ldr"]).then_some(1);
            let Some(place) = operands.iter().position(|it| it.starts_with('[')).or(is_literal)
            else {
                return calculate(name, operands, to);
            };
            text.access(&operands[place..], to, |at, to| {
                let registers = &operands[..place];
                let whole = registers
                    .first()
                    .and_then(|it| "bhswdxq".find(it.get(..1)?))
                    .map_or(8, |it| [1, 2, 4, 4, 8, 8, 16][it]);
                let is_load = starts(&["ldr", "ldur", "ldp", "ldnp"]);
                if is_load || starts(&["str", "stur", "stp", "stnp"]) {
                    text.transfer(is_load, registers, at.plus(0), width(name, whole), to);
                } else {
                    to.effects.extend(
                        registers.iter().filter_map(|it| text.register(it)).map(Effect::Forget),
                    );
                }
            });
        }
    }
}

fn calculate(name: &str, operands: &[&str], to: &mut Instruction) {
    let text = Operands(&value);
    let Some(result) = operands.first().and_then(|it| text.register(it)) else { return };
    let [_, first, rest @ ..] = operands else { return to.add(Effect::Forget(result)) };
    let constant = rest.first().and_then(|it| number(it.trim_start_matches("lsl ")));
    let effect = match (name, value(first), constant) {
        ("adrp", Term::Number(page), _) => Effect::Page(result, page as u64),
        ("adr", ..) => Effect::Set(result, target(first).plus(0)),
        ("mov" | "movz" | "sxtw" | "uxtw", ..) => {
            Effect::Set(result, text.sum(Term::ZERO, 1, &operands[1..]))
        }
        ("movk", Term::Number(part), shift) => {
            Effect::Insert(result, part, shift.unwrap_or(0) as u32)
        }
        ("add" | "adds", first, _) => Effect::Set(result, text.sum(first, 1, rest)),
        ("sub" | "subs", first, _) => Effect::Set(result, text.sum(first, -1, rest)),
        ("lsl" | "sbfiz" | "ubfiz", first, Some(amount @ 0..32)) => {
            Effect::Multiply(result, first, Term::Number(1 << amount))
        }
        ("and", first, Some(mask)) => Effect::And(result, first, mask),
        ("csel", first, _) => Effect::Choose(result, first, value(rest[0])),
        ("mul" | "smull" | "umull" | "madd" | "smaddl" | "umaddl", first, _) => {
            Effect::Set(result, text.product(first, rest, to))
        }
        // A vector's length is not known, so the stack pointer is not either.
        ("addvl" | "addpl", first, _) => Effect::Set(result, first.plus_times(Term::Unknown, 1)),
        _ => Effect::Forget(result),
    };
    to.add(effect);
}
