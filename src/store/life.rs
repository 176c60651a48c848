//! The life cycle that every host shares: announcing a file, forking and exiting.
//!
//! No lock is held across a fork, where it could deadlock with the host's own fork handlers.
//! Instead the child abandons what was its parent's, and starts afresh if it has anything to record.

use std::ffi::c_int;
use std::mem;
use std::path::Path;
use std::sync::{Mutex, MutexGuard};

use super::Draft;
use crate::record::Origin;
pub use crate::sys::fork::Forks;
use crate::sys::fork::{self, PerProcess, Watcher};
use crate::sys::log::write_static;
use crate::sys::process::AtExit;
use crate::sys::{guard, interrupted, lock, out_of_memory, thread};

/// What a host does at a normal exit. It is not asked to if the exit interrupted the library or
/// the allocator, whose locks and tables are then unusable: its unit stays missing.
#[derive(Clone, Copy)]
pub enum Exit {
    /// For a host that may be a plugin, since this also runs when one is unloaded.
    Finish(fn()),
    /// For a whole program, such as a compiler, whose exit status decides what is recorded.
    Settle(fn(c_int)),
}

/// One host's part in the life of the process. Each host has one, in a static.
pub struct Life {
    exit: Exit,
    forks: Watcher,
    state: PerProcess<Mutex<State>>,
}

#[derive(Default)]
struct State {
    draft: Option<Draft>,
    /// A copy of the latest, since work that fails may take the draft with it.
    latest: Option<Draft>,
    /// Set when a file could not be announced, which has been reported.
    has_failed: bool,
    exit_is_hooked: bool,
    exiting_thread: Option<usize>,
}

impl State {
    fn begin(&mut self, folder: &Path, origin: Origin<'static>, unit: &[u8], output: &[u8]) {
        if self.draft.is_none() && !self.has_failed {
            self.draft = Draft::begin(folder, origin, unit, output);
            self.latest = self.draft.clone();
            self.has_failed = self.draft.is_none();
        }
    }
}

impl Life {
    pub const fn new(exit: Exit, forks: Forks) -> Self {
        Self { exit, forks: Watcher::new(forks), state: PerProcess::new() }
    }

    /// Hooks forks and the exit. A call from one of the host's later exit handlers hooks it again.
    pub fn watch(&'static self) {
        self.hook(&mut self.state());
    }

    /// Marks the unit as missing until its draft is completed or withdrawn, unless a draft is open
    /// already. Returns whether one is open now.
    pub fn announce(&'static self, origin: Origin<'static>, unit: &[u8]) -> bool {
        self.announce_with_output(origin, unit, b"")
    }

    /// The same for a compile, so that only another compile of this output takes its mark away.
    pub fn announce_with_output(
        &'static self,
        origin: Origin<'static>,
        unit: &[u8],
        output: &[u8],
    ) -> bool {
        let Some(folder) = super::folder() else { return false };
        let mut state = self.state();
        if self.hook(&mut state) {
            state.begin(&folder, origin, unit, output);
        }
        state.draft.is_some()
    }

    /// Runs `work` on the open draft. It must not use this `Life`.
    pub fn with_draft<T>(&self, work: impl FnOnce(&Draft) -> T) -> Option<T> {
        self.state().draft.as_ref().map(work)
    }

    /// Hands over the open draft, to be completed, explained or withdrawn.
    pub fn take(&self) -> Option<Draft> {
        self.state().draft.take()
    }

    /// Whether a file could not be announced, which has been reported.
    pub fn has_failed(&self) -> bool {
        self.state().has_failed
    }

    /// Like [`take`](Self::take), for a host that has something to write whether it said so or not.
    pub fn take_or_begin(&self, origin: Origin<'static>, unit: &[u8]) -> Option<Draft> {
        let mut state = self.state();
        if let Some(folder) = super::folder() {
            state.begin(&folder, origin, unit, b"");
        }
        state.draft.take()
    }

    /// Returns false once another thread is exiting, when this one can promise to finish nothing.
    fn hook(&'static self, state: &mut State) -> bool {
        if state.exiting_thread.is_some_and(|exiting| exiting != thread::id()) {
            return false;
        }
        out_of_memory::unwind_where(guard::is_inside);
        self.forks.start();
        if !mem::replace(&mut state.exit_is_hooked, true) {
            match self.exit {
                Exit::Finish(_) => self.hook_exit_or_unload(),
                Exit::Settle(_) => self.hook_exit(),
            }
        }
        true
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(self.state.get_or_init(Mutex::default))
    }
}

impl AtExit for Life {
    fn at_exit(&self, status: c_int) {
        if fork::is_unannounced_child() {
            return;
        }
        if guard::is_inside() || interrupted::is_in_allocator() {
            return write_static(
                "counts are missing: a signal handler exited in the middle of a call",
            );
        }
        guard::shielded(|| {
            {
                let mut state = self.state();
                (state.exiting_thread, state.exit_is_hooked) = (Some(thread::id()), true);
            }
            guard::catching(|| match self.exit {
                Exit::Finish(finish) => finish(),
                Exit::Settle(settle) => settle(status),
            });
            let mut state = self.state();
            state.exit_is_hooked = false;
            if let Some((draft, why)) = state.latest.as_ref().zip(guard::failure()) {
                out_of_memory::FOR_EXPLAINING.release();
                draft.explain(why);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;
    use std::{env, fs};

    use super::*;
    use crate::record::{self, Record, Writer, fact};

    const ORIGIN: Origin = Origin { host: b"test", program: b"", route: b"" };
    const NAME: &str = "a_panic_is_reported_once_and_the_unit_is_missing";

    /// No input is known to cause a panic, so this test is its own host.
    #[test]
    fn a_panic_is_reported_once_and_the_unit_is_missing() {
        static LIFE: Life = Life::new(
            Exit::Finish(|| LIFE.take().unwrap().complete(Writer::new(ORIGIN))),
            Forks::NOTHING,
        );
        extern "C" fn callback() -> bool {
            guard::catching(|| panic!("a planted fault")).is_none()
        }
        if env::var_os("DROPSTAT_TEST_IS_HOST").is_some() {
            return assert!(LIFE.announce(ORIGIN, b"unit.x") && callback() && callback());
        }
        // An empty socket name is how `dropstat cc` asks for silence.
        for (socket, reports) in [(None, 1), (Some(("DROPSTAT_LOSS_SOCKET", "")), 0)] {
            let folder = tempfile::tempdir().unwrap();
            let mut host = Command::new(env::current_exe().unwrap());
            host.args([NAME, "--nocapture"]).env_clear().envs(socket);
            host.env("DROPSTAT_TEST_IS_HOST", "1").env("DROPSTAT_DIR", folder.path());
            let output = host.output().unwrap();
            let errors = String::from_utf8(output.stderr).unwrap();
            assert!(output.status.success() && errors.lines().count() == reports, "{errors}");
            assert_eq!(errors.matches("a planted fault").count(), reports);

            let file = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
            assert_eq!(file.extension().unwrap(), record::PARTIAL_EXTENSION);
            let mut why = String::new();
            let visit = |record: Record| {
                if let Record::Fact { name: fact::MISSING, value } = record {
                    why = String::from_utf8_lossy(value).into();
                }
            };
            record::read(fs::File::open(file).unwrap(), visit).unwrap();
            assert!(why.contains("internal error"), "{why}");
        }
    }
}
