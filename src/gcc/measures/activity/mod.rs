//! What a compile spends on each phase, header, template, function and pass: the `sampler` takes
//! its CPU time, and the `meter` its work.
//!
//! Both ask the `observer` what the compiler is doing, and keep its names in the `profile`. The
//! sampler does so in a signal handler. Three rules keep that safe:
//!
//! - The handler reads the compiler's memory through `peek`, which cannot fault, and never writes it.
//! - The handler fills only `containers`, which never use the allocator.
//! - The handler never waits. While our other code has the [`Watch`], it takes no sample.

mod checkpoint;
mod compiler;
mod containers;
mod headers;
mod includes;
mod lines;
mod meter;
mod names;
mod observer;
mod peek;
mod phase;
mod preprocessor;
mod profile;
mod sampler;
mod stack;
mod templates;
mod ticker;
mod trees;

use std::ffi::c_void;
use std::sync::Mutex;

use self::compiler::Compiler;
use self::includes::{Includes, Scene};
use self::meter::Meter;
use self::observer::Observer;
use self::peek::Peek;
use self::profile::Profile;
use self::sampler::Sampler;
use self::stack::Unwinder;
use super::events;
use crate::gcc::host::offsets::Layout;
use crate::measure::cpu::CPU;
use crate::measure::work::WORK;
use crate::record::Writer;
use crate::store::Draft;
use crate::store::selection::Selection;
use crate::sys::arch::machine;
use crate::sys::image::Image;
use crate::sys::{lock, thread};

const NOT_ASKED_FOR: &str = "it was not asked for";

/// The watch, or why there is none.
static WATCH: Mutex<Result<Watch, &str>> = Mutex::new(Err("it did not start"));

struct Watch {
    profile: Profile,
    /// Made before any plugin or character set is loaded, and kept for the observer.
    unwinder: Option<Unwinder>,
    /// It comes once the compiler has started up, and the meter with it.
    observer: Option<Observer>,
    unit: Vec<u8>,
    includes: Includes,
    sampler: Result<Sampler, &'static str>,
    meter: Result<Meter, &'static str>,
}

pub fn is_wanted(selection: &Selection) -> bool {
    selection.has(CPU.name) || selection.has(WORK.name)
}

/// Call it before a stock compiler starts.
pub fn prepare(program: &Image) {
    if Selection::current().has(WORK.name) {
        meter::make_repeatable(program);
    }
}

pub fn start(draft: &Draft) {
    let watch = Watch::start(draft);
    *lock(&WATCH) = watch;
}

pub fn finish(writer: &mut Writer, selection: &Selection) {
    follow_preprocessor(Includes::catch_up);
    let mut watch = stop();
    if containers::are_short() {
        watch = Err("there was no memory for its tables");
    }
    let (cpu, work) = match &mut watch {
        Ok(watch) => watch.write(writer),
        Err(why) => (Err(*why), Err(*why)),
    };
    for (name, outcome) in [(CPU.name, cpu), (WORK.name, work)] {
        outcome.err().filter(|_| selection.has(name)).inspect(|why| writer.absent(name, why));
    }
    // The process is about to end, and freeing would only take time.
    std::mem::forget(watch);
}

/// Stops, and says in a last checkpoint why the compile is missing. Returns whether that worked.
pub fn explain(why: &str) -> bool {
    let Ok(Watch { sampler: Ok(sampler), profile, .. }) = stop() else { return false };
    sampler.explain(why, &profile).is_some()
}

/// Takes the watch, with all the time up to now accounted for.
fn stop() -> Result<Watch, &'static str> {
    let mut shared = WATCH.try_lock().map_err(|_| "the compiler ended in the middle of it")?;
    let mut watch = std::mem::replace(&mut *shared, Err("it has stopped"))?;
    if let Ok(sampler) = &mut watch.sampler {
        sampler.stop(&mut watch.profile);
    }
    Ok(watch)
}

#[inline]
fn with_watch(work: impl FnOnce(&mut Watch) -> Option<()>) {
    if let Ok(Ok(watch)) = WATCH.try_lock().as_deref_mut() {
        work(watch);
    }
}

