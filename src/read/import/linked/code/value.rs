//! What is known of a number without running the program.

use std::rc::Rc;

use crate::read::import::linked::program::{Program, Slot};

/// A call that can reach more functions than this is as good as unknown.
const MOST_CHOICES: usize = 4096;
/// A field is no further into an element of a table.
const MOST_FIELD_OFFSET: u64 = 256;

#[derive(Clone, PartialEq)]
pub enum Value<'a> {
    /// `base` and any multiple of `stride`. With no stride it is known.
    Linear {
        base: i64,
        stride: u32,
        is_address: bool,
    },
    /// So far from where the stack pointer was before the function was called.
    Stack(i64),
    SomewhereOnStack,
    ReturnAddress,
    /// A pointer from a constant table, or one of a few functions. It may also be null.
    OneOf(Rc<[Slot<'a>]>),
    /// An entry of a table whose length is not known, as that of a `switch`. This is the first.
    Like(i64),
}

use Value::*;

impl<'a> Value<'a> {
    pub const UNKNOWN: Self = Linear { base: 0, stride: 1, is_address: false };

    pub fn number(base: i64) -> Self {
        Linear { base, stride: 0, is_address: false }
    }

    pub fn address(address: u64) -> Self {
        Linear { base: address as i64, stride: 0, is_address: true }
    }

    fn linear(base: i64, stride: u64, is_address: bool) -> Self {
        match u32::try_from(stride).unwrap_or(1) {
            1 if !is_address => Self::UNKNOWN,
            stride => Linear { base, stride, is_address },
        }
    }

    pub fn known(&self) -> Option<i64> {
        if let Linear { base, stride: 0, .. } = *self { Some(base) } else { None }
    }

    pub fn is_about_stack(&self) -> bool {
        matches!(self, Stack(_) | SomewhereOnStack | ReturnAddress)
    }

    /// As a 32-bit CPU leaves it.
    pub fn narrowed(self) -> Self {
        match self {
            Linear { base, stride, is_address } => {
                Linear { base: (base as i32).into(), stride, is_address }
            }
            Stack(offset) => Stack((offset as i32).into()),
            other => other,
        }
    }

    pub fn plus(&self, other: &Self) -> Self {
        match (self, other, other.known()) {
            (_, Linear { is_address: false, .. }, Some(0)) => self.clone(),
            (
                &Linear { base, stride, is_address },
                &Linear { base: more, stride: step, is_address: too },
                _,
            ) => Self::linear(
                base.wrapping_add(more),
                divisor(stride.into(), step.into()),
                is_address || too,
            ),
            (Stack(offset), _, Some(more)) => Stack(offset.wrapping_add(more)),
            (Stack(_) | SomewhereOnStack, ..) => SomewhereOnStack,
            (Like(first), _, Some(more)) => Like(first.wrapping_add(more)),
            (OneOf(all), _, Some(more)) if all.iter().all(|it| it.address().is_some()) => OneOf(
                all.iter()
                    .filter_map(|it| Some(Slot::Address(it.address()?.wrapping_add_signed(more))))
                    .collect(),
            ),
            (Linear { .. }, ..) => other.plus(self),
            (_, Stack(_) | SomewhereOnStack, _) => SomewhereOnStack,
            _ => Self::UNKNOWN,
        }
    }

    pub fn times(&self, factor: i64) -> Self {
        match *self {
            _ if factor == 1 => self.clone(),
            Linear { base, stride, .. } => Self::linear(
                base.wrapping_mul(factor),
                u64::from(stride).saturating_mul(factor.unsigned_abs()),
                false,
            ),
            Like(first) => Like(first.wrapping_mul(factor)),
            _ => Self::UNKNOWN.times(factor),
        }
    }

    pub fn and(&self, mask: i64, word_bytes: u8) -> Self {
        match *self {
            Linear { base, stride: 0, is_address } => {
                Linear { base: base & mask, stride: 0, is_address }
            }
            // The worst that aligning it can do.
            Stack(offset) if mask < 0 => {
                Stack(offset.wrapping_add((mask + i64::from(word_bytes)).min(0)))
            }
            Stack(_) | SomewhereOnStack if mask < 0 => SomewhereOnStack,
            _ => Self::linear(0, 1 << mask.trailing_zeros().min(31), false),
        }
    }

    /// A value that stands for both.
    pub fn join(&self, other: &Self, program: &Program) -> Self {
        let piece = |base| program.piece_at(program.address(base));
        match (self, other) {
            _ if self == other => self.clone(),
            (Stack(_) | SomewhereOnStack, Stack(_) | SomewhereOnStack) => SomewhereOnStack,
            _ if let Some((mut all, more)) = self.choices(program).zip(other.choices(program)) => {
                all.extend(more);
                Self::one_of(all)
            }
            (
                &Linear { base, stride, is_address },
                &Linear { base: second, stride: step, is_address: too },
            ) if is_address == too
                && (!is_address || piece(base).is_some_and(|it| piece(second) == Some(it))) =>
            {
                Self::linear(
                    base,
                    divisor(divisor(stride.into(), step.into()), base.abs_diff(second)),
                    is_address,
                )
            }
            _ => Self::UNKNOWN,
        }
    }

    /// If it is a pointer that [`OneOf`] can take in without end.
    fn choices(&self, program: &Program) -> Option<Vec<Slot<'a>>> {
        let is_function =
            |it: &Slot| it.address().is_none_or(|it| program.function_at(it).is_some());
        match (self, self.known()) {
            (_, Some(0)) => Some(Vec::new()),
            (&Linear { is_address: true, .. }, Some(base)) => {
                Some(vec![Slot::Address(program.address(base))])
            }
            (OneOf(all), _) => Some(all.to_vec()),
            _ => None,
        }
        .filter(|all| all.iter().all(is_function))
    }

    fn one_of(mut all: Vec<Slot<'a>>) -> Self {
        all.sort_unstable();
        all.dedup();
        if (1..=MOST_CHOICES).contains(&all.len()) { OneOf(all.into()) } else { Self::UNKNOWN }
    }

    /// What lies where this points, unless that can change. `bytes` is negative to extend the sign.
    pub fn load(&self, bytes: i8, program: &Program<'a>) -> Self {
        let is_word = bytes.unsigned_abs() == program.word_bytes;
        let read = |at| match program.word(at).filter(|_| is_word) {
            Some(Slot::Address(base)) => {
                Some(Linear { base: base as i64, stride: 0, is_address: program.may_point(at) })
            }
            Some(slot) => Some(OneOf([slot].into())),
            None => {
                let (number, spare) = (
                    program.number(at, bytes.unsigned_abs())? as i64,
                    64_u32.checked_sub(8 * u32::from(bytes.unsigned_abs()))?,
                );
                Some(Self::number(if bytes < 0 { number << spare >> spare } else { number }))
            }
        };
        let loaded = match *self {
            Linear { base, stride, is_address: true }
                if program.is_constant(program.address(base)) =>
            {
                match program.address(base) {
                    at if stride == 0 => read(at),
                    at if is_word && let Some(pointers) = column(at, stride.into(), program) => {
                        Some(Self::one_of(pointers))
                    }
                    at => read(at).and_then(|first| first.known()).map(Like),
                }
            }
            OneOf(ref all) if is_word => {
                let each = all.iter().map(|it| {
                    it.address()
                        .filter(|&it| program.is_constant(it))
                        .and_then(|it| program.word(it))
                });
                each.collect::<Option<_>>().map(Self::one_of)
            }
            _ => None,
        };
        loaded.unwrap_or(Self::UNKNOWN)
    }
}

