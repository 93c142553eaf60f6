//! What code does with pointers, in a few kinds of operation.
//!
//! Their order says nothing, and all the calls of a function share its values.

use super::layout::{Content, Id};
use super::offset::Offset;

/// One thing that code does. A pointer may be a value by itself, an integer, or part of a struct.
#[derive(Clone, Copy)]
pub(super) enum Operation {
    /// A value is the address of a new private variable.
    Declare(Id),
    /// `to` may be `from`, with the pointers in it moved on `by` some bytes.
    Copy {
        to: Id,
        from: Id,
        by: Offset,
    },
    /// `to` is computed from `from`, and may lead anywhere in the same memory.
    Derive {
        to: Id,
        from: Id,
    },
    /// `to` is the part of `from` at an offset.
    Extract {
        to: Id,
        from: Id,
        at: Offset,
    },
    /// `from` is the part of `to` at an offset.
    Insert {
        to: Id,
        from: Id,
        at: Offset,
    },
    Load {
        to: Id,
        pointer: Id,
    },
    Store {
        from: Id,
        pointer: Id,
    },
    /// Bytes are copied between the memory behind two pointers.
    CopyMemory {
        to: Id,
        from: Id,
        size: u64,
    },
    /// The memory at an offset from a pointer is read or written.
    Access {
        pointer: Id,
        at: Offset,
        content: Content,
    },
    /// The memory at an offset from a pointer is indexed as a type.
    View {
        pointer: Id,
        at: Offset,
        of_type: Id,
    },
    /// The pointers in a value go where they cannot be followed.
    Escape(Id),
}
