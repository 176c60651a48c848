//! Learns, while a build runs, of the compiles that will not be in its recording.
//!
//! Hosts and the loader send [`message`]s, also as each compiler starts. Only a static program or the
//! C library's `system` can start one unheard. So when one of the [`compilers`] is opened without a
//! word, it is looked for among the build's [`processes`].

mod compilers;
mod launch;
mod ledger;
mod message;
mod processes;
mod reach;

use std::ffi::OsString;
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::AsFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::{Path, PathBuf};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use dropstat::unit::Hints;
use rustix::event::{PollFd, PollFlags, poll};

use self::compilers::Compilers;
pub use self::ledger::{Account, Ledger, Missing};
use self::message::{Command, Message};
use self::processes::Processes;
use self::reach::Obstacle;
use super::cache::{Cache, Compile, Settlement};
use super::database::Entry;
use super::images::Images;
use super::{folder, ignore};
use crate::read::checkout;

/// From the opening of a compiler to the look at it. The shortest compile takes several times this.
const AFTER_OPENING: Duration = Duration::from_millis(1);
/// An opening that no compiler has come of in this time was not the start of one of the build's.
const LONGEST_START: Duration = Duration::from_millis(100);
/// Between looks otherwise, which find the compilers that lie in unexpected places.
const IDLE: Duration = Duration::from_millis(200);
const MAX_MESSAGE_BYTES: usize = 256 << 10;

pub struct Watch {
    address: String,
    /// Closing it ends the watch.
    stop: PipeWriter,
    thread: JoinHandle<(Ledger, Vec<Entry>)>,
}

impl Watch {
    /// Listens on an abstract socket, which works on a full disk and leaves nothing behind.
    pub fn start(
        folder: PathBuf,
        hints: Hints,
        command: &[OsString],
        cache: Cache,
        images: Images,
        wants_commands: bool,
    ) -> io::Result<Self> {
        let address = format!("dropstat-{:032x}", folder::random());
        let socket = UnixDatagram::bind_addr(&SocketAddr::from_abstract_name(&address)?)?;
        socket.set_nonblocking(true)?;
        let (stopped, stop) = io::pipe()?;
        let mut ledger = Ledger::new(folder.clone(), hints);
        ledger.examine_own(command);
        let watcher = Watcher {
            socket,
            compilers: Compilers::installed(),
            processes: Processes::from_now(),
            ledger,
            cache,
            images,
            folder,
            is_in_checkout: None,
            announced: 0,
            commands: wants_commands.then(Vec::new),
        };
        let thread = thread::Builder::new().spawn(move || watcher.run(&stopped))?;
        Ok(Self { address, stop, thread })
    }

    pub fn address(&self) -> &str {
        &self.address
    }

    /// Stops, once all that was sent has been read. With the drivers' commands, if those were wanted.
    pub fn finish(self) -> (Ledger, Vec<Entry>) {
        drop(self.stop);
        self.thread.join().expect("watching does not panic")
    }
}

struct Watcher {
    socket: UnixDatagram,
    compilers: Compilers,
    processes: Processes,
    ledger: Ledger,
    cache: Cache,
    images: Images,
    folder: PathBuf,
    /// Whether the folder is, as of the first compile.
    is_in_checkout: Option<bool>,
    /// How many compilers are said to be starting, and have yet to be opened.
    announced: usize,
    commands: Option<Vec<Entry>>,
}

