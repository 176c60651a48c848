//! Tells `dropstat run` of compiles that may go unrecorded. `src/run/watch/message.rs` reads these.

use core::ffi::c_int;
use core::ptr;

use crate::c::{self, Arguments, Buffer, Part};
use crate::names;

/// A datagram must fit the socket's buffer.
const MAX_ARGUMENT_BYTES: usize = 128 << 10;

/// Reports a program that was asked to run a GCC driver with `-c`, or that stands in for one. It
/// may take the object from a cache, or have it compiled elsewhere.
pub fn any_launch(arguments: Arguments) {
    let is_driver = |path: &[u8]| names::is_driver(names::file_name(path));
    let mut before_option = arguments.iter().take_while(|argument| !argument.is(b"-c"));
    if before_option.any(|argument| is_driver(argument.bytes()))
        && !Buffer::link(c"/proc/self/exe").is_some_and(|program| is_driver(program.bytes()))
    {
        send_process(b"launch", arguments);
    }
}

pub fn compiler_is_out_of_reach(arguments: Arguments) {
    if !arguments.iter().any(|argument| argument.is(b"-E") || argument.is(b"-fsyntax-only"))
        && send_process(b"unloadable", arguments).is_none()
    {
        leave_mark();
    }
}

pub fn host_is_out_of_reach() {
    let program = Buffer::link(c"/proc/self/exe");
    let name = names::file_name(program.as_ref().map_or(&[], Buffer::bytes));
    if send([b"lost\0\0", name]).is_none() {
        leave_mark();
    }
}

pub fn cannot_load(why: &[u8]) {
    let program = Buffer::link(c"/proc/self/exe");
    let program = program.as_ref().map_or(&b"a host"[..], Buffer::bytes);
    const CANNOT: &[u8] = b"cannot load the library into ";
    send([b"warning\0", CANNOT, program, b": ", why]);
    if c::variable(c"DROPSTAT_VERBOSE").is_some_and(|value| !value.is(b"0")) {
        let line = [b"dropstat: ", CANNOT, program, b": ", why, b"\n"].map(Part::from);
        // SAFETY: each part comes with its own length.
        unsafe { c::writev(2, line.as_ptr(), line.len() as c_int) };
    }
}

fn send_process(kind: &[u8], arguments: Arguments) -> Option<()> {
    let (program, folder) = (Buffer::link(c"/proc/self/exe")?, Buffer::link(c"/proc/self/cwd")?);
    let arguments = arguments.joined();
    let arguments = arguments.get(..MAX_ARGUMENT_BYTES).unwrap_or(arguments);
    let id = hexadecimal(c::getpid().into());
    send([kind, b"\0", &id, b"\0", program.bytes(), b"\0", folder.bytes(), b"\0", arguments])
}

fn send<const PARTS: usize>(parts: [&[u8]; PARTS]) -> Option<()> {
    const AF_UNIX: u16 = 1;
    const DATAGRAMS_CLOSED_ON_EXEC: c_int = 2 | 0x8_0000;
    const SOL_SOCKET: c_int = 1;
    const SO_SNDTIMEO: c_int = 21;
    let name = c::variable(c"DROPSTAT_LOSS_SOCKET")?;
    let address = Buffer::joining(&[&AF_UNIX.to_ne_bytes(), b"\0", name.bytes()])?;
    let socket = c::socket(AF_UNIX.into(), DATAGRAMS_CLOSED_ON_EXEC, 0);
    let one_second = [1i64, 0];
    // SAFETY: each pointer comes with its own length. Without a socket, each call fails.
    unsafe {
        let timeout = ptr::from_ref(&one_second).cast();
        c::setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, timeout, size_of_val(&one_second) as u32);
        let is_sent = c::connect(socket, address.bytes().as_ptr(), address.bytes().len() as u32)
            == 0
            && c::writev(socket, parts.map(Part::from).as_ptr(), PARTS as c_int) > 0;
        c::close(socket);
        is_sent.then_some(())
    }
}

/// With no `run` to tell, an empty `.partial` file is what counts as a missing compile.
fn leave_mark() -> Option<()> {
    let folder = c::variable(c"DROPSTAT_DIR")?;
    let mut time = [0u64; 2];
    // SAFETY: the array has the layout of a `timespec`.
    unsafe { c::clock_gettime(0, &mut time) };
    let id = u128::from(time[0]) << 64 | u128::from(time[1]) << 32 | u128::from(c::getpid());
    let path = Buffer::joining(&[folder.bytes(), b"/lost-", &hexadecimal(id), b".partial"])?;
    // SAFETY: both paths are C strings, and the file is ours to close.
    unsafe {
        c::mkdir(folder.pointer(), 0o777);
        c::close(c::creat(path.pointer(), 0o666));
    }
    Some(())
}

fn hexadecimal(number: u128) -> [u8; 32] {
    core::array::from_fn(|at| b"0123456789abcdef"[(number >> (124 - 4 * at)) as usize & 15])
}
