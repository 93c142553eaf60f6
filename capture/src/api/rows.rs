//! Turns the rows of the table into Rust items, each named after its entry point.
//!
//! For the row `46 clFlush(queue: Queue) -> Status [Inert];` these are:
//!
//! | item | is |
//! |---|---|
//! | `Id::clFlush` | the row's name as a value, and the way to its [`EntryPoint`] |
//! | `args::clFlush { queue }` | a call's typed arguments |
//! | `Args::clFlush(args::clFlush)` | the same, for a `match` among all rows |
//! | `signature::clFlush` | the type of the C function |
//! | `driver::clFlush(queue)` | a call of our own |

#![allow(non_camel_case_types, non_snake_case, reason = "OpenCL's names")]
#![allow(clippy::too_many_arguments, reason = "OpenCL's signatures")]

use super::effect::Effect;
use super::entry_point::{EntryPoint, MAX_PARAMETERS, Parameter};
use super::kind::{Kind, c, value};
use super::routes::Routes;
use super::table::entry_points;
use super::word::{Value, Word};
use std::marker::PhantomData;

/// The typed arguments of one entry point: a struct of [`args`].
pub trait RowArgs: Copy {
    const ID: Id;
    /// An array with a word for each parameter.
    type Words: AsRef<[u64]>;

    /// # Safety
    /// `words` are the arguments of a call of this entry point that outlasts the result.
    unsafe fn from_words(words: &[u64]) -> Self;

    fn to_words(self) -> Self::Words;

    /// Calls a function with the arguments in `words`, and returns its result as a word.
    ///
    /// # Safety
    /// `function` implements this entry point, and `words` are arguments that suit it.
    unsafe fn invoke(function: usize, words: &[u64]) -> u64;
}

/// Expands to its first argument, or, where that is left out, to its second.
macro_rules! given_or {
    (, $default:expr) => {
        $default
    };
    ($given:expr, $default:expr) => {
        $given
    };
}

/// Expands to the number of its arguments.
macro_rules! count {
    ($($item:ident)*) => {
        <[&str]>::len(&[$(stringify!($item)),*])
    };
}

macro_rules! declare {
    ($(
        $($slot:literal)? $name:ident($($parameter:ident: $kind:ident $([$length:ident])?),*)
            -> $result:ident $([$($effect:ident),*])? $(=> $recorded:ident)? $(, $hot:ident)?;
    )*) => {
        /// The name of an entry point.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Id {
            $($name,)*
        }

        const IDS: &[Id] = &[$(Id::$name,)*];

        /// Every entry point, in the table's order.
        pub static ENTRIES: [EntryPoint; IDS.len()] = [$({
            #[allow(dead_code, reason = "only the parameters that count others are looked up")]
            enum Position {
                $($parameter,)*
            }
            assert!(count!($($parameter)*) <= MAX_PARAMETERS);
            static ROUTES: Routes = Routes::new();
            EntryPoint {
                index: Id::$name as u16,
                name: stringify!($name),
                slot: given_or!($(Some($slot))?, None),
                parameters: &[$(Parameter {
                    name: stringify!($parameter),
                    kind: Kind::$kind,
                    counted_by: given_or!($(Some(Position::$length as usize))?, None),
                }),*],
                result: Kind::$result,
                recorded_command: given_or!($(Some(&ENTRIES[Id::$recorded as usize]))?, None),
                routes: &ROUTES,
                effects: 0 $($(| 1 << Effect::$effect as u32)*)?,
                kinds: 0 $(| 1 << Kind::$kind as u32)*,
                invoke: <args::$name as RowArgs>::invoke,
            }
        }),*];

        /// The typed arguments of a call of any entry point.
        #[allow(dead_code, reason = "most entry points have no hook")]
        #[derive(Clone, Copy)]
        pub enum Args<'a> {
            $($name(args::$name<'a>),)*
        }

        impl Args<'_> {
            /// # Safety
            /// `words` are the arguments of a call of `id` that outlasts the result.
            pub unsafe fn from_words(id: Id, words: &[u64]) -> Self {
                match id {
                    // SAFETY: as the caller promises.
                    $(Id::$name => Args::$name(unsafe { RowArgs::from_words(words) }),)*
                }
            }
        }

        /// The typed arguments of each entry point.
        pub mod args {
            use crate::api::rows::*;

            $(
                #[derive(Clone, Copy)]
                pub struct $name<'a> {
                    $(pub $parameter: value::$kind<'a>,)*
                    pub call: PhantomData<&'a ()>,
                }

                impl RowArgs for $name<'_> {
                    const ID: Id = Id::$name;
                    type Words = [u64; count!($($parameter)*)];

                    #[inline(always)]
                    unsafe fn from_words(words: &[u64]) -> Self {
                        let &[$($parameter),*] = words else { wrong_number_of_arguments() };
                        Self {
                            // SAFETY: as the caller promises.
                            $($parameter: unsafe {
                                Value::from_raw($parameter, given_or!($($length)?, 0))
                            },)*
                            call: PhantomData,
                        }
                    }

                    #[inline(always)]
                    fn to_words(self) -> Self::Words {
                        [$(self.$parameter.to_raw()),*]
                    }

                    #[inline(always)]
                    unsafe fn invoke(function: usize, words: &[u64]) -> u64 {
                        let &[$($parameter),*] = words else { wrong_number_of_arguments() };
                        // SAFETY: as the caller promises.
                        unsafe {
                            let function = std::mem::transmute::<usize, signature::$name>(function);
                            function($(Word::from_word($parameter)),*).to_word()
                        }
                    }
                }
            )*
        }

        /// The type of each entry point's C function.
        pub mod signature {
            use crate::api::kind::c;

            $(pub type $name = unsafe extern "system" fn($(c::$kind),*) -> c::$result;)*
        }

        /// Our own calls. They go to the first loader's functions, and no hook sees them.
        ///
        /// # Safety
        /// Each has the requirements of the OpenCL function of its name.
        #[allow(dead_code, reason = "we call few of the functions ourselves")]
        pub mod driver {
            use crate::api::rows::{Id, Word, c};

            $(
                #[inline]
                pub unsafe fn $name($($parameter: c::$kind),*) -> c::$result {
                    let words = [$($parameter.to_word()),*];
                    // SAFETY: as the caller promises.
                    Word::from_word(unsafe { Id::$name.entry().call_driver(&words) })
                }
            )*
        }
    };
}

entry_points!(declare);

#[cold]
fn wrong_number_of_arguments() -> ! {
    unreachable!("a call has a word for each parameter of its row")
}

impl Id {
    #[inline(always)]
    pub fn entry(self) -> &'static EntryPoint {
        &ENTRIES[self as usize]
    }
}

impl EntryPoint {
    #[inline]
    pub fn id(&self) -> Id {
        IDS[usize::from(self.index)]
    }
}
