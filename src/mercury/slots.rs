//! A procedure's calls, in chunks that C code can read.
//!
//! Mercury's structs have no room for what we track, so it lies behind each chunk's metrics.

#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::ffi::c_int;
use std::ops::Range;
use std::{ptr, slice};

use super::host::{self, misuse};
use super::layout::{MR_COMPLEXITY_SLOTS_PER_CHUNK as SLOTS, *};
use crate::sys::image::Constants;
use crate::sys::log::{self, warning};
use crate::sys::{memory, process};

/// Words, cells and ticks.
pub type Counters = [c_int; 3];

/// Chunks are allocated in batches, which double up to this size.
const LARGEST_BATCH_BYTES: usize = 256 << 10;

/// A call's state is a set of these. A finished call that has not been recorded has none.
const RUNNING: u8 = 1;
const RECORDED: u8 = 2;
/// Made before a fork, and so the parent's to write.
const INHERITED: u8 = 4;

#[repr(C)]
struct Chunk {
    /// First, so that `MR_clp_metrics` leads here.
    metrics: [Counters; SLOTS],
    states: [u8; SLOTS],
    /// The slot number of the first call: 0, unless slot numbers are unique.
    first_slot: c_int,
    history: *mut History,
    /// What `MR_clp_past_slots` lists once the chunk is full.
    link: MR_ComplexityPastSlots,
    /// The sizes follow, in the same allocation.
    sizes: [c_int; 0],
}

const _: () = assert!(size_of::<Counters>() == size_of::<MR_ComplexityMetrics>());

struct History {
    /// Oldest first. A call's number is its place among all of these chunks' slots.
    chunks: Vec<*mut Chunk>,
    /// Zeroed memory for the next chunks.
    spare: Range<*mut u8>,
    unique_slots: bool,
    /// The address of the first name that a caller gave, if that is a constant and so stays right.
    constant_name: OnceCell<Option<usize>>,
    /// The call that was last re-entered after a newer one had begun.
    outer_call: Option<usize>,
    warned_of_reuse: bool,
    warned_of_order: bool,
}

/// A finished call.
pub struct Call<'a> {
    /// Unsigned: the counters only go up, and wrap.
    pub costs: [u32; 3],
    pub sizes: &'a [c_int],
}

pub struct Argument<'a> {
    pub name: &'a [u8],
    pub kind: c_int,
}

/// An initialised entry of the runtime's table.
#[repr(transparent)]
pub struct Procedure<'a>(&'a mut MR_ComplexityProc);

impl<'a> Procedure<'a> {
    /// # Safety
    /// `entry` is as the runtime or [`Self::initialise`] left it.
    #[inline(always)]
    pub unsafe fn of(entry: &'a mut MR_ComplexityProc) -> Option<Self> {
        (!entry.MR_clp_metrics.is_null()).then_some(Self(entry))
    }

    /// # Safety
    /// The entry's name is a C string, its `MR_clp_num_profiled_args` is not negative, and its
    /// arguments are null or as many as it says. All of them last as long as the process.
    pub unsafe fn initialise(entry: &'a mut MR_ComplexityProc) {
        let history = Box::leak(Box::new(History {
            chunks: Vec::new(),
            spare: ptr::null_mut()..ptr::null_mut(),
            unique_slots: log::switch_is_on(c"DROPSTAT_UNIQUE_SLOTS"),
            constant_name: OnceCell::new(),
            outer_call: None,
            warned_of_reuse: false,
            warned_of_order: false,
        }));
        Self(entry).add_chunk(history);
    }

    #[inline(always)]
    pub fn address(&mut self) -> *mut MR_ComplexityProc {
        self.0
    }

