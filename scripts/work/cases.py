"""The compiles that the weights of `work` are fitted on, and the changes that they are judged on.

The two sets share no project and no generated code.
"""

import hashlib
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path.home() / ".cache/dropstat-work"
# What each project's own build would pass. An empty file stands for each generated header.
FLAGS = {
    "cron": "-I. -DDEBIAN -DDEBUGGING=1 -DPOSIX -D_GNU_SOURCE -includetime.h",
    "libdeflate": "-I. -D_GNU_SOURCE",
    "taglib": "-Itaglib -Itaglib/toolkit -Itaglib/mpeg/id3v2 -Itaglib/mpeg/id3v1 -Itaglib/riff "
    "-Itaglib/mpeg/id3v2/frames -I3rdparty",
    "tcc": '-DTCC_VERSION="0" -DONE_SOURCE=0',
    "yaml-cpp": "-Iinclude -Isrc",
}
GENERATED_HEADERS = ["config.h", "taglib_config.h"]


@dataclass(frozen=True)
class Compile:
    package: str = ""
    source: str = "empty.c"
    options: str = "-O2"
    before: str = ""
    after: str = ""
    is_patched: bool = True

    def __str__(self) -> str:
        return f"{self.package} {self.source} {self.options}".strip()

    def key(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:16]

    def folder(self) -> Path:
        """Fetches the package if need be."""
        if not self.package:
            return CACHE
        if self.package == "lua":
            return Path(subprocess.check_output(ROOT / "examples/lua/sources", text=True).strip())
        folder = CACHE / (self.package + ("" if self.is_patched else ".upstream"))
        if not folder.exists():
            CACHE.mkdir(parents=True, exist_ok=True)
            fetch = ["apt-get", "source", "--only-source", "--download-only", "-qq", self.package]
            subprocess.run(fetch, cwd=CACHE, check=True, stdout=sys.stderr)
            unpack = ["dpkg-source", *([] if self.is_patched else ["--skip-patches"]), "-x"]
            description = max(CACHE.glob(f"{self.package}_*.dsc"))
            subprocess.run([*unpack, description, folder], check=True, capture_output=True)
        return folder

    @contextmanager
    def command(self) -> Iterator[tuple[list[str], Path, Path]]:
        """The command that compiles it, the folder to run that in, and one to write to."""
        with TemporaryDirectory() as name:
            scratch = Path(name)
            folder = self.folder() if self.package else scratch
            text = (folder / self.source).read_text("latin-1") if self.package else ""
            source = scratch / Path(self.source).name
            source.write_text(f"{self.before}\n{text}\n{self.after}\n", "latin-1")
            (scratch / "generated").mkdir()
            for header in GENERATED_HEADERS:
                (scratch / "generated" / header).touch()
            options = f"{FLAGS.get(self.package, '')} {self.options}".split()
            search = [f"-iquote{(folder / self.source).parent}", f"-idirafter{scratch}/generated"]
            files = [str(source), f"-o{scratch}/out"]
            stage = "-c" if "-header" in self.options else "-S"
            yield ["gcc", "-w", stage, *search, *options, *files], folder, scratch


@dataclass(frozen=True)
class Change:
    kind: str
    what: str
    old: Compile
    new: Compile


def repeated(count: int, text: str) -> str:
    return "\n".join(text.replace("@", str(number)) for number in range(count))


def includes(names: str) -> str:
    return "\n".join(f"#include <{name}>" for name in names.split())


