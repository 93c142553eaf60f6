//! The arguments of a launch.

use crate::image::ImageShape;
use crate::memory::{Allocation, View};
use bincode::{Decode, Encode};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// One argument of a kernel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
pub struct Argument {
    /// The parameter's name, if the application's own build kept argument information.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The parameter's type, on the same condition.
    #[serde(default, rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_name: Option<String>,
    /// What the application set it to.
    #[serde(flatten)]
    pub value: Value,
    /// The object that it was set to, if that is recorded and is not its allocation's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub view: Option<View>,
}

impl From<Value> for Argument {
    fn from(value: Value) -> Self {
        Argument {
            name: None,
            type_name: None,
            value,
            view: None,
        }
    }
}

/// What an argument was set to.
///
/// An argument that leads to memory names a place in one of the launch's allocations, so arguments
/// that overlapped in the application overlap in a replay too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Encode, Decode)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Value {
    /// A scalar, vector or struct that is passed by value.
    Bytes {
        /// The value, as it lay in the application's memory.
        #[serde(with = "hex")]
        bytes: Vec<u8>,
    },
    /// Local memory.
    Local {
        /// The bytes that each work-group gets.
        size: u64,
    },
    /// A NULL buffer. Eight bytes of local memory are set by the same call, and replay the same.
    Null,
    /// A buffer or a sub-buffer.
    Buffer {
        /// The index of its allocation.
        allocation: usize,
        /// Where it starts in the allocation.
        offset: u64,
        /// Its size in bytes.
        size: u64,
    },
    /// An SVM, USM or device address. The kernel can reach the whole allocation from it.
    Pointer {
        /// The index of its allocation.
        allocation: usize,
        /// Where it points in the allocation.
        offset: u64,
    },
    /// An image, which is an allocation of its own or lies in a buffer.
    Image {
        /// The index of its allocation.
        allocation: usize,
        /// Where its first row starts in the allocation.
        offset: u64,
        /// The distance from the start of one row to the start of the next.
        row_pitch: u64,
        /// Its kind, format and size.
        shape: ImageShape,
    },
    /// A sampler.
    Sampler {
        /// Whether coordinates run from 0 to 1.
        normalized: bool,
        /// The `cl_addressing_mode`.
        addressing: u32,
        /// The `cl_filter_mode`.
        filter: u32,
    },
    /// A value that could not be recorded. The launch's gaps say why.
    Missing,
}

impl Value {
    /// Returns the index of the allocation that the argument leads to, and the bytes of it that the
    /// kernel may use.
    ///
    /// The sums saturate, since this is also asked of launches that have not been validated yet.
    pub fn memory_range(&self, allocations: &[Allocation]) -> Option<(usize, Range<u64>)> {
        match *self {
            Value::Buffer {
                allocation,
                offset,
                size,
            } => Some((allocation, offset..offset.saturating_add(size))),
            Value::Pointer { allocation, .. } => {
                Some((allocation, 0..allocations.get(allocation)?.size))
            }
            Value::Image {
                allocation,
                offset,
                row_pitch,
                ref shape,
            } => {
                let last_row_start = row_pitch.saturating_mul(shape.rows().saturating_sub(1));
                let size = last_row_start.saturating_add(shape.row_bytes());
                Some((allocation, offset..offset.saturating_add(size)))
            }
            Value::Bytes { .. }
            | Value::Local { .. }
            | Value::Null
            | Value::Sampler { .. }
            | Value::Missing => None,
        }
    }
}
