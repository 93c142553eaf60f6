//! Listings and statistics of small launches, whose one argument `data` has a sample type.

use super::*;
use crate::places::MemoryMap;
use crate::plan::samples::{buffer_at, float_image, image_with_pitch, launch, svm};
use crate::rules::Rules;
use crate::testing::{CountingSource, TestBundle};
use clreplay_format::bundle::Error;
use clreplay_format::launch::{self, Device, Launch};
use clreplay_format::memory::{Allocation, CHUNK, Storage};
use clreplay_format::sample_types::{array, number, pointer, structure, union};
use clreplay_format::signature::Parameter;
use clreplay_format::types::DataType;

const ADDRESS: u64 = 0x7f00_0000_1000;
const FLOATS_IN_CHUNK: usize = CHUNK / size_of::<f32>();
/// A float that the tests put in padding.
const JUNK: f32 = f32::NAN;

struct Scene {
    launch: Launch,
    data_type: Option<DataType>,
    chunks: CountingSource,
    _bundle: TestBundle,
}

impl Scene {
    /// Makes a launch that turns one buffer's bytes into others. The buffer has an address.
    fn new<T: bytemuck::Pod>(data_type: Option<DataType>, before: &[T], after: &[T]) -> Scene {
        let mut bundle = TestBundle::new(&Device::default());
        let size = size_of_val(before) as u64;
        let allocation = Allocation {
            before: bundle.contents(bytemuck::cast_slice(before)),
            after: Some(bundle.contents(bytemuck::cast_slice(after))),
            ..svm(ADDRESS, size)
        };
        let mut launch = launch([allocation], [buffer_at(0, size)]);
        launch.finished = true;
        let chunks = bundle.open().chunks();
        Scene {
            launch,
            data_type,
            chunks: CountingSource::new(chunks),
            _bundle: bundle,
        }
    }

    fn unchanged<T: bytemuck::Pod>(data_type: DataType, values: &[T]) -> Scene {
        Scene::new(Some(data_type), values, values)
    }

    fn map(&self) -> MemoryMap<'_> {
        let parameter = Parameter {
            name: "data".into(),
            element: self.data_type.as_ref().and_then(DataType::element),
            data_type: self.data_type.clone(),
            ..Parameter::default()
        };
        let device = &self.launch.device;
        let checks = Rules::default().checks_for(&self.launch, device, &vec![parameter]);
        checks.map(&self.launch, &self.chunks)
    }

    /// Returns a line for each value of a place: its name, its value, and any other one after.
    fn rows(&self, place: &str) -> Vec<String> {
        let listing = Listing::new(&self.launch, &self.chunks);
        let mut lines = Vec::new();
        for selected in self.map().select(&place.parse().unwrap()).unwrap() {
            let listed = listing.each_row(&selected, |row| {
                let after = row.after.filter(|_| row.is_changed());
                let change = after
                    .map(|it| format!(" -> {}", text(it)))
                    .unwrap_or_default();
                lines.push(format!("{} {}{change}", row.name, text(row.before)));
                Ok::<(), Error>(())
            });
            listed.unwrap();
        }
        lines
    }

    fn statistics(&self, scanner: &Scanner) -> Vec<Statistics> {
        let map = self.map();
        scanner.statistics(&self.launch, map.areas()).unwrap()
    }

    /// Returns a line for each field after the launch: its name, its count and its range.
    fn ranges(&self) -> Vec<String> {
        let line = |field: &Statistics| {
            let after = field.after.as_ref().unwrap();
            assert_eq!(after.nans, 0, "{} has taken in padding", field.name);
            let [least, greatest] = [after.least(), after.greatest()];
            let [least, greatest] = [least, greatest].map(|it| after.scalar.show(it.unwrap()));
            format!("{} {} {least}..{greatest}", field.name, after.count)
        };
        let statistics = self.statistics(&Scanner::new(&self.chunks));
        statistics.iter().map(line).collect()
    }
}

fn text(value: Value) -> String {
    match value {
        Value::Number(element, bytes) => element.show(bytes),
        Value::Pointer(_, Some(target)) => format!("memory{}+{}", target.tag, target.offset),
        Value::Pointer(address, None) => format!("{address:#x}"),
        Value::Bytes(bytes) => format!("{} bytes from {}", bytes.len(), bytes[0]),
    }
}

/// Returns `struct { float mass; struct { float a, b; } cells[2]; float3 at; }`.
fn body() -> DataType {
    let float = || number("float");
    let cell = structure("Cell", 8, [("a", 0, float()), ("b", 4, float())]);
    let members = [
        ("mass", 0, float()),
        ("cells", 4, array(cell, 2)),
        ("at", 32, number("float3")),
    ];
    structure("Body", 48, members)
}

/// Returns a body whose values count up from `first`.
fn body_from(first: f32) -> [f32; 12] {
    [0., 1., 2., 3., 4., JUNK, JUNK, JUNK, 5., 6., 7., JUNK].map(|it| it + first)
}

#[test]
fn a_struct_is_listed_in_the_order_of_its_declaration_and_padding_changes_nothing() {
    let before = [body_from(0.0), body_from(10.0)];
    let mut after = before;
    after[1][3] = -1.0;
    after[1][11] = 0.0;
    assert_eq!(
        Scene::new(Some(body()), &before, &after).rows("data[1]"),
        [
            "data[1].mass 10.0",
            "data[1].cells[0].a 11.0",
            "data[1].cells[0].b 12.0",
            "data[1].cells[1].a 13.0 -> -1.0",
            "data[1].cells[1].b 14.0",
            "data[1].at (15.0, 16.0, 17.0)",
        ]
    );
}

