//! The calling thread's CPU time, at nearly the price of the wall clock.

/// Reading CPU time is a system call, which would be dear beside a pass of a few microseconds.
/// An interval this short leaves no room for another process's time slice, so wall time will do.
const SHORT_NANOSECONDS: u64 = 100_000;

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
