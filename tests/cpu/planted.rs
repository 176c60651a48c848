//! Something costly is planted in a unit, and must be found first and with the right share.

use crate::common::statistically;
use crate::compiler::compilers;
use crate::project::{Project, SUM, TREE, cplusplus_compilers, declarations, tangle};

/// Two runs of one compile differ by a fifth on a busy machine.
const SHARE_TOLERANCE: f64 = 0.15;

/// Records the unit with `-DPLANTED`, and compares the group's share with what that adds.
#[track_caller]
fn assert_found(project: &Project, arguments: &str, key: &str, name: &str) {
    let without = project.time(arguments);
    let with = project.record(&format!("-DPLANTED {arguments}"));
    let mut groups = project.by(key);
    groups.0.retain(|(name, _)| !name.starts_with("main."));
    groups.assert_first(name);
    let (found, added) = (groups.seconds(name) / with, 1.0 - without / with);
    assert!((found - added).abs() < SHARE_TOLERANCE, "{}: {found} and {added}", groups.1);
}

#[test]
fn a_header() {
    let main = "#include \"light.h\"\n#ifdef PLANTED\n#include \"deep/../deep/heavy.h\"\n#endif\n";
    let (light, heavy) = (declarations("l", 2000), declarations("h", 30_000));
    for compiler in compilers() {
        statistically(|| {
            let files = [("main.c", main), ("light.h", &light), ("deep/heavy.h", &heavy)];
            let project = Project::new(compiler, &files);
            assert_found(&project, "main.c", "header", "deep/heavy.h");
            if compiler.has("cc1plus") {
                assert_found(&project, "-x c++ main.c", "header", "deep/heavy.h");
            }
        });
    }
}

#[test]
fn a_template_and_the_line_that_set_it_off() {
    let main = format!(
        "{TREE}#define SIZE(N) sizeof(Tree<N, 1>)\nint small = SIZE(8);\n#ifdef PLANTED\nint large = SIZE(13);\n#endif\n"
    );
    for compiler in cplusplus_compilers() {
        statistically(|| {
            let project = Project::new(compiler, &[("main.cc", &main)]);
            assert_found(&project, "main.cc", "template", "Tree<13, 1>");
            project.by("site").assert_first("main.cc:6");
            project.by("phase").assert_first("instantiation");
            let (family, all) = (project.by("family").seconds("Tree"), project.by("phase").total());
            assert!(family <= all, "recursion counts once: {family} of {all}");
        });
    }
}

#[test]
fn a_constexpr_function() {
    let main = format!("{SUM}#ifdef PLANTED\nconstexpr long answer = slow::sum(350);\n#endif\n");
    for compiler in cplusplus_compilers() {
        statistically(|| {
            let project = Project::new(compiler, &[("main.cc", &main)]);
            assert_found(&project, "-std=c++14 main.cc", "function", "slow::sum()");
            project.by("phase").assert_first("constant evaluation");
            project.by("site").assert_first("main.cc:3");
        });
    }
}

#[test]
fn a_function_that_the_optimiser_labours_over() {
    let main = format!("{}#ifdef PLANTED\n{}#endif\n", tangle("mild", 20), tangle("hog", 300));
    for compiler in compilers() {
        statistically(|| {
            let project = Project::new(compiler, &[("main.c", &main)]);
            assert_found(&project, "-O2 main.c", "function", "hog");
            assert!(project.by("pass").total() > 0.8 * project.by("function").seconds("hog"));
        });
    }
}

#[test]
fn the_optimisers_time_on_an_instantiation_goes_to_what_asked_for_it() {
    let main = format!(
        "template <class T> {}template <class T> inline int outer(int *v) {{ return hog<T>(v, 1); }}\n\
         #line 900\nint use(int *v) {{ return outer<char>(v); }}\n",
        tangle("hog", 150)
    );
    for compiler in cplusplus_compilers() {
        statistically(|| {
            let project = Project::new(compiler, &[("main.cc", &main)]);
            let all = project.record("-O2 -fno-inline main.cc");
            project.by("site").assert_first("main.cc:900");
            assert!(project.by("template").seconds("outer<char>()") > 0.6 * all);
            let spared = project.by("out_of_line");
            assert!(spared.seconds("hog<char>()") > 0.6 * all && spared.0.len() == 1, "{spared:?}");
        });
    }
}

#[test]
fn names_are_spelled_as_in_the_source() {
    const NAMES: [&str; 8] = [
        "n::Types<const char*, volatile int&, n::Plain&&, long int[3]>",
        "n::Types<int(char, bool), void (*)(), int n::Plain::*, n::Types<>>",
        "n::Values<-3, 18446744073709551615, true, (n::Colour)1, &n::object>",
        "n::Holder<n::Types, n::Plain>",
        "n::Sequence<int>",
        "n::Sequence<int, n::Allocator<char>>",
        "n::Sequence<char>::Inner<bool>",
        "n::Sequence<char>::Plain",
    ];
    let mut main = format!(
        "{TREE}#define SLOW(...) {{ Tree<10, 1, __VA_ARGS__> tree; }}
        namespace n {{
        struct Plain; enum Colour {{ red, green }}; int object;
        template <class... T> struct Types SLOW(Types);
        template <int, unsigned long, bool, Colour, int *> struct Values SLOW(Values);
        template <template <class...> class, class> struct Holder SLOW(Holder);
        template <class> struct Allocator;
        template <class T, class = Allocator<T>, int = 4> struct Sequence {{
            Tree<10, 1, Sequence> tree;
            template <class> struct Inner SLOW(Inner);
            struct Plain SLOW(Plain);
            Sequence() SLOW(T *);
            template <class U> void operator<(U) SLOW(U **);
        }};
        }}
        int first_mention = sizeof(n::Sequence<int, n::Allocator<int>, 4> *);
        void use() {{ n::Sequence<bool>() < 'x'; }}\n"
    );
    main.extend(NAMES.map(|name| format!("static_assert(sizeof({name}), \"\");\n")));
    let functions = ["n::Sequence<bool>::Sequence()", "n::Sequence<bool>::operator< <char>()"];
    for compiler in cplusplus_compilers() {
        statistically(|| {
            let project = Project::new(compiler, &[("main.cc", &main)]);
            project.record("-w main.cc");
            let templates = project.by("template");
            for name in NAMES.iter().chain(&functions) {
                assert!(templates.seconds(name) > 0.0);
            }
        });
    }
}
