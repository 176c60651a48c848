//! Which headers a unit has, and who is charged for them.

use std::collections::BTreeSet;
use std::fs;

use crate::common::{Run, statistically};
use crate::compiler::{compilers, natives};
use crate::project::{Project, TREE, cplusplus_compilers, declarations};

#[test]
fn each_includer_of_a_shared_header_is_charged_for_it() {
    let guarded = format!("#ifndef G\n#define G\n{}#endif\n", declarations("g", 8000));
    let once = format!("#pragma once\n{}", declarations("o", 8000));
    let main = ["first", "same", "angles", "roundabout", "lib/beside", "none"];
    let main = main.map(|name| format!("#include \"{name}.h\"\n")).concat();
    let files = [
        ("main.c", &main[..]),
        ("lib/guarded.h", &guarded),
        ("lib/once.h", &once),
        ("first.h", "#include \"lib/guarded.h\"\n#include \"lib/once.h\"\n"),
        ("same.h", "#include \"lib/guarded.h\"\n#include \"lib/once.h\"\n"),
        ("angles.h", "#include <guarded.h>\n#include <once.h>\n"),
        ("roundabout.h", "#include \"lib/../lib/guarded.h\"\n#include \"./lib/once.h\"\n"),
        ("lib/beside.h", "#include \"guarded.h\"\n#include \"once.h\"\n"),
        ("none.h", "#if 0\n#include \"lib/once.h\"\n#endif\n"),
    ];
    for compiler in compilers() {
        statistically(|| {
            let project = Project::new(compiler, &files);
            project.record("-Ilib main.c");
            let headers = project.by("header");
            let shared = ["lib/guarded.h", "lib/once.h"].map(|name| headers.seconds(name));
            let (both, margin) = (shared[0] + shared[1], shared[0].min(shared[1]) / 2.0);
            // Under a new spelling GCC reads a guarded header again, and only that includer pays.
            let first = headers.seconds("first.h");
            let again = ["same.h", "angles.h", "roundabout.h", "lib/beside.h"]
                .map(|name| headers.seconds(name) - first);
            assert!(again.iter().all(|extra| extra.abs() < margin), "{headers:?}");
            assert!((first + again.iter().sum::<f64>() - both).abs() < margin, "{headers:?}");
            assert!(headers.seconds("none.h") < margin, "{headers:?}");
        });
    }
}

#[test]
fn the_headers_are_those_that_the_compiler_lists() {
    let main = "#include <stdio.h>\n#include <limits.h>\n#include \"empty.h\"\n";
    for compiler in natives() {
        let project =
            Project::new(compiler, &[("main.c", main), ("empty.h", ""), ("forced.h", "")]);
        project.record("-include forced.h -MD -MF listed main.c");
        let real = |name: &str| fs::canonicalize(project.path(name)).expect(name);
        let listed = fs::read_to_string(project.path("listed")).unwrap();
        let listed = listed.split_whitespace().skip(1).filter(|&word| word != "\\");
        let listed: BTreeSet<_> = listed.map(real).collect();
        let headers = project.by("header");
        assert_eq!(headers.0.iter().map(|(name, _)| real(name)).collect::<BTreeSet<_>>(), listed);
        assert_eq!(headers.0.len(), listed.len(), "each has one name: {headers:?}");
    }
}

#[test]
fn a_header_is_charged_for_what_it_leaves_to_the_end_of_the_unit() {
    let library = format!("{TREE}template <int N> int size() {{ return sizeof(Tree<N, 1>); }}\n");
    let files = [
        ("main.cc", "#include \"library.h\"\n#include \"user.h\"\nint main() {}\n"),
        ("library.h", &library[..]),
        ("user.h", "inline int large() { return size<12>(); }\n"),
    ];
    for compiler in cplusplus_compilers() {
        statistically(|| {
            let project = Project::new(compiler, &files);
            let all = project.record("main.cc");
            let headers = project.by("header");
            assert!(headers.seconds("user.h") > 0.6 * all, "{headers:?}");
            assert!(headers.seconds("library.h") < 0.2 * all, "{headers:?}");
        });
    }
}

#[test]
fn a_preprocessed_copy_has_the_headers_of_its_source() {
    let heavy = declarations("h", 10_000);
    for compiler in natives() {
        statistically(|| {
            let files = [("main.c", "#include \"heavy.h\"\n"), ("heavy.h", &heavy)];
            let project = Project::new(compiler, &files);
            project.plain("$CC -g -E main.c -o copy.i").succeed();
            project.record("copy.i");
            let headers = project.by("header");
            assert!(headers.seconds("heavy.h") > 0.7 * headers.seconds("main.c"), "{headers:?}");
            assert!(headers.0.iter().all(|(name, _)| name != "copy.i"), "{headers:?}");
        });
    }
}
