//! What one command of dropstat takes.

use std::path::Path;
use std::process::Stdio;

use crate::common::{self, Run};

/// The peak in megabytes, and the seconds of CPU time.
pub fn cost(folder: &Path, arguments: &str) -> (f64, f64) {
    let mut timed = common::command("time");
    timed.args(["-f", "%M %U %S"]).arg(common::dropstat().get_program()).args(arguments.split(' '));
    let said = String::from_utf8(timed.current_dir(folder).stdout(Stdio::null()).succeed().stderr)
        .unwrap();
    let figures: Vec<f64> =
        said.lines().last().unwrap().split(' ').map(|it| it.parse().unwrap()).collect();
    (figures[0] * 1024.0 / 1e6, figures[1] + figures[2])
}
