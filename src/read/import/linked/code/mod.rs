//! Reads a program's machine code, to find each function's frame, its calls and what it refers to.
//!
//! Unwinding tables would give most frames, but assembly often lacks them or has them wrong.

mod aarch64;
mod arm;
mod assembly;
mod instruction;
mod riscv;
mod state;
mod value;
mod walk;
mod x86;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use bstr::ByteSlice;
use foldhash::HashMap;
use rayon::prelude::*;

use self::instruction::Decoder;
use self::walk::Walk;
use super::layout::Piece;
use super::program::{Cpu, Program};

#[derive(Default)]
pub struct Function<'a> {
    /// The most stack that it uses itself.
    pub frame: u64,
    /// Each with the most of its own that is in use then.
    pub calls: BTreeMap<Callee<'a>, u64>,
    /// Whether its frame grows by an amount that is known only when it runs.
    pub is_dynamic: bool,
    /// Whether some of its code could not be followed.
    pub is_unread: bool,
    /// From an address in its code to one elsewhere.
    pub references: Vec<(u64, u64)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Callee<'a> {
    Function(u64),
    /// A function of a shared library.
    Import(&'a [u8]),
    /// One of those that the function at this address chooses among when the program starts.
    Choice(u64),
    /// An address where the program has no code, such as that of a chip's ROM.
    Outside(u64),
    Pointer,
}

/// By address: those that have a symbol, and whatever else they call.
pub fn follow<'a>(program: &'a Program<'a>) -> BTreeMap<u64, Function<'a>> {
    let mut code = BTreeMap::<u64, Vec<Range<u64>>>::new();
    let named = program.layout.pieces.iter().filter(|it| it.aliases.iter().any(|it| it.is_code));
    let (cold, whole): (Vec<_>, Vec<_>) = named.partition(|it| it.name.contains_str(COLD));
    let mut colds = HashMap::<_, Vec<_>>::default();
    cold.into_iter()
        .for_each(|it| colds.entry(it.name.split_str(COLD).next()).or_default().push(it));
    for piece in whole.into_iter().filter(|it| !is_part(it)) {
        let parts = piece.aliases.iter().flat_map(|symbol| {
            let all = colds.get(&Some(symbol.name)).into_iter().flatten();
            all.filter(|it| {
                it.aliases[0].file == symbol.file
                    || colds[&Some(symbol.name)].len() == 1 && !symbol.is_local
            })
        });
        code.entry(piece.aliases[0].address)
            .or_default()
            .extend([piece].iter().chain(parts).map(|it| it.range.clone()));
    }
    let mut functions = BTreeMap::<_, Function>::new();
    let mut waiting = BTreeSet::from_iter(code.keys().copied());
    while !waiting.is_empty() {
        let follow = |decoder: &mut Box<dyn Decoder>, &start: &u64| {
            (
                start,
                Walk::follow(program, &mut **decoder, start, code.get(&start).map_or(&[], |it| it)),
            )
        };
        let found: Vec<_> = waiting.par_iter().map_init(|| decoder(program), follow).collect();
        let callees = found.iter().flat_map(|it| it.1.calls.keys());
        waiting = callees
            .filter_map(|it| if let Callee::Function(at) = *it { Some(at) } else { None })
            .collect();
        functions.extend(found);
        waiting.retain(|it| !functions.contains_key(it));
    }
    functions
}

/// GCC puts the unlikely part of a function under a symbol that has this after the function's name.
const COLD: &str = ".cold";

/// Whether its code runs in the frame of the function that jumps to it.
fn is_part(piece: &Piece) -> bool {
    piece.name.contains_str(COLD) || piece.name.starts_with(b"__riscv_save_")
}

fn decoder(program: &Program) -> Box<dyn Decoder> {
    match program.cpu {
        Cpu::Arm => Box::new(arm::Arm::new()),
        Cpu::Aarch64 => Box::new(aarch64::Aarch64::new()),
        Cpu::RiscV => Box::new(riscv::RiscV::new(
            program.word_bytes,
            program.global_pointer,
            program.has_short_pushes(),
        )),
        Cpu::X86 => Box::new(x86::X86::new(program.is_movable)),
    }
}
