//! Launches with typed parameters for the tests of places, and comparisons of them under rules.

use super::{Difference, MemoryState, Screening, differences, is_beyond_tolerance};
use crate::input::Input;
use crate::plan::samples::{buffer, svm};
use crate::rules::{Checks, Rules};
use crate::testing::TestBundle;
use clreplay_format::launch::{Device, Launch, Value};
use clreplay_format::memory::{Allocation, Contents};
use clreplay_format::program::{Code, Source};
use clreplay_format::sample_types::{number, structure};
use clreplay_format::signature::{Parameter, Signature, Space};
use clreplay_format::types::DataType;

/// The distance between the addresses of a scene's allocations.
const ADDRESS_STEP: u64 = 1 << 32;

/// Compares two states, and holds the comparisons that stop early to the same verdict.
pub(super) fn checked_differences(
    launch: &Launch,
    states: [MemoryState; 2],
    checks: &Checks,
) -> Vec<Difference> {
    let found = differences(launch, states[0], states[1], checks).unwrap();
    let fails = found.iter().any(Difference::is_beyond_tolerance);
    let stopping_early = is_beyond_tolerance(launch, states[0], states[1], checks);
    assert_eq!(stopping_early.unwrap(), fails);
    let mut screening = Screening::default();
    for _read_and_then_remembered in 0..2 {
        let names = screening.names_beyond_tolerance(launch, states, checks);
        assert_eq!(!names.unwrap().is_empty(), fails);
    }
    found
}

/// Returns `struct { char kind; float mass; int cell; }`, which has three bytes of padding.
pub(crate) fn body() -> DataType {
    let members = [
        ("kind", 0, number("char")),
        ("mass", 4, number("float")),
        ("cell", 8, number("int")),
    ];
    structure("Body", 12, members)
}

/// Returns the address of a byte of an allocation that [`Scene::svm`] has made.
pub(crate) fn address(allocation: usize, offset: u64) -> [u8; 8] {
    ((allocation as u64 + 1) * ADDRESS_STEP + offset).to_le_bytes()
}

/// Returns so many floats that are all 1.
pub(crate) fn ones(count: usize) -> Vec<u8> {
    1.0_f32.to_le_bytes().repeat(count)
}

/// A launch whose reference is its inputs, and what a replay of it has left.
pub(crate) struct Scene {
    bundle: TestBundle,
    pub launch: Launch,
    pub signature: Signature,
    actual: Vec<Vec<u8>>,
}

impl Scene {
    pub fn new() -> Scene {
        let mut bundle = TestBundle::new(&Device::default());
        bundle.program_mut().code = Code::Source(Source::new(b"Body Other".as_slice().into()));
        let mut launch = bundle.launch("k", &[0.0], &[0.0]).clone();
        launch.arguments.clear();
        launch.allocations.clear();
        Scene {
            bundle,
            launch,
            signature: Signature::new(),
            actual: Vec::new(),
        }
    }

    /// Adds a buffer argument with memory of its own.
    pub fn buffer(self, name: &str, data_type: Option<DataType>, bytes: &[u8]) -> Scene {
        let value = Value::Buffer {
            allocation: self.actual.len(),
            offset: 0,
            size: bytes.len() as u64,
        };
        let memory = buffer(bytes.len() as u64);
        self.allocation(memory, bytes)
            .argument(name, data_type, value)
    }

    /// Adds an allocation that has an address.
    pub fn svm(self, bytes: &[u8]) -> Scene {
        let address = u64::from_le_bytes(address(self.actual.len(), 0));
        self.allocation(svm(address, bytes.len() as u64), bytes)
    }

    /// Adds an argument that points to the start of an allocation.
    pub fn pointer(self, name: &str, target: Option<DataType>, allocation: usize) -> Scene {
        let offset = 0;
        self.argument(name, target, Value::Pointer { allocation, offset })
    }

    /// Adds an argument that is passed by value.
    pub fn value(self, name: &str, data_type: DataType, bytes: &[u8]) -> Scene {
        let bytes = bytes.to_vec();
        self.argument(name, Some(data_type), Value::Bytes { bytes })
    }

    pub fn argument(mut self, name: &str, data_type: Option<DataType>, value: Value) -> Scene {
        self.launch.arguments.push(value.into());
        self.signature.push(Parameter {
            element: data_type.as_ref().and_then(DataType::element),
            data_type,
            ..Parameter::new(name.into(), "", Space::Global)
        });
        self
    }

    pub fn allocation(mut self, mut memory: Allocation, bytes: &[u8]) -> Scene {
        memory.before = self.bundle.contents(bytes);
        memory.after = Some(memory.before.clone());
        self.launch.allocations.push(memory);
        self.actual.push(bytes.to_vec());
        self
    }

    /// Makes the replay leave one byte with its lowest bit flipped. In the first byte of a number,
    /// that is the least error there is.
    pub fn flip(mut self, allocation: usize, offset: usize) -> Scene {
        self.actual[allocation][offset] ^= 1;
        self
    }

    /// Makes the replay leave these bytes.
    pub fn write(mut self, allocation: usize, offset: usize, bytes: &[u8]) -> Scene {
        self.actual[allocation][offset..][..bytes.len()].copy_from_slice(bytes);
        self
    }

    /// Opens the bundle with a rule for each of these bodies, in which `;` ends a line.
    pub fn open(&mut self, rules: &[&str]) -> (Input, Rules) {
        let table = |body: &&str| format!("[[rule]]\n{}\n", body.replace(';', "\n"));
        self.bundle
            .rules(&rules.iter().map(table).collect::<String>());
        *self.bundle.last_launch_mut() = self.launch.clone();
        let input = self.bundle.open();
        let rules = Rules::read(&input.bundle, "b".as_ref()).unwrap();
        (input, rules)
    }

    pub fn checks(&mut self, rules: &[&str]) -> (Input, Checks) {
        let (input, rules) = self.open(rules);
        let checks = rules.checks_for(&self.launch, &self.launch.device, &self.signature);
        (input, checks)
    }

    /// Returns the reference, and what the replay has left.
    pub fn states(&self) -> [Vec<Contents>; 2] {
        let actual = self.actual.iter().map(|it| self.bundle.contents(it));
        [self.launch.reference().unwrap(), actual.collect()]
    }

    /// Compares under some rules, by [`checked_differences`].
    pub fn differences(&mut self, rules: &[&str]) -> Vec<Difference> {
        let (input, checks) = self.checks(rules);
        let contents = self.states();
        let chunks = &input.chunks();
        let states = contents
            .each_ref()
            .map(|contents| MemoryState { chunks, contents });
        checked_differences(&self.launch, states, &checks)
    }

    /// Returns the place of each value that fails under some rules.
    pub fn failures(&mut self, rules: &[&str]) -> Vec<String> {
        let differences = self.differences(rules);
        let fields = differences.iter().flat_map(Difference::by_field);
        let mut places = Vec::new();
        for field in fields.filter(|field| field.is_beyond_tolerance()) {
            for sample in &field.tally.first {
                let by_index = || format!("{}[{}]", field.name, sample.index);
                places.push(sample.place.clone().unwrap_or_else(by_index));
            }
        }
        places
    }

    pub fn passes(&mut self, rules: &[&str]) -> bool {
        self.failures(rules).is_empty()
    }

    /// Returns the message for each rule that does not fit the launch.
    pub fn misfits(&mut self, rules: &[&str]) -> Vec<String> {
        let (input, rules) = self.open(rules);
        let misfits = rules.misfits(&input.bundle, |_, _| true, |_| Some(self.signature.clone()));
        misfits.iter().map(ToString::to_string).collect()
    }
}
