//! Arm and Thumb.

use capstone::{Arch, ExtraMode, Mode};

use super::assembly::{Disassembler, Line, Operands, number, target, width};
use super::instruction::{
    Decoder, Effect, Flow, Instruction, LINK, Register, SCRATCH, STACK, Term,
};

/// As a destination. Reading it gives an address.
const COUNTER: Register = 15;
const CONDITIONS: [&str; 14] =
    ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le"];

pub struct Arm {
    arm: [Disassembler; 2],
    thumb: [Disassembler; 3],
}

impl Arm {
    pub fn new() -> Self {
        // Each version of the architecture has instructions that the others lack.
        let new = |mode, extras| Disassembler::new(Arch::ARM, mode, extras);
        let (plain, eight, small) =
            (&[][..], &[ExtraMode::V8][..], &[ExtraMode::MClass, ExtraMode::V8][..]);
        Self {
            arm: [plain, eight].map(|it| new(Mode::Arm, it)),
            thumb: [plain, small, eight].map(|it| new(Mode::Thumb, it)),
        }
    }
}

impl Decoder for Arm {
    fn decode(&mut self, code: &[u8], address: u64, is_thumb: bool) -> Vec<Instruction> {
        // `it` makes up to four instructions after it conditional.
        let count = match code {
            [mask, 0xbf, ..] if is_thumb && mask & 15 != 0 => 5 - mask.trailing_zeros() as usize,
            _ => 1,
        };
        let versions = if is_thumb { &self.thumb[..] } else { &self.arm };
        let Some(lines) =
            versions.iter().map(|it| it.lines(code, address, count)).find(|it| it.len() == count)
        else {
            return vec![Instruction {
                address,
                bytes: if is_thumb { 2 } else { 4 },
                flow: Flow::Unread,
                ..Instruction::default()
            }];
        };
        let read = |line: &Line| {
            let name = line.name.split('.').next().unwrap_or_default();
            let plain = CONDITIONS.iter().find_map(|it| name.strip_suffix(it));
            let may_be_conditional = if is_thumb {
                line.address > address || plain == Some("b")
            } else {
                code[3] < 0xe0
            };
            let plain = plain.filter(|_| may_be_conditional);
            let mut instruction =
                Instruction { is_conditional: plain.is_some(), ..line.instruction() };
            describe(plain.unwrap_or(name), &line.operands(), is_thumb, &mut instruction);
            instruction
        };
        lines.iter().map(read).collect()
    }

    fn is_kept(&self, register: Register) -> bool {
        (4..12).contains(&register)
    }
}

fn register(name: &str) -> Option<Register> {
    let named = [
        ("sb", 9),
        ("sl", 10),
        ("fp", 11),
        ("ip", 12),
        ("sp", STACK),
        ("lr", LINK),
        ("pc", COUNTER),
    ];
    named
        .iter()
        .find(|it| it.0 == name)
        .map(|it| it.1)
        .or_else(|| name.strip_prefix('r')?.parse().ok())
}

fn describe(name: &str, operands: &[&str], is_thumb: bool, to: &mut Instruction) {
    let counter = to.address + if is_thumb { 4 } else { 8 };
    let counter = if operands.last() == Some(&"pc") { counter } else { counter & !3 };
    let value = |text: &str| match register(text) {
        Some(COUNTER) => Term::Address(counter),
        Some(register) => Term::Register(register),
        None => number(text).map_or(Term::Unknown, |it| Term::Number((it as i32).into())),
    };
    let aim = |text: &str| register(text).map_or(target(text), |_| value(text));
    let starts = |list: &[&str]| list.iter().any(|it| name.starts_with(it));
    match (name, operands) {
        ("nop", _) | ("mov", ["r8", "r8"] | ["r0", "r0"]) | ("movs", ["r0", "r0"]) => {
            to.flow = Flow::Filler
        }
        ("bx" | "bxns", ["lr"]) => to.flow = Flow::Return(Term::Unknown),
        ("b" | "bx" | "bxns", [place]) => to.flow = Flow::Jump(aim(place)),
        ("bl" | "blx" | "blxns", [place]) => to.flow = Flow::Call(aim(place)),
        ("cbz" | "cbnz", [_, place]) => to.branch(aim(place)),
        ("tbb" | "tbh", _) => to.flow = Flow::Switch,
        ("udf" | "trap" | "eret", _) => to.flow = Flow::Stop,
        ("svc" | "bkpt", _) => to.add(Effect::Forget(0)),
        ("cmp", [a, b]) => to.add(Effect::Compare(value(a), value(b))),
        ("cmp" | "cmn" | "tst" | "teq", _) => {}
        ("push" | "vpush", [list]) => transfer_many("stmdb", "sp!", list, &value, to),
        ("pop" | "vpop", [list]) => transfer_many("ldm", "sp!", list, &value, to),
        (_, [base, list]) if list.starts_with('{') => {
            transfer_many(name.trim_start_matches(['v', 'f']), base, list, &value, to)
        }
        _ if starts(&["rfe"]) => to.flow = Flow::Stop,
        _ if starts(&["srs"]) => to.move_stack(-8),
        _ => match operands.iter().position(|it| it.starts_with('[')) {
            Some(place) => Operands(&value).access(&operands[place..], to, |at, to| {
                let registers = &operands[..place];
                if starts(&["strex", "stlex", "swp"]) {
                    to.effects.extend(register(registers[0]).map(Effect::Forget));
                }
                transfer(name.starts_with("ld"), registers, at.plus(0), width(name, 4), &value, to);
            }),
            None => calculate(name, operands, &value, to),
        },
    }
    let sets_counter = |effect: &Effect| {
        matches!(
            effect,
            Effect::Set(COUNTER, _) | Effect::Load(COUNTER, ..) | Effect::Forget(COUNTER)
        )
    };
    if to.effects.iter().any(sets_counter) {
        let is_return = name == "pop"
            || operands.iter().any(|it| ["lr", "sp", "sp!", "fp", "[sp]"].contains(it));
        to.flow = if is_return { Flow::Return } else { Flow::Jump }(Term::Register(COUNTER));
    }
}

