//! Properties of the model and the parsers, on inputs from a fixed seed.

use super::strategies::{Bound, argument, bare_launch, fixed_cases, program, shape};
use super::targets;
use clreplay_format::bundle::{Bundle, Manifest, Writer};
use clreplay_format::launch::{Argument, Launch, Value};
use clreplay_format::memory::{Access, Allocation, CHUNK};
use clreplay_format::program::{Code, Program, Source};
use clreplay_format::select::Numbers;
use clreplay_wire::spool::{self, Frames, Record};
use proptest::collection::vec;
use proptest::prelude::*;

/// Adds an argument to a launch, and stores its memory as an allocation of its own.
fn add_argument(launch: &mut Launch, writer: &Writer, bound: &Bound, name: Option<String>) {
    let mut value = bound.value.clone();
    if let Value::Buffer { allocation, .. }
    | Value::Pointer { allocation, .. }
    | Value::Image { allocation, .. } = &mut value
    {
        *allocation = launch.allocations.len();
    }
    launch.arguments.push(Argument {
        type_name: name.clone(),
        name,
        value,
        view: None,
    });
    if let Some(memory) = &bound.memory {
        let before = writer.add_contents(&memory.bytes()).unwrap();
        launch.allocations.push(Allocation {
            storage: memory.storage.clone(),
            access: Access::ReadOnly,
            size: memory.size,
            after: launch.finished.then(|| before.clone()),
            identity: None,
            before,
        });
    }
}

/// Returns what an allocation held before its launch.
fn read_before(bundle: &Bundle, allocation: &Allocation) -> Vec<u8> {
    // Not zeros, so that a chunk which is left unfilled shows.
    let mut bytes = vec![1; allocation.size as usize];
    for (chunk, id) in bytes.chunks_mut(CHUNK).zip(&allocation.before) {
        bundle.chunk(*id, chunk).unwrap();
    }
    bytes
}

/// Checks that a launch is read back from a journal, and that nothing is read from one that is cut.
fn assert_survives_the_spool(launch: Launch) {
    let arbitrary = launch.number;
    let record = Record::Began {
        ticket: arbitrary,
        launch: launch.into(),
    };
    let mut journal = Vec::new();
    spool::frame(&record, &mut journal);
    let cut = &journal[..arbitrary as usize % journal.len()];
    assert_eq!(Frames::new(cut).read::<Record>().unwrap(), None);
    assert_eq!(Frames::new(&journal[..]).read().unwrap(), Some(record));
}

/// A change of one byte in a parser's input.
#[derive(Clone, Copy, Debug)]
enum Mutation {
    Insert { position: usize, byte: u8 },
    Replace { position: usize, byte: u8 },
}

impl Mutation {
    fn any() -> impl Strategy<Value = Mutation> {
        let change = any::<(usize, u8)>;
        prop_oneof![
            change().prop_map(|(position, byte)| Mutation::Insert { position, byte }),
            change().prop_map(|(position, byte)| Mutation::Replace { position, byte }),
        ]
    }

    fn apply(self, input: &mut Vec<u8>) {
        let length = input.len();
        match self {
            Mutation::Insert { position, byte } => input.insert(position % length, byte),
            Mutation::Replace { position, byte } => input[position % length] = byte,
        }
    }
}

