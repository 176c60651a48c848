//! Puts the counts of named profiles into the recording.
//!
//! The counters stay in the host's nodes. For each named one, the registry remembers how much of
//! it is accounted for, and collects the rest before it is lost or written.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::mem::{self, ManuallyDrop};
use std::ops::Deref;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Profile;
use super::profile::{Counts, UNCACHED};
use crate::record::store::{self, Draft};
use crate::record::{Origin, Writer};
use crate::sys::log::{verbose, warning};
use crate::sys::process;

const HOST: &str = "branch";

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Site {
    unit: Vec<u8>,
    function: Vec<u8>,
    name: Vec<u8>,
}

impl Site {
    /// Tells branches apart even in a report that is not by function.
    fn label(&self) -> Vec<u8> {
        let separator: &[u8] = if self.function.is_empty() { b"" } else { b":" };
        [&self.function, separator, &self.name].concat()
    }
}

/// What one side of a branch has collected since the last file.
#[derive(Clone, Copy, Default)]
struct Total {
    count: i64,
    saturated: bool,
}

type Totals = BTreeMap<Arc<Site>, [Total; 2]>;

struct Named {
    profile: Box<dyn Deref<Target = Profile> + Send>,
    site: Arc<Site>,
    accounted: Counts,
}

impl Named {
    fn collect(&mut self, totals: &mut Totals) {
        let now = self.profile.read();
        let before = mem::replace(&mut self.accounted, now);
        // A counter at its limit may have missed outcomes without changing.
        if now == UNCACHED || (now == before && !now.contains(&Profile::MAX_COUNT)) {
            return;
        }
        for (side, total) in
            totals.entry(Arc::clone(&self.site)).or_default().iter_mut().enumerate()
        {
            // Racing threads can move a counter backwards.
            total.count += i64::from(now[side].saturating_sub(before[side]));
            total.saturated |= now[side] == Profile::MAX_COUNT;
        }
    }
}

struct Registry {
    by_address: BTreeMap<usize, Named>,
    totals: Totals,
    /// Marks the loss if the process dies with counts unwritten.
    draft: Option<Draft>,
    has_begun: bool,
    /// Set when the first file could not be announced, which has been reported.
    has_failed: bool,
    writes_at_exit: bool,
    /// The process that is forking, until the child has put its counts aside.
    forking_parent: Option<u32>,
}

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    by_address: BTreeMap::new(),
    totals: BTreeMap::new(),
    draft: None,
    has_begun: false,
    has_failed: false,
    writes_at_exit: false,
    forking_parent: None,
});

/// Set once the fork handlers are in place. Until then nothing takes the lock.
static IN_USE: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The lock, while this thread forks. With no destructor, it is usable during exit too.
    static HELD_OVER_FORK: Cell<Option<ManuallyDrop<MutexGuard<'static, Registry>>>> =
        const { Cell::new(None) };
}

fn lock() -> MutexGuard<'static, Registry> {
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

fn hold(registry: MutexGuard<'static, Registry>) {
    HELD_OVER_FORK.set(Some(ManuallyDrop::new(registry)));
}

fn take_held() -> Option<MutexGuard<'static, Registry>> {
    HELD_OVER_FORK.take().map(ManuallyDrop::into_inner)
}

fn is_in_use() -> bool {
    IN_USE.load(Ordering::Acquire)
}

fn with_registry(work: impl FnOnce(&mut Registry)) {
    let Some(mut registry) = take_held() else { return work(&mut lock()) };
    // The caller is one of the host's fork handlers, running between ours.
    if registry.forking_parent.is_some_and(|parent| parent != std::process::id()) {
        registry.become_child();
    }
    work(&mut registry);
    hold(registry);
}

fn address(profile: &Profile) -> usize {
    ptr::from_ref(profile).addr()
}

impl Registry {
    /// Called at every change, since a host's own exit handlers may run after ours.
    fn write_at_exit(&mut self) {
        if !mem::replace(&mut self.writes_at_exit, true) {
            process::at_exit(at_exit);
        }
    }

