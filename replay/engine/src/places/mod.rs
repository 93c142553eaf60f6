//! What lies where in a launch's memory, and the names by which a user reaches it.
//!
//! A [`MemoryMap`] divides the memory into [`Area`]s, one for each argument and for what no
//! argument sees, and those into [`Part`]s of one type each. A type comes from the kernel's
//! parameter, from a pointer that leads there, or from the user, who gives a [`StatedType`].
//!
//! A [`Place`] is a text such as `bodies[3-9].mass`. `--type`, a rule's `argument` and
//! `show --print` all take one, and [`MemoryMap::select`] finds what it names.

mod area;
mod error;
mod extents;
mod inputs;
mod map;
mod members;
mod pointers;
mod resolve;
mod retype;
mod scope;
mod selected;
mod stated;
mod syntax;
mod typing;

pub use area::{Area, Part};
pub use error::PlaceError;
pub use map::MemoryMap;
pub(crate) use resolve::LastPointer;
pub(crate) use scope::Excess;
pub use selected::{Home, Item, Selected, field_name};
pub(crate) use selected::{Hop, lane_name};
pub use stated::StatedType;
pub(crate) use stated::tables_of;
pub use syntax::Place;
pub(crate) use syntax::argument_named;
pub use typing::Padding;
pub(crate) use typing::{Typing, is_element};
