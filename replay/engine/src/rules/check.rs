//! How one argument is compared, once all the rules have been applied to it.

use super::rule::{Ignored, Rule};
use super::tolerance::Tolerance;
use crate::places::{Padding, Typing, is_element};
use clreplay_format::element::Element;
use clreplay_format::launch::Value;
use clreplay_format::select::Numbers;
use clreplay_format::signature::Parameter;
use clreplay_format::types::DataType;

/// How one argument is compared.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Check {
    /// What reports call the argument.
    pub name: String,
    /// The scalar or vector that its elements are counted in. Without one, they are bytes.
    pub element: Option<Element>,
    /// The type that it holds, which may tell more than `element`.
    pub data_type: Option<DataType>,
    /// Whether the user gave that type.
    pub is_type_stated: bool,
    /// How far its values may be from the expected ones.
    pub tolerance: Tolerance,
    /// The numbers of the elements that may hold anything.
    pub ignore: Vec<Numbers>,
    /// What becomes of the padding in its elements.
    pub padding: Padding,
    /// Whether each element is one word that holds all the channels of a pixel.
    pub has_packed_channels: bool,
}

impl Check {
    /// Returns the check for memory of unknown type, whose bytes must all match.
    pub fn of_bytes(name: String) -> Check {
        Check {
            name,
            ..Check::default()
        }
    }

    /// Returns the check for an argument, before any rule but that for its type.
    pub(super) fn of_argument(
        index: usize,
        value: &Value,
        parameter: &Parameter,
        stated: Option<DataType>,
    ) -> Check {
        let typing = Typing::of(value, parameter, stated);
        let is_packed_image = matches!(value, Value::Image { shape, .. } if shape.packs_channels());
        Check {
            has_packed_channels: is_packed_image && !typing.is_stated,
            ..Check::of_type(parameter.label(index), typing)
        }
    }

    /// Returns the check for memory of a type, whose values must all match.
    pub(super) fn of_type(name: String, typing: Typing) -> Check {
        Check {
            element: typing.element,
            data_type: typing.data_type,
            is_type_stated: typing.is_stated,
            padding: typing.padding,
            ..Check::of_bytes(name)
        }
    }

    pub(super) fn typing(&self) -> Typing {
        Typing {
            element: self.element,
            data_type: self.data_type.clone(),
            padding: self.padding,
            is_stated: self.is_type_stated,
        }
    }

    /// Takes the tolerance, and what is ignored, from the rules that are about all of its memory.
    pub(super) fn follow<'a>(&mut self, rules: impl Iterator<Item = &'a Rule>) {
        let mut tolerance = self.tolerance;
        for rule in rules {
            tolerance = tolerance.overridden_by(rule.tolerance);
            match &rule.ignore {
                Some(Ignored::Elements(elements)) => self.ignore.push(elements.clone()),
                Some(Ignored::Nothing) => self.ignore.clear(),
                None => {}
            }
        }
        self.tolerance = self.reaching(tolerance);
    }

    /// Returns those of some limits that reach its elements.
    pub(crate) fn reaching(&self, tolerance: Tolerance) -> Tolerance {
        // Bytes of unknown type are compared as integers, but may be parts of anything.
        if !self.holds_numbers() {
            return Tolerance::default();
        }
        Tolerance {
            // In such a pixel, an error of 1 in one channel is an error of thousands in the word.
            int_abs: tolerance.int_abs.filter(|_| !self.has_packed_channels),
            ..tolerance
        }
    }

    /// Returns whether its elements are known to be the numbers that they are counted as. SPIR-V
    /// declares any memory as `uchar`.
    pub(crate) fn holds_numbers(&self) -> bool {
        let known = self.data_type.as_ref();
        known.is_some_and(|known| is_element(known, self.element))
    }

    /// Returns the element with just the lanes that must match. Its size is that of the element.
    pub fn compared_element(&self) -> Element {
        let element = self.element.unwrap_or(Element::BYTE);
        if self.padding == Padding::Compared && has_padding(element) {
            return Element {
                lanes: element.lanes + 1,
                ..element
            };
        }
        element
    }

    /// Returns the size of an element in bytes, with its padding.
    pub fn element_size(&self) -> usize {
        self.compared_element().size()
    }

    /// Returns whether the elements are floats, or vectors of floats.
    pub(crate) fn holds_floats(&self) -> bool {
        self.element.is_some_and(|it| it.scalar.is_float())
    }

    /// Returns whether the element with this number may hold anything.
    pub fn ignores(&self, index: u64) -> bool {
        self.ignore.iter().any(|numbers| numbers.contains(index))
    }

    /// Returns whether every bit must match, so that comparing bytes gives the same verdict.
    pub(crate) fn is_bitwise(&self) -> bool {
        self.tolerance.is_exact() && self.ignore.is_empty() && !has_padding(self.compared_element())
    }
}

/// Returns whether an element takes more room than its lanes do.
fn has_padding(element: Element) -> bool {
    element.size() > element.scalar.size() * usize::from(element.lanes)
}
