//! Tells `dropstat run` of compiles that may go unrecorded. `src/run/watch/message.rs` reads these.

use core::ffi::c_int;
use core::{ptr, slice};

use crate::c::{self, Buffer, List, Pages, Part};
use crate::environment::variable;
use crate::names;

/// A datagram must fit the socket's buffer.
const MAX_ARGUMENT_BYTES: usize = 128 << 10;

/// Why the library is not in a compiler.
#[derive(Clone, Copy)]
pub enum Obstacle {
    Cleared = b'c' as isize,
    Foreign = b'f' as isize,
    Unloadable = b'u' as isize,
    /// It is a clang that has all of LLVM inside it.
    Monolith = b'm' as isize,
}

/// Reports a program that was asked to run a compiler's driver with `-c`, or that stands in for one.
/// It may take the object from a cache, or have it compiled elsewhere.
pub fn any_launch(arguments: List) -> Option<()> {
    let is_driver = |path: &[u8]| names::is_driver(names::file_name(path));
    let mut before_option = arguments.iter().take_while(|argument| !argument.is(b"-c"));
    if before_option.any(|argument| is_driver(argument.bytes()))
        && let Some(program) = Buffer::link(c"/proc/self/exe").filter(|it| !is_driver(it.bytes()))
    {
        return send_command(b"launch\0", c::getpid(), program.bytes(), arguments);
    }
    None
}

/// Of a driver, for `run --commands`.
pub fn command(arguments: List) -> Option<()> {
    send_command(b"command\0", c::getpid(), Buffer::link(c"/proc/self/exe")?.bytes(), arguments)
}

/// Spares `run` the search for a compiler that it will hear being opened.
pub fn starting(program: &[u8]) {
    let name = names::file_name(program);
    if names::is_compiler_proper(name) || names::is_launcher(name) || names::is_clang(name) {
        send([b"starting\0", program]);
    }
}

pub fn unreached_start(obstacle: Obstacle, process: u32, program: &[u8], arguments: List) {
    let is_proper = names::is_compiler_proper(names::file_name(program));
    send_unreached(is_proper, obstacle, process, program, arguments);
}

/// Of this process, which is a compiler proper or else a driver.
pub fn unreached(is_proper: bool, obstacle: Obstacle, arguments: List) {
    let sent = Buffer::link(c"/proc/self/exe")
        .and_then(|it| send_unreached(is_proper, obstacle, c::getpid(), it.bytes(), arguments));
    let makes_code = !arguments.iter().any(|it| it.is(b"-E") || it.is(b"-fsyntax-only"));
    if sent.is_none() && makes_code && (is_proper || arguments.iter().any(|it| it.is(b"-c"))) {
        leave_mark();
    }
}

fn send_unreached(
    is_proper: bool,
    obstacle: Obstacle,
    process: u32,
    program: &[u8],
    arguments: List,
) -> Option<()> {
    let word = Buffer::<16>::of(&[
        if is_proper { b"compiler\0" } else { b"driver\0" },
        &[obstacle as u8],
    ])?;
    send_command(word.bytes(), process, program, arguments)
}