proptest! {
    #![proptest_config(fixed_cases())]

    #[test]
    fn any_launch_survives_the_spool_and_the_bundle(
        program in program(),
        mut launch in bare_launch(),
        arguments in vec((argument(), any::<Option<String>>()), 0..6),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let mut writer = Writer::create(folder.path(), Manifest::default()).unwrap();
        launch.program = writer.add_program(&program).unwrap().key;
        for (bound, name) in &arguments {
            add_argument(&mut launch, &writer, bound, name.clone());
        }
        writer.add_launch(&launch).unwrap();
        writer.publish().unwrap();

        let bundle = Bundle::open(folder.path()).unwrap();
        let read = bundle.launch(bundle.manifest.entries()[0].id).unwrap();
        prop_assert_eq!(&read, &launch);
        prop_assert_eq!(bundle.program(&read.program).unwrap(), program);
        let memories = arguments.iter().filter_map(|(bound, _)| bound.memory.as_ref());
        for (allocation, memory) in read.allocations.iter().zip(memories) {
            prop_assert!(read_before(&bundle, allocation) == memory.bytes());
        }
        assert_survives_the_spool(launch);
    }

    #[test]
    fn a_set_of_numbers_holds_what_its_ranges_say(spans in vec((0..60u64, 0..9u64), 1..8)) {
        let mut texts = Vec::new();
        let mut expected = std::collections::BTreeSet::new();
        for (first, more) in spans {
            let last = first + more;
            texts.push(format!("{first}-{last}"));
            expected.extend(first..=last);
        }
        let numbers: Numbers = texts.join(",").parse().unwrap();
        for number in 0..99 {
            prop_assert_eq!(numbers.contains(number), expected.contains(&number));
        }
        // The order in which numbers are added does not matter.
        prop_assert_eq!(numbers, expected.into_iter().rev().collect());
    }

    #[test]
    fn an_images_boxes_cover_the_rows_asked_for(shape in shape(), from: u64, length: u64) {
        let start = from % shape.bytes();
        let end = start + 1 + length % (shape.bytes() - start);

        // Each row is named by its slice, and its number in the slice.
        let mut covered = Vec::new();
        for row_box in shape.boxes(start..end) {
            let [_, first_row, first_slice] = row_box.origin;
            let [_, rows, slices] = row_box.region;
            for slice in first_slice..first_slice + slices {
                for row in first_row..first_row + rows {
                    covered.push((slice as u64, row as u64));
                }
            }
        }

        let height = shape.region[1];
        let rows = start / shape.row_bytes()..=(end - 1) / shape.row_bytes();
        let expected: Vec<_> = rows.map(|row| (row / height, row % height)).collect();
        prop_assert_eq!(covered, expected);
    }

    /// Each fuzz target makes its own assertions.
    #[test]
    fn the_parsers_hold_up_under_mutation(mutations in vec(Mutation::any(), 1..4)) {
        for target in targets::ALL {
            for mut input in (target.seeds)() {
                for mutation in &mutations {
                    mutation.apply(&mut input);
                }
                // It is shown only if the test fails.
                println!("{} {input:?}", target.name);
                (target.run)(&input);
            }
        }
    }
}

fn declares_variables(source: &str) -> bool {
    let program = Program {
        options: Some("-cl-std=CL2.0".into()),
        variables: false,
        code: Code::Source(Source::new(source.as_bytes().into())),
    };
    program.declares_variables()
}

test_cases! {
    mod a_program_scope_variable_is_found;
    in_global_memory => assert!(declares_variables("global int n;"));
    without_an_address_space => assert!(declares_variables("int n = 1;"));
    if_it_points_to_constants => assert!(declares_variables("global const int *p;"));
    after_its_struct => assert!(declares_variables("struct S { int a; } s;"));
    inside_a_function => assert!(declares_variables("void f() { static global int n; }"));
    after_a_function => assert!(declares_variables("void f() {} float t[2] = {1, 2};"));
}

test_cases! {
    mod no_program_scope_variable_is_found_in;
    a_constant => assert!(!declares_variables("constant int n = 1;"));
    a_constant_by_a_macro => assert!(!declares_variables("#define K __constant\nK int t[] = {1};"));
    a_typedef => assert!(!declares_variables("typedef struct { int a; } S;"));
    a_struct => assert!(!declares_variables("struct S { int a; };"));
    a_prototype => assert!(!declares_variables("int f(global int *p);"));
    an_enum => assert!(!declares_variables("enum { A };"));
    a_local_variable => assert!(!declares_variables("void f() { int n; }"));
}
