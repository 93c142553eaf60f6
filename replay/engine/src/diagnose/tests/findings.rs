//! The decision table, with a test for each row.

use super::machine::{
    BYTES, Kernel, Machine, complaining, crashing, map, one_ulp_off, right, wrong,
};
use crate::diagnose::Finding::{self, *};
use crate::diagnose::{Access, Culprit, KernelCheck, SeenBy, Variation};
use crate::verdict::Status;
use crate::worker::fake::{FakeLaunch, Fault};
use clreplay_format::launch::{Doubt, Gap, Launch};

const WRITE: &str = "Invalid write of size 4";
const READ: &str = "Invalid read of size 4";
const RACE: &str = "Write-write data race";

fn writing_beyond(launch: &mut FakeLaunch) -> Result<(), Fault> {
    launch.write_at(0, BYTES, &[1u32]);
    right(launch)
}

/// The byte after the buffer. It is zero unless there are guard bands.
fn byte_beyond(launch: &FakeLaunch) -> u8 {
    launch.read_at(0, BYTES, 1)[0]
}

fn reading_beyond(launch: &mut FakeLaunch) -> Result<(), Fault> {
    let stray = f32::from(byte_beyond(launch));
    map(launch, |x| x * 2.0 + stray)
}

/// Gives other outputs in each run.
fn erratic(launch: &mut FakeLaunch) -> Result<(), Fault> {
    let run = launch.earlier_launches as f32;
    map(launch, |x| x + run)
}

/// Returns a kernel that is `optimized`, unless it is built with `-cl-opt-disable`.
fn by_optimization(optimized: impl Kernel, unoptimized: impl Kernel) -> impl Kernel {
    move |launch: &mut FakeLaunch| {
        if launch.options().contains("-cl-opt-disable") {
            return unoptimized(launch);
        }
        optimized(launch)
    }
}

fn out_of_bounds(access: Access, seen_by: SeenBy, culprit: Culprit) -> Finding {
    OutOfBounds {
        access,
        seen_by,
        culprit,
    }
}

fn stands_alone(other_devices: usize, kernel: KernelCheck) -> Finding {
    DeviceStandsAlone {
        other_devices,
        kernel,
    }
}

fn add_doubt(launch: &mut Launch) {
    launch.doubts.push(Doubt::SvmAtomics);
}

#[test]
fn nothing_is_found_where_all_agree() {
    let machine = Machine::new(right).and_device(right).and_oclgrind(right);
    machine.finds(&[Nothing]);
}

#[test]
fn nothing_is_found_in_outputs_within_the_tolerance() {
    let mut machine = Machine::new(one_ulp_off);
    machine.options.tolerance.ulp = Some(1);
    machine.finds(&[Nothing]);
}

mod faults_of_the_kernel {
    use super::*;

    #[test]
    fn a_write_that_the_bands_show_points_to_the_kernel() {
        let expected = out_of_bounds(Access::Write, SeenBy::GuardBands, Culprit::Kernel);
        Machine::new(writing_beyond).finds(&[expected]);
    }

    #[test]
    fn a_write_that_oclgrind_sees_too_points_to_the_kernel() {
        let machine = Machine::new(writing_beyond).and_oclgrind(complaining(WRITE, right));
        machine.finds(&[out_of_bounds(Access::Write, SeenBy::Both, Culprit::Kernel)]);
    }

    #[test]
    fn a_write_that_oclgrind_does_not_see_points_to_the_driver() {
        let expected = out_of_bounds(Access::Write, SeenBy::GuardBands, Culprit::Driver);
        let machine = Machine::new(writing_beyond).and_oclgrind(right);
        machine.finds(&[expected]);
    }

    #[test]
    fn oclgrind_does_not_clear_a_kernel_that_it_could_not_finish() {
        let expected = out_of_bounds(Access::Write, SeenBy::GuardBands, Culprit::Kernel);
        let machine = Machine::new(writing_beyond).and_oclgrind(crashing);
        machine.finds(&[expected]);
    }

