//! What is known of lines beyond any one row: the decisions that changed, and lines that save together.

use serde_json::{Value, json};

use super::packed::pack;
use crate::document::text::printable;
use crate::document::why::words;
use crate::questions::includes::cuts::Cut;
use crate::questions::remarks::{Change, Remark};
use crate::read::includes::graph::Line;

const GROUPS: usize = 200;

pub fn decisions(changes: &[Change]) -> String {
    let place = |it: &Remark| (printable(it.file.as_str()), it.line);
    let describe = |change: &Change| {
        let latest = change.latest();
        json!({
            "places": [change.old.map(place), change.new.map(place)],
            "turn": words::turn(change.turn),
            "kind": printable(latest.kind.as_str()),
            "function": printable(latest.function.as_str()),
            "source": printable(latest.source.as_str()),
            "text": printable(&words::change(change)),
        })
    };
    pack(&Vec::from_iter(changes.iter().map(describe)))
}

pub fn groups(cuts: &[Cut]) -> Vec<Value> {
    let line = |it: &Line| (printable(it.file.as_str()), it.number, printable(it.header.as_str()));
    let describe = |Cut { lines, saving, compiles }: &Cut| json!({ "lines": Vec::from_iter(lines.iter().map(line)), "saving": *saving as f64, "compiles": compiles });
    cuts.iter().filter(|cut| cut.lines.len() > 1).take(GROUPS).map(describe).collect()
}
