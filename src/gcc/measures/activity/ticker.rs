//! Interrupts the compiler's thread each time that it has spent a few milliseconds on a CPU.
//!
//! A timer on the wall clock could fire more often, but would also break into sleeping system
//! calls, and some file systems then fail an `open` whatever `SA_RESTART` says. This one fires
//! only while the thread runs. Neither a fork nor an exec inherits it, and no mask is changed.

#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::panic::{self, AssertUnwindSafe};
use std::{mem, ptr};

use crate::sys::{process, thread};

/// From which CPU time on each period holds. A long compile is measured as well with fewer
/// samples. The kernel looks at the timer once a tick, and the first period is just under the
/// usual tick so that none is missed.
const SCHEDULE: [(u64, u64); 3] =
    [(0, 3_900_000), (500_000_000, 8_000_000), (2_000_000_000, LONGEST_PERIOD)];
pub const LONGEST_PERIOD: u64 = 16_000_000;

/// Is given the state of the thread where it was interrupted. It must be async-signal-safe,
/// which rules out thread-local variables.
pub trait Handler {
    fn tick(context: &libc::mcontext_t);
}

pub struct Ticker {
    /// The kernel's number for it. The C library's functions were in librt until 2.34.
    timer: c_int,
    period: u64,
}

impl Ticker {
    pub fn start<H: Handler>() -> Option<Self> {
        extern "C" fn handle<H: Handler>(_: c_int, _: *mut libc::siginfo_t, context: *mut c_void) {
            // SAFETY: this is what the kernel passes to a handler installed with `SA_SIGINFO`.
            let context = unsafe { &(*context.cast::<libc::ucontext_t>()).uc_mcontext };
            // Not the usual guard: its thread-local variable may allocate after a `dlopen`.
            let tick = AssertUnwindSafe(|| H::tick(context));
            process::preserving_errno(|| drop(panic::catch_unwind(tick)));
        }
        let signal = unused_signal()?;
        // The compiler may be at the very end of its own.
        thread::provide_signal_stack()?;
        let mut timer: c_int = 0;
        // SAFETY: zeros are valid for both structures, every pointer is to a live local, and the
        // library is never unloaded.
        let is_made = unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            action.sa_sigaction = handle::<H> as *const () as usize;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART | libc::SA_ONSTACK;
            // No handler of the compiler's may run on our stack, or exit with a sample half taken.
            libc::sigfillset(&mut action.sa_mask);
            let mut event: libc::sigevent = mem::zeroed();
            event.sigev_notify = libc::SIGEV_THREAD_ID;
            event.sigev_signo = signal;
            event.sigev_notify_thread_id = libc::syscall(libc::SYS_gettid) as c_int;
            let clock = libc::CLOCK_THREAD_CPUTIME_ID;
            libc::sigaction(signal, &action, ptr::null_mut()) == 0
                && libc::syscall(libc::SYS_timer_create, clock, &event, &mut timer) == 0
        };
        let mut ticker = is_made.then(|| Self { timer, period: 0 })?;
        ticker.keep_to_schedule(0).then_some(ticker)
    }

    pub fn period(&self) -> u64 {
        self.period
    }

    /// Sets the period that suits this much CPU time, and says whether that worked.
    pub fn keep_to_schedule(&mut self, now: u64) -> bool {
        let period = SCHEDULE.iter().rfind(|&&(from, _)| from <= now).map_or(0, |step| step.1);
        if mem::replace(&mut self.period, period) == period {
            return true;
        }
        let period = libc::timespec { tv_sec: 0, tv_nsec: period as _ };
        let setting = libc::itimerspec { it_interval: period, it_value: period };
        // SAFETY: the timer is ours, and the pointer is to a live local.
        unsafe { libc::syscall(libc::SYS_timer_settime, self.timer, 0, &setting, 0usize) == 0 }
    }
}

impl Drop for Ticker {
    /// The handler stays, for a signal that is already on its way.
    fn drop(&mut self) {
        // SAFETY: the timer is ours.
        unsafe { libc::syscall(libc::SYS_timer_delete, self.timer) };
    }
}

/// A signal that is neither blocked, ignored nor handled. An exec resets a handled signal, so the
/// compiler's children find it as they would have.
fn unused_signal() -> Option<c_int> {
    // Programs count up from the first real-time signal, and emulators keep the last few.
    (libc::SIGRTMIN()..libc::SIGRTMAX() - 4).rev().find(|&signal| {
        // SAFETY: both calls only report, into locals for which zeros are valid.
        unsafe {
            let (mut action, mut blocked): (libc::sigaction, libc::sigset_t) = mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_DFL
                && libc::pthread_sigmask(libc::SIG_BLOCK, ptr::null(), &mut blocked) == 0
                && libc::sigismember(&blocked, signal) == 0
        }
    })
}
