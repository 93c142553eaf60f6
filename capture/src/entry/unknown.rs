//! Wrappers for the functions that we do not know, which tell us when one is called.
//!
//! Their parameters are unknown too. So a wrapper takes more than any function has, and passes them
//! all on. In the C conventions of 64-bit systems the caller provides and removes the arguments, so
//! a function finds its own where it expects them, and ignores the rest.

use super::{hooks, process};
use crate::api::{Handle, UnknownCall, guarded};
use crate::{objects, os};
use std::cell::OnceCell;
use std::sync::OnceLock;

/// The wrappers are made in as many groups of as many.
const GROUP: usize = 8;
/// How many words a wrapper passes on. No function in the Khronos headers takes more than 16.
const WORDS: usize = 24;
/// How many registers may hold floating-point arguments.
const FLOATS: usize = 8;

/// The function behind each wrapper that has been handed out.
static FUNCTIONS: [OnceLock<Function>; GROUP * GROUP] = [const { OnceLock::new() }; GROUP * GROUP];

struct Function {
    name: String,
    address: usize,
}

/// Returns a wrapper that forwards to the function at `address`, unless all are taken.
///
/// # Safety
/// The driver has given this address for the name, and stays loaded.
pub unsafe fn bind(name: &str, address: usize) -> Option<usize> {
    let wrappers = wrappers();
    if wrappers.as_flattened().contains(&address) {
        return Some(address);
    }
    let index = FUNCTIONS.iter().position(|place| {
        let function = place.get_or_init(|| Function {
            name: name.into(),
            address,
        });
        function.address == address && function.name == name
    })?;
    Some(wrappers.as_flattened()[index])
}

/// Handles a call that has reached the wrapper with this index, and returns its result.
///
/// # Safety
/// These are the application's arguments for the wrapper's function.
#[inline(never)]
unsafe fn enter(index: usize, words: [u64; WORDS], floats: [f64; FLOATS]) -> u64 {
    let _uncancelled = os::Uncancelled::new();
    let function = FUNCTIONS[index].get();
    let function = function.expect("a wrapper is handed out only once it has its function");
    let answer = OnceCell::new();
    // SAFETY: as the caller promises.
    let forward = || *answer.get_or_init(|| unsafe { invoke(function.address, words, floats) });
    let call = UnknownCall {
        name: &function.name,
        leading: std::array::from_fn(|position| Handle::from_word(words[position])),
        forward: &forward,
    };
    guarded(|| {
        objects::note_unknown_call(&call);
        if let Some(session) = process::users().session {
            hooks::intercept_unknown(&call, session);
        }
    });
    forward()
}

/// Defines the two functions that spell out every parameter, given a name for each.
macro_rules! define_forwarding {
    ($($word:ident)*; $($float:ident)*) => {
        type Signature = unsafe extern "system" fn($($word: u64,)* $($float: f64),*) -> u64;

        unsafe extern "system" fn wrap<const HIGH: usize, const LOW: usize>(
            $($word: u64,)*
            $($float: f64),*
        ) -> u64 {
            // SAFETY: these are the application's arguments.
            unsafe { enter(HIGH * GROUP + LOW, [$($word),*], [$($float),*]) }
        }

        /// # Safety
        /// The arguments begin with those that the function takes.
        unsafe fn invoke(function: usize, words: [u64; WORDS], floats: [f64; FLOATS]) -> u64 {
            let [$($word),*] = words;
            let [$($float),*] = floats;
            // SAFETY: as the caller promises.
            unsafe { std::mem::transmute::<usize, Signature>(function)($($word,)* $($float),*) }
        }
    };
}

define_forwarding! {
    w0 w1 w2 w3 w4 w5 w6 w7 w8 w9 w10 w11 w12 w13 w14 w15 w16 w17 w18 w19 w20 w21 w22 w23;
    f0 f1 f2 f3 f4 f5 f6 f7
}

/// Returns the address of every wrapper, in the order of [`FUNCTIONS`].
fn wrappers() -> [[usize; GROUP]; GROUP] {
    [
        group::<0>(),
        group::<1>(),
        group::<2>(),
        group::<3>(),
        group::<4>(),
        group::<5>(),
        group::<6>(),
        group::<7>(),
    ]
}

fn group<const HIGH: usize>() -> [usize; GROUP] {
    let wrappers: [Signature; GROUP] = [
        wrap::<HIGH, 0>,
        wrap::<HIGH, 1>,
        wrap::<HIGH, 2>,
        wrap::<HIGH, 3>,
        wrap::<HIGH, 4>,
        wrap::<HIGH, 5>,
        wrap::<HIGH, 6>,
        wrap::<HIGH, 7>,
    ];
    wrappers.map(|wrapper| wrapper as usize)
}
