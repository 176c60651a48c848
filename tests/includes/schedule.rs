//! The critical path, against Ninja's log.

use crate::common::{have, statistically};
use crate::tree::Tree;
use crate::{heavy, number, of_topic};

#[test]
fn the_path_goes_through_a_generator_and_the_slowest_compile_to_the_link() {
    let rules = "rule cc\n  command = gcc -c $in -o $out\nrule ld\n  command = gcc $in -o $out\n\
        rule generate\n  command = sleep 0.6; cp slow.txt $out\n\
        build quick.o: cc quick.c\nbuild main.o: cc main.c\nbuild slow.c: generate | quick.o\nbuild slow.o: cc slow.c\n\
        build program: ld quick.o main.o slow.o\n";
    let files = [
        ("build.ninja", rules),
        ("quick.c", "int q;"),
        ("main.c", "int main(void) {}"),
        ("slow.txt", &heavy("s", 20_000)),
    ];
    if !have("ninja") {
        return;
    }
    statistically(|| {
        let tree = Tree::new(&files);
        tree.run("dropstat run -- ninja -j2");
        let summary = tree.json("summary");
        let path = of_topic(&summary, "critical_path");
        let units = Vec::from_iter(path.iter().map(|it| it["unit"].as_str().unwrap()));
        assert!(units.ends_with(&["slow.c", "program"]), "{path:?}");
        let log = tree.read(".ninja_log");
        let span = |output: &str| {
            let fields = log
                .lines()
                .map(|it| Vec::from_iter(it.split('\t')))
                .find(|it| it.get(3) == Some(&output))
                .unwrap();
            [0, 1].map(|at| fields[at].parse::<f64>().unwrap() * 1e6)
        };
        let (slow, [start, end]) = (path[path.len() - 2], span("slow.o"));
        assert!(
            (0.6 * (end - start)..end - start + 2e6).contains(&number(slow, "nanoseconds")),
            "{slow} in {log}"
        );
        assert!(
            number(slow, "start_nanoseconds") >= start && number(slow, "wait_nanoseconds") > 0.4e9,
            "{slow} in {log}"
        );
        // It is all one chain, so more cores are of no use.
        let cores = of_topic(&summary, "cores")[0];
        assert!(
            number(cores, "critical_path_nanoseconds") > 0.8 * span("program")[1],
            "{cores} in {log}"
        );
        assert!(number(cores, "idle_nanoseconds") > 0.5e9, "{cores}");
    });
}

#[test]
fn independent_compiles_gain_from_more_cores() {
    let tree = Tree::new(&[("a.h", &heavy("a", 6000))]);
    statistically(|| {
        tree.run("for it in 1 2 3 4 5 6 7 8; do cp a.h u$it.c; done; dropstat run -- gcc -c u?.c");
        let summary = tree.json("summary");
        let (cores, more) = (of_topic(&summary, "cores")[0], of_topic(&summary, "more_cores")[1]);
        assert_eq!((&cores["jobs"], &more["jobs"]), (&1.into(), &4.into()));
        assert!(
            number(more, "elapsed_nanoseconds") < 0.5 * number(cores, "elapsed_nanoseconds"),
            "{more} {cores}"
        );
    });
}

#[test]
fn a_compile_with_its_pipe_and_a_link_with_its_optimiser_are_one_job_each() {
    let tree = Tree::new(&[("a.c", "int main() { return 0; }"), ("b.c", "int b;")]);
    let build = "gcc -pipe -flto -c a.c b.c && gcc -pipe -flto a.o b.o -o program";
    tree.run(&format!("dropstat run -- sh -c '{build}'"));
    assert_eq!(of_topic(&tree.json("summary"), "cores")[0]["jobs"], 1);
}
