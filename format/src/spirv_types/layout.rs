//! Where the parts of a module's types lie.
//!
//! OpenCL's environment for SPIR-V fixes that for every driver. A number is aligned to its size, a
//! 3-vector as a 4-vector, and a struct as its most aligned member, unless it is `CPacked`. A type
//! that those rules do not cover has no layout: `bool`, an image, or whatever holds one.
//!
//! LLVM spells some padding out as an array of bytes. Nothing tells that from a member, so it is one.

use crate::element::{Element, Scalar};
use crate::limits::{ALLOCATION_BYTES, TYPE_DEPTH, TYPE_LEAVES};
use crate::types::AddressSpace;
use std::collections::HashMap;

/// What names a type or a value within a module.
pub(super) type Id = u32;

/// The most scalars in a type that is taken apart.
const MAX_PIECES: u64 = 4096;

/// A type whose size is known. That is never 0.
pub(super) struct Layout {
    pub size: u64,
    pub alignment: u64,
    pub shape: Shape,
    pub has_pointer: bool,
    /// How many types lie within each other.
    depth: usize,
    /// How many parts have no parts of their own. An array's element counts once.
    leaves: u64,
    /// How many scalars and pointers it holds.
    pieces: u64,
}

/// What a type is made of.
pub(super) enum Shape {
    Number(Element),
    Array {
        element: Id,
        length: u64,
    },
    /// A struct, with the offset and the type of each member.
    Struct {
        members: Vec<(u64, Id)>,
        may_be_union: bool,
    },
    Pointer {
        space: AddressSpace,
        target: Option<Id>,
    },
}

/// What some bytes of memory are taken for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Content {
    Number(Scalar),
    Pointer,
    /// This many bytes, which may be anything.
    Bytes(u64),
}

/// The layouts of a module's types.
#[derive(Default)]
pub(super) struct Layouts {
    /// The size of an address, if the module states one.
    pub pointer_size: Option<u64>,
    by_id: HashMap<Id, Layout>,
}

impl Layout {
    fn of_leaf(size: u64, pieces: u64, shape: Shape) -> Layout {
        Layout {
            size,
            alignment: size,
            has_pointer: matches!(shape, Shape::Pointer { .. }),
            shape,
            depth: 1,
            leaves: 1,
            pieces,
        }
    }

    /// Returns the scalar or vector that it is, if it is one.
    pub fn element(&self) -> Option<Element> {
        match self.shape {
            Shape::Number(element) => Some(element),
            _ => None,
        }
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.shape, Shape::Pointer { .. })
    }
}

impl Layouts {
    pub fn get(&self, id: Id) -> Option<&Layout> {
        self.by_id.get(&id)
    }

    /// Adds a layout within the limits of a table. Only a pointer can be declared twice, so no type
    /// comes to contain itself.
    pub fn add(&mut self, id: Id, layout: Layout) {
        let is_free = self
            .get(id)
            .is_none_or(|known| known.is_pointer() && layout.is_pointer());
        let is_within_limits = (1..=ALLOCATION_BYTES).contains(&layout.size)
            && layout.depth <= TYPE_DEPTH
            && layout.leaves <= TYPE_LEAVES;
        if is_free && is_within_limits {
            self.by_id.insert(id, layout);
        }
    }

    pub fn number(scalar: Scalar, lanes: u32) -> Option<Layout> {
        let is_this = |it: &Element| it.scalar == scalar && u32::from(it.lanes) == lanes;
        let element = Element::all().find(is_this)?;
        let size = element.size() as u64;
        let pieces = size / scalar.size() as u64;
        Some(Layout::of_leaf(size, pieces, Shape::Number(element)))
    }

    pub fn pointer(&self, space: AddressSpace, target: Option<Id>) -> Option<Layout> {
        let shape = Shape::Pointer { space, target };
        Some(Layout::of_leaf(self.pointer_size?, 1, shape))
    }

    pub fn array(&self, element: Id, length: u64) -> Option<Layout> {
        let each = self.get(element)?;
        Some(Layout {
            size: each.size.checked_mul(length)?,
            shape: Shape::Array { element, length },
            depth: each.depth + 1,
            pieces: each.pieces.saturating_mul(length),
            ..*each
        })
    }

