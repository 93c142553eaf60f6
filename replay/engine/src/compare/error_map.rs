//! Where an argument's errors lie and how large they are, as data that is ready to be drawn.

use super::difference::Difference;
use super::element_error::ElementError;
use super::field_tally::for_each_error;
use super::field_windows::{self, Window};
use super::grid::{self, Grid, MapLayout};
use super::pixels::PixelFormat;
use super::state::{MemoryState, PairReader};
use crate::plan::Layout;
use crate::rules::Check;
use clreplay_format::bundle::Error;
use clreplay_format::launch::Launch;

/// The least error in each bin of the histogram.
const BIN_STARTS: [u64; 10] = [0, 1, 2, 4, 16, 256, 1 << 12, 1 << 16, 1 << 20, 1 << 24];

/// A small map of the errors in one [`Difference`], with a histogram of their sizes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ErrorMap {
    /// How the elements are arranged.
    pub layout: MapLayout,
    /// How many cells there are across.
    pub width: u64,
    /// How many cells there are down.
    pub height: u64,
    /// The cells, row by row.
    pub cells: Vec<Cell>,
    /// What the argument looks like, if it is an image in a known format.
    pub images: Option<Images>,
    /// How many elements have an error of which size, from the least to the greatest. It leaves out
    /// those that are ignored, and those that `not_finite` counts. Of fields, it counts the values.
    pub histogram: Vec<Bin>,
    /// How many elements have a NaN or an infinity against something else.
    pub not_finite: u64,
}

/// The worst of the elements that one cell of a map stands for, so that a small map hides no
/// difference. The variants are ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Cell {
    /// It lies after the last element.
    Outside,
    /// All are as expected.
    Equal,
    /// One differs, but is within the tolerance or is ignored.
    Tolerated,
    /// One is beyond the tolerance, by this absolute error.
    Beyond(f64),
    /// One has a NaN or an infinity against something else.
    NotFinite,
}

/// Both states of an image, with the red, green and blue of the worst pixel in each cell.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Images {
    /// The expected image, row by row.
    pub expected: Vec<[u8; 3]>,
    /// The actual image, row by row.
    pub actual: Vec<[u8; 3]>,
    /// The value of a channel that is shown as black.
    pub black: f64,
    /// The value of a channel that is shown as white.
    pub white: f64,
}

/// One bin of a histogram of errors, which are in ULP for floats and in units for integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bin {
    /// The least error in it. Values can differ by 0: the two zeros, or two NaNs.
    pub least: u64,
    /// The greatest error in it, or `None` for the last bin.
    pub most: Option<u64>,
    /// How many elements have such an error.
    pub count: u64,
}

impl ErrorMap {
    /// The most cells that a map has across or down.
    pub const MAX_SIDE: u64 = grid::MAX_SIDE;

    /// Measures each element of `difference`, which was found between these two states of `launch`.
    pub fn measure(
        launch: &Launch,
        difference: &Difference,
        expected: MemoryState,
        actual: MemoryState,
    ) -> Result<ErrorMap, Error> {
        let Difference { view, check, .. } = difference;
        let size = check.element_size();
        let grid = Grid::new(launch, difference);
        let mut map = ErrorMap::empty(&grid);
        // The bytes of each cell's worst element.
        let mut expected_worst = vec![0; map.cells.len() * size];
        let mut actual_worst = expected_worst.clone();

        let mut reader = PairReader::new(launch, view.allocation, expected, actual);
        let no_fields = Layout::default();
        let layout = difference.layout.as_deref();
        for window in field_windows::of(&difference.region(), layout.unwrap_or(&no_fields)) {
            let (expected, actual) = reader.read(window.read.clone())?;
            let of_bytes = layout.map(|it| map.count_fields(it, &window, [expected, actual]));
            let [expected, actual] = [expected, actual].map(|it| window.own_of(it));
            let elements = expected.chunks_exact(size).zip(actual.chunks_exact(size));
            for (place, (expected, actual)) in elements.enumerate() {
                let index = window.first_index + place as u64;
                let rating = match &of_bytes {
                    Some(ratings) => worst(&ratings[place * size..][..size]),
                    None => map.count_element(check, index, expected, actual),
                };
                if let Some(cell) = grid.cell_of(index)
                    && rating > map.cells[cell]
                {
                    map.cells[cell] = rating;
                    expected_worst[cell * size..][..size].copy_from_slice(expected);
                    actual_worst[cell * size..][..size].copy_from_slice(actual);
                }
            }
        }

        if let Some(format) = difference.image_shape().and_then(PixelFormat::of) {
            map.images = Some(Images::new(format, &expected_worst, &actual_worst));
        }
        Ok(map)
    }

