//! Two ways to search a range of work-items, bytes or declarations for the part that matters.
//!
//! Each takes a callback that tries a change, keeps it if it will do, and returns whether it did.

use std::ops::Range;

/// [`narrow`] gives up once neither end will lose this fraction of the range.
const SMALLEST_CUT: u64 = 16;

/// Takes pieces off either end of a range, in multiples of `unit`: halves for as long as that
/// works, then quarters, and so on. `try_keep` is given what would be left.
pub(super) fn narrow<E>(
    mut range: Range<u64>,
    unit: u64,
    mut try_keep: impl FnMut(Range<u64>) -> Result<bool, E>,
) -> Result<(), E> {
    let mut fraction = 2;
    while fraction <= SMALLEST_CUT {
        let units = (range.end - range.start).div_ceil(unit);
        let cut = units / fraction * unit;
        if cut == 0 {
            break;
        }
        let without_end = range.start..range.start + units * unit - cut;
        let without_start = range.start + cut..range.end;
        if try_keep(without_end.clone())? {
            range = without_end;
        } else if try_keep(without_start.clone())? {
            range = without_start;
        } else {
            fraction *= 2;
        }
    }
    Ok(())
}

/// Removes a whole range, or else what it can of its halves, then of their halves, and so on down
/// to pieces of one `unit`. `try_remove` is given a piece.
///
/// Before each round of halving, `is_worth_it` is given the number of pieces that are left, and the
/// size of the first.
pub(super) fn thin<E>(
    range: Range<u64>,
    unit: u64,
    is_worth_it: impl Fn(usize, u64) -> bool,
    mut try_remove: impl FnMut(Range<u64>) -> Result<bool, E>,
) -> Result<(), E> {
    if range.is_empty() || try_remove(range.clone())? {
        return Ok(());
    }
    // The pieces that could not be removed whole.
    let mut needed = vec![range];
    while let Some(first) = needed.first()
        && is_worth_it(needed.len(), first.end - first.start)
    {
        let mut halves = Vec::new();
        for piece in needed {
            let units = (piece.end - piece.start).div_ceil(unit);
            if units <= 1 {
                continue;
            }
            let middle = piece.start + units / 2 * unit;
            let early = piece.start..middle;
            let late = middle..piece.end;
            // The later half goes first: in source, it is the one that uses the earlier.
            if try_remove(late.clone())? {
                // Then it was the earlier half that kept the whole piece from going.
                halves.push(early);
                continue;
            }
            halves.push(late);
            if !try_remove(early.clone())? {
                halves.push(early);
            }
        }
        needed = halves;
    }
    Ok(())
}

/// Removes as many of the items as it can, by [`thin`]. `try_remove` is given some of them.
pub(super) fn thin_items<T, E>(
    items: &[T],
    mut try_remove: impl FnMut(&[T]) -> Result<bool, E>,
) -> Result<(), E> {
    let to_the_end = |_, _| true;
    thin(0..items.len() as u64, 1, to_the_end, |piece| {
        try_remove(&items[piece.start as usize..piece.end as usize])
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::btree_set;
    use std::collections::BTreeSet;
    use std::convert::Infallible;

    proptest::proptest! {
        #[test]
        fn thinning_leaves_exactly_what_is_needed(needed in btree_set(0..300u64, 0..6)) {
            let items: Vec<u64> = (0..300).collect();
            let mut left = BTreeSet::from_iter(0..300);
            let Ok(()) = thin_items::<_, Infallible>(&items, |piece| {
                let can_go = !piece.iter().any(|item| needed.contains(item));
                if can_go {
                    left.retain(|item| !piece.contains(item));
                }
                Ok(can_go)
            });
            assert_eq!(left, needed);
        }

        #[test]
        fn narrowing_ends_at_the_unit_that_is_needed(needed in 0..100_000u64, unit in 1..100u64) {
            let mut kept = 0..100_000;
            let Ok(()) = narrow::<Infallible>(kept.clone(), unit, |range| {
                let will_do = range.contains(&needed);
                if will_do {
                    kept = range;
                }
                Ok(will_do)
            });
            assert_eq!(kept.start, needed / unit * unit);
            assert!(kept.end <= kept.start + unit);
        }
    }
}
