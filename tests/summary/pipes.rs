//! Input is read once, so a pipe serves as well as a file.

use crate::common::Run;
use crate::{Project, repeated};

#[test]
fn every_command_answers_from_a_pipe_as_from_a_file() {
    let project = Project::new();
    project
        .write("s.h", repeated(2000, "struct S# { int a; int get() const { return a * #; } };\n"));
    project.write("a.cc", "#include \"s.h\"\nint f(S1 s) { return s.get(); }");
    project.record(&["--remarks", "--time"], "g++ -O2 -c a.cc");
    project.shell("cp dropstat.out/gcc-*.dropstat file").succeed();
    for (question, expected) in [
        ("summary @ --html page && cat page", "s.h"),
        ("summary @ file --html page && cat page", "1 unit"),
        ("report @ --measure cpu --by header --html page && cat page", "s.h"),
        ("diff @ file --fail-on inline:lost --fail-on stack:any:0 --format sarif", "2.1.0"),
        ("why f @", "inlined"),
        ("export @ --format trace -o -", "s.h"),
        ("export @ --format parquet -o tables && cksum tables/cpu/*", "parquet"),
    ] {
        let question = format!("dropstat {}", question.replace('@', "/dev/stdin"));
        let answer = project.shell(&format!("({question}) <file")).text();
        assert!(answer.contains(expected), "{question}: {answer}");
        assert_eq!(project.shell(&format!("cat file | ({question})")).text(), answer, "{question}");
    }
}