fn transfer(
    is_load: bool,
    registers: &[&str],
    start: super::instruction::Sum,
    bytes: i8,
    value: &dyn Fn(&str) -> Term,
    to: &mut Instruction,
) {
    let destination = |name: &str| register(name).map_or(Term::Unknown, Term::Register);
    Operands(if is_load { &destination } else { value })
        .transfer(is_load, registers, start, bytes, to);
}

/// `ldm` and `stm`, which go up from their base unless their name says `d`.
fn transfer_many(
    name: &str,
    base: &str,
    list: &str,
    value: &dyn Fn(&str) -> Term,
    to: &mut Instruction,
) {
    let registers = Vec::from_iter(list.trim_matches(['{', '}', ' ', '^']).split(", "));
    let each = if registers[0].starts_with('d') { 8 } else { 4 };
    let (bytes, order) = (i64::from(each) * registers.len() as i64, name.get(3..5).unwrap_or("ia"));
    let step = if order.starts_with('d') { -bytes } else { bytes };
    let first = step.min(0) + if ["ib", "da"].contains(&order) { 4 } else { 0 };
    let own = base.trim_end_matches('!');
    to.add(Effect::Set(SCRATCH, value(own).plus(first)));
    to.effects.extend(
        register(own).filter(|_| own != base).map(|it| Effect::Set(it, value(own).plus(step))),
    );
    transfer(name.starts_with("ld"), &registers, Term::Register(SCRATCH).plus(0), each, value, to);
}

fn calculate(name: &str, operands: &[&str], value: &dyn Fn(&str) -> Term, to: &mut Instruction) {
    let Some(result) = operands.first().and_then(|it| register(it)) else { return };
    let (text, constant) =
        (Operands(value), operands.last().and_then(|it| number(it)).map(|it| i64::from(it as i32)));
    // With two operands, the first is also the result.
    let sources = &operands[usize::from(operands.len() > 2)..];
    let (first, rest) = (value(sources[0]), &sources[1..]);
    let effect = match (name.trim_end_matches(['s', 'w']), constant) {
        ("mov", _) => Effect::Set(result, text.sum(Term::ZERO, 1, &operands[1..])),
        ("mvn", Some(number)) => Effect::Set(result, Term::ZERO.plus(!number)),
        ("movt", Some(number)) => Effect::Insert(result, number, 16),
        ("adr", Some(offset)) => Effect::Set(result, value("pc").plus(offset)),
        // Arm may write a constant as a byte and its rotation.
        ("add" | "sub", Some(turn)) if rest.len() == 2 => {
            let number = number(rest[0]).map_or(0, |it| (it as u32).rotate_right(turn as u32));
            Effect::Set(
                result,
                first.plus_times(
                    Term::Number(number.into()),
                    if name.starts_with('a') { 1 } else { -1 },
                ),
            )
        }
        ("add", _) => Effect::Set(result, text.sum(first, 1, rest)),
        ("sub", _) => Effect::Set(result, text.sum(first, -1, rest)),
        ("rsb", Some(number)) => Effect::Set(result, Term::Number(number).plus_times(first, -1)),
        ("lsl", Some(amount @ 0..32)) => Effect::Multiply(result, first, Term::Number(1 << amount)),
        ("and", Some(mask)) => Effect::And(result, first, mask),
        ("bic", Some(mask)) => Effect::And(result, first, !mask),
        ("mul" | "mla", _) if !rest.is_empty() => {
            Effect::Set(result, text.product(first, rest, to))
        }
        _ => {
            let has_two_results = name.starts_with("vmov")
                || ["mull", "mlal", "maal", "mlsl"].iter().any(|it| name.contains(it));
            to.effects.extend(
                operands
                    .get(1)
                    .and_then(|it| register(it))
                    .filter(|_| has_two_results)
                    .map(Effect::Forget),
            );
            Effect::Forget(result)
        }
    };
    to.add(effect);
}
