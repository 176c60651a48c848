//! The order in which libFirm's hash sets give up their items, and so the order of its text.

const SEGMENT_BUCKETS: usize = 256;
const SEGMENT_ITEMS: usize = 1024;
const MAX_BUCKETS: usize = 65536;

/// libFirm's hash of a pointer.
pub fn address_hash(address: usize) -> u32 {
    (address >> 3) as u32
}

/// Puts items, given oldest first, in libFirm's order: by bucket, and newest first within one.
pub fn in_set_order<T>(items: impl IntoIterator<Item = T>, hash: impl Fn(&T) -> u32) -> Vec<T> {
    let mut items: Vec<T> = items.into_iter().collect();
    let buckets = buckets_for(items.len());
    // Linear hashing: a bucket that has not been split yet also holds its future twin's items.
    let span = buckets.next_power_of_two();
    items.reverse();
    items.sort_by_key(|item| match hash(item) as usize % span {
        bucket if bucket < buckets => bucket,
        unsplit => unsplit - span / 2,
    });
    items
}

/// An insertion that overfills the segments splits one bucket. That opens a new segment only
/// when the last is full, so the splits come in bursts.
fn buckets_for(items: usize) -> usize {
    (SEGMENT_ITEMS + 1..=items).fold(SEGMENT_BUCKETS, |buckets, held| {
        let overfull = held > buckets.div_ceil(SEGMENT_BUCKETS) * SEGMENT_ITEMS;
        buckets + usize::from(overfull && buckets < MAX_BUCKETS)
    })
}

/// The mean key of a distribution, given as keys and counts in libFirm's order, which decides how
/// very large sums round.
pub fn average(entries: impl Iterator<Item = (i32, u32)>) -> f64 {
    let (sum, total) = entries.fold((0.0, 0), |(sum, total), (key, count)| {
        (sum + f64::from(key) * f64::from(count), total + u64::from(count))
    });
    if total == 0 { 0.0 } else { sum / total as f64 }
}
