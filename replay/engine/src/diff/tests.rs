//! Which launch is named, and what is said of its inputs, for two runs of a recorded story.

use super::*;
use crate::flow::story::{Story, floats};
use crate::input::Input;
use crate::rules::Rules;
use clreplay_format::commands::Extent;
use clreplay_format::launch::{Device, Launch, Value};
use clreplay_format::memory::{CHUNK, ChunkId};
use clreplay_format::select::Selection;

/// What a capture holds.
#[derive(Clone, Copy, PartialEq)]
enum Kept {
    Everything,
    /// Neither commands nor identities, as in format 1.
    NoCommands,
    Hashes,
}

/// One of the two runs.
struct Run {
    story: Story,
    kept: Kept,
    /// It is 1 in the first run and 2 in the second.
    own: f32,
}

impl Run {
    /// Makes a buffer that nothing sets, and that holds other bytes in each run.
    fn garbage(&mut self, count: u64) -> Extent {
        let buffer = self.story.create_unset(count);
        self.story
            .store(&buffer, &vec![1e9 * self.own; count as usize]);
        buffer
    }

    fn launch(
        &mut self,
        kernel: &str,
        on: &[&Extent],
        run: impl FnOnce(&mut [Vec<f32>]),
    ) -> &mut Launch {
        let launch = self.story.launch(kernel, on, run);
        launch.occurrence = launch.number;
        if self.kept == Kept::NoCommands {
            launch.commands = None;
            launch
                .allocations
                .iter_mut()
                .for_each(|it| it.identity = None);
        }
        if self.kept == Kept::Hashes {
            for id in launch.contents_mut().flatten().flatten() {
                *id = ChunkId::fast(id.to_string().as_bytes());
            }
        }
        launch
    }

    /// Launches a kernel that sets the first float of a buffer.
    fn set_first(&mut self, buffer: &Extent, value: f32) -> &mut Launch {
        self.launch("bump", &[buffer], |it| it[0][0] = value)
    }

    /// Launches a kernel that copies the first float of a buffer to another.
    fn step(&mut self, now: &Extent, next: &Extent) {
        self.launch("step", &[now, next], |it| it[1][0] = it[0][0]);
    }
}

fn diff_of(kept: Kept, selection: &Selection, application: impl Fn(&mut Run)) -> Report {
    let mut runs = [1.0, 2.0].map(|own| {
        let story = Story::on(&Device::default());
        let mut run = Run { story, kept, own };
        run.story.bundle.manifest_mut().hashes_only = kept == Kept::Hashes;
        application(&mut run);
        run
    });
    let inputs: [Input; 2] = runs.each_mut().map(|run| run.story.bundle.open());
    let selected = inputs[0].bundle.select(selection);
    compare(inputs.each_ref(), &selected, selection, &Rules::default()).unwrap()
}

fn diff(kept: Kept, application: impl Fn(&mut Run)) -> Report {
    diff_of(kept, &Selection::default(), application)
}

/// Words each input that differs: `data 4..8 Host write before 3`.
fn origins(divergence: &Divergence) -> Vec<String> {
    let worded = |it: &InputDifference| {
        let InputDifference {
            name,
            start,
            end,
            origin,
            ..
        } = it;
        let by = origin.by.as_ref().zip(origin.launch);
        let by = by.map(|(by, launch)| format!(" {by} {launch}"));
        format!(
            "{name} {start}..{end} {:?}{}",
            origin.kind,
            by.unwrap_or_default()
        )
    };
    divergence.input_differences.iter().map(worded).collect()
}

/// Only the first two floats of a buffer are ever set, and the second launch differs.
fn padded(run: &mut Run) {
    let buffer = run.garbage(4);
    run.story.write(&floats(0, 0, 2), &[0.0; 2]);
    run.set_first(&buffer, 5.0);
    run.set_first(&buffer, run.own);
}

