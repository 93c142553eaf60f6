//! How structs are compared: what a tolerance reaches, padding, unions, and the units of counts.

use super::scene::{Scene, body, ones};
use super::{Cell, Content, ErrorMap, MemoryState};
use clreplay_format::memory::CHUNK;
use clreplay_format::sample_types::{array, number, pointer, structure, union};

const ULP: &str = "ulp = 1";
/// Where the members of the second body lie.
const PADDING: usize = 13;
const MASS: usize = 16;
const CELL: usize = 20;

fn bodies() -> Scene {
    Scene::new().buffer("bodies", Some(body()), &ones(3 * 4))
}

#[test]
fn a_limit_reaches_the_fields_of_its_kind_and_no_others() {
    let mut scene = bodies().flip(0, MASS).flip(0, CELL);
    assert_eq!(scene.failures(&[]), ["bodies[1].mass", "bodies[1].cell"]);
    assert_eq!(scene.failures(&[ULP]), ["bodies[1].cell"]);
    assert_eq!(scene.failures(&["int_abs = 1"]), ["bodies[1].mass"]);
    assert!(scene.passes(&[ULP, "int_abs = 1"]));
}

#[test]
fn no_limit_reaches_a_pointer() {
    let node = structure("Node", 8, [("next", 0, pointer(None))]);
    let mut scene = Scene::new().buffer("nodes", Some(node), &[0; 8]).flip(0, 0);
    let differences = scene.differences(&["int_abs = 9; ulp = 9; outliers = '99%'"]);
    let field = &differences[0].fields[0];
    assert!(field.is_beyond_tolerance());
    assert_eq!(
        (field.content, field.element),
        (Some(Content::Pointers), None)
    );
    assert_eq!(field.tally.first[0].actual, "0x1");
}

#[test]
fn a_struct_is_still_counted_in_bytes() {
    let mut scene = bodies().flip(0, MASS).flip(0, MASS + 1).flip(0, CELL);
    let difference = scene.differences(&["abs = 0.1"]).remove(0);
    assert_eq!((difference.element, difference.elements), (None, 48));
    assert_eq!(difference.tally.differing, 3);
    assert_eq!(difference.tally.beyond_tolerance, 1);
    assert_eq!(difference.tally.first[0].index, CELL as u64);

    let mass = &difference.fields[0];
    assert_eq!((mass.name.as_str(), mass.elements), ("bodies.mass", 4));
    assert_eq!((mass.tally.differing, mass.tally.max_ulp), (1, 257));
}

#[test]
fn numbers_to_ignore_count_bytes_and_those_in_brackets_count_structs() {
    let mut scene = bodies().flip(0, MASS).flip(0, CELL);
    assert_eq!(
        scene
            .failures(&["argument = 'bodies'; ignore = '0-3'"])
            .len(),
        2
    );
    let mass_bytes = "argument = 'bodies'; ignore = '16-19'";
    assert_eq!(scene.failures(&[mass_bytes]), ["bodies[1].cell"]);
    assert!(scene.passes(&["argument = 'bodies[1]'; ignore = true"]));
    assert!(!scene.passes(&["argument = 'bodies[0,2-]'; ignore = true"]));
}

#[test]
fn the_rest_of_a_value_that_is_ignored_in_part_must_match() {
    let rules = ["argument = 'bodies'; ignore = '17-19'", ULP];
    assert!(bodies().flip(0, MASS + 1).passes(&rules));
    assert!(!bodies().flip(0, MASS).passes(&rules));
}

#[test]
fn bytes_that_are_known_to_be_floats_are_counted_as_declared() {
    let mut scene = Scene::new().buffer("out", Some(number("float")), &ones(4));
    scene.signature[0].element = Some("uchar".parse().unwrap());
    let mut scene = scene.flip(0, 8);
    assert!(scene.passes(&[ULP]));
    assert_eq!(scene.failures(&["int_abs = 1"]), ["out[2]"]);
    assert!(!scene.passes(&["argument = 'out'; ignore = 2"]));
    assert!(scene.passes(&["argument = 'out'; ignore = 8"]));
    assert_eq!(scene.differences(&[])[0].elements, 16);
}

