//! What the registers and the stack hold at one place in a function.

use super::instruction::{Effect, LINK, Register, SCRATCH, STACK, Sum, Term};
use super::value::Value;
use crate::read::import::linked::program::{Cpu, Program};

/// What x86-64 lets a function use below its stack pointer.
const RED_ZONE: i64 = 128;
/// Keeps a huge function cheap. What does not fit is unknown.
const MOST_VALUES: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Register(Register),
    Stack(i64),
}

#[derive(Clone)]
pub struct State<'a> {
    /// The stack pointer, from where it was before the call.
    pub top: i64,
    /// Whether the function has last given stack back, as it does before it ends.
    pub is_leaving: bool,
    /// Whether a loop that touches each page of a large frame has just reached its end.
    pub has_probed: bool,
    /// Whether it is in such a loop for a frame of unknown size, whose pages are no part of the fixed one.
    is_probing: bool,
    values: Vec<(Place, Value<'a>)>,
}

/// What the effects show of their function.
#[derive(Default)]
pub struct Traces {
    pub lowest: i64,
    pub is_dynamic: bool,
    /// The addresses that were used since this was last emptied.
    pub addresses: Vec<u64>,
}

impl<'a> State<'a> {
    pub fn at_entry(top: i64) -> Self {
        Self {
            top,
            is_leaving: false,
            has_probed: false,
            is_probing: false,
            values: vec![(Place::Register(LINK), Value::ReturnAddress)],
        }
    }

    fn get(&self, place: Place) -> Value<'a> {
        self.values.iter().find(|it| it.0 == place).map_or(Value::UNKNOWN, |it| it.1.clone())
    }

    fn put(&mut self, place: Place, value: Value<'a>) {
        self.values.retain(|it| it.0 != place);
        if value != Value::UNKNOWN
            && (self.values.len() < MOST_VALUES || matches!(place, Place::Register(_)))
        {
            self.values.push((place, value));
        }
    }

    pub fn value(&self, term: Term) -> Value<'a> {
        match term {
            Term::Register(STACK) => Value::Stack(self.top),
            Term::Register(register) => self.get(Place::Register(register)),
            Term::Number(number) => Value::number(number),
            Term::Address(address) => Value::address(address),
            Term::Unknown => Value::UNKNOWN,
        }
    }

    fn sum(
        &self,
        Sum { base, index, scale, offset }: Sum,
        program: &Program,
        traces: &mut Traces,
    ) -> Value<'a> {
        let start = self.value(base).plus(&Value::number(offset));
        if let (Cpu::X86, Value::Stack(offset)) = (program.cpu, &start) {
            traces.lowest = traces.lowest.min(self.top.saturating_sub(RED_ZONE).max(*offset));
        }
        let sum = match base {
            Term::Register(..STACK) if base == index => {
                self.value(base).times(scale + 1).plus(&Value::number(offset))
            }
            _ if matches!(index, Term::Register(_)) => {
                indexed(start, self.value(index), scale, matches!(base, Term::Register(_)), program)
            }
            _ => start.plus(&self.value(index).times(scale)),
        };
        noted(sum, program, traces)
    }

    pub fn apply(&mut self, effect: Effect, program: &Program<'a>, traces: &mut Traces) {
        let (register, value) = match effect {
            Effect::Set(register, sum) => (register, self.sum(sum, program, traces)),
            Effect::Page(register, address) => (register, Value::address(address)),
            Effect::Insert(register, part, shift) => {
                let whole = self
                    .value(Term::Register(register))
                    .known()
                    .map(|rest| rest & !(0xffff << shift) | part << shift);
                let whole = whole.map(|it| {
                    if program.is_movable { Value::number(it) } else { Value::address(it as u64) }
                });
                (register, noted(whole.unwrap_or(Value::UNKNOWN), program, traces))
            }
            Effect::Multiply(register, a, b) => {
                let (a, b) = (self.value(a), self.value(b));
                let product = b.known().map(|it| a.times(it)).or_else(|| Some(b.times(a.known()?)));
                (register, product.unwrap_or(Value::UNKNOWN))
            }
            Effect::And(register, term, mask) => {
                (register, self.value(term).and(mask, program.word_bytes))
            }
            Effect::Choose(register, a, b) => {
                (register, self.value(a).join(&self.value(b), program))
            }
            Effect::Load(register, place, bytes) => match self.sum(place, program, traces) {
                Value::Stack(offset) => (register, self.get(Place::Stack(offset))),
                place => (register, noted(place.load(bytes, program), program, traces)),
            },
            Effect::Store(place, term) => {
                let value = noted(self.value(term), program, traces);
                return match self.sum(place, program, traces) {
                    // A plain number is not worth its room.
                    Value::Stack(offset)
                        if matches!(value, Value::Linear { is_address: false, .. }) =>
                    {
                        self.put(Place::Stack(offset), Value::UNKNOWN)
                    }
                    Value::Stack(offset) => self.put(Place::Stack(offset), value),
                    Value::Linear { is_address: true, .. } => {}
                    _ => self.forget_variables(|_| true),
                };
            }
            Effect::Compare(a, b) => match [(a, b), (b, a)]
                .into_iter()
                .find(|it| it.0 == Term::Register(STACK))
                .map(|it| self.value(it.1))
            {
                Some(end @ Value::Stack(offset)) if offset <= self.top => {
                    self.has_probed = true;
                    (STACK, end)
                }
                Some(Value::SomewhereOnStack) => {
                    (self.is_probing, traces.is_dynamic) = (true, true);
                    return;
                }
                _ => return,
            },
            Effect::Forget(STACK) => (STACK, Value::SomewhereOnStack),
            Effect::Forget(register) => (register, Value::UNKNOWN),
        };
        match (register, narrowed(value, program)) {
            (STACK, Value::Stack(top)) if self.is_probing && top < self.top => {}
            (STACK, Value::Stack(top)) => {
                self.is_probing = false;
                (self.is_leaving, self.top) = (top > self.top, top);
                traces.lowest = traces.lowest.min(top);
            }
            (STACK, Value::SomewhereOnStack) => {
                (self.is_probing, traces.is_dynamic) = (false, true)
            }
            // It goes on with another stack, as at a reset or in `longjmp`. That still counts here.
            (STACK, _) => {}
            (_, value) => self.put(Place::Register(register), value),
        }
    }

    /// A call or a store through a pointer may change any variable, but not what the function has saved.
    pub fn forget_variables(&mut self, is_kept: impl Fn(Register) -> bool) {
        self.values.retain(|(place, value)| match *place {
            Place::Register(register) => is_kept(register),
            Place::Stack(_) => value.is_about_stack(),
        });
    }

    /// Keeps only what is true of both, and the deeper stack. Returns whether that has changed anything.
    pub fn join(&mut self, other: &Self, program: &Program) -> bool {
        let mut has_changed = other.top < self.top || other.is_leaving && !self.is_leaving;
        (self.top, self.is_leaving) =
            (self.top.min(other.top), self.is_leaving || other.is_leaving);
        self.values.retain_mut(|(place, value)| {
            let joined = value.join(&other.get(*place), program);
            has_changed |= joined != *value;
            *value = joined;
            *value != Value::UNKNOWN
        });
        has_changed
    }

    pub fn end_instruction(&mut self) {
        self.put(Place::Register(SCRATCH), Value::UNKNOWN);
    }
}

