//! Puts the counts of named profiles into the recording.
//!
//! The counters stay in the host's nodes. For each named one, the registry remembers how much of
//! it is accounted for, and collects the rest before it is lost or written.
//!
//! A forked child abandons the registry, and makes another from the list of named profiles.

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::{array, mem, ptr};

use super::Profile;
use super::fork_safe_list::{ForkSafeList, Place};
use super::profile::{Counts, UNCACHED};
use crate::record::{Origin, Writer};
use crate::store::{self, Draft, Exit, Forks, Life};
use crate::sys::fork::PerProcess;
use crate::sys::log::{verbose, warning};
use crate::sys::process::program_name;
use crate::sys::{guard, lock};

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
    is_announced: bool,
}

static LIFE: Life = Life::new(
    Exit::Finish(|| lock_registry(Registry::write)),
    Forks { in_child: leave_counts_to_parent, ..Forks::NOTHING },
);
static NAMED: ForkSafeList<Named> = ForkSafeList::new();

/// Set once a profile has been named. Until then nothing takes the lock.
static IN_USE: AtomicBool = AtomicBool::new(false);
/// Set when a call could not reach the registry, which may since hold a profile that was freed.
static IS_STALE: AtomicBool = AtomicBool::new(false);

fn with_registry(work: impl FnOnce(&mut Registry)) {
    if IN_USE.load(Ordering::Acquire) && guard::exclusive(|| lock_registry(work)).is_none() {
        IS_STALE.store(true, Ordering::Relaxed);
    }
}

fn lock_registry(work: impl FnOnce(&mut Registry)) {
    static REGISTRY: PerProcess<Mutex<Option<Registry>>> = PerProcess::new();
    let mut registry = lock(REGISTRY.get_or_init(Mutex::default));
    if !IS_STALE.load(Ordering::Relaxed) {
        work(registry.get_or_insert_with(Registry::from_list));
    }
}

fn origin() -> Origin<'static> {
    Origin { host: b"branch", program: program_name(), route: b"api" }
}

fn address(profile: &Profile) -> usize {
    ptr::from_ref(profile).addr()
}

impl Registry {
    fn from_list() -> Self {
        let mut registry = Self::default();
        for (place, named) in NAMED.places() {
            match named {
                Some(named) => {
                    _ = registry.by_address.insert(address(&named.profile), (named, place))
                }
                None => registry.vacant.push(place),
            }
        }
        registry
    }

    fn add(&mut self, named: Named, past: Past) {
        if !mem::replace(&mut self.is_announced, true) {
            LIFE.announce(origin(), &named.site.unit);
        }
        // Under a second name, only what follows counts.
        if self.remove(&named.profile) || past == Past::Recorded {
            named.account();
        }
        let (named, place) = (Arc::new(named), self.vacant.pop().unwrap_or_else(|| NAMED.extend()));
        place.set(Some(Arc::clone(&named)));
        self.by_address.insert(address(&named.profile), (named, place));
    }

    /// Returns whether the profile had a name.
    fn remove(&mut self, profile: &Profile) -> bool {
        let Some((named, place)) = self.by_address.remove(&address(profile)) else { return false };
        named.collect(&mut self.totals);
        place.set(None);
        self.vacant.push(place);
        LIFE.watch();
        true
    }

    fn write(&mut self) {
        self.by_address.values().for_each(|(named, _)| named.collect(&mut self.totals));
        let mut totals = mem::take(&mut self.totals);
        totals.retain(|_, sides| sides.iter().any(|side| side.count != 0));
        self.is_announced = false;
        if totals.is_empty() {
            LIFE.take().into_iter().for_each(Draft::withdraw);
        } else if let Some(draft) = LIFE.take_or_begin(origin(), program_name()) {
            draft.complete(encode(&totals));
        }
    }
}

fn encode(totals: &Totals) -> Writer {
    let mut writer = Writer::new(origin());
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
    if !IN_USE.load(Ordering::Acquire) {
        if store::folder().is_none() {
            return;
        }
        verbose!("branch: recording named profiles");
        IN_USE.store(true, Ordering::Release);
    }
    with_registry(|registry| {
        let site = Site { unit: unit.into(), function: function.into(), name: name.into() };
        let (profile, site) = (Box::new(profile), Arc::new(site));
        registry.add(Named { profile, site, accounted: Default::default() }, past);
    });
}

/// Takes a named profile's counts, and never reads it again.
pub(super) fn release(profile: &Profile) {
    with_registry(|registry| _ = registry.remove(profile));
}

/// Runs a change to the counters that neither adds outcomes to the recording nor takes any away.
pub(super) fn without_counting(profile: &Profile, change: impl Fn()) {
    let mut is_changed = false;
    with_registry(|registry| {
        if let Some((named, _)) = registry.by_address.get(&address(profile)) {
            named.collect(&mut registry.totals);
            change();
            is_changed = true;
            named.account();
            LIFE.watch();
        }
    });
    if !is_changed {
        change();
    }
}

/// Writes what named profiles have counted since the last flush, if recording is on.
///
/// A normal exit does this by itself. Call it before `_exit` or `exec`.
pub fn flush() {
    with_registry(Registry::write);
}

/// The child keeps its profiles as they are.
fn leave_counts_to_parent() {
    if !IS_STALE.load(Ordering::Relaxed) {
        NAMED.places().filter_map(|(_, named)| named).for_each(|named| _ = named.account());
    }
}
