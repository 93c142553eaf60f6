//! Which writes count, where they are said to come from, and how a bundle is searched.

use super::{Observation, Origin, Search, Watcher, search};
use crate::compare::scene::{Scene, address, body, ones};
use crate::plan::samples::{buffer, buffer_at, float_image, image_with_pitch};
use crate::rules::Rules;
use crate::testing::{CountingSource, TestBundle};
use clreplay_format::launch::Device;
use clreplay_format::memory::CHUNK;
use clreplay_format::sample_types::{array, number, pointer, structure, union};
use clreplay_format::select::{Condition, Selection, Unwatchable};
use clreplay_format::types::DataType;

const NAN: [u8; 4] = f32::NAN.to_le_bytes();
const INFINITY: [u8; 4] = f32::INFINITY.to_le_bytes();
const HALF_NAN: [u8; 2] = half::f16::NAN.to_le_bytes();

/// Examines a scene whose launch has left what the scene says of its replay. Also returns how many
/// chunks were read.
fn examine(mut scene: Scene, condition: &str, rules: &[&str]) -> (Observation, usize) {
    let [_, outputs] = scene.states();
    for (allocation, after) in scene.launch.allocations.iter_mut().zip(outputs) {
        allocation.after = Some(after);
    }
    let (input, rules) = scene.open(rules);
    let chunks = CountingSource::new(input.chunks());
    let condition = condition.parse().unwrap();
    let mut watcher = Watcher::new(rules, None);
    let found = watcher.examine_as(&scene.launch, &scene.signature, &chunks, condition);
    (found.unwrap(), chunks.reads())
}

/// Returns each first place with its count, and then each name that is not watched.
fn findings_under(scene: Scene, condition: &str, rules: &[&str]) -> Vec<String> {
    let (Observation { hit, unwatched }, _) = examine(scene, condition, rules);
    let written = hit.into_iter().flat_map(|hit| hit.written);
    let written = written.map(|it| format!("{} x{}", it.place, it.count));
    let unwatched = unwatched.iter().map(|it| format!("unwatched {}", it.name));
    written.chain(unwatched).collect()
}

fn nans(scene: Scene) -> Vec<String> {
    findings_under(scene, "nan", &[])
}

fn origin(scene: Scene) -> Origin {
    examine(scene, "nan", &[]).0.hit.unwrap().origin
}

/// Returns a scene whose one argument, `out`, is a buffer of 48 zeros.
fn out_of(data_type: DataType) -> Scene {
    Scene::new().buffer("out", Some(data_type), &[0; 48])
}

fn floats() -> Scene {
    out_of(number("float"))
}

#[test]
fn floats_of_every_size_count() {
    let two = floats().write(0, 8, &NAN).write(0, 20, &NAN);
    assert_eq!(nans(two), ["out[2] x2"]);
    let half = out_of(number("half")).write(0, 6, &HALF_NAN);
    assert_eq!(nans(half), ["out[3] x1"]);
    let double = out_of(number("double2")).write(0, 24, &f64::NAN.to_le_bytes());
    assert_eq!(nans(double), ["out[1].y x1"]);
}

#[test]
fn each_condition_takes_its_own_values() {
    let scene = || {
        let scene = floats().write(0, 0, &NAN).write(0, 4, &INFINITY);
        scene.write(0, 8, &(-9.0_f32).to_le_bytes())
    };
    assert_eq!(findings_under(scene(), "nan", &[]), ["out[0] x1"]);
    assert_eq!(findings_under(scene(), "inf", &[]), ["out[1] x1"]);
    assert_eq!(findings_under(scene(), "over=8", &[]), ["out[1] x2"]);
}

#[test]
fn integers_and_padding_do_not_count() {
    assert!(nans(out_of(number("int")).write(0, 0, &NAN)).is_empty());
    assert!(nans(out_of(number("float3")).write(0, 12, &NAN)).is_empty());
    assert!(nans(out_of(body()).write(0, 0, &NAN).write(0, 8, &NAN)).is_empty());
}

#[test]
fn a_nan_that_was_there_does_not_count() {
    let inputs = [NAN, [0; 4]].concat();
    let scene = Scene::new().buffer("out", Some(number("float")), &inputs);
    assert!(nans(scene.flip(0, 0).flip(0, 4)).is_empty());
}

#[test]
fn a_field_is_named_by_its_whole_path() {
    let members = [("h", 0, number("half")), ("bodies", 4, array(body(), 2))];
    let scene = || out_of(structure("Pair", 28, members.clone())).write(0, 20, &NAN);
    assert_eq!(nans(scene()), ["out[0].bodies[1].mass x1"]);
    assert_eq!(nans(scene().write(0, 0, &HALF_NAN)), ["out[0].h x2"]);
}

#[test]
fn a_float_that_lies_in_two_chunks_counts_when_only_the_second_changes() {
    let members = [("tag", 0, number("char")), ("x", 1, number("float"))];
    let packed = structure("Packed", 5, members);
    let element = 2 * CHUNK / 5;
    let scene = Scene::new().buffer("out", Some(packed), &vec![0; 5 * (element + 2)]);
    let scene = scene.write(0, 5 * element + 1, &NAN);
    assert_eq!(nans(scene), [format!("out[{element}].x x1")]);
}