/// The pointers of one field, in every element of the named table that an address is in.
fn column<'a>(at: u64, stride: u64, program: &Program<'a>) -> Option<Vec<Slot<'a>>> {
    let mut table = program.table_at(at)?;
    let stride = if stride.is_multiple_of(program.word_bytes.into()) {
        stride
    } else {
        program.word_bytes.into()
    };
    // For `table[i - 1]`, a compiler uses an address before the table.
    if at - table.start >= stride {
        let next = (table.end..at.saturating_add(MOST_FIELD_OFFSET / 4))
            .find_map(|it| program.table_at(it));
        (at - table.start < MOST_FIELD_OFFSET || next.is_some()).then_some(())?;
        table.end = next.map_or(table.end, |next| next.end);
    }
    let places = (table.start + (at - table.start) % stride..table.end).step_by(stride as usize);
    let is_pointer = |place, it: &Slot| {
        it.address()
            .is_none_or(|it| it != 0 && program.may_point(place) && program.piece_at(it).is_some())
    };
    let pointers = places
        .take(16 * MOST_CHOICES)
        .filter_map(|place| program.word(place).filter(|it| is_pointer(place, it)));
    ((table.end - table.start) / stride <= 16 * MOST_CHOICES as u64).then(|| pointers.collect())
}

/// The greatest that both have. 0 has every one.
fn divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { divisor(b, a % b) }
}
