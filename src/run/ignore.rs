//! Keeps a recording from making the checkout dirty, which would change a build's version stamp.

use std::fs::File;
use std::io::Write;
use std::path::Path;

use crate::read::checkout::is_in_checkout;

/// It names our files alone, because the folder may be one of the user's.
const IGNORE: &str = "\
# Written by dropstat. To commit this recording, use `git add -f` or empty this file.
/.gitignore
/*.dropstat
/*.dropstep
/*-????????????????????????????????.partial
/*-????????????????????????????????.*.replaced
";

pub fn recording(folder: &Path) {
    let file = folder.join(".gitignore");
    if !file.exists() && is_in_checkout(folder) {
        // A folder that cannot be written holds nothing for Git to see.
        let _ = File::create_new(file).and_then(|mut file| file.write_all(IGNORE.as_bytes()));
    }
}
