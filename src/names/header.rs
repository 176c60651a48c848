//! Headers' names, apart from where a compiler keeps them.

use super::name::Name;

/// A header as `#include` finds it: `<vector>`, or its path in quotes.
pub fn as_included(path: &str) -> String {
    in_system(path).map_or_else(|| format!("\"{path}\""), |name| format!("<{name}>"))
}

/// What it is called whichever compiler has it.
pub fn portable(header: Name) -> &'static str {
    in_system(header.as_str()).unwrap_or(header.as_str())
}

/// Its path from the system folder that holds it.
fn in_system(path: &str) -> Option<&str> {
    let is_target = |folder: &str| folder.contains("-linux-");
    let below = |folders: &'static str| path.rsplit_once(folders).map(|(_, rest)| rest);
    let in_library = below("/c++/").filter(|_| path.contains("/include/")).map(|rest| {
        let (first, others) = rest.split_once('/').unwrap_or_default();
        let is_version = first == "v1" || first.starts_with(|it: char| it.is_ascii_digit());
        if is_version { others } else { rest }
    });
    let in_compiler = || {
        below("/include/")
            .filter(|_| ["/lib/gcc", "/lib/clang/", "/sysroot/"].iter().any(|it| path.contains(it)))
    };
    let in_system =
        || ["/usr/include/", "/usr/local/include/"].iter().find_map(|it| path.strip_prefix(it));
    let name =
        in_library.or_else(in_compiler).or_else(in_system).filter(|_| path.starts_with('/'))?;
    Some(name.split_once('/').filter(|it| is_target(it.0)).map_or(name, |it| it.1))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_header_is_named_from_the_folder_that_the_compiler_searches() {
        for (path, name) in [
            ("/usr/include/c++/12/vector", "<vector>"),
            ("/usr/include/x86_64-linux-gnu/c++/12/bits/stdc++.h", "<bits/stdc++.h>"),
            ("/opt/lib/gcc/x86_64-conda-linux-gnu/14.4.0/include/c++/map", "<map>"),
            ("/usr/lib/gcc/x86_64-linux-gnu/12/include/immintrin.h", "<immintrin.h>"),
            ("/usr/include/x86_64-linux-gnu/sys/stat.h", "<sys/stat.h>"),
            ("/opt/qt/include/QString", "\"/opt/qt/include/QString\""),
            ("src/include/c++/own.h", "\"src/include/c++/own.h\""),
        ] {
            assert_eq!(super::as_included(path), name);
        }
    }
}
