//! Turns what GCC says and does into verdicts.

use super::compiler::{Call, Compiler, Location, Place};
use super::loops::{Fate, Loops, Unrolled, Vectorizer};
use super::tap::{Message, Wording};
use super::verdicts::{Outcome, Remark, Site, Verdicts};
use super::wording;
use crate::measure::remarks::{INSIDE_VECTORIZED, UNROLLED_INTO_VECTORS, VECTORS_IN_BODY};
use crate::record::Writer;

const VECTORIZER: &[u8] = b"vect";
/// What these do to a vectorised loop, they mostly do to its remainder, and they do not say which.
const PASSES_ON_REMAINDERS: [&[u8]; 2] = [b"cunroll", b"slp"];
const VECTORIZER_IS_OFF: &str = "the vectorizer is off";

#[derive(Default)]
pub struct Log {
    verdicts: Verdicts,
    /// A message whose line has not ended yet.
    open: Option<Heard>,
    /// What stopped the current loop with the first width of vector that GCC tried.
    first_problem: Option<(Vec<u8>, Location)>,
    /// The function that GCC is about to replace with an identical one, and that one's symbol.
    twins: Option<(Site, String)>,
    has_listed_loops: bool,
    loops: Loops,
    /// Whether the statements that GCC now vectorises are those of a loop that it has accepted.
    is_vectorizing_loop: bool,
    is_straight_line_vectorizer_on: bool,
}

struct Heard {
    site: Site,
    pass: &'static [u8],
    outcome: Outcome,
    wording: Wording,
}

impl Log {
    pub fn hear(&mut self, compiler: &Compiler, message: Message) {
        if message.location.is_some() {
            self.end_message();
        }
        if let Some(statement) = message.vectorized_statement(compiler) {
            let by =
                if self.is_vectorizing_loop { Vectorizer::Loop } else { Vectorizer::StraightLine };
            return self.loops.vectorize(statement, by);
        }
        if message.format.starts_with(b"\nAnalyzing loop at") || message.is_done() {
            self.first_problem = None;
        } else if message.format.starts_with(b"***** Analysis") && self.first_problem.is_none() {
            self.first_problem = message.problem(compiler);
        }
        let outcome = match message {
            _ if message.is_done() => Outcome::Done,
            _ if message.is_missed(self.twins.is_some()) => Outcome::Missed,
            _ => return,
        };
        let pass = compiler.pass();
        if is_told_by_call_graph(pass, outcome, message.format) {
            return;
        }
        let location = message.location.unwrap_or_default();
        // The rest of a message has no location, and goes the way of its start.
        let is_leftover = match message.location {
            Some(location) => self.loops.is_vectorized(location),
            None => self.open.is_none(),
        };
        if is_leftover && PASSES_ON_REMAINDERS.contains(&pass) {
            return;
        }
        let place = compiler.place(location);
        if message.format.starts_with(b"couldn't vectorize loop") {
            self.is_vectorizing_loop = false;
            return self.miss_loop(compiler, &message, &place);
        }
        let site = self.verdicts.site(&place);
        if message.format.starts_with(b"loop vectorized") {
            self.is_vectorizing_loop = true;
            self.loops.vectorize(location, Vectorizer::Loop);
        } else if wording::is_complete_unrolling(message.format) {
            let when = if pass == b"cunrolli" { Unrolled::Early } else { Unrolled::Late };
            self.loops.unroll(location, site, when);
        }
        let heard = || Heard { site, pass, outcome, wording: Wording::default() };
        if message.format.starts_with(b" Inlined %C") {
            let mut wording = Wording::default();
            message.append_to(&mut wording, compiler);
            // Without a line it would match no call. The stage that makes the code has one.
            if let Some(callee) = wording.names.first().filter(|_| !place.is_vague) {
                let (kind, reason) = ("inline", b"");
                self.verdicts.foretell(Remark {
                    site,
                    pass,
                    kind,
                    callee,
                    outcome,
                    reason,
                    cause: 0,
                });
            }
            return;
        }
        let open = self.open.get_or_insert_with(heard);
        let ends_line = message.format.ends_with(b"\n") || message.format.ends_with(b"%G");
        message.append_to(&mut open.wording, compiler);
        if ends_line {
            self.end_message();
        }
    }

    pub fn add_call(&mut self, mut call: Call, pass: &'static [u8], outcome: Outcome) {
        // GCC made the call up, as when it splits a function. Only its early inliner names a line.
        if call.place.is_vague && pass != b"einline" {
            (call.place.line, call.place.column) = (0, 0);
        }
        // Those are operations that only GCC thinks of as calls.
        if !call.callee.plain.starts_with(b"__builtin_") {
            let site = self.verdicts.site(&call.place);
            let (callee, reason) = (call.callee.symbol, call.failure);
            self.verdicts.settle(Remark {
                site,
                pass,
                kind: "inline",
                callee,
                outcome,
                reason,
                cause: 0,
            });
        }
    }

    pub fn start_function(&mut self) {
        self.has_listed_loops = false;
    }

    pub fn follow_loops(&mut self, compiler: &Compiler) {
        self.loops = Loops::new(compiler);
    }

