//! `dropstat fit` on a million samples, against only reading them.
//!
//! The reader is `dropstat report`, which decodes the same files and keeps no sample. `wc -w`
//! shows what splitting the text costs a standard tool. All run on one thread; times are the best
//! of several, by the clock, and include starting the process.

#[path = "../tests/common/mod.rs"]
mod common;

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use common::Run;
use fastrand::Rng;

const SAMPLES: usize = 1_000_000;
const RUNS: usize = 9;

fn main() {
    println!(
        "{:28} {:>8} {:>8} {:>8} {:>10}",
        "1,000,000 calls", "wc -w", "read", "fit", "fit/read"
    );
    for (name, procedures, inputs) in [
        ("1 procedure, 1 input", 1, 1),
        ("1 procedure, 2 inputs", 1, 2),
        ("20 procedures, 1 input", 20, 1),
    ] {
        let scratch = common::scratch();
        let data = scratch.path().join("ComplexityData");
        write_samples(&data, procedures, inputs);
        let dropstat = |subcommand| {
            let mut dropstat = common::dropstat();
            dropstat
                .env("RAYON_NUM_THREADS", "1")
                .args([subcommand, "--format", "json"])
                .arg(&data);
            dropstat
        };
        let mut count_words = common::command("wc");
        count_words.env("LC_ALL", "C").arg("-w").args(common::entries(&data));
        let mut commands = [count_words, dropstat("report"), dropstat("fit")];
        assert_eq!(commands[2].text().matches(r#""class": "n log n""#).count(), procedures);
        let [words, read, fit] = best_milliseconds(&mut commands);
        println!("{name:28} {words:5.0} ms {read:5.0} ms {fit:5.0} ms {:10.2}", fit / read);
    }
}

/// Words grow as `n log n` and cells as `n`, with noise, where `n` is the sum of the sizes.
fn write_samples(folder: &Path, procedures: usize, inputs: usize) {
    let mut rng = Rng::with_seed(1);
    fs::create_dir(folder).unwrap();
    for procedure in 0..procedures {
        let mut text = String::new();
        for _ in 0..SAMPLES / procedures {
            let sizes: Vec<_> =
                (0..inputs).map(|_| (8.0 * 512_f64.powf(rng.f64())).round()).collect();
            let n: f64 = sizes.iter().sum();
            let [words, cells] =
                [2.0 * n * n.log2(), 50.0 + n].map(|cost| cost * (0.9 + 0.2 * rng.f64()));
            write!(text, "{words:.0} {cells:.0} 0").unwrap();
            sizes.iter().for_each(|size| write!(text, " {size}").unwrap());
            text.push('\n');
        }
        fs::write(folder.join(format!("m.p{procedure}:2-0")), text).unwrap();
    }
}

fn best_milliseconds<const N: usize>(commands: &mut [Command; N]) -> [f64; N] {
    let mut best = [f64::MAX; N];
    for _ in 0..RUNS {
        for (command, best) in commands.iter_mut().zip(&mut best) {
            let start = Instant::now();
            command.succeed();
            *best = best.min(start.elapsed().as_secs_f64() * 1e3);
        }
    }
    best
}
