//! Random structs lie where drivers put them.
//!
//! A kernel writes the offset of each member, as the driver's own compiler works it out from the
//! module. The module is not optimised, or the offsets would be those of the compiler that made it.

use super::{compile, parameter_types};
use crate::capture::seeds;
use crate::harness::{Driver, Sandbox};
use clreplay_format::types::{DataType, Kind};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngAlgorithm, TestRng, TestRunner};

/// How many structs a module has.
const STRUCTS: usize = 12;
/// The most members of one struct.
const MAX_MEMBERS: usize = 5;
const SCALARS: [&str; 6] = ["char", "short", "int", "long", "float", "double"];
const LANES: [&str; 8] = ["", "", "", "2", "3", "4", "8", "16"];
const LENGTHS: [&str; 5] = ["", "", "", "[2]", "[3]"];
const ATTRIBUTES: [&str; 4] = ["", "", "", "__attribute__((packed))"];

/// A struct, as its attribute and its members.
type Struct = (&'static str, Vec<Member>);

#[derive(Clone, Debug)]
struct Member {
    number: String,
    /// The earlier struct that it is instead, if there is one.
    earlier: Option<Index>,
    length: &'static str,
}

fn random_structs(seed: u64) -> Vec<Struct> {
    let earlier = proptest::option::weighted(0.25, any::<Index>());
    let member = (select(&SCALARS), select(&LANES), earlier, select(&LENGTHS));
    let member = member.prop_map(|(scalar, lanes, earlier, length)| Member {
        number: format!("{scalar}{lanes}"),
        earlier,
        length,
    });
    let members = proptest::collection::vec(member, 1..=MAX_MEMBERS);
    let structs = proptest::collection::vec((select(&ATTRIBUTES), members), STRUCTS);

    let rng = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    let mut runner = TestRunner::new_with_rng(Default::default(), rng);
    structs.new_tree(&mut runner).unwrap().current()
}

/// Returns a kernel with a parameter for each struct. It writes their members' offsets and their
/// sizes to `out`.
fn source(structs: &[Struct]) -> String {
    let mut declarations = String::new();
    let mut parameters = String::new();
    let mut code = String::new();
    for (index, (attribute, members)) in structs.iter().enumerate() {
        declarations += &format!("typedef struct {attribute} {{");
        for (place, member) in members.iter().enumerate() {
            let of_type = match member.earlier {
                Some(earlier) if index > 0 => format!("S{}", earlier.index(index)),
                _ => member.number.clone(),
            };
            declarations += &format!(" {of_type} m{place}{};", member.length);
            code += &format!("*out++ = (ulong)&p{index}->m{place} - (ulong)p{index};\n");
        }
        declarations += &format!(" }} S{index};\n");
        parameters += &format!(", global S{index} *p{index}");
        code += &format!("*out++ = (ulong)(p{index} + 1) - (ulong)p{index};\n");
    }
    format!("{declarations}kernel void k(global ulong *out{parameters}) {{\n{code}}}")
}

/// Returns the offsets of the members behind a pointer to a struct, and then its size.
fn offsets_and_size(pointer: &DataType) -> Vec<u64> {
    let Kind::Pointer {
        target: Some(target),
        ..
    } = pointer.kind()
    else {
        panic!("{pointer} leads to no type");
    };
    let Kind::Struct(members) = target.kind() else {
        panic!("{target} is no struct");
    };
    // The compiler spells some padding out, as an array that is longer than any of `LENGTHS`.
    let is_padding = |it: &DataType| matches!(it.kind(), Kind::Array { length: 4.., .. });
    let members = members.iter().filter(|it| !is_padding(&it.of_type));
    let offsets = members.map(|member| member.offset);
    offsets.chain([target.size()]).collect()
}

fn random_structs_lie_as_on(driver: Driver) {
    for seed in seeds(2) {
        let sandbox = Sandbox::on(&[driver]);
        let source = source(&random_structs(seed));
        sandbox.write("k.cl", &source);
        let types = parameter_types(&compile(&sandbox, "-O0"), &[]);
        let pointers = types[1..].iter().flatten();
        let expected: Vec<u64> = pointers.flat_map(offsets_and_size).collect();

        sandbox.write("out", vec![0; expected.len() * size_of::<u64>()]);
        sandbox.write("any", [0; 128]);
        sandbox.capture_steps("b", &format!("k.spv k '' 1 out{}", " any".repeat(STRUCTS)));
        sandbox.clreplay("show b --dump d").exits(0);
        let written = sandbox.read("d/0-k/outputs/arg0.bin");
        let (words, _) = written.as_chunks();
        let measured: Vec<u64> = words.iter().copied().map(u64::from_le_bytes).collect();
        assert_eq!(measured, expected, "seed {seed}:\n{source}");
    }
}

#[test]
#[ignore = "needs PoCL from conda-forge"]
fn random_structs_lie_as_on_pocl() {
    random_structs_lie_as_on(Driver::Pocl7);
}

#[test]
#[ignore = "needs Intel's runtime from conda-forge"]
fn random_structs_lie_as_on_intel() {
    random_structs_lie_as_on(Driver::Intel);
}
