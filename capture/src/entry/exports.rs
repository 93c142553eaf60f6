//! The functions that this library exports as `libOpenCL.so.1`: one for each row that has a slot.

use super::shim;
use crate::api::kind::c;
use crate::api::{Id, RowArgs, Word, args, entry_points};
use opencl_sys::CL_INVALID_OPERATION;

/// Passes a call of an export on, and returns its result.
///
/// # Safety
/// `words` are the application's arguments for the entry point of `A`.
#[inline(always)]
unsafe fn pass_on<A: RowArgs>(words: &[u64]) -> u64 {
    // SAFETY: the target implements this entry point, and the caller vouches for the arguments.
    unsafe {
        match shim::target(A::ID) {
            Some(function) => A::invoke(function, words),
            None => fail(A::ID, A::from_words(words).to_words().as_ref()),
        }
    }
}

/// Answers a call of a function that the real loader lacks.
///
/// # Safety
/// `words` are the application's arguments for `id`.
#[cold]
unsafe fn fail(id: Id, words: &[u64]) -> u64 {
    // SAFETY: as the caller promises.
    unsafe { id.entry().fail(words, CL_INVALID_OPERATION) }
}

macro_rules! define_export {
    // An extension's function has no slot, and is not exported.
    ($name:ident $parameters:tt -> $result:ident) => {};
    (
        $slot:literal $name:ident($($parameter:ident: $kind:ident $([$length:ident])?),*)
            -> $result:ident
    ) => {
        #[unsafe(no_mangle)]
        unsafe extern "system" fn $name($($parameter: c::$kind),*) -> c::$result {
            let words = [$($parameter.to_word()),*];
            // SAFETY: these are the application's arguments.
            Word::from_word(unsafe { pass_on::<args::$name>(&words) })
        }
    };
}

macro_rules! define_exports {
    ($(
        $($slot:literal)? $name:ident $parameters:tt
            -> $result:ident $([$($effect:ident),*])? $(=> $recorded:ident)? $(, $hot:ident)?;
    )*) => {
        $(define_export!($($slot)? $name $parameters -> $result);)*
    };
}

entry_points!(define_exports);