def for_fitting() -> list[Compile]:
    levels = ["-O0", "-O0 -g", "-O1", "-O2", "-O2 -g", "-Os", "-O3", "-O2 -flto", "-Og -g"]
    lua = ["lapi", "lcode", "lgc", "lparser", "lstrlib", "ltable", "ldo", "lzio", "lobject"]
    compiles = [
        Compile("lua", f"{name}.c", levels[(place + turn) % len(levels)])
        for place, name in enumerate(lua)
        for turn in (0, 3)
    ]
    compiles += [Compile("lua", "lvm.c", level) for level in ("-O0 -g", "-O2 -g")]
    compiles += [Compile("tcc", "tccpp.c", "-O2"), Compile("tcc", "x86_64-gen.c", "-O3 -g")]
    for name, options in [
        ("emitterutils", "-O2 -g"),
        ("nodebuilder", "-O0 -g"),
        ("node_data", "-O2"),
        ("scanner", "-O0"),
        ("singledocparser", "-O2 -g -std=c++20"),
        ("convert", "-O3 -flto"),
        ("exceptions", "-Os -std=c++11"),
    ]:
        compiles.append(Compile("yaml-cpp", f"src/{name}.cpp", options))

    def function(body: str) -> str:
        return f"int g(int); int f(int *p, int n) {{ {body} return n; }}"

    for count, options in [(150, "-O2"), (600, "-O2"), (1200, "-O0 -g"), (300, "-O2 -g")]:
        for statement in [
            "if (p[@] > n) n = g(n + @);",
            "p[@] = p[n & 63] * @ + n; n ^= p[@ / 2];",
        ]:
            compiles.append(Compile(options=options, after=function(repeated(count, statement))))
    loop = "for (int i = 0; i < n; i++) p[i + @] += p[i] * @;"
    compiles += [Compile(options=it, after=function(repeated(40, loop))) for it in ("-O2", "-O3")]
    compiles.append(Compile(after=f"char table[] = {{ {repeated(60000, '@ % 251,')} }};"))
    compiles.append(Compile(after=includes("stdio.h stdlib.h math.h pthread.h immintrin.h")))
    compiles.append(Compile())
    comments = repeated(50000, "// Line @ of a long comment, about as wide as such lines are.")
    compiles += [Compile(source=name, after=comments) for name in ("empty.c", "empty.cc")]
    for options, text in [
        ("-O0", ""),
        ("-O0 -g", includes("regex")),
        ("-O0 -std=c++20", includes("ranges chrono")),
        ("-O0 -xc++-header", includes("map string")),
        ("-O0", TREE + "int n = Tree<10, 1>::n;"),
        ("-O0", SUM + "constexpr long total = sum(150);"),
        ("-O0", FIBONACCI + "constexpr int last = walk(9000);"),
    ]:
        compiles.append(Compile(source="empty.cc", options=options, after=text))
    return compiles


TREE = """template <int D, int N> struct Tree {
    enum { n = Tree<D - 1, 2 * N>::n + Tree<D - 1, 2 * N + 1>::n }; };
template <int N> struct Tree<0, N> { enum { n = 1 }; };"""
SUM = """constexpr long sum(int n) { long s = 0;
    for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) s = (s + j) % 7;
    return s; }"""
FIBONACCI = """constexpr int add(int a, int b) { return (a + b) % 100003; }
constexpr int walk(int n) { int f[3] = {0, 1};
    while (n--) f[2] = add(f[0], f[1]), f[0] = f[1], f[1] = f[2];
    return f[1]; }"""
CRC = """struct Crc { unsigned of[%d] = {}; constexpr Crc() { for (unsigned n = 0; auto &c : of) {
    c = n++; for (int k = 0; k < 8; k++) c = c & 1 ? 0xedb88320 ^ c >> 1 : c >> 1; } } };
constexpr Crc crc;"""
PRIMES = """constexpr bool is_prime(int n) {
    for (int d = 2; d * d <= n; d++) if (n %% d == 0) return false;
    return true; }
constexpr int primes(int n) { int count = 0; while (n > 1) count += is_prime(n--); return count; }
static_assert(primes(%d) > 0);"""
SORTED = """constexpr int median() { std::array<int, %d> a{};
    for (int n = 1; auto &x : a) x = n = n * 75 %% 257;
    std::sort(a.begin(), a.end()); return a[a.size() / 2]; }
static_assert(median() > 0);"""


