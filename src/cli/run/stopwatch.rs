//! What the whole command cost, compilers or not.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use dropstat::record::fact;

/// As facts for the recording.
pub type Cost = [(&'static str, String); 3];

pub struct Stopwatch {
    start: SystemTime,
    /// A shell that becomes us by `exec` hands on the time of its own children.
    earlier_cpu: Duration,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { start: SystemTime::now(), earlier_cpu: cpu_of_children() }
    }

    /// The command must have been waited for.
    pub fn stop(self) -> Cost {
        let since_1970 = |moment: SystemTime| moment.duration_since(UNIX_EPOCH).unwrap_or_default();
        let times = [
            (fact::COMMAND_START, since_1970(self.start)),
            (fact::COMMAND_END, since_1970(SystemTime::now())),
            (fact::COMMAND_CPU, cpu_of_children() - self.earlier_cpu),
        ];
        times.map(|(name, time)| (name, time.as_nanos().to_string()))
    }
}

#[allow(unsafe_code)]
fn cpu_of_children() -> Duration {
    // SAFETY: all zeroes is a valid value, and the call writes only to it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage);
        usage
    };
    let duration = |it: libc::timeval| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}
