//! What a trace ought to leave on disk, and which of Mercury's defects it meets on the way.
//!
//! For a trace that meets none, this agrees with the files that Mercury wrote.

use std::collections::{BTreeMap, BTreeSet};

pub const SLOTS_PER_CHUNK: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Defect {
    /// A second run hands the name to a shell.
    ShellName,
    /// The name, or that of its temporary file, is too long for a file.
    LongName,
    /// A slot is used after its chunk has been replaced.
    StaleSlot,
    UnfinishedCall,
    /// A finished call is left again, or a running one is re-entered.
    StepOutOfOrder,
    /// A cost of 2^31 or more.
    NegativeCost,
}

/// Paths and contents, sorted and escaped for comparison.
#[derive(Debug, PartialEq)]
pub struct Files(Vec<(String, String)>);

impl FromIterator<(Vec<u8>, Vec<u8>)> for Files {
    fn from_iter<I: IntoIterator<Item = (Vec<u8>, Vec<u8>)>>(files: I) -> Self {
        let escape = |(mut path, contents): (Vec<u8>, Vec<u8>)| {
            // How the longest names end is tested elsewhere.
            if path.len() > "ComplexityData/".len() + 250 {
                path.truncate(250);
            }
            (path.escape_ascii().to_string(), contents.escape_ascii().to_string())
        };
        let mut files: Vec<_> = files.into_iter().map(escape).collect();
        files.sort();
        Self(files)
    }
}

pub fn decode(word: &str) -> Vec<u8> {
    let mut parts = word.split('%');
    let mut bytes = parts.next().unwrap().as_bytes().to_vec();
    for part in parts {
        bytes.push(u8::from_str_radix(&part[..2], 16).unwrap());
        bytes.extend(part[2..].bytes());
    }
    bytes
}

pub fn follow(runs: &[Vec<&str>]) -> (Files, BTreeSet<Defect>) {
    let mut disk = Disk::default();
    for commands in runs {
        // A run ends at its first misuse.
        let _ = Process::default().run(commands, 0, &mut disk);
    }
    (disk.files.into_iter().collect(), disk.defects)
}

#[derive(Default)]
struct Disk {
    files: BTreeMap<Vec<u8>, Vec<u8>>,
    defects: BTreeSet<Defect>,
}

#[derive(Default)]
struct Process {
    procedures: Vec<Procedure>,
    counters: [u32; 3],
    /// Each holds a call's place in its procedure's list.
    registers: BTreeMap<usize, usize>,
}

#[derive(Default)]
struct Procedure {
    name: Vec<u8>,
    size_count: Option<usize>,
    description: Vec<u8>,
    calls: Vec<Call>,
}

struct Call {
    costs: [u32; 3],
    sizes: Vec<i32>,
    running_since: Option<[u32; 3]>,
}

impl Process {
    fn run(&mut self, mut commands: &[&str], iteration: i64, disk: &mut Disk) -> Option<()> {
        while let Some(command) = commands.split_off_first() {
            if let Some(count) = command.strip_prefix("repeat ") {
                let body =
                    commands.split_off(..commands.iter().position(|&line| line == "end")?)?;
                commands.split_off_first();
                (0..count.parse().unwrap()).try_for_each(|i| self.run(body, i, disk))?;
            } else {
                self.step(&command.split_whitespace().collect::<Vec<_>>(), iteration, disk)?;
            }
        }
        Some(())
    }

