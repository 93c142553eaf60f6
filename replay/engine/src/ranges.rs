//! Sets of bytes or of elements, as lists of ranges.

use std::ops::Range;

/// Returns the parts of `whole` that none of `holes` covers, in order.
pub(crate) fn subtract(whole: Range<u64>, mut holes: Vec<Range<u64>>) -> Vec<Range<u64>> {
    holes.sort_by_key(|hole| hole.start);
    // A last, empty hole ends the last part.
    holes.push(whole.end..whole.end);

    let mut parts = Vec::new();
    let mut start = whole.start;
    for hole in holes {
        let part = start..hole.start.min(whole.end);
        if !part.is_empty() {
            parts.push(part);
        }
        start = start.max(hole.end);
    }
    parts
}

/// Returns as few ranges as cover just what `ranges` do, in order.
pub(crate) fn merge(mut ranges: Vec<Range<u64>>) -> Vec<Range<u64>> {
    ranges.retain(|range| !range.is_empty());
    ranges.sort_by_key(|range| range.start);

    let mut merged: Vec<Range<u64>> = Vec::new();
    for range in ranges {
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}

/// Returns whether two ranges have something in common.
pub(crate) fn overlap(one: &Range<u64>, other: &Range<u64>) -> bool {
    one.start.max(other.start) < one.end.min(other.end)
}

/// Returns those of some sorted ranges that reach into `bounds`.
pub(crate) fn overlapping<'a>(sorted: &'a [Range<u64>], bounds: &Range<u64>) -> &'a [Range<u64>] {
    let from_start = &sorted[sorted.partition_point(|it| it.end <= bounds.start)..];
    &from_start[..from_start.partition_point(|it| it.start < bounds.end)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holes_may_overlap_and_reach_outside() {
        let holes = vec![18..u64::MAX, 0..11, 13..16, 14..15];
        assert_eq!(subtract(10..20, holes), [11..13, 16..18]);
    }

    #[test]
    fn ranges_that_touch_or_overlap_become_one() {
        assert_eq!(merge(vec![9..10, 4..8, 0..4, 5..6, 20..20]), [0..8, 9..10]);
    }
}
