//! The `stack` measure: each function's frame, from the figures behind `-fstack-usage`.
//!
//! The compiler is asked to work the figures out, but not to print them. Printing would cost a C++
//! function's whole signature, and would have to share a stream with the user's own `.su` file.

#![allow(unsafe_code)]

use std::ffi::c_void;
use std::ptr::{self, NonNull};
use std::sync::Mutex;

use super::events;
use super::uncounted::{self, Uncounted};
use crate::gcc::host::{Host, layout, symbols};
use crate::measure::stack::STACK;
use crate::record::{Field, Writer};
use crate::sys::lock;
use crate::toolchain::invocation::Invocation;

const UNKNOWN_GCC: &str = "this version of GCC keeps its frame sizes in a way that is not known";
/// GCC's mark for a frame that its target has not measured. It warns when it meets one.
const UNMEASURED: i64 = -1;
/// The mark that we put in its place, since the user did not ask and must not be warned.
const QUIETLY_UNMEASURED: i64 = 1 << 62;

static FRAMES: Mutex<Result<Frames, &str>> = Mutex::new(Err("the compiler never began the unit"));

struct Frames {
    host: Host,
    cfun: NonNull<*const *mut i64>,
    object_bytes: unsafe extern "C" fn(*const i64) -> usize,
    /// Whether the figures are on only because we asked.
    is_uninvited: bool,
    /// Of the current function.
    uncounted: Uncounted,
    /// Each function's symbol, its bytes, and whether it may take more.
    rows: Vec<(Vec<u8>, i64, bool)>,
}

// SAFETY: the pointers are to GCC's globals, and GCC has one thread.
unsafe impl Send for Frames {}

pub fn start() {
    let listen = || {
        events::listen(c"PLUGIN_START_UNIT", |_| *lock(&FRAMES) = Frames::new())?;
        events::listen(c"PLUGIN_ALL_PASSES_START", |_| step(Frames::enter))?;
        events::listen(c"PLUGIN_PASS_EXECUTION", start_pass)?;
        events::listen(c"PLUGIN_ALL_PASSES_END", |_| step(Frames::leave))
    };
    if let Err(why) = listen() {
        *lock(&FRAMES) = Err(why);
    }
}

pub fn finish(writer: &mut Writer, invocation: &Invocation) {
    let frames = lock(&FRAMES);
    let rows = match &*frames {
        Ok(frames) => &frames.rows,
        Err(why) => return writer.absent(STACK.name, why),
    };
    // Its frames are laid out at link time, and until then are not known to be none.
    if rows.is_empty()
        && (invocation.has_prefix("-flto") && !invocation.is_link_time()
            || !invocation.feeds_assembler())
    {
        return;
    }
    let stack = writer.measure(STACK);
    for (symbol, bytes, is_lower_bound) in rows {
        let function = Field::Text(writer.text(symbol));
        writer.row(stack, &[function, Field::Flag(*is_lower_bound)], *bytes);
    }
}

fn start_pass(pass: *mut c_void) {
    // SAFETY: GCC gives the pass that it is about to run.
    if unsafe { uncounted::is_last(pass) }
        && let Ok(frames) = &mut *lock(&FRAMES)
    {
        // SAFETY: it has just been checked.
        frames.uncounted = unsafe { uncounted::of_current_function() }.unwrap_or_default();
    }
}

fn step(work: fn(&mut Frames) -> Result<(), &'static str>) {
    let mut frames = lock(&FRAMES);
    if let Some(why) = frames.as_mut().ok().and_then(|frames| work(frames).err()) {
        *frames = Err(why);
    }
}