def for_judging() -> list[Change]:
    changes = []

    def edit(kind: str, what: str, old: Compile, before: str = "", after: str = "") -> None:
        new = replace(old, before=old.before + before, after=old.after + after)
        changes.append(Change(kind, what, old, new))

    for name in [
        "cron",
        "crontab",
        "database",
        "do_command",
        "entry",
        "env",
        "misc",
        "popen",
        "user",
    ]:
        patched = Compile("cron", f"{name}.c", "-O2 -g")
        changes.append(Change("patch", "Debian's", replace(patched, is_patched=False), patched))
    for patched in [
        Compile("bzip2", "bzip2recover.c"),
        Compile("tinyxml", "tinyxml.cpp"),
        Compile("tinyxml", "tinyxmlparser.cpp"),
    ]:
        changes.append(Change("patch", "Debian's", replace(patched, is_patched=False), patched))

    huffman, sort = Compile("bzip2", "huffman.c"), Compile("bzip2", "blocksort.c")
    parser = Compile("tinyxml", "tinyxmlparser.cpp")
    tag = Compile("taglib", "taglib/tag.cpp", "-O2 -std=c++20")
    strings = Compile("taglib", "taglib/toolkit/tstringlist.cpp", "-O0 -g")
    for old, names in [
        (huffman, "math.h"),
        (huffman, "netdb.h sys/socket.h signal.h"),
        (sort, "x86intrin.h"),
        (parser, "vector"),
        (parser, "iostream"),
        (tag, "deque"),
        (tag, "unordered_map"),
        (strings, "sstream random"),
        (strings, "future"),
    ]:
        edit("include", names, old, before=includes(names))

    with_library = replace(strings, before=includes("algorithm array map tuple variant vector"))
    optimised = replace(with_library, options="-O2")
    for old, what, text in [
        (with_library, "a map", "int f(std::map<long, float> &m) { return m[1] + m.erase(2); }"),
        (optimised, "a map", "int f(std::map<long, float> &m) { return m[1] + m.erase(2); }"),
        (optimised, "a sort", "void f(float *a, int n) { std::stable_sort(a, a + n); }"),
        (
            with_library,
            "a tuple",
            "auto f(std::tuple<int, char, long> t) { return tuple_cat(t, t); }",
        ),
        (
            with_library,
            "a visit",
            "int f(std::variant<int, char, long> v) "
            "{ return visit([](auto a, auto b) -> int { return a + b; }, v, v); }",
        ),
        (with_library, "vectors", repeated(12, "struct S@ {}; int n@ = sizeof(std::vector<S@>);")),
    ]:
        edit("template", what, old, after=text)

    product = "void f@(float *c, float *a, float *b, int n) { for (int i = 0; i < n; i++) "
    product += "for (int j = 0; j < n; j++) c[i * n + j] += a[i + @] * b[j]; }"
    scan = "int f@(const char *s) { int n = 0; while (*s) n += *s++ == @; return n; }"
    edit("loops", "products", huffman, after=repeated(4, product))
    edit("loops", "products", replace(sort, options="-O3"), after=repeated(10, product))
    edit("loops", "scans", sort, after=repeated(20, scan))
    edit("loops", "scans", tag, after=repeated(30, scan))

    modern = replace(tag, before=includes("algorithm array"))
    edit("constexpr", "a table", modern, after=CRC % 1024)
    edit("constexpr", "a large table", modern, after=CRC % 8192)
    edit("constexpr", "primes", modern, after=PRIMES % 4000)
    edit("constexpr", "a sort", modern, after=SORTED % 200)

    for old, count, statement in [
        (huffman, 400, "case @: n = h(n, @) * 3; break;"),
        (sort, 1500, "case @: n = h(n, @) * 3; break;"),
        (sort, 700, "case @: if (n % (@ + 2) == 1) v[@ % 64] += n; else n -= v[n & 63];"),
        (replace(sort, options="-O0"), 3000, "case @: n += v[@ % 64];"),
        (tag, 250, 'default@: { TagLib::String s("@"); n += s.size(); } case @:;'),
    ]:
        body = f"switch (n) {{ {repeated(count, statement)} }}"
        text = f"int h(int, int); int large(int *v, int n) {{ {body} return n; }}"
        edit("large function", f"{count} cases", old, after=text)

    for old, options in [
        (sort, "-O3"),
        (sort, "-O1"),
        (sort, "-Os"),
        (sort, "-O2 -g"),
        (sort, "-O2 -funroll-loops"),
        (huffman, "-O2 -fsanitize=undefined"),
        (parser, "-O0"),
        (parser, "-O2 -fno-inline"),
        (parser, "-O2 -fsanitize=address"),
        (parser, "-O2 -flto"),
        (tag, "-O2 -std=c++14"),
        (tag, "-O2 -std=c++20 -g"),
        (strings, "-O0"),
        (strings, "-O0 -g -D_GLIBCXX_DEBUG"),
    ]:
        changes.append(Change("options", options, old, replace(old, options=options)))

    # These were added after the terms of the model had been chosen.
    inflate = Compile("libdeflate", "lib/deflate_decompress.c")
    gzip = Compile("libdeflate", "programs/gzip.c", "-O2 -g")
    frame = Compile("taglib", "taglib/mpeg/id3v2/id3v2frame.cpp", "-O2 -g")
    debug = replace(frame, options="-Og", before=includes("functional memory set"))
    edit("include", "pthread.h", gzip, before=includes("pthread.h regex.h wchar.h"))
    edit("include", "chrono", frame, before=includes("chrono"))
    edit("include", "fstream", debug, before=includes("fstream"))
    edit(
        "template", "a set", debug, after="int f(std::set<short> s) { return s.insert(1).second; }"
    )
    edit(
        "template",
        "pointers",
        debug,
        after=repeated(3, "struct P@ {}; auto p@ = std::make_shared<P@>();"),
    )
    edit(
        "template",
        "closures",
        debug,
        after=repeated(15, "std::function<int()> g@ = [] { return @; };"),
    )
    edit("loops", "products", inflate, after=repeated(3, product))
    edit("constexpr", "primes", debug, after=PRIMES % 1500)
    edit(
        "data", "a table", gzip, after=f"const short table[] = {{ {repeated(30000, '@ & 15,')} }};"
    )
    edit(
        "macros",
        "assertions",
        gzip,
        includes("assert.h"),
        f"void f(int *p) {{ {repeated(300, 'assert(p[@]);')} }}",
    )
    for old, options in [(gzip, "-O2"), (inflate, "-O3"), (frame, "-O1 -g")]:
        changes.append(Change("options", options, old, replace(old, options=options)))
    return changes
