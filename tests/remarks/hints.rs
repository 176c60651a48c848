//! Each hint is given where it applies, and following it works.

use crate::project::{GCC, Project, large_function, text};

/// The code and the options of one compile.
type Build<'a> = (&'a str, &'a str);

/// GCC misses a loop or call in `f`, for which `why` has a hint with these words. After the
/// change, GCC's own `-fopt-info` says that it is done.
#[track_caller]
fn follow(words: &str, success: &str, before: Build, after: Build) {
    let project = Project::new(&[("a.c", before.0), ("b.c", after.0)]);
    project.record("out", GCC, &format!("-c a.c {} -fopt-info-optimized=before", before.1));
    let rows = project.json("why f out");
    assert!(
        rows.iter().any(|row| text(row, "hint").contains(words)),
        "no '{words}' in {}",
        serde_json::json!(rows)
    );
    project.run(GCC, &format!("-c b.c {} -fopt-info-optimized=after", after.1));
    let [before, after] = ["before", "after"].map(|log| project.read(log).matches(success).count());
    assert!(before < after, "'{words}' does not help");
}

#[track_caller]
fn vectorize_with(words: &str, code: &str, options: &str, more: &str) {
    follow(words, "loop vectorized", (code, options), (code, &format!("{options} {more}")));
}

#[track_caller]
fn vectorize_after(words: &str, code: &str, edit: (&str, &str)) {
    follow(words, "loop vectorized", (code, "-O3"), (&code.replace(edit.0, edit.1), "-O3"));
}

#[track_caller]
fn inline_with(words: &str, code: &str, options: &str, more: &str) {
    follow(words, "Inlin", (code, options), (code, &format!("{options} {more}")));
}

#[track_caller]
fn inline_after(words: &str, code: &str, options: &str, edit: (&str, &str)) {
    follow(words, "Inlin", (code, options), (&code.replacen(edit.0, edit.1, 1), options));
}

fn each(parameters: &str, body: &str) -> String {
    format!("void f({parameters}, int n) {{ for (int i = 0; i < n; i++) {{ {body} }} }}\n")
}

/// `g`, and an `f` that calls it in a loop.
fn calling(head: &str, statements: usize) -> String {
    large_function(&format!("{head} void g"), statements) + &each("int *p", "g(p); g(p + i);")
}

#[test]
fn restrict() {
    let pointers = ("int *", "int *restrict ");
    vectorize_after("restrict", &each("int *a, int *b, int *c", "a[i] = b[c[i]];"), pointers);
    let many = "int *a, int *b, int *c, int *d, int *e, int *g";
    let body = "a[i] += e[i]; b[i] += g[i]; c[i] += e[i]; d[i] += g[i];";
    vectorize_after("restrict", &each(many, body), pointers);
    let fixed = "void f(int *a, int *b) { for (int i = 0; i < 64; i++) a[i] += b[i]; }";
    let edited = fixed.replace(pointers.0, pointers.1);
    follow("restrict", "loop vectorized", (fixed, "-O2"), (&edited, "-O2"));
}

#[test]
fn separate_array() {
    let code = each("int *a, int *b", "a[i + 1] = a[i] * 3 + a[i + 1];");
    vectorize_after("separate array", &code, ("a[i + 1] = ", "b[i + 1] = "));
}

#[test]
fn fast_math() {
    for step in ["a[i] > s ? a[i] : s", "s * a[i]"] {
        let code = format!(
            "float f(float *a, int n) {{ float s = 1; for (int i = 0; i < n; i++) s = {step}; return s; }}"
        );
        vectorize_with("-ffast-math", &code, "-O3", "-ffast-math");
    }
}

#[test]
fn branches_of_floating_point() {
    let options = "-fno-trapping-math -fno-math-errno";
    for body in ["a[i] = __builtin_sqrtf(a[i]);", "a[i] = a[i] > 0 ? a[i] * 2.5f : a[i] + 1;"] {
        vectorize_with("-fno-math-errno", &each("float *a", body), "-O3", options);
    }
}

