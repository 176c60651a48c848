//! The work of the passes, by function and pass.

use std::mem::{replace, take};

use super::super::containers::Table;
use super::super::peek::Peek;
use super::super::profile::Activity;
use super::terms::{Stretch, Terms, Weights};
use super::{Account, Context, LEAST_NAMED, gauge, trusting, weights};
use crate::gcc::host::{Body, Pass, Size, Sizer};
use crate::measure::cpu::Phase;
use crate::record::TextId;

const PHASES: [Phase; 3] = [Phase::Optimisation, Phase::CodeGeneration, Phase::DebugInformation];
/// The most passes that share one count of a function's statements.
const USES_OF_A_COUNT: u32 = 48;
/// A shorter run of a pass gets no row of its own.
const LEAST_RUN: u64 = 500_000;

#[derive(Default)]
pub struct Passes {
    /// By their numbers. Those that have none share the first place.
    known: Vec<Option<&'static Known>>,
    /// By declaration and name, since a collection may give the address to another function.
    functions: Table<(usize, usize), Function>,
    /// The declaration of the latest run's function or 0, its entry, and what that is to hold.
    declaration: usize,
    entry: u32,
    function: Function,
    running: Option<&'static Known>,
    /// What that run began with.
    size: Size,
    sizer: Sizer,
    has_target: bool,
    /// The sum of the sizes that the entries hold.
    unit_size: Size,
}

struct Known {
    name: TextId,
    /// Its place among [`PHASES`].
    phase: usize,
    weights: Weights,
    #[cfg(feature = "work-terms")]
    text: Vec<u8>,
}

#[derive(Clone, Copy, Default)]
struct Function {
    /// From when it has earned a name.
    row: Option<Activity>,
    /// By phase, the work of the runs that have no rows of their own.
    rest: [u64; PHASES.len()],
    /// Its work until it is named.
    unnamed: u64,
    size: Size,
}

impl Passes {
    #[inline(always)]
    pub fn start(&mut self, context: &mut Context) {
        let host = context.account.host;
        let declaration = host.current_declaration();
        if declaration == self.declaration {
            self.charge(context, true);
        } else {
            self.change_function(declaration, context);
        }
        let size =
            |body: Body| self.sizer.size(self.entry, body, gauge::allocated(), USES_OF_A_COUNT);
        let size = host.with_current_function(|function| function.body().map(size));
        self.size =
            size.unwrap_or_else(|| if declaration == 0 { self.unit_size } else { Size::default() });
        self.function.size = size.unwrap_or(self.function.size);
        self.running = host.current_pass().map(|pass| {
            let place = (pass.number() + 1) as usize;
            self.known
                .get(place)
                .copied()
                .flatten()
                .unwrap_or_else(|| self.learn(pass, place, context))
        });
    }

    #[inline(never)]
    fn change_function(&mut self, declaration: usize, context: &mut Context) {
        // A function's last pass is a trifle. The rest of its run has prepared the next one.
        let is_for_next = self.declaration != 0 && declaration != 0;
        if !is_for_next {
            self.charge(context, false);
        }
        self.put_back();
        let field = context.observer.compiler.layout.declaration_name;
        let name = (declaration != 0).then(|| trusting().pointer(declaration, field)).flatten();
        let entry = self.functions.intern((declaration, name.unwrap_or(0)), Function::default());
        (self.declaration, self.entry) = (declaration, entry.unwrap_or(0));
        self.function = self.functions.get(self.entry).map(|it| it.value).unwrap_or_default();
        if is_for_next {
            self.charge(context, true);
        }
    }

    fn put_back(&mut self) {
        if self.entry == 0 {
            self.entry = self.functions.intern((0, 0), Function::default()).unwrap_or(0);
        }
        if let Some(kept) = self.functions.value_mut(self.entry) {
            let (old, new, all) =
                (replace(kept, self.function).size, self.function.size, &mut self.unit_size);
            all.statements = all.statements - old.statements + new.statements;
            all.blocks = all.blocks - old.blocks + new.blocks;
        }
    }

    pub fn unit_size(&mut self) -> Size {
        self.put_back();
        self.unit_size
    }

    #[cold]
    fn learn(&mut self, pass: Pass, place: usize, context: &mut Context) -> &'static Known {
        if pass.is_rtl() && !replace(&mut self.has_target, true) {
            let work = Stretch::Target.estimate(Terms::default());
            context.account.add(Activity::of(Phase::StartUp), work);
        }
        let name = if place == 0 { b"" } else { pass.name() };
        let known = Known {
            name: context.profile.text(name),
            phase: if name == b"vartrack" { 2 } else { usize::from(pass.is_rtl()) },
            weights: *weights::of_pass(name, pass.is_rtl()),
            #[cfg(feature = "work-terms")]
            text: super::log::name_of_pass(name, pass.is_rtl()),
        };
        self.known.resize(self.known.len().max(place + 1), None);
        self.known[place].insert(Box::leak(Box::new(known)))
    }

    /// Before a stretch that is no pass.
    pub fn end_run(&mut self, context: &mut Context) {
        self.charge(context, false);
    }

    /// Ends the run. A function is named only while it is current, since GCC may then free it.
    #[inline(always)]
    fn charge(&mut self, context: &mut Context, can_name: bool) {
        let Some(pass) = self.running.take() else { return };
        let bytes = context.account.arrays.left_out(gauge::read().take()).bytes;
        let terms = Terms { bytes, size: self.size, ..Terms::default() };
        #[cfg(feature = "work-terms")]
        super::log::write(&pass.text, terms);
        let (work, function) = (terms.weighed(&pass.weights), &mut self.function);
        if function.row.is_none() {
            function.unnamed += work;
            if function.unnamed >= LEAST_NAMED && can_name {
                function.row = Some(name(context));
            }
        }
        match &function.row {
            Some(row) if work >= LEAST_RUN => {
                let row = Activity { phase: PHASES[pass.phase], pass: pass.name, ..*row };
                context.account.add(row, work)
            }
            _ => function.rest[pass.phase] += work,
        }
    }

    pub fn finish(&mut self, account: &mut Account) {
        self.put_back();
        for Function { row, rest, .. } in
            take(&mut self.functions).entries().iter().map(|it| it.value)
        {
            for (phase, work) in PHASES.into_iter().zip(rest) {
                account.add(Activity { phase, ..row.unwrap_or_default() }, work);
            }
        }
    }
}

#[cold]
#[inline(never)]
fn name(context: &mut Context) -> Activity {
    context.observer.on_function(&Peek::new(), context.profile, PHASES[0])
}
