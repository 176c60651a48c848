//! A counter handle against a plain increment through a call, two threads against one, and a span
//! against one of LLVM's.

#[path = "../../tests/common/mod.rs"]
mod common;

use common::{Link, Run, c_compiler, command, have, scratch, source};

fn main() {
    let folder = scratch();
    let [peer, program] = ["peer", "bench"].map(|name| folder.path().join(name));
    for link in Link::BOTH {
        // The peer is reached the way that the library is: by a direct call, or through the PLT.
        let kind: &[&str] = if link == Link::Static { &["-c"] } else { &["-shared", "-fPIC"] };
        let mut compiler = c_compiler("gcc");
        compiler.args(kind).arg(source("benches/counters/peer.c")).arg("-o").arg(&peer).succeed();
        let mut compiler = c_compiler("gcc");
        compiler.args([&source("benches/counters/bench.c"), &peer]).arg("-o").arg(&program);
        compiler.arg("-lm").args(link.arguments()).succeed();

        println!("{link:?} link, recording:");
        print!("{}", command(&program).env("DROPSTAT_DIR", folder.path().join("out")).text());
    }
    if have("llvm-config-14") {
        let llvm = command("llvm-config-14").args(["--cxxflags", "--ldflags", "--libs"]).text();
        let mut compiler = command("g++");
        compiler.args(["-O2", "-I"]).args([source("include"), source("benches/counters/spans.cc")]);
        compiler.args(llvm.split_whitespace()).args(Link::Static.arguments());
        compiler.arg("-o").arg(&program).succeed();
        print!("{}", command(&program).env("DROPSTAT_DIR", folder.path().join("spans")).text());
        print!("{}", command(&program).text());
    }
}
