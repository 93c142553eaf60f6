//! Finding the pointers among a launch's bytes.
//!
//! Nothing says which bytes of a struct or a buffer are pointers. So any 64-bit word whose value
//! lies in a known allocation is taken for one: capture follows it, and replay relocates it.

/// Pointers in memory are looked for at multiples of this. In a by-value argument they are looked
/// for at every byte, since its struct may be packed.
pub const POINTER_STEP: usize = 8;

/// The addresses that one allocation covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AddressRange {
    /// Its first address.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
    /// A number by which the caller knows the allocation, such as its index.
    pub tag: usize,
}

impl AddressRange {
    /// Returns the address just past its end, which is a valid pointer too.
    fn end(&self) -> u64 {
        self.address.saturating_add(self.size)
    }
}

/// The place that a pointer leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The tag of the allocation.
    pub tag: usize,
    /// The distance from the allocation's start.
    pub offset: u64,
}

/// A pointer that was found among bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    /// Where its word starts among the bytes.
    pub position: usize,
    /// Where it leads.
    pub target: Target,
}

/// The addresses of several allocations, for telling which of them a word points into.
#[derive(Clone, Debug, Default)]
pub struct AddressMap {
    /// They are sorted by address.
    ranges: Vec<AddressRange>,
    /// All the ranges lie within `extent` bytes of this address.
    lowest: u64,
    extent: u64,
}

impl AddressMap {
    /// Makes a map of allocations that do not overlap.
    pub fn new(ranges: impl IntoIterator<Item = impl Into<AddressRange>>) -> Self {
        let mut ranges: Vec<AddressRange> = ranges.into_iter().map(Into::into).collect();
        ranges.sort_unstable();
        let lowest = ranges.first().map_or(0, |range| range.address);
        let highest = ranges.iter().map(AddressRange::end).max().unwrap_or(0);
        AddressMap {
            ranges,
            lowest,
            extent: highest - lowest,
        }
    }

    /// Returns whether it holds no allocation, so that no word can be a pointer.
    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    /// Returns where `word` leads, if it points into an allocation or just past one.
    #[inline]
    pub fn target(&self, word: u64) -> Option<Target> {
        // Nearly every word is no pointer, and this one comparison turns it away.
        if word.wrapping_sub(self.lowest) > self.extent {
            return None;
        }
        let starting_below = self.ranges.partition_point(|range| range.address <= word);
        let range = self.ranges[..starting_below].last()?;
        (word <= range.end()).then(|| Target {
            tag: range.tag,
            offset: word - range.address,
        })
    }

    /// Returns the pointers among `bytes`, looking at every `step`th position. No two overlap.
    pub fn pointers(&self, bytes: &[u8], step: usize) -> Vec<Pointer> {
        let mut pointers = Vec::new();
        if self.is_empty() {
            return pointers;
        }
        let mut position = 0;
        while let Some(word) = bytes.get(position..).and_then(<[u8]>::first_chunk) {
            match self.target(u64::from_le_bytes(*word)) {
                Some(target) => {
                    pointers.push(Pointer { position, target });
                    position += word.len();
                }
                None => position += step,
            }
        }
        pointers
    }
}
