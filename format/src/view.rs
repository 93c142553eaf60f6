//! The memory of a launch, as its arguments see it.

use crate::bundle::{Error, Reader};
use crate::image::ImageShape;
use crate::launch::{Launch, Value};
use crate::memory::CHUNK;
use std::ops::Range;

/// Rows of equal length in an allocation. A buffer is one row.
#[derive(Clone, Debug)]
pub struct View {
    /// `None` for memory that no argument covers.
    pub argument: Option<usize>,
    pub allocation: usize,
    pub offset: u64,
    pub row_bytes: u64,
    pub row_pitch: u64,
    pub rows: u64,
    pub shape: Option<ImageShape>,
}

impl View {
    pub fn linear(argument: Option<usize>, allocation: usize, range: Range<u64>) -> View {
        let length = range.end - range.start;
        View {
            argument,
            allocation,
            offset: range.start,
            row_bytes: length,
            row_pitch: length,
            rows: 1,
            shape: None,
        }
    }

    /// Each memory argument. A pointer sees from where it points to the end of its allocation.
    pub fn of_arguments(launch: &Launch) -> Vec<View> {
        let view = |(index, value): (usize, &Value)| match *value {
            Value::Buffer {
                allocation,
                offset,
                size,
            } => Some(View::linear(Some(index), allocation, offset..offset + size)),
            Value::Pointer { allocation, offset } => Some(View::linear(
                Some(index),
                allocation,
                offset..launch.allocations[allocation].size,
            )),
            Value::Image {
                allocation,
                offset,
                row_pitch,
                ref shape,
            } => Some(match row_pitch == shape.row_bytes() {
                true => View {
                    shape: Some(shape.clone()),
                    ..View::linear(Some(index), allocation, offset..offset + shape.bytes())
                },
                false => View {
                    argument: Some(index),
                    allocation,
                    offset,
                    row_bytes: shape.row_bytes(),
                    row_pitch,
                    rows: shape.rows(),
                    shape: Some(shape.clone()),
                },
            }),
            Value::Bytes { .. }
            | Value::Local { .. }
            | Value::Null
            | Value::Sampler { .. }
            | Value::Missing => None,
        };
        launch
            .arguments
            .iter()
            .map(|argument| &argument.value)
            .enumerate()
            .filter_map(view)
            .collect()
    }

    /// Its size when tightly packed.
    pub fn bytes(&self) -> u64 {
        self.row_bytes * self.rows
    }

    /// Where its rows lie in the allocation.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        (0..self.rows)
            .map(|row| self.offset + row * self.row_pitch)
            .map(|start| start..start + self.row_bytes)
    }

    /// How many whole elements of this size it holds.
    pub fn elements(&self, size: usize) -> u64 {
        self.row_bytes / size as u64 * self.rows
    }

    /// Runs of whole elements, of at most a chunk each: the number of the first, and their place in the allocation.
    pub fn windows(&self, size: usize) -> impl Iterator<Item = (u64, Range<u64>)> {
        let (each, most, size) = (self.row_bytes / size as u64, CHUNK / size, size as u64);
        (0..)
            .zip(self.ranges())
            .flat_map(move |(row, range): (u64, _)| {
                let place = move |element: u64| range.start + element.min(each) * size;
                (0..each).step_by(most).map(move |first| {
                    (row * each + first, place(first)..place(first + most as u64))
                })
            })
    }

    /// Hands its bytes to `take`, tightly packed, in pieces.
    pub fn stream<E: From<Error>>(
        &self,
        reader: &mut Reader,
        mut take: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.ranges()
            .try_for_each(|row| reader.stream(row, &mut take))
    }
}
