//! GCC 5, as Debian's AVR compiler, words its pass dumps in its own way.

use crate::common::{Run, command, entries, have, report, scratch, shared_library};
use crate::compiler::small_source;

#[test]
fn a_pass_dump_keeps_the_heading_of_gcc_5() {
    if !have("avr-gcc") {
        return;
    }
    let recording = scratch();
    let [own, ours] = [None, Some(("LD_PRELOAD", shared_library()))].map(|preload| {
        let folder = scratch();
        let mut compiler = command("avr-gcc");
        compiler.args(["-O2", "-S", "-fdump-tree-fre1-stats"]).arg(small_source());
        compiler.envs(preload).env("DROPSTAT_DIR", recording.path()).current_dir(&folder).succeed();
        let read = |file| std::fs::read_to_string(file).unwrap();
        entries(folder.path()).into_iter().map(read).collect::<String>()
    });
    assert!(own.contains("Pass statistics"));
    assert_eq!(ours, own);
    assert!(!report(recording.path(), "pass").is_empty());
}
