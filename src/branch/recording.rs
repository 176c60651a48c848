//! Puts the counts of named profiles into the recording.
//!
//! The counters stay in the host's nodes. For each named one, the registry remembers how much of
//! it is accounted for, and collects the rest before it is lost or written.
//!
//! No lock is held across a fork, where it could deadlock with the host's own fork handlers.
//! Instead the child abandons the registry, and makes another from the roll.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::{array, mem, ptr};

use super::Profile;
use super::profile::{Counts, UNCACHED};
use super::roll::{Place, Roll};
use crate::record::store::{self, Draft};
use crate::record::{Origin, Writer};
use crate::sys::log::{verbose, warning};
use crate::sys::process;
use crate::sys::published::Published;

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
    profile: Box<dyn Deref<Target = Profile> + Send + Sync>,
    site: Arc<Site>,
    accounted: [AtomicU32; 2],
}

impl Named {
    /// Marks all that the profile holds as accounted for. Returns that, and the previous mark.
    fn account(&self) -> (Counts, Counts) {
        let now = self.profile.read();
        (now, array::from_fn(|side| self.accounted[side].swap(now[side], Ordering::Relaxed)))
    }

    fn collect(&self, totals: &mut Totals) {
        let (now, before) = self.account();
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

#[derive(Default)]
struct Registry {
    by_address: BTreeMap<usize, (Arc<Named>, &'static Place<Named>)>,
    vacant: Vec<&'static Place<Named>>,
    totals: Totals,
    /// Marks the loss if the process dies with counts unwritten.
    draft: Option<Draft>,
    /// Set when a file could not be announced, which has been reported.
    has_failed: bool,
    writes_at_exit: bool,
}

/// One process's registry, which is made on first use.
struct Shared {
    registry: Mutex<Option<Registry>>,
    /// Keeps what a child abandoned out of a leak checker's report.
    _parent: Option<&'static Shared>,
}

static ROLL: Roll<Named> = Roll::new();
static CURRENT: Published<Shared> = Published::empty();
static PARENT: Published<Shared> = Published::empty();

/// Set once the fork handlers are in place. Until then nothing takes the lock.
static IN_USE: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The parent's id while this thread forks, until the child has put its counts aside.
    static FORKING: Cell<Option<u32>> = const { Cell::new(None) };
}

fn is_in_use() -> bool {
    IN_USE.load(Ordering::Acquire)
}

fn with_registry(work: impl FnOnce(&mut Registry)) {
    // The caller may be one of the host's fork handlers, running before ours.
    if FORKING.get().is_some_and(|parent| parent != std::process::id()) {
        in_child();
    }
    let shared = CURRENT.get_or_init(|| Shared { registry: None.into(), _parent: PARENT.get() });
    let mut registry = shared.registry.lock().unwrap_or_else(PoisonError::into_inner);
    work(registry.get_or_insert_with(Registry::from_roll));
}

fn address(profile: &Profile) -> usize {
    ptr::from_ref(profile).addr()
}

impl Registry {
    fn from_roll() -> Self {
        let mut registry = Self::default();
        for (place, named) in ROLL.places() {
            match named {
                Some(named) => {
                    _ = registry.by_address.insert(address(&named.profile), (named, place))
                }
                None => registry.vacant.push(place),
            }
        }
        registry
    }

    /// Called at every change, since a host's own exit handlers may run after ours.
    fn write_at_exit(&mut self) {
        if !mem::replace(&mut self.writes_at_exit, true) {
            process::at_exit(at_exit);
        }
    }

    fn add(&mut self, named: Named, past: Past) {
        if self.draft.is_none() && !self.has_failed {
            self.draft = Draft::begin(HOST);
            self.has_failed = self.draft.is_none();
        }
        // Under a second name, only what follows counts.
        if self.remove(&named.profile) || past == Past::Recorded {
            named.account();
        }
        let (named, place) = (Arc::new(named), self.vacant.pop().unwrap_or_else(|| ROLL.extend()));
        place.set(Some(Arc::clone(&named)));
        self.by_address.insert(address(&named.profile), (named, place));
        self.write_at_exit();
    }

    /// Returns whether the profile had a name.
    fn remove(&mut self, profile: &Profile) -> bool {
        let Some((named, place)) = self.by_address.remove(&address(profile)) else { return false };
        named.collect(&mut self.totals);
        place.set(None);
        self.vacant.push(place);
        self.write_at_exit();
        true
    }

    fn write(&mut self) {
        self.by_address.values().for_each(|(named, _)| named.collect(&mut self.totals));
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

/// The outcomes that a profile holds when it is named.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Past {
    Unrecorded,
    Recorded,
}

/// Keeps `profile` until it is released, if recording is on.
pub(super) fn name(
    profile: impl Deref<Target = Profile> + Send + Sync + 'static,
    [unit, function, name]: [&[u8]; 3],
    past: Past,
) {
    if !is_in_use() {
        if store::folder().is_none() {
            return;
        }
        verbose!("branch: recording named profiles");
        // Threads may race to here, which the handlers allow for. A `Once` could hang a child.
        process::at_fork(Some(before_fork), Some(in_parent), Some(in_child));
        IN_USE.store(true, Ordering::Release);
    }
    let site = Arc::new(Site { unit: unit.into(), function: function.into(), name: name.into() });
    let named = Named { profile: Box::new(profile), site, accounted: Default::default() };
    with_registry(|registry| registry.add(named, past));
}

/// Takes a named profile's counts, and never reads it again.
pub(super) fn release(profile: &Profile) {
    if is_in_use() {
        with_registry(|registry| _ = registry.remove(profile));
    }
}

/// Runs a change to the counters that neither adds outcomes to the recording nor takes any away.
pub(super) fn without_counting(profile: &Profile, change: impl FnOnce()) {
    if !is_in_use() {
        return change();
    }
    with_registry(|registry| {
        let Some((named, _)) = registry.by_address.get(&address(profile)) else { return change() };
        named.collect(&mut registry.totals);
        change();
        named.account();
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
    FORKING.set(Some(std::process::id()));
}

extern "C" fn in_parent() {
    FORKING.set(None);
}

/// The child keeps its profiles as they are, and leaves their counts so far to the parent.
extern "C" fn in_child() {
    if FORKING.take().is_some() {
        PARENT.set(CURRENT.get().or(PARENT.get()));
        CURRENT.set(None);
        for named in ROLL.places().filter_map(|(_, named)| named) {
            named.account();
        }
    }
}