#[test]
fn padding_that_was_never_set_does_not_hide_the_launch() {
    let report = diff(Kept::Everything, padded);
    let earlier = report.earlier.unwrap();
    assert!(report.culprit.is_none());
    assert_eq!(
        (earlier.numbers, earlier.cause, earlier.spreads),
        ([1, 1], Cause::Unset, true)
    );
    assert_eq!(origins(&earlier), ["data 10..15 Unset create 0"]);
    assert_eq!(earlier.input_differences[0].changed, Some(false));
    assert_eq!(earlier.differences[0].tally.differing, 1);
}

#[test]
fn nor_does_it_without_commands_where_the_origin_is_unknown() {
    let earlier = diff(Kept::NoCommands, padded).earlier.unwrap();
    assert_eq!((earlier.numbers, earlier.cause), ([1, 1], Cause::Unknown));
    assert_eq!(origins(&earlier), ["data 10..15 Unknown"]);
}

#[test]
fn a_value_of_which_one_byte_is_changed_is_shown_whole() {
    let report = diff(Kept::Everything, |run| {
        let buffer = run.story.create(&[100.0 * run.own]);
        run.launch("bump", &[&buffer], |it| it[0][0] = it[0][0].next_up());
    });
    let sample = &report.earlier.unwrap().differences[0].tally.first[0];
    assert_eq!(sample.actual.parse(), Ok(200f32.next_up()));
}

/// The host writes another value in each run, which a copy brings to a kernel.
fn host_writes_other_data(run: &mut Run) {
    let [given, now, next] = [(); 3].map(|()| run.story.create(&[0.0; 4]));
    run.step(&given, &now);
    run.story.write(&floats(0, 2, 1), &[run.own]);
    run.set_first(&next, 7.0);
    run.story.copy(&floats(0, 2, 2), &floats(1, 0, 2));
    run.step(&now, &next);
}

#[test]
fn the_hosts_call_is_named_through_a_copy() {
    let earlier = diff(Kept::Everything, host_writes_other_data)
        .earlier
        .unwrap();
    assert_eq!((earlier.numbers, earlier.cause), ([2, 2], Cause::Host));
    assert_eq!(origins(&earlier), ["now 2..4 Host write 1"]);
}

#[test]
fn hashes_name_it_too_since_the_rest_was_seen_to_agree() {
    let earlier = diff(Kept::Hashes, host_writes_other_data).earlier.unwrap();
    assert_eq!(earlier.cause, Cause::Host);
    assert_eq!(origins(&earlier), ["now 0..4 Host write 1"]);
}

#[test]
fn hashes_do_not_blame_the_host_where_unset_bytes_share_its_chunk() {
    let earlier = diff(Kept::Hashes, padded).earlier.unwrap();
    assert_eq!((earlier.cause, earlier.spreads), (Cause::Unknown, false));
    assert_eq!(
        origins(&earlier),
        ["data 0..8 Host write 0", "data 8..16 Unset create 0"]
    );
}

#[test]
fn hashes_see_past_a_whole_chunk_that_was_never_set() {
    const FLOATS_IN_CHUNK: u64 = (CHUNK / size_of::<f32>()) as u64;
    let report = diff(Kept::Hashes, |run| {
        let buffer = run.garbage(FLOATS_IN_CHUNK + 1);
        run.story.fill(&floats(0, 0, FLOATS_IN_CHUNK), 0.0);
        run.set_first(&buffer, 5.0);
        run.set_first(&buffer, run.own);
    });
    let earlier = report.earlier.unwrap();
    assert_eq!(
        (earlier.numbers, earlier.cause, earlier.spreads),
        ([1, 1], Cause::Unset, true)
    );
}

#[test]
fn a_launch_with_an_unset_output_is_suspected_behind_other_host_data() {
    let report = diff(Kept::Everything, |run| {
        let seed = run.story.create(&[run.own]);
        let [state, fixed] = [(); 2].map(|()| run.story.create(&[0.0]));
        let output = run.garbage(1);
        run.step(&seed, &state);
        run.launch("peek", &[&fixed, &state], |it| it[1][0] += 1.0);
        run.set_first(&output, run.own);
    });
    assert_eq!(report.earlier.unwrap().cause, Cause::Host);
    let suspects: Vec<_> = report
        .suspects
        .iter()
        .map(|it| (it.numbers, it.cause))
        .collect();
    assert_eq!(suspects, [([2, 2], Cause::Unset)]);
    assert_eq!(report.later[0].kernel, "peek");
}

