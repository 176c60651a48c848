//! Replays OMR's inlining dependency trees.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use crate::common::{Link, Run, c_compiler, command, scratch, source};
use crate::{Host, cases};

/// The lines under each `[heading]`.
struct Sections<'a>(HashMap<&'a str, Vec<&'a str>>);

impl<'a> Sections<'a> {
    fn parse(text: &'a str) -> Self {
        let mut sections = HashMap::<_, Vec<_>>::new();
        let mut heading = "";
        for line in text.lines().filter(|line| !line.is_empty()) {
            match line.strip_prefix('[').and_then(|line| line.strip_suffix(']')) {
                Some(name) => heading = name,
                None => sections.entry(heading).or_default().push(line),
            }
        }
        Self(sections)
    }

    /// The words after `key`.
    fn words(&self, section: &str, key: &str) -> Vec<&'a str> {
        let mut lines = self.0[section].iter().map(|line| line.split_whitespace());
        let words = lines.find_map(|mut words| (words.next() == Some(key)).then_some(words));
        words.unwrap_or_else(|| panic!("no {key} in [{section}]")).collect()
    }

    fn number(&self, section: &str, key: &str) -> f64 {
        self.words(section, key)[0].parse().unwrap()
    }

    fn indices(&self, section: &str, key: &str) -> Vec<i32> {
        self.words(section, key).iter().map(|word| word.parse().unwrap()).collect()
    }

    fn nodes(&self) -> Vec<Vec<f64>> {
        let numbers = |line: &&str| line.split_whitespace().map(|n| n.parse().unwrap()).collect();
        self.0["nodes"].iter().map(numbers).collect()
    }
}

/// A node as the case describes it.
struct Node {
    index: i32,
    parent: Option<i32>,
    cost: u64,
    benefit: f64,
}

fn described_nodes(tree: &str, expected: &Sections) -> Vec<Node> {
    let links = tree.lines().filter_map(|line| line.strip_prefix("node ")).map(|line| {
        let words: Vec<_> = line.split_whitespace().collect();
        (Some(words[1].parse().unwrap()), words[3].parse().unwrap())
    });
    let links = [(None, 0)].into_iter().chain(links).zip(expected.nodes());
    links
        .map(|((parent, cost), row)| Node { index: row[0] as i32, parent, cost, benefit: row[5] })
        .collect()
}

/// The documented order, found the slow way. OMR leaves full ties to its C++ library.
fn order_with_ties_by_index(nodes: &[Node]) -> Vec<i32> {
    let key = |node: &Node| (node.benefit, node.cost, node.index);
    let mut ready = vec![&nodes[0]];
    let mut order = Vec::new();
    while let Some(next) = ready.pop() {
        order.push(next.index);
        ready.extend(nodes.iter().filter(|node| node.parent == Some(next.index)));
        ready.sort_by(|a, b| key(b).partial_cmp(&key(a)).unwrap());
    }
    order
}

fn check_optimum(ours: &Sections, expected: &Sections, nodes: &[Node], case: &Path) {
    let set = ours.indices("optimum", "set");
    let chosen = || nodes.iter().filter(|node| set.contains(&node.index));
    assert!(set.contains(&-1) && chosen().count() == set.len(), "{case:?}: {set:?}");
    assert!(
        chosen().filter_map(|node| node.parent).all(|parent| set.contains(&parent)),
        "{case:?}"
    );

    let cost = chosen().map(|node| node.cost).sum::<u64>() as f64;
    let budget = expected.nodes()[0][1];
    assert!(cost <= budget && cost == ours.number("optimum", "cost"), "{case:?}: cost {cost}");

    let benefit: f64 = chosen().map(|node| node.benefit).sum();
    let optimum = expected.number("optimum", "benefit");
    assert_eq!(benefit, ours.number("optimum", "benefit"), "{case:?}");
    assert!((benefit - optimum).abs() <= 1e-9 * optimum, "{case:?}: {benefit}, not {optimum}");
}

fn check_case(replay: &Path, case: &Path) {
    let [tree, expected] =
        ["tree.txt", "expected.txt"].map(|name| fs::read_to_string(case.join(name)).unwrap());
    let expected = Sections::parse(&expected);
    let has_upstream = expected.0.contains_key("upstream");
    let upstream_set = if has_upstream { expected.words("upstream", "set") } else { Vec::new() };
    let printed = command(replay).arg(case.join("tree.txt")).args(upstream_set).text();
    let ours = Sections::parse(&printed);

    assert_eq!(ours.0["summary"], expected.0["summary"], "{case:?}");
    for log in ["print", "proposal"].into_iter().filter(|log| expected.0.contains_key(log)) {
        assert_eq!(ours.0[log], expected.0[log], "{case:?}");
    }
    assert_eq!(ours.nodes(), expected.nodes(), "{case:?}");
    for key in ["cost", "benefit"].into_iter().filter(|_| has_upstream) {
        assert_eq!(ours.number("upstream", key), expected.number("upstream", key), "{case:?}");
    }

    let nodes = described_nodes(&tree, &expected);
    let order = match expected.words("queue", "tie_free")[..] {
        ["yes"] => expected.indices("queue", "order"),
        _ => order_with_ties_by_index(&nodes),
    };
    assert_eq!(ours.indices("queue", "order"), order, "{case:?}");
    check_optimum(&ours, &expected, &nodes, case);
}

#[test]
fn trees() {
    let folder = scratch();
    let replay = folder.path().join("replay");
    c_compiler("gcc")
        .arg(source("c-tests/inlining/replay.c"))
        .arg("-o")
        .arg(&replay)
        .args(Link::Dynamic.arguments())
        .succeed();
    for case in cases(Host::Omr) {
        check_case(&replay, &case);
    }
}
