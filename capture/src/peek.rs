//! Reads through pointers that may be bad.
//!
//! A call is described before the driver has checked it, and explained after the driver has refused
//! it. A bad pointer is for the driver to refuse or to crash on. So these functions take any address,
//! and return `None` for memory that cannot be read.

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

/// Returns the names and values of a property list, up to a name of zero or `limit` pairs.
pub fn properties(address: u64, limit: usize) -> Option<Vec<(u64, u64)>> {
    let word_at = |index: usize| value(address.checked_add((index * size_of::<u64>()) as u64)?);
    let mut pairs = Vec::new();
    for pair in 0..limit {
        let name = word_at(2 * pair)?;
        if name == 0 {
            break;
        }
        pairs.push((name, word_at(2 * pair + 1)?));
    }
    Some(pairs)
}

/// The fields of a `cl_image_desc`, apart from its mip levels and samples.
pub struct ImageDescription {
    pub image_type: u32,
    pub width: u64,
    pub height: u64,
    pub depth: u64,
    pub array_size: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
    pub mem_object: u64,
}

/// Returns the `cl_image_desc` at an address.
pub fn image_description(address: u64) -> Option<ImageDescription> {
    let [
        _image_type,
        width,
        height,
        depth,
        array_size,
        row_pitch,
        slice_pitch,
        _mip_levels_and_samples,
        mem_object,
    ] = value::<[u64; 9]>(address)?;
    Some(ImageDescription {
        image_type: value(address)?,
        width,
        height,
        depth,
        array_size,
        row_pitch,
        slice_pitch,
        mem_object,
    })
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
