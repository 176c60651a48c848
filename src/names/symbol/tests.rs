use unicode_width::UnicodeWidthStr;

use super::*;

const LAMBDA: &str = "ns::run<int>(int)::{lambda(char)#1}::operator()(char) const";

/// Each with what `c++filt` prints, or would if it took a suffix on a variable.
const SYMBOLS: [(&str, &str); 6] = [
    ("_ZN3geoW6shapes4areaERKNS_S0_5PointE", "geo::area@shapes(geo::Point@shapes const&)"),
    (
        "_ZNSaIPlEC1IlEERKSaIT_E",
        "std::allocator<long*>::allocator<long>(std::allocator<long> const&)",
    ),
    (
        "_Z1fIJiRcEEvDpOT_.isra.0.cold",
        "void f<int, char&>(int&&, char&) [clone .isra.0] [clone .cold]",
    ),
    ("_Z4pickILm4EEPFvRAT__iEv", "void (*pick<4ul>())(int (&) [4ul])"),
    ("_ZL5table.lto_priv.0", "table [clone .lto_priv.0]"),
    ("_ZdlPv@@GLIBCXX_3.4", "operator delete(void*)@@GLIBCXX_3.4"),
];

#[test]
fn symbols_are_demangled() {
    for (symbol, name) in SYMBOLS {
        assert_eq!(demangle(symbol.as_bytes()).as_deref(), Some(name));
    }
    for other in ["i", "main", "_Z", "_Z3fo", "_Z1fS0_", "_Z1fT_", "_Z1fv."] {
        assert_eq!(demangle(other.as_bytes()), None, "{other}");
    }
}

#[test]
fn a_deep_symbol_is_read_or_refused_within_a_thread_s_stack() {
    let nested = |depth: usize, [start, open, core, close]: [&str; 4]| {
        demangle([start, &open.repeat(depth), core, &close.repeat(depth)].concat().as_bytes())
    };
    for shape in [
        ["_Z1f", "1AI", "i", "E"],
        ["_Z1f", "N1A1BI", "i", "EE"],
        ["_Z1f", "PFv", "i", "E"],
        ["_Z1f", "DTst", "i", "E"],
        ["_Z", "Z", "1fv", "E1gv"],
        ["_Z", "GA", "1fv", ""],
    ] {
        assert!(nested(90, shape).is_some(), "{shape:?}");
        assert_eq!(nested(50_000, shape), None);
    }
    assert_eq!(nested(50_000, ["_ZN", "1a", "E", ""]), None);
}

#[test]
fn clones_roll_up_and_lose_their_numbers() {
    for (name, written, paired) in [
        ("w.constprop.0.isra.12", "w", "w.constprop.isra"),
        ("w.part.0.cold", "w", "w.part.cold"),
        ("main._omp_fn.1", "main", "main._omp_fn"),
        ("x.3.lto_priv.0", "x", "x.lto_priv"),
        ("dot.avx2", "dot", "dot.avx2"),
        ("f(int) [clone .part.10] [clone .cold]", "f(int)", "f(int) [clone .part] [clone .cold]"),
    ] {
        assert_eq!((source(name), &*unnumbered(name)), (written, paired));
    }
    for name in
        ["list.map", "Object.clone", "text.part", "a.b.cold", "1.5", "lua.5.4", "f(...)", "x."]
    {
        assert_eq!((source(name), &*unnumbered(name)), (name, name));
    }
}

