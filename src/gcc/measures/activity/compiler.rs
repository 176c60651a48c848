//! What the compiler exports about its state.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};

use super::lines::LineTable;
use super::machine;
use super::peek::Peek;
use super::trees::{Kind, Trees};
use crate::gcc::host::offsets::{self, Layout};
use crate::gcc::host::symbols;
use crate::sys::image::Image;

/// The addresses of GCC's variables.
pub struct Compiler {
    pub layout: Layout,
    current_pass: usize,
    current_function: usize,
    input_location: usize,
    line_table: usize,
    debug_hooks: usize,
    /// Only C and its relatives have the preprocessor's reader.
    reader: Option<usize>,
    cplusplus: Option<Cplusplus>,
}

struct Cplusplus {
    at_end_of_file: usize,
    instantiation: extern "C" fn() -> usize,
    constant_calls: Option<usize>,
    kinds: Vec<Kind>,
}

/// The stack of `constexpr` calls is not exported. The function that returns it is, but calling
/// that would take the notes out of the next error message, so its code is read for the address.
fn find_constant_calls() -> Option<usize> {
    let program = Image::program();
    let function = symbols::constant_calls()?;
    let (start, segment) = program.code_around(function.start)?;
    let code = segment.get(function.start - start..function.end - start)?;
    machine::loaded_pointers(function.start, code).find(|&address| program.is_writable(address))
}

impl Compiler {
    pub fn find(layout: Layout) -> Option<Self> {
        let cplusplus = || {
            Some(Cplusplus {
                at_end_of_file: symbols::at_end_of_file()?,
                instantiation: symbols::current_instantiation()?,
                constant_calls: find_constant_calls(),
                kinds: tree_kinds()?,
            })
        };
        Some(Self {
            layout,
            current_pass: symbols::current_pass()?.addr().get(),
            current_function: symbols::current_declaration()?.addr().get(),
            input_location: symbols::input_location()?,
            line_table: symbols::line_table()?,
            debug_hooks: symbols::debug_hooks()?,
            reader: symbols::preprocessor(),
            cplusplus: cplusplus(),
        })
    }

    pub fn is_cplusplus(&self) -> bool {
        self.cplusplus.is_some()
    }

    pub fn pass(&self, peek: &Peek) -> Option<usize> {
        peek.pointer(self.current_pass, 0)
    }

    pub fn function(&self, peek: &Peek) -> Option<usize> {
        peek.pointer(self.current_function, 0)
    }

    /// The table of the functions that write debug information, if any is wanted.
    pub fn debug_hooks(&self, peek: &Peek) -> Option<usize> {
        peek.pointer(self.debug_hooks, 0).filter(|&hooks| Some(hooks) != symbols::no_debug_hooks())
    }

    pub fn trees<'a>(&'a self, peek: &'a Peek) -> Trees<'a> {
        let kinds = self.cplusplus.as_ref().map_or(&[][..], |cplusplus| &cplusplus.kinds);
        Trees { peek, layout: &self.layout, kinds }
    }

    pub fn lines<'a>(&'a self, peek: &'a Peek) -> LineTable<'a> {
        let address = peek.pointer(self.line_table, 0).unwrap_or(0);
        LineTable { peek, layout: &self.layout.lines, address }
    }

    pub fn has_preprocessor(&self) -> bool {
        self.reader.is_some()
    }

    /// Where the parser is, until it reaches the end of the unit.
    pub fn parser_location(&self, peek: &Peek) -> Option<u64> {
        let is_parsing = match &self.cplusplus {
            Some(cplusplus) => peek.number(cplusplus.at_end_of_file, 0, 4)? == 0,
            None => peek.pointer(peek.pointer(self.reader?, 0)?, offsets::READER_BUFFER).is_some(),
        };
        self.lines(peek).location_at(self.input_location, 0).filter(|_| is_parsing)
    }

    /// The innermost level of the instantiation stack.
    pub fn instantiation(&self) -> Option<usize> {
        Some((self.cplusplus.as_ref()?.instantiation)()).filter(|&level| level != 0)
    }

    pub fn location(&self, peek: &Peek) -> u64 {
        self.lines(peek).location_at(self.input_location, 0).unwrap_or(0)
    }

    /// What the outermost level instantiates, and where that was set off.
    pub fn cause(&self, peek: &Peek) -> Option<(usize, u64)> {
        let outer = |&level: &usize| peek.pointer(level, offsets::LEVEL_OUTER);
        let level = std::iter::successors(self.instantiation(), outer).last()?;
        Some((peek.pointer(level, offsets::LEVEL_SUBJECT)?, self.level_location(peek, level)?))
    }

    /// Where a level was set off.
    pub fn level_location(&self, peek: &Peek, level: usize) -> Option<u64> {
        peek.number(level, self.layout.level_location, self.layout.lines.location_bytes)
    }

    /// The outermost call that is being evaluated as a constant.
    pub fn constant_call(&self, peek: &Peek) -> Option<usize> {
        let calls = peek.pointer(self.cplusplus.as_ref()?.constant_calls?, 0)?;
        peek.number(calls, offsets::VEC_LENGTH, 4).filter(|&length| length > 0)?;
        peek.pointer(calls, offsets::VEC_ELEMENTS)
    }
}

/// What each code of a tree stands for, going by GCC's name for it.
fn tree_kinds() -> Option<Vec<Kind>> {
    const CODES: c_int = 512;
    let name = symbols::tree_code_name()?;
    // SAFETY: it answers any number with a string literal.
    Some(
        (0..CODES)
            .map(|code| Kind::named(unsafe { CStr::from_ptr(name(code)) }.to_bytes()))
            .collect(),
    )
}
