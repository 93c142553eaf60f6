//! Random structs, whose stored layouts must be those of the host's C compiler, and those by which
//! a driver's kernel writes them.
//!
//! OpenCL promises that a host program which uses `cl_float4` and the like sees the same layout.

use super::stored_types;
use crate::capture::seeds;
use crate::harness::{Driver, Sandbox};
use clreplay_format::element::Element;
use clreplay_format::types::{DataType, LeafKind};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::strategy::ValueTree;
use proptest::test_runner::{RngAlgorithm, TestRng, TestRunner};
use std::collections::BTreeMap;

/// The structs of one program. Each may contain those before it.
const RECORDS: usize = 8;
/// The most numbers in a struct that another may contain.
const MAX_NESTED_NUMBERS: usize = 24;
/// More than any of the structs takes.
const BUFFER_BYTES: usize = 1 << 17;
/// The scalars that every driver has.
const SCALARS: [&str; 9] = [
    "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "float",
];

/// What is drawn for a struct or a union.
#[derive(Clone, Debug)]
struct Record {
    is_union: bool,
    attribute: &'static str,
    members: Vec<Member>,
}

#[derive(Clone, Debug)]
struct Member {
    /// Which earlier record is its type, if it can have one.
    record: Option<Index>,
    /// Its type otherwise, such as `float3`.
    number: String,
    lengths: Vec<usize>,
    attribute: &'static str,
}

/// One scalar or vector within a record.
#[derive(Clone)]
struct Number {
    /// Such as `.m2[1].m0`.
    path: String,
    type_name: String,
    is_in_union: bool,
}

/// Where a number lies, and its type, by its path. The empty path has the size of the whole.
type Layout = BTreeMap<String, (u64, String)>;

fn records(seed: u64, has_doubles: bool) -> Vec<Record> {
    let mut scalars = SCALARS.to_vec();
    scalars.extend(has_doubles.then_some("double"));
    let lanes = select(vec!["", "", "", "", "", "2", "3", "3", "4", "8", "16"]);
    let number = (select(scalars), lanes).prop_map(|(scalar, lanes)| format!("{scalar}{lanes}"));
    let attribute = select(vec![
        "",
        "",
        "",
        "",
        "__attribute__((packed))",
        "__attribute__((aligned(32)))",
        "__attribute__((packed, aligned(2)))",
    ]);
    let lengths = prop_oneof![3 => Just(Vec::new()), 1 => vec(2..4_usize, 1..3)];
    let earlier = proptest::option::weighted(0.3, any::<Index>());
    let member = (earlier, number, lengths, attribute.clone()).prop_map(
        |(record, number, lengths, attribute)| Member {
            record,
            number,
            lengths,
            attribute,
        },
    );
    let record = (proptest::bool::weighted(0.2), attribute, vec(member, 1..6)).prop_map(
        |(is_union, attribute, members)| Record {
            is_union,
            attribute,
            members,
        },
    );

    let random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
    let mut runner = TestRunner::new_with_rng(ProptestConfig::default(), random);
    vec(record, RECORDS)
        .new_tree(&mut runner)
        .unwrap()
        .current()
}

/// Returns the typedefs `R0`, `R1` and so on, with `NUMBER(float3)` for each number's type, and the
/// numbers in each.
fn declare(records: &[Record]) -> (String, Vec<Vec<Number>>) {
    let mut text = String::new();
    let mut contents: Vec<Vec<Number>> = Vec::new();
    for (index, record) in records.iter().enumerate() {
        let keyword = if record.is_union { "union" } else { "struct" };
        text += &format!("typedef {keyword} {} {{\n", record.attribute);
        let mut numbers = Vec::new();
        for (place, member) in record.members.iter().enumerate() {
            let (type_name, inner) = type_of(member, &contents);
            let brackets: String = member.lengths.iter().map(|it| format!("[{it}]")).collect();
            text += &format!("    {type_name} m{place}{brackets} {};\n", member.attribute);
            for subscripts in every_subscript(&member.lengths) {
                numbers.extend(inner.iter().map(|number| Number {
                    path: format!(".m{place}{subscripts}{}", number.path),
                    type_name: number.type_name.clone(),
                    is_in_union: number.is_in_union || record.is_union,
                }));
            }
        }
        text += &format!("}} R{index};\n");
        contents.push(numbers);
    }
    (text, contents)
}

/// Returns the name of a member's type, and the numbers in it.
fn type_of(member: &Member, earlier: &[Vec<Number>]) -> (String, Vec<Number>) {
    let drawn = member.record.filter(|_| !earlier.is_empty());
    let index = drawn.map(|drawn| drawn.index(earlier.len()));
    if let Some(index) = index.filter(|&index| earlier[index].len() <= MAX_NESTED_NUMBERS) {
        return (format!("R{index}"), earlier[index].clone());
    }
    let number = Number {
        path: String::new(),
        type_name: member.number.clone(),
        is_in_union: false,
    };
    (format!("NUMBER({})", member.number), vec![number])
}