    pub fn start_straight_line_vectorizer(&mut self, is_on: bool) {
        (self.is_vectorizing_loop, self.is_straight_line_vectorizer_on) = (false, is_on);
    }

    pub fn end_function(&mut self, compiler: &Compiler) {
        self.end_message();
        self.list_loops(compiler, false);
        for (site, fate) in std::mem::take(&mut self.loops).fates(compiler) {
            let (outcome, reason) = match fate {
                Fate::InsideVectorized => (Outcome::Done, INSIDE_VECTORIZED),
                Fate::UnrolledIntoVectors => (Outcome::Done, UNROLLED_INTO_VECTORS),
                Fate::UnrolledIntoScalars if self.is_straight_line_vectorizer_on => {
                    (Outcome::Untried, "it was unrolled completely, into scalar code")
                }
                Fate::UnrolledIntoScalars => (Outcome::Untried, VECTORIZER_IS_OFF),
                Fate::VectorsInBody => {
                    self.verdicts.add_to_miss(site, VECTORS_IN_BODY);
                    continue;
                }
            };
            self.verdicts.propose(loop_remark(site, outcome, reason.as_bytes(), 0));
        }
    }

    /// Notes the function's loops once, so that one without a verdict is not taken for deleted.
    pub fn list_loops(&mut self, compiler: &Compiler, is_vectorizer_on: bool) {
        if std::mem::replace(&mut self.has_listed_loops, true) {
            return;
        }
        self.first_problem = None;
        self.verdicts.may_be_copies = compiler.may_forget_copies;
        for (location, is_for_speed) in compiler.loops() {
            let reason: &[u8] = match (is_vectorizer_on, is_for_speed) {
                (false, _) => VECTORIZER_IS_OFF.as_bytes(),
                (true, false) => b"the loop is cold or optimized for size",
                (true, true) => b"the vectorizer was told to skip the loop",
            };
            let site = self.verdicts.site(&compiler.place(location));
            self.loops.place(location, site);
            self.verdicts.propose(loop_remark(site, Outcome::Untried, reason, 0));
        }
    }

    pub fn write(mut self, writer: &mut Writer) {
        self.end_message();
        self.verdicts.write(writer);
    }

    fn miss_loop(&mut self, compiler: &Compiler, message: &Message, place: &Place) {
        // GCC tries ever narrower vectors and reports the last failure, which may only be that
        // the elements no longer fit.
        let is_about_width = |(words, _): &(Vec<u8>, _)| wording::is_about_width(words);
        let (first, last) = (self.first_problem.take(), message.problem(compiler));
        let problem = if last.as_ref().is_none_or(is_about_width) { first.or(last) } else { last };
        let (words, blamed) = problem.unwrap_or_default();
        let blamed = compiler.place(blamed);
        let is_inside = blamed.file == place.file && blamed.copy == place.copy;
        let cause = if is_inside && blamed.line > place.line { blamed.line } else { 0 };
        let (site, reason) = (self.verdicts.site(place), wording::reason(&words));
        self.verdicts.propose(loop_remark(site, Outcome::Missed, reason.as_bytes(), cause));
    }

    fn end_message(&mut self) {
        let Some(Heard { mut site, pass, outcome, wording }) = self.open.take() else { return };
        let Wording { text, names } = wording;
        let mut reason = wording::reason(&text);
        let kind = wording::kind(pass, &String::from_utf8_lossy(&text));
        let name = |name: Option<&Vec<u8>>| {
            let name = String::from_utf8_lossy(name.map_or(b"", |name| &name[..]));
            wording::without_node_number(name.trim_start_matches('*')).to_owned()
        };
        let mut callee = String::new();
        match kind {
            _ if reason.is_empty() || wording::is_chatter(&reason) => return,
            "merge" if reason.starts_with("Assembler symbol names") => {
                let site = self.verdicts.in_function(site, name(names.get(1)).as_bytes());
                return self.twins = Some((site, name(names.first())));
            }
            "merge" => (site, callee) = self.twins.take().unwrap_or((site, callee)),
            // The place stored to follows in a message that we do not hear.
            "sink" => reason.truncate(reason.trim_end_matches(" to").len()),
            "devirtualize" => {
                callee = name(names.last());
                reason = wording::without_names(&reason).into();
            }
            _ => {}
        }
        let (callee, reason) = (callee.as_bytes(), reason.as_bytes());
        self.verdicts.propose(Remark { site, pass, kind, callee, outcome, reason, cause: 0 });
    }
}

/// The inliners report each attempt, and not all of their successes. The call graph has the end.
fn is_told_by_call_graph(pass: &[u8], outcome: Outcome, format: &[u8]) -> bool {
    format.trim_ascii_start().starts_with(b"Inlining ")
        || outcome == Outcome::Missed && pass.ends_with(b"inline")
}

fn loop_remark(site: Site, outcome: Outcome, reason: &[u8], cause: u32) -> Remark<'_> {
    Remark { site, pass: VECTORIZER, kind: "vectorize", callee: b"", outcome, reason, cause }
}