#[test]
fn a_pixel_counts_and_the_gap_between_rows_is_not_watched() {
    let scene = || {
        let image = image_with_pitch(float_image(3, 2), 16);
        let scene = Scene::new().allocation(buffer(32), &[0; 32]);
        scene.argument("image", None, image)
    };
    assert_eq!(nans(scene().write(0, 20, &NAN)), ["image[1,1] x1"]);
    assert_eq!(nans(scene().write(0, 12, &NAN)), ["unwatched memory0+12"]);
}

#[test]
fn memory_behind_a_pointer_counts() {
    let holder = structure("Holder", 8, [("data", 0, pointer(Some(number("float"))))]);
    let scene = Scene::new().svm(&ones(4));
    let scene = scene.value("holder", holder, &address(0, 0));
    assert_eq!(nans(scene.write(0, 8, &NAN)), ["holder.data[2] x1"]);
}

#[test]
fn memory_of_unknown_type_is_named_if_it_changes_and_watched_once_its_type_is_stated() {
    for data_type in [None, Some(number("uchar"))] {
        let scene = || floats().buffer("pool", data_type.clone(), &[0; 8]);
        assert!(nans(scene().flip(0, 0)).is_empty());
        assert_eq!(nans(scene().write(1, 4, &NAN)), ["unwatched pool"]);
        let stating = |type_name: &str| {
            let rule = format!("argument = 'pool'; type = '{type_name}'");
            findings_under(scene().write(1, 4, &NAN), "nan", &[&rule])
        };
        assert_eq!(stating("float"), ["pool[1] x1"]);
        assert!(stating("uchar").is_empty());
    }
}

#[test]
fn a_float_in_a_union_counts_only_if_every_member_is_of_floats() {
    let with = |other: &str| {
        let either = union("U", 4, [("f", number("float")), ("other", number(other))]);
        nans(out_of(either).write(0, 4, &NAN))
    };
    assert_eq!(with("float"), ["out[1].f x1"]);
    assert_eq!(with("int"), ["unwatched out.f"]);
}

#[test]
fn floats_that_another_argument_sees_as_integers_are_not_watched() {
    let scene = || floats().argument("ints", Some(number("int")), buffer_at(16, 8));
    assert_eq!(nans(scene().write(0, 16, &NAN)), ["unwatched out"]);
    assert_eq!(nans(scene().write(0, 24, &NAN)), ["out[6] x1"]);
}

#[test]
fn only_the_outputs_of_chunks_that_changed_are_read() {
    let scene = Scene::new().buffer("pool", Some(number("float")), &ones(CHUNK));
    assert_eq!(examine(scene.flip(0, 2 * CHUNK), "nan", &[]).1, 1);
}

fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.into()).collect()
}

#[test]
fn a_value_comes_in_with_memory_that_the_launch_leaves_alone_or_by_value() {
    let scene = floats().value("step", number("float"), &NAN);
    let scene = scene.buffer("in", Some(number("float")), &[[0; 4], NAN].concat());
    let held_at = names(&["step", "in[1]"]);
    assert_eq!(origin(scene.write(0, 0, &NAN)), Origin::Inputs { held_at });
}

#[test]
fn a_value_that_only_an_output_held_may_not_have_been_read() {
    let scene = Scene::new().buffer("out", Some(number("float")), &[[0; 4], NAN].concat());
    let held_at = names(&["out[1]"]);
    assert_eq!(origin(scene.write(0, 0, &NAN)), Origin::Outputs { held_at });
}

#[test]
fn a_value_that_is_made_here_names_infinite_and_unwatched_inputs() {
    let scene = floats().buffer("ints", Some(number("int")), &NAN);
    let scene = scene.buffer("in", Some(number("float")), &INFINITY);
    let scene = scene.buffer("pool", None, &NAN);
    let expected = Origin::Here {
        infinite_at: names(&["in[0]"]),
        unwatched: names(&["pool"]),
    };
    assert_eq!(origin(scene.write(0, 0, &NAN)), expected);
}

/// Searches six launches, of which 1, 3 and 5 write a NaN, and 4 has not ended.
fn search_six(selection: Selection, check: impl FnOnce(Vec<u64>, Search)) {
    let mut bundle = TestBundle::new(&Device::default());
    for number in 0..6 {
        let output = if number % 2 == 1 { f32::NAN } else { 2.0 };
        let launch = bundle.launch("k", &[1.0], &[output]);
        if number == 4 {
            launch.forget_reference();
        }
    }
    let input = bundle.open();
    let watcher = Watcher::new(Rules::default(), None);
    let found = search(&input, &selection, Condition::Nan, watcher, || {}).unwrap();
    let numbers = found.hits.iter().map(|(entry, _)| entry.id.number);
    check(numbers.collect(), found);
}

#[test]
fn a_search_names_a_launch_that_has_no_outputs() {
    search_six(Selection::default(), |numbers, found| {
        assert_eq!(numbers, [1, 3, 5]);
        let unfinished = &found.unwatchable[&Unwatchable::Unfinished];
        assert_eq!((unfinished.len(), unfinished[0].id.number), (1, 4));
        assert_eq!(found.reach, Selection::default());
    });
}

#[test]
fn a_search_comes_before_skip_and_count_and_ends_at_the_count() {
    let selection = Selection {
        skip: 1,
        count: Some(1),
        ..Selection::default()
    };
    search_six(selection, |numbers, found| {
        assert_eq!(numbers, [3]);
        assert_eq!((found.watched, found.unwatchable.len()), (4, 0));
        assert_eq!(found.reach.numbers, Some((0..=3).into()));
    });
}
