//! The life of one compile's file: announced when the compiler starts, settled when it exits.

use std::ffi::c_int;
use std::sync::{Mutex, PoisonError};

use super::host::Host;
use super::invocation::Invocation;
use super::recording::Recording;
use super::{measures, unit};
use crate::record::selection::Selection;
use crate::record::store::{self, Draft};
use crate::record::{Origin, Writer};
use crate::sys::log::warning;
use crate::sys::process;
use crate::tally::Recorder;

/// GCC's status after an error in its input. A crash or an internal error gives another.
const REJECTED: c_int = 1;
const REJECTED_BY_ADA: c_int = 5;

#[derive(Clone, Copy)]
pub enum Route {
    Link,
    Patch,
    Dump,
}

/// Gives the file at exit, or says why the counts cannot be trusted.
type Harvest = Box<dyn FnOnce() -> Result<Writer, String> + Send>;

struct Compile {
    draft: Draft,
    route: Route,
    unit: Vec<u8>,
    harvest: Option<Harvest>,
}

static COMPILE: Mutex<Option<Compile>> = Mutex::new(None);

fn with<T>(work: impl FnOnce(&mut Option<Compile>) -> T) -> T {
    work(&mut COMPILE.lock().unwrap_or_else(PoisonError::into_inner))
}

/// Whether recording is on and this run of the compiler will generate code.
pub fn is_wanted(invocation: &Invocation) -> bool {
    store::folder().is_some() && invocation.generates_code()
}

/// Announces the file, if one is wanted.
pub fn begin(route: Route) {
    let invocation = Invocation::current();
    if is_wanted(&invocation)
        && let Some(draft) = Draft::begin("gcc")
    {
        let unit = unit::name(&invocation);
        with(|compile| *compile = Some(Compile { draft, route, unit, harvest: None }));
        process::on_exit(settle);
    }
}

/// Leaves the mark of a compile that should have been recorded and cannot be.
pub fn report_missing() {
    if is_wanted(&Invocation::current()) {
        Draft::begin("gcc");
    }
}

/// A recorder for the announced file, and the name of its unit.
pub fn recorder() -> Option<(Recorder, Vec<u8>)> {
    let (route, unit) =
        with(|compile| compile.as_ref().map(|compile| (compile.route, compile.unit.clone())))?;
    let route: &[u8] = match route {
        Route::Link => b"link",
        Route::Patch => b"patch",
        Route::Dump => b"dump",
    };
    let program = process::program_path().as_os_str().as_encoded_bytes();
    Some((Recorder::new(Origin { host: b"gcc", program, route }), unit))
}

pub fn start_recording(host: Host) -> Option<Recording> {
    recorder().map(|(recorder, unit)| {
        Recording::new(host, recorder, unit, Selection::current().has("time"))
    })
}

pub fn finish_recording(writer: Writer) {
    harvest_at_exit(Box::new(|| Ok(writer)));
}

pub fn harvest_at_exit(harvest: Harvest) {
    with(|compile| compile.as_mut().map(|compile| compile.harvest = Some(harvest)));
}

fn settle(status: c_int) {
    // The whole-program stage of LTO forks children that exit through here.
    let Some(Compile { draft, harvest, .. }) =
        with(Option::take).filter(|compile| compile.draft.is_ours())
    else {
        return;
    };
    match status {
        0 => match harvest
            .ok_or("its statistics did not start and end through us".into())
            .and_then(|harvest| harvest())
        {
            Ok(mut writer) => {
                measures::finish(&mut writer);
                draft.complete(writer);
            }
            Err(why) => warning!("{}: not recorded: {why}", process::program_name().escape_ascii()),
        },
        // It made no object, so nothing of the build is missing.
        REJECTED | REJECTED_BY_ADA => draft.withdraw(),
        _ => {}
    }
}