#[test]
fn call_in_a_loop() {
    let code = format!("int g(int);\n{}", each("int *a", "a[i] = g(a[i]);"));
    vectorize_after("body available", &code, ("int g(int);", "int g(int x) { return 3 * x; }"));
}

#[test]
fn local_bound() {
    let code = "void f(int *a, int *n) { for (int i = 0; i < *n; i++) a[i] += 1; }";
    vectorize_after("local variable", code, ("i = 0; i < *n", "i = 0, end = *n; i < end"));
}

#[test]
#[cfg(target_arch = "x86_64")]
fn newer_target() {
    let code = each("long *restrict a, long *b", "a[i] = a[i] > b[i] ? a[i] : b[i];");
    vectorize_with("-march", &code, "-O3", "-march=x86-64-v3");
}

#[test]
fn cost_model() {
    for more in ["-O3", "-fvect-cost-model=dynamic"] {
        vectorize_with(more, &each("int *a", "a[i] += 3;"), "-O2", more);
    }
}

#[test]
fn vectorizer_off() {
    for more in ["-O3", "-ftree-vectorize"] {
        vectorize_with(more, &each("int *a", "a[i] += 3;"), "-O1", more);
    }
}

#[test]
fn cold_loop() {
    let code = each("int *a", "a[i] += 3;");
    vectorize_with("for -Os", &code, "-Os -ftree-vectorize", "-O3");
    let cold = "__attribute__((cold)) ";
    vectorize_after("`cold`", &(cold.to_owned() + &code), (cold, ""));
}

#[test]
fn limits_of_the_inliner() {
    inline_after("`inline`", &calling("static", 6), "-O2", ("static", "static inline"));
    for (limit, code, options) in [
        ("max-inline-insns-auto", calling("static", 6), ""),
        ("max-inline-insns-single", calling("static inline", 60), ""),
        ("inline-unit-growth", calling("static inline", 6), "--param large-unit-insns=1"),
        (
            "large-function-growth",
            calling("static inline", 6),
            "--param large-function-insns=1 --param large-function-growth=0",
        ),
    ] {
        let raised = format!("--param {limit}");
        inline_with(&raised, &code, &format!("-O2 {options}"), &format!("{raised}=9999"));
    }
    let code =
        "void h(char *);\nstatic inline void g(void) { char b[9999]; h(b); h(b); h(b); h(b); }\n";
    let code = code.to_owned() + &each("int k", "if (i & k) g(); else h(0), g();");
    inline_with("--param large-stack-frame ", &code, "-O2", "--param large-stack-frame=99999");
}

#[test]
fn always_inline() {
    let forced = ("static", "static inline __attribute__((always_inline))");
    inline_after("always_inline", &calling("static", 2), "-Os", forced);
}

#[test]
fn body_elsewhere() {
    let (code, body) =
        ("int g(int);\nint f(int x) { return g(x) + 1; }\n", "int g(int x) { return x; }\n");
    inline_after("in a header", code, "-O2", ("int g(int);", body));
    let project = Project::new(&[("a.c", code), ("b.c", body)]);
    project.run(
        GCC,
        "-O2 -flto -shared -fPIC -fno-semantic-interposition -fopt-info-optimized=log a.c b.c",
    );
    assert!(project.read("log").contains("Inlined g"));
}

#[test]
fn interposition() {
    let code = "int g(int x) { return x; }\nint f(int x) { return g(x) + 1; }\n";
    inline_with("-fno-semantic-interposition", code, "-O2 -fPIC", "-fno-semantic-interposition");
    inline_after("`static`", code, "-O2 -fPIC", ("int g", "static int g"));
}

#[test]
fn noinline() {
    let attribute = "__attribute__((noinline))";
    inline_after("`noinline`", &calling(attribute, 1), "-O2", (attribute, ""));
    inline_with("-fno-inline", &calling("", 1), "-O2 -fno-inline", "-finline");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn same_target() {
    let attribute = "__attribute__((target(\"avx2\")))";
    inline_after(
        "`target`",
        &calling(attribute, 1),
        "-O2",
        ("void f", &format!("{attribute} void f")),
    );
}
