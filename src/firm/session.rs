//! The process's one set of backend statistics, and the six calls on it.
//!
//! Like libFirm itself this has no lock. Every call's contract is the header's: pointers are null
//! or live objects of the host's, and no two calls overlap.
//!
//! `stat_term` does not clear our data. Until the next `stat_is_active`, snapshot or new key, calls
//! on known keys still add to it, and none of them is recorded.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int};
use std::hint::cold_path;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::event::{BlockKey, ClassKey, Description, Event, Names, Part, PermKey, Shape};
use super::host::Host;
use super::layout::{ir_graph, ir_node};
use super::recorder::{self, Recorder};
use super::snapshot;
use super::statistics::Statistics;
use crate::record::Origin;
use crate::store::{self, Exit, Forks, Life};
use crate::sys::log::{verbose, warning};
use crate::sys::process::{preserving_errno, program_name};
use crate::sys::{guard, text};

static LIFE: Life = Life::new(
    Exit::Finish(finish_recording),
    Forks { in_child: leave_recording_to_parent, ..Forks::NOTHING },
);
static SESSION: AtomicPtr<Session> = AtomicPtr::new(ptr::null_mut());

struct Session {
    host: Host,
    statistics: Statistics,
    /// Stands in for the graph of a block where the host has no `get_irn_irg`.
    latest_graph: *const ir_graph,
    latest_snapshot: Option<Box<[u8]>>,
    is_recording: bool,
    /// Statistics were on when the host was last asked, and nothing is being recorded. A call on a
    /// known key then does not ask again: libFirm switches them off only by throwing them away.
    is_plain: bool,
    /// Begun by the first call that has something to record.
    recorder: Option<Recorder>,
    /// A forked child's copies of its ancestors' recorders. Another thread may have been changing
    /// one, so they are not freed; a leak checker can still reach them.
    inherited: Vec<Recorder>,
}

/// The arguments that all four backend calls have, while the call lasts.
#[derive(Clone, Copy)]
struct Call<'a> {
    host: &'a Host,
    graph: *const ir_graph,
    class: *const c_char,
}

impl Names for Call<'_> {
    fn function(&self) -> Option<&[u8]> {
        // SAFETY: the header's contract, and the name is borrowed from the call.
        unsafe { self.host.function_name(self.graph) }
    }

    fn class(&self) -> &[u8] {
        // SAFETY: as above. The C library prints the same for a null string.
        unsafe { text(self.class) }.unwrap_or(b"(null)")
    }
}

/// # Safety
/// No other reference to the session may be in use.
#[inline(always)]
unsafe fn existing<'a>() -> Option<&'a mut Session> {
    // SAFETY: a session is never freed.
    unsafe { SESSION.load(Ordering::Relaxed).as_mut() }
}

/// # Safety
/// As for `existing`.
#[inline(always)]
unsafe fn session<'a>() -> &'a mut Session {
    // SAFETY: the caller's promise.
    unsafe { existing() }.unwrap_or_else(attach)
}

#[cold]
fn attach<'a>() -> &'a mut Session {
    let session = preserving_errno(|| {
        let session = Box::leak(Box::new(Session {
            host: Host::find(),
            statistics: Statistics::default(),
            latest_graph: ptr::null(),
            latest_snapshot: None,
            is_recording: store::folder().is_some(),
            is_plain: false,
            recorder: None,
            inherited: Vec::new(),
        }));
        let state = if session.is_on() { "on" } else { "off in the host, so calls are ignored" };
        verbose!("firm: attached ({}); statistics are {state}", session.host.route);
        ptr::from_mut(session)
    });
    SESSION.store(session, Ordering::Relaxed);
    // SAFETY: just made, and never freed.
    unsafe { &mut *session }
}

impl Session {
    #[inline]
    fn is_on(&mut self) -> bool {
        self.ask_host() != 0
    }

    #[inline]
    fn ask_host(&mut self) -> c_int {
        // SAFETY: it takes no arguments and has no preconditions.
        let answer = unsafe { (self.host.is_active)() };
        self.is_plain = answer != 0 && !self.is_recording;
        answer
    }

    /// Gives an event to both stores.
    #[inline(always)]
    fn apply(&mut self, event: Event, class: *const c_char) {
        if !self.is_on() {
            return;
        }
        guard::catching(|| {
            if self.is_recording && self.recorder.is_none() {
                self.begin_recording();
            }
            let graph = ptr::with_exposed_provenance(event.block().graph);
            let call = Call { host: &self.host, graph, class };
            self.statistics.apply(event, call);
            if let Some(recorder) = &mut self.recorder {
                recorder.apply(event, call);
            }
        });
    }

    #[cold]
    fn begin_recording(&mut self) {
        self.is_recording =
            preserving_errno(|| LIFE.announce(self.origin(), &recorder::first_unit()));
        self.recorder = self.is_recording.then(Recorder::default);
    }

    fn origin(&self) -> Origin<'static> {
        Origin { host: b"firm", program: program_name(), route: self.host.route.as_bytes() }
    }
}

