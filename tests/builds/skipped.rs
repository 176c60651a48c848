//! A compile that gets away from the library is named, and no other is.

use std::fs;
use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::process::Stdio;
use std::thread;

use dropstat::record::{Origin, Writer};

use crate::common::{Run, have};
use crate::project::{Project, assert_says};

/// Waits until `run` has looked at the processes several times.
const AWAIT_LOOK: &str = r#"sleeps() { awk '/^voluntary/ { n += $2 } END { print n }' /proc/$1/task/*/status; }
sleep 0.25; enough=$(($(sleeps $1) + 3))
while [ $(sleeps $1) -lt $enough ]; do sleep 0.02; done
"#;

/// The compiler of `slow.c` or `other.c` waits for a pipe, so that even a starved `run` gets to see it.
fn with_slow_source() -> Project {
    let project = Project::new();
    for name in ["slow.c", "other.c"] {
        project.write(name, "#include \"pipe\"\nint slow;\n");
    }
    project.source("a.c", "a").write("await-look", AWAIT_LOOK).plain("mkfifo pipe").succeed();
    project
}

/// Lets the compile go on once it has opened the pipe and `run` has looked at it.
const RELEASE: &str = "sh await-look $DROPSTAT_RUN_PID > pipe &";

/// The C library's `system` calls no exec function that we wrap.
fn unheard(command: &str) -> String {
    format!("env -i PATH=\"$PATH\" awk 'BEGIN {{ system(\"{command}\") }}'")
}

/// A compile that must be named. Beside it, a compile that is not named was spared, not overlooked.
fn with_control(script: &str) -> String {
    format!("{script}\nwait; {RELEASE} {}", unheard("make -sB slow.o"))
}

#[test]
fn a_step_whose_environment_cannot_be_put_right_is_named() {
    let project = with_slow_source();
    for step in ["DROPSTAT_DIR= make -sB slow.o".into(), unheard("make -sB slow.o")] {
        let output = project.run(&format!("gcc -O2 -c a.c; {RELEASE} {step}")).succeed();
        assert_says(&output, "slow.c");
        assert_eq!(project.unit_names(), ["a.c"]);
        project.assert_missing(&["slow.c"], "its environment");
    }
    let gate = "$DROPSTAT diff dropstat.out dropstat.out --fail-on '*:*:any:0'";
    let refusal = project.plain(gate).output().unwrap();
    assert_eq!(refusal.status.code(), Some(2));
    assert_says(&refusal, "slow.c");
    project.run(&format!("gcc -O2 -c a.c; {RELEASE} make -sB slow.o")).succeed();
    project.plain(gate).succeed();
}

#[test]
fn a_static_compiler_in_an_unknown_place_is_named() {
    // It ends at once, so only the word of its driver can name it.
    let project = Project::new();
    project.source("a.c", "a").write("cc1.c", "int main(void) {}");
    project.plain("mkdir sdk && gcc -static cc1.c -o sdk/cc1").succeed();
    project.run("gcc -Bsdk -S a.c").succeed();
    project.assert_missing(&["a.c"], "static");
}

/// The kernel shows a script as it shows a program under qemu: by its own name, in an interpreter.
#[test]
fn a_script_in_front_of_a_compiler_is_not_blamed() {
    let project = with_slow_source();
    project
        .write("sdk/cc1", "#!/bin/sh\nread line <pipe\n\"$(gcc -print-prog-name=cc1)\" \"$@\"\n");
    project
        .run(&with_control(&format!("chmod +x sdk/cc1; {RELEASE} gcc -O2 -Bsdk -c a.c")))
        .succeed();
    assert_eq!(project.unit_names(), ["a.c"]);
    project.assert_missing(&["slow.c"], "its environment");
}

