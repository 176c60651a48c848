//! The inlining dependency tree from C, C++ and Rust. Packing has property tests beside its code.

mod common;

use common::{Link, Run, c_compiler, command, scratch, source};
use dropstat::inlining::{Call, Error, MAX_PACKING_BUDGET, MAX_PACKING_CELLS, ROOT, Tree};

fn build_and_run(driver: &str, options: &[&str], file: &str, link: Link) -> String {
    let folder = scratch();
    let program = folder.path().join("program");
    let mut compiler = c_compiler(driver);
    compiler.args(options).arg(source(file)).arg("-o").arg(&program);
    compiler.args(link.arguments()).succeed();
    command(program).text()
}

fn flat_tree(budget: u32, sizes: impl IntoIterator<Item = u32>) -> Tree {
    let mut tree = Tree::new("root", budget);
    for size in sizes {
        tree.add_child(ROOT, "callee", Call::new(0, size, 1.0)).unwrap();
    }
    tree
}

fn queue_order(tree: &mut Tree) -> Vec<i32> {
    (0..tree.nodes().len()).map(|position| tree.queue_get(position).unwrap().index()).collect()
}

#[test]
fn misuse_returns_an_error_code() {
    build_and_run("gcc", &["-std=c99"], "c-tests/inlining/misuse.c", Link::Static);
}

#[test]
fn the_cpp_wrappers_work_and_a_million_deep_chain_needs_no_stack() {
    let options = ["-std=c++11", "-fno-exceptions"];
    build_and_run("g++", &options, "c-tests/inlining/wrapper.cpp", Link::Dynamic);
}

#[test]
fn the_example_takes_a_poor_caller_for_its_rich_callee() {
    let printed = build_and_run("g++", &[], "examples/inlining/choose.cpp", Link::Dynamic);
    let start = "#Proposal: 3 methods inlined into Parser.statement(), cost: 95\n";
    let end = "\n\ninline Lexer.next()\ninline Lexer.peek()\ninline Node.kind()\n";
    assert!(printed.starts_with(start) && printed.ends_with(end), "{printed}");
}

#[test]
fn the_queue_and_the_flat_table_follow_changes() {
    let mut tree = flat_tree(100, [5, 5, 4]);
    assert_eq!(queue_order(&mut tree), [ROOT, 2, 0, 1]);
    assert_eq!(tree.subtree(0).unwrap().recursive_cost, 5);

    tree.set_static_benefit(2, 1).unwrap();
    assert_eq!(queue_order(&mut tree), [ROOT, 0, 1, 2]);

    tree.add_child(0, "never", Call::new(0, 9, -0.0)).unwrap();
    assert_eq!(queue_order(&mut tree), [ROOT, 0, 3, 1, 2]);
    assert_eq!(tree.subtree(0).unwrap().recursive_cost, 14);

    tree.set_static_benefit(0, u32::MAX).unwrap();
    assert_eq!(queue_order(&mut tree), [ROOT, 1, 2, 0, 3]);
}

#[test]
fn sums_of_costs_do_not_wrap_into_the_budget() {
    let tree = flat_tree(10, [u32::MAX, 3]);
    assert_eq!(tree.total_cost(), (1 << 32) + 2);
    assert_eq!(tree.pack().unwrap().indices(), [ROOT, 1]);
}

#[test]
fn packing_refuses_only_past_its_limits() {
    let budget = MAX_PACKING_BUDGET;
    assert_eq!(flat_tree(budget, [budget, 2, 3]).pack().unwrap().indices(), [ROOT, 1, 2]);
    assert_eq!(flat_tree(budget + 1, [budget, 2, 3]).pack(), Err(Error::TooLarge));

    // Calls that cost the whole budget leave one decision each, so the limit is cheap to reach.
    let budget = 1 << 15;
    let candidates = (MAX_PACKING_CELLS / u64::from(budget)) as usize - 1;
    assert_eq!(flat_tree(budget, vec![budget; candidates]).pack().unwrap().cost(), 1 << 15);
    assert_eq!(flat_tree(budget, vec![budget; candidates + 1]).pack(), Err(Error::TooLarge));
}

#[test]
fn a_tree_that_fits_whole_has_no_limit() {
    assert_eq!(flat_tree(u32::MAX, [1 << 30; 3]).pack().unwrap().indices(), [ROOT, 0, 1, 2]);
}