impl Watcher {
    fn run(mut self, stopped: &PipeReader) -> (Ledger, Vec<Entry>) {
        wake_promptly();
        let mut buffer = vec![0; MAX_MESSAGE_BYTES];
        // The command itself may be a compiler.
        let mut unexplained_opening = Some(Instant::now());
        let mut next_look = Instant::now() + AFTER_OPENING;
        loop {
            let sources =
                [Some(stopped.as_fd()), Some(self.socket.as_fd()), self.compilers.events()];
            let mut sources: Vec<_> =
                sources.iter().flatten().map(|source| PollFd::new(source, PollFlags::IN)).collect();
            let timeout = next_look.saturating_duration_since(Instant::now()).try_into().ok();
            // A signal only brings the next turn forward.
            let _ = poll(&mut sources, timeout.as_ref());
            let [has_stopped, _, was_opened] =
                [0, 1, 2].map(|at| sources.get(at).is_some_and(|it| !it.revents().is_empty()));

            // In this order, since a compiler is announced before it is opened.
            let openings = if was_opened { self.compilers.take_events() } else { 0 };
            self.read_messages(&mut buffer);
            // The kernel merges like events, so what is left over may never come.
            if openings > 0 && openings > std::mem::take(&mut self.announced) {
                unexplained_opening = Some(Instant::now());
                next_look = next_look.min(Instant::now() + AFTER_OPENING);
            }
            if has_stopped || Instant::now() >= next_look {
                self.look();
                let are_starting = self.processes.some_are_starting();
                unexplained_opening.take_if(|it| !are_starting || it.elapsed() > LONGEST_START);
                next_look = Instant::now() + unexplained_opening.map_or(IDLE, |_| AFTER_OPENING);
            }
            self.ledger.check_recent_outputs();
            if has_stopped {
                self.cache.close();
                self.images.finish();
                return (self.ledger, self.commands.unwrap_or_default());
            }
        }
    }

    fn read_messages(&mut self, buffer: &mut [u8]) {
        while let Ok((length, sender)) = self.socket.recv_from(buffer) {
            let Some(message) = Message::parse(&buffer[..length]) else { continue };
            if let Message::Linked(link) = message {
                let socket = self.socket.try_clone();
                self.images.record(link, move || {
                    drop(socket.and_then(|it| it.send_to_addr(b"", &sender)))
                });
                continue;
            }
            if let Message::Starting(program) = message {
                self.announced += usize::from(self.compilers.watch(program));
            }
            if matches!(message, Message::Begun { .. })
                && *self
                    .is_in_checkout
                    .get_or_insert_with(|| checkout::is_in_checkout(&self.folder))
            {
                // The build may have removed the folder, which that compile has then made anew.
                ignore::recording(&self.folder);
            }
            if let (Some(commands), Message::Driver(command) | Message::Ticket(command, _)) =
                (&mut self.commands, &message)
            {
                commands.extend(launch::entries(command));
            }
            let answer = match &message {
                Message::Ticket(command, folder) => Some(self.issue_ticket(command, folder)),
                Message::Settle(ticket) => Some(self.settle_ticket(ticket)),
                _ => None,
            };
            // The launcher may have been killed.
            answer.map(|answer| self.socket.send_to_addr(&answer.unwrap_or_default(), &sender));
            self.ledger.hear(message);
        }
    }

    fn issue_ticket(&mut self, command: &Command, recording: &Path) -> Option<Vec<u8>> {
        let (driver, program) = launch::single(command).filter(|_| recording == self.folder)?;
        let unit = self.ledger.place(command).name(driver.source()?);
        let compile = Compile { driver: &driver, folder: &command.folder, program, unit };
        let (ticket, is_kept) = self.cache.issue(&compile)?;
        Some([if is_kept { b"y" } else { b"n" }, ticket.as_os_str().as_encoded_bytes()].concat())
    }

    fn settle_ticket(&mut self, ticket: &Path) -> Option<Vec<u8>> {
        match self.cache.settle(ticket)? {
            Settlement::Restored(files, unit) => self.ledger.restored(&files, &unit),
            Settlement::CompileAgain => return Some(b"again".into()),
        }
        None
    }

    fn look(&mut self) {
        for started in self.processes.started_by_the_build() {
            self.compilers.watch(&started.program);
            if let Some(obstacle) = Obstacle::find(&started.program, &started.environment)
                && let Some(command) = started.command()
            {
                self.ledger.saw_unreached(command, obstacle);
            }
        }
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
