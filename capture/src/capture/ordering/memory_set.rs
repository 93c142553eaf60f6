//! Sets of memory objects, for telling whether a command can affect a launch.

use std::ops::{BitOr, BitOrAssign};

/// A set of memory objects that fits in a word, so that it can be kept up without a lock.
///
/// Several objects share each bit. So two sets may seem to overlap that do not, which costs a wait
/// or a doubt. The opposite never happens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MemorySet(pub(super) u64);

/// How many bits there are for objects. The remaining one is [`MemorySet::IN_HOST_ARRAYS`].
const OBJECT_BITS: u64 = u64::BITS as u64 - 1;

impl MemorySet {
    pub const NONE: MemorySet = MemorySet(0);
    /// It stands for memory of which we know nothing.
    pub const ALL: MemorySet = MemorySet(u64::MAX);
    /// All the objects that lie in the application's own arrays, where they may overlap.
    pub const IN_HOST_ARRAYS: MemorySet = MemorySet(1 << OBJECT_BITS);

    /// Returns the set of the object with this serial number, and of its views.
    pub const fn of(serial: u64) -> MemorySet {
        MemorySet(1 << (serial % OBJECT_BITS))
    }

    pub fn overlaps(self, other: MemorySet) -> bool {
        self.0 & other.0 != 0
    }

    /// Returns the numbers of its bits.
    pub(super) fn bits(self) -> impl Iterator<Item = usize> {
        let without_lowest = |&bits: &u64| Some(bits & bits.wrapping_sub(1));
        std::iter::successors(Some(self.0), without_lowest)
            .take_while(|&bits| bits != 0)
            .map(|bits| bits.trailing_zeros() as usize)
    }
}

impl BitOr for MemorySet {
    type Output = MemorySet;

    fn bitor(self, other: MemorySet) -> MemorySet {
        MemorySet(self.0 | other.0)
    }
}

impl BitOrAssign for MemorySet {
    fn bitor_assign(&mut self, other: MemorySet) {
        *self = *self | other;
    }
}
