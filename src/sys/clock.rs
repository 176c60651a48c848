//! CPU time: the calling thread's, at nearly the price of the wall clock, and that of processes.

use super::arch::machine::ticks;

/// Reading CPU time is a system call, which would be dear beside a span of a few nanoseconds. An
/// interval this short leaves room neither for another process's time slice nor for a sleep, so the
/// time that has passed will do.
const SHORT_NANOSECONDS: u64 = 50_000;
/// In an interval this long, a virtual machine's own pauses matter too. Only the CPU clock knows them.
const LONG_NANOSECONDS: u64 = 10_000_000;
/// The processor's ticks are timed for this long, which gives their length to one part in thousands.
const CALIBRATION_NANOSECONDS: u64 = 200_000;
/// The bits after the point in the length of a tick.
const FRACTION: u32 = 24;

#[derive(Clone, Default)]
pub struct CpuClock {
    cpu: u64,
    ticks: u64,
    /// The length of a tick, and how many make a short interval. Both are 0 until known.
    tick_length: u64,
    short_ticks: u64,
    /// Until then: the latest steady time, and the first with its ticks.
    wall: u64,
    first: Option<(u64, u64)>,
    switches: libc::c_long,
}

impl CpuClock {
    /// Nanoseconds of CPU time, never less than before.
    #[inline]
    pub fn now(&mut self) -> u64 {
        let passed = ticks().wrapping_sub(self.ticks);
        self.ticks = self.ticks.wrapping_add(passed);
        match passed < self.short_ticks {
            true => self.cpu += (passed * self.tick_length) >> FRACTION,
            false => self.advance_slowly(passed),
        }
        self.cpu
    }

    /// Like [`now`](Self::now), from any thread.
    pub fn read_from(&mut self, owner: ThreadClock) -> u64 {
        (self.ticks, self.wall, self.cpu) = (ticks(), steady_time(), self.cpu.max(read(owner.0)));
        // The owner may be asleep, and must not take the rest of that for its own.
        self.switches = 0;
        self.cpu
    }

    #[inline(never)]
    fn advance_slowly(&mut self, passed: u64) {
        let interval = match self.tick_length {
            0 => self.calibrate(),
            length => passed.saturating_mul(length) >> FRACTION,
        };
        let is_all_ours =
            interval < SHORT_NANOSECONDS || !self.was_switched() && interval < LONG_NANOSECONDS;
        self.cpu = match is_all_ours {
            true => self.cpu + interval,
            false => self.cpu.max(cpu_time_of_thread()),
        };
    }

    /// Returns the steady time since the last call.
    fn calibrate(&mut self) -> u64 {
        const MOST_TICKS_TO_READ: u64 = 1000;
        let wall = steady_time();
        if ticks().wrapping_sub(self.ticks) < MOST_TICKS_TO_READ {
            let first = *self.first.get_or_insert((wall, self.ticks));
            let (time, ticks) = (wall - first.0, self.ticks.saturating_sub(first.1));
            if time >= CALIBRATION_NANOSECONDS && ticks > 0 {
                self.tick_length = (time as f64 / ticks as f64 * f64::from(1 << FRACTION)) as u64;
                self.short_ticks = (SHORT_NANOSECONDS << FRACTION) / self.tick_length.max(1);
            }
        }
        wall - std::mem::replace(&mut self.wall, wall)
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

/// Lets other threads read one's CPU time, for as long as it lives.
#[derive(Clone, Copy)]
pub struct ThreadClock(libc::clockid_t);

impl ThreadClock {
    pub fn current() -> Self {
        let mut clock = 0;
        // SAFETY: the thread is alive, and the pointer is to a live integer.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        Self(clock)
    }
}

/// Nanoseconds since some moment, which pass whether the thread runs or not.
pub fn steady_time() -> u64 {
    read(libc::CLOCK_MONOTONIC)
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
