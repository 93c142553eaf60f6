//! The types of memory that only a pointer leads to.

use super::scene::{Scene, address, body, ones};
use super::{MemoryState, differences};
use crate::testing::CountingSource;
use clreplay_format::sample_types::{number, pointer, structure, union};
use clreplay_format::types::{AddressSpace, Builder, DataType, Field, Form, Type};
use std::sync::Arc;

const ULP: &str = "ulp = 1";

fn to(name: &str) -> DataType {
    pointer(Some(number(name)))
}

/// Returns a launch whose by-value struct has two pointers into one allocation of 16 floats.
fn lambda([(first, at_first), (second, at_second)]: [(DataType, u64); 2]) -> Scene {
    let lambda = structure("Lambda", 16, [("a", 0, first), ("b", 8, second)]);
    let bytes = [address(0, at_first), address(0, at_second)].concat();
    Scene::new().svm(&ones(16)).value("", lambda, &bytes)
}

/// Returns `struct Node { struct Node *next; float value; int count; }`.
fn node() -> DataType {
    let of_form = |size, form| Type {
        name: None,
        size,
        alignment: 8,
        form,
    };
    let mut builder = Builder::default();
    let (space, target) = (AddressSpace::Global, None);
    let next = builder.add_distinct(of_form(8, Form::Pointer { space, target }));
    let [value, count] = ["float", "int"].map(|it| builder.add_element(it.parse().unwrap()));
    let members = [("next", 0, next), ("value", 8, value), ("count", 12, count)];
    let fields = members.map(|(name, offset, of_type)| Field {
        name: Some(name.into()),
        offset,
        of_type,
    });
    let node = builder.add(of_form(
        16,
        Form::Struct {
            fields: fields.into(),
        },
    ));
    builder.aim(next, node);
    DataType::new(Arc::new(builder.finish()), node)
}

fn node_before(allocation: usize, offset: u64) -> Vec<u8> {
    [address(allocation, offset).to_vec(), ones(2)].concat()
}

#[test]
fn each_pointer_in_a_by_value_struct_types_memory_up_to_the_next() {
    let scene = lambda([(to("float"), 8), (to("int"), 32)]);
    let mut scene = scene.flip(0, 4).flip(0, 28).flip(0, 32);
    assert_eq!(scene.failures(&[ULP]), ["memory0[4]", "arg0.b[0]"]);

    let difference = scene.differences(&[ULP]).remove(0);
    assert_eq!(
        (&*difference.name, difference.element, difference.elements),
        ("memory0", None, 64)
    );
}

#[test]
fn a_rule_for_one_pointer_does_not_reach_the_memory_of_the_next() {
    let mut scene = lambda([(to("float"), 0), (to("float"), 32)])
        .flip(0, 28)
        .flip(0, 32);
    assert_eq!(
        scene.failures(&["argument = 'arg0.a'; ulp = 1"]),
        ["arg0.b[0]"]
    );
    assert!(scene.passes(&["argument = 'memory0'; ulp = 1"]));
}

#[test]
fn a_pointer_of_unknown_type_ends_an_array_and_can_be_given_a_type() {
    let mut scene = lambda([(to("float"), 0), (pointer(None), 32)]).flip(0, 36);
    assert_eq!(scene.failures(&[ULP]), ["arg0.b[4]"]);
    assert!(scene.passes(&[
        "argument = 'arg0.b'; type = 'float'",
        "argument = 'arg0.b[1]'; ulp = 1"
    ]));
}

#[test]
fn pointers_that_disagree_leave_bytes() {
    let same_address = [(to("float"), 0), (to("int"), 0)];
    let within_one_element = [(to("int2"), 0), (to("float"), 4)];
    for pointers in [same_address, within_one_element] {
        assert!(!lambda(pointers).flip(0, 8).passes(&[ULP, "int_abs = 1"]));
    }
}

