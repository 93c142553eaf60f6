//! Which changes to a kernel's parameters change what its arguments mean.

use super::support::{from_source, program};
use crate::build::compare_signatures;
use clreplay_format::program::{Code, Program};
use clreplay_format::signature::{Parameter, Signature, Space};

/// Makes a signature of declarations such as `float* out` and `local int* tile`.
fn signature(declarations: &[&str]) -> Signature {
    let parameter = |declaration: &&str| {
        let (space, rest) = match declaration.strip_prefix("local ") {
            Some(rest) => (Space::Local, rest),
            None => (Space::Global, *declaration),
        };
        let (type_name, name) = rest.split_once(' ').unwrap();
        Parameter::new(name.into(), type_name, space)
    };
    declarations.iter().map(parameter).collect()
}

fn change_in(program: &Program, recorded: &[&str], edited: &[&str]) -> Option<String> {
    let result = compare_signatures(&signature(recorded), &signature(edited), program);
    result.err().map(|change| change.to_string())
}

fn change(recorded: &[&str], edited: &[&str]) -> Option<String> {
    change_in(&from_source("", "", &[]), recorded, edited)
}

fn spirv() -> Program {
    let code = Code::Il {
        module: [].into(),
        constants: Vec::new(),
    };
    program(code, "")
}

#[test]
fn a_parameter_may_be_renamed() {
    assert_eq!(change(&["float* a"], &["float* b"]), None);
}

#[test]
fn a_struct_may_be_renamed() {
    assert_eq!(change(&["point* a"], &["vertex* a"]), None);
}

#[test]
fn a_parameter_of_unknown_type_may_become_anything() {
    assert_eq!(change(&[" a"], &["int* a"]), None);
}

#[test]
fn another_number_of_parameters_is_a_change() {
    let found = change(&["int a", "int b"], &["int a"]);
    assert_eq!(found.unwrap(), "it took 2 arguments, and now takes 1");
}

#[test]
fn swapping_parameters_of_one_type_is_a_change() {
    let found = change(&["int* a", "int* b"], &["int* b", "int* a"]);
    assert_eq!(
        found.unwrap(),
        "argument 0 was `int* a` (int), and is now `int* b` (int)"
    );
}

#[test]
fn global_memory_that_becomes_local_is_a_change() {
    let found = change(&["cell* a"], &["local cell* a"]);
    assert_eq!(
        found.unwrap(),
        "argument 0 was `cell* a`, and is now `local cell* a`"
    );
}

#[test]
fn a_pointer_that_becomes_a_value_is_a_change() {
    assert!(change(&["long* a"], &["long a"]).is_some());
}

#[test]
fn another_kind_of_image_is_a_change() {
    assert!(change(&["image2d_t a"], &["image3d_t a"]).is_some());
}

#[test]
fn another_sign_is_a_change() {
    assert!(change(&["uint* a"], &["int* a"]).is_some());
}

#[test]
fn another_sign_is_no_change_from_spirv_which_has_none() {
    assert_eq!(change_in(&spirv(), &["uint* a"], &["int* a"]), None);
}

#[test]
fn an_integer_that_becomes_a_float_is_a_change_even_from_spirv() {
    assert!(change_in(&spirv(), &["uint* a"], &["float* a"]).is_some());
}

#[test]
fn a_typedef_that_stands_for_another_type_is_a_change() {
    let real = |element: &str| {
        let mut signature = signature(&["real* a"]);
        signature[0].element = Some(element.parse().unwrap());
        signature
    };
    let found = compare_signatures(&real("float"), &real("double"), &from_source("", "", &[]));
    assert_eq!(
        found.unwrap_err().to_string(),
        "argument 0 was `real* a` (float), and is now `real* a` (double)"
    );
}
