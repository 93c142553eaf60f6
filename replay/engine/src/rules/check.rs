//! How one argument is compared, once all the rules have been applied to it.

use super::tolerance::Tolerance;
use clreplay_format::element::Element;
use clreplay_format::select::Numbers;

/// How one argument is compared.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Check {
    /// What reports call the argument.
    pub name: String,
    /// The type of its elements. If that is unknown, bytes are compared.
    pub element: Option<Element>,
    /// How far its values may be from the expected ones.
    pub tolerance: Tolerance,
    /// The numbers of the elements that may hold anything.
    pub ignore: Vec<Numbers>,
    /// What becomes of the fourth lane, if its elements are 3-vectors.
    pub padding: Padding,
    /// Whether each element is one word that holds all the channels of a pixel.
    pub has_packed_channels: bool,
}

/// What a difference in the fourth lane of a 3-vector means.
///
/// A 3-vector takes the room of four lanes, and a compiler may store anything in the last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Padding {
    /// It is no difference. The lane is certainly padding, since the kernel declares the type and
    /// the buffer's size says where the elements end.
    #[default]
    Skipped,
    /// It passes, but is counted. The lane is padding only because the user stated the type.
    Ignored,
    /// It is a difference like any other. Nothing says where a pointer's elements end, so the lane
    /// may hold other data.
    Compared,
}

impl Check {
    /// Returns the check for memory of unknown type, whose bytes must all match.
    pub fn of_bytes(name: String) -> Check {
        Check {
            name,
            ..Check::default()
        }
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
