//! Sweeps on the fake device, whose clock is exact.

use super::local::Local;
use super::ranking::Variant;
use super::sweep::Sweep;
use crate::replay::{Options, Replayer};
use crate::testing::TestBundle;
use crate::verdict::Verdict;
use crate::worker::fake::{self, FakeDevice, FakeLaunch, Fault};
use std::time::Duration;

/// Sweeps local sizes of a launch of 4 work-items that leaves its buffer as it is, and that was
/// recorded with none. Returns the variants, best first.
fn sweep(device: FakeDevice, local_sizes: &[u64]) -> Vec<Variant> {
    let mut bundle = TestBundle::new(&device.identity());
    bundle.launch("k", &[1.0; 4], &[1.0; 4]);
    let input = bundle.open();
    let entry = input.bundle.manifest.entries()[0];
    let sweep = Sweep {
        locals: local_sizes.iter().map(|&n| Local::Size(vec![n])).collect(),
        options: Vec::new(),
        sources: Vec::new(),
        timed_runs: 2,
    };
    let mut replayer = Replayer::start(fake::command([device])).unwrap();
    let ranking = sweep.run(&mut replayer, &input, entry, &Options::default(), drop);
    ranking.variants
}

/// Takes 8 seconds, divided by the local size.
fn speed_up_with_local_size(launch: &mut FakeLaunch) -> Result<(), Fault> {
    let local = launch.work.local.as_ref().map_or(1, |local| local[0]);
    launch.time = Duration::from_secs(8 / local);
    Ok(())
}

#[test]
fn variants_are_ranked_by_time_with_their_speedup_over_the_baseline() {
    let device = FakeDevice::new("fake").on_launch(speed_up_with_local_size);
    let variants = sweep(device, &[2, 4]);
    let ranks: Vec<_> = variants.iter().map(|it| it.rank).collect();
    let speedups: Vec<_> = variants.iter().map(|it| it.speedup).collect();
    assert_eq!(ranks, [Some(1), Some(2), Some(3)]);
    assert_eq!(speedups, [Some(4.0), Some(2.0), Some(1.0)]);
    assert!(variants[2].baseline);
}

#[test]
fn a_variant_with_wrong_outputs_has_no_rank_however_fast_it_is() {
    let device = FakeDevice::new("fake").on_launch(|launch| {
        if launch.work.local.is_some() {
            launch.write(0, &[2.0f32; 4]);
        }
        speed_up_with_local_size(launch)
    });
    let variants = sweep(device, &[4]);
    assert!(variants[0].baseline);
    assert_eq!(variants[1].outcome.verdict, Verdict::Differs);
    assert_eq!(variants[1].rank, None);
}

#[test]
fn the_run_that_warms_up_is_not_timed() {
    let device = FakeDevice::new("fake").on_launch(|launch| {
        launch.time = Duration::from_secs([100, 1, 2][launch.earlier_launches]);
        Ok(())
    });
    assert_eq!(sweep(device, &[])[0].samples, [1.0, 2.0]);
}

#[test]
fn a_local_size_that_is_too_large_gets_the_advice_to_sweep_another() {
    let mut device = FakeDevice::new("fake");
    device.info.max_work_group = 2;
    let variants = sweep(device, &[4]);
    let reason = variants[1].outcome.reason.as_ref().unwrap().to_string();
    assert!(reason.ends_with("; sweep another local size"), "{reason}");
}
