//! Seeded properties of the model and the parsers.

use super::targets;
use clreplay_format::bundle::{Bundle, Manifest, Writer};
use clreplay_format::image::{ImageKind, ImageShape};
use clreplay_format::launch::{Argument, Device, Launch, Value, Work};
use clreplay_format::memory::{Access, AddressApi, Allocation, CHUNK, Storage};
use clreplay_format::program::{Blob, Code, Constant, Header, Program, Source};
use clreplay_format::select::Numbers;
use clreplay_wire::spool::{self, Frames, Record};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn blob() -> impl Strategy<Value = Blob> {
    vec(any::<u8>(), 0..200).prop_map(Blob::from)
}

fn program() -> impl Strategy<Value = Program> {
    let headers = || {
        vec(
            (any::<String>(), blob()).prop_map(|(path, text)| Header { path, text }),
            0..4,
        )
    };
    let constants = vec(
        any::<(u32, Vec<u8>)>().prop_map(|(id, bytes)| Constant { id, bytes }),
        0..3,
    );
    let code = prop_oneof![
        (blob(), any::<String>(), headers(), headers()).prop_map(
            |(text, working_dir, headers, embedded)| Code::Source(Source {
                text,
                working_dir,
                headers,
                embedded
            })
        ),
        (blob(), constants).prop_map(|(module, constants)| Code::Il { module, constants }),
        blob().prop_map(|binary| Code::Binary { binary }),
        any::<String>().prop_map(|kernels| Code::BuiltIn { kernels }),
    ];
    let program = |(code, (options, variables))| Program {
        options,
        variables,
        code,
    };
    (code, any::<(Option<String>, bool)>())
        .prop_map(program)
        .prop_recursive(3, 8, 3, move |inner| {
            (
                vec(inner, 1..3).prop_map(|inputs| Code::Linked { inputs }),
                any::<(Option<String>, bool)>(),
            )
                .prop_map(program)
        })
}

fn shape() -> impl Strategy<Value = ImageShape> {
    (any::<(u32, u32)>(), 1..17u64, [1..40u64, 1..9, 1..5]).prop_map(
        |((order, channel_type), pixel_size, region)| ImageShape {
            kind: ImageKind::D3,
            order,
            channel_type,
            pixel_size,
            region,
        },
    )
}

