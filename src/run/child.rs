//! Stands between the caller and the build without either noticing.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};

use rustix::process::{self, Pid, Resource, Rlimit, Signal};
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;
use signal_hook::low_level::emulate_default_handler;
use signal_hook::low_level::siginfo::Cause;

use super::inherited;

/// Runs the command to its end, passing on the signals that are sent to us.
pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    // What we ignore, as under nohup, the command must inherit as ignored.
    let forwarded = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
    let caught = forwarded.into_iter().filter(|&signal| !inherited::was_ignored(signal));
    // Were SIGCHLD ignored, the kernel would throw the status away.
    let mut signals = SignalsInfo::<WithOrigin>::new(caught.chain([SIGCHLD]))?;
    let mut child = command.spawn()?;
    // The child is reaped only after the last signal is passed on, so its id cannot be reused.
    let (pid, waker) = (Pid::from_child(&child), signals.handle());
    std::thread::spawn(move || {
        let without_reaping = process::WaitIdOptions::EXITED | process::WaitIdOptions::NOWAIT;
        let _ = rustix::io::retry_on_intr(|| {
            process::waitid(process::WaitId::Pid(pid), without_reaping)
        });
        waker.close();
    });
    for origin in signals.forever() {
        // The terminal sends its keys to the whole process group, so the command has those.
        let is_key = origin.cause == Cause::Kernel && matches!(origin.signal, SIGINT | SIGQUIT);
        if let Some(signal) = Signal::from_named_raw(origin.signal)
            .filter(|&signal| !is_key && signal != Signal::CHILD)
        {
            // It can fail only for a command that has changed its user, as it would without us.
            let _ = process::kill_process(pid, signal);
        }
    }
    child.wait()
}

/// Ends as the command ended. A shell stops a loop on Ctrl-C only if its child died of it.
pub fn exit_like(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else {
        return ExitCode::from(status.code().unwrap_or(1) as u8);
    };
    // Our core dump would overwrite the command's.
    let _ = process::setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    let _ = emulate_default_handler(signal);
    ExitCode::from(128 + signal as u8)
}