#[test]
fn a_struct_is_summed_up_by_field_without_its_padding() {
    assert_eq!(
        Scene::unchanged(body(), &[body_from(0.0), body_from(10.0)]).ranges(),
        [
            "data.mass 2 0.0..10.0",
            "data.cells.a 4 1.0..13.0",
            "data.cells.b 4 2.0..14.0",
            "data.at 6 5.0..17.0",
        ]
    );
}

#[test]
fn each_member_of_a_union_is_listed_and_summed_up() {
    let word = union("Word", 4, [("f", number("float")), ("i", number("int"))]);
    let scene = Scene::unchanged(word, &[-0.0f32]);
    assert_eq!(
        scene.rows("data"),
        ["data[0].f -0.0", "data[0].i -2147483648"]
    );
    assert_eq!(
        scene.ranges(),
        ["data.f 1 -0.0..-0.0", "data.i 1 -2147483648..-2147483648"]
    );
}

#[test]
fn a_pointer_is_listed_as_where_it_leads() {
    let scene = Scene::unchanged(pointer(None), &[ADDRESS + 8, 0x1234]);
    assert_eq!(scene.rows("data"), ["data[0] memory0+8", "data[1] 0x1234"]);
}

#[test]
fn unknown_bytes_are_listed_in_groups_that_hold_only_what_is_selected() {
    let bytes = Vec::from_iter(0..64u8);
    assert_eq!(
        Scene::new(None, &bytes, &bytes).rows("data[2-20,40]"),
        [
            "data[2-17] 16 bytes from 2",
            "data[18-20] 3 bytes from 18",
            "data[40] 1 bytes from 40",
        ]
    );
}

#[test]
fn a_struct_that_is_passed_by_value_is_listed_by_field() {
    let pair = structure(
        "Pair",
        3,
        [("a", 0, number("char")), ("b", 1, number("short"))],
    );
    let mut scene = Scene::unchanged(pair, &[0u8]);
    let bytes = vec![0xff, 1, 1];
    scene.launch.arguments[0].value = launch::Value::Bytes { bytes };
    assert_eq!(scene.rows("data"), ["data.a -1", "data.b 257"]);
}

#[test]
fn the_bytes_between_the_rows_of_an_image_are_no_pixels() {
    let mut scene = Scene::unchanged(number("float"), &[1.0, 2.0, JUNK, 3.0, 4.0]);
    scene.launch.allocations[0].storage = Storage::Buffer;
    scene.launch.arguments[0].value = image_with_pitch(float_image(2, 2), 12);
    assert_eq!(
        scene.rows("data[0-1,1]"),
        ["data[0,1] 3.0", "data[1,1] 4.0"]
    );
    assert_eq!(scene.ranges(), ["data 4 1.0..4.0"]);
}

#[test]
fn a_launch_without_outputs_has_only_values_before() {
    let mut scene = Scene::new(Some(number("int")), &[1], &[2]);
    scene.launch.forget_reference();
    assert_eq!(scene.rows("data"), ["data[0] 1"]);
    let statistics = scene.statistics(&Scanner::new(&scene.chunks));
    assert_eq!(statistics[0].after, None);
}

#[test]
fn packed_structs_that_lie_across_chunks_are_each_counted_once() {
    let members = [("tag", 0, number("uchar")), ("id", 1, number("uint"))];
    let packed = |id: u32| [7].into_iter().chain(id.to_le_bytes());
    let bytes = Vec::from_iter((1..=300_000).flat_map(packed));
    let scene = Scene::unchanged(structure("Packed", 5, members), &bytes);
    let ids = &scene.statistics(&Scanner::new(&scene.chunks))[1].before;
    assert_eq!((ids.count, ids.mean()), (300_000, Some(150_000.5)));
}

#[test]
fn a_struct_may_be_larger_than_a_chunk() {
    let length = FLOATS_IN_CHUNK as u64 + 1;
    let members = [
        ("first", 0, number("float")),
        ("rest", 4, array(number("float"), length)),
    ];
    let floats = Vec::from_iter((0..2 * (length + 1)).map(|it| it as f32));
    let scene = Scene::unchanged(structure("Table", 4 * (length + 1), members), &floats);
    assert_eq!(
        scene.ranges(),
        [
            "data.first 2 0.0..262146.0",
            "data.rest 524290 1.0..524291.0"
        ]
    );
    assert_eq!(
        scene.rows("data[1].rest[262144]"),
        ["data[1].rest[262144] 524291.0"]
    );
}

#[test]
fn a_pool_is_read_once_for_all_launches_and_its_zeros_never() {
    // It has more chunks than the scanner keeps the bytes of, and a number in each but the last.
    const CHUNKS: usize = 40;
    let mut pool = vec![0; CHUNKS * CHUNK];
    for index in 0..CHUNKS - 1 {
        pool[index * CHUNK] = 1 + index as u8;
    }
    // One field in a large struct keeps the test quick.
    let sparse = structure("Sparse", 1024, [("n", 0, number("uchar"))]);
    let mut scene = Scene::unchanged(sparse, &pool);
    scene.launch.allocations[0].storage = Storage::Buffer;

    let scanner = Scanner::new(&scene.chunks);
    let mut counts = Vec::new();
    for offset in [0, 0, 3 * CHUNK as u64] {
        scene.launch.arguments[0].value = buffer_at(offset, pool.len() as u64 - offset);
        counts.push(scene.statistics(&scanner)[0].before.count);
    }
    assert_eq!(counts, [40 * 1024, 40 * 1024, 37 * 1024]);
    assert_eq!(scene.chunks.reads(), CHUNKS - 1);
}
