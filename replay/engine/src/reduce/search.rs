//! Ways to search a range. Each callback tries a change, keeps it if it will do, and says whether it did.

use anyhow::Result;
use std::ops::Range;

/// Takes pieces off either end, in multiples of `unit`, until not even a sixteenth will go.
pub fn narrow(
    mut range: Range<u64>,
    unit: u64,
    mut keep: impl FnMut(Range<u64>) -> Result<bool>,
) -> Result<()> {
    let mut share = 2;
    while share <= 16 {
        let units = (range.end - range.start).div_ceil(unit);
        let cut = units / share * unit;
        if cut == 0 {
            break;
        }
        let (head, tail) = (
            range.start..range.start + units * unit - cut,
            range.start + cut..range.end,
        );
        match () {
            () if keep(head.clone())? => range = head,
            () if keep(tail.clone())? => range = tail,
            () => share *= 2,
        }
    }
    Ok(())
}

/// Removes all of the range, or else halves of it, then quarters, and so on down to `unit`. `goes_on` is given the
/// number and the size of the pieces that are left.
pub fn thin(
    range: Range<u64>,
    unit: u64,
    goes_on: impl Fn(usize, u64) -> bool,
    mut remove: impl FnMut(Range<u64>) -> Result<bool>,
) -> Result<()> {
    let mut needed = if range.is_empty() || remove(range.clone())? {
        Vec::new()
    } else {
        vec![range]
    };
    while needed
        .first()
        .is_some_and(|piece| goes_on(needed.len(), piece.end - piece.start))
    {
        for piece in std::mem::take(&mut needed)
            .into_iter()
            .filter(|piece| piece.end - piece.start > unit)
        {
            let middle = piece.start + (piece.end - piece.start).div_ceil(unit) / 2 * unit;
            // Later pieces first: in source, they are the ones that use the earlier.
            let (early, late) = (piece.start..middle, middle..piece.end);
            if remove(late.clone())? {
                needed.push(early);
                continue;
            }
            needed.push(late);
            if !remove(early.clone())? {
                needed.push(early);
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::BTreeSet;

    proptest::proptest! {
        #[test]
        fn thinning_leaves_exactly_what_is_needed(needed in proptest::collection::btree_set(0..300u64, 0..6)) {
            let mut left: BTreeSet<u64> = (0..300).collect();
            let remove = |piece: Range<u64>| {
                let can_go = needed.range(piece.clone()).next().is_none();
                left.retain(|at| !can_go || !piece.contains(at));
                Ok(can_go)
            };
            thin(0..300, 1, |_, _| true, remove).unwrap();
            assert_eq!(left, needed);
        }

        #[test]
        fn narrowing_ends_at_the_unit_that_is_needed(needed in 0..100_000u64, unit in 1..100u64) {
            let mut last = 0..100_000;
            narrow(last.clone(), unit, |range| Ok(range.contains(&needed).then(|| last = range).is_some())).unwrap();
            assert_eq!(last.start, needed / unit * unit);
            assert!(last.end <= last.start + unit);
        }
    }
}
