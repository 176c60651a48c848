//! Which memory each section takes, counted as the linker counts it.

use std::ops::Range;

use dropstat::measure::size::Section;

use super::map::Region;

/// For a program that has no regions: what comes from the file, and what is only in memory.
pub const LOADED: &[u8] = b"loaded";
pub const ZEROED: &[u8] = b"zeroed";
/// For a section that a linker script puts outside all its regions.
const ELSEWHERE: &[u8] = b"elsewhere";
/// A section this near the end of an overflowing region is its next one.
const MOST_ALIGNMENT: u64 = 4096;

/// One place of one section. Initialised data has two.
pub struct Placement<'a> {
    pub region: &'a [u8],
    /// The addresses in the section that count. Overlays share theirs.
    pub counted: Range<u64>,
    /// What is left empty before it.
    pub gap: u64,
}

pub struct Placements<'a> {
    pub by_section: Vec<Vec<Placement<'a>>>,
    pub overflows: bool,
}

pub fn place<'a>(sections: &[Section], regions: &'a [Region]) -> Placements<'a> {
    let mut by_section = Vec::from_iter(sections.iter().map(|_| Vec::new()));
    let mut ends = Vec::from_iter(regions.iter().map(|it| it.origin));
    let mut claims = Vec::new();
    for (number, section) in sections.iter().enumerate() {
        let whole = section.address..section.address + section.bytes;
        let is_loaded = section.offset.is_some();
        if regions.is_empty() {
            let region = if is_loaded { LOADED } else { ZEROED };
            by_section[number].push(Placement { region, counted: whole, gap: 0 });
        // Each thread gets its own zeroed variables, and none lie here.
        } else if is_loaded || !section.is_thread_local {
            let copy = (is_loaded && section.load_address != section.address)
                .then_some(section.load_address);
            for start in [section.address].into_iter().chain(copy) {
                match choose(regions, &ends, start) {
                    Some(region) => {
                        ends[region] = ends[region].max(start + section.bytes);
                        claims.push((region, start, number));
                    }
                    None => by_section[number].push(Placement {
                        region: ELSEWHERE,
                        counted: whole.clone(),
                        gap: 0,
                    }),
                }
            }
        }
    }
    let overflows = regions.iter().zip(&ends).any(|(it, end)| end - it.origin > it.length);
    claims.sort_unstable();
    for claims in claims.chunk_by(|a, b| a.0 == b.0) {
        let Region { name: region, origin, .. } = &regions[claims[0].0];
        let mut end = *origin;
        for &(_, start, number) in claims {
            let Section { address, bytes, .. } = sections[number];
            let counted = address + end.saturating_sub(start).min(bytes)..address + bytes;
            by_section[number].push(Placement { region, counted, gap: start.saturating_sub(end) });
            end = end.max(start + bytes);
        }
    }
    Placements { by_section, overflows }
}

/// Regions may lie in each other, and one that overflows runs into the next.
fn choose(regions: &[Region], ends: &[u64], start: u64) -> Option<usize> {
    let rank = |(place, (region, &end)): (usize, (&Region, &u64))| {
        let is_inside = start.checked_sub(region.origin)? < region.length;
        let is_next =
            end > region.origin && start.checked_sub(end).is_some_and(|gap| gap < MOST_ALIGNMENT);
        let has_overflowed = is_next && end - region.origin > region.length;
        (is_inside || is_next).then_some((!has_overflowed, !is_inside, start.abs_diff(end), place))
    };
    regions.iter().zip(ends).enumerate().filter_map(rank).min().map(|it| it.3)
}