    #[test]
    fn a_read_shows_in_outputs_that_follow_the_bands() {
        let expected = out_of_bounds(Access::Read, SeenBy::GuardBands, Culprit::Kernel);
        Machine::new(reading_beyond).finds(&[expected]);
    }

    #[test]
    fn a_read_without_effect_is_seen_by_oclgrind_alone() {
        let expected = out_of_bounds(Access::Read, SeenBy::Oclgrind, Culprit::Kernel);
        let machine = Machine::new(right).and_oclgrind(complaining(READ, right));
        machine.finds(&[expected]);
    }

    #[test]
    fn a_crash_only_between_bands_is_a_finding() {
        let machine = Machine::new(|launch: &mut FakeLaunch| match byte_beyond(launch) {
            0 => right(launch),
            _ => crashing(launch),
        });
        machine.finds(&[FailsBetweenGuardBands]);
    }

    #[test]
    fn a_race_explains_results_that_vary() {
        let machine = Machine::new(erratic).and_oclgrind(complaining(RACE, right));
        machine.finds(&[RaceThatShows]);
    }

    #[test]
    fn what_oclgrind_computes_in_a_race_is_no_disagreement() {
        let machine = Machine::new(right).and_oclgrind(complaining(RACE, wrong));
        machine.finds(&[RaceThatDoesNotShow]);
    }

    #[test]
    fn results_that_vary_are_unexplained_without_oclgrind() {
        Machine::new(erratic).finds(&[ResultsVary(Variation::Unexplained)]);
    }

    #[test]
    fn results_that_vary_without_a_race_are_told_apart() {
        let machine = Machine::new(erratic).and_oclgrind(right);
        machine.finds(&[ResultsVary(Variation::WithoutRace)]);
    }

    #[test]
    fn results_that_vary_by_rounding_are_told_apart() {
        let machine = Machine::new(|launch: &mut FakeLaunch| {
            let ulps = launch.earlier_launches as u32;
            map(launch, |x| f32::from_bits((x * 2.0).to_bits() + ulps))
        });
        machine.finds(&[ResultsVary(Variation::WithinRounding)]);
    }

    #[test]
    fn a_crash_that_comes_and_goes_is_a_result_that_varies() {
        // Two runs between the bands and the replay come first.
        let machine = Machine::new(|launch: &mut FakeLaunch| match launch.earlier_launches {
            3 => crashing(launch),
            _ => right(launch),
        });
        machine.finds(&[ResultsVary(Variation::Unexplained)]);
    }

    #[test]
    fn an_access_out_of_bounds_explains_results_that_vary() {
        let machine = Machine::new(erratic).and_oclgrind(complaining(READ, right));
        let expected = out_of_bounds(Access::Read, SeenBy::Oclgrind, Culprit::Kernel);
        machine.finds(&[expected]);
    }

    #[test]
    fn any_other_complaint_is_undefined_behaviour() {
        let oclgrind = complaining("Work-group divergence detected", right);
        let machine = Machine::new(right).and_oclgrind(oclgrind);
        machine.finds(&[UndefinedBehaviour]);
    }

    #[test]
    fn a_fault_of_the_kernel_explains_any_disagreement() {
        let machine = Machine::new(writing_beyond).and_device(wrong);
        let expected = out_of_bounds(Access::Write, SeenBy::GuardBands, Culprit::Kernel);
        machine.finds(&[expected]);
    }

    #[test]
    fn a_race_that_does_not_show_explains_no_disagreement() {
        let machine = Machine::new(right).and_device(wrong);
        let machine = machine.and_oclgrind(complaining(RACE, right));
        machine.finds(&[RaceThatDoesNotShow, DevicesDisagree(KernelCheck::FoundRace)]);
    }
}

mod disagreements {
    use super::*;
    use KernelCheck::{Incomplete, Passed};

