//! Objects that an unknown function has made, and that so are not in the registry.

use super::extensions;
use crate::api::Handle;
use crate::os;

/// Returns whether a word, which may be any number, is taken for such an object. `sibling` is a
/// live object of the same driver.
///
/// A loader finds an object's driver by its first word, so all of a driver's objects begin alike.
pub(super) fn is_stranger(word: Handle, sibling: Handle) -> bool {
    extensions::first_to_act().is_some()
        && first_word(word).is_some_and(|first| Some(first) == first_word(sibling))
}

/// Returns the word at an address, if that can be read.
fn first_word(address: Handle) -> Option<[u8; size_of::<usize>()]> {
    let mut bytes = [0; size_of::<usize>()];
    os::read_own_memory(address.non_null()?.word(), &mut bytes).then_some(bytes)
}
