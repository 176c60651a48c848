//! What the whole command cost, compilers or not.

use std::thread;
use std::time::UNIX_EPOCH;

use dropstat::cpu_time_of_children;
use dropstat::record::fact;

use super::folder::Facts;

pub struct Stopwatch {
    start: String,
    /// A shell that becomes us by `exec` hands on the time of its own children.
    earlier_cpu: u64,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { start: now(), earlier_cpu: cpu_time_of_children() }
    }

    /// The command must have been waited for.
    pub fn stop(self) -> Facts {
        let cpu = cpu_time_of_children() - self.earlier_cpu;
        let cores = thread::available_parallelism().map_or(1, usize::from);
        vec![
            (fact::CORES, cores.to_string().into()),
            (fact::COMMAND_START, self.start.into()),
            (fact::COMMAND_END, now().into()),
            (fact::COMMAND_CPU, cpu.to_string().into()),
        ]
    }
}

/// As a fact gives a moment.
pub fn now() -> String {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos().to_string()
}
