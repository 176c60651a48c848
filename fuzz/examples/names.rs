#![no_main]

use dropstat_fuzz::symbol;

// Each line is a symbol or a name in one column of a table.
libfuzzer_sys::fuzz_target!(|text: &str| {
    let shown = |line: &str| symbol::demangle(line.as_bytes()).unwrap_or_else(|| line.into());
    let names: Vec<_> = text.lines().take(4).map(shown).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    for name in &names {
        assert!(symbol::spellings(name).any(|spelling| spelling == symbol::source(name)));
        assert!(symbol::unnumbered(name).starts_with(symbol::source(name)));
        assert!(symbol::family(name).len() <= name.len());
        symbol::namespace(name);
    }
    let short = symbol::shorten_all(&names, text.len() % 60);
    for (a, b) in (0..names.len()).flat_map(|a| (0..a).map(move |b| (a, b))) {
        assert_eq!(names[a] == names[b], short[a] == short[b]);
    }
});
