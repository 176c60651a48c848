//! Every vector path against two methods that share nothing with the table.

use fastrand::Rng;

use super::*;
use crate::inlining::{Call, Node, ROOT};

/// Bushy or deep, added in any order, with free, worthless, tied and unaffordable calls.
fn random_tree(rng: &mut Rng, nodes: i32, budget: u32) -> Tree {
    let mut tree = Tree::new("root", budget);
    let reach = [1, 2, 4, nodes + 1][rng.usize(..4)];
    let largest = [3, budget / 8, budget / 2, budget + 2][rng.usize(..4)];
    let tied = rng.bool();
    for index in 0..nodes {
        let parent = if rng.u8(..8) == 0 { ROOT } else { rng.i32(ROOT.max(index - reach)..index) };
        let ratio = match rng.u8(..30) {
            0 => 0.0,
            _ if tied => 1.0,
            _ => 0.4 + 1.4 * rng.f32(),
        };
        tree.add_child(parent, "callee", Call::new(0, rng.u32(..=largest), ratio)).unwrap();
        tree.set_static_benefit(index, rng.u32(..8).saturating_sub(4)).unwrap();
    }
    tree
}

/// Tries every set that holds each member's parent.
fn exhaustive_search(rest: &[Node], chosen: &mut Vec<i32>, left: u32) -> f64 {
    let Some((node, rest)) = rest.split_first() else { return 0.0 };
    let without = exhaustive_search(rest, chosen, left);
    if node.cost() > left || node.parent().is_some_and(|parent| !chosen.contains(&parent)) {
        return without;
    }
    chosen.push(node.index());
    let with = node.benefit() + exhaustive_search(rest, chosen, left - node.cost());
    chosen.pop();
    with.max(without)
}

/// For each budget, the best of a subtree: tries every split of it among the children.
fn best_by_splitting(tree: &Tree, node: &Node, budget: usize) -> Vec<f64> {
    let mut below = vec![0.0; budget + 1];
    for child in tree.children(node.index()).unwrap() {
        let child = best_by_splitting(tree, child, budget);
        let split = |all: usize| (0..=all).map(|b| child[b] + below[all - b]).fold(0.0, f64::max);
        below = (0..=budget).map(split).collect();
    }
    let with_node =
        |all: usize| Some(node.benefit() + below[all.checked_sub(node.cost() as usize)?]);
    (0..=budget).map(|all| with_node(all).unwrap_or(0.0)).collect()
}

fn assert_every_path_finds(optimum: f64, tree: &Tree, seed: u64) {
    let proposal = tree.pack().unwrap();
    assert!(proposal.contains(ROOT), "seed {seed}");
    assert!(proposal.cost() <= tree.root().budget().into(), "seed {seed}");
    for &index in &proposal.indices()[1..] {
        assert!(proposal.contains(tree.node(index).unwrap().parent().unwrap()), "seed {seed}");
    }
    let found = proposal.benefit();
    assert!((found - optimum).abs() <= 1e-12 * optimum, "seed {seed}: {found}, not {optimum}");
    for path in VectorPath::available() {
        assert_eq!(pack(tree, path).unwrap(), proposal, "seed {seed} on {path:?}");
    }
}

#[test]
fn small_trees_match_exhaustive_search() {
    println!("vector paths: {:?}", Vec::from_iter(VectorPath::available()));
    for seed in 0..4000 {
        let mut rng = Rng::with_seed(seed);
        let (nodes, budget) = (rng.i32(0..=14), rng.u32(..[12, 50, 200][seed as usize % 3]));
        let tree = random_tree(&mut rng, nodes, budget);
        let optimum = exhaustive_search(tree.nodes(), &mut Vec::new(), budget);
        assert_every_path_finds(optimum, &tree, seed);
    }
}

#[test]
fn larger_trees_match_a_second_exact_method() {
    for seed in 0..100 {
        let mut rng = Rng::with_seed(seed);
        let (nodes, budget) = (rng.i32(30..120), rng.u32(30..130));
        let tree = random_tree(&mut rng, nodes, budget);
        let optimum = best_by_splitting(&tree, tree.root(), budget as usize)[budget as usize];
        assert_every_path_finds(optimum, &tree, seed);
    }
}

#[test]
fn a_deep_tree_keeps_few_rows() {
    // Each level's leaf comes after its deep child, so the order of adding needs a row a level.
    let mut tree = Tree::new("root", 5000);
    let mut spine = ROOT;
    for _ in 0..4000 {
        let next = tree.add_child(spine, "deep", Call::new(0, 1, 1.0)).unwrap();
        tree.add_child(spine, "leaf", Call::new(1, 1, 1.0)).unwrap();
        spine = next;
    }
    assert_eq!(table::live_rows(&preorder::affordable_items(&tree), 5000), 2);
}
