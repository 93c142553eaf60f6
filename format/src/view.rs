//! The memory of a launch, as its arguments see it.
//!
//! An allocation is only bytes. A [`View`] is the part of one that a buffer, a pointer or an image
//! covers; comparisons, dumps and pictures all go by views.

use crate::bundle::{Error, Reader};
use crate::image::ImageShape;
use crate::launch::{Launch, Value};
use crate::memory::CHUNK;
use std::ops::Range;

/// Rows of equal length in an allocation. Memory without gaps, such as a buffer, is one row.
#[derive(Clone, Debug, PartialEq)]
pub struct View {
    /// The index of the argument, or `None` for memory that no argument covers.
    pub argument: Option<usize>,
    /// The index of the allocation, in its launch.
    pub allocation: usize,
    /// Where the first row starts in the allocation.
    pub offset: u64,
    /// The bytes in one row.
    pub row_bytes: u64,
    /// The distance from the start of one row to the start of the next.
    pub row_pitch: u64,
    /// The number of rows.
    pub rows: u64,
    /// The image's shape, if the argument is an image.
    pub shape: Option<ImageShape>,
}

impl View {
    /// Makes a view of one range of an allocation.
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

    /// Returns a view for each argument that leads to memory, in order.
    pub fn of_arguments(launch: &Launch) -> Vec<View> {
        (0..launch.arguments.len())
            .filter_map(|index| View::of_argument(launch, index))
            .collect()
    }

    /// Returns the view of one argument, if it leads to memory. A pointer sees from where it points
    /// to the end of its allocation.
    fn of_argument(launch: &Launch, index: usize) -> Option<View> {
        let argument = Some(index);
        match launch.arguments[index].value {
            Value::Buffer {
                allocation,
                offset,
                size,
            } => Some(View::linear(argument, allocation, offset..offset + size)),
            Value::Pointer { allocation, offset } => {
                let end = launch.allocations[allocation].size;
                Some(View::linear(argument, allocation, offset..end))
            }
            Value::Image {
                allocation,
                offset,
                row_pitch,
                ref shape,
            } => {
                let mut view = View::linear(argument, allocation, offset..offset + shape.bytes());
                view.shape = Some(shape.clone());
                let has_gaps_between_rows = row_pitch != shape.row_bytes();
                if has_gaps_between_rows {
                    view.row_bytes = shape.row_bytes();
                    view.row_pitch = row_pitch;
                    view.rows = shape.rows();
                }
                Some(view)
            }
            Value::Bytes { .. }
            | Value::Local { .. }
            | Value::Null
            | Value::Sampler { .. }
            | Value::Missing => None,
        }
    }

    /// Returns its size without the gaps between rows.
    pub fn bytes(&self) -> u64 {
        self.row_bytes * self.rows
    }

    /// Returns where each row lies in the allocation.
    pub fn ranges(&self) -> impl Iterator<Item = Range<u64>> {
        (0..self.rows).map(|row| {
            let start = self.offset + row * self.row_pitch;
            start..start + self.row_bytes
        })
    }

    /// Returns where a byte lies in the allocation, given how many of the view's come before it.
    #[doc(hidden)]
    pub fn offset_of(&self, packed_offset: u64) -> u64 {
        let row = packed_offset / self.row_bytes;
        self.offset + row * self.row_pitch + packed_offset % self.row_bytes
    }

    /// Returns how many of the view's bytes come before the one at an offset in the allocation.
    #[doc(hidden)]
    pub fn packed_offset_of(&self, offset: u64) -> u64 {
        let distance = offset - self.offset;
        distance / self.row_pitch * self.row_bytes + distance % self.row_pitch
    }

    /// Returns how many whole elements of `element_size` bytes it holds.
    pub fn elements(&self, element_size: usize) -> u64 {
        self.elements_per_row(element_size) * self.rows
    }

    fn elements_per_row(&self, element_size: usize) -> u64 {
        self.row_bytes / element_size as u64
    }

    /// Cuts the view into windows of whole elements, none larger than a chunk, so that memory of
    /// any size can be examined a little at a time.
    ///
    /// Each item is the index of a window's first element, and where the window lies in the
    /// allocation.
    pub fn windows(&self, element_size: usize) -> impl Iterator<Item = (u64, Range<u64>)> {
        let per_row = self.elements_per_row(element_size);
        let per_window = CHUNK / element_size;
        self.ranges().enumerate().flat_map(move |(row, range)| {
            let address_of = move |column: u64| range.start + column * element_size as u64;
            (0..per_row).step_by(per_window).map(move |column| {
                let end_column = per_row.min(column + per_window as u64);
                let first_element = row as u64 * per_row + column;
                (first_element, address_of(column)..address_of(end_column))
            })
        })
    }

    /// Hands its bytes to `take`, in pieces, without the gaps between rows.
    pub fn stream<E: From<Error>>(
        &self,
        reader: &mut Reader,
        mut take: impl FnMut(&[u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        for row in self.ranges() {
            reader.stream(row, &mut take)?;
        }
        Ok(())
    }
}
