//! A step of a build that fits its memory limit without dropstat fits it with dropstat.

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

use crate::common::{Run, command, dropstat, have, scratch};

const GAVE_WAY: &str = "memory limit";

/// A folder with a source for each step, which takes some tens of megabytes over it.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Self(scratch());
        let lines = |count, line: fn(u32) -> String| (0..count).map(line).collect::<String>();
        folder.write("small.c", "int main(void) { return 0; }\n");
        folder.write("large.c", &lines(15_000, |n| format!("struct s{n} {{ int a, b; }} v{n};\n")));
        folder
            .write("deep.c", &format!("int n = {}1{};\n", "(".repeat(20_000), ")".repeat(20_000)));
        folder.write(
            "many.s",
            &lines(60_000, |n| format!(".globl f{n}\nf{n}: .byte 0\n.size f{n}, 1\n")),
        );
        folder
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.path().join(name), text).unwrap();
    }

    fn plain(&self, script: &str) -> Output {
        self.run(command("env"), script)
    }

    fn recorded(&self, script: &str) -> Output {
        let mut run = dropstat();
        run.args(["run", "--remarks", "--time", "-o", "recording", "--"]);
        self.run(run, script)
    }

    fn run(&self, mut prefix: Command, script: &str) -> Output {
        prefix.args(["sh", "-ec", script]).current_dir(&self.0).output().unwrap()
    }

    fn warnings(&self, measure: &str) -> String {
        let mut report = dropstat();
        report.args(["report", "recording", "--measure", measure]).current_dir(&self.0);
        String::from_utf8(report.output().unwrap().stderr).unwrap()
    }

    /// Tries limits from just above the least that the step needs. Returns what a report says of
    /// the last, which is a generous one.
    #[track_caller]
    fn sweep(&self, option: &str, step: &str) -> String {
        let script = |kibibytes| {
            format!("ulimit -c 0; ulimit {option} {kibibytes}; {step} -o made 2>&1; cksum made")
        };
        let (mut fails, mut fits) = (0, 200_000);
        while fits - fails > 200 {
            let middle = (fails + fits) / 2;
            *(if self.plain(&script(middle)).status.success() { &mut fits } else { &mut fails }) =
                middle;
        }
        let mut said = Vec::new();
        for more in [300, 1200, 2500, 5000, 9000, 200_000] {
            // More room does not always help, since the collector takes more when it can.
            let plain = self.plain(&script(fits + more));
            if plain.status.success() {
                let ours = self.recorded(&format!("gcc -S small.c; {}", script(fits + more)));
                assert!(ours.status.success() && ours.stdout == plain.stdout, "+{more}: {ours:?}");
                said.push(self.warnings("cpu"));
            }
        }
        assert!(said[0].contains(GAVE_WAY), "{said:?}");
        said.pop().unwrap()
    }
}

#[test]
fn a_compiler_gives_way_at_once_or_later() {
    let folder = Folder::new();
    for (option, source) in [("-v", "small.c"), ("-v", "large.c"), ("-d", "large.c")] {
        assert_eq!(folder.sweep(option, &format!("gcc -S {source}")), "");
    }
}

#[test]
fn a_compiler_gives_way_when_its_stack_cannot_grow() {
    assert_eq!(Folder::new().sweep("-v", "gcc -S deep.c"), "");
}

#[test]
fn a_compile_with_a_pipe_is_recorded_only_far_from_its_limit() {
    let folder = Folder::new();
    assert!(folder.sweep("-v", "gcc -pipe -c large.c").contains(GAVE_WAY));
    assert!(folder.recorded("ulimit -v 2000000; gcc -pipe -c large.c").status.success());
    assert_eq!(folder.warnings("size"), "");
}

#[test]
fn the_assembler_and_the_linker_give_way() {
    let folder = Folder::new();
    assert!(folder.plain("as many.s -o many.o").status.success());
    for step in ["as many.s", "ld -r many.o"] {
        assert_eq!(folder.sweep("-v", step), "");
    }
}

#[test]
fn the_assembler_does_not_hold_its_object() {
    if !have("time") {
        return;
    }
    let folder = Folder::new();
    let big = |section| {
        format!(".section {section}\nimage: .fill 100 << 20, 1, 1\n.size image, 100 << 20\n")
    };
    folder.write("data.s", &big(".data"));
    folder.write("fat.s", &(big(".gnu.lto_.decls.1") + ".data\nsmall: .byte 0\n.size small, 1\n"));
    for (source, symbol) in [("data.s", "image"), ("fat.s", "small"), ("many.s", "f59999")] {
        let script = format!("env time -o /dev/stdout -f %M as {source}");
        let [plain, ours] = [folder.plain(&script), folder.recorded(&script)]
            .map(|it| String::from_utf8(it.stdout).unwrap().trim().parse::<u32>().unwrap());
        assert!(ours < plain + 6000, "{source}: {ours} KiB, and {plain} alone");
        let mut report = dropstat();
        report.args(["report", "recording", "--measure", "size", "--format", "csv"]);
        assert!(report.current_dir(&folder.0).text().contains(symbol));
    }
}
