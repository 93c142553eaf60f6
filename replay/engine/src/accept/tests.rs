//! References for each device: what `accept` stores and drops, and what a replay is then held to.

use super::{AcceptError, Accepted, Conclusion, Revision, Scope};
use crate::input::Input;
use crate::judge::{Note, Outcome};
use crate::replay::{Options, Replayer};
use crate::testing::TestBundle;
use crate::verdict::Verdict::{self, Differs, Identical, Unchecked};
use crate::worker::fake::{self, FakeDevice};
use clreplay_format::launch::{Doubt, Launch, Reference};
use clreplay_format::limits::REFERENCES;

const INPUT: f32 = 0.5;
/// What the kernel gives on each of three platforms.
const ON_FIRST: f32 = 1.0;
const ON_SECOND: f32 = 2.0;
const ON_THIRD: f32 = 3.0;

/// Makes a device of its own platform, on which the kernel writes `output`.
fn device(platform: &str, output: f32) -> FakeDevice {
    let mut device = FakeDevice::new(platform).on_launch(move |launch| {
        launch.write(0, &[output]);
        Ok(())
    });
    device.info.device.platform = platform.into();
    device
}

fn first() -> FakeDevice {
    device("first", ON_FIRST)
}

fn second() -> FakeDevice {
    device("second", ON_SECOND)
}

fn third() -> FakeDevice {
    device("third", ON_THIRD)
}

fn replayer_on(device: &FakeDevice) -> Replayer {
    Replayer::start(fake::command([device.clone()])).unwrap()
}

/// A bundle of one launch that was captured on [`first`], and the options to run it with.
struct Suite {
    _bundle: TestBundle,
    input: Input,
    options: Options,
}

impl Suite {
    fn new() -> Suite {
        Suite::with(|_| {})
    }

    fn with(alter: impl FnOnce(&mut Launch)) -> Suite {
        let mut bundle = TestBundle::new(&first().identity());
        alter(bundle.launch("k", &[INPUT], &[ON_FIRST]));
        Suite {
            input: bundle.open(),
            _bundle: bundle,
            options: Options::default(),
        }
    }

    /// Makes a suite that has a reference for [`second`] and for [`third`] too.
    fn with_three_references() -> Suite {
        let mut suite = Suite::new();
        for device in [second(), third()] {
            suite.accept(&device, Scope::Device).unwrap();
        }
        suite
    }

    fn edit(&mut self) {
        self.options.edits.add_options = Some("-DEDITED".into());
    }

    /// Accepts on a device. Later runs have no edit, since the bundle holds it.
    fn accept(&mut self, device: &FakeDevice, scope: Scope) -> Result<Accepted, AcceptError> {
        let options = std::mem::take(&mut self.options);
        let mut replayer = replayer_on(device);
        let entries = self.input.bundle.manifest.entries();
        let mut revision = Revision::start(&mut replayer, &self.input, &entries, &options, scope)?;
        let replay = replayer.replay(&self.input, entries[0], &options);
        revision.add(&mut replayer, &replay)?;
        let Conclusion::Accepted(accepted) = revision.finish()? else {
            panic!("it was refused: {:?}", replay.outcome);
        };
        self.input = Input::open(&self.input.name).unwrap();
        Ok(accepted)
    }

    fn outcome_on(&self, device: &FakeDevice) -> Outcome {
        let entry = self.input.bundle.manifest.entries()[0];
        let replay = replayer_on(device).replay(&self.input, entry, &self.options);
        replay.outcome
    }

    /// Returns the verdict on a device, and the platform whose reference that is held to.
    fn judged_on(&self, device: &FakeDevice) -> (Verdict, String) {
        let outcome = self.outcome_on(device);
        let source = outcome.reference_from.unwrap_or_default();
        (outcome.verdict, source.platform)
    }
}

fn dropped_platforms(accepted: &Accepted) -> Vec<&str> {
    let dropped = accepted.dropped.iter();
    dropped.map(|it| it.device.platform.as_str()).collect()
}

#[test]
fn each_device_is_held_to_its_own_outputs() {
    let suite = Suite::with_three_references();
    assert_eq!(suite.judged_on(&first()), (Identical, "first".into()));
    assert_eq!(suite.judged_on(&second()), (Identical, "second".into()));
    assert_eq!(suite.judged_on(&third()), (Identical, "third".into()));
}

#[test]
fn to_match_another_devices_reference_is_no_pass() {
    let suite = Suite::with_three_references();
    for (platform, output, held_to) in [
        ("second", ON_FIRST, "second"),
        ("first", ON_SECOND, "first"),
        ("unknown", ON_SECOND, "first"),
    ] {
        let judged = suite.judged_on(&device(platform, output));
        assert_eq!(judged, (Differs, held_to.into()));
    }
}

#[test]
fn the_reference_follows_a_launch_to_another_device_and_another_replayer() {
    let suite = Suite::with_three_references();
    let mut both = Replayer::start(fake::command([first(), second()])).unwrap();
    let id = suite.input.bundle.manifest.entries()[0].id;
    let on_first = both.prepare(&suite.input, id, &suite.options).unwrap();

    let on_second = on_first.on_device(1);
    let outputs = both.run(&on_second).unwrap().outputs;
    assert_eq!(on_second.reference().unwrap().contents, outputs.contents);
    let on_third = replayer_on(&third()).judge(on_first);
    assert_eq!(on_third.outcome.verdict, Identical);
}

