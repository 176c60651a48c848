//! Advice is applied as written. What it saves is timed by examples/advice, not here.

use serde_json::Value;

use crate::common::Run;
use crate::{Project, assert_says, repeated};

/// Units u0.cc and on that start with `code`, in which `#` is the unit's number.
fn project(header: &str, units: usize, code: &str) -> Project {
    let project = Project::new();
    project.write("shared.h", format!("#pragma once\n{header}"));
    for unit in 0..units {
        let code = code.replace('#', &unit.to_string());
        project.write(&format!("u{unit}.cc"), format!("#include \"shared.h\"\n{code}\n"));
    }
    project
}

fn advice(project: &Project, kind: &str, arguments: &[&str]) -> Vec<Value> {
    let summary = project.json(arguments);
    summary.all("advice").into_iter().filter(|it| it["kind"] == kind).cloned().collect()
}

fn text<'a>(advice: &'a Value, field: &str) -> &'a str {
    advice[field].as_str().unwrap()
}

#[test]
fn a_header_is_precompiled_for_the_units_that_it_pays_for() {
    let header = repeated(5000, "struct S# { int a, b; int sum() const { return a * # + b; } };\n");
    let project = project(&header, 20, "int u#(S1 s) { return s.sum(); }");
    project.write("other.cc", "#include \"shared.h\"");
    project.record(&[], "g++ -O1 -c u*.cc; g++ -O2 -c other.cc");

    let [advice] = &advice(&project, "precompile", &[])[..] else {
        panic!("{}", project.summary(&[]))
    };
    assert_eq!(advice["lines"], "#include \"shared.h\"");
    let units: Vec<_> = text(advice, "applies_to").lines().collect();
    assert!(units.len() == 20 && !units.contains(&"other.cc"), "{units:?}");
    project.write("pch.h", text(advice, "lines"));
    let script = "g++ -O1 -x c++-header pch.h; g++ -O1 -include pch.h -H -c u0.cc 2>&1";
    assert_says(&project.shell(script).text(), &["! ./pch.h.gch"]);

    // Building it takes longer than parsing it three times.
    assert!(
        project
            .json(&["--unit", "u0.cc", "--unit", "u1.cc", "--unit", "u2.cc"])
            .all("advice")
            .is_empty()
    );
}

#[test]
fn the_librarys_headers_are_named_as_people_include_them() {
    let project = Project::new();
    for unit in 0..20 {
        project.write(&format!("u{unit}.cc"), "#include <string>\n");
    }
    project.record(&[], "g++ -c u*.cc");
    assert_eq!(advice(&project, "precompile", &[])[0]["lines"], "#include <string>");
}

/// A body that is slow to optimise.
fn body() -> String {
    format!(
        "{{ {} return x; }}\n",
        repeated(200, "if (p[#] > x) x = x * 3 + p[# + 1]; else p[#] = x;\n")
    )
}

#[test]
fn extern_declarations_compile_link_and_leave_one_copy() {
    let header = format!(
        "template <class T> struct Grid {{ [[gnu::noinline]] T walk(T *p, T x); }};
         template <class T> T Grid<T>::walk(T *p, T x) {0}
         namespace math {{ template <class T> [[gnu::noinline]] T fold(T *p, T x) {0} }}",
        body()
    );
    let code = "long u#(int *p, long *q) { return Grid<int>().walk(p, *p) + math::fold(q, *q); }";
    let project = project(&header, 6, code);
    project.record(&[], "g++ -O2 -fPIC -c u*.cc");

    let advice = advice(&project, "extern", &[]);
    let mut lines: Vec<_> = advice.iter().map(|it| text(it, "lines")).collect();
    lines.sort_unstable();
    let expected =
        ["extern template class Grid<int>;", "extern template long math::fold<long>(long*, long);"];
    assert_eq!(lines, expected);
    for piece in &advice {
        for (index, unit) in text(piece, "applies_to").lines().enumerate() {
            let line =
                text(piece, "lines").trim_start_matches(if index == 0 { "extern" } else { " " });
            project.shell(&format!("echo '{line}' >> {unit}")).succeed();
        }
    }
    let script = "g++ -O2 -fPIC -c u*.cc; g++ -shared -Wl,--no-undefined u*.o; nm -C u*.o";
    let symbols = project.shell(script).text();
    for (kind, copies) in [("W", 1), ("U", 5)] {
        assert_eq!(
            symbols.matches(&format!(" {kind} Grid<int>::walk")).count(),
            copies,
            "{symbols}"
        );
        assert_eq!(
            symbols.matches(&format!(" {kind} long math::fold")).count(),
            copies,
            "{symbols}"
        );
    }
}

#[test]
fn an_inline_member_is_not_made_extern_when_optimising() {
    let header = format!(
        "template <class T> struct Grid {{ [[gnu::noinline]] T walk(T *p, T x) {} }};",
        body()
    );
    let project = project(&header, 6, "int u#(int *p) { return Grid<int>().walk(p, *p); }");
    project.record(&[], "g++ -O2 -c u*.cc");
    assert_eq!(project.json(&[]).first("templates")["family"], "Grid::walk");
    assert!(advice(&project, "extern", &[]).is_empty());
}
