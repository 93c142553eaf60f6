//! What places name, what stating a type for one does, and the errors of those that do not fit.

use super::scene::{Scene, address, body, ones};
use crate::places::Place;
use crate::plan::samples::{buffer, float_image, image_with_pitch};
use clreplay_format::sample_types::{array, number, pointer, structure};

const ULP: &str = "ulp = 1";

fn pool() -> Scene {
    Scene::new().buffer("pool", Some(number("uchar")), &ones(8))
}

/// Returns an image of 3 by 2 floats, whose rows start 16 bytes apart.
fn image() -> Scene {
    let value = image_with_pitch(float_image(3, 2), 16);
    Scene::new()
        .allocation(buffer(28), &ones(7))
        .argument("image", None, value)
}

/// Returns a launch with a buffer of structs, and a by-value struct that points to floats.
fn mixed() -> Scene {
    let members = [
        ("data", 0, pointer(Some(number("float")))),
        ("sizes", 8, array(number("int"), 2)),
    ];
    let value = [address(1, 0), [0; 8]].concat();
    let scene = Scene::new()
        .buffer("bodies", Some(body()), &ones(12))
        .svm(&ones(4));
    scene.value("", structure("Lambda", 16, members), &value)
}

/// Returns the name and the offset of each item of a place, under some rules.
fn items(mut scene: Scene, rules: &[&str], place: &str) -> Vec<String> {
    let (input, checks) = scene.checks(rules);
    let chunks = input.chunks();
    let found = checks
        .map(&scene.launch, &chunks)
        .select(&place.parse().unwrap());
    let found = found.unwrap();
    let items = found.iter().flat_map(|selected| selected.items());
    items
        .map(|it| format!("{} {}", it.name, it.offset))
        .collect()
}

#[test]
fn a_place_names_its_items_in_order() {
    let of = |place| items(mixed(), &[], place);
    assert_eq!(
        of("bodies[3,1].mass"),
        ["bodies[1].mass 16", "bodies[3].mass 40"]
    );
    assert_eq!(of("0[3-]"), ["bodies[3] 36"]);
    assert_eq!(of("arg1.sizes[]"), ["arg1.sizes[0] 8", "arg1.sizes[1] 12"]);
    assert_eq!(of("arg1.data[2]"), ["arg1.data[2] 8"]);
    assert_eq!(of("memory1[2]"), ["arg1.data[2] 8"]);
    assert_eq!(of("memory1+12"), ["arg1.data[3] 12"]);
}

#[test]
fn a_pixel_is_named_by_its_coordinates_or_its_number() {
    for place in ["image[1,1]", "image[x 1, y 1]", "image[1,1,0]", "image[4]"] {
        assert_eq!(items(image(), &[], place), ["image[1,1] 20"]);
    }
    assert_eq!(
        items(image(), &[], "image[2,0-]"),
        ["image[2,0] 8", "image[2,1] 24"]
    );
}

#[test]
fn an_image_with_no_rule_for_a_part_of_it_has_no_fields() {
    let difference = image().flip(0, 8).differences(&["int_abs = 1"]).remove(0);
    assert!(difference.fields.is_empty());
}

#[test]
fn a_rule_for_some_pixels_passes_over_the_gaps_between_rows() {
    let mut scene = image().flip(0, 8).flip(0, 16).flip(0, 24);
    assert_eq!(
        scene.failures(&["argument = 'image[2,0-1]'; ulp = 1"]),
        ["image[0,1]"]
    );
}

#[test]
fn a_name_may_have_dots_of_its_own() {
    let scene = Scene::new().buffer("bodies.addr", Some(body()), &ones(3));
    assert_eq!(
        items(scene, &[], "bodies.addr.mass"),
        ["bodies.addr[0].mass 4"]
    );
}

#[test]
fn a_text_that_is_no_place_is_refused() {
    for text in [
        "", "[1]", "a[1", "a[1]b", "a.", "a..b", "a+", "a+b", "a[x]", "a[2-1]", "a[1,]",
    ] {
        assert!(text.parse::<Place>().is_err(), "{text}");
    }
}

#[test]
fn several_types_share_a_pool_which_keeps_its_own_unit() {
    let rules = [
        "argument = 'pool[8-15]'; type = 'float'",
        "argument = 'pool[16-23]'; type = 'int'",
        ULP,
    ];
    let mut scene = [4, 12, 20, 24]
        .into_iter()
        .fold(pool(), |it, byte| it.flip(0, byte));
    assert_eq!(
        scene.failures(&rules),
        ["pool[4]", "pool[24]", "pool+16[1]"]
    );

    let difference = scene.differences(&rules).remove(0);
    assert_eq!(
        (difference.name.as_str(), difference.elements),
        ("pool", 32)
    );
    assert_eq!(items(pool(), &rules, "pool+16[1]"), ["pool+16[1] 20"]);
    assert_eq!(
        items(pool(), &rules, "pool[14-17]"),
        ["pool+8[1] 12", "pool+16[0] 16"]
    );
}

#[test]
fn a_tolerance_for_a_range_reaches_the_values_that_lie_wholly_in_it() {
    let floats = "argument = 'pool[8-23]'; type = 'float'";
    let mut scene = pool().flip(0, 8).flip(0, 12).flip(0, 16);
    let failures = scene.failures(&[floats, "argument = 'pool[8-13]'; ulp = 1"]);
    assert_eq!(failures, ["pool+8[1]", "pool+8[2]"]);
}

