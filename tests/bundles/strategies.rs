//! Generators of arbitrary programs, images and arguments, for the property tests.

use clreplay_format::image::{ImageKind, ImageShape};
use clreplay_format::launch::{Device, Launch, Value, Work};
use clreplay_format::memory::{AddressApi, CHUNK, Storage};
use clreplay_format::program::{Blob, Code, Constant, Header, Program, Source};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// The size of each allocation that a pointer leads to.
const ADDRESSED_SIZE: u64 = 99;

/// Returns the settings under which a property meets the same few cases in every run.
pub fn fixed_cases() -> ProptestConfig {
    ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

fn blob() -> impl Strategy<Value = Blob> {
    vec(any::<u8>(), 0..200).prop_map(Blob::from)
}

fn headers() -> impl Strategy<Value = Vec<Header>> {
    let header = (any::<String>(), blob()).prop_map(|(path, text)| Header { path, text });
    vec(header, 0..4)
}

prop_compose! {
    fn source()(
        text in blob(),
        working_dir in any::<String>(),
        headers in headers(),
        embedded in headers(),
    ) -> Source {
        Source { text, working_dir, headers, embedded }
    }
}

/// Any code but a link.
fn unlinked_code() -> impl Strategy<Value = Code> {
    let constant = any::<(u32, Vec<u8>)>().prop_map(|(id, bytes)| Constant { id, bytes });
    let constants = vec(constant, 0..3);
    prop_oneof![
        source().prop_map(Code::Source),
        (blob(), constants).prop_map(|(module, constants)| Code::Il { module, constants }),
        blob().prop_map(|binary| Code::Binary { binary }),
        any::<String>().prop_map(|kernels| Code::BuiltIn { kernels }),
    ]
}

prop_compose! {
    fn program_of(code: impl Strategy<Value = Code>)(
        code in code,
        options in any::<Option<String>>(),
        variables in any::<bool>(),
    ) -> Program {
        Program { options, variables, code }
    }
}

/// Any program, with links up to three deep.
pub fn program() -> impl Strategy<Value = Program> {
    program_of(unlinked_code()).prop_recursive(3, 8, 3, |input| {
        program_of(vec(input, 1..3).prop_map(|inputs| Code::Linked { inputs }))
    })
}

prop_compose! {
    /// The shape of a small 3D image, of any format.
    pub fn shape()(
        order in any::<u32>(),
        channel_type in any::<u32>(),
        pixel_size in 1..17u64,
        region in [1..40u64, 1..9, 1..5],
    ) -> ImageShape {
        ImageShape { kind: ImageKind::D3, order, channel_type, pixel_size, region }
    }
}

prop_compose! {
    /// A launch that has no program and no arguments yet.
    pub fn bare_launch()(
        process in any::<u32>(),
        number in any::<u64>(),
        kernel in "[^\0]{1,300}",
        device_name in any::<String>(),
        global in vec(0..1u64 << 20, 1..4),
        finished in any::<bool>(),
        doubts in vec(any::<String>(), 0..2),
    ) -> Launch {
        Launch {
            process,
            number,
            kernel,
            device: Device { name: device_name, ..Device::default() },
            work: Work { local: finished.then(|| global.clone()), offset: None, global },
            finished,
            doubts: doubts.into_iter().map(Into::into).collect(),
            follows: number.checked_sub(1),
            ..Launch::default()
        }
    }
}

/// An allocation, with a seed that stands for its contents.
#[derive(Clone, Debug)]
pub struct Memory {
    pub storage: Storage,
    pub size: u64,
    seed: u64,
}

impl Memory {
    /// Returns the contents. From one chunk to the next they change in kind, so that each layout in
    /// which a bundle stores chunks comes up.
    pub fn bytes(&self) -> Vec<u8> {
        (0..self.size).map(|position| self.byte(position)).collect()
    }

    fn byte(&self, position: u64) -> u8 {
        const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;
        let word = position / 4;
        let byte_in_word = position as usize % 4;
        match self.seed.wrapping_add(position / CHUNK as u64) % 4 {
            0 => 0,
            // Counting numbers.
            1 => (word as u32).to_le_bytes()[byte_in_word],
            // Floats of 255 to 257 values, which is around what a palette can hold.
            2 => {
                let levels = 255 + self.seed / 4 % 3;
                ((word % levels) as f32 / 255.0).to_le_bytes()[byte_in_word]
            }
            // Noise.
            _ => (position.wrapping_add(self.seed).wrapping_mul(GOLDEN_RATIO) >> 56) as u8,
        }
    }
}

/// An argument's value, and its memory if it has any. The value names that memory as allocation 0.
#[derive(Clone, Debug)]
pub struct Bound {
    pub value: Value,
    pub memory: Option<Memory>,
}

fn without_memory() -> impl Strategy<Value = Bound> {
    let sampler =
        any::<(bool, u32, u32)>().prop_map(|(normalized, addressing, filter)| Value::Sampler {
            normalized,
            addressing,
            filter,
        });
    let value = prop_oneof![
        vec(any::<u8>(), 1..99).prop_map(|bytes| Value::Bytes { bytes }),
        any::<u64>().prop_map(|size| Value::Local { size }),
        Just(Value::Null),
        sampler,
    ];
    value.prop_map(|value| Bound {
        value,
        memory: None,
    })
}

/// Any size, or a whole number of words, or now and then about a chunk.
fn buffer_size() -> impl Strategy<Value = u64> {
    prop_oneof![
        10 => 1..70_000u64,
        10 => (4096..20_000u64).prop_map(|words| words * 4),
        1 => CHUNK as u64 - 2..CHUNK as u64 + 9,
    ]
}

prop_compose! {
    fn buffer()(words_before in 0..25u64, size in buffer_size(), seed in any::<u64>()) -> Bound {
        let offset = words_before * 4;
        Bound {
            value: Value::Buffer { allocation: 0, offset, size },
            memory: Some(Memory { storage: Storage::Buffer, size: offset + size, seed }),
        }
    }
}

prop_compose! {
    fn pointer()(
        address in 1..u64::MAX - ADDRESSED_SIZE,
        offset in 0..ADDRESSED_SIZE,
        seed in any::<u64>(),
    ) -> Bound {
        let storage = Storage::Addressed { address, api: AddressApi::UsmShared };
        Bound {
            value: Value::Pointer { allocation: 0, offset },
            memory: Some(Memory { storage, size: ADDRESSED_SIZE, seed }),
        }
    }
}

prop_compose! {
    fn image()(shape in shape(), seed in any::<u64>()) -> Bound {
        let storage = Storage::Image { shape: shape.clone() };
        Bound {
            memory: Some(Memory { storage, size: shape.bytes(), seed }),
            value: Value::Image { allocation: 0, offset: 0, row_pitch: shape.row_bytes(), shape },
        }
    }
}

/// Any argument. Each of the seven kinds is equally likely.
pub fn argument() -> impl Strategy<Value = Bound> {
    prop_oneof![
        4 => without_memory(),
        1 => buffer(),
        1 => pointer(),
        1 => image(),
    ]
}
