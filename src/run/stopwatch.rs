//! What the whole command cost, compilers or not.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use dropstat::cpu_time_of_children;
use dropstat::record::fact;

/// As facts for the recording.
pub type Cost = [(&'static str, String); 3];

pub struct Stopwatch {
    start: SystemTime,
    /// A shell that becomes us by `exec` hands on the time of its own children.
    earlier_cpu: u64,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { start: SystemTime::now(), earlier_cpu: cpu_time_of_children() }
    }

    /// The command must have been waited for.
    pub fn stop(self) -> Cost {
        let since_1970 = |moment: SystemTime| moment.duration_since(UNIX_EPOCH).unwrap_or_default();
        let times = [
            (fact::COMMAND_START, since_1970(self.start)),
            (fact::COMMAND_END, since_1970(SystemTime::now())),
            (fact::COMMAND_CPU, Duration::from_nanos(cpu_time_of_children() - self.earlier_cpu)),
        ];
        times.map(|(name, time)| (name, time.as_nanos().to_string()))
    }
}