#[test]
fn a_later_type_for_the_whole_argument_overrides_that_of_a_range() {
    let (range, whole) = (
        "argument = 'pool[0-3]'; type = 'int'",
        "argument = 0; type = 'float'",
    );
    assert!(pool().flip(0, 0).passes(&[range, whole, ULP]));
    assert!(!pool().flip(0, 0).passes(&[whole, range, ULP]));
}

#[test]
fn memory_that_no_argument_sees_is_counted_in_its_stated_type() {
    let mut scene = Scene::new().svm(&ones(3)[..10]).flip(0, 4).flip(0, 8);
    let differences = scene.differences(&["argument = 'memory0'; type = 'float'; ulp = 1"]);
    let described = differences
        .iter()
        .map(|it| (&*it.name, it.elements, it.is_beyond_tolerance()));
    assert_eq!(
        Vec::from_iter(described),
        [("memory0", 2, false), ("memory0+8", 2, true)]
    );
}

#[test]
fn a_field_takes_a_type_in_all_elements_or_in_some() {
    let mut scene = mixed().flip(0, 8).flip(0, 20);
    assert!(scene.passes(&["argument = 'bodies.cell'; type = 'float'", ULP]));
    let some = "argument = 'bodies[1-].cell'; type = 'half'";
    assert_eq!(scene.failures(&[some, ULP]), ["bodies[0].cell"]);
    assert_eq!(
        scene.failures(&[some]),
        ["bodies[0].cell", "bodies[1].cell[0]"]
    );
}

#[test]
fn a_struct_of_the_program_can_be_stated_by_its_name() {
    let scene = mixed().buffer("pool", None, &ones(8));
    let rules = [
        "argument = 'pool+8'; type = 'struct Body'",
        "argument = 'pool.mass'; ulp = 1",
    ];
    assert_eq!(
        scene.flip(2, 12).flip(2, 28).failures(&rules),
        ["pool+8[1].cell"]
    );
}

#[test]
fn a_rule_that_does_not_fit_is_told_what_there_is() {
    for (rule, message) in [
        (
            "argument = 'bodys.mass'; ulp = 1",
            "no `bodys`; there are bodies, memory1, arg1.data, arg1",
        ),
        (
            "argument = 'memory2'; ulp = 1",
            "no `memory2`; there are bodies, memory1",
        ),
        (
            "argument = 'bodies.mas'; ulp = 1",
            "no field `mas`; there are kind, mass, cell",
        ),
        (
            "argument = 'bodies[2-4]'; ulp = 1",
            "no element 4; it has 4, numbered 0-3",
        ),
        ("argument = 'bodies[4-]'; ulp = 1", "no element 4"),
        ("argument = 'bodies+48'; ulp = 1", "no byte 48; it has 48"),
        (
            "argument = 'bodies.mass[0]'; ulp = 1",
            "is float, which takes no index",
        ),
        ("argument = 'arg1.sizes'; ulp = 1", "is passed by value"),
        (
            "argument = 'bodies.mass'; ignore = '1-2'",
            "need a whole argument",
        ),
        (
            "argument = 'bodies.mass'; type = 'double'",
            "has 4 bytes, and double takes 8",
        ),
        (
            "argument = 'bodies[0]'; type = 'float4'",
            "has 12 bytes, and float4 takes 16",
        ),
        (
            "argument = 'bodies'; type = 'Other'",
            "own, there are Body, Lambda",
        ),
    ] {
        let misfits = mixed().misfits(&[rule]);
        assert!(
            misfits.iter().any(|it| it.contains(message)),
            "{rule}: {misfits:?}"
        );
    }
}

#[test]
fn a_rule_for_a_whole_argument_or_for_another_kernel_is_no_misfit() {
    let rules = [
        "argument = 'bodys'; ulp = 1",
        "kernel = 'q'; argument = 'a.b'; ulp = 1",
    ];
    assert!(mixed().misfits(&rules).is_empty());
}

#[test]
fn a_range_that_is_too_long_for_a_launch_takes_what_there_is() {
    let mut scene = pool().flip(0, 16);
    let floats = "argument = 0; type = 'float'; ulp = 1";
    assert!(scene.passes(&["argument = 'pool[16-99]'; ignore = true"]));
    assert!(!scene.passes(&[floats, "argument = 'pool[4-99]'; ulp = 0"]));
    assert!(!scene.passes(&[floats, "argument = 'pool[4-99]'; type = 'int'"]));
}

#[test]
fn a_launch_passes_over_a_rule_that_does_not_fit_it() {
    let mut scene = mixed().flip(0, 4);
    assert!(!scene.passes(&["argument = 'bodies[4-9]'; ignore = true"]));
    assert!(!scene.passes(&["argument = 'bodies.mass'; ignore = '0-9'"]));
}

#[test]
fn a_limit_is_idle_only_if_it_reaches_no_type_in_its_place() {
    let idle_rules = |rules: &[&str]| {
        let mut scene = pool();
        scene.launch.arguments[0].type_name = Some("uchar*".into());
        let (input, rules) = scene.open(rules);
        rules.idle(&input.bundle, |_| true).len()
    };
    let floats = "argument = '0[0-7]'; type = 'float'";
    assert_eq!(idle_rules(&[floats, "argument = 0; ulp = 1"]), 0);
    assert_eq!(idle_rules(&[floats, "argument = '0[8-]'; ulp = 1"]), 1);
}