#[test]
fn memory_that_is_only_declared_as_bytes_has_no_tolerance() {
    let mut scene = Scene::new().buffer("out", None, &ones(1)).flip(0, 0);
    scene.signature[0].element = Some("uchar".parse().unwrap());
    assert!(!scene.passes(&["int_abs = 1"]));
    assert!(scene.passes(&["argument = 0; type = 'uchar'; int_abs = 1"]));
}

#[test]
fn padding_is_skipped_in_a_buffer_that_is_declared_so() {
    let with_room = Scene::new().buffer("bodies", Some(body()), &ones(7));
    for scene in [bodies(), with_room] {
        assert!(scene.flip(0, PADDING).differences(&[]).is_empty());
    }
}

#[test]
fn padding_is_compared_behind_a_pointer_and_ignored_if_the_type_is_stated() {
    let scene = Scene::new()
        .svm(&ones(6))
        .pointer("bodies", Some(body()), 0);
    let mut scene = scene.flip(0, PADDING);
    assert_eq!(scene.failures(&[ULP, "int_abs = 1"]), ["bodies[1]"]);

    let stated = scene
        .differences(&["argument = 0; type = 'Body'"])
        .remove(0);
    assert_eq!((stated.tally.differing, stated.tally.ignored), (0, 1));
    assert_eq!(stated.fields[0].content, Some(Content::Padding));
}

#[test]
fn a_struct_is_only_a_header_if_the_launch_wrote_where_no_struct_fits() {
    let mut scene = Scene::new().buffer("bodies", Some(body()), &ones(7));
    scene.launch.allocations[0].before = vec![None];
    let mut scene = scene.flip(0, 4).flip(0, PADDING).flip(0, MASS);
    assert_eq!(scene.failures(&[ULP]), ["bodies+12[1]", "bodies+12[4]"]);
}

#[test]
fn bytes_that_fill_no_struct_are_exact() {
    let mut scene = Scene::new()
        .buffer("bodies", Some(body()), &ones(5))
        .flip(0, MASS);
    assert_eq!(scene.failures(&[ULP]), ["bodies+12[4]"]);
}

#[test]
fn what_follows_a_flexible_array_is_not_taken_for_more_structs() {
    let members = [
        ("scale", 0, number("float")),
        ("ids", 4, array(number("int"), 0)),
    ];
    let header = || {
        Scene::new().buffer(
            "header",
            Some(structure("Header", 4, members.clone())),
            &ones(3),
        )
    };
    assert!(header().flip(0, 0).passes(&[ULP]));
    assert!(!header().flip(0, 4).passes(&[ULP]));
}

#[test]
fn a_byte_of_a_union_must_pass_as_every_member_unless_one_is_stated() {
    let either = union(
        "Either",
        8,
        [("real", number("float")), ("bits", number("long"))],
    );
    let scene = || Scene::new().buffer("items", Some(either.clone()), &ones(2));
    assert_eq!(scene().flip(0, 0).failures(&[ULP]), ["items[0].bits"]);

    let stated = ["argument = 'items.real'; type = 'float'", ULP];
    assert!(scene().flip(0, 0).passes(&stated));
    assert!(!scene().flip(0, 4).passes(&stated));
}

#[test]
fn a_rule_can_name_a_field_in_arrays_of_arrays_and_a_lane() {
    let cell = structure("Cell", 16, [("at", 0, number("float3"))]);
    let grid = structure("Grid", 48, [("cells", 0, array(cell, 3))]);
    let y_of_cell = |grid: usize, cell: usize| 48 * grid + 16 * cell + 4;
    let mut scene = Scene::new().buffer("grids", Some(grid), &ones(24));
    scene = scene.flip(0, y_of_cell(0, 2)).flip(0, y_of_cell(1, 1));

    assert!(scene.passes(&["argument = 'grids.cells.at'; ulp = 1"]));
    assert!(scene.passes(&["argument = 'grids.cells[1-].at.y'; ulp = 1"]));
    assert_eq!(
        scene.failures(&["argument = 'grids.cells[2]'; ulp = 1"]),
        ["grids[1].cells[1].at"]
    );
    assert_eq!(
        scene.failures(&["argument = 'grids[1].cells.at.s1'; ignore = true"]),
        ["grids[0].cells[2].at.y"]
    );
}