    fn add(&mut self, mut named: Named) {
        if !mem::replace(&mut self.has_begun, true) {
            verbose!("branch: recording named profiles");
            self.draft = Draft::begin(HOST);
            self.has_failed = self.draft.is_none();
        }
        let address = address(&named.profile);
        // Under a second name, only what follows counts.
        if let Some(earlier) = self.by_address.get_mut(&address) {
            earlier.collect(&mut self.totals);
            named.accounted = earlier.accounted;
        }
        self.by_address.insert(address, named);
        self.write_at_exit();
    }

    /// The child keeps its profiles as they are, and leaves their counts so far to the parent.
    fn become_child(&mut self) {
        if self.forking_parent.take().is_some() {
            self.by_address.values_mut().for_each(|named| named.accounted = named.profile.read());
            self.totals.clear();
            self.draft = None;
        }
    }

    fn write(&mut self) {
        self.by_address.values_mut().for_each(|named| named.collect(&mut self.totals));
        let mut totals = mem::take(&mut self.totals);
        totals.retain(|_, sides| sides.iter().any(|side| side.count != 0));
        match self.draft.take() {
            Some(draft) if totals.is_empty() => draft.withdraw(),
            Some(draft) => draft.complete(encode(&totals)),
            None if totals.is_empty() || self.has_failed => {}
            None => store::save(HOST, encode(&totals)),
        }
    }
}

fn encode(totals: &Totals) -> Writer {
    let origin = Origin { host: HOST.as_bytes(), program: process::program_name(), route: b"api" };
    let mut writer = Writer::new(origin);
    let mut saturated = false;
    for (site, [falses, trues]) in totals {
        writer.unit(&site.unit);
        writer.function(&site.function);
        let pass = writer.pass(&site.label(), &site.name);
        for (outcome, total) in [("true", trues), ("false", falses)] {
            let remark = if total.saturated { " (saturated)" } else { "" };
            let counter = writer.counter(pass, [outcome, remark].concat().as_bytes());
            writer.count(counter, None, total.count);
            saturated |= total.saturated;
        }
    }
    if saturated {
        let limit = Profile::MAX_COUNT;
        warning!("branch counts marked \"(saturated)\" stopped at {limit} and may be short");
    }
    writer
}

/// Keeps `profile` until it is released, if recording is on.
pub(super) fn name(
    profile: impl Deref<Target = Profile> + Send + 'static,
    unit: &[u8],
    function: &[u8],
    name: &[u8],
) {
    if !is_in_use() {
        if store::folder().is_none() {
            return;
        }
        // Threads may race to here, which the handlers allow for. A `Once` could hang a child.
        process::at_fork(Some(before_fork), Some(in_parent), Some(in_child));
        IN_USE.store(true, Ordering::Release);
    }
    let site = Arc::new(Site { unit: unit.into(), function: function.into(), name: name.into() });
    let named = Named { profile: Box::new(profile), site, accounted: [0, 0] };
    with_registry(|registry| registry.add(named));
}

/// Takes a named profile's counts, and never reads it again.
pub(super) fn release(profile: &Profile) {
    if is_in_use() {
        with_registry(|registry| {
            if let Some(mut named) = registry.by_address.remove(&address(profile)) {
                named.collect(&mut registry.totals);
                registry.write_at_exit();
            }
        });
    }
}

/// Runs a change to the counters that neither adds outcomes to the recording nor takes any away.
pub(super) fn without_counting(profile: &Profile, change: impl FnOnce()) {
    if !is_in_use() {
        return change();
    }
    with_registry(|registry| {
        let Some(named) = registry.by_address.get_mut(&address(profile)) else { return change() };
        named.collect(&mut registry.totals);
        change();
        named.accounted = profile.read();
        registry.write_at_exit();
    });
}

/// Writes what named profiles have counted since the last flush, if recording is on.
///
/// A normal exit does this by itself. Call it before `_exit` or `exec`.
pub fn flush() {
    if is_in_use() {
        with_registry(Registry::write);
    }
}

extern "C" fn at_exit() {
    with_registry(|registry| {
        registry.writes_at_exit = false;
        registry.write();
    });
}

extern "C" fn before_fork() {
    let mut registry = take_held().unwrap_or_else(lock);
    registry.forking_parent = Some(std::process::id());
    hold(registry);
}

extern "C" fn in_parent() {
    drop(take_held());
}

extern "C" fn in_child() {
    if let Some(mut registry) = take_held() {
        registry.become_child();
    }
}