    pub fn name(&self) -> &'static [u8] {
        // SAFETY: promised to `initialise`.
        unsafe { host::text(self.0.MR_clp_full_proc_name) }.unwrap_or_default()
    }

    /// Whether the string at `name` is known to be this procedure's name, without reading it.
    #[inline(always)]
    pub fn is_known_as(&mut self, name: usize) -> bool {
        name == self.0.MR_clp_full_proc_name.addr()
            || self.history().constant_name.get() == Some(&Some(name))
    }

    /// Takes a string that has been compared with this procedure's name.
    pub fn note_name(&mut self, name: usize) {
        self.history()
            .constant_name
            .get_or_init(|| Constants::loaded().contain(name).then_some(name));
    }

    #[inline(always)]
    pub fn activity(&self) -> c_int {
        self.0.MR_clp_is_active
    }

    pub fn arguments(&self) -> impl Iterator<Item = Argument<'static>> + use<> {
        let first = self.0.MR_clp_arg_infos;
        let count = if first.is_null() { 0 } else { self.0.MR_clp_num_args };
        (0..count).map(move |index| {
            // SAFETY: promised to `initialise`.
            let argument = unsafe { &*first.add(index as usize) };
            // SAFETY: as above.
            let name = unsafe { host::text(argument.MR_clpai_maybe_name) };
            Argument { name: name.unwrap_or(b"_"), kind: argument.MR_clpai_kind }
        })
    }

    /// How many sizes each call has.
    #[inline(always)]
    pub fn size_count(&self) -> usize {
        self.0.MR_clp_num_profiled_args as usize
    }

    /// Begins a call and returns its slot.
    #[inline(always)]
    pub fn call(mut self, now: Counters) -> c_int {
        let index = self.0.MR_clp_next_slot_num as u32 as usize;
        if index >= SLOTS {
            return self.call_in_new_chunk(now[0], now[1], now[2]);
        }
        self.0.MR_clp_next_slot_num += 1;
        self.0.MR_clp_is_active = MR_COMPLEXITY_IS_ACTIVE;
        let chunk = self.current();
        chunk.metrics[index] = now.map(c_int::wrapping_neg);
        chunk.states[index] = RUNNING;
        chunk.first_slot + index as c_int
    }

    /// The C convention, and counters that come one by one, keep `call` free of a frame.
    #[cold]
    #[inline(never)]
    extern "C" fn call_in_new_chunk(mut self, words: c_int, cells: c_int, ticks: c_int) -> c_int {
        self.0.MR_clp_past_slots = &raw mut self.current().link;
        let history = self.current().history;
        process::preserving_errno(|| self.add_chunk(history));
        self.call([words, cells, ticks])
    }

    #[inline(always)]
    pub fn fill(mut self, slot: c_int, argument: c_int, size: c_int) {
        let (argument_index, size_count) = (argument as u32 as usize, self.size_count());
        match self.index_in_current(slot) {
            // SAFETY: the chunk has `size_count` sizes for each slot.
            Some(index) if argument_index < size_count => unsafe {
                self.0.MR_clp_sizes.add(index * size_count + argument_index).write(size);
            },
            _ => self.fill_elsewhere(slot, argument, size),
        }
    }

    #[cold]
    #[inline(never)]
    extern "C" fn fill_elsewhere(mut self, slot: c_int, argument: c_int, size: c_int) {
        let size_count = self.size_count();
        if argument as u32 as usize >= size_count {
            misuse!(self.name(), ": bad argument number ", argument);
        }
        let newest = self.calls_with(slot).next();
        let (chunk, index) = self.place(newest.unwrap_or_else(|| self.no_such_slot(slot)));
        // SAFETY: the chunk has `size_count` sizes for each slot.
        unsafe {
            chunk.link.MR_clpps_sizes.add(index * size_count + argument as usize).write(size)
        };
    }

    #[inline(always)]
    pub fn leave(mut self, slot: c_int, now: Counters) {
        self.0.MR_clp_is_active = MR_COMPLEXITY_IS_INACTIVE;
        match self.index_in_current(slot) {
            Some(index) if self.current().states[index] & RUNNING != 0 => {
                self.current().toggle(index, now);
            }
            _ => self.leave_elsewhere(slot, now[0], now[1], now[2]),
        }
    }

    #[cold]
    #[inline(never)]
    extern "C" fn leave_elsewhere(mut self, slot: c_int, words: c_int, cells: c_int, ticks: c_int) {
        if let Some(call) = self.find(slot, true) {
            let (chunk, index) = self.place(call);
            chunk.toggle(index, [words, cells, ticks]);
        }
    }

    pub fn redo(mut self, slot: c_int, now: Counters) {
        self.0.MR_clp_is_active = MR_COMPLEXITY_IS_ACTIVE;
        let Some(call) = self.find(slot, false) else { return };
        let (chunk, index) = self.place(call);
        chunk.toggle(index, now.map(c_int::wrapping_neg));

        let (name, is_newest) = (self.name(), call + 1 == self.call_count());
        let history = self.history();
        let shadows = |outer| outer < call && outer % SLOTS == call % SLOTS;
        if !history.unique_slots
            && history.outer_call.is_some_and(shadows)
            && !std::mem::replace(&mut history.warned_of_reuse, true)
        {
            warning!(
                "{}: two calls that backtrack share slot {slot}, so one may be charged for the \
                 other; set DROPSTAT_UNIQUE_SLOTS=1",
                name.escape_ascii()
            );
        }
        if !is_newest {
            history.outer_call = Some(call);
        }
    }

    /// Passes each of this process's finished calls to `visit`, newest first, until one fails.
    #[inline(always)]
    pub fn try_for_each_call<E>(
        &mut self,
        mut visit: impl FnMut(Call) -> Result<(), E>,
    ) -> Result<(), E> {
        let size_count = self.size_count();
        for (chunk, taken) in self.chunks().rev() {
            for index in (0..taken).rev() {
                if chunk.states[index] & (RUNNING | INHERITED) == 0 {
                    visit(chunk.call(index, size_count))?;
                }
            }
        }
        Ok(())
    }

    /// Passes each finished call to `visit`, oldest first, unless it has been passed before.
    pub fn take_unrecorded_calls(&mut self, mut visit: impl FnMut(Call)) {
        let size_count = self.size_count();
        for (chunk, taken) in self.chunks() {
            for index in 0..taken {
                if chunk.states[index] == 0 {
                    chunk.states[index] = RECORDED;
                    visit(chunk.call(index, size_count));
                }
            }
        }
    }

    pub fn unfinished_calls(&mut self) -> usize {
        let is_unfinished = |state: &&u8| **state & (RUNNING | INHERITED) == RUNNING;
        let count = |states: &[u8]| states.iter().filter(is_unfinished).count();
        self.chunks().map(|(chunk, taken)| count(&chunk.states[..taken])).sum()
    }

    /// Leaves the calls so far to the parent process.
    pub fn disown_calls(&mut self) {
        for (chunk, taken) in self.chunks() {
            chunk.states[..taken].iter_mut().for_each(|state| *state |= INHERITED);
        }
    }

    fn add_chunk(&mut self, history: *mut History) {
        // SAFETY: a history is never freed, and only its procedure uses it.
        let History { chunks, spare, unique_slots, .. } = unsafe { &mut *history };
        let first_slot = if *unique_slots { chunks.len() * SLOTS } else { 0 };
        let Ok(first_slot) = c_int::try_from(first_slot) else {
            misuse!(self.name(), ": too many calls for DROPSTAT_UNIQUE_SLOTS");
        };
        let bytes = size_of::<Chunk>() + SLOTS * self.size_count() * size_of::<c_int>();
        if spare.is_empty() {
            let count = chunks.len().min(LARGEST_BATCH_BYTES / bytes).max(1);
            let Some(batch) = memory::zeroed(count * bytes) else {
                host::fatal("ran out of memory");
            };
            *spare = batch.as_ptr()..batch.as_ptr().wrapping_add(count * bytes);
        }
        let chunk = spare.start.cast::<Chunk>();
        spare.start = spare.start.wrapping_add(bytes);
        chunks.push(chunk);
        self.0.MR_clp_next_slot_num = 0;
        self.0.MR_clp_metrics = chunk.cast();
        // SAFETY: the allocation is a zeroed chunk and its sizes.
        unsafe {
            self.0.MR_clp_sizes = (&raw mut (*chunk).sizes).cast();
            (*chunk).first_slot = first_slot;
            (*chunk).history = history;
            (*chunk).link = MR_ComplexityPastSlots {
                MR_clpps_metrics: self.0.MR_clp_metrics,
                MR_clpps_sizes: self.0.MR_clp_sizes,
                MR_clpps_previous: self.0.MR_clp_past_slots,
            };
        }
    }

    #[inline(always)]
    fn current(&mut self) -> &mut Chunk {
        // SAFETY: `add_chunk` set the pointer.
        unsafe { &mut *self.0.MR_clp_metrics.cast() }
    }

    #[inline(always)]
    fn history(&mut self) -> &mut History {
        // SAFETY: `add_chunk` set the pointer.
        unsafe { &mut *self.current().history }
    }

    /// Each chunk with its number of calls, oldest first.
    fn chunks(&mut self) -> impl DoubleEndedIterator<Item = (&mut Chunk, usize)> {
        let calls = self.call_count();
        self.history().chunks.iter().enumerate().map(move |(number, &chunk)| {
            // SAFETY: chunks are never freed, and each is listed once.
            (unsafe { &mut *chunk }, (calls - number * SLOTS).min(SLOTS))
        })
    }

    fn call_count(&mut self) -> usize {
        let in_current = (self.0.MR_clp_next_slot_num as usize).min(SLOTS);
        (self.history().chunks.len() - 1) * SLOTS + in_current
    }

    fn place(&mut self, call: usize) -> (&mut Chunk, usize) {
        // SAFETY: chunks are never freed.
        (unsafe { &mut *self.history().chunks[call / SLOTS] }, call % SLOTS)
    }

    #[inline(always)]
    fn index_in_current(&mut self, slot: c_int) -> Option<usize> {
        let index = slot.wrapping_sub(self.current().first_slot) as u32;
        // The remainder changes nothing, and spares a bounds check.
        (index < self.0.MR_clp_next_slot_num as u32).then_some(index as usize % SLOTS)
    }

    /// The calls that were given `slot`, newest first.
    fn calls_with(&mut self, slot: c_int) -> impl Iterator<Item = usize> + use<> {
        let (slot, calls) = (slot as u32 as usize, self.call_count());
        let end = match self.history().unique_slots {
            true => calls.min(slot + 1),
            false if slot < SLOTS => calls,
            false => 0,
        };
        (slot..end).step_by(SLOTS).rev()
    }

    /// The newest call with `slot` that is running, or that is not.
    fn find(&mut self, slot: c_int, running: bool) -> Option<usize> {
        let mut calls = self.calls_with(slot).peekable();
        if calls.peek().is_none() {
            self.no_such_slot(slot);
        }
        let found = calls.find(|&call| {
            let (chunk, index) = self.place(call);
            (chunk.states[index] & RUNNING != 0) == running
        });
        if found.is_none() && !std::mem::replace(&mut self.history().warned_of_order, true) {
            let step = if running { "leave of a finished call" } else { "redo of a running call" };
            warning!("{}: ignoring a {step} in slot {slot}", self.name().escape_ascii());
        }
        found
    }

    fn no_such_slot(&self, slot: c_int) -> ! {
        misuse!(self.name(), ": bad slot ", slot)
    }
}

impl Chunk {
    /// Stops a running call or resumes a finished one.
    #[inline(always)]
    fn toggle(&mut self, index: usize, charge: Counters) {
        for (metric, charge) in self.metrics[index].iter_mut().zip(charge) {
            *metric = metric.wrapping_add(charge);
        }
        self.states[index] ^= RUNNING;
    }

    #[inline(always)]
    fn call(&self, index: usize, size_count: usize) -> Call<'_> {
        // SAFETY: the chunk has `size_count` sizes for each slot.
        let sizes = unsafe {
            slice::from_raw_parts(self.link.MR_clpps_sizes.add(index * size_count), size_count)
        };
        Call { costs: self.metrics[index].map(c_int::cast_unsigned), sizes }
    }
}