impl Watch {
    fn start(draft: &Draft) -> Result<Self, &'static str> {
        if !Peek::works() {
            return Err("this system does not tell which memory can be read");
        }
        events::listen(c"PLUGIN_START_UNIT", |_| {
            if let Err(why) = on_start_of_unit() {
                *lock(&WATCH) = Err(why);
            }
        })?;
        let is_sampled = Selection::current().has(CPU.name);
        Ok(Self {
            profile: Profile::new(),
            unwinder: Some(Unwinder::new()),
            observer: None,
            unit: draft.unit().into(),
            includes: Includes::default(),
            sampler: if is_sampled { Sampler::start(draft) } else { Err(NOT_ASKED_FOR) },
            meter: Err("the compiler never began its unit"),
        })
    }

    /// Returns whether `cpu` and `work` were written, or why not.
    fn write(
        &mut self,
        writer: &mut Writer,
    ) -> (Result<(), &'static str>, Result<(), &'static str>) {
        let Self { profile, observer, includes, sampler, meter, unit, .. } = self;
        if let (Ok(meter), Some(observer)) = (&mut *meter, observer) {
            meter.finish(observer, profile, writer);
        }
        let mut copier = profile.copier(writer);
        let cpu = sampler.as_ref().map(|it| copier.write(it.measure(), profile.rows()));
        let work = meter.as_ref().map(|it| copier.write(WORK, it.rows()));
        includes.write(writer, profile, unit);
        (cpu.map_err(|why| *why), work.map_err(|why| *why))
    }
}

fn on_start_of_unit() -> Result<(), &'static str> {
    const UNKNOWN: &str = "the compiler is not one of GCC 7 to 16";
    let layout = Layout::current().ok_or(UNKNOWN)?;
    let compiler = Compiler::find(layout).ok_or(UNKNOWN)?;
    events::listen(c"PLUGIN_GGC_START", |_| on_collection(true))?;
    events::listen(c"PLUGIN_GGC_END", |_| on_collection(false))?;
    // Ada's runtime may have set a small one since, and from now on samples need more.
    thread::provide_signal_stack().ok_or("the system refused a stack for signals")?;
    let peek = &Peek::new();
    if compiler.has_preprocessor() {
        preprocessor::hear_changes_of_file(peek).ok_or(UNKNOWN)?;
        preprocessor::listen();
    }
    if compiler.is_cplusplus() {
        events::listen(c"PLUGIN_PRE_GENERICIZE", on_function_body)?;
    }
    with_watch(|watch| {
        let Watch { profile, sampler, unwinder, unit, .. } = watch;
        sampler.iter_mut().for_each(|sampler| sampler.end_start_up(profile));
        let is_metered = Selection::current().has(WORK.name);
        let observer = Observer::new(compiler, unwinder.take()?, peek, profile, unit);
        watch.meter = if is_metered { Meter::start(&observer) } else { Err(NOT_ASKED_FOR) };
        watch.observer = Some(observer);
        Some(())
    });
    Ok(())
}

fn on_collection(is_starting: bool) {
    with_watch(|watch| {
        watch.sampler.iter_mut().for_each(|sampler| sampler.is_collecting = is_starting);
        watch.observer.as_mut()?.templates.forget_names();
        Some(())
    });
}

fn on_function_body(function: *mut c_void) {
    with_watch(|watch| {
        let Observer { compiler, templates, .. } = watch.observer.as_mut()?;
        templates.note_function(compiler, function.expose_provenance())
    });
}

fn on_change_of_file() {
    follow_preprocessor(Includes::catch_up);
    meter::on_change_of_file();
}

fn follow_preprocessor(step: impl FnOnce(&mut Includes, &mut Scene)) {
    with_watch(|Watch { observer, includes, profile, .. }| {
        let Observer { compiler, headers, .. } = observer.as_mut()?;
        let peek = &trusting();
        let scene = || step(includes, &mut Scene { lines: compiler.lines(peek), headers, profile });
        compiler.has_preprocessor().then(scene)
    });
}

/// For GCC's reader, line table and stack of instantiations, which are read too often to check.
/// No signal handler may use it.
#[allow(unsafe_code)]
fn trusting() -> Peek {
    // SAFETY: GCC calls our listeners at points of its own choosing, where those are whole.
    unsafe { Peek::trusting() }
}
