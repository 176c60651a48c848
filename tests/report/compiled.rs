//! Real builds on a desk.

use crate::{Answer, Desk};

impl Desk {
    /// Writes the sources, and records their compile in the folder `name`.
    pub fn build(&self, name: &str, options: &str, sources: &[(&str, &str)]) -> &Self {
        sources.iter().for_each(|(file, text)| _ = self.put(file, text));
        let files = Vec::from_iter(sources.iter().map(|source| source.0)).join(" ");
        self.run(&format!("run -o {name} {options} -c {files}")).ends(0).says("recorded");
        self
    }

    /// The same with `gcc -O2`.
    pub fn compile(&self, name: &str, sources: &[(&str, &str)]) -> &Self {
        self.build(name, "-- gcc -O2", sources)
    }

    /// Judges a rule on `old` and `new`, and makes sure that their baselines get the same verdict.
    #[track_caller]
    pub fn gate(&self, rule: &str) -> Answer {
        let answer = self.run(&format!("diff old new --fail-on {rule}"));
        for side in ["old", "new"] {
            self.run(&format!("export {side} --format baseline -o {side}.base")).ends(0);
        }
        for sides in ["old.base new", "old new.base", "old.base new.base"] {
            self.run(&format!("diff {sides} --fail-on {rule}")).ends(answer.status);
        }
        answer
    }
}

/// A function that is never inlined, and has a frame of over `bytes`.
pub fn framed(name: &str, caller: &str, bytes: usize) -> String {
    format!(
        "void fill(char *);
         static __attribute__((noinline)) int {name}(void) {{ char b[{bytes}]; fill(b); return b[1]; }}
         int {caller}(void) {{ return {name}() + 1; }}\n"
    )
}

/// One that the vectoriser takes at `-O3`.
pub fn looping(name: &str) -> String {
    format!(
        "void {name}(int *restrict p, int *restrict q, int n) {{ for (int i = 0; i < n; i++) p[i] += q[i] * q[0]; }}\n"
    )
}