fn finish_recording() {
    // SAFETY: the host is exiting, not calling us.
    if let Some(session) = unsafe { existing() }
        && let Some(recorder) = session.recorder.take()
        && let Some(draft) = LIFE.take()
    {
        draft.complete(recorder.finish(session.origin(), session.latest_snapshot.as_deref()));
    }
}

fn leave_recording_to_parent() {
    // SAFETY: the child has one thread, which is in `fork`.
    if let Some(session) = unsafe { existing() } {
        session.inherited.extend(session.recorder.take());
    }
}

/// One backend call. `graph` is `None` for those that are not told it.
#[inline(always)]
unsafe fn handle(
    graph: Option<*const ir_graph>,
    block: *const ir_node,
    class: *const c_char,
    event: impl Fn(ClassKey) -> Event,
) {
    // SAFETY: the header's contract.
    let session = unsafe { session() };
    if block.is_null() || !session.is_plain {
        cold_path();
        if block.is_null() || !session.is_on() {
            return;
        }
    }
    // SAFETY: the block is the host's.
    let (graph, number) = unsafe {
        let graph = match (graph, session.host.node_graph) {
            (Some(graph), _) => {
                session.latest_graph = graph;
                graph
            }
            (None, Some(graph_of)) => graph_of(block),
            (None, None) => session.latest_graph,
        };
        (graph, (session.host.node_number)(block))
    };
    let key = move || ClassKey {
        block: BlockKey { graph: graph.expose_provenance(), number },
        class: class.addr(),
    };
    if !session.is_plain || session.statistics.try_apply(event(key())).is_none() {
        out_of_line(move || session.apply(event(key()), class));
    }
}

#[cold]
#[inline(never)]
fn out_of_line(work: impl FnOnce()) {
    work();
}

pub unsafe extern "C" fn pressure(
    graph: *mut ir_graph,
    block: *mut ir_node,
    pressure: c_int,
    class: *const c_char,
) {
    // SAFETY: the header's contract.
    unsafe { handle(Some(graph), block, class, move |key| Event::Pressure(key, pressure)) }
}

pub unsafe extern "C" fn ready(graph: *mut ir_graph, block: *mut ir_node, nodes: c_int) {
    // SAFETY: the header's contract.
    unsafe { handle(Some(graph), block, ptr::null(), move |key| Event::Ready(key.block, nodes)) }
}

pub unsafe extern "C" fn perm(
    class: *const c_char,
    registers: c_int,
    perm: *mut ir_node,
    block: *mut ir_node,
    size: c_int,
    real_size: c_int,
) {
    let description = Description { size, real_size, registers };
    let event = move |within| Event::Perm(PermKey { within, perm: perm.addr() }, description);
    // SAFETY: the header's contract.
    unsafe { handle(None, block, class, event) }
}

pub unsafe extern "C" fn part(
    class: *const c_char,
    perm: *mut ir_node,
    block: *mut ir_node,
    is_chain: c_int,
    length: c_int,
    operations: c_int,
) {
    let part =
        Part { shape: if is_chain == 0 { Shape::Cycle } else { Shape::Chain }, length, operations };
    let event = move |within| Event::Part(PermKey { within, perm: perm.addr() }, part);
    // SAFETY: the header's contract.
    unsafe { handle(None, block, class, event) }
}

pub unsafe extern "C" fn is_active() -> c_int {
    // SAFETY: the header's contract.
    unsafe { session() }.ask_host()
}

pub unsafe extern "C" fn dump_snapshot(name: *const c_char, phase: *const c_char) {
    let strings = [name, phase].map(|it| if it.is_null() { c"".as_ptr() } else { it });
    // SAFETY: the header's contract.
    let (before, [name, phase]) =
        unsafe { (session(), strings.map(|it| text(it).unwrap_or_default())) };
    let path = snapshot::path(name, phase);
    let (is_on, host_snapshot) = (before.is_on(), before.host.dump_snapshot);
    let has_data = is_on && !before.statistics.is_empty();
    if let Some(host_snapshot) = host_snapshot {
        if has_data {
            // Whatever stops this will stop the writing below, which reports it.
            guard::shielded(|| snapshot::clear(&path));
        }
        // SAFETY: both are C strings. The host may call us back, and `before` is not used again.
        unsafe { host_snapshot(strings[0], strings[1]) };
    }
    if !is_on {
        return;
    }
    // SAFETY: the header's contract.
    let session = unsafe { session() };
    guard::shielded(|| {
        let written = match host_snapshot {
            Some(_) if has_data => snapshot::complete(&path, &session.statistics),
            Some(_) => Ok(()),
            None => snapshot::write(&path, b"", &session.statistics),
        };
        if let Err(error) = written {
            warning!("cannot write {path:?}: {error}");
        }
        session.statistics.note_snapshot();
        if !name.is_empty() {
            session.latest_snapshot = Some(name.into());
            if let Some(recorder) = &mut session.recorder {
                recorder.note_snapshot(name);
            }
        }
    });
}