    #[test]
    fn other_outputs_without_optimization_depend_on_it() {
        let machine = Machine::new(by_optimization(right, wrong)).and_oclgrind(right);
        machine.finds(&[DependsOnOptimization(Passed)]);
    }

    #[test]
    fn a_crash_only_without_optimization_depends_on_it() {
        let machine = Machine::new(by_optimization(right, crashing));
        machine.finds(&[DependsOnOptimization(Incomplete)]);
    }

    #[test]
    fn a_crash_only_with_optimization_depends_on_it() {
        let machine = Machine::new(by_optimization(crashing, right));
        machine.finds(&[DependsOnOptimization(Incomplete)]);
    }

    #[test]
    fn a_device_that_alone_is_wrong_stands_alone() {
        let machine = Machine::new(wrong).and_device(right).and_oclgrind(right);
        machine.finds(&[stands_alone(2, Passed)]);
    }

    #[test]
    fn a_device_that_alone_crashes_stands_alone() {
        let machine = Machine::new(crashing).and_device(one_ulp_off);
        machine.finds(&[stands_alone(1, Incomplete)]);
    }

    #[test]
    fn without_a_reference_any_device_that_finishes_leaves_a_crash_alone() {
        let machine = Machine::with_launch(crashing, Launch::forget_reference).and_device(wrong);
        machine.finds(&[stands_alone(1, Incomplete)]);
    }

    #[test]
    fn a_device_is_not_alone_if_another_shares_its_outputs() {
        let machine = Machine::new(wrong).and_device(right).and_device(wrong);
        machine.finds(&[DevicesDisagree(Incomplete)]);
    }

    #[test]
    fn a_device_is_not_alone_if_another_fails() {
        let machine = Machine::new(wrong).and_device(right).and_device(crashing);
        machine.finds(&[DevicesDisagree(Incomplete)]);
    }

    #[test]
    fn a_device_is_not_alone_if_the_others_miss_the_recording_too() {
        let otherwise_wrong = |launch: &mut FakeLaunch| map(launch, |x| x * 5.0);
        let machine = Machine::new(wrong).and_device(otherwise_wrong);
        machine.finds(&[DevicesDisagree(Incomplete)]);
    }

    #[test]
    fn devices_disagree_if_another_is_wrong() {
        let machine = Machine::new(right).and_device(wrong);
        machine.finds(&[DevicesDisagree(Incomplete)]);
    }

    #[test]
    fn devices_disagree_if_another_crashes() {
        let machine = Machine::new(right).and_device(crashing);
        machine.finds(&[DevicesDisagree(Incomplete)]);
    }

    #[test]
    fn a_device_that_cannot_run_the_launch_takes_no_side() {
        let mut machine = Machine::new(right).and_device(wrong);
        machine.devices[1].info.max_allocation = 1;
        machine.finds(&[Nothing]);
    }

    #[test]
    fn the_recording_stands_alone_if_all_devices_agree_against_it() {
        let machine = Machine::new(wrong).and_device(wrong).and_oclgrind(wrong);
        machine.finds(&[RecordingStandsAlone(Passed)]);
    }

    #[test]
    fn a_crash_on_every_device_has_no_known_cause() {
        let machine = Machine::new(crashing).and_device(crashing);
        machine.finds(&[FinishesNowhere]);
    }

    #[test]
    fn a_hang_on_every_device_has_no_known_cause() {
        Machine::new(|_: &mut FakeLaunch| Err(Fault::Hang)).finds(&[FinishesNowhere]);
    }

    #[test]
    fn a_build_that_fails_on_every_device_has_no_known_cause() {
        let mut machine = Machine::new(right);
        let device = machine.devices.remove(0);
        machine.devices = vec![device.on_build(|_| Err(Fault::Log("error: no".into())))];
        machine.finds(&[BuildsNowhere]);
    }
}

mod rounding {
    use super::*;

    #[test]
    fn against_the_recording_it_fails_the_replay() {
        let evidence = Machine::new(one_ulp_off).evidence();
        assert_eq!(evidence.findings(), [RoundingInReplay]);
        assert_eq!(evidence.status(), Status::Failed);
    }

