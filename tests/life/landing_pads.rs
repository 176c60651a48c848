//! A compiler that is built for Arm's branch target identification is patched, and stays guarded.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use serde_json::json;

use crate::common::{Run, command, report, scratch, shared_library, skip, source};

#[test]
fn a_patched_function_takes_calls_through_pointers_only_at_its_start() {
    let (folder, recording) = (scratch(), scratch());
    let mut compiler = command("g++");
    compiler.current_dir(&folder).args(["-O2", "-mbranch-protection=standard", "-nostartfiles"]);
    compiler.args(["c-tests/link/relinked_host.cc", "c-tests/life/guarded.cc"].map(source));
    compiler.args(["-rdynamic", "-o", "cc1"]).succeed();

    let mut host = command(folder.path().join("cc1"));
    host.current_dir(&folder).args(["unit.c", "dump"]);
    assert!(host.text().contains("stock"));
    let strays = |host: &mut Command| {
        let signal = host.env("STRAY", "1").output().unwrap().status.signal();
        host.env_remove("STRAY");
        signal == Some(libc::SIGILL)
    };
    let is_guarded = strays(&mut host);

    host.env("LD_PRELOAD", shared_library()).env("DROPSTAT_DIR", recording.path());
    assert_eq!(host.text(), "");
    let counts = [("Eliminated", 13), ("RPO num BBs", 1)];
    let counts = counts.map(|(counter, count)| json!({"counter": counter, "count": count}));
    assert_eq!(report(recording.path(), "counter"), counts);
    if !is_guarded {
        return skip("this CPU has no BTI");
    }
    assert!(strays(&mut host));
}
