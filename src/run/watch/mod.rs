//! Learns, while a build runs, of the compiles that will not be in its recording.
//!
//! Hosts and the loader send [`message`]s. A compiler that has no loader can send none, so it is looked
//! for among the build's [`processes`], whenever one of the [`compilers`] is opened.

mod compilers;
mod launch;
mod ledger;
mod message;
mod processes;
mod reach;

use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::PathBuf;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use dropstat::unit::Hints;
use rustix::event::{PollFd, PollFlags, poll};

use self::compilers::Compilers;
pub use self::ledger::{Account, Ledger, Missing};
use self::message::Message;
use self::processes::Processes;
use self::reach::Reach;
use super::{folder, git};

/// From the opening of a compiler to the look at it. The shortest compile takes several times this.
const AFTER_OPENING: Duration = Duration::from_millis(1);
/// An opening that no compiler has come of in this time was not the start of one of the build's.
const LONGEST_START: Duration = Duration::from_millis(100);
/// Between looks otherwise, which find the compilers that lie in unexpected places.
const IDLE: Duration = Duration::from_millis(20);
/// The same while no program starts, as during a long compile. Only a static one could go unheard.
const QUIET: Duration = Duration::from_millis(200);
const MAX_MESSAGE_BYTES: usize = 256 << 10;

pub struct Watch {
    address: String,
    /// Closing it ends the watch.
    stop: PipeWriter,
    thread: JoinHandle<Ledger>,
}

impl Watch {
    /// Listens on an abstract socket, which works on a full disk and leaves nothing behind.
    pub fn start(folder: PathBuf, hints: Hints) -> io::Result<Self> {
        let address = format!("dropstat-{:032x}", folder::random());
        let socket = UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(&address)?)?;
        socket.set_nonblocking(true)?;
        let (stopped, stop) = io::pipe()?;
        let watcher = Watcher {
            socket,
            compilers: Compilers::installed(),
            processes: Processes::from_now(),
            reach: Reach::default(),
            ledger: Ledger::new(folder.clone(), hints),
            folder,
            is_in_checkout: None,
        };
        let thread = thread::Builder::new().spawn(move || watcher.run(&stopped))?;
        Ok(Self { address, stop, thread })
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    /// Stops, once all that was sent has been read.
    pub fn finish(self) -> Ledger {
        drop(self.stop);
        self.thread.join().expect("watching does not panic")
    }
}

struct Watcher {
    socket: UnixDatagram,
    compilers: Compilers,
    processes: Processes,
    reach: Reach,
    ledger: Ledger,
    folder: PathBuf,
    /// Whether the folder is, as of the first compile.
    is_in_checkout: Option<bool>,
}

impl Watcher {
    fn run(mut self, stopped: &PipeReader) -> Ledger {
        wake_promptly();
        let mut buffer = vec![0; MAX_MESSAGE_BYTES];
        let mut next_look = Instant::now() + AFTER_OPENING;
        // The openings for which no compiler has been found yet, and the time of the last.
        let (mut openings, mut last_opening) = (0, Instant::now());
        loop {
            let sources =
                [Some(stopped.as_fd()), Some(self.socket.as_fd()), self.compilers.events()];
            let mut sources: Vec<_> =
                sources.iter().flatten().map(|source| PollFd::new(source, PollFlags::IN)).collect();
            let timeout = next_look.saturating_duration_since(Instant::now()).try_into().ok();
            // A signal only brings the next turn forward.
            let _ = poll(&mut sources, timeout.as_ref());
            let [has_stopped, has_message, was_opened] =
                [0, 1, 2].map(|at| sources.get(at).is_some_and(|it| !it.revents().is_empty()));

            if has_message || has_stopped {
                self.read_messages(&mut buffer);
            }
            if was_opened {
                openings += self.compilers.take_events();
                last_opening = Instant::now();
                next_look = next_look.min(last_opening + AFTER_OPENING);
            }
            if has_stopped || Instant::now() >= next_look {
                openings = openings.saturating_sub(self.look());
                if !self.processes.some_are_starting() || last_opening.elapsed() > LONGEST_START {
                    openings = 0;
                }
                next_look = Instant::now() + if openings > 0 { AFTER_OPENING } else { self.rest() };
            }
            if has_stopped {
                return self.ledger;
            }
        }
    }

    /// How long to wait for the next look, unless an event comes first.
    fn rest(&self) -> Duration {
        // Asked twice, since a program may start just before the watch is set.
        let is_quiet = || self.processes.are_quiet();
        if is_quiet() && self.compilers.watch_next_program() && is_quiet() { QUIET } else { IDLE }
    }

    fn read_messages(&mut self, buffer: &mut [u8]) {
        while let Ok(length) = self.socket.recv(buffer) {
            let Some(message) = Message::parse(&buffer[..length]) else { continue };
            if matches!(message, Message::Begun { .. })
                && *self.is_in_checkout.get_or_insert_with(|| git::is_in_checkout(&self.folder))
            {
                // The build may have removed the folder, which that compile has then made anew.
                git::ignore_recording(&self.folder);
            }
            self.ledger.hear(message);
        }
    }

    /// Returns how many compilers and launchers it found.
    fn look(&mut self) -> usize {
        let found = self.processes.started_by_the_build();
        for started in &found {
            self.compilers.watch(&started.program);
            if let Some(obstacle) = self.reach.obstacle(&started.program, &started.environment)
                && let Some(command) = started.command()
            {
                self.ledger.saw_unreached(command, obstacle);
            }
        }
        self.ledger.check_recent_outputs();
        found.len()
    }
}

/// Asks for the shortest time slice, with which Linux 6.12 and later run this thread as soon as it
/// wakes, however busy the build keeps the machine. It gets no more of the CPU for that.
#[allow(unsafe_code)]
fn wake_promptly() {
    const BYTES: u32 = size_of::<libc::sched_attr>() as u32;
    // SAFETY: all zeroes is a valid value, and both calls are given its size. Failure is harmless.
    unsafe {
        let mut attributes: libc::sched_attr = std::mem::zeroed();
        if libc::syscall(libc::SYS_sched_getattr, 0, &raw mut attributes, BYTES, 0) == 0 {
            attributes.sched_runtime = 100_000;
            libc::syscall(libc::SYS_sched_setattr, 0, &raw const attributes, 0);
        }
    }
}
