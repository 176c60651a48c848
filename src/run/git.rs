//! Says which commit was built. Keeps a recording from making the checkout dirty, which would change
//! a build's version stamp.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

/// It names our files alone, because the folder may be one of the user's.
const IGNORE: &str = "\
# Written by dropstat. To commit this recording, use `git add -f` or empty this file.
/.gitignore
/*.dropstat
/*.dropstep
/*-????????????????????????????????.partial
/*-????????????????????????????????.*.replaced
";

pub fn is_in_checkout(folder: &Path) -> bool {
    let has_git = |above: &Path| above.join(".git").exists();
    folder.canonicalize().is_ok_and(|folder| folder.ancestors().any(has_git))
}

/// As [`fact::COMMIT`](dropstat::record::fact::COMMIT) has it. `None` without a checkout, or without Git.
pub fn commit(folder: &Path) -> Option<String> {
    let mut git = is_in_checkout(folder).then(|| Command::new("git"))?;
    // It must neither write to the checkout, nor start a daemon.
    git.args(["--no-optional-locks", "-c", "core.fsmonitor=false", "status", "--porcelain=v2"]);
    git.args(["--branch", "--no-ahead-behind", "--untracked-files=no"]).current_dir(folder);
    let status = git.stdin(Stdio::null()).output().ok().filter(|it| it.status.success())?.stdout;
    let status = String::from_utf8_lossy(&status);
    let id = status.lines().find_map(|line| line.strip_prefix("# branch.oid "));
    let id = id.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    let is_dirty = status.lines().any(|line| !line.starts_with('#'));
    Some(format!("{id}{}", if is_dirty { "-dirty" } else { "" }))
}

pub fn ignore_recording(folder: &Path) {
    let file = folder.join(".gitignore");
    if !file.exists() && is_in_checkout(folder) {
        // A folder that cannot be written holds nothing for Git to see.
        let _ = File::create_new(file).and_then(|mut file| file.write_all(IGNORE.as_bytes()));
    }
}
