//! Which fields and spans the regions of a launch become.

use super::*;
use crate::compare::scene::{Scene, address, body, ones};
use crate::export::field::Axis;
use crate::plan::samples::{buffer, buffer_at, float_image, image_with_pitch};
use clreplay_format::sample_types::{array, number, pointer, structure};

fn fields(scene: &mut Scene, rules: &[&str]) -> Vec<ScriptField> {
    let (input, checks) = scene.checks(rules);
    let reference = MemoryState {
        chunks: &input.chunks(),
        contents: &scene.launch.reference().unwrap(),
    };
    let comparisons = of(&scene.launch, &checks, reference, &["m0".into()]).unwrap();
    comparisons.into_iter().flat_map(|it| it.fields).collect()
}

/// Returns a line for each span: its label, its lanes, its offset, and the indices and the stride of
/// each axis.
fn described(scene: &mut Scene, rules: &[&str]) -> Vec<String> {
    let of_axis = |it: &Axis| format!(" {:?}/{}", it.first..it.first + it.count, it.stride);
    let mut lines = Vec::new();
    for field in fields(scene, rules) {
        for ScriptSpan { offset, axes } in &field.spans {
            let axes: String = axes.iter().map(of_axis).collect();
            let (label, scalar, lanes) = (&field.label, field.scalar, field.lanes);
            lines.push(format!("{label} {scalar:?}x{lanes} at {offset}{axes}"));
        }
    }
    lines
}

/// Returns a scene with an image of two rows of 8 bytes, which start 16 bytes apart.
fn with_padded_image() -> Scene {
    let image = image_with_pitch(float_image(2, 2), 16);
    let scene = Scene::new().allocation(buffer(24), &ones(6));
    scene.argument("image", None, image)
}

#[test]
fn a_fourth_lane_that_may_be_data_is_compared() {
    let scene = Scene::new().svm(&ones(8));
    let mut scene = scene.pointer("points", Some(number("float3")), 0);
    assert_eq!(
        described(&mut scene, &[]),
        ["points[] Floatx4 at 0 0..2/16"]
    );
}

#[test]
fn an_exact_image_with_padded_rows_takes_one_line() {
    assert_eq!(
        described(&mut with_padded_image(), &[]),
        ["bytes of m0[] Ucharx1 at 0 0..24/1"]
    );
}

#[test]
fn a_tolerance_covers_the_rows_of_an_image_and_not_the_bytes_between() {
    assert_eq!(
        described(&mut with_padded_image(), &["ulp = 1"]),
        [
            "image[] Floatx1 at 0 0..2/4",
            "image[] Floatx1 at 16 2..4/4",
            "bytes of m0[] Ucharx1 at 8 8..16/1"
        ]
    );
}

#[test]
fn an_exact_image_stays_exact_under_a_buffer_with_a_tolerance() {
    let mut scene = with_padded_image().argument("all", Some(number("float")), buffer_at(0, 24));
    assert_eq!(
        described(&mut scene, &["argument = 'all'; ulp = 1"]),
        [
            "all[] Floatx1 at 0 0..6/4",
            "bytes of m0[] Ucharx1 at 0 0..8/1",
            "bytes of m0[] Ucharx1 at 16 16..24/1"
        ]
    );
}

#[test]
fn a_million_structs_take_a_span_for_each_field() {
    let mut scene = Scene::new().buffer("bodies", Some(body()), &vec![0; 12_000_000]);
    assert_eq!(
        described(&mut scene, &["ulp = 1"]),
        [
            "bodies[].kind Charx1 at 0 0..1000000/12",
            "bodies[].mass Floatx1 at 4 0..1000000/12",
            "bodies[].cell Intx1 at 8 0..1000000/12"
        ]
    );
}

#[test]
fn padding_that_may_be_data_is_compared_by_its_bytes() {
    let mut scene = Scene::new()
        .svm(&ones(6))
        .pointer("bodies", Some(body()), 0);
    let padding = "padding of bodies[] Ucharx1 at 1 0..2/12 0..3/1";
    assert_eq!(described(&mut scene, &[]).last().unwrap(), padding);
}

#[test]
fn arrays_without_a_gap_between_them_keep_an_index_each() {
    let row = structure("Row", 24, [("v", 0, array(array(number("float"), 3), 2))]);
    let mut scene = Scene::new().buffer("rows", Some(row), &ones(24));
    assert_eq!(
        described(&mut scene, &["argument = 'rows[0]'; ignore = true"]),
        ["rows[].v[][] Floatx1 at 24 1..4/24 0..2/12 0..3/4"]
    );
}

#[test]
fn a_range_that_cuts_a_value_leaves_its_other_bytes_exact() {
    let mut scene = Scene::new().buffer("bodies", Some(body()), &ones(3));
    let rules = ["ulp = 1", "argument = 'bodies'; ignore = '4-5'"];
    let cut = "bodies[].mass Ucharx1 at 6 0..1/12 2..4/1";
    assert_eq!(described(&mut scene, &rules)[1], cut);
}

#[test]
fn a_scaled_limit_becomes_an_absolute_one_for_each_field() {
    let members = [("small", 0, number("float")), ("large", 4, number("float"))];
    let bytes = [2.0_f32, -800.0].map(f32::to_le_bytes).concat();
    let mut scene = Scene::new().buffer("pairs", Some(structure("Pair", 8, members)), &bytes);
    let fields = fields(&mut scene, &["scaled = 0.5"]);
    let limits: Vec<f64> = fields.iter().map(|field| field.limits.abs).collect();
    assert_eq!(limits, [1.0, 400.0]);
}

/// Returns a scene with a pool in which floats and integers take turns, after a table of pointers
/// to each.
fn with_many_parts() -> Scene {
    const PARTS: u64 = 2 * MAX_SPANS_IN_TEXT as u64;
    let table = (0..PARTS).flat_map(|part| address(0, 8 * PARTS + 4 * part));
    let bytes: Vec<u8> = table.chain(ones(PARTS as usize)).collect();
    let to = |scalar| pointer(Some(number(scalar)));
    let entry = structure(
        "Entry",
        16,
        [("real", 0, to("float")), ("whole", 8, to("int"))],
    );
    Scene::new().svm(&bytes).pointer("table", Some(entry), 0)
}

#[test]
fn a_pool_of_many_parts_is_one_span_of_bytes_unless_a_limit_reaches_it() {
    assert_eq!(
        described(&mut with_many_parts(), &[]),
        ["bytes of m0[] Ucharx1 at 0 0..2400/1"]
    );
    assert!(fields(&mut with_many_parts(), &["ulp = 1"]).len() > MAX_SPANS_IN_TEXT);
}
