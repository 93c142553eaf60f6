//! A type as a flat list of the numbers, pointers and unknown bytes in it.
//!
//! Whoever compares, counts or prints values goes by these leaves. **A byte that lies in no leaf is
//! padding.** The members of a union each have their own leaves, so those overlap.

use super::data_type::{DataType, Kind};
use crate::element::Element;
use std::collections::HashSet;
use std::fmt::Write;

/// A part of a type that has no parts of its own. Within an array it is one leaf, which repeats.
#[derive(Clone, Debug, PartialEq)]
pub struct Leaf {
    /// The way to it from the whole type, which is empty if that is the leaf.
    pub path: Vec<Step>,
    /// Where its first occurrence starts in the whole type, in bytes.
    pub offset: u64,
    /// The bytes in one occurrence, with the fourth lane of a 3-vector. It is never 0.
    pub size: u64,
    /// What it holds.
    pub kind: LeafKind,
    /// Whether it lies within a union, whose bytes may hold another member.
    pub is_in_union: bool,
}

/// One step from a type into a part of it.
#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    /// To the member of this name.
    Member(String),
    /// To each element of an array.
    Each(Repeat),
}

/// The elements of an array.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Repeat {
    /// How many there are, which is never 0.
    pub count: u64,
    /// The bytes from one to the next.
    pub stride: u64,
}

/// What a [`Leaf`] holds.
#[derive(Clone, Debug, PartialEq)]
pub enum LeafKind {
    /// A scalar or a vector.
    Number(Element),
    /// An address, with the type of the elements that it leads to if that is known.
    Pointer(Option<DataType>),
    /// Bytes of which nothing is known.
    Opaque,
}

impl DataType {
    /// Returns its leaves, in the order of their declarations. There are at most
    /// [`TYPE_LEAVES`](crate::limits::TYPE_LEAVES).
    pub fn leaves(&self) -> Vec<Leaf> {
        let mut walk = Walk::default();
        walk.visit(self, 0, false);
        walk.leaves
    }

    /// Returns whether two types differ at most in their names and those of their members. The same
    /// must hold for what their pointers lead to.
    pub fn has_layout_of(&self, other: &DataType) -> bool {
        let mut to_compare = vec![(self.clone(), other.clone())];
        let mut seen = HashSet::new();
        while let Some((own, other)) = to_compare.pop() {
            if !seen.insert((own.table_and_index().1, other.table_and_index().1)) {
                continue;
            }
            let (own_leaves, other_leaves) = (own.leaves(), other.leaves());
            if own.size() != other.size() || own_leaves.len() != other_leaves.len() {
                return false;
            }
            for (own, other) in own_leaves.into_iter().zip(other_leaves) {
                if !own.has_place_of(&other) {
                    return false;
                }
                match (own.kind, other.kind) {
                    (LeafKind::Pointer(Some(own)), LeafKind::Pointer(Some(other))) => {
                        to_compare.push((own, other));
                    }
                    (own, other) if own == other => {}
                    _ => return false,
                }
            }
        }
        true
    }
}

impl Leaf {
    /// Returns the arrays that it lies in, the outermost first.
    pub fn repeats(&self) -> impl DoubleEndedIterator<Item = Repeat> {
        self.path.iter().filter_map(|step| match step {
            Step::Member(_) => None,
            Step::Each(repeat) => Some(*repeat),
        })
    }

    fn has_place_of(&self, other: &Leaf) -> bool {
        (self.offset, self.size) == (other.offset, other.size) && self.repeats().eq(other.repeats())
    }

    /// Returns how often it occurs in the whole type.
    pub fn occurrences(&self) -> u64 {
        self.repeats().map(|repeat| repeat.count).product()
    }

    /// Returns where an occurrence starts in the whole type. They count from 0, in memory's order.
    pub fn offset_of(&self, occurrence: u64) -> u64 {
        let mut offset = self.offset;
        let mut rest = occurrence;
        for repeat in self.repeats().rev() {
            offset += rest % repeat.count * repeat.stride;
            rest /= repeat.count;
        }
        offset
    }

    /// Returns what follows the name of the whole to name every occurrence: `.cells[].mass`.
    pub fn label(&self) -> String {
        let text_of = |step: &Step| match step {
            Step::Member(name) => format!(".{name}"),
            Step::Each(_) => "[]".into(),
        };
        self.path.iter().map(text_of).collect()
    }

    /// Returns what follows the name of the whole to name one occurrence: `.cells[2].mass`.
    pub fn label_of(&self, occurrence: u64) -> String {
        let mut label = String::new();
        let mut per_element = self.occurrences();
        for step in &self.path {
            let _ = match step {
                Step::Member(name) => write!(label, ".{name}"),
                Step::Each(Repeat { count, .. }) => {
                    per_element /= count;
                    write!(label, "[{}]", occurrence / per_element % count)
                }
            };
        }
        label
    }
}

/// A walk through the parts of a type.
#[derive(Default)]
struct Walk {
    /// The way to the part that is being visited.
    path: Vec<Step>,
    leaves: Vec<Leaf>,
}

impl Walk {
    fn visit(&mut self, part: &DataType, offset: u64, is_in_union: bool) {
        if part.size() == 0 {
            return;
        }
        let kind = part.kind();
        let is_union = matches!(kind, Kind::Union(_));
        let kind = match kind {
            Kind::Number(element) => LeafKind::Number(element),
            Kind::Pointer { target, .. } => LeafKind::Pointer(target),
            Kind::Opaque => LeafKind::Opaque,
            Kind::Array { element, length } => {
                self.path.push(Step::Each(Repeat {
                    count: length,
                    stride: element.size(),
                }));
                self.visit(&element, offset, is_in_union);
                self.path.pop();
                return;
            }
            Kind::Struct(members) | Kind::Union(members) => {
                for member in members {
                    self.path.push(Step::Member(member.name));
                    let start = offset + member.offset;
                    self.visit(&member.of_type, start, is_in_union || is_union);
                    self.path.pop();
                }
                return;
            }
        };
        self.leaves.push(Leaf {
            path: self.path.clone(),
            offset,
            size: part.size(),
            kind,
            is_in_union,
        });
    }
}

#[cfg(test)]
mod tests {
    use crate::sample_types::{array, number, structure};

    #[test]
    fn a_leaf_in_nested_arrays_is_named_and_placed_for_each_occurrence() {
        // struct { char tag; struct { int id; float v[3]; } cells[2]; }
        let cell = structure(
            "Cell",
            16,
            [
                ("id", 0, number("int")),
                ("v", 4, array(number("float"), 3)),
            ],
        );
        let whole = structure(
            "Grid",
            36,
            [("tag", 0, number("char")), ("cells", 4, array(cell, 2))],
        );

        let leaves = whole.leaves();
        let labels: Vec<String> = leaves.iter().map(|leaf| leaf.label()).collect();
        assert_eq!(labels, [".tag", ".cells[].id", ".cells[].v[]"]);
        assert_eq!(leaves[2].occurrences(), 6);
        assert_eq!(leaves[2].label_of(4), ".cells[1].v[1]");
        assert_eq!(leaves[2].offset_of(4), 4 + 16 + 4 + 4);
    }
}
