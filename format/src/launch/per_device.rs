//! Which of a launch's references a device is held to.
//!
//! The choice goes by the devices' names alone, and never by which reference a run would match.

use super::gaps::Doubt;
use super::model::Launch;
use super::origin::Device;
use super::reference::Reference;
use crate::memory::Contents;
use std::cmp::Reverse;

/// How much two devices of one platform have in common, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    /// Only the platform. Some drivers rename their device with each release.
    Platform,
    /// The release of the driver, as on another model of CPU.
    Driver,
    /// The name, as after an update of the driver.
    Name,
    /// Both of those.
    NameAndDriver,
    /// All that is recorded of them.
    Everything,
}

impl Likeness {
    /// Returns `None` for devices of two platforms.
    fn between(one: &Device, other: &Device) -> Option<Likeness> {
        if one.platform != other.platform {
            return None;
        }
        Some(match (one.name == other.name, one.driver == other.driver) {
            _ if one == other => Likeness::Everything,
            (true, true) => Likeness::NameAndDriver,
            (true, false) => Likeness::Name,
            (false, true) => Likeness::Driver,
            (false, false) => Likeness::Platform,
        })
    }
}

impl Launch {
    /// Returns the outputs that `device` is expected to give, if they are known.
    ///
    /// They are those of the most alike device of its platform that has a reference. If there is
    /// none, they are the launch's own [`reference`](Launch::reference).
    pub fn reference_for(&self, device: &Device) -> Option<Vec<Contents>> {
        match self.further_reference_for(device) {
            Some(further) => Some(further.after.clone()),
            None => self.reference(),
        }
    }

    /// Returns the device that gave the outputs which [`Launch::reference_for`] returns.
    pub fn source_of_reference_for(&self, device: &Device) -> Option<&Device> {
        match self.further_reference_for(device) {
            Some(further) => Some(&further.device),
            None => self.finished.then_some(&self.device),
        }
    }

    /// Returns the further reference that `device` is held to, if it is not held to the launch's
    /// own. Of equally alike devices the earliest counts, so that a new reference moves no device
    /// that it fits no better.
    #[doc(hidden)]
    pub fn further_reference_for(&self, device: &Device) -> Option<&Reference> {
        let likeness = |other: &Reference| Likeness::between(&other.device, device);
        let references = self.references.iter();
        let best = references.min_by_key(|other| Reverse(likeness(other)))?;
        let own = Likeness::between(&self.device, device).filter(|_| self.finished);
        (likeness(best) > own).then_some(best)
    }

    /// Returns the doubts that could explain a failure on `device`. There are none if it is held
    /// to a further reference, since a replay of these very inputs gave that.
    #[doc(hidden)]
    pub fn doubts_on(&self, device: &Device) -> &[Doubt] {
        match self.further_reference_for(device) {
            Some(_) => &[],
            None => &self.doubts,
        }
    }

    /// Returns the launch with one reference, which is the one that `device` is held to. It still
    /// names the device that it was captured on.
    #[doc(hidden)]
    pub fn as_held_on(mut self, device: &Device) -> Launch {
        self.doubts = self.doubts_on(device).to_vec();
        if let Some(further) = self.further_reference_for(device) {
            self.set_reference(further.after.clone());
        }
        self.references.clear();
        self
    }

    /// Makes these contents of its allocations its own reference.
    #[doc(hidden)]
    pub fn set_reference(&mut self, outputs: Vec<Contents>) {
        for (allocation, after) in self.allocations.iter_mut().zip(outputs) {
            allocation.after = Some(after);
        }
        self.finished = true;
    }

    /// Returns the devices that its further references come from.
    #[doc(hidden)]
    pub fn further_devices(&self) -> impl Iterator<Item = &Device> {
        self.references.iter().map(|further| &further.device)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Makes a device of text such as `platform name driver`.
    fn device(text: &str) -> Device {
        let words: Vec<&str> = text.split(' ').collect();
        Device {
            platform: words[0].into(),
            name: words[1].into(),
            driver: words[2].into(),
            ..Device::default()
        }
    }

    fn launch(own: &str, further: &[&str]) -> Launch {
        let reference = |text: &&str| Reference {
            device: device(text),
            capabilities: None,
            after: Vec::new(),
        };
        Launch {
            device: device(own),
            finished: true,
            references: further.iter().map(reference).collect(),
            ..Launch::default()
        }
    }

    #[track_caller]
    fn assert_held_to(launch: &Launch, running: &str, expected: Option<&str>) {
        let source = launch.source_of_reference_for(&device(running));
        assert_eq!(source, expected.map(device).as_ref());
    }

    #[test]
    fn two_releases_of_one_driver_each_have_their_own() {
        let launch = launch("pocl xeon 3", &["pocl xeon 7", "intel xeon 3"]);
        for known in ["pocl xeon 3", "pocl xeon 7", "intel xeon 3"] {
            assert_held_to(&launch, known, Some(known));
        }
    }

    #[test]
    fn the_name_counts_before_the_release_and_that_before_the_platform() {
        let further = ["intel core 1", "intel core 2", "intel xeon 1"];
        let launch = launch("pocl xeon 2", &further);
        assert_held_to(&launch, "intel xeon 2", Some("intel xeon 1"));
        assert_held_to(&launch, "intel epyc 2", Some("intel core 2"));
        assert_held_to(&launch, "intel epyc 3", Some("intel core 1"));
    }

    #[test]
    fn a_device_of_another_platform_is_held_to_the_launchs_own() {
        let launch = launch("pocl xeon 3", &["intel xeon 1"]);
        assert_held_to(&launch, "mesa xeon 1", Some("pocl xeon 3"));
    }

    #[test]
    fn the_launchs_own_wins_a_tie() {
        let launch = launch("pocl xeon 3", &["pocl xeon 7"]);
        assert_held_to(&launch, "pocl xeon 5", Some("pocl xeon 3"));
    }

    #[test]
    fn an_unfinished_launch_has_a_reference_only_on_the_platforms_of_its_further_ones() {
        let mut launch = launch("pocl xeon 3", &["intel xeon 1"]);
        launch.finished = false;
        assert_held_to(&launch, "intel xeon 1", Some("intel xeon 1"));
        assert_held_to(&launch, "pocl xeon 3", None);
    }
}
