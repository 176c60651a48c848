//! What one command of dropstat takes.

// Each benchmark uses a part.
#![allow(dead_code)]

use std::path::Path;
use std::process::Stdio;

use crate::common::{self, Run};

#[derive(Clone, Copy)]
pub struct Cost {
    pub megabytes: f64,
    pub cpu_seconds: f64,
    pub clock_seconds: f64,
}

pub fn cost(folder: &Path, arguments: &str) -> Cost {
    let mut timed = common::command("time");
    timed.args(["-f", "%M %U %S %e"]).arg(common::dropstat().get_program());
    timed.args(arguments.split(' ')).current_dir(folder).stdout(Stdio::null());
    let said = String::from_utf8(timed.succeed().stderr).unwrap();
    let figures = said.lines().last().unwrap().split(' ').map(|it| it.parse().unwrap());
    let [kibibytes, user, system, clock]: [f64; 4] = Vec::from_iter(figures).try_into().unwrap();
    Cost { megabytes: kibibytes * 1024.0 / 1e6, cpu_seconds: user + system, clock_seconds: clock }
}

impl Cost {
    pub fn beside_tenth(self, tenth: Self) -> String {
        let Self { megabytes, cpu_seconds, clock_seconds } = self;
        format!(
            "{megabytes:.0} MB, {cpu_seconds:.1} s of CPU time and {clock_seconds:.1} s on the clock: \
             {:.1}x the memory and {:.1}x the CPU time of a tenth",
            megabytes / tenth.megabytes,
            cpu_seconds / tenth.cpu_seconds
        )
    }
}
