//! Notes the options that a compile was given.

use std::os::unix::ffi::OsStrExt;

use super::invocation::{Argument, Invocation};
use crate::record::{Writer, fact};
use crate::toolchain::options::{CHOOSE_CODE, PATH, hide_value};

/// The options among [`CHOOSE_CODE`] that only ask for messages or side files, or that tie two steps together.
#[rustfmt::skip]
const LEAVE_CODE: &[&str] = &[
    "-fcallgraph-info", "-fcompare-debug", "-fdebug-", "-fdeps-", "-fdiagnostics-",
    "-fdirectives-only", "-fdump-", "-ffile-prefix-map", "-fintrinsic-modules-path",
    "-flinker-output", "-flto-incremental", "-fltrans", "-fmacro-prefix-map", "-fmax-errors",
    "-fmem-report", "-fmessage-length", "-fmodule-mapper", "-fno-diagnostics-", "-fopt-info", "-fpch-",
    "-fpre-include", "-fpreprocessed", "-fprofile-prefix-", "-frandom-seed", "-fresolution",
    "-fsave-optimization-record", "-fstack-usage", "-ftime-report", "-fverbose-asm",
    "-fworking-directory", "-fwpa", "-gnatO",
];

pub fn write(writer: &mut Writer, invocation: &Invocation) {
    let options: Vec<_> = invocation.parsed().filter_map(lasting_option).collect();
    writer.fact(fact::OPTIONS, &options.join(&b' '));
}

/// The option as it would be in any other folder, if it can change the code.
fn lasting_option(Argument { text, value }: Argument) -> Option<Vec<u8>> {
    let is_among = |prefixes: &[&str]| prefixes.iter().any(|it| text.starts_with(it.as_bytes()));
    if !is_among(&CHOOSE_CODE) || text[1] != b'D' && is_among(LEAVE_CODE) {
        return None;
    }
    let joint: &[u8] = if text == b"--param" { b"=" } else { b"" };
    let mut option = [text, joint, value.unwrap_or_default().as_bytes()].concat();
    match memchr::memchr(b'=', &option) {
        // The value is only a number of jobs.
        Some(at) if option.starts_with(b"-flto=") => option.truncate(at),
        Some(at) if option[at..].contains(&b'/') => {
            option.truncate(at);
            option.extend(PATH.as_bytes());
        }
        _ => option = hide_value(&option),
    }
    Some(option)
}
