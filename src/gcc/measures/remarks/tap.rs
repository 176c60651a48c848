//! Hears the messages behind `-fopt-info`, without the cost of printing them.
//!
//! GCC's passes report through `dump_printf` and `dump_printf_loc`, if any destination is open.
//! We pose as a destination that takes nothing, and stand in for those two functions. A message
//! goes on to GCC's own printer only while the user has a destination open too.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::io::Write;
use std::ops::Range;
use std::ptr;

use super::compiler::{Compiler, Location};
use super::raw::{elements, follow, read, text};
use crate::gcc::host::layout::Address;
use crate::gcc::host::offsets::{
    CONTEXT_BYTES, CONTEXT_TEST_DESTINATION, PROBLEM_ITEMS, USER_LOCATION_LOCATION,
};
use crate::gcc::host::symbols;
use crate::sys::arch::variadic::{self, Arguments};
use crate::sys::patch;

/// Bits of a message's flags.
const OPTIMIZED: u32 = 1 << 22;
const MISSED: u32 = 1 << 23;
const USER_FACING: u32 = 1 << 25;
const INTERNAL: u32 = 1 << 26;

const ITEM_IS_TEXT: c_int = 0;

/// Stands for a statement, an expression or an address, which change with the rest of the unit.
pub const LEFT_OUT: &str = "...";

pub struct Tap {
    context: Address,
    is_any_open: Address,
    problem: Address,
    refresh: unsafe extern "C" fn(Address),
    print: unsafe extern "C" fn(Address, Address, Address, *mut Arguments),
    print_at: unsafe extern "C" fn(Address, Address, Address, Address, *mut Arguments),
}

/// A message, or a further part of one, that has not been formatted.
pub struct Message<'a> {
    tap: &'a Tap,
    flags: u32,
    pub location: Option<Location>,
    pub format: &'a [u8],
    arguments: Arguments,
}

/// A message with its arguments filled in.
#[derive(Default)]
pub struct Wording {
    pub text: Vec<u8>,
    /// The arguments that were strings, or the symbols of those that were functions.
    pub names: Vec<Vec<u8>>,
}

variadic::entry!(dump_printf => without_location);
variadic::entry!(dump_printf_loc => with_location);

extern "C" fn without_location(arguments: &mut Arguments) {
    receive(arguments, false);
}

extern "C" fn with_location(arguments: &mut Arguments) {
    receive(arguments, true);
}

fn receive(arguments: &mut Arguments, has_location: bool) {
    let Some((compiler, tap)) = super::HOST.get() else { return };
    // SAFETY: these are the arguments of the functions that we stand in for.
    unsafe {
        let metadata = arguments.word();
        let place = has_location.then(|| arguments.word());
        let format = arguments.word();
        let message = Message {
            tap,
            flags: read(metadata),
            location: place.map(|place| compiler.location(place + USER_LOCATION_LOCATION)),
            format: text(format),
            arguments: arguments.clone(),
        };
        super::with_log(|log| log.hear(compiler, message));
        match place {
            _ if !tap.is_user_listening() => {}
            Some(place) => (tap.print_at)(tap.context, metadata, place, format, arguments),
            None => (tap.print)(tap.context, metadata, format, arguments),
        }
    }
}

impl Tap {
    pub fn find() -> Option<Self> {
        Some(Self {
            context: symbols::dump_context().filter(|bytes| bytes.len() == CONTEXT_BYTES)?.start,
            is_any_open: symbols::dumps_are_enabled()?,
            problem: symbols::latest_problem()?,
            refresh: symbols::refresh_dumps()?,
            print: symbols::print_message()?,
            print_at: symbols::print_message_at()?,
        })
    }

    /// Stands in for the two functions. Call it before GCC's own code starts.
    pub fn redirect() -> Option<()> {
        let jump = |code: Range<usize>, ours: unsafe extern "C" fn()| {
            (code.len() >= patch::JUMP_BYTES).then_some((code.start, ours as usize))
        };
        let jumps = [
            jump(symbols::dump_printf()?, dump_printf)?,
            jump(symbols::dump_printf_loc()?, dump_printf_loc)?,
        ];
        // SAFETY: the lengths were checked, and the entries need no register that a jump changes.
        unsafe { patch::redirect(&jumps) }.ok()
    }

