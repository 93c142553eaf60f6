//! The OpenCL API as we declare it, and one call of it on its way to the driver.
//!
//! [`table`] has a row for each entry point, which names each parameter, gives its [`Kind`], and
//! lists the call's [`Effect`]s. All else is made from the rows:
//!
//! - an [`EntryPoint`], which describes the row at run time;
//! - a struct in [`args`], through which a hook reads a [`Call`]'s arguments by name;
//! - a function in [`driver`], for calls of our own.
//!
//! Raw C is turned into typed values here. A [`Ref`] is an object that is alive, and a [`List`] or
//! an [`Out`] is a pointer with its length, so that code above needs no `unsafe` to read them.

mod call;
mod code;
mod effect;
mod entry_point;
#[cfg(test)]
pub mod fake;
mod guard;
mod handle;
pub mod kind;
mod lookups;
pub mod names;
mod operands;
mod pointers;
mod query;
mod routes;
mod rows;
mod table;
#[cfg(test)]
mod tests;
mod unknown_call;
mod word;

pub use call::{Argument, Call, Stage};
pub use code::Code;
pub use effect::Effect;
pub use entry_point::EntryPoint;
pub use guard::{guarded, on_panic};
pub use handle::{
    CommandBufferRef, ContextRef, DeviceRef, EventRef, Handle, KernelRef, MemRef, PlatformRef,
    ProgramRef, QueueRef, Ref, SamplerRef, object,
};
pub use kind::Kind;
pub use lookups::LookedUp;
pub use pointers::{List, Out, OutList, Properties, Text, address_of, place_for};
pub use routes::ROUTES;
pub use rows::{Args, ENTRIES, Id, RowArgs, args, driver, signature};
pub(crate) use table::entry_points;
pub use unknown_call::UnknownCall;
pub use word::{Value, Word};
