//! The members of an archive, wherever they lie.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use object::archive::{self, Header};
use object::read::archive::{ArchiveFile, ArchiveOffset};

/// Thin archives could name each other in a circle.
const MAX_NESTING: usize = 8;
/// What `ar --record-libdeps` adds.
const DEPENDENCIES: &[u8] = b"__.LIBDEP";

pub type Visit<'a> = dyn FnMut(&[u8], &[u8]) -> Result<(), String> + 'a;

pub fn starts_archive(file: &[u8]) -> bool {
    file.starts_with(&archive::MAGIC) || file.starts_with(&archive::THIN_MAGIC)
}

/// Gives `visit` the name and the contents of each member. One of an archive within the archive is
/// called `inner.a(a.o)`. A thin archive holds only paths, which start from its `folder`.
pub fn for_each_member(
    file: &[u8],
    folder: Option<&Path>,
    visit: &mut Visit,
) -> Result<(), String> {
    walk(file, folder, 0, visit)
}

fn walk(file: &[u8], folder: Option<&Path>, depth: usize, visit: &mut Visit) -> Result<(), String> {
    if file.starts_with(&archive::THIN_MAGIC) {
        let folder = folder.ok_or("a thin archive must be read from its folder")?;
        return walk_thin(file, folder, depth, visit);
    }
    for member in ArchiveFile::parse(file).map_err(damaged)?.members() {
        let member = member.map_err(damaged)?;
        let data = member.data(file).map_err(damaged)?;
        enter(member.name(), data, None, depth, visit).map_err(at_member(member.name()))?;
    }
    Ok(())
}

fn walk_thin(file: &[u8], folder: &Path, depth: usize, visit: &mut Visit) -> Result<(), String> {
    let mut file = file.to_vec();
    let mut origins = take_origins(&mut file);
    // The members of an inner archive follow each other, so it is read once.
    let (mut path, mut data) = (PathBuf::new(), Vec::new());
    for member in ArchiveFile::parse(&file[..]).map_err(damaged)?.members() {
        let name = member.map_err(damaged)?.name();
        let mut read = || {
            let next = folder.join(OsStr::from_bytes(name));
            if next != path {
                (data, path) = (read_plain_file(&next)?, next);
            }
            let Some(origin) = origins.pop().flatten() else {
                return enter(name, &data, path.parent(), depth, visit);
            };
            let inner = ArchiveFile::parse(&data[..]).and_then(|it| it.member(origin));
            let inner = inner.map_err(damaged)?;
            let contents = inner.data(&data[..]).map_err(damaged)?;
            enter(&within(name, inner.name()), contents, None, depth, visit)
        };
        read().map_err(at_member(name))?;
    }
    Ok(())
}

fn enter(
    name: &[u8],
    data: &[u8],
    folder: Option<&Path>,
    depth: usize,
    visit: &mut Visit,
) -> Result<(), String> {
    match starts_archive(data) {
        true if depth == MAX_NESTING => Err("archives are nested too deeply".into()),
        true => walk(data, folder, depth + 1, &mut |inner, data| visit(&within(name, inner), data)),
        false if name == DEPENDENCIES => Ok(()),
        false => visit(name, data),
    }
}

/// GNU `ar` calls a member of an inner archive `/NAME:ORIGIN`, by the offsets of that archive's name
/// and of the member in it. Blanks the origins, which `object` refuses, and gives them last first.
fn take_origins(thin: &mut [u8]) -> Vec<Option<ArchiveOffset>> {
    const NAME_BYTES: usize = 16;
    let headers = thin.rchunks_exact_mut(size_of::<Header>());
    let take = |header: &mut [u8]| {
        let colon = header[..NAME_BYTES].find_byte(b':').filter(|_| header[0] == b'/')?;
        let origin = header[colon + 1..NAME_BYTES].split(|it| !it.is_ascii_digit()).next()?;
        let origin = origin.to_str().ok()?.parse().ok()?;
        header[colon..NAME_BYTES].fill(b' ');
        Some(ArchiveOffset(origin))
    };
    headers.take_while(|header| header.ends_with(&archive::TERMINATOR)).map(take).collect()
}

/// A device or a pipe might never end.
fn read_plain_file(path: &Path) -> Result<Vec<u8>, String> {
    match fs::metadata(path) {
        Ok(metadata) if !metadata.is_file() => Err("it is not a plain file".into()),
        _ => fs::read(path).map_err(|error| error.to_string()),
    }
}

pub fn within(archive: &[u8], member: &[u8]) -> Vec<u8> {
    [archive, b"(", member, b")"].concat()
}

fn at_member(name: &[u8]) -> impl Fn(String) -> String {
    move |fault| format!("its member {}: {fault}", name.as_bstr())
}

fn damaged(error: object::Error) -> String {
    format!("the archive is damaged: {error}")
}
