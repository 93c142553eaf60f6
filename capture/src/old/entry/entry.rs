//! What a row of the entry-point table becomes.

use super::call::Call;
use super::kind::Kind;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How many different functions may lie behind one name: one for each loader in the process, or, for an
/// extension, for each platform. Each has a wrapper of its own.
pub const ROUTES: usize = 8;

/// Calls the function at an address with arguments as words.
pub type Invoke = unsafe fn(usize, &[u64]) -> u64;

pub struct Entry {
    pub name: &'static str,
    /// The place in the loader's dispatch table; extensions have none.
    pub slot: Option<usize>,
    pub parameters: &'static [(&'static str, Kind)],
    pub result: Kind,
    pub hook: Option<fn(&Call)>,
    /// Whether it puts a command in a queue.
    pub enqueues: bool,
    /// Whether it can neither change memory nor order commands.
    pub inert: bool,
    pub next: [AtomicUsize; ROUTES],
    pub wrappers: fn() -> [usize; ROUTES],
    pub invoke: Invoke,
    /// Where the stand-in's exported symbol leads.
    pub export: AtomicUsize,
    /// What tracing makes of the row, once it has met it.
    pub traced: std::sync::OnceLock<crate::old::trace::calls::Row>,
}

impl Entry {
    /// A wrapper that forwards to `next`, unless every route is taken.
    pub fn bind(&self, next: usize) -> Option<usize> {
        let wrappers = (self.wrappers)();
        if next == 0 || wrappers.contains(&next) {
            return Some(next);
        }
        let claim = |route: &AtomicUsize| {
            route.compare_exchange(0, next, Ordering::AcqRel, Ordering::Acquire)
        };
        self.next
            .iter()
            .position(|route| claim(route).is_ok() || route.load(Ordering::Acquire) == next)
            .map(|at| wrappers[at])
    }

    pub fn position(&self, kind: Kind) -> Option<usize> {
        self.parameters
            .iter()
            .position(|parameter| parameter.1 == kind)
    }
}

pub const fn starts_with(name: &str, prefix: &str) -> bool {
    let mut at = 0;
    while at < prefix.len() && at < name.len() && name.as_bytes()[at] == prefix.as_bytes()[at] {
        at += 1;
    }
    at == prefix.len()
}

