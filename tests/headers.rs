//! The committed headers are the generated ones, and compile cleanly as C99 and C++11.

mod common;

use std::path::{Path, PathBuf};
use std::{env, fs};

use common::{Run, command, entries, source};

fn headers_under(folder: &Path) -> Vec<PathBuf> {
    let expand = |path: PathBuf| if path.is_dir() { headers_under(&path) } else { vec![path] };
    entries(folder).into_iter().flat_map(expand).collect()
}

/// Each folder under `src` with a `cbindgen.toml` gets a header named after it, from its
/// `layout.rs` and `ffi.rs`.
fn generate_headers(parent: &Path, include: &Path) {
    for entry in fs::read_dir(parent).expect("src is readable").flatten() {
        let folder = entry.path();
        if folder.is_dir() {
            generate_headers(&folder, include);
        }
        let config = folder.join("cbindgen.toml");
        if !config.exists() {
            continue;
        }
        let config = cbindgen::Config::from_file(config).expect("cbindgen.toml is valid");
        let header = match entry.file_name().to_str() {
            Some("counters") => include.join("dropstat.h"),
            _ => include.join("dropstat").join(entry.file_name()).with_extension("h"),
        };
        ["layout.rs", "ffi.rs"]
            .map(|name| folder.join(name))
            .iter()
            .filter(|source| source.exists())
            .fold(cbindgen::Builder::new().with_config(config), cbindgen::Builder::with_src)
            .generate()
            .expect("cbindgen reads the sources")
            .write_to_file(header);
    }
}

#[test]
fn committed_headers_match_the_generated_ones() {
    let scratch = common::scratch();
    let generated = scratch.path();
    generate_headers(&source("src"), generated);
    for header in headers_under(generated) {
        let committed = source("include").join(header.strip_prefix(generated).unwrap());
        if env::var_os("DROPSTAT_UPDATE_HEADERS").is_some() {
            fs::create_dir_all(committed.parent().unwrap()).unwrap();
            fs::copy(&header, &committed).unwrap();
        }
        assert!(
            fs::read(&committed).ok() == Some(fs::read(&header).unwrap()),
            "{committed:?} is stale: run DROPSTAT_UPDATE_HEADERS=1 cargo test --test headers"
        );
    }
}

#[test]
fn each_header_compiles_alone_without_warnings() {
    for header in headers_under(&source("include")) {
        let as_c = header.extension().unwrap() == "h";
        let languages = [("c++", "-std=c++11"), ("c", "-std=c99")];
        for (language, standard) in &languages[..1 + usize::from(as_c)] {
            command("gcc")
                .args(["-x", language, standard, "-fsyntax-only", "-pedantic", "-Wall", "-Wextra"])
                .args(["-Werror", "-I"])
                .args([&source("include"), &header])
                .succeed();
        }
    }
}