/// Bazel's client leaves the build to a server, which has the loader only if it starts under `run`.
pub fn any_bazel(name: &[u8], arguments: List) {
    if name.starts_with(b"bazel(") {
        send([b"bazel\0server"]);
    } else if arguments.iter().any(|it| it.is(b"build") || it.is(b"test") || it.is(b"run")) {
        send([b"bazel\0client"]);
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
    if variable(c"DROPSTAT_VERBOSE").is_some_and(|value| value != b"0") {
        let line = [b"dropstat: ", CANNOT, program, b": ", why, b"\n"].map(Part::from);
        // SAFETY: each part comes with its own length.
        unsafe { c::writev(2, line.as_ptr(), line.len() as c_int) };
    }
}

/// False in a server that a build has left behind. A sandbox may hide the process or the socket.
pub fn is_run_alive() -> bool {
    variable(c"DROPSTAT_RUN_PID")
        .is_none_or(|id| c::kill(c::decimal(id), 0) == 0 || send([b"alive"]).is_some())
}

/// `start` is the word and the field after it.
fn send_command(start: &[u8], process: u32, program: &[u8], arguments: List) -> Option<()> {
    with_command(start, process, program, arguments, send)
}

/// Of this process.
pub fn ask_of_command(start: &[u8], program: &[u8], arguments: List) -> Option<Buffer> {
    with_command(start, c::getpid(), program, arguments, ask)
}

fn with_command<T>(
    start: &[u8],
    process: u32,
    program: &[u8],
    arguments: List,
    send: impl FnOnce([&[u8]; 8]) -> Option<T>,
) -> Option<T> {
    let (folder, pages) = (Buffer::link(c"/proc/self/cwd")?, Pages::new(MAX_ARGUMENT_BYTES)?);
    // SAFETY: the pages are that long, and ours alone.
    let joined =
        unsafe { slice::from_raw_parts_mut(pages.start().cast::<u8>(), MAX_ARGUMENT_BYTES) };
    let bytes = arguments.iter().flat_map(|argument| b"\0".iter().chain(argument.bytes()));
    let length = joined.iter_mut().zip(bytes).map(|(place, &byte)| *place = byte).count();
    let id = hexadecimal(process.into());
    send([start, b"\0", &id, b"\0", program, b"\0", folder.bytes(), joined.get(..length)?])
}

fn send<const PARTS: usize>(parts: [&[u8]; PARTS]) -> Option<()> {
    exchange(&parts.map(Part::from), &mut |_| {})
}

/// Sends, and waits for the answer.
pub fn ask<const PARTS: usize>(parts: [&[u8]; PARTS]) -> Option<Buffer> {
    let mut answer = None;
    exchange(&parts.map(Part::from), &mut |socket| answer = Buffer::received(socket));
    answer
}

fn exchange(parts: &[Part], listen: &mut dyn FnMut(c_int)) -> Option<()> {
    const AF_UNIX: u16 = 1;
    const DATAGRAMS_CLOSED_ON_EXEC: c_int = 2 | 0x8_0000;
    const SOL_SOCKET: c_int = 1;
    /// `SO_RCVTIMEO` and `SO_SNDTIMEO`, each with its seconds.
    const TIMEOUTS: [(c_int, [i64; 2]); 2] = [(20, [30, 0]), (21, [1, 0])];
    let name = variable(c"DROPSTAT_LOSS_SOCKET")?;
    let address = Buffer::<128>::of(&[&AF_UNIX.to_ne_bytes(), b"\0", name])?;
    let socket = c::socket(AF_UNIX.into(), DATAGRAMS_CLOSED_ON_EXEC, 0);
    // SAFETY: each pointer comes with its own length. Without a socket, each call fails.
    unsafe {
        for (option, time) in &TIMEOUTS {
            c::setsockopt(
                socket,
                SOL_SOCKET,
                *option,
                ptr::from_ref(time).cast(),
                size_of_val(time) as u32,
            );
        }
        // With no name given, the kernel chooses one to answer to.
        c::bind(socket, &AF_UNIX, size_of_val(&AF_UNIX) as u32);
        let is_sent = c::connect(socket, address.bytes().as_ptr(), address.bytes().len() as u32)
            == 0
            && c::writev(socket, parts.as_ptr(), parts.len() as c_int) > 0;
        is_sent.then(|| listen(socket));
        c::close(socket);
        is_sent.then_some(())
    }
}

/// With no `run` to tell, an empty `.partial` file is what counts as a missing compile.
fn leave_mark() -> Option<()> {
    let folder = variable(c"DROPSTAT_DIR")?;
    let mut time = [0u64; 2];
    // SAFETY: the array has the layout of a `timespec`.
    unsafe { c::clock_gettime(0, &mut time) };
    let id = u128::from(time[0]) << 64 | u128::from(time[1]) << 32 | u128::from(c::getpid());
    let path = Buffer::joining(&[folder, b"/lost-", &hexadecimal(id), b".partial"])?;
    // SAFETY: both paths are C strings, and the file is ours to close.
    unsafe {
        c::mkdir(folder.as_ptr().cast(), 0o777);
        c::close(c::creat(path.pointer(), 0o666));
    }
    Some(())
}

fn hexadecimal(number: u128) -> [u8; 32] {
    core::array::from_fn(|at| b"0123456789abcdef"[(number >> (124 - 4 * at)) as usize & 15])
}
