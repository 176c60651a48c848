//! Works out what the compiler is doing. A signal handler runs this: it only reads the compiler's
//! memory, through a [`Peek`].

use super::compiler::Compiler;
use super::containers::List;
use super::headers::{self, Headers};
use super::lines::Map;
use super::machine::Registers;
use super::peek::Peek;
use super::phase::{self, Landmarks};
use super::profile::{Activity, Profile};
use super::stack::Unwinder;
use super::templates::{Chain, Templates};
use crate::gcc::host::offsets::{self, IDENTIFIER_TEXT};
use crate::measure::cpu::Phase;
use crate::record::TextId;

/// No landmark is looked for beyond this many calls.
const MAX_CALLS: usize = 512;

pub struct Observer {
    pub compiler: Compiler,
    pub headers: Headers,
    pub templates: Templates,
    unwinder: Unwinder,
    landmarks: Landmarks,
    /// The phase of what lies outside every pass and landmark: now, and once code has been made.
    otherwise: Phase,
    at_last: Phase,
    site: List<u8>,
}

impl Observer {
    pub fn new(
        compiler: Compiler,
        unwinder: Unwinder,
        peek: &Peek,
        profile: &mut Profile,
        unit: &[u8],
    ) -> Self {
        let debug_hooks = compiler.debug_hooks(peek);
        Self {
            headers: Headers::new(compiler.lines(peek), profile, unit),
            templates: Templates::default(),
            unwinder,
            landmarks: Landmarks::find(peek, debug_hooks),
            otherwise: if phase::is_link_time() { Phase::Streaming } else { Phase::Parsing },
            // The end of the debug information is reached by a jump, which leaves no landmark.
            at_last: debug_hooks.map_or(Phase::CodeGeneration, |_| Phase::DebugInformation),
            site: List::default(),
            compiler,
        }
    }

    pub fn activity(&mut self, registers: Registers, profile: &mut Profile) -> Activity {
        let peek = &Peek::new();
        if let Some(pass) = self.compiler.pass(peek) {
            return self.in_pass(peek, registers, profile, pass);
        }
        let phase = match self.landmark(peek, registers) {
            Some(phase::OUTERMOST) => self.otherwise,
            Some(phase) => phase,
            // The parser can recurse too deeply for the search to end.
            None if self.otherwise == Phase::Parsing => Phase::Parsing,
            None => Phase::Other,
        };
        match phase {
            phase @ (Phase::Optimisation | Phase::CodeGeneration) => {
                self.on_function(peek, profile, phase)
            }
            phase @ (Phase::StartUp | Phase::Streaming | Phase::Other) => Activity::of(phase),
            phase => self.in_front_end(peek, profile, phase),
        }
    }

    fn landmark(&mut self, peek: &Peek, registers: Registers) -> Option<Phase> {
        let mut functions = self.unwinder.functions(peek, registers).take(MAX_CALLS);
        functions.find_map(|function| self.landmarks.phase(function))
    }

    fn in_pass(
        &mut self,
        peek: &Peek,
        at: Registers,
        profile: &mut Profile,
        pass: usize,
    ) -> Activity {
        let name = peek.pointer(pass, offsets::PASS_NAME).map_or(&[][..], |name| peek.text(name));
        let name = profile.text(name);
        let is_rtl = peek.number(pass, offsets::PASS_KIND, 4) == Some(offsets::RTL_PASS);
        if is_rtl || self.otherwise == Phase::Parsing {
            self.otherwise = self.at_last;
        }
        let phase = match profile.bytes(name) {
            b"vartrack" => Phase::DebugInformation,
            // The one pass that calls the writer of debug information at length.
            b"final" if self.landmark(peek, at) == Some(Phase::DebugInformation) => {
                Phase::DebugInformation
            }
            _ if is_rtl => Phase::CodeGeneration,
            _ => Phase::Optimisation,
        };
        Activity { pass: name, ..self.on_function(peek, profile, phase) }
    }

