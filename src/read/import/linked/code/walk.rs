//! Follows every way through one function, to find its frame and its calls.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::instruction::{Decoder, Flow, Instruction, LINK, Term};
use super::state::{State, Traces};
use super::value::Value;
use super::{Callee, Function, is_part};
use crate::read::import::linked::layout::Piece;
use crate::read::import::linked::program::{Cpu, Program, Slot};

/// A place that is reached with an ever deeper stack is in a loop that pushes.
const MOST_DEEPENINGS: u8 = 8;

/// How a state comes to a place. The surest come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Way {
    Jump,
    /// The call before it may never return.
    AfterCall,
    /// No instruction names it: it is a case of a `switch`, or handles an exception.
    Guess,
}

struct Arrival<'a> {
    state: State<'a>,
    way: Way,
    deepenings: u8,
}

pub struct Walk<'a, 'w> {
    program: &'a Program<'a>,
    decoder: &'w mut dyn Decoder,
    start: u64,
    /// All its code. Nothing, if it has no symbol.
    own: &'w [Range<u64>],
    is_thumb: bool,
    instructions: HashMap<u64, Rc<Instruction>>,
    /// The places that follow a call, and are reached by a jump with another stack.
    never_after_call: HashSet<u64>,
    pass: Pass<'a>,
}

#[derive(Default)]
struct Pass<'a> {
    arrivals: HashMap<u64, Arrival<'a>>,
    waiting: BTreeSet<(Way, u64)>,
    reached: HashSet<u64>,
    /// For the code that no instruction names, with whether it is that of a `switch`.
    guess: Option<(bool, State<'a>)>,
    is_guessing: bool,
    must_repeat: bool,
    traces: Traces,
    calls: BTreeMap<Callee<'a>, u64>,
    is_unread: bool,
    references: HashSet<(u64, u64)>,
}