#[test]
fn behind_launches_that_only_work_on_padding_the_first_that_spreads_is_suspected() {
    let report = diff(Kept::NoCommands, |run| {
        let buffer = run.story.create(&[0.0, 100.0 * run.own]);
        for number in 0..5 {
            let step = if number == 3 { run.own } else { 1.0 };
            run.launch("bump", &[&buffer], |it| {
                it[0].iter_mut().for_each(|x| *x += step)
            });
        }
    });
    assert!(!report.earlier.unwrap().spreads);
    let suspects: Vec<_> = report.suspects.iter().map(|it| it.numbers).collect();
    assert_eq!(suspects, [[3, 3]]);
}

/// The first launch makes the runs differ, and the second takes that in.
fn passes_an_error_on(run: &mut Run) {
    let [now, next] = [(); 2].map(|()| run.story.create_unset(1));
    run.set_first(&now, run.own);
    run.step(&now, &next);
}

#[test]
fn what_an_unselected_launch_wrote_is_not_taken_for_unset() {
    let selection = Selection {
        numbers: Some("1".parse().unwrap()),
        ..Selection::default()
    };
    let earlier = diff_of(Kept::Everything, &selection, passes_an_error_on)
        .earlier
        .unwrap();
    assert_eq!(earlier.cause, Cause::EarlierLaunch);
    assert_eq!(origins(&earlier), ["now 2..4 Launch bump 0"]);
    assert_eq!(
        diff(Kept::Everything, passes_an_error_on)
            .culprit
            .unwrap()
            .cause,
        Cause::Kernel
    );
}

#[test]
fn nothing_is_known_from_before_a_missing_launch() {
    let report = diff(Kept::Everything, |run| {
        let [now, next] = [(); 2].map(|()| run.story.create_unset(1));
        run.set_first(&next, 5.0);
        run.story.number += 1;
        run.story.store(&now, &[run.own]);
        run.step(&now, &next);
    });
    assert_eq!(origins(&report.earlier.unwrap()), ["now 2..4 Unknown"]);
}

/// Returns the origins of a float that changes between two launches with no command.
fn changed_silently(create: fn(&mut Story, &[f32]) -> Extent) -> Vec<String> {
    let report = diff(Kept::Everything, |run| {
        let [now, next] = [(); 2].map(|()| create(&mut run.story, &[0.0]));
        run.step(&now, &next);
        run.story.store(&now, &[run.own]);
        run.step(&now, &next);
    });
    origins(&report.earlier.unwrap())
}

#[test]
fn a_change_without_a_command_is_the_hosts_only_where_it_can_reach_the_memory() {
    assert_eq!(changed_silently(Story::create), ["now 2..4 Unexplained"]);
    assert_eq!(
        changed_silently(Story::create_on_array),
        ["now 2..4 Pointer"]
    );
}

/// Returns the report on a launch that differs, with a `float3` of which one lane does too.
fn with_differing_lane(lane: usize) -> Report {
    diff(Kept::Everything, |run| {
        let mut vector = [0.0; 4];
        vector[lane] = run.own;
        let buffer = run.story.create(&[0.0]);
        let launch = run.launch("other", &[&buffer], |it| it[0][0] = vector[lane]);
        let bytes = bytemuck::cast_slice(&vector).to_vec();
        launch.arguments.push(Value::Bytes { bytes }.into());
        launch.arguments[1].name = Some("shift".into());
        launch.arguments[1].type_name = Some("float3".into());
    })
}

#[test]
fn a_by_value_argument_is_the_hosts_data_and_its_padding_is_no_input() {
    let earlier = with_differing_lane(1).earlier.unwrap();
    assert_eq!(earlier.cause, Cause::Host);
    assert_eq!(origins(&earlier), ["shift 6..8 Argument"]);
    assert!(with_differing_lane(3).culprit.is_some());
}