    /// Lays out a struct of members of these types. `name` is what the compiler called it.
    pub fn structure(&self, types: &[Id], is_packed: bool, name: Option<&str>) -> Option<Layout> {
        let parts: Vec<&Layout> = types
            .iter()
            .map(|&it| self.get(it))
            .collect::<Option<_>>()?;
        let alignment_of = |part: &Layout| if is_packed { 1 } else { part.alignment };
        let mut members = Vec::new();
        let mut end = 0_u64;
        for (part, &id) in parts.iter().zip(types) {
            let offset = end.next_multiple_of(alignment_of(part));
            members.push((offset, id));
            end = offset + part.size;
        }

        let alignment = parts.iter().map(|part| alignment_of(part)).max()?;
        Some(Layout {
            size: end.next_multiple_of(alignment),
            alignment,
            shape: Shape::Struct {
                members,
                may_be_union: self.may_be_union(types, name),
            },
            has_pointer: parts.iter().any(|part| part.has_pointer),
            depth: parts.iter().map(|part| part.depth).max()? + 1,
            leaves: parts.iter().map(|part| part.leaves).sum(),
            pieces: parts.iter().map(|part| part.pieces).sum(),
        })
    }

    /// SPIR-V has no unions. LLVM gives one as a struct of one of its members, followed by bytes if
    /// another is larger, and only the name tells that from a struct.
    fn may_be_union(&self, members: &[Id], name: Option<&str>) -> bool {
        match (name, members) {
            (Some(name), _) if name.starts_with("struct.") || name.starts_with("class.") => false,
            (Some(name), _) if name.starts_with("union.") => true,
            (_, [_]) => true,
            (_, &[_, last]) => self.is_bytes(last),
            _ => false,
        }
    }

    /// Returns whether a type is a byte, or an array of them.
    fn is_bytes(&self, id: Id) -> bool {
        match self.get(id).map(|layout| &layout.shape) {
            Some(Shape::Number(element)) => element.size() == 1,
            Some(&Shape::Array { element, .. }) => self.is_bytes(element),
            _ => false,
        }
    }

    /// Returns whether a type says what the memory behind a pointer to it holds.
    ///
    /// Bytes are what a compiler declares when it knows nothing. A struct that ends in an array of
    /// one is by custom a header, which is followed by more of that array and not by more structs.
    pub fn describes_memory(&self, id: Id) -> bool {
        let shape_of = |id| self.get(id).map(|layout| &layout.shape);
        match shape_of(id) {
            Some(Shape::Struct { members, .. }) if let [_, .., (_, last)] = members[..] => {
                !matches!(shape_of(last), Some(Shape::Array { length: 1, .. }))
            }
            Some(_) => !self.is_bytes(id),
            None => false,
        }
    }

    /// Returns the type that a pointer type is declared to lead to.
    pub fn target_of(&self, pointer: Id) -> Option<Id> {
        match self.get(pointer)?.shape {
            Shape::Pointer { target, .. } => target,
            _ => None,
        }
    }

    pub fn size_of(&self, content: Content) -> u64 {
        match content {
            Content::Number(scalar) => scalar.size() as u64,
            Content::Pointer => self.pointer_size.unwrap_or(1),
            Content::Bytes(size) => size,
        }
    }

    /// Returns each scalar, pointer and union in a type with its offset, in order. A type that has
    /// very many is bytes as a whole. A 3-vector has four.
    pub fn pieces(&self, id: Id) -> Vec<(u64, Content)> {
        let mut pieces = Vec::new();
        self.add_pieces(id, 0, &mut pieces);
        pieces
    }

    fn add_pieces(&self, id: Id, start: u64, pieces: &mut Vec<(u64, Content)>) {
        let Some(layout) = self.get(id) else {
            return;
        };
        match layout.shape {
            _ if layout.pieces > MAX_PIECES => pieces.push((start, Content::Bytes(layout.size))),
            Shape::Struct {
                may_be_union: true, ..
            } => pieces.push((start, Content::Bytes(layout.size))),
            Shape::Pointer { .. } => pieces.push((start, Content::Pointer)),
            Shape::Number(Element { scalar, .. }) => {
                let offsets = (start..start + layout.size).step_by(scalar.size());
                pieces.extend(offsets.map(|offset| (offset, Content::Number(scalar))));
            }
            Shape::Array { element, length } => {
                for index in 0..length {
                    self.add_pieces(element, start + index * (layout.size / length), pieces);
                }
            }
            Shape::Struct { ref members, .. } => {
                for &(offset, member) in members {
                    self.add_pieces(member, start + offset, pieces);
                }
            }
        }
    }
}
