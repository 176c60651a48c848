//! The process's one set of backend statistics, and the six calls on it.
//!
//! Like libFirm itself this has no lock. Every call's contract is the header's: pointers are null
//! or live objects of the host's, and no two calls overlap.

#![allow(unsafe_code)]

use std::ffi::{c_char, c_int};
use std::ptr;
use std::sync::Once;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::host::{Host, text};
use super::layout::{ir_graph, ir_node};
use super::recorder::{Recorder, Site};
use super::snapshot;
use super::statistics::{BlockKey, Names, Part, PermKey, Shape, Statistics};
use crate::record::store;
use crate::sys::log::{verbose, warning};
use crate::sys::process::{at_exit, at_fork, preserving_errno};

static SESSION: AtomicPtr<Session> = AtomicPtr::new(ptr::null_mut());

struct Session {
    host: Host,
    statistics: Statistics,
    /// Stands in for the graph of a block where the host has no `get_irn_irg`.
    latest_graph: *const ir_graph,
    latest_snapshot: Option<Box<[u8]>>,
    is_recording: bool,
    /// Begun by the first call that has something to record.
    recorder: Option<Recorder>,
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
        unsafe { text(self.class) }.unwrap_or(c"(null)").to_bytes()
    }
}

impl Call<'_> {
    fn site(&self, block: BlockKey) -> Site<'_> {
        Site {
            graph: block.graph,
            function: self.function().unwrap_or_default(),
            block: block.number,
        }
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
            recorder: None,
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
    #[inline(always)]
    fn is_on(&self) -> bool {
        // SAFETY: it takes no arguments and has no preconditions.
        unsafe { (self.host.is_active)() != 0 }
    }

    /// `None` if the call is to be ignored.
    #[inline(always)]
    unsafe fn block(&mut self, graph: *const ir_graph, block: *const ir_node) -> Option<BlockKey> {
        if block.is_null() || !self.is_on() {
            return None;
        }
        self.latest_graph = graph;
        // SAFETY: the block is the host's.
        Some(BlockKey {
            graph: graph.expose_provenance(),
            number: unsafe { (self.host.node_number)(block) },
        })
    }

    #[inline(always)]
    unsafe fn perm(
        &mut self,
        class: *const c_char,
        perm: *const ir_node,
        block: *const ir_node,
    ) -> Option<PermKey> {
        if block.is_null() || !self.is_on() {
            return None;
        }
        // SAFETY: the block is the host's.
        let (graph, number) = unsafe {
            (
                self.host.node_graph.map_or(self.latest_graph, |graph_of| graph_of(block)),
                (self.host.node_number)(block),
            )
        };
        let block = BlockKey { graph: graph.expose_provenance(), number };
        Some(PermKey { block, class: class.addr(), perm: perm.addr() })
    }

    /// Gives one call to both stores.
    #[inline(always)]
    fn apply(
        &mut self,
        block: BlockKey,
        class: *const c_char,
        keep: impl FnOnce(&mut Statistics, Call),
        record: impl FnOnce(&mut Recorder, Site, &[u8]),
    ) {
        let graph = ptr::with_exposed_provenance(block.graph);
        keep(&mut self.statistics, Call { host: &self.host, graph, class });
        if self.is_recording {
            self.record(block, class, record);
        }
    }

    #[cold]
    #[inline(never)]
    fn record(
        &mut self,
        block: BlockKey,
        class: *const c_char,
        record: impl FnOnce(&mut Recorder, Site, &[u8]),
    ) {
        if self.recorder.is_none() {
            self.begin_recording();
        }
        if let Some(recorder) = &mut self.recorder {
            let graph = ptr::with_exposed_provenance(block.graph);
            let call = Call { host: &self.host, graph, class };
            record(recorder, call.site(block), call.class());
        }
    }

    fn begin_recording(&mut self) {
        static WATCH_FORKS: Once = Once::new();
        self.recorder = preserving_errno(Recorder::begin);
        self.is_recording = self.recorder.is_some();
        if self.is_recording {
            // Each time, so that a call from a later exit handler gets its file too.
            at_exit(finish_recording);
            WATCH_FORKS.call_once(|| at_fork(None, None, Some(leave_recording_to_parent)));
        }
    }
}

extern "C" fn finish_recording() {
    // SAFETY: the host is exiting, not calling us.
    if let Some(session) = unsafe { existing() }
        && let Some(recorder) = session.recorder.take()
    {
        recorder.finish(session.host.route, session.latest_snapshot.as_deref());
    }
}

