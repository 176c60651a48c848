//! Lists the compiler's own functions that are running, from its tables for unwinding.
//!
//! libgcc's unwinder takes locks, trusts the stack, and works each frame out afresh.

use std::ops::Range;

use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, EndianSlice, NativeEndian, ParsedEhFrameHdr,
    Pointer, Register, RegisterRule, UnwindContext, UnwindContextStorage, UnwindSection,
    UnwindTableRow,
};

use super::machine::{self, Registers};
use super::peek::Peek;
use crate::sys::image::Image;
use crate::sys::loaded;

const REMEMBERED_STEPS: usize = 1024;

type Bytes = EndianSlice<'static, NativeEndian>;

pub struct Unwinder {
    tables: Vec<Table>,
    context: Box<UnwindContext<usize, Fixed>>,
    /// By a hash of the instruction's address.
    remembered: Vec<Step>,
}

/// How to get from one instruction to the caller of its function.
#[derive(Clone, Copy, Default)]
struct Step {
    instruction: usize,
    function: usize,
    /// The caller's stack pointer lies this far from the frame pointer, or else the stack pointer.
    offset: i32,
    is_from_frame: bool,
    /// Where the two were saved, from the caller's stack pointer.
    saved_frame: Option<i16>,
    saved_return: Option<i16>,
}

impl Unwinder {
    /// Knows what is loaded now. Call it before the compiler loads anything that it could unload.
    pub fn new() -> Self {
        let mut tables = Vec::new();
        #[allow(unsafe_code)]
        // SAFETY: these files came with the program, and stay.
        loaded::visit(|image| tables.extend(Table::of(&unsafe { Image::lasting(image) })));
        let remembered = vec![Step::default(); REMEMBERED_STEPS];
        Self { tables, context: Box::new(UnwindContext::new_in()), remembered }
    }

    /// The address of each running function, the innermost first, until a frame makes no sense.
    pub fn functions(&mut self, peek: &Peek, start: Registers) -> impl Iterator<Item = usize> {
        let mut next = Some(start);
        std::iter::from_fn(move || {
            let here = next?;
            let step = self.step(here.instruction)?;
            next = step.caller(peek, here);
            Some(step.function)
        })
    }

    fn step(&mut self, instruction: usize) -> Option<Step> {
        let slot = &mut self.remembered[(instruction ^ instruction >> 10) % REMEMBERED_STEPS];
        if slot.instruction != instruction {
            let table = self.tables.iter().find(|table| table.code.contains(&instruction))?;
            *slot = table.step(&mut self.context, instruction)?;
        }
        Some(*slot)
    }
}

impl Step {
    fn caller(self, peek: &Peek, here: Registers) -> Option<Registers> {
        let base = if self.is_from_frame { here.frame } else { here.stack };
        let stack = base.wrapping_add_signed(self.offset as isize);
        let saved =
            |at: i16| Some(peek.number(stack.wrapping_add_signed(at.into()), 0, 8)? as usize);
        let frame = self.saved_frame.map_or(Some(here.frame), saved)?;
        let return_address = machine::code_address(self.saved_return.map_or(here.link, saved)?);
        // The call may be the last instruction of its function.
        Some(Registers { instruction: return_address.checked_sub(1)?, stack, frame, link: None })
    }
}

/// The `.eh_frame` of one loaded file, with its index.
struct Table {
    code: Range<usize>,
    bases: BaseAddresses,
    index: ParsedEhFrameHdr<Bytes>,
    frames: EhFrame<Bytes>,
}

impl Table {
    fn of(image: &Image<'static>) -> Option<Self> {
        let rest_of_segment = |start: usize| {
            image.segment_around(start, 0).map(|(first, bytes)| &bytes[start - first..])
        };
        let index_start = image.segments(libc::PT_GNU_EH_FRAME, libc::PF_R).next()?.start;
        let bases = BaseAddresses::default().set_eh_frame_hdr(index_start as u64);
        let index = EhFrameHdr::new(rest_of_segment(index_start)?, NativeEndian);
        let index = index.parse(&bases, 8).ok()?;
        let Pointer::Direct(frames_start) = index.eh_frame_ptr() else { return None };
        let mut frames = EhFrame::new(rest_of_segment(frames_start as usize)?, NativeEndian);
        frames.set_vendor(machine::VENDOR);
        let code = image
            .segments(libc::PT_LOAD, libc::PF_X)
            .reduce(|first, last| first.start..last.end)?;
        Some(Self { code, bases: bases.set_eh_frame(frames_start), index, frames })
    }

    fn step(&self, context: &mut UnwindContext<usize, Fixed>, instruction: usize) -> Option<Step> {
        let Self { bases, index, frames, .. } = self;
        let address = instruction as u64;
        let entry =
            index.table()?.fde_for_address(frames, bases, address, EhFrame::cie_from_offset);
        let entry = entry.ok()?;
        let row = entry.unwind_info_for_address(frames, bases, context, address).ok()?;
        let (register, offset) = match *row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => (register, offset),
            CfaRule::Expression(_) => return None,
        };
        let saved = |register| match row.register(register) {
            RegisterRule::Offset(offset) => offset.try_into().ok(),
            _ => None,
        };
        [machine::STACK, machine::FRAME].contains(&register).then_some(Step {
            instruction,
            function: entry.initial_address() as usize,
            offset: offset.try_into().ok()?,
            is_from_frame: register == machine::FRAME,
            saved_frame: saved(machine::FRAME),
            saved_return: saved(machine::RETURN),
        })
    }
}

/// Room for gimli to work in, so that it never allocates.
struct Fixed;

impl UnwindContextStorage<usize> for Fixed {
    type Rules = [(Register, RegisterRule<usize>); 32];
    type Stack = [UnwindTableRow<usize, Self>; 4];
}
