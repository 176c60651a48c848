//! Directives against the preprocessor, savings against real removals, and patches against real builds.

#[path = "../common/mod.rs"]
mod common;
#[path = "../common/tree.rs"]
mod tree;

mod advice;
mod directives;
mod measures;
mod schedule;
mod trial;

use serde_json::Value;

/// A header that takes a while to parse, and makes no code.
fn heavy(name: &str, structs: usize) -> String {
    let line = |it| format!("struct {name}{it} {{ int a, b; long c[{it} + 1]; }};\n");
    format!(
        "#ifndef {name}_H\n#define {name}_H\n{}#endif\n",
        String::from_iter((0..structs).map(line))
    )
}

fn of_topic<'a>(objects: &'a [Value], topic: &str) -> Vec<&'a Value> {
    objects.iter().filter(|it| it["topic"] == topic).collect()
}

fn number(object: &Value, name: &str) -> f64 {
    object[name].as_f64().unwrap_or_else(|| panic!("no {name} in {object}"))
}
