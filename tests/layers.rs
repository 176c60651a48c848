//! The source's imports go one way.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

type Module = Vec<String>;

const HOSTS: &str = "binutils branch clang counters firm gcc inlining mercury";
const BELOW_HOSTS: &str = "sys record measure toolchain unit store job tally";
const SHARED: &str = "pair names record measure toolchain unit";

/// What each folder under `src` may use.
fn allowed(layer: &str) -> String {
    match layer {
        "sys" | "record" | "toolchain" | "pair" | "names" | "loader" | "build" => String::new(),
        "measure" | "unit" => "sys record toolchain".into(),
        "store" => "sys record".into(),
        "job" => "sys record measure toolchain unit store".into(),
        "tally" => "sys record store unit".into(),
        host if HOSTS.split(' ').any(|it| it == host) => BELOW_HOSTS.into(),
        "read" => SHARED.into(),
        "query" | "run" => format!("{SHARED} read"),
        "questions" => format!("{SHARED} read query"),
        "trial" => format!("{SHARED} job read query questions run"),
        "document" => format!("{SHARED} read query questions trial"),
        "cli" => format!("{SHARED} read query questions document run trial"),
        other => panic!("src/{other} has no place among the layers"),
    }
}

fn sources(folder: &Path, module: &Module, found: &mut BTreeMap<Module, PathBuf>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let inner = if name == "mod" { module.clone() } else { [&module[..], &[name]].concat() };
        if path.is_dir() {
            sources(&path, &inner, found);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            found.insert(inner, path);
        }
    }
}

/// Every path in the tree that the text starts with, such as `a::{b, c::d}`, and the text after it.
fn paths<'a>(text: &'a str, start: &Module, found: &mut Vec<Module>) -> &'a str {
    let text = text.trim_start();
    if let Some(mut rest) = text.strip_prefix('{') {
        while !rest.trim_start().starts_with('}') {
            rest = paths(rest, start, found);
            rest = &rest[rest.find([',', '}']).unwrap()..];
            rest = rest.strip_prefix(',').unwrap_or(rest);
        }
        return &rest.trim_start()[1..];
    }
    let (word, rest) =
        text.split_at(text.find(|it: char| !it.is_alphanumeric() && it != '_').unwrap());
    let path = match word {
        "crate" | "dropstat" => start.clone(),
        "super" => start[..start.len().saturating_sub(1)].to_vec(),
        _ => [&start[..], &[word.to_owned()]].concat(),
    };
    match rest.strip_prefix("::") {
        Some(rest) => paths(rest, &path, found),
        None => {
            found.push(path);
            rest
        }
    }
}

/// Each module with those that it names, outside its comments and tests.
fn imports() -> BTreeSet<(Module, Module)> {
    let mut files = BTreeMap::new();
    sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &Vec::new(), &mut files);
    let mut imports = BTreeSet::new();
    for (module, file) in files.iter().filter(|(module, _)| !["lib", "main"].contains(&&*module[0]))
    {
        // The loader is a crate of its own.
        let root = Vec::from_iter(module.first().filter(|it| *it == "loader").cloned());
        let text = fs::read_to_string(file).unwrap();
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let code =
            Vec::from_iter(code.filter(|line| !line.trim_start().starts_with("//"))).join("\n");
        let mut named = Vec::new();
        for (prefix, start) in
            [("crate::", &root), ("dropstat::", &Vec::new()), ("super::", module)]
        {
            for (at, _) in code.match_indices(prefix).filter(|(at, _)| !code[..*at].ends_with("::"))
            {
                paths(&code[at..], start, &mut named);
            }
        }
        for mut path in named {
            while !path.is_empty() && !files.contains_key(&path) {
                path.pop();
            }
            imports.extend((!path.is_empty()).then(|| (module.clone(), path)));
        }
    }
    imports
}

#[test]
fn each_layer_uses_only_those_below_it() {
    let imports = imports();
    let has = |from: &str, to: &str| imports.iter().any(|it| it.0[0] == from && it.1[0] == to);
    assert!(has("cli", "document") && has("read", "record") && has("gcc", "sys"));
    let is_wrong = |(from, to): &&(Module, Module)| {
        from[0] != to[0] && !allowed(&from[0]).split(' ').any(|layer| layer == to[0])
    };
    let wrong: Vec<_> =
        imports.iter().filter(is_wrong).map(|it| (it.0.join("/"), it.1.join("/"))).collect();
    assert_eq!(wrong, []);
}

#[test]
fn no_modules_of_one_folder_import_each_other_in_a_circle() {
    let mut edges = BTreeSet::new();
    for (from, to) in imports() {
        if let Some(fork) = from.iter().zip(&to).position(|(a, b)| a != b) {
            edges.insert((from[..=fork].join("/"), to[..=fork].join("/")));
        }
    }
    assert!(edges.contains(&("query/gather".into(), "query/grouping".into())));
    // An edge is on no circle if nothing leads to it, or nothing from it.
    loop {
        let (sources, targets): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
        let before = edges.len();
        edges.retain(|(from, to)| targets.contains(from) && sources.contains(to));
        if edges.len() == before {
            break;
        }
    }
    assert_eq!(edges, BTreeSet::new());
}
