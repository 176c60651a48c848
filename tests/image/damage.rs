//! Maps and programs that are damaged, stale or saved by an editor.

use std::fs;

use crate::tree::Tree;

fn linked() -> Tree {
    let tree = Tree::new(&[("a.c", "char table[SIZE] = {1}; int main(void) { return 0; }")]);
    tree.run("gcc -g -DSIZE=100 -c a.c; gcc a.o -Wl,-Map=p.map -o p");
    tree
}

#[test]
fn a_map_is_found_or_given_and_may_have_been_through_an_editor() {
    let tree = linked();
    let expected = tree.bytes("p", "image", "unit,object,function");
    assert_eq!(expected["a.c/a.o/table"], 100);
    tree.run("(printf '\\357\\273\\277'; sed 's/$/\\r/' p.map) >listing.txt; rm p.map");
    assert_eq!(tree.bytes("p listing.txt", "image", "unit,object,function"), expected);
    assert_eq!(tree.bytes("listing.txt", "image", "object,function")["a.o/table"], 100);
    // One that versions symbols.
    tree.write("p.map", "V1 { global: main; };");
    assert_eq!(tree.bytes("p", "image", "object,function")["/table"], 100);
}

#[test]
fn a_stale_or_cut_map_is_refused() {
    for damage in ["gcc -DSIZE=900 a.c -o p", "head -n 120 p.map >cut; mv cut p.map"] {
        let tree = linked();
        tree.expect(&format!("{damage}; dropstat report p --measure image"), 2, &["p.map"]);
        assert!(tree.bytes("p", "size", "function").contains_key("table"));
    }
}

#[test]
fn a_damaged_program_never_crashes_the_command() {
    let (tree, mut random) = (linked(), fastrand::Rng::with_seed(25));
    let sound = fs::read(tree.path("p")).unwrap();
    for round in 0..60 {
        let mut bytes = sound.clone();
        let places = Vec::from_iter((20..bytes.len()).filter(|&at| bytes[at] != 0));
        (0..12).for_each(|_| bytes[places[random.usize(..places.len())]] = random.u8(..));
        fs::write(tree.path("damaged"), bytes).unwrap();
        for command in ["why main damaged", "report damaged --measure image --by inlined,file"] {
            let (status, said) = tree.attempt(&format!("dropstat {command}"));
            assert!(status == 0 || status == 2 && said.contains("error"), "round {round}: {said}");
        }
    }
    tree.expect("head -c 3000 p >short; dropstat report short --measure image", 2, &["damaged"]);
}
