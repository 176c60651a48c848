//! The calling thread's CPU time, at nearly the price of the wall clock.

/// Reading CPU time is a system call, which would be dear beside a pass of a few microseconds.
/// An interval this short leaves no room for another process's time slice, which by default is at
/// least 0.7 ms, so wall time will do.
const SHORT_NANOSECONDS: u64 = 500_000;

#[derive(Default)]
pub struct CpuClock {
    wall: u64,
    cpu: u64,
}

impl CpuClock {
    /// Nanoseconds of CPU time, never less than before.
    #[inline]
    pub fn now(&mut self) -> u64 {
        let wall = read(libc::CLOCK_MONOTONIC);
        let interval = wall - std::mem::replace(&mut self.wall, wall);
        self.cpu = match interval {
            ..SHORT_NANOSECONDS => self.cpu + interval,
            _ => self.cpu.max(read(libc::CLOCK_THREAD_CPUTIME_ID)),
        };
        self.cpu
    }
}

fn read(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live timespec.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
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
