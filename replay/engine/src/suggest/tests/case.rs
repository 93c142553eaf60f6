//! A bundle on a fake device, the rules that are suggested for it, and its replay under those.

use crate::replay::{Options, Replayer};
use crate::rules::Rule;
use crate::suggest::{Suggester, Suggestion};
use crate::testing::TestBundle;
use crate::verdict::Status;
use crate::worker::fake::{self, FakeDevice, Fault};
use clreplay_format::program::{Code, Source};

/// A bundle of launches of `k(global float *data)`, and what each run of a replay leaves in turn.
pub(super) struct Case {
    pub bundle: TestBundle,
    /// An empty one stands for a crash.
    pub outputs: Vec<Vec<f32>>,
    pub options: Options,
}

impl Case {
    /// Makes a case of one launch, which writes `expected` over zeros.
    pub fn new(expected: &[f32], actual: &[f32]) -> Case {
        Case::of_kernel("k", expected, actual)
    }

    pub fn of_kernel(kernel: &str, expected: &[f32], actual: &[f32]) -> Case {
        let case = Case {
            bundle: TestBundle::new(&FakeDevice::new("fake").identity()),
            outputs: Vec::new(),
            options: Options::default(),
        };
        case.and(kernel, expected, actual)
    }

    /// Adds a launch.
    pub fn and(mut self, kernel: &str, expected: &[f32], actual: &[f32]) -> Case {
        self.bundle
            .launch(kernel, &vec![0.0; expected.len()], expected);
        self.outputs.push(actual.to_vec());
        self
    }

    /// Adds a run of the only launch.
    pub fn and_then(mut self, actual: &[f32]) -> Case {
        self.outputs.push(actual.to_vec());
        self.options.runs += 1;
        self
    }

    pub fn with_rules(self, rules: &str) -> Case {
        self.bundle.rules(rules);
        self
    }

    pub fn with_type(mut self, value: &str) -> Case {
        self.options.types.push(Rule::stating_type(value).unwrap());
        self
    }

    pub fn with_atomics(mut self) -> Case {
        let source = b"kernel void k(global float *data) { atomic_cmpxchg(); }".as_slice();
        self.bundle.program_mut().code = Code::Source(Source::new(source.into()));
        self
    }

    pub fn replayer(&self) -> Replayer {
        let outputs = self.outputs.clone();
        let device = FakeDevice::new("fake").on_launch(move |launch| {
            // A probe for types is a launch too.
            let Some(outputs) = outputs.get(launch.earlier_launches) else {
                return Ok(());
            };
            match &outputs[..] {
                [] => return Err(Fault::Crash),
                floats => launch.write(0, floats),
            }
            Ok(())
        });
        Replayer::start(fake::command([device])).unwrap()
    }

    pub fn add_to(&mut self, suggester: &mut Suggester) {
        let input = self.bundle.open();
        let mut replayer = self.replayer();
        suggester.start_bundle(&input).unwrap();
        for entry in input.bundle.manifest.entries() {
            let mut replay = replayer.replay(&input, entry, &self.options);
            suggester.add(&mut replay.outcome);
        }
    }

    /// Suggests rules, and makes them the bundle's in place of any flags.
    pub fn suggest(&mut self) -> Suggestion {
        let mut suggester = Suggester::new(&mut self.options);
        self.add_to(&mut suggester);
        let suggestion = Suggestion::of(&suggester).unwrap();
        self.bundle.rules(&suggestion.text);
        self.options = Options {
            runs: self.options.runs,
            ..Options::default()
        };
        suggestion
    }

    pub fn statuses(&mut self) -> Vec<Status> {
        let input = self.bundle.open();
        let mut replayer = self.replayer();
        let entries = input.bundle.manifest.entries().into_iter();
        let replays = entries.map(|entry| replayer.replay(&input, entry, &self.options));
        replays.map(|replay| replay.outcome.status()).collect()
    }

    pub fn passes(&mut self) -> bool {
        self.statuses().iter().all(|&it| it == Status::Passed)
    }

    /// Returns the limits of the suggested rules, which must accept the run.
    #[track_caller]
    pub fn limits(&mut self) -> String {
        let text = self.suggest().text;
        assert!(self.passes(), "{text}");
        let is_limit = |line: &&str| {
            let is_selector = line.starts_with("kernel") || line.starts_with("argument");
            line.contains('=') && !line.starts_with('#') && !is_selector
        };
        text.lines().filter(is_limit).collect::<Vec<_>>().join(", ")
    }

    /// Returns the one refusal of the suggested rules, which must not accept the run.
    #[track_caller]
    pub fn refusal(&mut self) -> String {
        let suggestion = self.suggest();
        assert!(!self.passes(), "{}", suggestion.text);
        assert!(suggestion.text.contains("# NOT ACCEPTED"));
        let [refusal] = suggestion.refusals.try_into().unwrap();
        refusal
    }

    /// Returns whether the run passes once the rules that are commented out are taken up.
    pub fn passes_uncommented(&mut self) -> bool {
        let text = self.suggest().text;
        let (active, last) = text.rsplit_once("# [[rule]]").unwrap();
        let last = last.replace("\n# ", "\n");
        self.bundle.rules(&format!("{active}[[rule]]{last}"));
        self.passes()
    }
}
