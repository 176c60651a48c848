//! CPU time: the calling thread's, at nearly the price of the wall clock, and that of processes.

/// Reading CPU time is a system call, which would be dear beside a pass of a few microseconds.
/// An interval this short leaves no room for another process's time slice, which by default is at
/// least 0.7 ms, so wall time will do.
const SHORT_NANOSECONDS: u64 = 500_000;
/// In an interval this long, a virtual machine's own pauses matter too. Only the CPU clock knows them.
const LONG_NANOSECONDS: u64 = 10_000_000;

#[derive(Default)]
pub struct CpuClock {
    wall: u64,
    cpu: u64,
    switches: libc::c_long,
}

impl CpuClock {
    /// Nanoseconds of CPU time, never less than before.
    #[inline]
    pub fn now(&mut self) -> u64 {
        let wall = read(libc::CLOCK_MONOTONIC);
        let interval = wall - std::mem::replace(&mut self.wall, wall);
        let is_all_ours =
            interval < SHORT_NANOSECONDS || !self.was_switched() && interval < LONG_NANOSECONDS;
        self.cpu = match is_all_ours {
            true => self.cpu + interval,
            false => self.cpu.max(cpu_time_of_thread()),
        };
        self.cpu
    }

    /// Whether the thread has left its CPU since this was last asked. Reading the CPU clock instead
    /// makes Linux end a time slice before its tick, and on a busy machine the extra switches cost
    /// the host more than all our measuring.
    #[cold]
    fn was_switched(&mut self) -> bool {
        // SAFETY: all zeroes is a valid rusage, and the pointer is to a live one.
        let usage = unsafe {
            let mut usage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_THREAD, &mut usage);
            usage
        };
        let switches = usage.ru_nvcsw + usage.ru_nivcsw;
        // A system that does not count them gives 0.
        std::mem::replace(&mut self.switches, switches) != switches || switches == 0
    }
}

/// 0 if there is no such clock.
fn read(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live timespec.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The CPU time of the calling thread. A signal handler may ask for it.
pub fn cpu_time_of_thread() -> u64 {
    read(libc::CLOCK_THREAD_CPUTIME_ID)
}

/// The CPU time of this process's threads, without that of its children.
pub fn cpu_time_of_process() -> u64 {
    read(libc::CLOCK_PROCESS_CPUTIME_ID)
}

/// The same for another process, until it has been waited for.
pub fn cpu_time_of(process: u32) -> Option<u64> {
    let mut clock = 0;
    // SAFETY: the pointer is to a live integer.
    let is_there = unsafe { libc::clock_getcpuclockid(process as libc::pid_t, &mut clock) } == 0;
    is_there.then(|| read(clock))
}

/// The CPU time of the children that have been waited for.
pub fn cpu_time_of_children() -> u64 {
    // SAFETY: zeros are valid for the structure, which the call fills.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
        usage
    };
    let times = [usage.ru_utime, usage.ru_stime];
    times.iter().map(|time| time.tv_sec as u64 * 1_000_000_000 + time.tv_usec as u64 * 1000).sum()
}

#[cfg(test)]
mod tests {
    use std::thread;
    use std::time::Duration;

    use super::*;

    #[test]
    fn time_off_the_cpu_is_no_cost() {
        const AWAY: Duration = Duration::from_millis(200);
        let mut clock = CpuClock::default();
        let start = clock.now();
        thread::sleep(AWAY);
        assert!(Duration::from_nanos(clock.now() - start) < AWAY / 2);
    }
}