    pub fn on_function(&mut self, peek: &Peek, profile: &mut Profile, phase: Phase) -> Activity {
        let mut activity = Activity::of(phase);
        let Some(function) = self.compiler.function(peek) else { return activity };
        let layout = &self.compiler.layout;
        let names = [layout.assembler_name, layout.declaration_name];
        let name = names.into_iter().find_map(|field| peek.pointer(function, field));
        if let Some(text) = name.and_then(|name| peek.pointer(name, IDENTIFIER_TEXT)) {
            // GCC marks a name that came from `asm("...")`.
            let text = peek.text(text);
            activity.function = profile.text(text.strip_prefix(b"*").unwrap_or(text));
        }
        if let Some(chain) = self.templates.behind(&self.compiler, peek, profile, function) {
            (activity.template, activity.out_of_line) = (chain.all, chain.out_of_line);
            activity.site =
                self.site(peek, profile, self.compiler.lines(peek).place(chain.location));
        }
        activity
    }

    pub fn in_front_end(&mut self, peek: &Peek, profile: &mut Profile, phase: Phase) -> Activity {
        let mut activity = Activity::of(phase);
        let (compiler, lines) = (&self.compiler, self.compiler.lines(peek));
        let mut cause = None;
        if let Some(call) = compiler.constant_call(peek) {
            activity.phase = Phase::ConstantEvaluation;
            cause = lines.location_at(call, offsets::EXPRESSION_LOCATION);
            if let Some(callee) = compiler.trees(peek).callee(call) {
                let name = self.templates.names.of(compiler, peek, callee);
                activity.function = profile.text(name);
            }
        }
        if let Some(chain) = self.templates.current(compiler, peek, profile) {
            (activity.template, activity.out_of_line) = (chain.all, chain.out_of_line);
            cause = Some(chain.location);
            if activity.phase == Phase::Parsing {
                activity.phase = Phase::Instantiation;
            }
        }
        let place = cause.and_then(|location| lines.place(location));
        let map = match activity.phase {
            // C++ reads the whole unit before it parses any of it.
            Phase::Preprocessing => lines.latest(),
            _ => {
                place.or_else(|| lines.place(compiler.parser_location(peek)?)).map(|place| place.0)
            }
        };
        activity.header =
            map.and_then(|map| self.headers.frame(lines, profile, map)).unwrap_or_default();
        activity.site = self.site(peek, profile, place);
        activity
    }

    /// For an instantiation that has just ended.
    pub fn instantiation_of(&mut self, profile: &mut Profile, subject: usize) -> Activity {
        let peek = &Peek::new();
        let chain = self.templates.around(&self.compiler, peek, profile, Some(subject));
        self.instantiation(peek, profile, chain.unwrap_or_default())
    }

    /// For all that one instance or template has set off.
    pub fn instantiation_alone(
        &mut self,
        profile: &mut Profile,
        subject: usize,
        location: Option<u64>,
    ) -> Activity {
        let peek = &Peek::new();
        let chain = self.templates.alone(&self.compiler, peek, profile, subject);
        self.instantiation(peek, profile, Chain { location: location.unwrap_or(0), ..chain })
    }

    fn instantiation(&mut self, peek: &Peek, profile: &mut Profile, chain: Chain) -> Activity {
        let lines = self.compiler.lines(peek);
        let place = lines.place(chain.location);
        Activity {
            header: place
                .and_then(|it| self.headers.frame(lines, profile, it.0))
                .unwrap_or_default(),
            template: chain.all,
            out_of_line: chain.out_of_line,
            site: self.site(peek, profile, place),
            ..Activity::of(Phase::Instantiation)
        }
    }

    /// `file:line`
    fn site(&mut self, peek: &Peek, profile: &mut Profile, place: Option<(Map, u32)>) -> TextId {
        let Some((map, line)) = place else { return TextId::default() };
        let spelling = headers::spelling(self.compiler.lines(peek), profile, map);
        let file = profile.bytes(profile.file_name(spelling).unwrap_or(spelling));
        self.site.truncate(0);
        for part in [file, b":", itoa::Buffer::new().format(line).as_bytes()] {
            self.site.append(part);
        }
        profile.text(&self.site)
    }
}
