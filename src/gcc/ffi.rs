//! The six functions under GCC's mangled names.
//!
//! In a stock compiler those names resolve to its own functions, even from inside this library.
//! So each export leads to an unexported function, which `attach` can jump to as well.

#![allow(unsafe_code)]

use std::cell::UnsafeCell;
use std::ffi::{CStr, c_char, c_int};

use super::compile::{self, Route};
use super::dump_route;
use super::host::{self, Function, Host, Id, layout};
use super::statistics::{Assertion, Statistics};
use crate::sys::guard;
use crate::sys::interpose::yielding;
use crate::sys::log::{verbose, warning};
use crate::sys::process::program_name;
use crate::tally::Event;

// The note that `job::NOTE` names.
std::arch::global_asm!(
    ".pushsection .note.dropstat, \"a\", %note",
    ".balign 4",
    ".long 13, 0, 1",
    ".asciz \"dropstat.gcc\"",
    ".balign 4",
    ".popsection",
);

/// Exports each function under its name, unless a C++ library has a function of that name too.
macro_rules! exports {
    ($($name:literal $c_name:ident => $own:ident($($argument:ident: $type:ty),*);)*) => {$(
        pub const $c_name: &CStr = match CStr::from_bytes_with_nul(concat!($name, "\0").as_bytes()) {
            Ok(name) => name,
            Err(_) => unreachable!(),
        };
        const _: () = {
            #[unsafe(naked)]
            #[unsafe(export_name = $name)]
            unsafe extern "C" fn export($($argument: $type),*) {
                yielding!($c_name, |_| false, $own)
            }
        };
    )*};
}

exports! {
    "_Z21statistics_early_initv" EARLY_INIT => early_init_linked();
    "_Z15statistics_initv" INIT => init();
    "_Z15statistics_finiv" FINI => fini();
    "_Z20statistics_fini_passv" FINI_PASS => fini_pass();
    "_Z24statistics_counter_eventP8functionPKci" COUNTER_EVENT =>
        counter_event(function: *const layout::Function, id: *const c_char, increment: c_int);
    "_Z26statistics_histogram_eventP8functionPKci" HISTOGRAM_EVENT =>
        histogram_event(function: *const layout::Function, id: *const c_char, value: c_int);
}

const UNKNOWN_LAYOUT: &str = "its layout is not that of GCC 7 to 16";

struct OneThread(UnsafeCell<Statistics>);

// SAFETY: GCC calls its statistics from one thread, as its own static tables require.
unsafe impl Sync for OneThread {}

static STATISTICS: OneThread = OneThread(UnsafeCell::new(Statistics::new()));

#[inline(always)]
fn with<T>(work: impl FnOnce(&mut Statistics) -> T) -> T {
    // SAFETY: there is one thread, and none of the host functions that we call counts events.
    work(unsafe { &mut *STATISTICS.0.get() })
}

/// For all but the fast paths, which cannot panic. After a panic the compiler's dumps go on.
#[inline(always)]
fn guarded<T>(work: impl FnOnce(&mut Statistics) -> T) -> Option<T> {
    let result = guard::catching(|| with(work));
    if result.is_none() {
        with(Statistics::stop_recording);
    }
    result
}

extern "C" fn early_init_linked() {
    guard::shielded(|| {
        let name = program_name().escape_ascii();
        if early_init(Route::Link) {
            verbose!("{name}: route link: linked with the library");
        } else {
            warning!("{name}: no statistics: {UNKNOWN_LAYOUT}");
            compile::report_missing_because(UNKNOWN_LAYOUT);
        }
    });
}

pub extern "C" fn early_init_patched() {
    guard::shielded(|| {
        if !early_init(Route::Patch) {
            // The compiler has not yet read or written anything, so it can still start afresh.
            dump_route::restart_unpatched(UNKNOWN_LAYOUT);
        }
    });
}

fn early_init(route: Route) -> bool {
    let Some(host) = Host::find() else { return false };
    let Some(dump) = host.register_dump().filter(|&dump| host.layout_is_known(dump)) else {
        return false;
    };
    compile::begin(route);
    with(|statistics| statistics.early_init(host, dump));
    true
}

pub extern "C" fn init() {
    guarded(|statistics| statistics.init(statistics.host().and_then(compile::start_recording)));
}

pub extern "C" fn fini() {
    guarded(|statistics| statistics.fini().map(compile::finish_recording));
}

pub extern "C" fn fini_pass() {
    #[inline(never)]
    extern "C" fn slow_path() {
        guarded(Statistics::fini_pass);
    }
    if with(|statistics| statistics.host().is_some_and(|host| !statistics.is_idle(host))) {
        slow_path();
    }
}

/// # Safety
/// `function` is null or a `function`, and `id` is a C string.
pub unsafe extern "C" fn counter_event(
    function: *const layout::Function,
    id: *const c_char,
    increment: c_int,
) {
    // SAFETY: the caller's promise.
    count(unsafe { Function::new(function) }, unsafe { Id::new(id) }, Event::Counter(increment));
}

/// # Safety
/// As for [`counter_event`].
pub unsafe extern "C" fn histogram_event(
    function: *const layout::Function,
    id: *const c_char,
    value: c_int,
) {
    // SAFETY: the caller's promise.
    count(unsafe { Function::new(function) }, unsafe { Id::new(id) }, Event::Histogram(value));
}

#[inline(always)]
fn count(function: Function, id: Id, event: Event) {
    let Some(host) = with(|statistics| statistics.host()) else { return };
    if !with(|statistics| statistics.count_again(host, function, id, event)) {
        count_slowly(function, id, event);
    }
}

#[inline(never)]
fn count_slowly(function: Function, id: Id, event: Event) {
    let counted = guarded(|statistics| statistics.count(function, id, event));
    if let Some(Err(Assertion(place, line))) = counted {
        host::fail_assertion(place, line);
    }
}
