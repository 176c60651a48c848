//! The value of a definition reaches no file and no message.

use std::fs;

use dropstat::measure::size::SIZE;
use dropstat::record::{Origin, Writer, fact};
use dropstat::toolchain::options::{hide_value, without_secrets};

use crate::common::{Run, entries};
use crate::options::difference;
use crate::project::{Project, stderr};

#[test]
fn no_spelling_of_a_definition_is_kept_and_each_change_is_named() {
    let project = Project::new();
    project.write("a.c", "int main(void) { return 0; }\n");
    for spelling in [
        "-DKEY=@",
        "-D 'KEY=\"a -f@ b\"'",
        "'-DKEY @'",
        "'-DKEY(a, b)=/@'",
        "-Wp,-DKEY=@",
        "-Wp,--define-macro,KEY=@",
        "-Wp,--define-macro=KEY=@",
        "-Xpreprocessor -D -Xpreprocessor KEY=@",
        "--define-macro KEY=@",
        "$(echo -DKEY=@ >list; printf '\\100list')",
        "-A KEY=@",
        "'-AKEY(@)'",
        "-Wa,--defsym,KEY=@",
        "-Wa,-defs=KEY=@",
        "-Wl,--defsym=KEY=@",
        "-Xlinker -defsym -Xlinker KEY=@",
    ] {
        for (folder, secret) in [("old", "735162841"), ("new", "735162842")] {
            let build = format!("gcc {} a.c", spelling.replace('@', secret));
            let output = project.run_with(["-o", folder, "--", "sh", "-c", &build]).succeed();
            let files = entries(&project.path(folder)).into_iter().map(|it| fs::read(it).unwrap());
            let kept =
                files.map(|it| String::from_utf8_lossy(&it).into_owned()).collect::<String>();
            assert!(!(kept + &stderr(&output)).contains(secret), "{spelling}");
        }
        let said = difference(&project, "old", "new");
        assert_eq!(said.matches("KEY=<hidden:").count(), 2, "{spelling}: {said}");
    }
}

#[test]
fn what_is_kept_fits_many_guesses() {
    let kept = |pin: u32| hide_value(format!("-DPIN={pin:04}").as_bytes());
    assert!((0..10_000).filter(|&guess| kept(guess) == kept(4821)).count() > 30);
}

#[test]
fn a_recording_with_values_in_the_clear_shows_none_and_equals_a_new_one() {
    let project = Project::new();
    project.source("a.c", "a");
    let build = r#"gcc -c a.c -g -Wall -I. -DA=hunter2 '-DB="x -fhunter2 -Dy"' '-DC=x -m hunter2' -DD=/p -O2"#;
    project.run_with(["-o", "new", "--", "sh", "-c", build]).succeed();
    let cc1 = project.plain("gcc -### -c a.c 2>&1").text();
    let machine = cc1.lines().find(|line| line.contains("cc1")).unwrap().replace('"', "");
    let [before, after] = ["-m", "-f"].map(|start| {
        machine.split(' ').filter(|word| word.starts_with(start)).collect::<Vec<_>>().join(" ")
    });
    for (value, said) in [("hunter2", 0), ("hunter3", 2)] {
        let options = format!(
            r#"-DA={value} -DB="x -fhunter2 -Dy" -DC=x -m hunter2 -DD=PATH {before} -O2 {after}"#
        );
        let hidden = without_secrets(options.trim().as_bytes());
        assert!(!String::from_utf8_lossy(&hidden).contains("hunter"));
        assert_eq!(without_secrets(&hidden), hidden);

        let mut writer = Writer::new(Origin { host: b"gcc", program: b"cc1", route: b"patch" });
        writer.unit(b"a.c");
        writer.measure(SIZE);
        writer.fact(fact::OPTIONS, options.trim().as_bytes());
        fs::write(project.path("old.dropstat"), writer.finish()).unwrap();
        let found = difference(&project, "old.dropstat", "new");
        assert_eq!(
            (found.matches('-').count(), found.contains("hunter")),
            (said, false),
            "{found}"
        );
    }
}
