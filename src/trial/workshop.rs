//! Runs compilers on edited files: in folders of our own, several at once, until told to stop.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use dropstat::overlay;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions};
use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tempfile::TempDir;

use super::command::Command;
use crate::run::inherited;
use crate::run::preload::Settings;

const BETWEEN_LOOKS: Duration = Duration::from_millis(50);

/// Why a trial did not come to its end.
#[derive(Debug)]
pub enum Stop {
    Interrupted,
    OutOfTime,
    Failed(io::Error),
}

pub type Result<T> = std::result::Result<T, Stop>;

/// Hears what is being done, and how much of it.
pub trait Progress: Sync {
    fn begin(&self, stage: Stage, steps: usize);
    fn advance(&self);
}

#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Listing,
    Headers,
    Sources,
    Proving,
    /// Of a change to the build, by its kind.
    Weighing(&'static str),
}

pub struct Workshop<'a> {
    folder: TempDir,
    settings: Settings,
    pub jobs: usize,
    deadline: Instant,
    is_interrupted: Arc<AtomicBool>,
    /// Each leads a group, and has not been reaped.
    running: Mutex<HashSet<Pid>>,
    progress: &'a dyn Progress,
}

/// One run of a compiler's driver.
#[derive(Clone)]
pub struct Task<'a> {
    pub command: &'a Command,
    /// What follows the command's options. The output comes after that.
    pub more: Vec<OsString>,
    /// Each file, with what the compiler is to find in it.
    pub edited: Vec<(PathBuf, Vec<u8>)>,
}

pub struct Done {
    pub has_succeeded: bool,
    pub messages: String,
    /// In nanoseconds.
    pub cpu: i64,
    pub elapsed: i64,
    folder: TempDir,
}

impl Done {
    pub fn output(&self) -> PathBuf {
        self.folder.path().join("output")
    }
}

impl<'a> Workshop<'a> {
    pub fn new(jobs: usize, budget: Duration, progress: &'a dyn Progress) -> anyhow::Result<Self> {
        let is_interrupted = Arc::new(AtomicBool::new(false));
        for signal in
            [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&it| !inherited::was_ignored(it))
        {
            signal_hook::flag::register(signal, is_interrupted.clone())?;
        }
        let folder = tempfile::Builder::new()
            .prefix("dropstat-try-")
            .tempdir_in(std::path::absolute(std::env::temp_dir())?)?;
        let (settings, deadline) = (Settings::drop_in()?, Instant::now() + budget);
        Ok(Self {
            folder,
            settings,
            jobs,
            deadline,
            is_interrupted,
            running: Mutex::default(),
            progress,
        })
    }

    /// The CPU time, in nanoseconds, that can still be spent.
    pub fn capacity(&self) -> f64 {
        self.deadline.saturating_duration_since(Instant::now()).as_nanos() as f64 * self.jobs as f64
    }

    /// A file that lasts as long as the trial.
    pub fn write(&self, name: &str, text: &[u8]) -> Result<PathBuf> {
        let path = tempfile::tempdir_in(&self.folder)?.keep().join(name);
        Ok(fs::write(&path, text).map(|()| path)?)
    }

    fn go_on(&self) -> Result<()> {
        match () {
            _ if self.is_interrupted.load(Relaxed) => Err(Stop::Interrupted),
            _ if Instant::now() >= self.deadline => Err(Stop::OutOfTime),
            _ => Ok(()),
        }
    }

    /// Works on each item, and returns the results in their order.
    pub fn each<T: Sync, R: Send>(
        &self,
        stage: Stage,
        items: &[T],
        work: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        self.progress.begin(stage, items.len());
        let (next, results) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
        let allowed = sched_getaffinity(None).map_err(io::Error::from)?;
        let cores = Vec::from_iter((0..CpuSet::MAX_CPU).filter(|&core| allowed.is_set(core)));
        let (first, caller) =
            (cores.iter().position(|&it| it == sched_getcpu()).unwrap_or(0), thread::current());
        let worker = |number: usize| {
            // Two compiles that share a core run at one speed, whatever else the machine does.
            let mut core = CpuSet::new();
            core.set(cores[(first + number) % cores.len()]);
            if matches!(stage, Stage::Proving | Stage::Weighing(_))
                && stage != Stage::Weighing(super::LINKER)
            {
                let _ = sched_setaffinity(None, &core);
            }
            let places = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
            for (place, item) in places.map_while(|place| Some((place, items.get(place)?))) {
                let result = self.go_on().and_then(|()| work(item));
                next.fetch_max(if result.is_err() { items.len() } else { 0 }, Relaxed);
                results.lock().unwrap().push((place, result));
                self.progress.advance();
            }
            caller.unpark();
        };
        thread::scope(|scope| {
            let workers = Vec::from_iter(
                (0..self.jobs.min(items.len())).map(|it| scope.spawn(move || worker(it))),
            );
            while !workers.iter().all(|it| it.is_finished()) {
                thread::park_timeout(if next.load(Relaxed) >= items.len() + workers.len() {
                    Duration::from_millis(1)
                } else {
                    BETWEEN_LOOKS
                });
                for &group in self.running.lock().unwrap().iter().filter(|_| self.go_on().is_err())
                {
                    let _ = rustix::process::kill_process_group(group, Signal::KILL);
                }
            }
        });
        let mut results = results.into_inner().unwrap();
        results.sort_by_key(|result| result.0);
        results.into_iter().map(|result| result.1).collect()
    }

