//! What keeps a symbol linked, and what a change brought in.

use crate::tree::Tree;

#[test]
fn what_would_go_with_a_symbol_is_what_goes_without_it() {
    let source = "
        #define F __attribute__((noipa))
        static const int table[50] = {1};
        F int shared(int n) { return n * 7; }
        F int helper(int n) { return table[n] + shared(n); }
        F int feature(int n) { return helper(n) + 1; }
        int main(int n) { return shared(n) + USE; }";
    let tree = Tree::new(&[("a.c", source)]);
    let link = "gcc -w -Os -ffunction-sections -fdata-sections -Wl,--gc-sections a.c";
    tree.run(&format!("{link} -DUSE=0 -o old; {link} -DUSE='feature(n)' -o new"));
    let gone = tree.run("nm -S -t d new | awk '$4 ~ /^(feature|helper|table)$/ { sum += $2 } END { printf \"%d\", sum }'");
    tree.expect(
        "dropstat why feature new",
        0,
        &[&format!("{gone} bytes would go"), "feature is asked for by main"],
    );
    tree.expect(
        "dropstat why table new",
        0,
        &["table is asked for by helper", "helper is asked for by feature", "entry point"],
    );
    tree.expect(
        "dropstat summary old new | grep asked",
        0,
        &[&format!("up {gone} bytes"), "feature", "asked for by main, with 2 other"],
    );
    tree.expect("dropstat why featur new", 2, &["did you mean 'feature'"]);
}

#[test]
fn floating_point_printf_is_traced_to_the_link_line() {
    let Some(tree) = Tree::firmware() else { return };
    tree.run("dropstat run --image -o old -- make -s; dropstat run --image -o new -- make -sB FLOATS=1; rm dropstat.toml");
    let flash = |build| tree.bytes(build, "image", "region")["FLASH"];
    let rows: Vec<serde_json::Value> =
        serde_json::from_str(&tree.run("dropstat summary old new --format json 2>/dev/null"))
            .unwrap();
    let first = rows.iter().find(|row| row["topic"] == "linked").unwrap();
    assert!(first["function"] == "_printf_float" && first["how"] == "link line", "{first}");
    let share = first["new_bytes"].as_f64().unwrap() / (flash("new") - flash("old")) as f64;
    assert!((0.98..=1.0).contains(&share), "{first} is {share} of the growth");
    // Link-time optimisation gives every symbol a new object, and none is new for that.
    let said = tree.run(
        "dropstat run --image -o lto -- make -sB EXTRA=-flto 2>/dev/null; dropstat summary old lto",
    );
    assert!(!said.contains("other symbols"), "{said}");
}

#[test]
fn a_librarys_function_is_not_said_to_have_no_code() {
    let tree = Tree::new(&[(
        "a.c",
        "int puts(const char *); int main(int n, char **v) { return puts(*v) < 0; }",
    )]);
    let said = tree.run("dropstat run --remarks -o r -- gcc -Os a.c; dropstat why puts r");
    assert!(said.contains("not available") && !said.contains("no code of its own"), "{said}");
}
