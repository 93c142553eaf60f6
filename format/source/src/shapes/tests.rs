use super::*;
use crate::tokens::tokens;
use std::rc::Rc;

fn read(source: &str) -> Shapes {
    super::read(&tokens(source).map(Rc::from).collect::<Vec<_>>())
}

/// Words a shape. A record that a pointer leads to is only named.
fn describe(shapes: &Shapes, shape: &Shape) -> String {
    match shape {
        Shape::Plain(name) => name.to_string(),
        Shape::Sizeless => "void".into(),
        Shape::Array { element, .. } => format!("[{}]", describe(shapes, element)),
        Shape::Pointer { space, target } => {
            let target = match **target {
                Shape::Record(index) => shapes.records[index].name.clone().unwrap(),
                _ => describe(shapes, target),
            };
            format!("*{} {target}", space.unwrap_or_default())
        }
        Shape::Record(index) => {
            let Some(members) = &shapes.records[*index].members else {
                return "?".into();
            };
            let member = |Member { name, shape }: &Member| {
                let name = name.as_deref().unwrap_or("_");
                format!("{name}: {}", describe(shapes, shape))
            };
            let members: Vec<String> = members.iter().map(member).collect();
            format!("{{{}}}", members.join(", "))
        }
    }
}

#[test]
fn a_type_has_the_shape_that_c_gives_it() {
    for (source, expected) in [
        ("typedef float real; typedef const real T;", "float"),
        ("typedef float4 a, T[2][3];", "[[float4]]"),
        ("typedef read_only image2d_t T;", "void"),
        (
            "typedef struct { unsigned a, b[2]; enum { X, Y } e; } T;",
            "{a: unsigned, b: [unsigned], e: enum}",
        ),
        (
            "typedef struct { global int *p[2], (*q)[2]; } T;",
            "{p: [*global int], q: *global [int]}",
        ),
        (
            "typedef struct s T; struct s { __global T *next; };",
            "{next: *global T}",
        ),
        (
            "typedef struct { union { int i; float f; }; } T;",
            "{_: {i: int, f: float}}",
        ),
        (
            "typedef struct __attribute__((packed)) { int a __attribute__((aligned(8))); } __attribute__((x)) T;",
            "{a: int}",
        ),
        (
            "int f(int x) { typedef int T; } constant int c[] = {1, 2}; typedef half T;",
            "half",
        ),
    ] {
        let shapes = read(source);
        assert_eq!(describe(&shapes, &shapes.of("T")), expected, "{source}");
    }
}

#[test]
fn a_struct_whose_members_do_not_describe_its_memory_has_none() {
    for body in [
        "int a : 3;",
        "int n; char data[];",
        "int n; float data[1];",
        "float scale; struct { int n; int data[1]; } list;",
        "float scale; union { int i[1]; uint u[1]; };",
        "int f(); int a;",
    ] {
        let shapes = read(&format!("typedef struct {{ {body} }} T;"));
        assert_eq!(describe(&shapes, &shapes.of("T")), "?", "{body}");
    }
}

#[test]
fn only_the_types_that_kernels_take_are_listed() {
    let shapes = read(
        "void helper(unused u) {}
         __kernel __attribute__((reqd_work_group_size(1, 1, 1)))
         void k(global const real *restrict r, struct s by_value, unsigned int n) { other o; }",
    );
    assert!(shapes.of_kernels.iter().eq(["real", "struct s"]));
}

#[test]
fn declarations_that_nest_without_end_are_passed_over() {
    for piece in ["struct {", "(", "*", "[1]"] {
        let shapes = read(&format!(
            "typedef int U; typedef int T {}",
            piece.repeat(10_000)
        ));
        assert!(shapes.named.contains_key("U"));
    }
}
