//! The `cpu` measure: where a compile's time goes, by phase, header, template, function and pass.
//!
//! The `ticker` interrupts the compiler, the `observer` works out what it was doing, and the CPU
//! time since the last sample is added to that in the `profile`. Three rules keep this safe:
//!
//! - The handler reads the compiler's memory through `peek`, which cannot fault, and never writes it.
//! - The handler fills only `containers`, which never use the allocator.
//! - The handler never waits. While our other code has the sampler, it takes no sample.

mod checkpoint;
mod compiler;
mod containers;
mod headers;
mod includes;
mod lines;
mod names;
mod observer;
mod peek;
mod phase;
mod profile;
mod stack;
mod templates;
mod ticker;
mod trees;

use std::ffi::c_void;
use std::sync::Mutex;

use self::checkpoint::Checkpoints;
use self::compiler::{Compiler, Directive};
use self::includes::Includes;
use self::observer::Observer;
use self::peek::Peek;
use self::profile::{Activity, Profile};
use self::stack::Unwinder;
use self::ticker::Ticker;
use super::events;
use crate::gcc::host::offsets::Layout;
use crate::measure::cpu::{CPU, Phase};
use crate::record::Writer;
use crate::store::Draft;
use crate::sys::arch::machine;
use crate::sys::{clock, guard, lock, thread};

/// A sample that stands for more time than this was held up, and says nothing of that time.
const LONGEST_SAMPLE: u64 = 250_000_000;

/// The sampler, or why there is none.
static SAMPLER: Mutex<Result<Sampler, &str>> = Mutex::new(Err("it did not start"));

struct Sampler {
    ticker: Ticker,
    /// The sum of the squares of the samples' times.
    squares: f64,
    profile: Profile,
    /// The CPU time at the latest sample, and what the compiler was doing.
    latest: (u64, Activity),
    /// That of the children of a script that became this process.
    earlier_children: u64,
    is_collecting: bool,
    /// Made before any plugin or character set is loaded, and kept for the observer.
    unwinder: Option<Unwinder>,
    /// It comes once the compiler has started up.
    observer: Option<Observer>,
    unit: Vec<u8>,
    checkpoints: Option<Checkpoints>,
    includes: Includes,
}

pub fn start(draft: &Draft) {
    let sampler = Sampler::start(draft);
    *lock(&SAMPLER) = sampler;
}

pub fn finish(writer: &mut Writer) {
    follow_preprocessor(Includes::settle);
    match stop() {
        Ok(_) if containers::are_short() => {
            writer.absent(CPU.name, "there was no memory for its tables");
        }
        Ok(sampler) => {
            // Each sample counts by its time, so this is the period of a typical nanosecond.
            let period = (sampler.squares / sampler.latest.0 as f64) as u64;
            sampler.profile.write(writer, period.max(1), &sampler.includes.links);
            // The process is about to end, and freeing would only take time.
            std::mem::forget(sampler);
        }
        Err(why) => writer.absent(CPU.name, why),
    }
}

/// Stops, and says in a last checkpoint why the compile is missing. Returns whether that worked.
pub fn explain(why: &str) -> bool {
    let Ok(Sampler { checkpoints: Some(checkpoints), profile, latest, .. }) = stop() else {
        return false;
    };
    checkpoints.explain(why, &profile, latest.1).is_some()
}

/// Takes the sampler, with all the time up to now accounted for.
fn stop() -> Result<Sampler, &'static str> {
    let mut shared = SAMPLER.try_lock().map_err(|_| "the compiler ended in the middle of it")?;
    let mut sampler = std::mem::replace(&mut *shared, Err("it has stopped"))?;
    // Each sample takes the time before it. That favours the early ones by half a period, which
    // start-up lacks and which is left over here.
    sampler.charge(Activity::of(Phase::StartUp));
    let children = clock::cpu_time_of_children() - sampler.earlier_children;
    // lto1 forks to write its partitions.
    sampler.profile.add(
        Activity::of(if phase::is_link_time() { Phase::Streaming } else { Phase::Other }),
        children,
    );
    Ok(sampler)
}

fn with_sampler(work: impl FnOnce(&mut Sampler) -> Option<()>) {
    if let Ok(Ok(sampler)) = SAMPLER.try_lock().as_deref_mut() {
        work(sampler);
    }
}