/// Returns `[0][0]`, `[0][1]` and so on, for an array of these lengths.
fn every_subscript(lengths: &[usize]) -> Vec<String> {
    let Some((&first, rest)) = lengths.split_first() else {
        return vec![String::new()];
    };
    let with_index = |index| {
        every_subscript(rest)
            .into_iter()
            .map(move |it| format!("[{index}]{it}"))
    };
    (0..first).flat_map(with_index).collect()
}

/// Returns the layouts that the host's compiler gives.
fn on_the_host(sandbox: &Sandbox, declarations: &str, contents: &[Vec<Number>]) -> Vec<Layout> {
    let mut program = format!(
        "#define CL_TARGET_OPENCL_VERSION 300\n#include <CL/cl.h>\n#include <stdio.h>\n\
         #define NUMBER(name) cl_##name\n{declarations}int main(void) {{\n"
    );
    for (index, numbers) in contents.iter().enumerate() {
        program += &format!("printf(\"%zu \", sizeof(R{index}));\n");
        for Number { path, .. } in numbers {
            program += &format!("printf(\"%zu \", offsetof(R{index}, {}));\n", &path[1..]);
        }
    }
    sandbox.write("host.c", program + "}\n");
    let printed = sandbox
        .shell("cc -w -o host host.c && ./host")
        .exits(0)
        .stdout;

    let mut values = printed.split_whitespace().map(|word| word.parse().unwrap());
    let mut layouts = Vec::new();
    for numbers in contents {
        let mut layout = Layout::from([(String::new(), (values.next().unwrap(), String::new()))]);
        for number in numbers {
            layout.insert(
                number.path.clone(),
                (values.next().unwrap(), number.type_name.clone()),
            );
        }
        layouts.push(layout);
    }
    layouts
}

fn as_stored(data_type: &DataType) -> Layout {
    let mut layout = Layout::from([(String::new(), (data_type.size(), String::new()))]);
    for leaf in data_type.leaves() {
        let LeafKind::Number(element) = leaf.kind else {
            panic!("{} is not known as a number", leaf.label());
        };
        for occurrence in 0..leaf.occurrences() {
            let place = (leaf.offset_of(occurrence), element.to_string());
            layout.insert(leaf.label_of(occurrence), place);
        }
    }
    layout
}

/// Returns the numbers that the kernel writes, each with its value. It fits any type.
fn markers(numbers: &[Number]) -> impl Iterator<Item = (&Number, u8)> {
    let outside_unions = numbers.iter().filter(|number| !number.is_in_union);
    outside_unions.zip((1..=127).cycle())
}

fn kernel_source(declarations: &str, contents: &[Vec<Number>]) -> String {
    let parameters: Vec<String> = (0..RECORDS)
        .map(|it| format!("global R{it} *r{it}"))
        .collect();
    let mut source = format!(
        "#define NUMBER(name) name\n{declarations}kernel void k({}) {{\n",
        parameters.join(", ")
    );
    for (index, numbers) in contents.iter().enumerate() {
        for (Number { path, .. }, marker) in markers(numbers) {
            source += &format!("r{index}[1]{path} = {marker};\n");
        }
    }
    source + "}\n"
}

fn assert_layouts_agree(driver: Driver, seed: u64) {
    let (declarations, contents) = declare(&records(seed, driver != Driver::Rusticl));
    let sandbox = Sandbox::on(&[driver]);
    sandbox.write("k.cl", kernel_source(&declarations, &contents));
    let buffers: Vec<String> = (0..RECORDS).map(|index| format!("r{index}")).collect();
    for buffer in &buffers {
        sandbox.write(buffer, vec![0; BUFFER_BYTES]);
    }
    sandbox.capture_steps("b", &format!("k.cl k '' 1 {}", buffers.join(" ")));
    sandbox.clreplay("show b --dump dump").exits(0);

    let expected = on_the_host(&sandbox, &declarations, &contents);
    for (index, stored) in stored_types(&sandbox, "b").into_iter().enumerate() {
        let context = format!("R{index} of seed {seed}:\n{declarations}");
        let stored = stored.expect(&context);
        let layout = as_stored(&stored);
        assert_eq!(layout, expected[index], "{context}");

        // The kernel writes the buffer's second struct, so that its size counts too.
        let output = sandbox.read(&format!("dump/0-k/outputs/arg{index}.bin"));
        for (number, marker) in markers(&contents[index]) {
            let Element { scalar, .. } = number.type_name.parse().unwrap();
            let offset = stored.size() + layout[&number.path].0;
            let value = scalar.value(scalar.bits(&output[offset as usize..]));
            assert_eq!(value, f64::from(marker), "{} in {context}", number.path);
        }
    }
}

fn assert_random_layouts_agree(driver: Driver) {
    for seed in seeds(3) {
        // Each driver gets other structs.
        assert_layouts_agree(driver, (seed << 8) + driver as u64);
    }
}

test_cases! {
    mod random_structs_are_laid_out_as_in_c;
    on_pocl => assert_random_layouts_agree(Driver::Pocl);
    on_rusticl => assert_random_layouts_agree(Driver::Rusticl);
    #[ignore = "needs Intel's runtime from conda-forge"]
    on_intel => assert_random_layouts_agree(Driver::Intel);
}
