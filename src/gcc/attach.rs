//! Chooses the route into a stock compiler, when the library is loaded.

#![allow(unsafe_code)]

use std::ffi::CStr;
use std::ops::Range;
use std::{env, ptr};

use super::host::{self, Host};
use super::measures::activity;
use super::shape::Shape;
use super::{compile, dump_route, ffi};
use crate::job::{NOTE, inputs};
use crate::sys::arch::Code;
use crate::sys::image::{self, Image};
use crate::sys::log::verbose;
use crate::sys::{guard, patch, process, restart};
use crate::toolchain::invocation::Invocation;
use crate::toolchain::names;

/// Without LTO the six functions come from one object file, and lie within this distance.
const ONE_OBJECT_BYTES: usize = 8192;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

/// Every process of a build runs this, so it must leave at once unless it is in a compiler.
extern "C" fn on_load() {
    if host::is_present() || is_named_like_a_compiler() {
        guard::shielded(attach);
    }
}

fn is_named_like_a_compiler() -> bool {
    names::is_compiler_proper(process::program_name())
}

#[cold]
fn attach() {
    let program = &Image::program();
    let originals = Originals::find(program);
    let is_linked =
        program.has_note(NOTE) || originals.is_none() && program.needs(b"libdropstat.so");
    // A second preloaded copy would count everything again, and a plugin's copy comes too late.
    let is_spare = || !Image::is_first_with_note(NOTE) || host::has_started();
    if is_linked || is_spare() || restart::has_happened() || dump_route::resume() {
        return;
    }
    // Only the driver's options tell a compiler that exports nothing from a namesake.
    if originals.is_none()
        && !(is_named_like_a_compiler() && Invocation::current().is_from_driver())
    {
        return;
    }
    inputs::watch();
    compile::heed_memory_limit(&Vec::from_iter(env::args_os()));
    let outcome = match originals {
        _ if env::var_os("DROPSTAT_ROUTE").is_some_and(|route| route == "dump") => {
            Err("DROPSTAT_ROUTE asks for it".into())
        }
        None => Err("it exports no symbols".into()),
        Some(originals) => originals.redirect(program),
    };
    match outcome {
        Ok(how) => {
            activity::prepare(program);
            verbose!("{}: route patch: redirected {how}", process::program_name().escape_ascii())
        }
        Err(why) => dump_route::start(&why),
    }
}

/// The compiler's own functions, each with our replacement.
struct Originals([(Range<usize>, usize); 6]);

impl Originals {
    fn find(program: &Image) -> Option<Self> {
        let pair = |name: &CStr, ours: *const ()| {
            Some((program.symbol(name.to_bytes())?, ours.expose_provenance()))
        };
        Some(Self([
            pair(ffi::COUNTER_EVENT, ffi::counter_event as _)?,
            pair(ffi::HISTOGRAM_EVENT, ffi::histogram_event as _)?,
            pair(ffi::FINI_PASS, ffi::fini_pass as _)?,
            pair(ffi::EARLY_INIT, ffi::early_init_patched as _)?,
            pair(ffi::INIT, ffi::init as _)?,
            pair(ffi::FINI, ffi::fini as _)?,
        ]))
    }

    /// Redirects every way into the functions, or changes nothing and says why.
    fn redirect(&self, program: &Image) -> Result<&'static str, String> {
        let host = Host::find().ok_or("its symbols are not those of GCC 7 to 16")?;
        let stderr = image::address_of(b"stderr").ok_or("the C library has no stderr")?;
        let plan = self.plan(program, host).ok_or("its code has an unknown shape")?;
        // SAFETY: `plan` checked the sites, and the program's own code has not started.
        unsafe { patch::redirect(&plan.jumps) }
            .map_err(|error| format!("mprotect failed: {error}"))?;
        let Some(dump_file) = plan.dump_file else { return Ok("the six functions") };
        // SAFETY: this is the original's own `FILE *`, in a writable segment. Only inlined guards
        // still read it. Should other code do so, this is the one stream that GCC never closes.
        unsafe {
            let stream = ptr::with_exposed_provenance::<usize>(stderr).read();
            ptr::with_exposed_provenance_mut::<usize>(dump_file).write_unaligned(stream)
        };
        Ok("the six functions and the two bodies that LTO split off")
    }

    fn plan(&self, program: &Image, host: Host) -> Option<Plan> {
        let [counter, histogram, ..] = &self.0;
        let (start, bytes) = program.code_around(counter.0.start)?;
        let has_room = |code: &Range<usize>| {
            code.len() >= patch::JUMP_BYTES
                && start <= code.start
                && code.end <= start + bytes.len()
        };
        if !self.0.iter().all(|(code, _)| has_room(code)) {
            return None;
        }
        let mut jumps: Vec<_> = self.0.iter().map(|(code, ours)| (code.start, *ours)).collect();
        let shape = |function: &Range<usize>| {
            Shape::of(&Code { start, bytes }, function.clone(), host.dump_flags_address())
        };
        match (shape(&counter.0)?, shape(&histogram.0)?) {
            // Scattered functions have been through LTO, which may have made copies that we cannot see.
            (Shape::Whole, Shape::Whole) => jumps
                .iter()
                .all(|(site, _)| site.abs_diff(counter.0.start) < ONE_OBJECT_BYTES)
                .then_some(Plan { jumps, dump_file: None }),
            (
                Shape::Guard { body, dump_file },
                Shape::Guard { body: other_body, dump_file: other_file },
            ) if dump_file == other_file
                && body != other_body
                && program.is_writable(dump_file) =>
            {
                jumps.extend([(body, counter.1), (other_body, histogram.1)]);
                Some(Plan { jumps, dump_file: Some(dump_file) })
            }
            _ => None,
        }
    }
}

struct Plan {
    jumps: Vec<(usize, usize)>,
    /// The variable that must be set for inlined guards to let events through.
    dump_file: Option<usize>,
}
