//! Unpacks the loader and the library that the command carries, where no other user can swap them.
//!
//! They stay there afterwards, because a daemon that a build started may go on loading them.

use std::env;
use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::{Context, bail, ensure};
use rustix::fs::{StatVfsMountFlags, statvfs};
use rustix::process::geteuid;

use super::platform::CPU;
use super::{elf32, user};
use crate::run::folder;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("DROPSTAT_LIBRARIES"), "/libdropstat.so"));
const LIBRARY_FILE: &str = "libdropstat.so";
const LOADER: &[u8] = include_bytes!(env!("DROPSTAT_LOADER"));
const LOADER_FILE: &str = "libdropstat-loader.so";

/// AddressSanitizer ends a program unless the first library's path holds its runtime's name, and
/// test scripts overwrite the variable that would stop it. We replace no allocator, so we may
/// come first. This is a link, because the true path must not hold that name.
const PAST_ASAN: &str = "ahead-of-libasan.so";

/// A folder's name that depends on the program that is loading. The dynamic linker replaces `$PLATFORM`
/// and keeps the rest. If make or a shell expands the entry instead, all of this comes to nothing,
/// whatever variables they have, and what is left is the 64-bit loader's path.
fn platform_folder(platform: &str) -> String {
    format!("${{dropstat+{platform}}}")
}

/// The loader's entry for `LD_PRELOAD`.
pub fn preload_entry() -> anyhow::Result<PathBuf> {
    let private = format!("dropstat-{}", user::id_outside());
    let shared =
        [env::temp_dir(), "/var/tmp".into(), "/tmp".into()].map(|folder| folder.join(&private));
    let mut homes: Vec<_> = folder::users_cache().into_iter().chain(shared).collect();
    // Root's build may go on as another user, whose programs must be able to load the loader.
    if geteuid().is_root() {
        homes.sort_by_key(|home| !is_open_to_all(home));
    }
    let mut refusals = Vec::new();
    for home in homes {
        match unpack(&home) {
            Ok(entry) => return Ok(entry),
            Err(error) => refusals.push(format!("{}: {error:#}", home.display())),
        }
    }
    bail!("no safe place for the library; set XDG_CACHE_HOME to one ({})", refusals.join("; "))
}

fn is_open_to_all(folder: &Path) -> bool {
    folder.ancestors().filter_map(|above| above.metadata().ok()).all(|it| it.mode() & 0o001 != 0)
}

/// Tells this build of the two from any other.
pub static VERSION: LazyLock<String> = LazyLock::new(|| {
    let checksum = crc32fast::hash(LIBRARY) ^ crc32fast::hash(LOADER);
    format!("{}-{checksum:08x}", env!("CARGO_PKG_VERSION"))
});

fn unpack(home: &Path) -> anyhow::Result<PathBuf> {
    let true_home = trusted_folder(home)?;
    for own in [home, &true_home] {
        ensure!(is_safe(own, Role::Ours)?, "others can change it");
    }
    let folder = trusted_folder(&true_home.join(&*VERSION))?;
    let flags = statvfs(&folder)?.f_flag;
    ensure!(!flags.contains(StatVfsMountFlags::NOEXEC), "it is mounted noexec");
    place(&folder.join(LIBRARY_FILE), LIBRARY)?;
    place(&folder.join(LOADER_FILE), LOADER)?;
    link(".", &folder.join(PAST_ASAN))?;
    // A 32-bit program would complain of a library that it cannot load, so it gets an empty one.
    place(&trusted_folder(&folder.join("32"))?.join(LOADER_FILE), &elf32::empty_library())?;
    for (target, platforms) in [(".", CPU.platforms_64), ("32", CPU.platforms_32)] {
        for platform in platforms {
            link(target, &folder.join(platform_folder(platform)))?;
        }
    }
    Ok(folder.join(PAST_ASAN).join(platform_folder("${PLATFORM}")).join(LOADER_FILE))
}

/// Creates a folder if need be, and returns its true path if only we and root can change that.
fn trusted_folder(folder: &Path) -> anyhow::Result<PathBuf> {
    if !folder.exists() {
        let (parent, name) = folder.parent().zip(folder.file_name()).context("it has no parent")?;
        let new = trusted_folder(parent)?.join(name);
        match DirBuilder::new().mode(0o755).create(&new) {
            // Whatever the umask.
            Ok(()) => fs::set_permissions(new, Permissions::from_mode(0o755))?,
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error.into()),
            Err(_) => {}
        }
    }
    let folder = folder.canonicalize()?;
    let is_special = |byte: &u8| byte.is_ascii_whitespace() || b":$".contains(byte);
    ensure!(!folder.as_os_str().as_bytes().iter().any(is_special), "LD_PRELOAD cannot name it");
    for ancestor in folder.ancestors() {
        ensure!(is_safe(ancestor, Role::Above)?, "others can change {}", ancestor.display());
    }
    Ok(folder)
}

#[derive(PartialEq)]
enum Role {
    Ours,
    /// A folder on the way to ours.
    Above,
}

fn is_safe(path: &Path, role: Role) -> anyhow::Result<bool> {
    let metadata = path.symlink_metadata()?;
    // In a sticky folder such as /tmp, others can add entries but cannot touch ours.
    let is_sticky = role == Role::Above && metadata.mode() & 0o1000 != 0;
    let is_closed = metadata.is_symlink() || metadata.mode() & 0o022 == 0 || is_sticky;
    let is_trusted = [0, geteuid().as_raw()].contains(&metadata.uid())
        || role == Role::Above && user::may_be_root_outside(metadata.uid());
    Ok(is_closed && is_trusted)
}

/// Gives the file these contents, in one step because other runs may be loading it.
fn place(file: &Path, contents: &[u8]) -> anyhow::Result<()> {
    let folder = file.parent().expect("the file is in a folder");
    ensure!(is_safe(folder, Role::Ours)?, "others can change {}", folder.display());
    if is_safe(file, Role::Ours).unwrap_or(false) && holds(file, contents).unwrap_or(false) {
        return Ok(());
    }
    let mut new = tempfile::NamedTempFile::new_in(folder)?;
    new.write_all(contents)?;
    new.as_file().set_permissions(Permissions::from_mode(0o755))?;
    new.persist(file)?;
    Ok(())
}

/// A block at a time, since memory for the whole library would cost every run milliseconds.
fn holds(file: &Path, mut contents: &[u8]) -> io::Result<bool> {
    let (mut file, mut block) = (File::open(file)?, vec![0; 64 << 10]);
    loop {
        let length = file.read(&mut block)?;
        match contents.strip_prefix(&block[..length]) {
            Some(rest) if length > 0 => contents = rest,
            rest => return Ok(rest.is_some_and(<[u8]>::is_empty)),
        }
    }
}

fn link(target: &str, path: &Path) -> anyhow::Result<()> {
    match symlink(target, path) {
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error.into()),
        _ => Ok(()),
    }
}