#[test]
fn another_build_on_the_machine_is_not_blamed() {
    let project = with_slow_source();
    let mut run = project.run(&with_control("gcc -O2 -c a.c; echo ready; cat"));
    let mut run =
        run.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    BufReader::new(run.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let mut other = project.plain(&format!("{RELEASE} gcc -c other.c"));
    other.env("DROPSTAT_RUN_PID", run.id().to_string()).succeed();
    assert!(run.wait().unwrap().success());
    assert_eq!(project.unit_names(), ["a.c"]);
    project.assert_missing(&["slow.c"], "its environment");
}

#[test]
fn wrappers_that_do_compile_or_that_make_no_code_are_not_blamed() {
    let project = with_slow_source();
    project
        .source("sub/b.c", "b")
        .write("bad.c", "int f( {")
        .write("s.S", "")
        .write("h.c", "")
        .write("assembly.c", "");
    let steps = [
        "env nice gcc -O2 -c a.c",
        // With an object, only the compiler's own word shows that no cache gave it.
        "! env gcc -O2 -c bad.c; touch bad.o",
        "! env gcc -no-such-option -c sub/b.c",
        "env gcc -E -c sub/b.c -o b.i",
        "env gcc -c s.S",
        "env gcc -x assembler -c assembly.c",
        "env gcc -x c-header -c h.c -o h.gch",
        "env echo gcc -c sub/b.c -o never.o",
        &format!("{RELEASE} {}", unheard("gcc -E other.c")),
    ];
    project.run(&with_control(&format!("set -e\n{}", steps.join("\n")))).succeed();
    assert_eq!(project.unit_names(), ["a.c"]);
    project.assert_missing(&["slow.c"], "its environment");
}

#[test]
fn a_hit_in_any_cache_is_named() {
    let project = Project::new();
    project
        .source("a.c", "a")
        .source("sub/a.c", "b")
        .write("cache", "#!/bin/sh\ncp kept.o \"$5\"\n");
    project.plain("chmod +x cache && gcc -c sub/a.c -o kept.o").succeed();
    project.run("env gcc -O2 -c a.c && ./cache gcc -c sub/a.c -o b.o").succeed();
    project.assert_missing(&["sub/a.c"], "no compiler");
    project.write("list", "sub/a.c").run("./cache gcc -c @list -o b.o").succeed();
    project.assert_missing(&["sub/a.c"], "no compiler");

    if have("ccache") {
        let compile = "CCACHE_DIR=$PWD/ccache ./gcc -O2 -c a.c";
        project.plain(&format!("ln -s $(command -v ccache) gcc && {compile}")).succeed();
        // One of its two compiles is a hit.
        project
            .run(&format!("{compile} -fPIC -o pic.o; unset CCACHE_RECACHE; awk 'BEGIN {{ system(\"{compile}\") }}'"))
            .succeed();
        assert_eq!(project.unit_names(), ["a.c"]);
        project.assert_missing(&["a.c"], "ccache took it from its cache");
        project.run_with("--update -- gcc -O2 -c a.c -fPIC -o pic.o".split(' ')).succeed();
        project.assert_missing(&["a.c"], "ccache took it from its cache");
        project.run_with("--update -- gcc -O2 -c a.c".split(' ')).succeed();
        project.assert_missing(&[], "");
    }
}

pub fn free_port() -> String {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string()
}

#[test]
fn sccache_compiles_again_in_a_server_that_was_already_running() {
    if !have("sccache") {
        return;
    }
    let project = Project::new();
    project.source("a.c", "a").write("settings", "");
    let script = "export SCCACHE_DIR=$PWD/cache SCCACHE_CONF=$PWD/settings SCCACHE_IDLE_TIMEOUT=60
        sccache --start-server || exit; trap 'sccache --stop-server' EXIT
        for i in 1 2 3; do sccache gcc -O2 -c a.c; done
        sccache --show-stats | grep -q '^Cache hits  *[12]$' && $DROPSTAT run -- sccache gcc -O2 -c a.c";
    project.plain(script).env("SCCACHE_SERVER_PORT", free_port()).succeed();
    assert_eq!(project.units(), [("a.c".into(), project.own_total("-O2 a.c"))].into());
    project.assert_missing(&[], "");
}

#[test]
fn a_compile_that_distcc_sends_away_is_named_and_a_local_one_is_recorded() {
    if !have("distcc") {
        return;
    }
    let project = Project::new();
    project.source("a.c", "a").source("b.c", "b");
    // The other machine, which is no descendant of the build at any moment.
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    let mut daemon = project.plain("distccd --inetd --enable-tcp-insecure --log-file /dev/null");
    let served = thread::spawn(move || {
        let client = OwnedFd::from(server.accept().unwrap().0);
        daemon.stdin(client.try_clone().unwrap()).stdout(client).status().unwrap()
    });
    let script = format!(
        "export DISTCC_DIR=$PWD DISTCC_FALLBACK=0
        DISTCC_HOSTS=localhost distcc gcc -O2 -c a.c && DISTCC_HOSTS={address} distcc gcc -O2 -c b.c"
    );
    project.run(&script).succeed();
    assert!(served.join().unwrap().success());
    assert_eq!(project.unit_names(), ["a.c"]);
    project.assert_missing(&["b.c"], "distcc had it compiled elsewhere");
}

#[test]
fn a_partition_that_gccs_own_cache_supplies_is_named() {
    // Only GCC 15 has that cache, so this writes the file that its first stage leaves.
    let project = Project::new();
    let file = |unit: &str, partitions: Option<&[u8]>| {
        let mut writer = Writer::new(Origin { host: b"gcc", program: b"lto1", route: b"patch" });
        writer.unit(unit.as_bytes());
        partitions.inspect(|count| writer.fact("partitions", count));
        let name = format!("gcc-{:032x}.dropstat", unit.len());
        fs::write(project.path(name), writer.finish()).unwrap();
    };
    file("p.wpa", Some(b"3"));
    file("p.ltrans1", None);
    project.run("mv gcc-* dropstat.out").succeed();
    project.assert_missing(&["p.ltrans0", "p.ltrans2"], "-flto-incremental");
}

#[test]
fn compiles_that_the_build_cleans_away_are_named() {
    let project = Project::new();
    project.source("a.c", "a").source("b.c", "b");
    project.run("gcc -O2 -c a.c; rm -r dropstat.out; gcc -O2 -c b.c").succeed();
    assert_eq!(project.unit_names(), ["b.c"]);
    project.assert_missing(&["a.c"], "removed from the folder");
    project.run("gcc -O2 -c b.c; rm -r dropstat.out").succeed();
    project.assert_missing(&["b.c"], "removed from the folder");
}