impl<'a, 'w> Walk<'a, 'w> {
    pub fn follow(
        program: &'a Program<'a>,
        decoder: &'w mut dyn Decoder,
        start: u64,
        own: &'w [Range<u64>],
    ) -> Function<'a> {
        let is_thumb = program
            .piece(start)
            .and_then(|it| it.aliases.first())
            .map_or(program.starts_in_thumb, |it| it.is_thumb);
        let (instructions, never_after_call, pass) = Default::default();
        let mut walk =
            Self { program, decoder, start, own, is_thumb, instructions, never_after_call, pass };
        loop {
            walk.go_through();
            let Pass { must_repeat, traces, calls, is_unread, references, .. } =
                std::mem::take(&mut walk.pass);
            if !must_repeat {
                let (frame, references) =
                    (traces.lowest.unsigned_abs(), references.into_iter().collect());
                return Function {
                    frame,
                    calls,
                    is_dynamic: traces.is_dynamic,
                    is_unread,
                    references,
                };
            }
        }
    }

    /// On x86-64 the call has pushed its return address.
    fn first_top(&self) -> i64 {
        if self.program.cpu == Cpu::X86 { -8 } else { 0 }
    }

    fn go_through(&mut self) {
        let first = State::at_entry(self.first_top());
        self.pass.traces.lowest = first.top;
        self.offer_guess(false, &first);
        self.arrive(self.start, first, Way::Jump);
        self.settle();
        self.pass.is_unread |=
            self.own.is_empty() && self.pass.guess.as_ref().is_some_and(|it| it.0);
        self.pass.is_guessing = true;
        for range in self.own {
            let mut at = range.start;
            while at < range.end {
                let Some(instruction) = self.instruction(at) else {
                    at = self.program.mark(at).1;
                    continue;
                };
                if !self.pass.reached.contains(&at) && instruction.flow != Flow::Filler {
                    let (_, guess) = self.pass.guess.clone().expect("the entry gave one");
                    self.arrive(at, guess, Way::Guess);
                    self.settle();
                }
                at = instruction.end();
            }
        }
    }

    fn settle(&mut self) {
        while let Some((_, at)) = self.pass.waiting.pop_first() {
            self.run(at, self.pass.arrivals[&at].state.clone());
        }
    }

    /// `None` for data.
    fn instruction(&mut self, at: u64) -> Option<Rc<Instruction>> {
        if !self.instructions.contains_key(&at) {
            let is_thumb = match self.program.mark(at).0 {
                [b'$', b'd', ..] => return None,
                [b'$', kind, ..] => *kind == b't',
                _ => self.is_thumb,
            };
            let code = self.program.bytes_from(at).filter(|it| !it.is_empty())?;
            self.instructions.extend(
                self.decoder
                    .decode(code, at, is_thumb)
                    .into_iter()
                    .map(|it| (it.address, it.into())),
            );
        }
        self.instructions.get(&at).cloned()
    }

    fn arrive(&mut self, at: u64, mut state: State<'a>, way: Way) {
        let pass = &mut self.pass;
        let way = if pass.is_guessing && way == Way::Jump { Way::Guess } else { way };
        let Some(known) = pass.arrivals.get_mut(&at) else {
            pass.arrivals.insert(at, Arrival { state, way, deepenings: 0 });
            pass.waiting.insert((way, at));
            return;
        };
        if state.top != known.state.top {
            if way > known.way || way == Way::AfterCall && known.way == Way::Guess {
                return;
            } else if known.way == Way::AfterCall && way == Way::Jump {
                pass.must_repeat |= self.never_after_call.insert(at);
                return;
            } else if known.deepenings == MOST_DEEPENINGS {
                (pass.traces.is_dynamic, state.top) = (true, known.state.top);
            }
            known.deepenings += u8::from(state.top < known.state.top);
        }
        known.way = known.way.min(way);
        if known.state.join(&state, self.program) {
            pass.waiting.insert((way, at));
        }
    }

    /// Goes straight on, up to a place that other ways reach too.
    fn run(&mut self, mut at: u64, mut state: State<'a>) {
        while let Some(instruction) = self.instruction(at) {
            self.pass.reached.insert(at);
            let skipping = instruction.is_conditional.then(|| state.clone());
            for &effect in &instruction.effects {
                state.apply(effect, self.program, &mut self.pass.traces);
            }
            self.note_references(at);
            let next = self.take(&instruction, state, skipping);
            at = instruction.end();
            match next {
                Some(next)
                    if self.pass.arrivals.contains_key(&at)
                        || !self.is_own(at) && self.program.function_at(at).is_some() =>
                {
                    // A gap after the end of a function leads nowhere.
                    if instruction.flow != Flow::Filler || self.pass.arrivals.contains_key(&at) {
                        self.jump(at, &next);
                    }
                    return;
                }
                Some(next) => state = next,
                None => return,
            }
            state.end_instruction();
        }
    }

    /// Returns the state in which the next instruction follows this one directly, if it does.
    fn take(
        &mut self,
        instruction: &Instruction,
        mut state: State<'a>,
        skipping: Option<State<'a>>,
    ) -> Option<State<'a>> {
        let has_returned_here = state
            .value(Term::Register(LINK))
            .known()
            .is_some_and(|it| self.program.address(it) == instruction.end());
        match instruction.flow {
            Flow::Next | Flow::Filler => {
                skipping.inspect(|other| _ = state.join(other, self.program));
                return Some(state);
            }
            Flow::Jump(_) if state.has_probed => {
                state.has_probed = false;
                return Some(state);
            }
            Flow::Call(target) => self.call(instruction, state.value(target), state),
            Flow::Jump(target) if has_returned_here => {
                self.call(instruction, state.value(target), state)
            }
            Flow::Jump(target) => self.leave(instruction, &state.value(target), &state),
            Flow::Return(target) if state.value(target).known().is_some() => {
                self.leave(instruction, &state.value(target), &state)
            }
            Flow::Switch => self.offer_guess(true, &state),
            Flow::Return(_) | Flow::Stop => {}
            // Without marks, what follows an Arm function may be its constants.
            Flow::Unread => {
                self.pass.is_unread |= !self.pass.is_guessing
                    || self.program.cpu != Cpu::Arm
                    || !self.program.mark(instruction.address).0.is_empty()
            }
        }
        skipping
    }

    fn call(&mut self, instruction: &Instruction, target: Value<'a>, mut state: State<'a>) {
        match self.targets(instruction, &target).as_deref() {
            // Assembly has subroutines of its own, and Thumb makes its far jumps so.
            Some(&[Slot::Address(inner)]) if inner != self.start && self.is_own(inner) => {
                let mut state = state.clone();
                state.top += self.first_top();
                self.arrive(inner, state, Way::Jump);
            }
            Some(targets) => {
                targets.iter().for_each(|&it| self.add_call(self.callee(it), state.top))
            }
            None => self.add_call(Callee::Pointer, state.top),
        }
        state.forget_variables(|it| self.decoder.is_kept(it));
        state.is_leaving = false;
        self.offer_guess(false, &state);
        let mut next = instruction.end();
        while let Some(filler) =
            self.instruction(next).filter(|it| it.flow == Flow::Filler && self.is_own(it.address))
        {
            next = filler.end();
        }
        let is_past_end = self.program.piece_at(next) != self.program.piece_at(instruction.address)
            && !self.is_own(next);
        if !is_past_end && !self.never_after_call.contains(&next) {
            self.arrive(next, state, Way::AfterCall);
        }
    }

    /// A jump, which may be within the function or to another.
    fn leave(&mut self, instruction: &Instruction, target: &Value<'a>, state: &State<'a>) {
        let targets = self.targets(instruction, target);
        let is_near = |base: i64| {
            self.program
                .piece_at(self.program.plain(self.program.address(base)))
                .is_some_and(|it| Some(it) == self.program.piece_at(instruction.address))
                || self.is_own(self.program.address(base))
        };
        match (target, targets) {
            (Value::ReturnAddress, _) => {}
            (_, Some(targets)) => targets.into_iter().for_each(|target| match target {
                Slot::Address(address) => self.jump(address, state),
                other => self.add_call(self.callee(other), state.top - self.first_top()),
            }),
            (&Value::Like(base) | &Value::Linear { base, is_address: true, .. }, _)
                if is_near(base) =>
            {
                self.offer_guess(true, state)
            }
            // No function ends with its frame still there.
            _ if state.top < self.first_top()
                && !state.is_leaving
                && !instruction.is_conditional =>
            {
                self.offer_guess(true, state)
            }
            _ => self.add_call(Callee::Pointer, state.top - self.first_top()),
        }
    }

    fn jump(&mut self, target: u64, state: &State<'a>) {
        let is_other =
            self.program.function_at(target).is_some_and(|it| !is_part(it)) && target != self.start;
        if is_other || !self.program.is_code(target) {
            self.add_call(self.callee(Slot::Address(target)), state.top - self.first_top());
        } else {
            self.arrive(target, state.clone(), Way::Jump);
        }
    }

    /// Where a call or a jump can go, if that is known.
    fn targets(&mut self, instruction: &Instruction, value: &Value<'a>) -> Option<Vec<Slot<'a>>> {
        let program = self.program;
        let plain =
            |slot: Slot<'a>| slot.address().map_or(slot, |it| Slot::Address(program.plain(it)));
        let is_code = |slot: &Slot| {
            slot.address().is_none_or(|it| {
                program.function_at(it).is_some() || self.is_own(it) || program.is_unnamed_code(it)
            })
        };
        let targets = match (value, value.known()) {
            // A weak function that is not there.
            (_, Some(0)) if program.function_at(0).is_none() || *value == Value::number(0) => {
                Vec::new()
            }
            (_, Some(address)) => vec![plain(Slot::Address(program.address(address)))],
            (Value::OneOf(all), _) => {
                Some(Vec::from_iter(all.iter().copied().map(plain).filter(is_code)))
                    .filter(|it| !it.is_empty())?
            }
            _ => return None,
        };
        self.pass.traces.addresses.extend(
            targets.iter().filter_map(|it| it.address()).filter(|_| value.known().is_some()),
        );
        self.note_references(instruction.address);
        Some(targets)
    }

    fn callee(&self, target: Slot<'a>) -> Callee<'a> {
        let is_retpoline = |it: &Piece| {
            it.name.starts_with(b"__x86_indirect_thunk") || it.name.starts_with(b"__llvm_retpoline")
        };
        match target {
            // Where it leads is its caller's to say.
            Slot::Address(address)
                if self.program.function_at(address).is_some_and(is_retpoline) =>
            {
                Callee::Pointer
            }
            Slot::Address(address) if self.program.is_code(address) => Callee::Function(address),
            Slot::Address(address) => Callee::Outside(address),
            Slot::Import(name) => Callee::Import(name),
            Slot::Choice(chooser) => Callee::Choice(chooser),
        }
    }

    fn add_call(&mut self, callee: Callee<'a>, top: i64) {
        let bytes = self.pass.calls.entry(callee).or_default();
        *bytes = top.min(0).unsigned_abs().max(*bytes);
    }

    /// The state of a `switch` is the best guess, and then the deepest.
    fn offer_guess(&mut self, is_switch: bool, state: &State<'a>) {
        match &mut self.pass.guess {
            Some((true, known)) if is_switch => _ = known.join(state, self.program),
            Some((was_switch, known)) if (*was_switch, -known.top) >= (is_switch, -state.top) => {}
            guess => {
                let (_, state) = guess.insert((is_switch, state.clone()));
                state.is_leaving = false;
            }
        }
    }

    fn note_references(&mut self, from: u64) {
        let (program, mut addresses) =
            (self.program, std::mem::take(&mut self.pass.traces.addresses));
        for to in
            addresses.drain(..).map(|it| if program.is_code(it) { program.plain(it) } else { it })
        {
            let is_start = || {
                !program.is_code(to)
                    || program.function_at(to).is_some()
                    || program.is_unnamed_code(to)
            };
            if !self.is_own(to) && program.piece_at(to).is_some() && is_start() {
                self.pass
                    .references
                    .insert((if self.is_own(from) { self.start } else { from }, to));
            }
        }
        self.pass.traces.addresses = addresses;
    }

    fn is_own(&self, address: u64) -> bool {
        self.own.iter().any(|it| it.contains(&address))
    }
}
