//! One compile's file: announced when the compiler starts, settled when it exits.

use std::ffi::{OsString, c_int};
use std::sync::Mutex;

use super::host::Host;
use super::recording::Recording;
use super::{measures, unit};
use crate::job::second_run;
use crate::record::{Origin, Writer};
use crate::store::selection::Selection;
use crate::store::{self, Draft, Exit, Forks, Life};
use crate::sys::log::warning;
use crate::sys::{guard, lock, memory, process, restart};
use crate::tally::Recorder;
use crate::toolchain::invocation::Invocation;
use crate::unit::Unit;

/// GCC's status after an error in its input. A crash or an internal error gives another.
const REJECTED: c_int = 1;
const REJECTED_BY_ADA: c_int = 5;
const CRASHED: c_int = 4;

#[derive(Clone, Copy)]
pub enum Route {
    Link,
    Patch,
    Dump,
}

/// Gives the file at exit, or says why the counts cannot be trusted.
type Harvest = Box<dyn FnOnce() -> Result<Writer, String> + Send>;

static LIFE: Life = Life::new(Exit::Settle(settle), Forks::NOTHING);
static HARVEST: Mutex<Option<Harvest>> = Mutex::new(None);

/// Whether recording is on and this run of the compiler will generate code.
pub fn is_wanted(invocation: &Invocation) -> bool {
    store::folder().is_some() && invocation.generates_code()
}

/// Announces the file, if one is wanted, and starts the measures.
pub fn begin(route: Route) {
    if announce(route)
        && let Some(draft) = LIFE.with_draft(Draft::clone)
    {
        measures::start(&draft);
    }
}

fn announce(route: Route) -> bool {
    let route: &[u8] = match route {
        Route::Link => b"link",
        Route::Patch => b"patch",
        Route::Dump => b"dump",
    };
    let program = process::program_path().as_os_str().as_encoded_bytes();
    let invocation = Invocation::current();
    if !is_wanted(&invocation) {
        return false;
    }
    let Unit { name, output, .. } = unit::current(&invocation);
    LIFE.announce_with_output(Origin { host: b"gcc", program, route }, name, output)
}

/// Leaves the mark of a compile that should have been recorded and cannot be.
pub fn report_missing_because(why: &str) {
    if announce(Route::Dump)
        && let Some(draft) = LIFE.take()
    {
        give_up(draft, why);
    }
}

/// Sees to it that a memory limit that the compile fits does not fail it on our account.
/// `arguments` are those that the driver gave.
pub fn heed_memory_limit(arguments: &[OsString]) {
    if memory::is_limited() && store::folder().is_some() {
        let invocation = Invocation::current();
        let can_run_twice = invocation.output().is_some() && second_run::is_harmless(&invocation);
        restart::when_memory_runs_out(arguments, can_run_twice, || {
            report_missing_because(restart::WHY);
        });
    }
}

/// A recorder for the announced file, and the name of its unit.
pub fn recorder() -> Option<(Recorder, Vec<u8>)> {
    LIFE.with_draft(|draft| (Recorder::new(draft.origin()), draft.unit().into()))
}

pub fn start_recording(host: Host) -> Option<Recording> {
    recorder().map(|(recorder, unit)| Recording::new(host, recorder, unit, &Selection::current()))
}

pub fn finish_recording(writer: Writer) {
    harvest_at_exit(Box::new(|| Ok(writer)));
}

pub fn harvest_at_exit(harvest: Harvest) {
    *lock(&HARVEST) = Some(harvest);
}

fn settle(status: c_int) {
    restart::call_off();
    let is_out_of_memory = status == REJECTED && has_run_out_of_memory();
    // The whole-program stage of LTO forks children that exit through here, and have no draft.
    let Some(draft) = LIFE.take() else { return };
    match status {
        0 => match guard::catching(harvest).unwrap_or(Err("an internal error".into())) {
            Ok(writer) => draft.complete(writer),
            Err(why) => {
                if guard::failure().is_none() {
                    warning!("{}: not recorded: {why}", process::program_name().escape_ascii());
                }
                give_up(draft, &why);
            }
        },
        REJECTED if is_out_of_memory => give_up(draft, "the compiler ran out of memory"),
        // It made no object, so nothing of the build is missing.
        REJECTED | REJECTED_BY_ADA => draft.withdraw(),
        CRASHED => give_up(draft, "the compiler stopped with an internal error"),
        _ => give_up(draft, &format!("the compiler exited with status {status}")),
    }
}

/// GCC exits with the same status as for an error in its input. A large request leaves its
/// `errno`. The collector's small one does not, but then there is no room for another.
fn has_run_out_of_memory() -> bool {
    const SOME_BYTES: usize = 8 << 20;
    memory::was_refused() || !memory::has_room_for(SOME_BYTES)
}

fn harvest() -> Result<Writer, String> {
    let harvest = lock(&HARVEST).take().ok_or("its statistics did not start and end through us")?;
    let mut writer = harvest()?;
    measures::finish(&mut writer);
    Ok(writer)
}

fn give_up(draft: Draft, why: &str) {
    if !measures::activity::explain(why) {
        draft.explain(why);
    }
}