/// No comparison is followed, so a known index may be one that the code would have turned away.
fn indexed<'a>(
    start: Value<'a>,
    index: Value<'a>,
    scale: i64,
    may_swap: bool,
    program: &Program,
) -> Value<'a> {
    let sum = start.plus(&index.times(scale));
    let (table, index) = match (&start, &index) {
        (&Value::Linear { base, stride: 0, is_address: true }, _) => (base, &index),
        (_, &Value::Linear { base, stride: 0, is_address: true }) if may_swap && scale == 1 => {
            (base, &start)
        }
        _ => return sum,
    };
    let (at, end) = (program.address(table), sum.known().map(|it| program.address(it)));
    let is_inside = program.table_at(at).zip(end).is_some_and(|(table, end)| table.contains(&end));
    match index {
        Value::Like(_) if program.is_code(at) => Value::Like(table),
        Value::Linear { stride: 0, is_address: false, .. }
            if !is_inside && (scale != 1 || !program.is_code(at)) =>
        {
            Value::address(at).plus(&Value::UNKNOWN.times(scale))
        }
        _ => sum,
    }
}

fn narrowed<'a>(value: Value<'a>, program: &Program) -> Value<'a> {
    if program.word_bytes == 4 { value.narrowed() } else { value }
}

fn noted<'a>(value: Value<'a>, program: &Program, traces: &mut Traces) -> Value<'a> {
    if let Value::Linear { base, is_address: true, .. } = value {
        traces.addresses.push(program.address(base));
    }
    narrowed(value, program)
}
