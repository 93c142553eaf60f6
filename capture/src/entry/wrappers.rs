//! The functions that take the place of the driver's: one for each row of the table and each route.

use super::dispatch::dispatch;
use super::echo;
use super::fast_path::FastPath;
use crate::api::kind::c;
use crate::api::{EntryPoint, Id, ROUTES, Word, args, entry_points, signature};

/// Returns a wrapper that forwards to `function`, unless all the entry point's routes are taken.
///
/// # Safety
/// The function is NULL, or implements the entry point and stays loaded.
pub unsafe fn bind(entry: &EntryPoint, function: usize) -> Option<usize> {
    let wrappers = wrappers_of(entry.id());
    if function == 0 || wrappers.contains(&function) {
        // There is nothing to wrap, or it is wrapped already.
        return Some(function);
    }
    // SAFETY: as the caller promises.
    let route = unsafe { entry.routes.claim(function) }?;
    Some(wrappers[route])
}

/// Dispatches a call. Every wrapper shares this body, and so is only a few instructions long.
///
/// # Safety
/// `words` are the application's arguments for `id`, and `route` has been claimed.
#[inline(never)]
unsafe fn enter(id: Id, route: usize, words: &[u64]) -> u64 {
    let entry = id.entry();
    // SAFETY: as the caller promises.
    unsafe {
        let handle = || dispatch(entry, route, words, bind);
        if entry.routes.may_echo() {
            return echo::handle_once(entry, route, words, handle);
        }
        handle()
    }
}

/// Does the same for a `hot` row, by its fast path where that applies.
///
/// # Safety
/// As for [`enter`].
#[inline(always)]
unsafe fn enter_hot<A: FastPath, const ROUTE: usize>(words: &[u64]) -> u64 {
    // SAFETY: as the caller promises.
    unsafe {
        let args = A::from_words(words);
        if !A::ID.entry().routes.may_echo()
            && let Some(result) = args.try_fast_path::<ROUTE>()
        {
            return result;
        }
        std::hint::cold_path();
        // Passing a copy of the words lets them stay in registers on the other path.
        enter(A::ID, ROUTE, args.to_words().as_ref())
    }
}

/// Calls the one of those two that suits a row.
macro_rules! enter {
    ($name:ident, $route:ident, $words:ident) => {
        enter(Id::$name, $route, &$words)
    };
    ($name:ident, $route:ident, $words:ident, hot) => {
        enter_hot::<args::$name, $route>(&$words)
    };
}

macro_rules! define_wrappers {
    ($(
        $($slot:literal)? $name:ident($($parameter:ident: $kind:ident $([$length:ident])?),*)
            -> $result:ident $([$($effect:ident),*])? $(=> $recorded:ident)? $(, $hot:ident)?;
    )*) => {
        /// Returns the address of an entry point's wrapper for each route.
        fn wrappers_of(id: Id) -> [usize; ROUTES] {
            match id {$(
                Id::$name => {
                    unsafe extern "system" fn wrap<const ROUTE: usize>(
                        $($parameter: c::$kind),*
                    ) -> c::$result {
                        let words = [$($parameter.to_word()),*];
                        // SAFETY: these are the application's arguments, and a wrapper is handed
                        // out only once its route has been claimed.
                        Word::from_word(unsafe { enter!($name, ROUTE, words $(, $hot)?) })
                    }
                    let wrappers = [
                        wrap::<0>, wrap::<1>, wrap::<2>, wrap::<3>,
                        wrap::<4>, wrap::<5>, wrap::<6>, wrap::<7>,
                    ];
                    wrappers.map(|wrapper: signature::$name| wrapper as usize)
                }
            )*}
        }
    };
}

entry_points!(define_wrappers);