#[test]
fn a_pointer_to_a_field_does_not_make_floats_of_the_structs_after_it() {
    let (mass, cell) = (4, 8);
    for element in [0, 12] {
        let scene = || lambda([(pointer(Some(body())), 0), (to("float"), element + mass)]);
        assert!(!scene().flip(0, 36 + cell as usize).passes(&[ULP]));
        assert!(scene().flip(0, mass as usize).passes(&[ULP]));
    }
}

#[test]
fn a_pointer_in_a_union_gives_no_type() {
    let either = union(
        "Either",
        8,
        [("reals", to("float")), ("id", number("long"))],
    );
    let scene = Scene::new().svm(&ones(2)).value("", either, &address(0, 0));
    assert!(!scene.flip(0, 0).passes(&[ULP]));
}

#[test]
fn a_pointer_to_pointers_types_each_row() {
    let table = [address(1, 0), [0; 8], address(2, 0)].concat();
    let scene = Scene::new().svm(&table).svm(&ones(2)).svm(&ones(2));
    let mut scene = scene
        .pointer("rows", Some(to("float")), 0)
        .flip(1, 0)
        .flip(2, 4);
    assert!(scene.passes(&[ULP]));
    assert_eq!(
        scene.failures(&["argument = 'rows[0][]'; ulp = 1"]),
        ["memory2[1]"]
    );
}

#[test]
fn a_list_is_followed_round_its_cycle() {
    let pair = [node_before(1, 16), node_before(0, 0)].concat();
    let scene = Scene::new()
        .svm(&node_before(1, 0))
        .svm(&pair)
        .pointer("head", Some(node()), 0);
    let mut scene = scene.flip(1, 24).flip(1, 28);
    assert_eq!(scene.failures(&[ULP]), ["memory1[1].count"]);
    let rule = "argument = 'head.next.next.count'; ignore = true";
    assert!(scene.passes(&[ULP, rule]));
}

#[test]
fn a_pointer_that_only_the_replay_has_stored_gives_no_type() {
    let scene = Scene::new()
        .svm(&[0; 8])
        .svm(&ones(2))
        .pointer("rows", Some(to("float")), 0);
    let mut scene = scene.write(0, 0, &address(1, 0)).flip(1, 0);
    assert_eq!(
        scene.failures(&[ULP, "argument = 0; ignore = true"]),
        ["memory1[0]"]
    );
}

#[test]
fn a_word_past_the_end_of_an_array_of_pointers_gives_no_type() {
    // The second word lies in memory that a pointer which is met later leads to.
    let pool = [[0; 8], address(2, 0)].concat();
    let scene = Scene::new().svm(&pool).svm(&address(0, 8)).svm(&ones(2));
    let scene = scene
        .pointer("rows", Some(to("float")), 0)
        .pointer("ids", Some(to("long")), 1);
    assert!(!scene.flip(2, 0).passes(&[ULP]));
}

#[test]
fn a_typed_pointer_into_the_memory_of_a_pointer_argument_ends_its_tolerance() {
    let scene =
        lambda([(to("float"), 8), (to("int"), 32)]).pointer("all", Some(number("float")), 0);
    let mut scene = scene.flip(0, 12).flip(0, 36);
    assert_eq!(scene.failures(&[ULP]), ["all+32[1]"]);
    assert_eq!(scene.differences(&[ULP])[0].tally.first[0].index, 9);
    assert!(scene.passes(&[ULP, "argument = 'all'; type = 'float'"]));
}

#[test]
fn no_pointer_is_read_where_the_hashes_are_equal() {
    let mut scene = Scene::new()
        .svm(&node_before(0, 0))
        .pointer("head", Some(node()), 0);
    let (input, checks) = scene.checks(&[]);
    let chunks = &CountingSource::new(input.chunks());
    let contents = &scene.launch.inputs();
    let state = MemoryState { chunks, contents };
    assert!(
        differences(&scene.launch, state, state, &checks)
            .unwrap()
            .is_empty()
    );
    assert_eq!(chunks.reads(), 0);
}
