//! Who is who inside a user namespace, as `unshare -Ur` and rootless containers make.

use std::fs;

use rustix::process::geteuid;

/// The map outside any such namespace.
const EVERYONE: [u32; 3] = [0, 0, u32::MAX];

/// Our id as the namespace around this one knows it. Every user may be root inside their own.
pub fn id_outside() -> u32 {
    let own = geteuid().as_raw();
    outside(own).unwrap_or(own)
}

/// Whether this is the id shown for every user whom the namespace leaves out, root among them.
pub fn may_be_root_outside(owner: u32) -> bool {
    let shown = fs::read_to_string("/proc/sys/kernel/overflowuid").unwrap_or_default();
    shown.trim().parse() == Ok(owner) && ranges() != [EVERYONE]
}

fn outside(id: u32) -> Option<u32> {
    ranges().into_iter().find_map(|[inside, outside, count]| {
        Some(outside + id.checked_sub(inside).filter(|&offset| offset < count)?)
    })
}

/// The first id inside, the first outside, and how many there are.
fn ranges() -> Vec<[u32; 3]> {
    let Ok(map) = fs::read_to_string("/proc/self/uid_map") else { return vec![EVERYONE] };
    let numbers: Vec<_> = map.split_whitespace().filter_map(|it| it.parse().ok()).collect();
    numbers.as_chunks().0.into()
}