#[test]
fn a_function_goes_by_its_shorter_names() {
    for (name, known, unknown) in [
        (
            "int sum<int>(int const*, int) [clone .isra.0]",
            "sum;sum<int>;int sum<int>;sum(int const*, int)",
            "int",
        ),
        (
            "ns::Box<a::B>::get[abi:cxx11]() const",
            "get;Box::get;ns::Box<a::B>::get;get();Box::get() const",
            "B;ns;Box",
        ),
        ("(anonymous namespace)::f(void (*)(int))", "f", "int"),
        (
            "bool std::operator< <char>(A<char>, B)",
            "operator<;std::operator<",
            "operator;operator<<",
        ),
        ("O& operator<< <T>(O&, T)", "operator<<", "operator<"),
        ("A::operator->() const", "operator->;A::operator->", "A"),
        ("A::operator ns::B const*() const", "operator ns::B const*", "B"),
        ("operator new[](unsigned long)", "operator new[]", "new[]"),
        ("void (*pick<int>(int))(char)", "pick;pick<int>", "void"),
        ("decltype ({parm#1}<{parm#2}) less<int>(int, int)", "less", "decltype"),
        ("std::enable_if<(1)<(2), void>::type g<1>()", "g;g<1>", "type"),
        ("T* ns::top(const T*) [with T = int]", "top;ns::top", "T"),
        ("int A< <template-parameter-1-1> >::get(int)", "A::get", "int"),
        ("A<(N < 2)> B<N << 1>::get()", "get", "A"),
        ("A<T>& A<T>::set(T) requires  C<T>() [with T = int]", "set", "C"),
        (LAMBDA, "run;ns::run<int>;operator()", "ns"),
        ("w.constprop.0", "w;w.constprop", "constprop"),
        ("main chunk", "main chunk", "chunk"),
    ] {
        let all: Vec<_> = spellings(name).collect();
        assert!(known.split(';').all(|it| all.contains(&it.into())), "{name}: {all:?}");
        assert!(!unknown.split(';').any(|it| all.contains(&it.into())), "{name}: {all:?}");
    }
}

#[test]
fn templates_have_a_family_and_a_namespace() {
    for (name, expected) in [
        ("Tree<13, 1>", ("Tree", "")),
        ("std::vector<int>::push_back(const int&)", ("std::vector::push_back", "std")),
        ("struct a::B<a::C<int> >", ("a::B", "a")),
        ("Box<ns::T>::get", ("Box::get", "Box")),
        (
            "constexpr T {anonymous}::f(T) [with T = a::B]",
            ("{anonymous}::f", "(anonymous namespace)"),
        ),
        ("std::sort<int *, (lambda at /a/b.cc:3:4)>", ("std::sort", "std")),
        ("std::operator<<<std::char_traits<char>>", ("std::operator<<", "std")),
        ("std::operator<<char>", ("std::operator<", "std")),
        ("std::function<void (int)>::operator()<int>", ("std::function::operator()", "std")),
        ("main()::<lambda(auto:1)> [with auto:1 = int]", ("main::<lambda(auto:1)>", "")),
        ("vtable for ns::A<int>", ("ns::A", "ns")),
        (LAMBDA, ("ns::run::{lambda(char)#1}::operator()", "ns")),
    ] {
        assert_eq!((&*family(name), namespace(name)), expected);
    }
}

#[test]
fn shortening_keeps_the_own_name() {
    let name = "void ns::Box<std::pair<int, long> >::put<char>(char const*, unsigned long)";
    for (width, expected) in [
        (80, name),
        (62, "ns::Box<std::pair<…> >::put<char>(char const*, unsigned long)"),
        (30, "ns::Box<…>::put<char>(…)"),
        (16, "…::put<…>(…)"),
    ] {
        assert_eq!(shorten_all(&[name], width), [expected]);
    }
    assert_eq!(shorten_all(&["/usr/include/c++/12/bits/stl_tree.h"], 20), ["…/12/bits/stl_tree.h"]);
}

#[test]
fn shortening_shows_where_names_differ() {
    let names =
        [7, 13].map(|number| format!("int f<Pair<Leaf, Leaf>, Other, Another, {number}>(int*)"));
    assert_eq!(shorten_all(&[&names[0], &names[1]], 20), ["f<…7>(int*)", "f<…13>(int*)"]);
}

#[test]
fn any_names_fit_and_stay_apart() {
    let parts: Vec<_> = "<|>|(|)|[|]|{|}|::| |*|/|.|operator|lambda|a|long_word|語|é|…| #1| [with | [clone .|abi:|const"
        .split('|')
        .collect();
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let mut text = |most| {
            (0..random.usize(..most))
                .map(|_| parts[random.usize(..parts.len())])
                .collect::<String>()
        };
        let (head, tail) = (text(20), text(20));
        let mut names: Vec<_> = (0..6).map(|_| format!("{head}{}{tail}", text(4))).collect();
        names.sort();
        names.dedup();
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        for name in &names {
            assert!(spellings(name).any(|it| it == source(name)));
            assert!(family(name).len() <= name.len() && namespace(name).len() <= name.len());
        }
        let width = random.usize(..40);
        let mut shown = shorten_all(&names, width);
        assert!(shown.iter().all(|it| it.width() <= width.max(5)), "{width} {names:?} {shown:?}");
        shown.sort();
        shown.dedup();
        assert_eq!(shown.len(), names.len());
    }
}
