//! The values that padding holds, and finding what has changed in watched bytes.

use super::padding::PADDING_BYTES;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::sync::LazyLock;

/// Every byte of a canary is among these. So a kernel that reads one as a `half`, a `float` or a
/// `double` gets a tiny number and never a NaN, and one that writes zeros or ones changes it.
const VALUES: Range<u8> = 0x10..0x20;
/// How many different canaries there are.
const CANARIES: u64 = 4096;

/// Each canary is a stretch of these bytes, which follow no pattern.
static BYTES: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    let next = |_| {
        hasher.write_u8(0);
        VALUES.start + (hasher.finish() % VALUES.len() as u64) as u8
    };
    (0..CANARIES + PADDING_BYTES).map(next).collect()
});

/// Returns the canary of the memory that has this number. Each has its own, since a kernel that
/// runs past the end of its output may well be copying from past the end of its input.
pub fn of(object: u64, length: usize) -> &'static [u8] {
    &BYTES[(object % CANARIES) as usize..][..length]
}

/// The bytes of a watch that have changed.
#[derive(Debug, Default, PartialEq)]
pub struct Changes {
    /// From the first to the last of those that only the launch can have changed.
    pub unexcused: Option<Range<u64>>,
    /// Whether any has changed that something else may have.
    pub has_excused: bool,
}

/// The contents of watched bytes, which start at the offset `start` of the object that holds them.
pub struct Contents<'a> {
    pub start: u64,
    pub before: &'a [u8],
    pub after: &'a [u8],
    /// It is empty unless they are padding, to which another launch's check may have written it.
    pub canary: &'a [u8],
}

/// Compares the contents. The ranges that are `excused` are offsets in the same object.
pub fn compare(contents: &Contents, excused: &[Range<u64>]) -> Changes {
    /// Equal blocks of this size are passed over at once.
    const BLOCK_BYTES: usize = 4096;

    let mut changes = Changes::default();
    let blocks = contents
        .before
        .chunks(BLOCK_BYTES)
        .zip(contents.after.chunks(BLOCK_BYTES));
    for (number, (before, after)) in blocks.enumerate().filter(|(_, (a, b))| a != b) {
        for (within, (was, is)) in before.iter().zip(after).enumerate() {
            let index = number * BLOCK_BYTES + within;
            if was == is || contents.canary.get(index) == Some(is) {
                continue;
            }
            let offset = contents.start + index as u64;
            if excused.iter().any(|range| range.contains(&offset)) {
                changes.has_excused = true;
            } else {
                changes.unexcused.get_or_insert(offset..offset).end = offset + 1;
            }
        }
    }
    changes
}
