//! The types of a program's parameters, as the compiler of one device laid them out.
//!
//! [`Types`] is the table that a bundle stores, and a [`Builder`] makes one. Everything else works
//! with a [`DataType`], which is one type of a table, and with the [`Leaf`]s that it consists of.

mod builder;
mod data_type;
mod leaves;
mod table;

pub use builder::Builder;
pub use data_type::{DataType, Kind, Member};
pub use leaves::{Leaf, LeafKind, Repeat, Step};
pub use table::{AddressSpace, Field, Form, Parameter, Type, TypeIndex, Types};
