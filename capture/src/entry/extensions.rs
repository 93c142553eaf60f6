//! The functions of extensions, which the application looks up by name.
//!
//! They lead straight into the driver, past the loader and so past us. So the application is given
//! wrappers in their place.

use crate::api::{Call, ENTRIES, EntryPoint, Id, kind};
use crate::objects::extensions;

/// Returns a wrapper that forwards to a function, if one is left.
///
/// # Safety
/// The function implements the entry point, and stays loaded.
pub type Bind = unsafe fn(&EntryPoint, function: usize) -> Option<usize>;

/// If a call looks up a function, replaces its result with a wrapper.
#[inline]
pub fn wrap_looked_up_function(call: &Call, bind: Bind) {
    let is_lookup = matches!(
        call.entry.id(),
        Id::clGetExtensionFunctionAddress | Id::clGetExtensionFunctionAddressForPlatform
    );
    if is_lookup {
        wrap(call, bind);
    }
}

fn wrap(call: &Call, bind: Bind) {
    let function = call.forward() as usize;
    if function == 0 {
        return;
    }
    let Some(name) = call
        .get::<kind::Text>()
        .and_then(|name| name.to_string_lossy())
    else {
        return;
    };
    let entry = ENTRIES.iter().find(|entry| entry.name == name);
    if entry.is_some_and(|entry| entry.slot.is_some()) {
        // For such a name the loader gives a function of its own, which comes through us.
        return;
    }
    // SAFETY: the driver gave this function for the entry point's name.
    match entry.and_then(|entry| unsafe { bind(entry, function) }) {
        Some(wrapper) => call.answer(wrapper as u64),
        None => extensions::note_unwrapped(name),
    }
}
