//! Where the values of each field lie in an element.

use super::summary::Summary;
use clreplay_format::element::Scalar;
use clreplay_format::types::{DataType, Leaf, LeafKind};
use std::ops::Range;

/// A type without its names. Types with the same layout have the same statistics, whichever program
/// they come from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Layout {
    /// The bytes in an element.
    pub size: usize,
    /// One for each leaf of the type.
    fields: Vec<Field>,
}

/// The values of one leaf.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Field {
    scalar: Scalar,
    /// The bytes of its first occurrence, without the padding of a 3-vector.
    first: Range<usize>,
    /// The length and the stride of each array that it lies in, the innermost first.
    arrays: Vec<(usize, usize)>,
}

impl Layout {
    pub fn of(data_type: &DataType) -> Layout {
        Layout {
            size: data_type.size() as usize,
            fields: data_type.leaves().iter().map(Field::of).collect(),
        }
    }

    /// Sums up each field of this many elements that hold only zeros.
    pub fn summarise_zeros(&self, elements: u64) -> Vec<Summary> {
        let of_field = |field: &Field| Summary::of_zeros(field.scalar, elements * field.values());
        self.fields.iter().map(of_field).collect()
    }

    /// Sums up each field of the elements that fill `bytes`.
    pub fn summarise(&self, bytes: &[u8]) -> Vec<Summary> {
        let of_field = |field: &Field| match field.runs().as_slice() {
            [run] if run.len() == self.size => Summary::of(field.scalar, [bytes].into_iter()),
            runs => {
                let elements = bytes.chunks_exact(self.size);
                let runs = elements.flat_map(|it| runs.iter().map(|run| &it[run.clone()]));
                Summary::of(field.scalar, runs)
            }
        };
        self.fields.iter().map(of_field).collect()
    }
}

impl Field {
    fn of(leaf: &Leaf) -> Field {
        let size = leaf.size as usize;
        let (scalar, values) = match leaf.kind {
            LeafKind::Number(element) => (element.scalar, element.lanes.into()),
            LeafKind::Pointer(_) if size == Scalar::Uint.size() => (Scalar::Uint, 1),
            LeafKind::Pointer(_) => (Scalar::Ulong, 1),
            LeafKind::Opaque => (Scalar::Uchar, size),
        };
        let start = leaf.offset as usize;
        let arrays = leaf.repeats().rev();
        Field {
            scalar,
            first: start..start + values * scalar.size(),
            arrays: Vec::from_iter(arrays.map(|it| (it.count as usize, it.stride as usize))),
        }
    }

    /// Returns how many values it has in one element.
    fn values(&self) -> u64 {
        let occurrences: usize = self.arrays.iter().map(|(length, _)| length).product();
        (occurrences * self.first.len() / self.scalar.size()) as u64
    }

    /// Returns the bytes of its values in one element, in as few pieces as can be.
    fn runs(&self) -> Vec<Range<usize>> {
        let mut runs = vec![self.first.clone()];
        for &(length, stride) in &self.arrays {
            if let [run] = runs.as_mut_slice()
                && run.len() == stride
            {
                run.end = run.start + length * stride;
                continue;
            }
            let shifts = (0..length).map(|index| index * stride);
            let shifted = |shift| runs.iter().map(move |it| it.start + shift..it.end + shift);
            runs = shifts.flat_map(shifted).collect();
        }
        runs
    }
}
