//! The `calls` measure: each function's frame and calls, from which `depth` is worked out.

use std::borrow::Cow;
use std::collections::BTreeMap;

use dropstat::record::{Combine, Field, Key, KeyKind, Measure, MeasureId, Record};
use foldhash::{HashMap, HashSet};

use super::code::{Callee, Function};
use super::program::Program;
use crate::read::import::output::Output;

pub const CALLS: Measure = Measure {
    name: "calls",
    unit: "bytes",
    about: "the stack that a function of a linked program uses itself, in all and at each call",
    combine: Combine::Maximum,
    sampling_period: 0,
    default_keys: "function,kind,callee",
    keys: &[
        Key::new("program", KeyKind::Text),
        Key::new("function", KeyKind::Symbol),
        // Tells apart the functions that have one symbol. The first has none.
        Key::new("copy", KeyKind::Number),
        Key::new("kind", KeyKind::Text),
        Key::new("callee", KeyKind::Symbol),
        Key::new("callee_copy", KeyKind::Number),
    ],
};
pub const DEPTH: &str = "depth";

pub const FRAME: &str = "frame";
pub const CALL: &str = "call";
/// A call of a function that is not in the program.
pub const EXTERNAL: &str = "external";
/// The program starts there or has its address, so that it may be a task or a handler.
pub const ADDRESSED: &str = "addressed";
pub const POINTER: &str = "pointer";
pub const DYNAMIC: &str = "dynamic";
pub const UNREAD: &str = "unread";

/// The C library's, which go through the tables of constructors and destructors.
const RUN_TABLES: [&[u8]; 4] =
    [b"__libc_init_array", b"__libc_fini_array", b"__libc_csu_init", b"__libc_csu_fini"];

type Named<'a> = (Cow<'a, [u8]>, Option<i64>);

pub fn write(
    name: &[u8],
    program: &Program,
    functions: &BTreeMap<u64, Function>,
    measure: MeasureId,
    output: &mut Output<impl FnMut(Record)>,
) {
    let mut row =
        |(function, copy): &Named, kind: &str, (callee, callee_copy): &Named, bytes: u64| {
            let [name, function, kind, callee] =
                [name, function, kind.as_bytes(), callee].map(|it| Field::Text(output.text(it)));
            let fields =
                [name, function, Field::Number(*copy), kind, callee, Field::Number(*callee_copy)];
            output.row(measure, &fields, bytes.min(1 << 48) as i64);
        };
    let (names, nobody) = (names(program, functions), &Named::default());
    let is_call = |function: &Function, to| function.calls.contains_key(&Callee::Function(to));
    let in_code = functions
        .values()
        .flat_map(|it| it.references.iter().map(|it| it.1).filter(move |&to| !is_call(it, to)));
    let in_data = program.pointers().map(|it| program.plain(it.1));
    let addressed = HashSet::from_iter(in_code.chain(in_data).chain([program.entry]));
    for (start, names_of_one) in
        functions.keys().filter_map(|start| Some((start, names.get(start)?)))
    {
        let (function, [own, aliases @ ..]) = (&functions[start], &names_of_one[..]) else {
            continue;
        };
        row(own, FRAME, nobody, function.frame);
        for alias in aliases {
            row(alias, FRAME, nobody, 0);
            row(alias, CALL, own, 0);
        }
        let flags = [
            (function.is_dynamic, DYNAMIC),
            (function.is_unread, UNREAD),
            (addressed.contains(start), ADDRESSED),
        ];
        flags.iter().filter(|it| it.0).for_each(|it| row(own, it.1, nobody, function.frame));
        for (callee, bytes) in callees(program, functions, function, RUN_TABLES.contains(&&*own.0))
        {
            match callee {
                Callee::Function(address) if names.contains_key(&address) => {
                    row(own, CALL, &names[&address][0], bytes)
                }
                Callee::Import(symbol) => row(own, EXTERNAL, &(symbol.into(), None), bytes),
                Callee::Outside(address) => {
                    row(own, EXTERNAL, &(format!("{address:#x}").into_bytes().into(), None), bytes)
                }
                _ => row(own, POINTER, nobody, bytes),
            }
        }
    }
}

/// Each function's, the usual one first. A stub has none.
fn names<'a>(
    program: &Program<'a>,
    functions: &BTreeMap<u64, Function>,
) -> HashMap<u64, Vec<Named<'a>>> {
    let (mut names, mut copies) = (HashMap::default(), HashMap::<_, i64>::default());
    for (&start, _) in functions.iter().filter(|it| stub_target(program, *it.0, it.1).is_none()) {
        let all: Vec<Cow<[u8]>> = match (program.function_at(start), program.piece(start)) {
            (Some(piece), _) => {
                let others =
                    piece.aliases.iter().map(|it| it.name).filter(|&it| it != &*piece.name);
                [&*piece.name].into_iter().chain(others).map(Cow::from).collect()
            }
            (_, Some(piece)) if !piece.aliases.is_empty() => {
                vec![
                    [&*piece.name, format!("+{:#x}", start - piece.aliases[0].address).as_bytes()]
                        .concat()
                        .into(),
                ]
            }
            _ => vec![format!("{start:#x}").into_bytes().into()],
        };
        let number = |name: Cow<'a, [u8]>| {
            let copy = *copies.entry(name.clone()).and_modify(|it| *it += 1).or_insert(1);
            (name, (copy > 1).then_some(copy))
        };
        names.insert(start, all.into_iter().map(number).collect());
    }
    names
}

/// Where it leads, if it is the linker's way to a function that the dynamic linker finds.
fn stub_target<'a>(program: &Program, start: u64, function: &Function<'a>) -> Option<Callee<'a>> {
    let section = program.layout.sections[program.piece(start)?.section].name;
    let is_stub = section.starts_with(b".plt") || section == b".iplt";
    function.calls.keys().next().copied().filter(|_| is_stub && function.calls.len() == 1)
}

fn callees<'a>(
    program: &Program,
    functions: &BTreeMap<u64, Function<'a>>,
    caller: &Function<'a>,
    runs_tables: bool,
) -> BTreeMap<Callee<'a>, u64> {
    let function =
        |address| program.function_at(address).map(|_| Callee::Function(program.plain(address)));
    let mut callees = BTreeMap::<_, u64>::new();
    for (&callee, &bytes) in &caller.calls {
        let callee = match callee {
            Callee::Function(address) => {
                stub_target(program, address, &functions[&address]).unwrap_or(callee)
            }
            _ => callee,
        };
        let all: Vec<_> = match callee {
            Callee::Choice(chooser) => {
                let references = functions
                    .get(&program.plain(chooser))
                    .into_iter()
                    .flat_map(|it| &it.references);
                let choices = Vec::from_iter(references.filter_map(|it| function(it.1)));
                if choices.is_empty() { vec![Callee::Pointer] } else { choices }
            }
            Callee::Pointer | Callee::Outside(_) if runs_tables => {
                let table = |start: u64| {
                    program
                        .words(&(start..u64::MAX))
                        .map_while(|it| function(program.word(it)?.address()?))
                };
                caller.references.iter().flat_map(|it| table(it.1)).collect()
            }
            _ => vec![callee],
        };
        all.into_iter().for_each(|it| {
            _ = callees.entry(it).and_modify(|it| *it = bytes.max(*it)).or_insert(bytes)
        });
    }
    callees
}
