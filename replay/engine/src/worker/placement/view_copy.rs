//! A stand-in for a sub-buffer or an image that a device cannot make inside other memory.
//!
//! The argument gets memory of its own, and what the kernel changes there is copied back
//! afterwards. That is as faithful as a true view, since OpenCL leaves it undefined what a kernel
//! sees when it writes through views that overlap.

use crate::worker::device::{Memory, View};
use crate::worker::failure::ClError;
use std::ops::Range;

/// Memory that holds a copy of a view's bytes.
pub(super) struct ViewCopy<M> {
    copy: M,
    /// The allocation that the view should have been of.
    original: M,
    /// Where the copy's bytes lie in the original. A buffer has one such range, and an image one
    /// for each row.
    rows: Vec<Range<u64>>,
    /// What the copy held before the kernel.
    initial: Vec<u8>,
}

impl<M: Memory> ViewCopy<M> {
    /// Fills `copy` with the bytes that `view` covers in `original`.
    pub(super) fn fill(copy: M, original: M, view: View) -> Result<ViewCopy<M>, ClError> {
        let rows = rows_of(view);
        let mut initial = Vec::new();
        for row in &rows {
            let start = initial.len();
            initial.resize(start + length_of(row), 0);
            original.read(row.start, &mut initial[start..])?;
        }
        copy.write(0, &initial)?;
        Ok(ViewCopy {
            copy,
            original,
            rows,
            initial,
        })
    }

    /// Writes the bytes that the kernel has changed to the original. The others are left alone,
    /// since the kernel may have changed them there, through another argument.
    pub(super) fn merge_back(&self) -> Result<(), ClError> {
        let mut current = vec![0; self.initial.len()];
        self.copy.read(0, &mut current)?;
        if current == self.initial {
            return Ok(());
        }
        let mut copied_bytes = current.iter().zip(&self.initial);
        for row in &self.rows {
            let mut merged = vec![0; length_of(row)];
            self.original.read(row.start, &mut merged)?;
            for (byte, (current, initial)) in merged.iter_mut().zip(&mut copied_bytes) {
                if current != initial {
                    *byte = *current;
                }
            }
            self.original.write(row.start, &merged)?;
        }
        Ok(())
    }
}

fn rows_of(view: View) -> Vec<Range<u64>> {
    match view {
        View::Buffer { offset, size } => std::iter::once(offset..offset + size).collect(),
        View::Image {
            offset,
            row_pitch,
            shape,
        } => {
            let starts = (0..shape.rows()).map(|row| offset + row * row_pitch);
            starts
                .map(|start| start..start + shape.row_bytes())
                .collect()
        }
    }
}

fn length_of(range: &Range<u64>) -> usize {
    (range.end - range.start) as usize
}
