//! The `work` measure.
//!
//! A compile is cut into stretches at each change of file, declaration, instantiation and pass. The
//! `weights` turn what GCC counted in a stretch into instructions, which go to what it was doing.
//! No clock is read, so the same compile gives the same rows.

mod addresses;
mod arrays;
mod fitted;
mod gauge;
#[cfg(feature = "work-terms")]
mod log;
mod passes;
mod source;
mod terms;
mod weights;
mod wrappers;

pub use self::addresses::make_repeatable;
use self::arrays::Arrays;
use self::passes::Passes;
use self::source::Source;
use self::terms::{Stretch, Terms};
use self::wrappers::Wrappers;
use super::containers::Table;
use super::observer::Observer;
use super::peek::Peek;
use super::profile::{Activity, Profile};
use super::{Watch, events, phase, trusting, with_watch};
use crate::gcc::host::Host;
use crate::measure::cpu::Phase;
use crate::record::{Writer, fact};
use crate::toolchain::invocation::Invocation;

/// Naming a template or a function takes thousands of instructions. So less work than this, about
/// a millisecond, goes to the row around it.
const LEAST_NAMED: u64 = 2_500_000;

pub struct Meter {
    account: Account,
    source: Source,
    /// From the first pass on.
    passes: Option<Passes>,
    wrappers: Wrappers,
    /// What had been allocated when the front end was done.
    front_bytes: u64,
}

struct Account {
    host: Host,
    arrays: Arrays,
    rows: Table<Activity, u64>,
}

// SAFETY: it points to GCC's variables, and GCC has one thread.
#[allow(unsafe_code)]
unsafe impl Send for Account {}

/// What the parts of the meter work with.
struct Context<'a> {
    account: &'a mut Account,
    observer: &'a mut Observer,
    profile: &'a mut Profile,
}

impl Account {
    #[inline(never)]
    fn add(&mut self, activity: Activity, work: u64) {
        if work > 0 {
            self.rows.add(activity, work);
        }
    }
}

impl Meter {
    pub fn start(observer: &Observer) -> Result<Self, &'static str> {
        let host = gauge::connect().and(Host::find());
        let host = host.ok_or("the compiler does not tell what it allocates")?;
        let mut account = Account { host, arrays: Arrays::new(observer), rows: Table::default() };
        account.add(Activity::of(Phase::StartUp), Stretch::StartUp.work(gauge::read().take()));

        events::listen(c"PLUGIN_PASS_EXECUTION", |_| with_meter(Self::start_pass))?;
        events::listen(c"PLUGIN_ALL_IPA_PASSES_START", |_| with_meter(Self::end_analysis))?;
        let is_cplusplus = observer.compiler.is_cplusplus();
        if is_cplusplus {
            for event in
                [c"PLUGIN_FINISH_DECL", c"PLUGIN_FINISH_TYPE", c"PLUGIN_FINISH_PARSE_FUNCTION"]
            {
                events::listen(event, |_| {
                    if wrappers::end_declaration() {
                        with_source(Source::end_declaration);
                    }
                })?;
            }
        }
        let wrappers = Wrappers::install(is_cplusplus);
        Ok(Self { account, source: Source::new(observer), passes: None, wrappers, front_bytes: 0 })
    }

    #[inline(always)]
    fn start_pass(&mut self, observer: &mut Observer, profile: &mut Profile) {
        if self.passes.is_none() {
            self.end_front(observer, profile);
        }
        let context = &mut Context { account: &mut self.account, observer, profile };
        if let Some(passes) = &mut self.passes {
            passes.start(context);
        }
    }

    #[cold]
    fn end_front(&mut self, observer: &mut Observer, profile: &mut Profile) {
        self.wrappers.remove();
        self.source.finish(&mut Context { account: &mut self.account, observer, profile });
        (self.passes, self.front_bytes) = (Some(Passes::default()), gauge::allocated());
    }

    /// GCC has just made the debug information of the types and declarations.
    fn end_analysis(&mut self, observer: &mut Observer, profile: &mut Profile) {
        let (stretch, phase) = match observer.compiler.debug_hooks(&Peek::new()) {
            Some(_) => (Stretch::EarlyDebug, Phase::DebugInformation),
            None => (Stretch::Analysis, Phase::Optimisation),
        };
        self.end_part(stretch, phase, observer, profile);
    }

    pub fn finish(&mut self, observer: &mut Observer, profile: &mut Profile, writer: &mut Writer) {
        let invocation = Invocation::current();
        let last_lto = invocation
            .parsed()
            .filter(|it| it.text.starts_with(b"-flto") || it.text == b"-fno-lto")
            .last();
        let streams = match phase::is_link_time() {
            true => invocation.has_prefix("-fwpa"),
            false => last_lto.is_some_and(|it| it.text != b"-fno-lto"),
        };
        let (stretch, phase) = if invocation.has_prefix("--output-pch") {
            (Stretch::Precompiling, Phase::Parsing)
        } else if streams {
            (Stretch::StreamOut, Phase::Streaming)
        } else if observer.compiler.debug_hooks(&Peek::new()).is_some() {
            (Stretch::LateDebug, Phase::DebugInformation)
        } else {
            (Stretch::Output, Phase::CodeGeneration)
        };
        self.end_part(stretch, phase, observer, profile);
        self.passes.iter_mut().for_each(|passes| passes.finish(&mut self.account));
        writer.fact(fact::WORK_MODEL, self.model().as_bytes());
    }

    /// Ends a stretch that works on the whole unit, outside any pass.
    fn end_part(
        &mut self,
        stretch: Stretch,
        phase: Phase,
        observer: &mut Observer,
        profile: &mut Profile,
    ) {
        // A compile that writes a precompiled header runs no pass, and writes all that it has.
        if self.passes.is_none() && stretch != Stretch::Precompiling {
            self.end_front(observer, profile);
        }
        let terms = self.account.arrays.left_out(gauge::read().take());
        let back_bytes = gauge::allocated() - self.front_bytes;
        let size = self.passes.as_mut().map(Passes::unit_size).unwrap_or_default();
        self.account.add(Activity::of(phase), stretch.work(Terms { size, back_bytes, ..terms }));
        match &mut self.passes {
            Some(passes) => {
                passes.end_run(&mut Context { account: &mut self.account, observer, profile })
            }
            None => self.end_front(observer, profile),
        }
    }

    /// Work is comparable only where this is the same, and the compiler too.
    fn model(&self) -> String {
        let lacking = if self.wrappers.are_short { " without wrappers" } else { "" };
        format!("{}{lacking}", weights::VERSION)
    }

    pub fn rows(&self) -> impl Iterator<Item = (Activity, u64)> {
        self.account.rows.entries().iter().map(|row| (row.key, row.value))
    }
}

pub fn on_change_of_file() {
    with_source(Source::change_file);
}

#[inline]
fn with_meter(step: impl FnOnce(&mut Meter, &mut Observer, &mut Profile)) {
    with_watch(|Watch { meter, observer, profile, .. }| {
        step(meter.as_mut().ok()?, observer.as_mut()?, profile);
        Some(())
    });
}

#[inline]
fn with_source(step: impl FnOnce(&mut Source, &mut Context)) {
    with_meter(|Meter { account, source, passes, .. }, observer, profile| {
        if passes.is_none() {
            step(source, &mut Context { account, observer, profile });
        }
    });
}