#[test]
fn a_later_rule_overrides_one_for_a_field_and_the_other_way_round() {
    let (narrow, strict) = ("argument = 'bodies.mass'; ulp = 1", "ulp = 0");
    assert!(bodies().flip(0, MASS).passes(&[strict, narrow]));
    assert!(!bodies().flip(0, MASS).passes(&[narrow, strict]));

    let all_but_mass = [
        "argument = 0; ignore = true",
        "argument = '0.mass'; ignore = false",
    ];
    let mut scene = bodies().flip(0, MASS).flip(0, CELL);
    assert_eq!(scene.failures(&all_but_mass), ["bodies[1].mass"]);
}

#[test]
fn scaled_goes_by_the_magnitude_of_each_field() {
    let pair = structure(
        "Pair",
        8,
        [("large", 0, number("float")), ("small", 4, number("float"))],
    );
    let scene = Scene::new().buffer(
        "pairs",
        Some(pair),
        bytemuck::cast_slice(&[1000.0_f32, 1.0]),
    );
    let mut scene = scene.write(0, 0, bytemuck::cast_slice(&[1000.5_f32, 1.5]));
    assert_eq!(scene.failures(&["scaled = 1e-3"]), ["pairs[0].small"]);
}

#[test]
fn outliers_are_a_share_of_the_changed_values_of_each_field() {
    let scene = |flipped: &[usize]| {
        let mut scene = flipped
            .iter()
            .fold(bodies(), |scene, &it| scene.flip(0, it));
        scene.launch.allocations[0].before = vec![None];
        scene
    };
    assert!(scene(&[MASS, CELL]).passes(&["outliers = '25%'"]));
    assert!(!scene(&[MASS, MASS + 12]).passes(&["outliers = '25%'"]));
}

#[test]
fn a_packed_value_across_two_chunks_of_one_struct_is_counted_once() {
    let floats = CHUNK as u64 / 4 + 1;
    let members = [
        ("tag", 0, number("short")),
        ("data", 2, array(number("float"), floats)),
    ];
    let large = structure("Large", 2 + 4 * floats, members);
    let bytes = [vec![0; 2], ones(floats as usize)].concat();
    let scene = || Scene::new().buffer("large", Some(large.clone()), &bytes);
    let straddling = [format!("large[0].data[{}]", floats - 2)];

    assert!(scene().flip(0, CHUNK - 2).passes(&[ULP]));
    assert_eq!(scene().flip(0, CHUNK).failures(&[ULP]), straddling);
    assert_eq!(
        scene().flip(0, CHUNK - 2).flip(0, CHUNK).failures(&[ULP]),
        straddling
    );
}

#[test]
fn a_map_rates_the_bytes_of_a_struct_by_their_fields() {
    let mut scene = bodies().flip(0, PADDING).flip(0, MASS).flip(0, CELL);
    let difference = scene.differences(&[ULP]).remove(0);
    let chunks = &scene.open(&[]).0.chunks();
    let contents = scene.states();
    let [expected, actual] = contents
        .each_ref()
        .map(|contents| MemoryState { chunks, contents });

    let map = ErrorMap::measure(&scene.launch, &difference, expected, actual).unwrap();
    let cells = [PADDING, MASS + 3, CELL].map(|byte| map.cells[byte]);
    assert_eq!(cells, [Cell::Equal, Cell::Tolerated, Cell::Beyond(1.0)]);
    assert_eq!(map.histogram[1].count, 2);
}