#[test]
fn equal_outputs_are_stored_once_and_outlast_a_change_of_the_launchs_own() {
    let mut suite = Suite::new();
    let twin = device("second", ON_FIRST);
    assert_eq!(suite.accept(&twin, Scope::Device).unwrap().new_outputs, 1);
    assert_eq!(suite.accept(&twin, Scope::Device).unwrap().new_outputs, 0);

    let changed = device("first", ON_THIRD);
    suite.accept(&changed, Scope::Device).unwrap();
    assert_eq!(suite.judged_on(&changed), (Identical, "first".into()));
    assert_eq!(suite.judged_on(&twin), (Identical, "second".into()));
}

#[test]
fn an_updated_driver_is_held_to_the_earlier_release_until_it_gets_its_own() {
    let mut suite = Suite::with_three_references();
    let mut updated = device("second", 2.5);
    updated.info.device.driver = "2.0".into();
    let outcome = suite.outcome_on(&updated);
    assert_eq!(outcome.verdict, Differs);
    assert_eq!(outcome.reference_from, Some(second().identity()));

    suite.accept(&updated, Scope::Device).unwrap();
    assert_eq!(suite.outcome_on(&updated).verdict, Identical);
    assert_eq!(suite.outcome_on(&second()).verdict, Identical);
}

#[test]
fn a_plain_accept_of_what_passes_changes_nothing() {
    let mut suite = Suite::with_three_references();
    let accepted = suite.accept(&second(), Scope::Launch).unwrap();
    assert_eq!(accepted.new_outputs, 0);
    assert_eq!(suite.judged_on(&first()), (Identical, "first".into()));
}

#[test]
fn a_plain_accept_of_new_outputs_replaces_the_launchs_own_and_that_of_its_device() {
    let mut suite = Suite::with_three_references();
    let changed = device("second", 2.5);
    let accepted = suite.accept(&changed, Scope::Launch).unwrap();
    assert_eq!(dropped_platforms(&accepted), ["first"]);
    assert_eq!(suite.judged_on(&changed), (Identical, "second".into()));
    assert_eq!(suite.judged_on(&first()), (Differs, "second".into()));
    assert_eq!(suite.judged_on(&third()), (Identical, "third".into()));
}

#[test]
fn a_new_program_drops_the_other_devices_references_even_if_its_outputs_are_the_same() {
    let mut suite = Suite::with_three_references();
    suite.edit();
    let accepted = suite.accept(&first(), Scope::Launch).unwrap();
    assert_eq!(dropped_platforms(&accepted), ["second", "third"]);
    assert_eq!(suite.judged_on(&second()), (Differs, "first".into()));
}

#[test]
fn a_new_program_that_matches_a_further_reference_does_not_keep_the_launchs_own() {
    let mut suite = Suite::with_three_references();
    suite.edit();
    let accepted = suite.accept(&second(), Scope::Launch).unwrap();
    assert_eq!(dropped_platforms(&accepted), ["first", "third"]);
    assert_eq!(suite.judged_on(&second()), (Identical, "second".into()));
    assert_eq!(suite.judged_on(&first()), (Differs, "second".into()));
}

#[test]
fn a_new_program_is_not_accepted_for_one_device() {
    let mut suite = Suite::new();
    suite.edit();
    let refusal = suite.accept(&second(), Scope::Device);
    assert!(matches!(refusal, Err(AcceptError::EditForOneDevice(_))));
    assert_eq!(suite.judged_on(&second()), (Differs, "first".into()));
}

#[test]
fn an_unfinished_launch_gets_a_reference_for_that_device_alone() {
    let mut suite = Suite::with(Launch::forget_reference);
    suite.accept(&second(), Scope::Device).unwrap();
    assert_eq!(suite.judged_on(&second()), (Identical, "second".into()));
    assert_eq!(suite.judged_on(&first()), (Unchecked, String::new()));

    suite.accept(&first(), Scope::Device).unwrap();
    assert_eq!(suite.judged_on(&first()), (Identical, "first".into()));
}

#[test]
fn a_doubt_does_not_excuse_a_departure_from_what_a_replay_gave() {
    let mut suite = Suite::with(|launch| launch.doubts.push(Doubt::SvmAtomics));
    let twin = device("second", ON_FIRST);
    suite.accept(&twin, Scope::Device).unwrap();
    assert_eq!(suite.outcome_on(&second()).verdict, Differs);
    assert_eq!(suite.outcome_on(&third()).verdict, Verdict::Unsupported);
}

#[test]
fn a_device_whose_reference_is_the_input_is_told_that_its_pass_shows_nothing() {
    let mut suite = Suite::new();
    let idle = device("second", INPUT);
    suite.accept(&idle, Scope::Device).unwrap();
    let notes = suite.outcome_on(&idle).notes;
    assert!(matches!(notes[..], [Note::ChangedNoMemory]));
}

#[test]
fn a_launch_that_has_all_the_references_it_can_hold_refuses_another() {
    let mut suite = Suite::with(|launch| {
        for number in 0..REFERENCES {
            launch.references.push(Reference {
                device: device(&number.to_string(), INPUT).identity(),
                capabilities: None,
                after: launch.inputs(),
            });
        }
    });
    let refusal = suite.accept(&second(), Scope::Device);
    assert!(matches!(refusal, Err(AcceptError::TooManyDevices(_))));
}
