//! Decides where the calls of one yielding export go.
//!
//! An answer that can never change becomes the export's jump. A plugin that calls its own function
//! has its link to us replaced. Other calls into plugins are checked each time, without a lock.

use std::ffi::{CStr, c_void};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use std::sync::{Mutex, RwLock};

use super::{Definition, SONAME};
use crate::sys::arch::calls::resolve_and_jump;
use crate::sys::arch::{Resolve, relocation};
use crate::sys::image::Image;
use crate::sys::{guard, loaded};

const MAX_ANSWERS: usize = 64;

#[repr(C)]
pub struct Export {
    /// Where the export jumps. It comes first, for the assembly.
    target: AtomicPtr<c_void>,
    own: AtomicPtr<c_void>,
    name: &'static CStr,
    is_host: fn(Definition) -> bool,
    /// The lock is only ever tried, so that nothing waits on it.
    answers: RwLock<Vec<Answer>>,
}

/// What a loaded object has under the export's name.
#[derive(Clone, Copy, PartialEq)]
struct Defined {
    base: usize,
    definition: Option<usize>,
}

/// Where the calls from one object go, while the plugins that decided it stay as they were.
struct Answer {
    caller: Option<Defined>,
    target: usize,
    /// An address in the object that was loaded last, and what was there.
    newest: (usize, Option<loaded::Stamp>),
}

impl Resolve for Export {
    extern "C" fn resolve(&self, caller: usize) -> usize {
        let found = self.remembered(caller).or_else(|| guard::shielded(|| self.look_up(caller)));
        found.unwrap_or_else(|| self.own())
    }
}

impl Export {
    pub const fn new(
        name: &'static CStr,
        own: *mut c_void,
        is_host: fn(Definition) -> bool,
    ) -> Self {
        let target = AtomicPtr::new(resolve_and_jump::<Self> as *mut c_void);
        Self { target, own: AtomicPtr::new(own), name, is_host, answers: RwLock::new(Vec::new()) }
    }

    fn own(&self) -> usize {
        self.own.load(Relaxed).expose_provenance()
    }

    fn defined_at(&self, address: usize) -> Option<Defined> {
        loaded::image_at(address).map(|image| Defined {
            base: image.base,
            definition: image.symbol(self.name.to_bytes()).map(|symbol| symbol.start),
        })
    }

    fn remembered(&self, caller: usize) -> Option<usize> {
        let answers = self.answers.try_read().ok()?;
        let caller = self.defined_at(caller);
        let &Answer { target, newest, .. } = answers.iter().find(|it| it.caller == caller)?;
        let defines_target =
            |defined: Option<Defined>| defined.and_then(|it| it.definition) == Some(target);
        let holds = defines_target(caller)
            || (target == self.own() || defines_target(self.defined_at(target)))
                && loaded::stamp(newest.0) == newest.1;
        holds.then_some(target)
    }

    fn remember(&self, caller: usize, target: usize) {
        let Some(newest) = loaded::objects().pop().map(|it| it.addresses.start) else { return };
        if let Ok(mut answers) = self.answers.try_write() {
            let caller = self.defined_at(caller);
            answers.retain(|answer| answer.caller != caller);
            answers.truncate(MAX_ANSWERS - 1);
            answers.insert(0, Answer { caller, target, newest: (newest, loaded::stamp(newest)) });
        }
    }

    fn look_up(&self, caller: usize) -> usize {
        let candidates = self.candidates();
        let namesakes: Vec<_> =
            candidates.iter().copied().filter(|&it| !(self.is_host)(it)).collect();
        let settle = |target: usize| {
            self.target.store(std::ptr::with_exposed_provenance_mut(target), Relaxed);
            target
        };
        match namesakes[..] {
            [] => return settle(self.own()),
            [only] if loaded::is_permanent(only.address()) => return settle(only.address()),
            _ => {}
        }
        let relinked = self.relink(&namesakes);
        // Each plugin gets its own. A tail call hides its maker, who is then the plugin whose link
        // led here, or else is taken to be the one loaded last.
        let callers = match candidates[..] {
            [only] => Some(only),
            _ => Definition::seen_from(caller, self.name),
        };
        let chosen = callers.or(relinked).or(candidates.last().copied());
        let target =
            chosen.filter(|it| namesakes.contains(it)).map_or(self.own(), Definition::address);
        if relinked.is_none() {
            self.remember(caller, target);
        }
        target
    }

    /// Points each plugin's calls at its own definition, where the dynamic linker has pointed them at us.
    /// Returns the last such definition.
    fn relink(&self, definitions: &[Definition]) -> Option<Definition> {
        /// Only ever tried. Two threads could otherwise protect a page under each other.
        static TURN: Mutex<()> = Mutex::new(());
        let is_ours = |address| loaded::image_at(address).is_some_and(|image| image.is_ours());
        let mut relinked = None;
        loaded::visit(|plugin| {
            // A plugin that has no stamp is still being linked by another thread.
            let own = definitions.iter().find(|it| plugin.holds(it.address()));
            let Some(&own) = own.filter(|it| loaded::stamp(it.address()).is_some()) else { return };
            for link in plugin.links(|kind| kind == relocation::JUMP_SLOT) {
                if link.name.is(self.name.to_bytes())
                    && is_ours(link.value())
                    && let Ok(_turn) = TURN.try_lock()
                    && link.set(own.address())
                {
                    relinked = Some(own);
                }
            }
        });
        relinked
    }

    /// The definitions that a call could have reached without us.
    fn candidates(&self) -> Vec<Definition> {
        let all = Definition::all(self.name);
        // Whoever linked the archive in chose it over plugins, which may each hold a copy too.
        let is_shared = Image::is_in_library(self.own(), SONAME);
        // Asking the dynamic linker means waiting for its lock, so it is asked only when it matters.
        if all.is_empty() || is_shared && all.len() == 1 {
            return all;
        }
        match Definition::next(self.name) {
            Some(global) => vec![global],
            None if is_shared => all,
            None => Vec::new(),
        }
    }
}