    #[test]
    fn on_another_device_it_is_only_mentioned() {
        let evidence = Machine::new(right).and_device(one_ulp_off).evidence();
        assert_eq!(evidence.findings(), [RoundingElsewhere]);
        assert_eq!(evidence.status(), Status::Passed);
    }

    #[test]
    fn without_optimization_it_is_only_mentioned() {
        Machine::new(by_optimization(right, one_ulp_off)).finds(&[RoundingElsewhere]);
    }

    #[test]
    fn beside_a_larger_disagreement_it_is_not_mentioned() {
        let machine = Machine::new(one_ulp_off).and_device(wrong);
        machine.finds(&[DevicesDisagree(KernelCheck::Incomplete)]);
    }
}

mod not_judged {
    use super::*;

    #[test]
    fn a_launch_with_a_gap_cannot_run() {
        let machine = Machine::with_launch(right, |launch| launch.gaps.push(Gap::SystemSvm));
        let evidence = machine.evidence();
        assert_eq!(evidence.findings(), [CannotRun]);
        assert_eq!(evidence.status(), Status::NotJudged);
    }

    #[test]
    fn a_launch_without_a_reference_is_no_pass() {
        let evidence = Machine::with_launch(right, Launch::forget_reference).evidence();
        assert_eq!(evidence.findings(), [NoReference]);
        assert_eq!(evidence.status(), Status::NotJudged);
    }

    #[test]
    fn a_fault_is_a_failure_even_without_a_reference() {
        let evidence = Machine::with_launch(erratic, Launch::forget_reference).evidence();
        let expected = [ResultsVary(Variation::Unexplained), NoReference];
        assert_eq!(evidence.findings(), expected);
        assert_eq!(evidence.status(), Status::Failed);
    }

    #[test]
    fn a_doubt_excuses_wrong_outputs_and_hides_all_else() {
        let machine = Machine::with_launch(wrong, add_doubt);
        let evidence = machine.and_oclgrind(complaining(WRITE, wrong)).evidence();
        assert_eq!(evidence.findings(), [Doubted]);
        assert_eq!(evidence.status(), Status::NotJudged);
    }

    #[test]
    fn a_doubt_excuses_rounding() {
        Machine::with_launch(one_ulp_off, add_doubt).finds(&[Doubted]);
    }

    #[test]
    fn a_doubt_excuses_a_crash() {
        Machine::with_launch(crashing, add_doubt).finds(&[Doubted]);
    }

    #[test]
    fn a_doubt_does_not_excuse_a_crash_that_the_application_had_too() {
        let machine = Machine::with_launch(crashing, |launch| {
            add_doubt(launch);
            launch.forget_reference();
        });
        machine.finds(&[FinishesNowhere]);
    }

    #[test]
    fn a_doubt_does_not_excuse_a_kernel_that_disagrees_with_itself() {
        let counting = |launch: &mut FakeLaunch| {
            let count = launch.earlier_launches as f32;
            launch.write(0, &[count; 4]);
            Ok(())
        };
        let evidence = Machine::with_launch(counting, add_doubt).evidence();
        assert_eq!(evidence.status(), Status::Failed);
    }

    #[test]
    fn a_match_here_disproves_a_doubt() {
        Machine::with_launch(right, add_doubt).finds(&[Nothing]);
    }

    #[test]
    fn a_match_on_another_device_disproves_a_doubt() {
        let machine = Machine::with_launch(wrong, add_doubt).and_device(right);
        machine.finds(&[stands_alone(1, KernelCheck::Incomplete)]);
    }

    #[test]
    fn a_match_without_optimization_disproves_a_doubt() {
        let machine = Machine::with_launch(by_optimization(wrong, right), add_doubt);
        let kernel = KernelCheck::Incomplete;
        machine.finds(&[DependsOnOptimization(kernel), RecordingStandsAlone(kernel)]);
    }
}
