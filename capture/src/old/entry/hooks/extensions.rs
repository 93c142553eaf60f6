//! Extension functions lead straight into the driver, so we hand out wrappers in their place.

use crate::old::entry::call::{Call, text};
use crate::old::entry::table::ENTRIES;
use crate::old::objects::unknown;

pub fn lookup(call: &Call) {
    let real = call.forward() as usize;
    if real == 0 {
        return;
    }
    // SAFETY: the last argument is the function's name.
    let Some(name) = (unsafe { text(call.words[call.words.len() - 1]) }) else {
        return;
    };
    match ENTRIES.iter().find(|entry| entry.name == name) {
        // For these the loader gives a function of its own, which comes through us.
        Some(entry) if entry.slot.is_some() => {}
        known => match known.and_then(|entry| entry.bind(real)) {
            Some(wrapper) => call.answer(wrapper as u64),
            None => unknown::looked_up(name),
        },
    }
}
