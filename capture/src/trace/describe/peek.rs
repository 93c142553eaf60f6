//! Reads through pointers that may be bad.
//!
//! A call is described before the driver has checked it, and a bad pointer is for the driver to
//! refuse or to crash on. So these functions take any address, and return `None` for memory that
//! cannot be read.

use crate::os;
use bytemuck::Pod;

/// The smallest size of a page. What is readable can end only at a multiple of this.
const PAGE_BYTES: u64 = 4096;

/// Returns the value at an address.
pub fn value<T: Pod>(address: u64) -> Option<T> {
    items(address, 1)?.pop()
}

/// Returns `count` items at an address.
pub fn items<T: Pod>(address: u64, count: usize) -> Option<Vec<T>> {
    if address == 0 {
        return None;
    }
    let mut items = vec![T::zeroed(); count];
    let is_readable = os::read_own_memory(address, bytemuck::cast_slice_mut(&mut items));
    is_readable.then_some(items)
}

/// Returns the bytes at an address, until they hold a terminator or `limit` bytes.
pub fn c_string(address: u64, limit: usize) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() < limit && !bytes.contains(&0) {
        // The page after the terminator may not be readable, so no read crosses into the next.
        let next = address.checked_add(bytes.len() as u64)?;
        let rest_of_page = (PAGE_BYTES - next % PAGE_BYTES) as usize;
        bytes.extend(items::<u8>(next, rest_of_page.min(limit - bytes.len()))?);
    }
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_that_is_not_mapped_gives_nothing() {
        assert_eq!(value::<u64>(8), None);
        assert_eq!(c_string(u64::MAX, 100), None);
    }

    #[test]
    fn a_string_is_read_across_pages_up_to_the_limit() {
        let text = vec![b'x'; 10_000];
        assert_eq!(c_string(text.as_ptr() as u64, 9000).unwrap(), text[..9000]);
    }
}
