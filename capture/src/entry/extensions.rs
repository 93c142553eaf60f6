//! The functions that the application looks up by name: an extension's, and now and then core ones.
//!
//! They lead straight into the driver, past the loader and so past us. So the application is given
//! wrappers in their place.

use super::unknown;
use crate::api::{Call, EntryPoint, Id, LookedUp, kind};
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
    let row_wrapper = match LookedUp::of(&name) {
        LookedUp::Harmless => return,
        LookedUp::Unknown => None,
        LookedUp::Row(entry) => {
            if entry.slot.is_some() {
                entry.routes.expect_echoes();
            }
            // SAFETY: the driver gave this function for one of the entry point's names.
            unsafe { bind(entry, function) }
        }
    };
    // A row whose routes are all taken is treated as unknown.
    // SAFETY: the driver gave this function for the name.
    match row_wrapper.or_else(|| unsafe { unknown::bind(&name, function) }) {
        Some(wrapper) => call.answer(wrapper as u64),
        None => extensions::note_unwrapped(&name),
    }
}
