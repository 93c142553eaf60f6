//! Tests of whole comparisons and their error maps, on memory that is held in a map.

use super::difference::Difference;
use super::error_map::{Cell, ErrorMap};
use super::grid::MapLayout;
use super::regions::differences;
use super::state::MemoryState;
use crate::plan::samples::{buffer, buffer_at, check, float_image, image_with_pitch, launch};
use crate::rules::Check;
use clreplay_format::bundle::{ChunkSource, Error};
use clreplay_format::launch::Launch;
use clreplay_format::memory::{CHUNK, ChunkId, Contents};
use std::collections::HashMap;

/// A state of a launch's only allocation.
struct Floats {
    chunks: HashMap<ChunkId, Vec<u8>>,
    contents: [Contents; 1],
}

impl Floats {
    fn new(values: &[f32]) -> Floats {
        let mut chunks = HashMap::new();
        let mut contents = Contents::new();
        for chunk in bytemuck::cast_slice::<f32, u8>(values).chunks(CHUNK) {
            let id = ChunkId::fast(chunk);
            chunks.insert(id, chunk.to_vec());
            contents.push(Some(id));
        }
        Floats {
            chunks,
            contents: [contents],
        }
    }

    fn state(&self) -> MemoryState<'_> {
        MemoryState {
            chunks: self,
            contents: &self.contents,
        }
    }
}

impl ChunkSource for Floats {
    fn chunk(&self, id: Option<ChunkId>, out: &mut [u8]) -> Result<(), Error> {
        out.copy_from_slice(&self.chunks[&id.unwrap()]);
        Ok(())
    }
}

/// Compares two states that must differ in just one region, and returns that with its map.
fn compare(
    launch: &Launch,
    check: Check,
    expected: &[f32],
    actual: &[f32],
) -> (Difference, ErrorMap) {
    let expected = Floats::new(expected);
    let actual = Floats::new(actual);
    let found = differences(
        launch,
        expected.state(),
        actual.state(),
        &vec![check].into(),
    )
    .unwrap();
    let [difference] = <[Difference; 1]>::try_from(found).unwrap();
    let map = ErrorMap::measure(launch, &difference, expected.state(), actual.state()).unwrap();
    (difference, map)
}

#[test]
fn an_element_that_straddles_two_chunks_is_compared_if_only_the_second_differs() {
    // The buffer starts 8 bytes in, so the last float4 of the first chunk ends in the second.
    let size = CHUNK as u64 + 8;
    let launch = launch([buffer(size)], [buffer_at(8, size - 8)]);
    let expected = vec![1.0; size as usize / 4];
    let mut actual = expected.clone();
    *actual.last_mut().unwrap() = 2.0;

    let (difference, _) = compare(&launch, check("out", "float4"), &expected, &actual);
    let worst = difference.tally.worst.unwrap();
    assert_eq!(worst.index, CHUNK as u64 / 16 - 1);
    assert_eq!(worst.actual, "(1.0, 1.0, 1.0, 2.0)");
}

#[test]
fn a_pixel_is_found_by_its_place_in_the_image_and_not_in_the_buffer() {
    // Each row has two pixels, and one float of padding.
    let launch = launch([buffer(20)], [image_with_pitch(float_image(2, 2), 12)]);
    let expected = [0.0, 0.0, 0.0, 0.0, 2.0];
    let actual = [0.0, 0.0, 0.0, 0.0, 1.0];

    let (difference, map) = compare(&launch, check("image", "float"), &expected, &actual);
    assert_eq!(difference.tally.first[0].pixel, Some([1, 1, 0]));
    assert_eq!(map.layout.to_string(), "2 x 2 pixels");
    let images = map.images.unwrap();
    assert_eq!(images.white, 2.0);
    assert_eq!(images.expected[3], [255; 3]);
    assert_eq!(images.actual[3], [128; 3]);
}

#[test]
fn a_map_rates_each_element_and_counts_those_that_are_not_ignored() {
    let launch = launch([buffer(20)], [buffer_at(0, 20)]);
    let mut check = check("out", "float");
    check.tolerance.ulp = Some(1);
    check.ignore.push("4".parse().unwrap());
    let actual = [1.0, 1.0 + f32::EPSILON, 1.5, f32::NAN, 9.0];

    let (_, map) = compare(&launch, check, &[1.0; 5], &actual);
    let expected_cells = [
        Cell::Equal,
        Cell::Tolerated,
        Cell::Beyond(0.5),
        Cell::NotFinite,
        Cell::Tolerated,
    ];
    assert_eq!(map.cells, expected_cells);
    assert_eq!(map.not_finite, 1);
    // From 1 to 1.5 it is 2^22 steps.
    let used_bins = map.histogram.iter().filter(|bin| bin.count > 0);
    let counts: Vec<_> = used_bins.map(|bin| (bin.least, bin.count)).collect();
    assert_eq!(counts, [(1, 1), (1 << 20, 1)]);
}

#[test]
fn a_cell_that_stands_for_several_elements_shows_the_worst() {
    // That is twice as many elements as a map of 128 by 32 has cells.
    const COUNT: usize = 8192;
    let size = 4 * COUNT as u64;
    let launch = launch([buffer(size)], [buffer_at(0, size)]);
    let mut actual = [1.0; COUNT];
    actual[256] = 4.0;
    actual[257] = 2.0;

    let (_, map) = compare(&launch, check("out", "float"), &[1.0; COUNT], &actual);
    let layout = MapLayout::Wrapped {
        per_row: 256,
        per_cell: 2,
    };
    assert_eq!(map.layout, layout);
    assert_eq!(map.cells[128], Cell::Beyond(3.0));
}