macro_rules! entry_points {
    (
        core { $($slot:literal $core:ident $core_parameters:tt -> $core_result:ident $(=> $core_hook:path $(, $core_hot:ident)?)?;)* }
        extensions { $($extension:ident $parameters:tt -> $result:ident $(=> $hook:path $(, $hot:ident)?)?;)* }
    ) => {
        $(super::entry::entry_points!(@row Some($slot), $core $core_parameters -> $core_result $(, $core_hook $(, $core_hot)?)?);)*
        $(super::entry::entry_points!(@row None, $extension $parameters -> $result $(, $hook $(, $hot)?)?);)*
        $(super::entry::entry_points!(@export $core $core_parameters -> $core_result);)*

        pub static ENTRIES: &[&super::entry::Entry] = &[$(&$core::ENTRY,)* $(&$extension::ENTRY,)*];

        /// The core functions of the first loader, for the library's own calls, which no hook sees.
        #[allow(non_snake_case, dead_code, unused_unsafe, clippy::too_many_arguments, clippy::missing_safety_doc)]
        pub mod cl {
            $(super::super::entry::entry_points!(@direct $core $core_parameters -> $core_result);)*
        }
    };
    (@row $slot:expr, $name:ident($($parameter:ident: $kind:ident),*) -> $result:ident $(, $hook:path $(, $hot:ident)?)?) => {
        #[allow(non_snake_case, unused_variables, clippy::too_many_arguments)]
        pub mod $name {
            #[allow(unused_imports)]
            use super::*;
            use crate::old::entry::entry::{Entry, ROUTES, starts_with};
            use crate::old::entry::kind::{Kind, Register, c};
            use std::sync::atomic::AtomicUsize;

            pub type Function = unsafe extern "C" fn($(c::$kind),*) -> c::$result;
            const NAME: &str = stringify!($name);
            const ENQUEUES: bool = starts_with(NAME, "clEnqueue");
            const INERT: bool = starts_with(NAME, "clSetKernelArg")
                || starts_with(NAME, "clGetKernel")
                || starts_with(NAME, "clGetDevice")
                || starts_with(NAME, "clReleaseEvent")
                || starts_with(NAME, "clFlush");

            pub static ENTRY: Entry = Entry {
                name: NAME,
                slot: $slot,
                parameters: &[$((stringify!($parameter), Kind::$kind)),*],
                result: Kind::$result,
                hook: [$(Some($hook as fn(&crate::old::entry::call::Call)),)? None][0],
                enqueues: ENQUEUES,
                inert: INERT,
                next: [const { AtomicUsize::new(0) }; ROUTES],
                wrappers: || {
                    let all: [Function; ROUTES] =
                        [wrap::<0>, wrap::<1>, wrap::<2>, wrap::<3>, wrap::<4>, wrap::<5>, wrap::<6>, wrap::<7>];
                    all.map(|wrapper| wrapper as usize)
                },
                invoke,
                export: AtomicUsize::new(0),
                traced: std::sync::OnceLock::new(),
            };

            unsafe extern "C" fn wrap<const ROUTE: usize>($($parameter: c::$kind),*) -> c::$result {
                let words = [$($parameter.to_word()),*];
                // SAFETY: the words are the arguments of a call of this entry point.
                Register::from_word(unsafe { crate::old::entry::entry::entry_points!(@dispatch words $(, $hook $(, $hot)?)?) })
            }

            #[inline]
            pub unsafe fn invoke(function: usize, words: &[u64]) -> u64 {
                let &[$($parameter),*] = words else { unreachable!("a call has its row's parameters") };
                // SAFETY: the caller passes this entry point's address, and arguments that suit it.
                unsafe { std::mem::transmute::<usize, Function>(function)($(Register::from_word($parameter)),*).to_word() }
            }
        }
    };
    (@dispatch $words:ident $(, $hook:path)?) => {
        crate::old::entry::call::dispatch(&ENTRY, ROUTE, &$words)
    };
    (@dispatch $words:ident, $hook:path, hot) => {{
        const { assert!(ENQUEUES || INERT) };
        crate::old::entry::call::dispatch_hot(&ENTRY, ROUTE, $words, ENQUEUES, invoke, #[inline(always)] |call| $hook(call))
    }};
    (@export $name:ident($($parameter:ident: $kind:ident),*) -> $result:ident) => {
        #[unsafe(no_mangle)]
        #[allow(clippy::too_many_arguments)]
        unsafe extern "C" fn $name($($parameter: super::kind::c::$kind),*) -> super::kind::c::$result {
            use super::kind::Register;
            let words = [$($parameter.to_word()),*];
            // SAFETY: the address is this entry point's, and the arguments are the application's.
            Register::from_word(unsafe {
                match super::stand_in::target(&$name::ENTRY) {
                    0 => super::call::refusal(&$name::ENTRY, &words, opencl_sys::CL_INVALID_OPERATION),
                    function => $name::invoke(function, &words),
                }
            })
        }
    };
    (@direct $name:ident($($parameter:ident: $kind:ident),*) -> $result:ident) => {
        pub unsafe fn $name($($parameter: crate::old::entry::kind::c::$kind),*) -> crate::old::entry::kind::c::$result {
            use crate::old::entry::kind::Register;
            let (entry, words) = (&super::$name::ENTRY, [$($parameter.to_word()),*]);
            // SAFETY: the address is this entry point's, and the caller vouches for the arguments.
            Register::from_word(unsafe {
                match entry.next[0].load(std::sync::atomic::Ordering::Relaxed) {
                    0 => crate::old::entry::call::refusal(entry, &words, opencl_sys::CL_INVALID_OPERATION),
                    function => super::$name::invoke(function, &words),
                }
            })
        }
    };
}
pub(super) use entry_points;
