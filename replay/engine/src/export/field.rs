//! Values that the exported program compares and counts together, as its `compare` takes them.

use super::literals::scalar_name;
use crate::compare::Allowance;
use crate::places::Part;
use crate::plan::{Run, Span};
use crate::rules::{Check, Tolerance};
use clreplay_format::element::Scalar;
use clreplay_format::types::Leaf;
use serde::Serialize;
use std::iter::once;

/// Values of one name, type and tolerance: an argument's elements, or one member of its structs.
#[derive(Debug, Serialize)]
pub(super) struct ScriptField {
    /// What a mismatch is reported under, with `[]` for each index: `bodies[].cells[].mass`.
    pub label: String,
    /// The type of a lane.
    #[serde(serialize_with = "by_name")]
    pub scalar: Scalar,
    /// How many lanes at the start of each value are compared.
    pub lanes: u8,
    pub limits: Limits,
    pub spans: Vec<ScriptSpan>,
}

/// The templates' `Tolerance`. A limit that is not set is 0, which accepts no more than any other.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Limits {
    /// Whether some limit for floats is set, which lets one zero or NaN pass for another.
    pub has_float_limit: bool,
    pub ulp: u64,
    pub abs: f64,
    pub rel: f64,
    pub int_abs: u64,
    /// How many values may be beyond the limits.
    pub outliers: u64,
}

/// Values at regular distances.
#[derive(Debug, PartialEq, Serialize)]
pub(super) struct ScriptSpan {
    /// Where the first starts in the allocation, in bytes.
    pub offset: u64,
    /// The arrays that they lie in, the outermost first. The label's indices are those of the first.
    pub axes: Vec<Axis>,
}

/// Some elements of an array.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub(super) struct Axis {
    /// The index of the first.
    pub first: u64,
    pub count: u64,
    /// The bytes from one to the next.
    pub stride: u64,
}

impl ScriptField {
    /// Makes a field of the values that a check is about, with no span yet.
    pub fn new(label: String, check: &Check, limits: Limits) -> ScriptField {
        let element = check.compared_element();
        ScriptField {
            label,
            scalar: element.scalar,
            lanes: element.lanes,
            limits,
            spans: Vec::new(),
        }
    }
}

fn by_name<S: serde::Serializer>(scalar: &Scalar, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&scalar_name(*scalar))
}

impl From<Allowance> for Limits {
    fn from(allowance: Allowance) -> Limits {
        // The pattern names every field, so that a new limit does not compile until exports apply
        // it too. The allowance has turned the two that depend on the reference into numbers.
        let Tolerance {
            ulp,
            abs,
            rel,
            int_abs,
            scaled: _,
            outliers: _,
        } = allowance.tolerance;
        // Neither language has a literal for infinity.
        let finite = |limit: Option<f64>| limit.map_or(0.0, |limit| limit.min(f64::MAX));
        Limits {
            has_float_limit: allowance.tolerance.has_float_limit(),
            ulp: ulp.unwrap_or(0),
            abs: finite(abs),
            rel: finite(rel),
            int_abs: int_abs.unwrap_or(0),
            outliers: allowance.outliers.unwrap_or(0),
        }
    }
}

/// One member of the templates' `Tolerance`.
#[derive(Serialize)]
pub(super) struct Limit {
    name: &'static str,
    /// A number that both languages read exactly.
    pub literal: String,
    /// Whether C needs a suffix to take it for an unsigned number.
    is_large_integer: bool,
}

impl Limits {
    /// Returns every member, in the order of the templates' `Tolerance`.
    pub fn members(&self) -> [Limit; 6] {
        let integer = |name, value: u64| Limit {
            name,
            literal: value.to_string(),
            is_large_integer: i64::try_from(value).is_err(),
        };
        let float = |name, value: f64| Limit {
            name,
            literal: if value == 0.0 {
                "0".into()
            } else {
                format!("{value:?}")
            },
            is_large_integer: false,
        };
        [
            integer("has_float_limit", self.has_float_limit.into()),
            integer("ulp", self.ulp),
            float("abs", self.abs),
            float("rel", self.rel),
            integer("int_abs", self.int_abs),
            integer("outliers", self.outliers),
        ]
    }
}

/// The templates see the members that are not 0.
impl Serialize for Limits {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let members = self.members().into_iter();
        serializer.collect_seq(members.filter(|member| member.literal != "0"))
    }
}

impl ScriptSpan {
    /// Describes elements of this size that follow each other.
    pub fn of_elements(Span { offset, elements }: Span, size: usize) -> ScriptSpan {
        let axis = Axis {
            first: elements.start,
            count: elements.end - elements.start,
            stride: size as u64,
        };
        let axes = vec![axis];
        ScriptSpan { offset, axes }
    }

    /// Describes a run of a leaf of a part.
    ///
    /// A run joins arrays that have no gap between them, but a name needs an index for each. The
    /// run takes a range of every array, so its first and its last value tell them all.
    pub fn of_run(run: &Run, part: &Part, leaf: &Leaf) -> ScriptSpan {
        let arrays = leaf.repeats().map(|repeat| repeat.stride);
        // The last counts the bytes of a leaf that is not compared as one value.
        let strides = once(part.element_size()).chain(arrays).chain(once(1));

        let extent = run.values.extent();
        let ends = [extent.start, extent.end - run.values.size];
        let mut rests = ends.map(|offset| part.view.packed_offset_of(offset) - leaf.offset);
        let mut axes = Vec::new();
        for stride in strides {
            let [first, last] = rests.map(|rest| rest / stride);
            rests = rests.map(|rest| rest % stride);
            let count = last - first + 1;
            axes.push(Axis {
                first,
                count,
                stride,
            });
        }
        axes[0].first += part.first_index;
        axes.pop_if(|bytes| bytes.count == 1);
        ScriptSpan {
            offset: extent.start,
            axes,
        }
    }
}
