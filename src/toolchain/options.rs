//! Options as a recording keeps them: words with a space between, and no macro's value.

/// The options that give a name a value of the user's own, which may be a key or a password.
const DEFINITIONS: [&str; 5] = ["-D", "-A", "-gnateD", "-fplugin-arg-", "--defsym="];
/// How the words of [`OPTIONS`](crate::record::fact::OPTIONS) start.
pub const CHOOSE_CODE: &str = "-O -f -m -D -U -std --param -ansi -pg -gnat";
const HIDDEN: &str = "=<hidden:";
/// Stands for a value that holds a slash.
pub const PATH: &str = "=PATH";
/// Lies between the options of [`ALL_OPTIONS`](crate::record::fact::ALL_OPTIONS).
pub const SEPARATOR: u8 = b'\n';

/// A list is one string, since each pointer in the library costs every process that loads it.
pub fn starts_with_any(option: &[u8], starts: &str) -> bool {
    starts.split_ascii_whitespace().any(|start| option.starts_with(start.as_bytes()))
}

/// The `options` fact with each definition's value hidden, whichever release wrote it.
pub fn without_secrets(options: &[u8]) -> Vec<u8> {
    split(options).into_iter().map(hide_value).collect::<Vec<_>>().join(&b' ')
}

/// `-DKEY=<hidden:3f>` for `-DKEY=value`. Any other option stays as it is.
pub fn hide_value(option: &[u8]) -> Vec<u8> {
    match definition(option) {
        Some((name, value)) if !value.is_empty() && !is_hidden(option) => {
            [name, format!("{HIDDEN}{:02x}>", check_number(value)).as_bytes()].concat()
        }
        _ => option.into(),
    }
}

/// One of only 251 numbers, so that it fits far too many guesses to confirm any. It differs for
/// values that differ in one character, and for numbers of one length that are less than 251 apart.
pub fn check_number(value: &[u8]) -> u32 {
    value.iter().fold(0, |number, &byte| (number * 10 + u32::from(byte)) % 251)
}

/// The option up to the end of the name that it defines, and the rest.
fn definition(option: &[u8]) -> Option<(&[u8], &[u8])> {
    let start = DEFINITIONS.iter().find(|it| option.starts_with(it.as_bytes()))?.len();
    let is_in_name =
        |byte: &&u8| byte.is_ascii_alphanumeric() || b"_$.-".contains(byte) || !byte.is_ascii();
    Some(option.split_at(start + option[start..].iter().take_while(is_in_name).count()))
}

fn is_hidden(option: &[u8]) -> bool {
    definition(option).is_some_and(|(_, value)| {
        value == PATH.as_bytes()
            || matches!(value.strip_prefix(HIDDEN.as_bytes()), Some([_, _, b'>']))
    })
}

/// The options of the fact. A value in the clear may hold spaces, and words that look like options.
pub fn split(options: &[u8]) -> Vec<&[u8]> {
    let is_option = |word: &[u8]| starts_with_any(word, CHOOSE_CODE);
    let is_macro = |word: &[u8]| word.starts_with(b"-D") || word.starts_with(b"-U");
    let mut found = Vec::new();
    let mut rest = options;
    while !rest.is_empty() {
        let mut words = rest.split(|&byte| byte == b' ');
        let first = words.next().unwrap_or_default();
        let is_clear = definition(first).is_some_and(|it| !it.1.is_empty()) && !is_hidden(first);
        let quotes = |word: &[u8]| {
            memchr::memchr_iter(b'"', word).count()
                - memchr::memmem::find_iter(word, b"\\\"").count()
        };
        let (mut end, mut seen, mut is_quoted) = (first.len(), first.len(), quotes(first) % 2 == 1);
        for word in words {
            let is_next =
                if is_clear { !is_quoted && is_macro(word) } else { word.starts_with(b"-") };
            if is_next {
                break;
            }
            seen += 1 + word.len();
            is_quoted ^= quotes(word) % 2 == 1;
            if !is_option(word) || quotes(word) % 2 == 1 {
                end = seen;
            }
        }
        found.push(&rest[..end]);
        rest = rest.get(end + 1..).unwrap_or_default();
    }
    found
}
