//! Advice on precompiled headers, followed as it is written.

use serde_json::Value;

use crate::common::have;
use crate::tree::Tree;
use crate::{heavy, of_topic};

/// Thirty units that include `pch.h`, compiled by a command in which `$n` is the unit's number.
fn advice(header: &str, command: &str) -> (Tree, Vec<Value>) {
    let tree = Tree::new(&[("pch.h", &(heavy("S", 7000) + header))]);
    tree.write(
        "build",
        &format!(
            "for n in $(seq 30); do echo '#include \"pch.h\"' >>u$n.cc; {command} -c u$n.cc; done"
        ),
    );
    tree.run("export CCACHE_DIR=$PWD/cache; echo '#define WIDE' >u20.cc; dropstat run -- sh build");
    let summary = tree.json("summary --top 9");
    (tree, of_topic(&summary, "advice").into_iter().cloned().collect())
}

fn units(advice: &Value) -> usize {
    advice["applies_to"].as_str().unwrap().lines().count()
}

#[test]
fn units_that_differ_in_macros_which_the_header_ignores_share_it() {
    let (tree, advice) = advice("", "g++ -DNAME=unit$n");
    let text = advice[0]["text"].as_str().unwrap();
    assert!(
        units(&advice[0]) == 30
            && text.contains("Write pch2.h")
            && text.contains("without those that set NAME"),
        "{text}"
    );
    tree.write("pch2.h", advice[0]["lines"].as_str().unwrap());
    tree.expect(
        "g++ -x c++-header pch2.h; g++ -DNAME=unit1 -include pch2.h -H -c u1.cc",
        0,
        &["! ./pch2.h.gch"],
    );
}

#[test]
fn units_that_could_not_share_it_are_kept_apart() {
    let (_, advice) = advice("#if defined(WIDE) || SIDE\n#endif\n", "g++ -DSIDE=$((n % 2))");
    assert_eq!(Vec::from_iter(advice.iter().map(units)).iter().sum::<usize>(), 29, "{advice:?}");
    assert_eq!(advice.len(), 2, "{advice:?}");
    let (_, advice) = self::advice("", "g++ -g$((n % 2 * 3))");
    assert_eq!(Vec::from_iter(advice.iter().map(units)), [15, 15]);
}

#[test]
fn ccache_still_hits_once_it_is_followed() {
    if !have("ccache") {
        return;
    }
    let (tree, advice) = advice("", "ccache g++");
    let text = advice[0]["text"].as_str().unwrap();
    let setting =
        text.split_whitespace().find(|it| it.starts_with("CCACHE_")).unwrap().trim_end_matches('.');
    assert!(text.contains("`-fpch-preprocess`"), "{text}");
    tree.write("pch2.h", advice[0]["lines"].as_str().unwrap());
    let compile = "ccache g++ -include pch2.h -fpch-preprocess -c u1.cc";
    let script = format!(
        "export CCACHE_DIR=$PWD/cache {setting}; g++ -x c++-header pch2.h; touch -d yesterday *.h* u1.cc; ccache -z; {compile}; {compile}; ccache --print-stats"
    );
    tree.expect(&script, 0, &["cache_hit\t1"]);
}

#[test]
fn it_starts_as_its_units_do_and_holds_no_header_that_few_of_them_read() {
    let tree = Tree::new(&[
        ("server.h", "#pragma once\ntypedef int word;\n"),
        ("client.h", "#pragma once\ntypedef int word;\n"),
        ("own.h", &(heavy("own", 5000) + "word f(void);\n")),
    ]);
    let system = Tree::new(&[
        ("a.h", &heavy("a", 3000)),
        ("b.h", &heavy("b", 3000)),
        ("rare.h", "#pragma once\n#include <a.h>\n#include <b.h>\n"),
    ]);
    for unit in 0..30 {
        let first = if unit < 28 { "server" } else { "client" };
        let headers = [first, "own", "a", "b"].into_iter().chain((unit < 4).then_some("rare"));
        let source = String::from_iter(headers.map(|it| format!("#include \"{it}.h\"\n")));
        tree.write(&format!("u{unit}.c"), &source);
    }
    tree.run(&format!("dropstat run -- gcc -I{} -c u*.c", system.path("").display()));
    let summary = tree.json("summary --top 9");
    let advice = of_topic(&summary, "advice")[0];
    let lines = advice["lines"].as_str().unwrap();
    assert!(lines.starts_with("#include \"server.h\"") && !lines.contains("rare.h"), "{lines}");
    assert!(lines.contains("own.h") && lines.contains("a.h") && units(advice) == 28, "{advice}");
}
