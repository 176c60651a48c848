//! A change that held, as lines for the build system in use.

use crate::document::blocks::Block;
use crate::document::shell;
use crate::document::summary::FOR_CCACHE;
use crate::document::text::{self, counted};
use crate::names::escape;
use crate::names::header::as_included;
use crate::names::name::Name;
use crate::questions::advice::Precompiled;
use crate::trial::{Build, Change, Idea, System};

pub fn title(idea: Idea) -> String {
    match idea {
        Idea::Precompile(it) => {
            format!("Precompile {}", counted(it.headers.len(), "header", "headers"))
        }
        Idea::Extern(it) => format!("Instantiate {} once", text::brief(it.name.as_str())),
        Idea::LessDebugInformation => "Use -g1".into(),
        Idea::Linker("") => "Use another linker".into(),
        Idea::Linker(name) => format!("Link with {name}"),
    }
}

pub fn steps(Change { idea, units, .. }: &Change, build: &Build) -> Vec<Block> {
    let option = |text: &str, [cmake, meson, make]: [String; 3]| {
        let (file, code) = match build.system {
            System::CMake => ("CMakeLists.txt, before the targets", cmake),
            System::Meson => ("meson.build, after project()", meson),
            System::Make => ("the Makefile", make),
        };
        vec![step(format!("In {file}{text}:"), code.lines().map(Into::into))]
    };
    match idea {
        Idea::Precompile(advice) => precompile(advice, units, build),
        Idea::Extern(it) => {
            let keeper = text::brief(it.prediction.units[0].as_str());
            let lines = it.declarations.iter().map(|it| format!("extern template {it};"));
            vec![
                step(format!("Declare after the headers, in {}:", text::some_units(units)), lines),
                step(
                    format!(
                        "In {keeper} leave out `extern`, and link it with the others. The link was not tried."
                    ),
                    [],
                ),
            ]
        }
        Idea::LessDebugInformation => option(
            ", where backtraces are enough. A debugger then shows no variables",
            [
                "add_compile_options(-g1)".into(),
                "add_project_arguments('-g1', language: ['c', 'cpp'])".into(),
                "CFLAGS += -g1\nCXXFLAGS += -g1".into(),
            ],
        ),
        Idea::Linker(name) => option(
            "",
            [
                format!("add_link_options(-fuse-ld={name})"),
                format!("add_project_link_arguments('-fuse-ld={name}', language: ['c', 'cpp'])"),
                format!("LDFLAGS += -fuse-ld={name}"),
            ],
        ),
    }
}

fn precompile(advice: &Precompiled, units: &[Name], build: &Build) -> Vec<Block> {
    let Precompiled { headers, is_cplusplus, file, without, .. } = advice;
    let lines = headers.iter().map(|it| format!("#include {}", as_included(it.as_str())));
    let mut steps = vec![step(format!("Write {file} at the top of the sources:"), lines)];
    let (targets, others) = build.targets_of(units);
    let (language, [compiler, flags]) =
        if *is_cplusplus { ("c++", ["CXX", "CXXFLAGS"]) } else { ("c", ["CC", "CFLAGS"]) };
    match build.system {
        System::CMake => {
            let only = if *is_cplusplus { "CXX" } else { "C" };
            let uses = targets.iter().map(|it| format!("target_precompile_headers({} PRIVATE \"$<$<COMPILE_LANGUAGE:{only}>:${{CMAKE_SOURCE_DIR}}/{file}>\")", cmake(it)));
            let directories = Vec::from_iter(targets.iter().map(|it| cmake(it))).join(" ");
            let skips = others.iter().map(|it| format!("set_source_files_properties(\"${{CMAKE_SOURCE_DIR}}/{}\" TARGET_DIRECTORY {directories} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)", cmake(it.as_str())));
            steps.push(step("At the end of CMakeLists.txt:".into(), uses.chain(skips)));
        }
        System::Meson => {
            let targets = Vec::from_iter(targets).join(", ");
            let keyword = if *is_cplusplus { "cpp_pch" } else { "c_pch" };
            steps.push(step(
                format!(
                    "Move it to a folder pch beside the meson.build of {targets}, and give each:"
                ),
                [format!("{keyword}: 'pch/{file}'")],
            ));
            steps.extend((!others.is_empty()).then(|| {
                step(
                    format!(
                        "It was not shown to hold for {}.",
                        text::some_units(&Vec::from_iter(others))
                    ),
                    [],
                )
            }));
        }
        System::Make => {
            let undefined = String::from_iter(
                without
                    .iter()
                    .map(|it| format!(" -U{}", shell::word(&escape::decode(it.as_str())))),
            );
            let rules = [
                format!(
                    "{file}.gch: {file} ; $({compiler}) $(CPPFLAGS) $({flags}){undefined} -x {language}-header $< -o $@"
                ),
                format!("$(OBJECTS): {file}.gch"),
                format!("$(OBJECTS): private {flags} += -include {file}"),
            ];
            steps.push(step(
                format!(
                    "At the end of the Makefile, where OBJECTS are those of {}:",
                    text::some_units(units)
                ),
                rules,
            ));
        }
    }
    steps.extend((build.has_launcher || advice.has_launcher).then(|| step(FOR_CCACHE.into(), [])));
    steps
}

fn step(text: String, code: impl IntoIterator<Item = String>) -> Block {
    Block::Step { text, code: code.into_iter().collect() }
}

/// A name as text in CMake's language.
fn cmake(name: &str) -> String {
    String::from_iter(
        name.chars()
            .flat_map(|it| "\\\"$;()# ".contains(it).then_some('\\').into_iter().chain([it])),
    )
}
