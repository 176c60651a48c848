//! What Git knows of the tree that was built.

use std::path::Path;
use std::process::{Command, Stdio};

use foldhash::HashMap;

use super::inventory::Inventory;
use crate::names::name::Name;

const MOST_COMMITS: usize = 1000;

/// How often each file has changed lately.
pub struct Churn {
    /// How many commits were looked at.
    pub commits: usize,
    changes: HashMap<Name, usize>,
}

pub fn is_in_checkout(folder: &Path) -> bool {
    let has_git = |above: &Path| above.join(".git").exists();
    folder.canonicalize().is_ok_and(|folder| folder.ancestors().any(has_git))
}

/// `None` without a checkout, or without Git.
fn git(folder: &Path, arguments: &[&str]) -> Option<Vec<u8>> {
    let mut git = is_in_checkout(folder).then(|| Command::new("git"))?;
    // It must neither write to the checkout, nor start a daemon or another program.
    git.args([
        "--no-optional-locks",
        "-c",
        "core.fsmonitor=false",
        "-c",
        "log.showSignature=false",
    ]);
    git.args(arguments).current_dir(folder).stdin(Stdio::null());
    Some(git.output().ok().filter(|it| it.status.success())?.stdout)
}

/// As [`fact::COMMIT`](dropstat::record::fact::COMMIT) has it.
pub fn commit(folder: &Path) -> Option<String> {
    let options =
        ["status", "--porcelain=v2", "--branch", "--no-ahead-behind", "--untracked-files=no"];
    let status = git(folder, &options)?;
    let status = String::from_utf8_lossy(&status);
    let id = status.lines().find_map(|line| line.strip_prefix("# branch.oid "));
    let id = id.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    let is_dirty = status.lines().any(|line| !line.starts_with('#'));
    Some(format!("{id}{}", if is_dirty { "-dirty" } else { "" }))
}

impl Churn {
    /// A baseline does not say where it was built, and lies in its project.
    pub fn of_build(inventory: &Inventory) -> Option<Self> {
        Self::of(&inventory.source_root().unwrap_or(".".into()))
    }

    /// Files are named from this folder. Adding one is no change, so a shallow clone has none.
    fn of(folder: &Path) -> Option<Self> {
        let most = format!("--max-count={MOST_COMMITS}");
        // A slash stands for each commit, as it is no file's name.
        let options = [
            "log",
            &most,
            "--no-merges",
            "--no-renames",
            "--relative",
            "--name-status",
            "-z",
            "--format=tformat:/",
        ];
        let (log, mut churn) =
            (git(folder, &options)?, Self { commits: 0, changes: HashMap::default() });
        let mut words = log.split(|&byte| byte == 0);
        while let Some(word) = words.next().map(<[u8]>::trim_ascii) {
            match word {
                b"" => {}
                b"/" => churn.commits += 1,
                b"M" => *churn.changes.entry(Name::new(words.next()?)).or_default() += 1,
                _ => _ = words.next(),
            }
        }
        (!churn.changes.is_empty()).then_some(churn)
    }

    pub fn changes(&self, file: Name) -> usize {
        self.changes.get(&file).copied().unwrap_or(0)
    }
}
