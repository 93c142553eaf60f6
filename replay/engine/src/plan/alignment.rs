//! The low bits of a recorded address, which a replay keeps.
//!
//! A kernel may rely on the alignment that its application asked for, or made for itself by
//! skipping to a round address inside a pool. It may also take another path for an odd address.
//! Drivers differ in which alignments they grant, so none is asked for: a replay allocates more
//! than it needs, and starts where the address has the recorded low bits.

use clreplay_format::memory::{Allocation, Storage};
use serde::Serialize;

/// The least boundary, which is a page.
const MIN_BOUNDARY: u64 = 4096;
/// The largest boundary that is kept although the application did not ask for it: a huge page.
const MAX_UNASKED_BOUNDARY: u64 = 2 << 20;

/// A demand on an address: that it lie `remainder` bytes after a multiple of `boundary`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Alignment {
    /// A power of two. It is also how much more to allocate.
    pub boundary: u64,
    pub remainder: u64,
}

impl Alignment {
    /// The demand that every address meets.
    pub const ANY: Alignment = Alignment {
        boundary: 1,
        remainder: 0,
    };

    /// Returns the demand to agree with `address` below `boundary`.
    pub(super) fn like(address: u64, boundary: u64) -> Alignment {
        Alignment {
            boundary,
            remainder: address % boundary,
        }
    }

    /// Returns where a buffer should lie that was made on an array of the application's. That
    /// matters only to a device that works in the host's memory.
    pub fn of_host_array(allocation: &Allocation) -> Option<Alignment> {
        let identity = allocation.identity?;
        let array = identity.host_address?;
        let array_size = identity.object_size.unwrap_or(allocation.size);
        let start = array.wrapping_add(identity.offset);
        let is_buffer = allocation.storage == Storage::Buffer;
        is_buffer.then(|| Alignment::like(start, boundary_of(array, array_size)))
    }

    /// Returns how many bytes to skip from `address` to meet it.
    pub fn padding(self, address: u64) -> u64 {
        self.remainder.wrapping_sub(address) % self.boundary
    }
}

/// Returns the largest alignment that an application can have relied on in `size` bytes at
/// `address`: that of the address itself, or that of some address within them.
pub(super) fn boundary_of(address: u64, size: u64) -> u64 {
    let bits = address.trailing_zeros().max(size.max(1).ilog2());
    let boundary = 2u64.saturating_pow(bits);
    boundary.clamp(MIN_BOUNDARY, MAX_UNASKED_BOUNDARY)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn padding_leads_to_the_next_address_with_the_same_low_bits() {
        let alignment = Alignment::like(0x7000_0080, 0x1000);
        assert_eq!(alignment.padding(0x5000), 0x80);
        assert_eq!(alignment.padding(0x5080), 0);
        assert_eq!(alignment.padding(0x5100), 0xf80);
        assert_eq!(Alignment::ANY.padding(0x5101), 0);
    }

    #[test]
    fn the_boundary_covers_the_address_and_any_round_address_inside() {
        assert_eq!(boundary_of(0x7000_0080, 300), 0x1000);
        assert_eq!(boundary_of(0x7001_0000, 300), 0x1_0000);
        assert_eq!(boundary_of(0x7000_0080, 0x2_8000), 0x2_0000);
        assert_eq!(boundary_of(0x7000_0080, 8 << 30), 2 << 20);
    }
}