impl Sampler {
    fn start(draft: &Draft) -> Result<Self, &'static str> {
        if !Peek::works() {
            return Err("this system does not tell which memory can be read");
        }
        events::listen(c"PLUGIN_START_UNIT", |_| {
            if let Err(why) = on_start_of_unit() {
                *lock(&SAMPLER) = Err(why);
            }
        })?;
        Ok(Self {
            ticker: Ticker::start::<Self>().ok_or("the system refused a timer or a signal")?,
            squares: 0.0,
            profile: Profile::new(),
            latest: (0, Activity::of(Phase::StartUp)),
            earlier_children: clock::cpu_time_of_children(),
            is_collecting: false,
            unwinder: Some(Unwinder::new()),
            observer: None,
            unit: draft.unit().into(),
            checkpoints: Checkpoints::new(draft, ticker::LONGEST_PERIOD),
            includes: Includes::default(),
        })
    }

    /// On a busy machine a short start-up may meet no tick, and would go to the first sample.
    fn end_start_up(&mut self) {
        let missed =
            clock::cpu_time_of_thread().saturating_sub(self.latest.0 + self.ticker.period());
        self.profile.add(Activity::of(Phase::StartUp), missed);
        self.latest.0 += missed;
    }

    /// Gives the activity the time since the latest sample, and returns the time now.
    fn charge(&mut self, activity: Activity) -> u64 {
        let now = clock::cpu_time_of_thread();
        let spent = now.saturating_sub(std::mem::replace(&mut self.latest.0, now));
        self.squares += (spent as f64).powi(2);
        let is_late = spent > LONGEST_SAMPLE && self.observer.is_some();
        self.profile.add(if is_late { Activity::of(Phase::Other) } else { activity }, spent);
        now
    }
}

impl ticker::Handler for Sampler {
    fn tick(context: &libc::mcontext_t) {
        with_sampler(|sampler| {
            let activity = match &mut sampler.observer {
                None => Activity::of(Phase::StartUp),
                Some(_) if sampler.is_collecting => Activity::of(Phase::Collection),
                Some(observer) => {
                    observer.activity(machine::registers(context), &mut sampler.profile)
                }
            };
            let now = sampler.charge(activity);
            sampler.ticker.keep_to_schedule(now);
            if !sampler.is_collecting {
                sampler.latest.1 = activity;
            }
            sampler.checkpoints.as_mut()?.keep_up(now, &sampler.profile, sampler.latest.1);
            Some(())
        });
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
        events::listen(c"PLUGIN_INCLUDE_FILE", |_| follow_preprocessor(Includes::catch_up))?;
        compiler.listen_to_includes(peek, on_include).ok_or(UNKNOWN)?;
    }
    if compiler.is_cplusplus() {
        events::listen(c"PLUGIN_PRE_GENERICIZE", on_function_body)?;
    }
    with_sampler(|sampler| {
        sampler.end_start_up();
        let unwinder = sampler.unwinder.take()?;
        sampler.observer =
            Some(Observer::new(compiler, unwinder, peek, &mut sampler.profile, &sampler.unit));
        Some(())
    });
    Ok(())
}

fn on_collection(is_starting: bool) {
    with_sampler(|sampler| {
        sampler.is_collecting = is_starting;
        sampler.observer.as_mut()?.templates.forget_names();
        Some(())
    });
}

fn on_function_body(function: *mut c_void) {
    with_sampler(|sampler| {
        let Observer { compiler, templates, .. } = sampler.observer.as_mut()?;
        templates.note_function(compiler, function.expose_provenance())
    });
}

fn on_include(directive: Directive) {
    guard::shielded(|| {
        follow_preprocessor(|includes, lines, headers, profile| {
            includes.note(lines, headers, profile, directive);
        });
    });
}

fn follow_preprocessor(
    step: impl FnOnce(&mut Includes, lines::LineTable, &mut headers::Headers, &mut Profile),
) {
    with_sampler(|Sampler { observer, includes, profile, .. }| {
        let Observer { compiler, headers, .. } = observer.as_mut()?;
        compiler
            .has_preprocessor()
            .then(|| step(includes, compiler.lines(&Peek::new()), headers, profile))
    });
}