    /// Opens or closes our destination, and returns whether any is open.
    pub fn set_open(&self, is_open: bool) -> bool {
        let destination = self.context + CONTEXT_TEST_DESTINATION;
        // SAFETY: `find` checked the context's size, and GCC has one thread.
        unsafe {
            ptr::with_exposed_provenance_mut::<usize>(destination).write(is_open.into());
            (self.refresh)(self.context);
            read(self.is_any_open)
        }
    }

    fn is_user_listening(&self) -> bool {
        let is_listening = self.set_open(false);
        self.set_open(true);
        is_listening
    }
}

impl Message<'_> {
    pub fn is_done(&self) -> bool {
        self.flags & OPTIMIZED != 0
    }

    /// Whether `-fopt-info-missed` would print it, or else whether it is a step of an analysis.
    pub fn is_missed(&self, wants_steps: bool) -> bool {
        // SAFETY: the context starts with the depth of its scopes.
        let is_outermost = || unsafe { read::<u32>(self.tap.context) } == 0;
        self.flags & MISSED != 0
            && (wants_steps
                || self.flags & USER_FACING != 0
                || self.flags & INTERNAL == 0 && is_outermost())
    }

    /// What last stopped the vectoriser, and the statement or loop that it blamed.
    pub fn problem(&self, compiler: &Compiler) -> Option<(Vec<u8>, Location)> {
        // SAFETY: the variable holds null or an `opt_problem`, which starts with its location.
        unsafe {
            let problem = Some(read::<Address>(self.tap.problem)).filter(|&it| it != 0)?;
            let part = |&item: &Address| match read(item) {
                ITEM_IS_TEXT => text(follow(item, compiler.layout.item_text)),
                _ => LEFT_OUT.as_bytes(),
            };
            let words = elements(follow(problem, PROBLEM_ITEMS)).iter().flat_map(part);
            Some((words.copied().collect(), compiler.location(problem + USER_LOCATION_LOCATION)))
        }
    }

    /// The statement that the message says is being vectorised, if that is what it says.
    pub fn vectorized_statement(&self, compiler: &Compiler) -> Option<Location> {
        let subject = self.format.strip_prefix(b"------>vectorizing ")?;
        let is_first = subject.strip_suffix(b"%G").is_some_and(|words| !words.contains(&b'%'));
        // SAFETY: the first argument is then a statement.
        is_first.then(|| unsafe { compiler.statement_location(self.arguments.clone().word()) })
    }

    /// Fills in the arguments. After a directive that we do not know, the format is kept as it is.
    pub fn append_to(mut self, wording: &mut Wording, compiler: &Compiler) {
        let Wording { text: out, names } = wording;
        let mut rest = self.format;
        while let Some(start) = memchr::memchr(b'%', rest) {
            out.extend(&rest[..start]);
            rest = &rest[start..];
            let modifiers = rest[1..].iter().take_while(|byte| b"lwztq".contains(byte)).count();
            let is_long = rest[1..=modifiers].iter().any(|&modifier| modifier != b'q');
            let arguments = &mut self.arguments;
            // SAFETY: GCC's own printer would take the same arguments. A vector takes any write.
            let _ = unsafe {
                match rest.get(1 + modifiers) {
                    Some(b'%') => out.write_all(b"%"),
                    Some(b'<' | b'>' | b'\'') => out.write_all(b"'"),
                    Some(b'c') => out.write_all(&[arguments.word() as u8]),
                    Some(b'd' | b'i') if is_long => write!(out, "{}", arguments.word() as i64),
                    Some(b'd' | b'i') => write!(out, "{}", arguments.word() as i32),
                    Some(b'u') if is_long => write!(out, "{}", arguments.word()),
                    Some(b'u') => write!(out, "{}", arguments.word() as u32),
                    Some(b'f') => write!(out, "{}", arguments.float()),
                    Some(&letter @ (b's' | b'C')) => {
                        let name = match letter {
                            b's' => text(arguments.word()),
                            _ => compiler.node_name(arguments.word()).symbol,
                        };
                        names.push(name.into());
                        out.write_all(name)
                    }
                    Some(b'E' | b'G' | b'T' | b'p' | b'x') => {
                        arguments.word();
                        out.write_all(LEFT_OUT.as_bytes())
                    }
                    _ => break,
                }
            };
            rest = &rest[2 + modifiers..];
        }
        out.extend(rest);
    }
}
