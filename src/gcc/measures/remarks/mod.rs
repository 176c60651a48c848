//! The `remarks` measure: what the optimiser decided about each loop and call.
//!
//! Inlining is read from the call graph, which has the final outcome and, under LTO, the source
//! line. All else comes from the messages behind `-fopt-info`.
//!
//! GCC inlines a function that is called once without printing anything, often after printing that
//! it would not; here that call is `done`. Two identical functions that GCC finds but cannot merge
//! are `missed`.

#![allow(unsafe_code)]

mod compiler;
mod log;
mod loops;
mod raw;
mod tap;
mod verdicts;
mod wording;

use std::ffi::c_void;
use std::sync::{Mutex, OnceLock};

use self::compiler::Compiler;
use self::log::Log;
use self::tap::Tap;
use self::verdicts::Outcome;
use super::events::listen;
use crate::gcc::host::layout::Address;
use crate::measure::remarks::REMARKS;
use crate::record::Writer;
use crate::sys::{guard, lock};

static HOST: OnceLock<(Compiler, Tap)> = OnceLock::new();
/// The log, or why there is none.
static LOG: Mutex<Result<Log, &str>> = Mutex::new(Err("it could not be started"));

pub fn start() {
    let log = attach().map(|()| Log::default());
    *lock(&LOG) = log;
}

pub fn finish(writer: &mut Writer) {
    let mut log = lock(&LOG);
    match std::mem::replace(&mut *log, Err("it has been written")) {
        _ if HOST.get().is_some_and(|(compiler, _)| compiler.is_unknown()) => {
            writer.absent(REMARKS.name, "the compiler's call graph is not that of GCC 9 to 16");
        }
        Ok(log) => log.write(writer),
        Err(why) => writer.absent(REMARKS.name, why),
    }
}

fn attach() -> Result<(), &'static str> {
    let host =
        Compiler::find().zip(Tap::find()).ok_or("it needs GCC 9 to 16, built with plugins")?;
    HOST.get_or_init(|| host);
    listen(c"PLUGIN_ALL_IPA_PASSES_START", |_| {
        with_compiler(|compiler, _| compiler.listen_to_removals(on_edge_removal));
    })?;
    listen(c"PLUGIN_ALL_PASSES_START", |_| with_compiler(add_remaining_calls))?;
    listen(c"PLUGIN_OVERRIDE_GATE", on_gate)?;
    Tap::redirect().ok_or("the compiler's code cannot be patched on this machine")?;
    listen(c"PLUGIN_START_UNIT", |_| {
        HOST.get().inspect(|(_, tap)| _ = tap.set_open(true));
    })
}

fn with_log(work: impl FnOnce(&mut Log)) {
    if let Ok(Ok(log)) = LOG.try_lock().as_deref_mut() {
        guard::catching(|| work(log));
    }
}

fn with_compiler(work: impl FnOnce(&Compiler, &mut Log)) {
    if let Some((compiler, _)) = HOST.get() {
        with_log(|log| work(compiler, log));
    }
}

extern "C" fn on_edge_removal(edge: Address, _: *mut c_void) {
    with_compiler(|compiler, log| {
        // SAFETY: GCC passes an edge that is still whole.
        if let Some(call) = unsafe { compiler.inlined_call(edge) } {
            log.add_call(call, compiler.pass(), Outcome::Done);
        }
    });
}

fn add_remaining_calls(compiler: &Compiler, log: &mut Log) {
    log.start_function();
    for call in compiler.remaining_calls() {
        log.add_call(call, b"inline", Outcome::Missed);
    }
}

/// GCC is about to run or skip the current pass.
fn on_gate(will_run: *mut c_void) {
    // SAFETY: the event passes a `bool`.
    let will_run = unsafe { will_run.cast::<bool>().read() };
    with_compiler(|compiler, log| match compiler.pass() {
        b"cunrolli" if will_run => log.follow_loops(compiler),
        b"vect" => log.list_loops(compiler, will_run),
        b"slp" => log.start_straight_line_vectorizer(will_run),
        // Every function passes here, also one that skipped all the passes on loops.
        b"optimized" => log.end_function(compiler),
        // Settles the layout before the inliner first names a node.
        b"einline" => _ = compiler.current_node(),
        _ => {}
    });
}