extern "C" fn leave_recording_to_parent() {
    // SAFETY: the child has one thread, which is in `fork`.
    if let Some(session) = unsafe { existing() } {
        // Freeing it would copy its pages, and another thread may have been changing it.
        std::mem::forget(session.recorder.take());
    }
}

pub unsafe extern "C" fn pressure(
    graph: *mut ir_graph,
    block: *mut ir_node,
    pressure: c_int,
    class: *const c_char,
) {
    // SAFETY: the header's contract.
    let session = unsafe { session() };
    // SAFETY: as above.
    let Some(key) = (unsafe { session.block(graph, block) }) else { return };
    session.apply(
        key,
        class,
        |statistics, call| statistics.pressure(key, class.addr(), pressure, call),
        move |recorder, site, class| recorder.pressure(site, class, pressure),
    );
}

pub unsafe extern "C" fn ready(graph: *mut ir_graph, block: *mut ir_node, nodes: c_int) {
    // SAFETY: the header's contract.
    let session = unsafe { session() };
    // SAFETY: as above.
    let Some(key) = (unsafe { session.block(graph, block) }) else { return };
    session.apply(
        key,
        ptr::null(),
        |statistics, call| statistics.ready(key, nodes, call),
        move |recorder, site, _| recorder.ready(site, nodes),
    );
}

pub unsafe extern "C" fn perm(
    class: *const c_char,
    registers: c_int,
    perm: *mut ir_node,
    block: *mut ir_node,
    size: c_int,
    real_size: c_int,
) {
    // SAFETY: the header's contract.
    let session = unsafe { session() };
    // SAFETY: as above.
    let Some(key) = (unsafe { session.perm(class, perm, block) }) else { return };
    session.apply(
        key.block,
        class,
        |statistics, call| statistics.perm(key, registers, [size, real_size], call),
        move |recorder, site, class| recorder.perm(site, class, perm.addr(), [size, real_size]),
    );
}

pub unsafe extern "C" fn part(
    class: *const c_char,
    perm: *mut ir_node,
    block: *mut ir_node,
    is_chain: c_int,
    length: c_int,
    operations: c_int,
) {
    // SAFETY: the header's contract.
    let session = unsafe { session() };
    // SAFETY: as above.
    let Some(key) = (unsafe { session.perm(class, perm, block) }) else { return };
    let part =
        Part { shape: if is_chain == 0 { Shape::Cycle } else { Shape::Chain }, length, operations };
    session.apply(
        key.block,
        class,
        |statistics, call| statistics.part(key, part, call),
        move |recorder, site, class| recorder.part(site, class, perm.addr(), part),
    );
}

pub unsafe extern "C" fn is_active() -> c_int {
    // SAFETY: the header's contract, and the host's function has no preconditions.
    unsafe { (session().host.is_active)() }
}

pub unsafe extern "C" fn dump_snapshot(name: *const c_char, phase: *const c_char) {
    // SAFETY: the header's contract.
    let (before, [name, phase]) =
        unsafe { (session(), [name, phase].map(|it| text(it).unwrap_or_default())) };
    let path = snapshot::path(name.to_bytes(), phase.to_bytes());
    let (is_on, host_snapshot) = (before.is_on(), before.host.dump_snapshot);
    let has_data = is_on && before.statistics.blocks.len() > 0;
    if let Some(host_snapshot) = host_snapshot {
        if has_data {
            // Whatever stops this will stop the writing below, which reports it.
            let _ = preserving_errno(|| snapshot::clear(&path));
        }
        // SAFETY: both are C strings. The host may call us back, and `before` is not used again.
        unsafe { host_snapshot(name.as_ptr(), phase.as_ptr()) };
    }
    if !is_on {
        return;
    }
    // SAFETY: the header's contract.
    let session = unsafe { session() };
    preserving_errno(|| {
        let written = match host_snapshot {
            Some(_) if has_data => snapshot::complete(&path, &session.statistics),
            Some(_) => Ok(()),
            None => snapshot::write(&path, b"", &session.statistics),
        };
        if let Err(error) = written {
            warning!("cannot write {path:?}: {error}");
        }
    });
    session.statistics.note_snapshot();
    if !name.is_empty() {
        session.latest_snapshot = Some(name.to_bytes().into());
        if let Some(recorder) = &mut session.recorder {
            recorder.note_snapshot(name.to_bytes());
        }
    }
}
