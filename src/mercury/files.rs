//! `ComplexityArgs/` and `ComplexityData/`, as Mercury writes them.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::host::{self, complain};
use super::layout::*;
use super::slots::{Call, Procedure};
use crate::sys::files::{open, without_signals};

const ARGS_FOLDER: &str = "ComplexityArgs";
const DATA_FOLDER: &str = "ComplexityData";
const LONGEST_FILE_NAME: usize = 255;
/// Rows are written in batches of about this many bytes.
const BATCH_BYTES: usize = 256 << 10;

pub fn write(procedures: &mut [Procedure]) {
    if let Err(error) = [ARGS_FOLDER, DATA_FOLDER].into_iter().try_for_each(fs::create_dir_all) {
        let folders = format!("{ARGS_FOLDER} and {DATA_FOLDER}");
        return complain!(host::program(), ": cannot create ", folders, ": ", error);
    }
    let mut batch = Vec::new();
    for procedure in procedures {
        // Each step reports its own failure.
        let _ = without_signals(|| write_procedure(procedure, &mut batch));
    }
}

fn write_procedure(procedure: &mut Procedure, batch: &mut Vec<u8>) -> io::Result<()> {
    let name = file_name(procedure.name());
    let args_path = Path::new(ARGS_FOLDER).join(&name);
    let data_path = Path::new(DATA_FOLDER).join(&name);
    let data = open(File::options().read(true).append(true).create(true), &data_path);
    let data = data.inspect_err(cannot("open", &data_path))?;
    // The lock covers both files. Where there are no locks, a lone run still deserves its rows.
    let _ = lock(&data).inspect_err(cannot("lock", &data_path));

    let description = describe_arguments(procedure);
    let described = match fs::read(&args_path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        read => Some(read.inspect_err(cannot("open", &args_path))?),
    };
    if described.as_ref() != Some(&description) {
        let args = open(File::options().write(true).create(true), &args_path);
        let mut args = args.inspect_err(cannot("open", &args_path))?;
        // In this order, no crash leaves the old rows under the new description.
        empty(&data).inspect_err(cannot("write", &data_path))?;
        let written = empty(&args).and_then(|()| args.write_all(&description));
        written.inspect_err(cannot("write", &args_path))?;
    }

    let earlier_rows = drop_torn_row(&data, &data_path).inspect_err(cannot("write", &data_path))?;
    append_rows(procedure, &data, batch).inspect_err(|error| {
        cannot("write", &data_path)(error);
        // Should this fail too, the next run drops the torn row.
        let _ = data.set_len(earlier_rows);
    })
}

fn cannot(verb: &str, path: &Path) -> impl Fn(&io::Error) {
    let path = path.as_os_str().as_bytes();
    move |error| complain!(host::program(), ": cannot ", verb, " ", path, ": ", error)
}

fn lock(file: &File) -> io::Result<()> {
    loop {
        match file.lock() {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}

fn empty(file: &File) -> io::Result<()> {
    // After a truncation, even of nothing, ext4 starts writing the file to disk when it is closed.
    if file.metadata()?.len() == 0 { Ok(()) } else { file.set_len(0) }
}

/// A name that is too long for a file keeps its start, and ends in a checksum of the whole.
fn file_name(procedure: &[u8]) -> PathBuf {
    let mut name: Vec<_> = procedure.iter().map(|&b| if b == b'/' { b':' } else { b }).collect();
    if name.len() > LONGEST_FILE_NAME {
        let ending = format!("...{:08x}", crc32fast::hash(procedure));
        let starts_character = |&index: &usize| name[index] & 0xc0 != 0x80;
        name.truncate((0..=LONGEST_FILE_NAME - ending.len()).rfind(starts_character).unwrap_or(0));
        name.extend(ending.bytes());
    }
    OsStr::from_bytes(&name).into()
}

fn describe_arguments(procedure: &Procedure) -> Vec<u8> {
    let mut description = Vec::new();
    for argument in procedure.arguments() {
        description.extend(argument.name);
        description.extend(match argument.kind {
            MR_COMPLEXITY_INPUT_VAR_SIZE => &b" profiled_input\n"[..],
            MR_COMPLEXITY_INPUT_FIX_SIZE => b" unprofiled_input\n",
            MR_COMPLEXITY_OUTPUT => b" output\n",
            _ => b" unknown\n",
        });
    }
    description
}

/// Removes the part of a row that a killed run left, and returns the length of the whole rows.
fn drop_torn_row(data: &File, path: &Path) -> io::Result<u64> {
    let length = data.metadata()?.len();
    let mut whole = length;
    let mut block = [0; 512];
    while whole > 0 {
        let block = &mut block[..whole.min(512) as usize];
        whole -= block.len() as u64;
        data.read_exact_at(block, whole)?;
        if let Some(newline) = block.iter().rposition(|&byte| byte == b'\n') {
            whole += newline as u64 + 1;
            break;
        }
    }
    if whole < length {
        data.set_len(whole)?;
        let path = path.as_os_str().as_bytes();
        complain!(
            host::program(),
            ": ",
            path,
            ": dropped a row that an earlier run left unfinished"
        );
    }
    Ok(whole)
}

fn append_rows(procedure: &mut Procedure, mut data: &File, batch: &mut Vec<u8>) -> io::Result<()> {
    let room = BATCH_BYTES + (3 + procedure.size_count()) * NUMBER_ROOM;
    batch.resize(room.max(batch.len()), 0);
    let mut length = 0;
    procedure.try_for_each_call(|call| {
        length = put_row(batch, length, call);
        if length >= BATCH_BYTES {
            data.write_all(&batch[..std::mem::take(&mut length)])?;
        }
        io::Result::Ok(())
    })?;
    data.write_all(&batch[..length])
}

/// A sign, ten digits and a separator.
const NUMBER_ROOM: usize = 12;

#[inline(always)]
fn put_row(batch: &mut [u8], mut length: usize, call: Call) -> usize {
    for cost in call.costs {
        length = put_number(batch, length, cost);
    }
    for &size in call.sizes {
        if size < 0 {
            batch[length] = b'-';
            length += 1;
        }
        length = put_number(batch, length, size.unsigned_abs());
    }
    batch[length - 1] = b'\n';
    length
}

/// Writes a number and a space at `start`, and returns where they end.
#[inline(always)]
fn put_number(batch: &mut [u8], start: usize, number: u32) -> usize {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number).as_bytes();
    let end = start + digits.len();
    batch[start..end].copy_from_slice(digits);
    batch[end] = b' ';
    end + 1
}