    fn empty(grid: &Grid) -> ErrorMap {
        let bins = BIN_STARTS.iter().enumerate().map(|(index, &least)| Bin {
            least,
            most: BIN_STARTS.get(index + 1).map(|next| next - 1),
            count: 0,
        });
        ErrorMap {
            layout: grid.layout,
            width: grid.columns(),
            height: grid.rows(),
            cells: vec![Cell::Outside; (grid.columns() * grid.rows()) as usize],
            images: None,
            histogram: bins.collect(),
            not_finite: 0,
        }
    }

    /// Counts one element's error in the histogram, and returns the cell that would show it.
    fn count_element(&mut self, check: &Check, index: u64, expected: &[u8], actual: &[u8]) -> Cell {
        // Most elements are equal, and their bytes tell that sooner than their lanes do.
        if expected == actual {
            return Cell::Equal;
        }
        let Some(error) = ElementError::measure(check, expected, actual) else {
            return Cell::Equal;
        };
        if check.ignores(index) {
            return Cell::Tolerated;
        }
        self.count(&error);
        Cell::of(&error)
    }

    /// Counts the errors of a window's values in the histogram, and returns the cell that would
    /// show each of its bytes.
    fn count_fields(&mut self, layout: &Layout, window: &Window, read: [&[u8]; 2]) -> Vec<Cell> {
        let mut ratings = vec![Cell::Equal; window.own_of(read[0]).len()];
        for run in window.runs(layout) {
            let field = &layout.fields[run.field];
            for_each_error(field, run, window, read, |offset, error, [value, _]| {
                if !run.is_ignored && window.counts(offset) {
                    self.count(&error);
                }
                let rating = if run.is_ignored {
                    Cell::Tolerated
                } else {
                    Cell::of(&error)
                };
                for earlier in &mut ratings[window.within_own(offset, value.len())] {
                    *earlier = worst(&[*earlier, rating]);
                }
            });
        }
        ratings
    }

    fn count(&mut self, error: &ElementError) {
        if error.is_not_finite {
            self.not_finite += 1;
            return;
        }
        let bin = BIN_STARTS.partition_point(|&least| least <= error.largest.ulp) - 1;
        self.histogram[bin].count += 1;
    }
}

impl Cell {
    fn of(error: &ElementError) -> Cell {
        if error.is_not_finite {
            Cell::NotFinite
        } else if error.is_beyond_tolerance {
            Cell::Beyond(error.largest.abs)
        } else {
            Cell::Tolerated
        }
    }
}

fn worst(ratings: &[Cell]) -> Cell {
    let worse = |one: Cell, &other: &Cell| if other > one { other } else { one };
    ratings.iter().fold(Cell::Equal, worse)
}

impl Images {
    fn new(mut format: PixelFormat, expected: &[u8], actual: &[u8]) -> Images {
        // Only the expected values set the scale, so that one wild value among the actual ones
        // does not blacken both pictures.
        format.fit_scale_to(expected);
        let colours = |pixels: &[u8]| {
            let pixels = pixels.chunks_exact(format.pixel_size());
            pixels.map(|pixel| format.rgb8(pixel)).collect()
        };
        Images {
            expected: colours(expected),
            actual: colours(actual),
            black: format.scale().black,
            white: format.scale().white,
        }
    }
}
