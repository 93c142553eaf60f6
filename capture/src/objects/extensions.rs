//! Functions of extensions that the application has looked up, and that we do not wrap.

use clreplay_wire::mutex::lock;
use std::collections::BTreeSet;
use std::sync::Mutex;

/// How the name of each known function that sets something for a kernel begins. A function that is
/// not in the table declares nothing, so its name is all that there is to go by.
const SETTER_PREFIX: &str = "clSetKernel";

static UNWRAPPED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Notes that the application can call this function without our seeing it.
pub fn note_unwrapped(name: String) {
    lock(&UNWRAPPED).insert(name);
}

/// Returns the name of such a function that may set a kernel's arguments, if there is one.
pub fn unknown_argument_setter() -> Option<String> {
    let names = lock(&UNWRAPPED);
    names
        .iter()
        .find(|name| name.starts_with(SETTER_PREFIX))
        .cloned()
}
