//! The type of a whole argument, and how sure it is that its padding holds nothing.

use clreplay_format::element::Element;
use clreplay_format::launch::Value;
use clreplay_format::signature::Parameter;
use clreplay_format::types::{DataType, Kind};

/// What a difference in padding means: in the fourth lane of a 3-vector, or between and after the
/// members of a struct. A compiler may store anything there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Padding {
    /// It is no difference. The bytes are certainly padding, since the kernel declares the type and
    /// the buffer's size says where the elements end.
    #[default]
    Skipped,
    /// It passes, but is counted. The bytes are padding only because the user stated the type.
    Ignored,
    /// It is a difference like any other. Nothing says where the elements end, so the bytes may
    /// hold other data.
    Compared,
}

/// What is known of the type of one argument.
#[derive(Clone, Debug, Default)]
pub(crate) struct Typing {
    /// The unit in which rules and reports count it, or `None` for bytes.
    pub element: Option<Element>,
    /// The type of its elements, which may tell more than `element`.
    pub data_type: Option<DataType>,
    pub padding: Padding,
    /// Whether the user gave the type.
    pub is_stated: bool,
}

impl Typing {
    /// Works out the type of an argument. A stated one comes before the kernel's.
    pub fn of(value: &Value, parameter: &Parameter, stated: Option<DataType>) -> Typing {
        let (element, data_type) = match value {
            Value::Image { shape, .. } => {
                let pixel = Element::of_pixel(shape);
                (pixel, pixel.map(DataType::of_element))
            }
            _ => (parameter.element, parameter.data_type.clone()),
        };
        let known = data_type.filter(tells_something);
        // Bytes are what SPIR-V declares where it does not tell.
        let declared = element.filter(|&it| it != Element::BYTE);
        let known = known.or_else(|| declared.map(DataType::of_element));
        let is_sure = known
            .as_ref()
            .is_none_or(|known| fills(value, element, known));

        let is_image = matches!(value, Value::Image { .. });
        let Some(stated) = stated.filter(|it| !is_image || it.element().is_some()) else {
            return Typing {
                element,
                data_type: known,
                padding: if is_sure {
                    Padding::Skipped
                } else {
                    Padding::Compared
                },
                is_stated: false,
            };
        };
        let adds_nothing = is_sure && known.is_some_and(|known| is_same_type(&known, &stated));
        Typing {
            element: stated.element(),
            data_type: Some(stated),
            padding: if adds_nothing {
                Padding::Skipped
            } else {
                Padding::Ignored
            },
            is_stated: true,
        }
    }
}

/// Returns whether it is certain that an argument holds nothing but elements of its known type.
fn fills(value: &Value, declared: Option<Element>, known: &DataType) -> bool {
    match value {
        Value::Pointer { .. } => false,
        // The kernel declares bytes, and only uses them as this type.
        _ if declared.is_some() && !is_element(known, declared) => false,
        _ => true,
    }
}

/// Returns whether a type is this scalar or vector. A pixel is one that has no padding.
pub(crate) fn is_element(data_type: &DataType, element: Option<Element>) -> bool {
    let layout = |it: Element| (it.scalar, it.lanes, it.size());
    element.is_some() && data_type.element().map(layout) == element.map(layout)
}

/// Returns whether a type says more of some memory than that it is bytes.
pub(super) fn tells_something(data_type: &DataType) -> bool {
    data_type.size() > 0 && data_type.kind() != Kind::Opaque
}

/// Returns whether two types put the same values in the same bytes, whatever they are called.
pub(super) fn is_same_type(one: &DataType, other: &DataType) -> bool {
    if one.element().is_some() || other.element().is_some() {
        return one.element() == other.element();
    }
    one == other || (one.size() == other.size() && one.leaves() == other.leaves())
}
