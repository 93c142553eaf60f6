//! The types of OpenCL C, as far as they tell pointers from numbers and give an element's size.

use std::sync::Arc;

/// Larger and negative numbers are not followed. Below this, all integer types of 32 bits and more
/// agree on every result.
pub const LARGEST_NUMBER: u64 = i32::MAX as u64;

/// The scalar types that have vectors, with their bytes and whether they are integers.
const SCALARS: [(&str, u64, bool); 11] = [
    ("char", 1, true),
    ("uchar", 1, true),
    ("short", 2, true),
    ("ushort", 2, true),
    ("int", 4, true),
    ("uint", 4, true),
    ("long", 8, true),
    ("ulong", 8, true),
    ("half", 2, false),
    ("float", 4, false),
    ("double", 8, false),
];
/// The integers that are as wide as an address of the device.
const ADDRESS_SIZED: [&str; 4] = ["size_t", "ptrdiff_t", "intptr_t", "uintptr_t"];
const OPAQUE: [&str; 6] = [
    "sampler_t",
    "event_t",
    "queue_t",
    "clk_event_t",
    "reserve_id_t",
    "cl_mem_fence_flags",
];
/// How the names of the atomic types end, if not with that of a scalar.
const ATOMIC_FLAG: &str = "flag";

/// The type of a variable, or of what a pointer points to.
#[derive(Clone, Debug, PartialEq)]
pub enum Type {
    Void,
    /// An integer that holds every number up to `largest`.
    Integer {
        bytes: Option<u64>,
        largest: u64,
    },
    /// A floating-point number or a vector.
    Plain {
        bytes: u64,
    },
    Pointer(Arc<Type>),
    Image,
    /// An array, whose name stands for its address.
    Array,
    /// A struct, or anything else.
    Opaque,
}

impl Type {
    /// Returns the type that one word of the language names.
    pub fn named(word: &str) -> Option<Type> {
        let integer = |largest| Type::Integer {
            bytes: None,
            largest,
        };
        let atomic = word.strip_prefix("atomic_");
        Some(match word {
            "void" => Type::Void,
            "bool" => integer(1),
            _ if ADDRESS_SIZED.contains(&word) => integer(LARGEST_NUMBER),
            _ if word.starts_with("image") && word.ends_with("_t") => Type::Image,
            _ if OPAQUE.contains(&word) => Type::Opaque,
            _ if atomic.is_some_and(|it| it == ATOMIC_FLAG || numeric(it).is_some()) => {
                Type::Opaque
            }
            _ => numeric(word)?,
        })
    }

    /// Returns its size, if that is known.
    pub fn bytes(&self) -> Option<u64> {
        match *self {
            Type::Integer { bytes, .. } => bytes,
            Type::Plain { bytes } => Some(bytes),
            _ => None,
        }
    }
}

/// Returns the scalar or the vector of a name.
fn numeric(word: &str) -> Option<Type> {
    let scalar = word.trim_end_matches(|c: char| c.is_ascii_digit());
    let &(_, bytes, is_integer) = SCALARS.iter().find(|row| row.0 == scalar)?;
    let lanes = match &word[scalar.len()..] {
        "" if is_integer => {
            let largest_signed = u64::MAX >> (u64::BITS as u64 - 8 * bytes + 1);
            return Some(Type::Integer {
                bytes: Some(bytes),
                largest: largest_signed.min(LARGEST_NUMBER),
            });
        }
        "" => 1,
        "2" => 2,
        "3" | "4" => 4,
        "8" => 8,
        "16" => 16,
        _ => return None,
    };
    Some(Type::Plain {
        bytes: bytes * lanes,
    })
}
