//! Whole searches, and the bundles that come of them.

use super::setup::{Setup, by_configuration, idle};
use crate::cancel::Cancel;
use crate::diagnose::tests::machine::fake_oclgrind;
use crate::input::Input;
use crate::memory::Snapshot;
use crate::pack::{Output, Overwrite};
use crate::reduce::{Confirmation, Depth, Reducer, Stop};
use crate::worker::fake::{FakeLaunch, Fault};
use clreplay_format::launch::Doubt;
use clreplay_format::program::{Code, Source};
use std::time::Duration;

const NEEDLE: f32 = 666.0;
const NEEDLE_INDEX: usize = 777;
const WORK_ITEMS: usize = 1000;

const SOURCE: &str = "// A comment.
#define UNUSED 1
float needed(void) { return 1; }
float dispensable(void) { return 2; }
kernel void other(void) { UNUSED; }
kernel void k(global float *data) { needed(); dispensable(); }
";

/// Each work-item that finds the needle in its element spoils it.
fn spoiling_the_needle(launch: &mut FakeLaunch) -> Result<(), Fault> {
    if !launch.source().contains("float needed") {
        return Ok(());
    }
    let first = launch.work.offset.as_ref().map_or(0, |offset| offset[0]);
    let mut floats = launch.read::<f32>(0);
    let own = floats.iter_mut().skip(first as usize);
    for float in own.take(launch.work.global[0] as usize) {
        if *float == NEEDLE {
            *float = -1.0;
        }
    }
    launch.write(0, &floats);
    Ok(())
}

fn haystack() -> Setup {
    let mut input = [1.0; WORK_ITEMS];
    input[NEEDLE_INDEX] = NEEDLE;
    let kernel = by_configuration(spoiling_the_needle, idle);
    let mut setup = Setup::with_launch(kernel, &input, |launch| {
        launch.doubts.push(Doubt::SvmAtomics);
    });
    let program = setup.bundle.program_mut();
    program.code = Code::Source(Source::new(SOURCE.as_bytes().into()));
    program.options = Some("-DSPARE -w".into());
    setup.oclgrind = Some(fake_oclgrind(idle));
    setup
}

fn search(reducer: &mut Reducer, budget: Duration, cancel: &Cancel) -> Option<Stop> {
    let ending = reducer.run(Depth::Declarations, budget, cancel, |_| {});
    ending.unwrap()
}

fn reduce(setup: &mut Setup) -> Reducer {
    let mut reducer = setup.start().unwrap();
    assert_eq!(
        search(&mut reducer, Duration::MAX, &Cancel::default()),
        None
    );
    reducer
}

fn write_and_confirm(reducer: &Reducer) -> Confirmation {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("small");
    let output = Output::new(&path, Overwrite::Never, Cancel::default()).unwrap();
    let result = reducer.result().unwrap();
    result.write(reducer.chunks(), &output, |_| {}).unwrap();
    output.finish_as_folder().unwrap();
    let written = Input::open(&path).unwrap();
    reducer.confirm(&written, &Cancel::default()).unwrap()
}

#[test]
fn only_the_needle_and_its_work_item_are_left() {
    let mut setup = haystack();
    let reducer = reduce(&mut setup);
    assert_eq!(reducer.size().work_items, 1);

    let launch = reducer.best.launch();
    let contents = vec![launch.allocations[0].before.clone()];
    let inputs = Snapshot::new(contents, reducer.chunks().clone());
    let bytes = inputs.argument_bytes(launch, 0).unwrap().unwrap();
    assert_eq!(bytes, NEEDLE.to_le_bytes());
}

#[test]
fn memory_is_not_cut_while_a_rule_names_a_range_of_it() {
    let mut setup = haystack();
    setup
        .bundle
        .rules("[[rule]]\nargument = 'data[900-999]'\nignore = true");
    let reducer = reduce(&mut setup);
    assert_eq!(reducer.size().work_items, 1);
    assert_eq!(reducer.best.launch().memory_bytes(), 4 * WORK_ITEMS as u64);
}

#[test]
fn only_the_source_and_the_options_that_matter_are_left() {
    let mut setup = haystack();
    let program = reduce(&mut setup).best.failing.program;
    assert_eq!(program.options_text(), "-DFAULT");
    let expected = "float needed(void) { return 1; }\n\
                    kernel void k(global float *data) { needed(); dispensable(); }\n";
    let expected = Source::new(expected.as_bytes().into());
    assert_eq!(program.code, Code::Source(expected));
}

#[test]
fn the_result_fails_against_its_own_reference_and_has_no_doubt_to_excuse_it() {
    let mut setup = haystack();
    let confirmation = write_and_confirm(&reduce(&mut setup));
    assert!(matches!(confirmation, Confirmation::StillFails(_)));
}

#[test]
fn a_failure_that_has_gone_is_not_confirmed() {
    // The good configuration runs first, and then the failing one.
    let only_at_first = |launch: &mut FakeLaunch| match launch.earlier_launches {
        1 => Err(Fault::Crash),
        _ => Ok(()),
    };
    let mut setup = Setup::new(only_at_first, idle);
    let confirmation = write_and_confirm(&setup.start().unwrap());
    assert!(matches!(confirmation, Confirmation::Unconfirmed(_)));
}

#[test]
fn a_search_without_a_budget_keeps_the_first_case() {
    let mut setup = haystack();
    let mut reducer = setup.start().unwrap();
    let stop = search(&mut reducer, Duration::ZERO, &Cancel::default());
    assert_eq!(stop, Some(Stop::OutOfTime));
    assert_eq!(reducer.trials(), 0);
    let confirmation = write_and_confirm(&reducer);
    assert!(matches!(confirmation, Confirmation::StillFails(_)));
}

#[test]
fn a_trial_during_which_the_search_is_cancelled_does_not_count() {
    let mut setup = haystack();
    let mut reducer = setup.start().unwrap();
    let device = setup.device.clone();
    let launches = device.launches();
    let cancel = Cancel::when(move || device.launches() > launches);
    let stop = search(&mut reducer, Duration::MAX, &cancel);
    assert_eq!(stop, Some(Stop::Cancelled));
    assert_eq!(reducer.trials(), 1);
    assert_eq!(reducer.size().work_items, WORK_ITEMS as u64);
}
