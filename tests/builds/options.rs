//! A comparison names each difference of options that changes code or cost, and no other.

use crate::common::Run;
use crate::project::Project;

fn project() -> Project {
    let project = Project::new();
    project.write("a.c", "int main(void) { return 0; }\n").write("s.S", "").write("n.h", "");
    project.write("one/h.h", "").write("t w o/h.h", "");
    project
}

/// What `diff` says of the options of two recordings.
pub fn difference(project: &Project, old: &str, new: &str) -> String {
    let text = project.plain(&format!("$DROPSTAT diff {old} {new} --measure size")).text();
    let lines = text.lines().filter(|line| line.contains("options differ"));
    lines
        .map(|line| line.split_once(": ").unwrap().1.trim_end_matches('.'))
        .collect::<Vec<_>>()
        .join("; ")
}

fn change(project: &Project, old: &str, new: &str) -> String {
    for (folder, build) in [("old", old), ("new", new)] {
        project.run_with(["-o", folder, "--", "sh", "-ec", build]).succeed();
    }
    difference(project, "old", "new")
}

#[test]
fn a_change_of_any_tools_options_is_named() {
    let project = project();
    for (old, new, said) in [
        ("-g", "-g1", "-g → -g1"),
        ("", "-g", "added -g"),
        ("-O2 -O0", "-O0 -O2", "-O2 -O0 → -O0 -O2"),
        ("-DX -UX", "-UX -DX", "-DX -UX → -UX -DX"),
        (
            "-ffast-math -fsigned-zeros",
            "-fsigned-zeros -ffast-math",
            "→ -fsigned-zeros -ffast-math",
        ),
        ("", "-include n.h", "added -include n.h"),
        ("-Ione -I 't w o'", "'-It w o' -Ione", "-Ione -It w o → -It w o -Ione"),
        ("-isystem one", "-isystem 't w o'", "-isystem one → -isystem t w o"),
        ("-DURL=a/b", "-DURL=a/c", "→ -DURL=<hidden:"),
        ("'-DX=a b'", "'-DX=a c'", "→ -DX=<hidden:"),
        ("-save-temps -DX=1", "-save-temps -DX=2", "→ -DX=<hidden:"),
        ("", "-Wall", "added -Wall"),
        ("", "-Wa,--noexecstack", "added -Wa,--noexecstack"),
        ("", "-Wl,--gc-sections", "added -Wl,--gc-sections"),
        ("-z lazy", "-z now", "-Wl,-z lazy → -Wl,-z now"),
        ("", "-fuse-ld=gold", "-fuse-ld=bfd → -fuse-ld=gold"),
    ] {
        let found = change(&project, &format!("gcc {old} a.c"), &format!("gcc {new} a.c"));
        assert!(found.contains(said), "{old} to {new}: {found}");
    }
    assert!(change(&project, "gcc -c -DX=1 s.S", "gcc -c -DX=2 s.S").contains("→ -DX="));
    let two = |a, b| format!("gcc -c a.c {a} -o a.o; gcc -c a.c {b} -o b.o");
    assert!(change(&project, &two("-O1", "-O2"), &two("-O2", "-O1")).contains("-O2"));
}

#[test]
fn another_spelling_or_a_harmless_order_is_no_change() {
    let project = project();
    for (old, new) in [
        (
            "-DA=1 -DB -fno-inline -fPIC -O2",
            "-O2 -O2 -fPIC -fno-inline -D B -Wp,--define-macro=A=1",
        ),
        ("-Ione -include n.h", "-I $PWD/one/ -I./one --include=$PWD/n.h"),
        ("-flto=1", "-flto=2 -pipe -MMD -MP -fdiagnostics-color"),
    ] {
        let found = change(&project, &format!("gcc {old} a.c"), &format!("gcc {new} a.c"));
        assert_eq!(found, "", "{old} to {new}");
    }
}

#[test]
fn a_build_in_another_folder_has_the_same_options() {
    let project = Project::new();
    let build = r#"gcc -g -I"$PWD/inc" -include "$PWD/inc/h.h" -DDATA="\"$PWD/data\"" -L"$PWD" \
        -ffile-prefix-map="$PWD"=. -Wl,-rpath,"$PWD/lib",-Map="$PWD/map" -flto "$PWD/a.c""#;
    for tree in ["one", "far/a way"] {
        project
            .write(format!("{tree}/a.c"), "int main(void) {}")
            .write(format!("{tree}/inc/h.h"), "");
    }
    project.plain("ln -s 'far/a way' link").succeed();
    for (tree, folder) in [("one", "old"), ("'far/a way'", "new"), ("link", "linked")] {
        let folder = project.path(folder);
        project.plain(&format!("cd {tree} && $DROPSTAT run -o {folder:?} -- {build}")).succeed();
    }
    assert_eq!(difference(&project, "old", "new"), "");
    assert_eq!(difference(&project, "old", "linked"), "");
}

#[test]
fn the_depth_of_a_build_folder_is_no_option() {
    let project = project();
    project.write("symbols", "{ global: main; };");
    for (folder, top) in [("old", ".."), ("deep/new", "../..")] {
        let build = format!(
            "gcc -g -I. -I{top}/one -fdebug-prefix-map=$(realpath {top}/..)=/ -Wl,--version-script={top}/symbols {top}/a.c"
        );
        project
            .plain(&format!("mkdir -p {folder} && cd {folder} && $DROPSTAT run -- {build}"))
            .succeed();
    }
    assert_eq!(difference(&project, "old/dropstat.out", "deep/new/dropstat.out"), "");
}