    fn step(&mut self, words: &[&str], iteration: i64, disk: &mut Disk) -> Option<()> {
        let number =
            |at: usize| if words[at] == "i" { iteration } else { words[at].parse().unwrap() };
        let index = |at| number(at) as usize;
        let now = self.counters;
        match words[0] {
            "proc" => {
                self.procedures.push(Procedure { name: decode(words[1]), ..Default::default() })
            }
            "init" => {
                let procedure = self.procedures.get_mut(index(1))?;
                (procedure.name == decode(words[2]) && procedure.size_count.is_none())
                    .then_some(())?;
                procedure.size_count = Some(number(3).try_into().ok()?);
                procedure.description = words[4..].iter().flat_map(|word| describe(word)).collect();
            }
            "check" => self.procedures.iter().try_for_each(|listed| listed.size_count.map(drop))?,
            "active" => {
                let procedure = self.procedures.get(index(2))?;
                let agrees =
                    procedure.name == decode(words[3]) && procedure.size_count == Some(index(4));
                (agrees && index(1) == self.procedures.len()).then_some(())?;
            }
            "call" => {
                let procedure = self.procedures.get_mut(index(1))?;
                self.registers.insert(index(2), procedure.calls.len());
                let sizes = vec![0; procedure.size_count?];
                procedure.calls.push(Call { costs: [0; 3], sizes, running_since: Some(now) });
            }
            "fill" => {
                *self.call(index(1), index(2), disk)?.sizes.get_mut(index(3))? = number(4) as i32
            }
            step @ ("redo" | "leave") => {
                let call = self.call(index(1), index(2), disk)?;
                match (step, call.running_since) {
                    ("redo", None) => call.running_since = Some(now),
                    ("leave", Some(start)) => {
                        let spent = |k: usize| now[k].wrapping_sub(start[k]);
                        call.costs = [0, 1, 2].map(|k| call.costs[k].wrapping_add(spent(k)));
                        call.running_since = None;
                    }
                    _ => _ = disk.defects.insert(Defect::StepOutOfOrder),
                }
            }
            "add" => self.counters = [0, 1, 2].map(|k| now[k].wrapping_add(number(k + 1) as u32)),
            "write" => {
                let initialised =
                    self.procedures.iter().filter(|listed| listed.size_count.is_some());
                initialised.for_each(|procedure| disk.write(procedure));
            }
            _ => {}
        }
        Some(())
    }

    fn call(&mut self, procedure: usize, register: usize, disk: &mut Disk) -> Option<&mut Call> {
        let calls = &mut self.procedures.get_mut(procedure)?.calls;
        let place = self.registers.get(&register).copied().unwrap_or(0);
        if place / SLOTS_PER_CHUNK != calls.len().checked_sub(1)? / SLOTS_PER_CHUNK {
            disk.defects.insert(Defect::StaleSlot);
        }
        calls.get_mut(place)
    }
}

fn describe(argument: &str) -> Vec<u8> {
    let (name, kind) = argument.rsplit_once(':').unwrap();
    let kind = match kind {
        "0" => "profiled_input",
        "1" => "unprofiled_input",
        "2" => "output",
        _ => "unknown",
    };
    decode(&format!("{} {kind}\n", if name.is_empty() { "_" } else { name }))
}

impl Disk {
    fn write(&mut self, procedure: &Procedure) {
        let name: Vec<_> =
            procedure.name.iter().map(|&b| if b == b'/' { b':' } else { b }).collect();
        let [args, data] =
            [b"ComplexityArgs/", b"ComplexityData/"].map(|folder| [&folder[..], &name].concat());
        let earlier = self.files.insert(args, procedure.description.clone());
        if earlier.is_some() && name.iter().any(|byte| b" \t\n<>;&|\\'\"`$()*?[".contains(byte)) {
            self.defects.insert(Defect::ShellName);
        }
        if name.len() + if earlier.is_some() { ".tmp".len() } else { 0 } > 255 {
            self.defects.insert(Defect::LongName);
        }
        let rows = self.files.entry(data).or_default();
        if earlier.as_ref() != Some(&procedure.description) {
            rows.clear();
        }
        for call in procedure.calls.iter().rev() {
            if call.running_since.is_some() {
                self.defects.insert(Defect::UnfinishedCall);
                continue;
            }
            if call.costs.iter().any(|&cost| cost >= 1 << 31) {
                self.defects.insert(Defect::NegativeCost);
            }
            let sizes = call.sizes.iter().map(i32::to_string);
            let row: Vec<_> = call.costs.iter().map(u32::to_string).chain(sizes).collect();
            rows.extend((row.join(" ") + "\n").bytes());
        }
    }
}