    /// Call it within [`each`](Self::each). The tasks run at the same time.
    pub fn run<const N: usize>(&self, tasks: [&Task; N]) -> Result<[Done; N]> {
        self.go_on()?;
        let started = tasks.map(|task| self.start(task));
        let ended = started
            .map(|it| it.and_then(|(process, start, folder)| self.wait(process, start, folder)));
        self.go_on()?;
        let ended = ended.into_iter().collect::<io::Result<Vec<_>>>()?;
        Ok(ended.try_into().unwrap_or_else(|_| unreachable!("there is one for each task")))
    }

    fn start(
        &self,
        Task { command, more, edited }: &Task,
    ) -> io::Result<(io::Result<Pid>, Instant, TempDir)> {
        let folder = tempfile::tempdir_in(&self.folder)?;
        let here = folder.path();
        for (path, text) in edited {
            fs::write(overlay::place_of(here, &path.metadata()?), text)?;
        }
        let is_path = command.program.as_bytes().contains(&b'/');
        let program = if is_path {
            command.directory.join(&command.program)
        } else {
            Path::new(&command.program).into()
        };
        let mut driver = process::Command::new(program);
        driver
            .args(&command.options)
            .args(more)
            .arg("-o")
            .arg(here.join("output"))
            .current_dir(&command.directory);
        self.settings.apply(&mut driver);
        for variable in
            ["DROPSTAT_DIR", "DROPSTAT_MEASURES", "DEPENDENCIES_OUTPUT", "SUNPRO_DEPENDENCIES"]
        {
            driver.env_remove(variable);
        }
        driver.envs([
            (OsStr::from_bytes(overlay::VARIABLE.to_bytes()), here),
            ("TMPDIR".as_ref(), here),
        ]);
        driver.envs([("CCACHE_DISABLE", "1"), ("SOURCE_DATE_EPOCH", "0"), ("LC_ALL", "C")]);
        // In a group of its own, it does not take the terminal's keys for an error in an edit.
        driver
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(File::create(here.join("messages"))?)
            .process_group(0);
        let process = driver.spawn().map(|child| Pid::from_child(&child));
        self.running.lock().unwrap().extend(process.iter());
        Ok((process, Instant::now(), folder))
    }

    fn wait(&self, process: io::Result<Pid>, start: Instant, folder: TempDir) -> io::Result<Done> {
        let process = match process {
            Ok(process) => process,
            Err(error) => {
                return Ok(Done {
                    has_succeeded: false,
                    messages: format!("error: cannot run its compiler: {error}"),
                    cpu: 0,
                    elapsed: 0,
                    folder,
                });
            }
        };
        // Until it is reaped, its id is nobody else's.
        let unreaped = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        rustix::io::retry_on_intr(|| rustix::process::waitid(WaitId::Pid(process), unreaped))?;
        self.running.lock().unwrap().remove(&process);
        let (has_succeeded, cpu) = reap(process);
        let messages = String::from_utf8_lossy(&fs::read(folder.path().join("messages"))?).into();
        Ok(Done {
            has_succeeded,
            messages,
            cpu,
            elapsed: start.elapsed().as_nanos() as i64,
            folder,
        })
    }
}

/// Whether it succeeded, and its CPU time with that of its children.
#[allow(unsafe_code)]
fn reap(process: Pid) -> (bool, i64) {
    let mut status = -1;
    // SAFETY: all zeroes is a valid value, and both pointers are to variables of their types.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(process.as_raw_nonzero().get(), &mut status, 0, &mut usage);
        usage
    };
    let times =
        [usage.ru_utime, usage.ru_stime].map(|it| it.tv_sec * 1_000_000_000 + it.tv_usec * 1000);
    (status == 0, times.iter().sum())
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Interrupted => f.write_str("it was interrupted"),
            Self::OutOfTime => f.write_str("its time was up"),
            Self::Failed(error) => error.fmt(f),
        }
    }
}
