//! Lays the elements of an argument out in rows, and groups them into the cells of a small map.

use super::difference::Difference;
use clreplay_format::launch::Launch;
use std::fmt;

/// The longest side of a map, in cells.
pub(super) const MAX_SIDE: u64 = 400;
/// The most cells across the map of a buffer that has no rows of its own.
const WRAPPED_COLUMNS: u64 = 128;
/// The most cells down such a map.
const WRAPPED_ROWS: u64 = 32;

/// How a map arranges the elements of an argument. Its `Display` is a caption for the map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MapLayout {
    /// As the pixels of an image lie. Of several slices, the one with the worst error is shown.
    Image {
        /// The image's width in pixels.
        width: u64,
        /// The image's height in pixels.
        height: u64,
        /// The slice or layer that is shown, counted from 0.
        slice: u64,
        /// How many the image has.
        slices: u64,
    },
    /// As the work-items of a 2D launch lie, for a buffer with one element for each.
    WorkItems {
        /// The global size in the first dimension.
        width: u64,
        /// The global size in the second dimension.
        height: u64,
    },
    /// As one long row that is wrapped.
    Wrapped {
        /// How many elements a row of the map stands for.
        per_row: u64,
        /// How many elements a cell stands for.
        per_cell: u64,
    },
}

impl MapLayout {
    fn of(launch: &Launch, difference: &Difference) -> MapLayout {
        let worst_pixel = difference.tally.worst.as_ref().and_then(|it| it.pixel);
        if let Some(shape) = difference.image_shape()
            && let Some([_, _, slice]) = worst_pixel
        {
            let [width, height, slices] = shape.region;
            return MapLayout::Image {
                width,
                height,
                slice,
                slices,
            };
        }
        if let [width, height] = launch.work.global[..]
            && height > 1
            && width.checked_mul(height) == Some(difference.elements)
        {
            return MapLayout::WorkItems { width, height };
        }
        let per_cell = difference.elements.div_ceil(WRAPPED_COLUMNS * WRAPPED_ROWS);
        let per_row = difference.elements.min(per_cell * WRAPPED_COLUMNS);
        MapLayout::Wrapped { per_row, per_cell }
    }
}

impl fmt::Display for MapLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            MapLayout::Image {
                width,
                height,
                slice,
                slices,
            } => {
                write!(f, "{width} x {height} pixels")?;
                if slices > 1 {
                    write!(f, ", slice {slice} of {slices}")?;
                }
                Ok(())
            }
            MapLayout::WorkItems { width, height } => {
                write!(f, "{height} rows of {width}, as the work-items lie")
            }
            MapLayout::Wrapped { per_row, per_cell } => {
                write!(f, "{per_row} to a row, {per_cell} to a cell")
            }
        }
    }
}

/// A rectangle of elements, divided into cells. All its fields count elements.
pub(super) struct Grid {
    pub layout: MapLayout,
    /// The number of the element in the top left corner.
    first: u64,
    width: u64,
    height: u64,
    cell_width: u64,
    cell_height: u64,
}

impl Grid {
    /// Chooses the grid that suits a difference.
    pub fn new(launch: &Launch, difference: &Difference) -> Grid {
        let layout = MapLayout::of(launch, difference);
        let with_square_cells = |first, width: u64, height: u64| {
            let cell_side = width.max(height).div_ceil(MAX_SIDE);
            Grid {
                layout,
                first,
                width,
                height,
                cell_width: cell_side,
                cell_height: cell_side,
            }
        };
        match layout {
            MapLayout::Image {
                width,
                height,
                slice,
                ..
            } => with_square_cells(slice * width * height, width, height),
            MapLayout::WorkItems { width, height } => with_square_cells(0, width, height),
            MapLayout::Wrapped { per_row, per_cell } => Grid {
                layout,
                first: 0,
                width: per_row,
                height: difference.elements.div_ceil(per_row),
                cell_width: per_cell,
                cell_height: 1,
            },
        }
    }

    /// Returns how many cells there are across.
    pub fn columns(&self) -> u64 {
        self.width.div_ceil(self.cell_width)
    }

    /// Returns how many cells there are down.
    pub fn rows(&self) -> u64 {
        self.height.div_ceil(self.cell_height)
    }

    /// Returns the cell of the element with this number, counting cells row by row. An element in
    /// another slice of an image has none.
    pub fn cell_of(&self, element: u64) -> Option<usize> {
        let place = element.checked_sub(self.first)?;
        if place >= self.width * self.height {
            return None;
        }
        let row = place / self.width / self.cell_height;
        let column = place % self.width / self.cell_width;
        Some((row * self.columns() + column) as usize)
    }
}