impl Frames {
    fn new() -> Result<Self, &'static str> {
        let find = || {
            let cfun = symbols::current_function()?.cast();
            Some((Host::find()?, cfun, symbols::object_bytes()?, switch()?))
        };
        let (host, cfun, object_bytes, switch) = find().ok_or(UNKNOWN_GCC)?;
        // SAFETY: the switch is a byte of GCC's options.
        let is_uninvited = unsafe { switch.read() } == 0;
        if is_uninvited && Invocation::current().has_prefix("-fcallgraph-info") {
            return Err("it would change what -fcallgraph-info writes; use -fcallgraph-info=su");
        }
        // SAFETY: as above. No function has been expanded yet.
        unsafe { switch.write(1) };
        Ok(Self {
            host,
            cfun,
            object_bytes,
            is_uninvited,
            uncounted: Uncounted::default(),
            rows: Vec::new(),
        })
    }

    /// The current function's figures: fixed, allocated and pushed bytes, and a flag.
    fn figures(&mut self) -> Result<&mut [i64], &'static str> {
        // SAFETY: a function is current at both events, and that word of it is null or points to
        // an object of GCC's collector.
        unsafe {
            let figures = NonNull::new(*self.cfun.read().add(layout::FRAME_FIGURES_WORD))
                .ok_or(UNKNOWN_GCC)?;
            let words = (self.object_bytes)(figures.as_ptr()) / size_of::<i64>();
            Ok(NonNull::slice_from_raw_parts(figures, words).as_mut())
        }
    }

    fn enter(&mut self) -> Result<(), &'static str> {
        let mark = if self.is_uninvited { QUIETLY_UNMEASURED } else { UNMEASURED };
        let [fixed @ UNMEASURED, ..] = self.figures()? else { return Err(UNKNOWN_GCC) };
        *fixed = mark;
        Ok(())
    }

    fn leave(&mut self) -> Result<(), &'static str> {
        // From GCC 10, two pointers follow. Where the length of a vector is known only at run
        // time, a second number counts the bytes pushed for each part of it.
        let (fixed, allocated, pushed, pushed_per_part, flags) = match *self.figures()? {
            [fixed, allocated, both] => (fixed, allocated, (both as i32).into(), 0, both >> 32),
            [fixed, allocated, pushed, flags] | [fixed, allocated, pushed, flags, _, _] => {
                (fixed, allocated, pushed, 0, flags)
            }
            [fixed, allocated, pushed, per_part, flags]
            | [fixed, allocated, pushed, per_part, flags, _, _] => {
                (fixed, allocated, pushed, per_part, flags)
            }
            _ => return Err(UNKNOWN_GCC),
        };
        let Uncounted { bytes, is_naked } = std::mem::take(&mut self.uncounted);
        if (0..QUIETLY_UNMEASURED).contains(&fixed) {
            let symbol = self.host.with_current_function(|function| function.symbol().into());
            let is_lower_bound = flags & 1 == 1 || pushed_per_part != 0 || is_naked;
            self.rows.push((symbol, fixed + allocated + pushed + bytes, is_lower_bound));
        }
        Ok(())
    }
}

/// The option variable that makes GCC work out frame sizes. It has no symbol, so `-Wstack-usage=0`
/// is applied to a blank set of options, in which that is then the one byte that is set.
fn switch() -> Option<NonNull<u8>> {
    let options = symbols::options()?;
    let (find, handle) = (symbols::find_option()?, symbols::handle_option()?);
    let mut blank = vec![0u64; options.len().div_ceil(size_of::<u64>())];
    // A decoded option starts with its number. The rest, its value included, may be zero.
    let mut decoded = [0; 32];
    // SAFETY: this option touches only the options.
    unsafe {
        decoded[0] = find(c"Wstack-usage=".as_ptr(), u32::MAX);
        let (blank, none) = (blank.as_mut_ptr(), ptr::null());
        handle(blank, blank, decoded.as_ptr(), 0, 0, 0, none, none, none);
    }
    let mut changed = blank.iter().enumerate().filter(|(_, word)| **word != 0);
    let ((index, word), None) = (changed.next()?, changed.next()) else { return None };
    let byte = word.to_ne_bytes().iter().position(|&byte| byte == 1)?;
    NonNull::new(ptr::with_exposed_provenance_mut(options.start + index * size_of::<u64>() + byte))
}