/// Zeros, counting numbers, noise, and words of 255 to 257 levels, across the borders of chunks.
fn memory(size: u64, seed: u64) -> Vec<u8> {
    let byte = |at: u64| match seed.wrapping_add(at / CHUNK as u64) % 4 {
        0 => 0,
        1 => ((at / 4) as u32).to_le_bytes()[at as usize % 4],
        2 => ((at / 4 % (255 + seed / 4 % 3)) as f32 / 255.0).to_le_bytes()[at as usize % 4],
        _ => (at.wrapping_add(seed).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as u8,
    };
    (0..size).map(byte).collect()
}

/// A value, and the storage and size of its allocation if it has one.
fn value() -> impl Strategy<Value = (Value, Option<(Storage, u64)>)> {
    let size = prop_oneof![10 => 1..70_000u64, 10 => (4096..20_000u64).prop_map(|words| words * 4), 1 => CHUNK as u64 - 2..CHUNK as u64 + 9];
    let addressed = |address| Storage::Addressed {
        address,
        api: AddressApi::UsmShared,
    };
    prop_oneof![
        vec(any::<u8>(), 1..99).prop_map(|bytes| (Value::Bytes { bytes }, None)),
        any::<u64>().prop_map(|size| (Value::Local { size }, None)),
        Just((Value::Null, None)),
        any::<(bool, u32, u32)>().prop_map(|(normalized, addressing, filter)| (
            Value::Sampler {
                normalized,
                addressing,
                filter
            },
            None
        )),
        ((0..25u64).prop_map(|words| words * 4), size).prop_map(|(offset, size)| (
            Value::Buffer {
                allocation: 0,
                offset,
                size
            },
            Some((Storage::Buffer, offset + size))
        )),
        (1..u64::MAX - 99, 0..99u64).prop_map(move |(address, offset)| (
            Value::Pointer {
                allocation: 0,
                offset
            },
            Some((addressed(address), 99))
        )),
        shape().prop_map(|shape| {
            let value = Value::Image {
                allocation: 0,
                offset: 0,
                row_pitch: shape.row_bytes(),
                shape: shape.clone(),
            };
            (
                value,
                Some((
                    Storage::Image {
                        shape: shape.clone(),
                    },
                    shape.bytes(),
                )),
            )
        }),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_launch_survives_the_spool_and_the_bundle(
        program in program(),
        values in vec((value(), any::<(Option<String>, u64)>()), 0..6),
        (kernel, name, doubts) in ("[^\0]{1,300}", any::<String>(), vec(any::<String>(), 0..2)),
        (process, number, finished) in any::<(u32, u64, bool)>(),
        global in vec(0..1u64 << 20, 1..4),
    ) {
        let folder = tempfile::tempdir().unwrap();
        let mut writer = Writer::create(folder.path(), Manifest::default()).unwrap();
        let (work, device) = (Work { local: finished.then(|| global.clone()), offset: None, global }, Device { name, ..Device::default() });
        let key = writer.program(&program).unwrap().0;
        let mut launch = Launch { process, number, kernel, program: key, device, work, finished, doubts: doubts.into_iter().map(Into::into).collect(), follows: number.checked_sub(1), ..Launch::default() };
        let mut memories = Vec::new();
        for ((mut value, storage), (name, seed)) in values {
            if let (Value::Buffer { allocation, .. } | Value::Pointer { allocation, .. } | Value::Image { allocation, .. }, Some((storage, size))) = (&mut value, storage) {
                *allocation = launch.allocations.len();
                memories.push(memory(size, seed));
                let before = writer.contents(&memories[*allocation]).unwrap();
                launch.allocations.push(Allocation { storage, access: Access::ReadOnly, size, after: finished.then(|| before.clone()), before });
            }
            launch.arguments.push(Argument { type_name: name.clone(), name, value });
        }
        writer.launch(&launch).unwrap();
        writer.publish().unwrap();

        let bundle = Bundle::open(folder.path()).unwrap();
        let read = bundle.launch(bundle.manifest.entries()[0].id).unwrap();
        prop_assert_eq!((&read, &bundle.program(&read.program).unwrap()), (&launch, &program));
        for (allocation, memory) in read.allocations.iter().zip(memories) {
            let mut bytes = vec![1; memory.len()];
            bytes.chunks_mut(CHUNK).zip(&allocation.before).for_each(|(chunk, id)| bundle.chunk(*id, chunk).unwrap());
            prop_assert!(bytes == memory);
        }
        let (record, mut journal) = (Record::Began { ticket: number, launch: launch.into() }, Vec::new());
        spool::frame(&record, &mut journal);
        prop_assert_eq!(Frames::new(&journal[..number as usize % journal.len()]).read::<Record>().unwrap(), None);
        prop_assert_eq!(Frames::new(&journal[..]).read().unwrap(), Some(record));
    }

    #[test]
    fn a_set_of_numbers_holds_what_its_ranges_say(ranges in vec((0..60u64, 0..9u64), 1..8)) {
        let text: Vec<_> = ranges.iter().map(|(first, more)| format!("{first}-{}", first + more)).collect();
        let expected: Vec<_> = (0..99).filter(|n| ranges.iter().any(|&(first, more)| (first..=first + more).contains(n))).collect();
        let numbers: Numbers = text.join(",").parse().unwrap();
        prop_assert_eq!(&(0..99).filter(|&n| numbers.contains(n)).collect::<Vec<_>>(), &expected);
        prop_assert_eq!(numbers, expected.into_iter().rev().collect());
    }

    #[test]
    fn an_images_boxes_cover_the_rows_asked_for(shape in shape(), from: u64, length: u64) {
        let start = from % shape.bytes();
        let range = start..start + 1 + length % (shape.bytes() - start);
        let rows = shape.boxes(range.clone()).into_iter().flat_map(|it| {
            (0..it.region[2]).flat_map(move |z| (0..it.region[1]).map(move |y| (it.origin[2] + z, it.origin[1] + y)))
        });
        let expected = (range.start / shape.row_bytes()..=(range.end - 1) / shape.row_bytes()).map(|row| (row / shape.region[1], row % shape.region[1]));
        prop_assert!(rows.map(|(z, y)| (z as u64, y as u64)).eq(expected));
    }

    #[test]
    fn the_parsers_hold_up_under_mutation(changes in vec(any::<(usize, u8, bool)>(), 1..4)) {
        for target in targets::ALL {
            for mut input in (target.seeds)() {
                for &(at, byte, insert) in &changes {
                    let at = at % input.len();
                    if insert { input.insert(at, byte) } else { input[at] = byte }
                }
                println!("{} {input:?}", target.name);
                (target.run)(&input);
            }
        }
    }
}

#[test]
fn program_scope_variables_are_told_from_other_declarations() {
    let has = |text: &str| {
        Program::declares_variables(&Program {
            options: Some("-cl-std=CL2.0".into()),
            variables: false,
            code: Code::Source(Source::new(text.as_bytes().into())),
        })
    };
    let variables = [
        "global int n;",
        "int n = 1;",
        "global const int *p;",
        "struct S { int a; } s;",
        "void f() { static global int n; }",
        "void f() {} float t[2] = {1, 2};",
    ];
    let others = [
        "constant int n = 1;",
        "#define K __constant\nK int t[] = {1};",
        "typedef struct { int a; } S;",
        "struct S { int a; };",
        "int f(global int *p);",
        "enum { A };",
        "void f() { int n; }",
    ];
    variables
        .iter()
        .for_each(|text| assert!(has(text), "{text}"));
    others.iter().for_each(|text| assert!(!has(text), "{text}"));
}
