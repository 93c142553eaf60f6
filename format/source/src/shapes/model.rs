//! The shapes of a source's types, by their names.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

/// The place of a struct or a union in [`Shapes::records`].
pub type RecordIndex = usize;

/// The types that a source declares outside its functions.
#[derive(Debug, Default)]
pub struct Shapes {
    /// The shape of each name, such as `real` or `struct body`.
    pub named: HashMap<String, Shape>,
    pub records: Vec<Record>,
    /// The names of the types that kernels take or point to, other than C's own.
    pub of_kernels: BTreeSet<String>,
}

/// How a type is put together.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// A type without parts that the source tells of, such as a number. This holds the name that
    /// the typedefs lead back to, such as `float4` or `atomic_int`.
    Plain(Rc<str>),
    /// What has no size: `void`, a function, an image or a sampler.
    Sizeless,
    Record(RecordIndex),
    Array {
        element: Rc<Shape>,
        /// Whether its length is left out, or is written as 0 or 1. As a struct's last member, such
        /// an array may stand for any number of elements.
        may_be_open: bool,
    },
    Pointer {
        /// The address space that it points to, without underscores, if the declaration says.
        space: Option<&'static str>,
        target: Rc<Shape>,
    },
}

/// A struct or a union.
#[derive(Debug, Default)]
pub struct Record {
    /// The first typedef of it, or else its tag, as in `struct body`.
    pub name: Option<String>,
    pub is_union: bool,
    /// Whether it has a body, and so a size.
    pub is_complete: bool,
    /// Whether it may be only the head of its memory, as `{ int count; char data[1]; }` is. What
    /// follows it is then not more of its kind.
    pub ends_openly: bool,
    /// Its members, or `None` if they are not all understood, or do not describe all its memory.
    pub members: Option<Vec<Member>>,
}

/// A member of a struct or a union.
#[derive(Debug, PartialEq)]
pub struct Member {
    /// Its name, or `None` for an anonymous struct or union, whose members are its parent's.
    pub name: Option<String>,
    pub shape: Shape,
}

impl Shapes {
    /// Returns the shape of the type with this name. One that the source does not declare is the
    /// compiler's own.
    pub fn of(&self, name: &str) -> Shape {
        if let Some(shape) = self.named.get(name) {
            return shape.clone();
        }
        let is_image = ["image1d", "image2d", "image3d"]
            .iter()
            .any(|it| name.starts_with(it));
        let is_handle = matches!(name, "sampler_t" | "queue_t" | "event_t" | "clk_event_t");
        if name == "void" || is_handle || (is_image && name.ends_with("_t")) {
            return Shape::Sizeless;
        }
        Shape::Plain(name.into())
    }

    /// Returns whether `sizeof` can be applied to a type.
    pub fn has_size(&self, shape: &Shape) -> bool {
        match shape {
            Shape::Plain(_) | Shape::Pointer { .. } => true,
            Shape::Sizeless => false,
            Shape::Record(index) => self.records[*index].is_complete,
            Shape::Array { element, .. } => self.has_size(element),
        }
    }
}
