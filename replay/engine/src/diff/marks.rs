//! A value for each of some ranges of the application's objects.

use std::collections::BTreeMap;
use std::ops::Range;

/// Above this many ranges, all are forgotten.
const MOST_RANGES: usize = 1 << 20;

/// Ranges that do not overlap, each with its end and its value, by its object and its start.
pub(super) struct Marks<T>(BTreeMap<(u64, u64), (u64, T)>);

impl<T: Clone> Marks<T> {
    pub fn new() -> Marks<T> {
        Marks(BTreeMap::new())
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Gives some bytes a value, or takes theirs away.
    pub fn set(&mut self, object: u64, bytes: Range<u64>, value: Option<T>) {
        if bytes.is_empty() {
            return;
        }
        if self.0.len() > MOST_RANGES {
            self.clear();
        }
        self.cut(object, bytes.start);
        self.cut(object, bytes.end);
        let covered = (object, bytes.start)..(object, bytes.end);
        self.0.extract_if(covered, |_, _| true).for_each(drop);
        if let Some(value) = value {
            self.0.insert((object, bytes.start), (bytes.end, value));
        }
    }

    /// Splits the range that reaches across an offset, if there is one.
    fn cut(&mut self, object: u64, offset: u64) {
        let before = self.0.range_mut((object, 0)..(object, offset)).next_back();
        if let Some((_, (end, value))) = before.filter(|(_, (end, _))| *end > offset) {
            let rest = (std::mem::replace(end, offset), value.clone());
            self.0.insert((object, offset), rest);
        }
    }

    /// Cuts some bytes into pieces that cover them all, each with its value if it has one.
    pub fn get(&self, object: u64, bytes: Range<u64>) -> Vec<(Range<u64>, Option<T>)> {
        let before = self.0.range((object, 0)..(object, bytes.start)).next_back();
        let within = self.0.range((object, bytes.start)..(object, bytes.end));
        let mut pieces = Vec::new();
        let mut done = bytes.start;
        for (&(_, start), (end, value)) in before.into_iter().chain(within) {
            let start = start.max(done);
            let end = (*end).clamp(start, bytes.end);
            pieces.push((done..start, None));
            pieces.push((start..end, Some(value.clone())));
            done = end;
        }
        pieces.push((done..bytes.end, None));
        pieces.retain(|(piece, _)| !piece.is_empty());
        pieces
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const SIZE: u64 = 16;

    fn range() -> impl Strategy<Value = Range<u64>> {
        (0..=SIZE, 0..=SIZE).prop_map(|(one, other)| one.min(other)..one.max(other))
    }

    proptest! {
        #[test]
        fn each_byte_has_the_value_that_it_was_given_last(
            changes in prop::collection::vec((0..2_u64, range(), any::<Option<u8>>()), 0..12),
            asked in range(),
        ) {
            let mut marks = Marks::new();
            let mut expected = [None; SIZE as usize];
            for (object, bytes, value) in changes {
                if object == 1 {
                    expected[bytes.start as usize..bytes.end as usize].fill(value);
                }
                marks.set(object, bytes, value);
            }
            let pieces = marks.get(1, asked.clone()).into_iter();
            let values = pieces.flat_map(|(bytes, value)| bytes.map(move |_| value));
            let found: Vec<_> = values.collect();
            prop_assert_eq!(&found, &expected[asked.start as usize..asked.end as usize]);
        }
    }
}
