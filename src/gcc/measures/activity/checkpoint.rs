//! Keeps the `*.partial` file up to date, so that a compile that is killed leaves where it was and
//! what it had spent. A compile that is stuck reaches no callback, so the signal handler does it.

#![allow(unsafe_code)]

use std::ffi::CString;
use std::fs::File;
use std::io;
use std::os::fd::FromRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;

use super::containers::List;
use super::profile::{Activity, Profile};
use crate::job::memory;
use crate::measure::cpu::CPU;
use crate::measure::memory::MEMORY;
use crate::record::{Appendix, FrameId, Measure, MeasureId, TextId, fact};
use crate::store::Draft;
use crate::store::selection::Selection;
use crate::sys::files;

/// The CPU time between checkpoints is this, or that share of the time so far if it is longer.
const SHORTEST_INTERVAL: u64 = 100_000_000;
const INTERVAL_DIVISOR: u64 = 64;
const MAX_DOING_BYTES: usize = 2048;

pub struct Checkpoints {
    path: CString,
    /// The file with its measures declared, which the first checkpoint writes.
    start: Vec<u8>,
    has_started: bool,
    appendix: Appendix,
    cpu: MeasureId,
    memory: Option<MeasureId>,
    /// How many of the profile's texts and frames the file has. It gives them the same numbers.
    written: (u32, u32),
    /// How much of each of the profile's rows it has.
    written_time: List<u64>,
    due: u64,
    doing: List<u8>,
}

impl Checkpoints {
    pub fn new(draft: &Draft, period: u64) -> Option<Self> {
        let mut announcement = draft.announcement();
        let cpu = announcement.measure(Measure { sampling_period: period, ..CPU });
        let memory = Selection::current().has("memory").then(|| announcement.measure(MEMORY));
        let start = announcement.finish();
        Some(Self {
            path: CString::new(draft.path().as_os_str().as_bytes()).ok()?,
            appendix: Appendix::new(&start)?,
            start,
            has_started: false,
            cpu,
            memory,
            written: (0, 0),
            written_time: List::default(),
            due: SHORTEST_INTERVAL,
            doing: List::default(),
        })
    }

    /// Writes a checkpoint if one is due. After a failure the file stays as it is.
    pub fn keep_up(&mut self, now: u64, profile: &Profile, latest: Activity) {
        if now >= self.due {
            let next = now + SHORTEST_INTERVAL.max(now / INTERVAL_DIVISOR);
            self.due = self.write(profile, latest).map_or(u64::MAX, |()| next);
        }
    }

    /// Writes a last checkpoint, which says why the compile is missing.
    pub fn explain(mut self, why: &str, profile: &Profile, latest: Activity) -> Option<()> {
        if self.due == u64::MAX {
            return None;
        }
        self.appendix.fact(fact::MISSING, why.as_bytes())?;
        self.write(profile, latest)
    }

    fn write(&mut self, profile: &Profile, latest: Activity) -> Option<()> {
        let (texts, frames) = std::mem::replace(&mut self.written, profile.counts());
        for text in texts + 1..=self.written.0 {
            self.add(|it| it.text(profile.bytes(TextId(text))))?;
        }
        for frame in frames + 1..=self.written.1 {
            let (parent, name) = profile.frame_parts(FrameId(frame))?;
            self.add(|it| it.frame(parent, name))?;
        }
        for (index, (activity, total)) in profile.rows().enumerate() {
            if index == self.written_time.len() {
                self.written_time.push(0)?;
            }
            let more = total - std::mem::replace(&mut self.written_time[index], total);
            if more > 0 {
                let cpu = self.cpu;
                self.add(|it| it.row(cpu, &activity.fields(), more as i64))?;
            }
        }
        if let Some((measure, bytes)) = self.memory.and_then(|it| Some((it, memory::peak_bytes()?)))
        {
            self.add(|it| it.row(measure, &[], bytes))?;
        }
        self.describe(profile, latest);
        let doing = std::mem::take(&mut self.doing);
        self.add(|it| it.fact(fact::DOING, &doing[..doing.len().min(MAX_DOING_BYTES)]))?;
        self.doing = doing;
        files::without_signals(|| self.save()).ok()
    }

    /// Adds a record, in a new frame of the file if this one is full.
    fn add(&mut self, record: impl Fn(&mut Appendix) -> Option<()>) -> Option<()> {
        record(&mut self.appendix).or_else(|| {
            files::without_signals(|| self.save()).ok()?;
            record(&mut self.appendix)
        })
    }

    /// `instantiation of Tree<9, 1>, within Tree<13, 1>, from main.cc:7`
    fn describe(&mut self, profile: &Profile, activity: Activity) {
        let name = |frame| profile.frame_parts(frame).unwrap_or_default().1;
        let parent = |&frame: &FrameId| Some(profile.frame_parts(frame)?.0).filter(|it| it.0 != 0);
        let outermost = std::iter::successors(parent(&activity.template), parent).last();
        let or = |first: TextId, second| if first.0 == 0 { second } else { first };
        let header = if activity.site.0 == 0 { name(activity.header) } else { TextId(0) };
        self.doing.truncate(0);
        self.doing.extend(activity.phase.name().bytes());
        for (joint, text) in [
            (" of ", or(activity.function, or(name(activity.template), header))),
            (", in the pass ", activity.pass),
            (", within ", name(outermost.unwrap_or_default())),
            (", from ", activity.site),
        ] {
            if text.0 != 0 {
                self.doing.extend(joint.bytes().chain(profile.bytes(text).iter().copied()));
            }
        }
    }

    /// The file is open only for this moment, so the compiler never meets its descriptor.
    fn save(&mut self) -> io::Result<()> {
        // SAFETY: the path is a C string. std would allocate to make one.
        let file = match unsafe { libc::open(self.path.as_ptr(), libc::O_WRONLY | libc::O_CLOEXEC) }
        {
            -1 => return Err(io::Error::last_os_error()),
            // SAFETY: the descriptor is new, and nothing else owns it.
            descriptor => unsafe { File::from_raw_fd(descriptor) },
        };
        if !std::mem::replace(&mut self.has_started, true) {
            file.write_all_at(&self.start, 0)?;
        }
        self.appendix.seal(|bytes, at| file.write_all_at(bytes, at))
    }
}
