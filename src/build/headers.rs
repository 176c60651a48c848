//! The C headers, which a test compares with the committed ones.

use std::fs;
use std::path::Path;

pub fn generate(out: &Path) {
    let include = out.join("include");
    // The header of a folder that has gone must not linger. At first there is nothing to remove.
    let _ = fs::remove_dir_all(&include);
    generate_headers(Path::new("src"), &include);
    println!("cargo::rustc-env=DROPSTAT_GENERATED_HEADERS={}", include.display());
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
