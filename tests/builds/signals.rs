//! Signals reach the build, and what finished before them can be reported.

use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};

use crate::common::{Run, command, have};
use crate::project::{Project, assert_says};

/// Starts a command and returns once it has printed a line.
fn start(mut command: Command) -> (Child, impl Read) {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap());
    let mut line = String::new();
    output.read_line(&mut line).unwrap();
    assert_eq!(line.trim(), "ready");
    (child, output)
}

#[test]
fn a_signal_ends_the_build_and_then_us() {
    for (name, number) in [("TERM", 15), ("INT", 2), ("HUP", 1)] {
        let project = Project::new();
        project.source("a.c", "a");
        // Whatever runs the tests may be ignoring the signal.
        let mut run = command("env");
        run.arg(format!("--default-signal={name}"))
            .arg(env!("CARGO_BIN_EXE_dropstat"))
            .current_dir(project.path(""));
        run.env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
        run.args(["run", "--", "sh", "-c", "gcc -O2 -c a.c; echo ready; exec sleep 60"]);
        let (child, _output) = start(run);
        command("kill").args(["-s", name, &child.id().to_string()]).succeed();
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.signal(), Some(number));
        assert_says(&output, "1 unit");
        assert_eq!(project.unit_names(), ["a.c"]);
    }
}

#[test]
fn ctrl_c_on_a_terminal_reaches_the_build_once() {
    if !have("script") {
        return;
    }
    let project = Project::new();
    project.source("a.c", "a").write(
        "count.c",
        r#"
        #include <signal.h>
        #include <stdio.h>
        #include <unistd.h>
        static volatile sig_atomic_t seen;
        static void count(int signal) { (void)signal; seen++; }
        int main(void) {
            signal(SIGINT, count);
            puts("ready");
            for (int waits = 0; !seen && waits < 6000; waits++) usleep(10000);
            usleep(300000);
            return 40 + seen;
        }"#,
    );
    project.plain("gcc count.c -o count").succeed();
    let build =
        "exec env --default-signal=INT \"$DROPSTAT\" run -- sh -c 'gcc -O2 -c a.c; exec ./count'";
    let mut terminal = command("script");
    terminal
        .current_dir(project.path(""))
        .args(["-qec", build, "/dev/null"])
        .env("SHELL", "/bin/sh");
    terminal
        .env("DROPSTAT", env!("CARGO_BIN_EXE_dropstat"))
        .env("XDG_CACHE_HOME", env!("CARGO_TARGET_TMPDIR"));
    let (mut child, mut output) = start(terminal);
    child.stdin.as_mut().unwrap().write_all(b"\x03").unwrap();
    output.read_to_end(&mut Vec::new()).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(41));
    assert_eq!(project.unit_names(), ["a.c"]);
}

#[test]
fn a_signal_that_the_caller_ignores_stays_ignored() {
    let project = Project::new();
    project.source("a.c", "a");
    let script =
        "trap '' HUP; $DROPSTAT run -- sh -c 'kill -HUP $$ $PPID; gcc -O2 -c a.c; echo alive'";
    assert_eq!(project.plain(script).text(), "alive\n");
    assert_eq!(project.unit_names(), ["a.c"]);
}
