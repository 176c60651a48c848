//! `dropstat.toml`.

use crate::Desk;

fn grown() -> Desk {
    let desk = Desk::new();
    desk.compile("old", &[("a.c", "char a[100] = { 1 };")]);
    desk.compile("new", &[("a.c", "char a[110] = { 1 };")]);
    desk
}

#[test]
fn its_rules_are_judged_beside_those_that_are_typed() {
    let desk = grown();
    desk.run("diff old new").ends(0);
    desk.run("summary old new --gate").ends(2).says("no rule");
    desk.put("dropstat.toml", "rules = ['size:up:20%']").put("strict", "rules = ['size:up:5%']");
    desk.run("summary old new --gate").ends(0).prints("Every rule holds.");
    desk.run("diff old new --fail-on size:up:5%").ends(1);
    desk.run("diff old new --config strict").ends(1);
    desk.put("dropstat.toml", "\u{feff}rules = [\r\n  'size:up:5%', # why\r\n]\r\n");
    desk.run("diff old new --fail-on size:up:20%").ends(1).says("size:up:5%");
    desk.run("summary old new --gate --format markdown").ends(1).prints("size:up:5%");
    desk.run("summary old new").ends(0);
    desk.run("diff old new --config /dev/null").ends(0);
}

#[test]
fn a_mistake_in_it_is_an_error_with_its_line() {
    let desk = grown();
    for (text, words) in [
        ("\nrule = ['size:up:5%']", "line 2: unknown field `rule`"),
        ("[gate]\nrules = ['size:up:5%']", "line 1: unknown field `gate`"),
        ("rules = [\n'size:up:5%',\n'size:upp:5%']", "line 3"),
        ("rules = 'size:up:5%'", "line 1"),
    ] {
        desk.put("dropstat.toml", text)
            .run("diff old new")
            .ends(2)
            .says("dropstat.toml")
            .says(words);
    }
    desk.run("diff old new --config nowhere").ends(2).says("nowhere");
}
