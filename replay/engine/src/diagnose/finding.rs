//! The conclusions that a diagnosis can reach, and their words.

use crate::verdict::Status;
use std::fmt;

/// One conclusion about a launch. [`Finding::title`] names it, and `Display` explains it in a few
/// sentences of Markdown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finding {
    /// The kernel reaches outside its memory.
    OutOfBounds {
        /// What it does there.
        access: Access,
        /// Which experiments saw that.
        seen_by: SeenBy,
        /// Whose fault that suggests.
        culprit: Culprit,
    },
    /// The launch reaches its end as it is, but not with guard bands, which are margins of known
    /// bytes round each allocation.
    FailsBetweenGuardBands,
    /// Oclgrind reports a data race, and the results vary.
    RaceThatShows,
    /// Oclgrind reports a data race, but every run ended alike.
    RaceThatDoesNotShow,
    /// The results vary, and no fault was found that explains it.
    ResultsVary(Variation),
    /// Oclgrind reports some other undefined behaviour.
    UndefinedBehaviour,

    /// The launch ends differently if it is built without optimization.
    DependsOnOptimization(KernelCheck),
    /// The launch fails on this device, and on no other.
    DeviceStandsAlone {
        /// How many other devices ran it.
        other_devices: usize,
        /// How far a fault in the kernel is ruled out.
        kernel: KernelCheck,
    },
    /// The devices disagree, and nothing shows which is right.
    DevicesDisagree(KernelCheck),
    /// The replay differs from the recording, and no device takes the recording's side.
    RecordingStandsAlone(KernelCheck),
    /// The program builds on no device here, with or without optimization.
    BuildsNowhere,
    /// The launch crashes or times out in every experiment, and none shows why.
    FinishesNowhere,

    /// The replay differs from the recording by no more than rounding gives.
    RoundingInReplay,
    /// Another build or device differs from the replay by no more than rounding gives.
    RoundingElsewhere,

    /// What the capture may have missed would explain the replay's failure.
    Doubted,
    /// The launch has a gap, or needs something that the device lacks.
    CannotRun,
    /// The launch runs, but has no recorded outputs.
    NoReference,
    /// The replay passes, and no experiment shows a fault.
    Nothing,
}

/// A kind of access to memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// A store.
    Write,
    /// A load.
    Read,
}

/// The experiments that saw an access out of bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeenBy {
    /// Only the guard bands.
    GuardBands,
    /// Only Oclgrind.
    Oclgrind,
    /// Both of them.
    Both,
}

/// Whose fault an access out of bounds seems to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Culprit {
    /// The kernel's, or that of the application which gives it its sizes.
    Kernel,
    /// The driver's, since Oclgrind checked the whole launch and saw no such access.
    Driver,
}

/// What is known about results that vary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variation {
    /// They vary by no more than rounding gives.
    WithinRounding,
    /// Oclgrind checked the whole launch, and reports no race.
    WithoutRace,
    /// Nothing more.
    Unexplained,
}

/// How far Oclgrind rules out that a fault in the kernel causes a disagreement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelCheck {
    /// It checked the whole launch, and found nothing.
    Passed,
    /// It reports a race, though that did not show in the repeats.
    FoundRace,
    /// It did not check the whole launch.
    Incomplete,
}

impl Finding {
    /// Returns the finding's name, for a heading.
    pub fn title(self) -> &'static str {
        match self {
            Finding::OutOfBounds { access, .. } => match access {
                Access::Write => "A write out of bounds",
                Access::Read => "A read out of bounds",
            },
            Finding::FailsBetweenGuardBands => "A failure between guard bands",
            Finding::RaceThatShows | Finding::RaceThatDoesNotShow => "A data race",
            Finding::ResultsVary(_) => "Results that vary",
            Finding::UndefinedBehaviour => "Behaviour that OpenCL leaves undefined",
            Finding::DependsOnOptimization(_) => "A fault that depends on optimization",
            Finding::DeviceStandsAlone { .. } => "This device stands alone",
            Finding::DevicesDisagree(_) => "Devices disagree",
            Finding::RecordingStandsAlone(_) => "The recording stands alone",
            Finding::BuildsNowhere | Finding::FinishesNowhere => "A failure without a known cause",
            Finding::RoundingInReplay | Finding::RoundingElsewhere => "A rounding difference",
            Finding::Doubted | Finding::CannotRun | Finding::NoReference => "Not judged",
            Finding::Nothing => "Nothing found",
        }
    }

    /// Returns the status that the finding calls for.
    ///
    /// Rounding fails a launch only where a plain replay would fail too. A race fails it even if it
    /// does not show, since it may on another device.
    pub fn status(self) -> Status {
        match self {
            Finding::Nothing | Finding::RoundingElsewhere => Status::Passed,
            Finding::Doubted | Finding::CannotRun | Finding::NoReference => Status::NotJudged,
            _ => Status::Failed,
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Finding::OutOfBounds {
                access,
                seen_by,
                culprit,
            } => write!(f, "{}. {}.", sighting(access, seen_by), culprit.words()),
            Finding::FailsBetweenGuardBands => f.write_str(
                "The launch runs to its end, but not with guard bands round its buffers. The usual \
                 cause is a read out of bounds, whose value becomes an index or a loop's limit.",
            ),
            Finding::RaceThatShows => f.write_str(
                "Oclgrind reports one, and the results change from run to run. That points to the \
                 kernel.",
            ),
            Finding::RaceThatDoesNotShow => f.write_str(
                "Oclgrind reports one, though every run here ended alike. It may be harmless, or \
                 show only on another device.",
            ),
            Finding::ResultsVary(variation) => {
                let causes = variation.words();
                write!(f, "The same inputs give different results. {causes}.")
            }
            Finding::UndefinedBehaviour => f.write_str(
                "Oclgrind objects to something that the kernel does; its words are below.",
            ),
            Finding::DependsOnOptimization(kernel) => write!(
                f,
                "With `-cl-opt-disable` the launch ends differently. Either the compiler is wrong, \
                 or the kernel relies on undefined behaviour. {}.",
                kernel.words()
            ),
            Finding::DeviceStandsAlone {
                other_devices,
                kernel,
            } => write!(
                f,
                "The launch fails here and on no other device that ran it ({other_devices}). That \
                 suggests this driver. {}.",
                kernel.words()
            ),
            Finding::DevicesDisagree(kernel) => write!(
                f,
                "The table shows which agree; it does not show which is right. {}.",
                kernel.words()
            ),
            Finding::RecordingStandsAlone(kernel) => write!(
                f,
                "The replay differs from the recording, and no other device here contradicts the \
                 replay. Look at the recording's driver, at any change of source or options, and \
                 at gaps in the capture. {}.",
                kernel.words()
            ),
            Finding::BuildsNowhere => {
                f.write_str("No compiler here built the program; the log is below.")
            }
            Finding::FinishesNowhere => {
                f.write_str("No experiment ran the launch to its end, and none shows why.")
            }
            Finding::RoundingInReplay | Finding::RoundingElsewhere => f.write_str(
                "The differences are of the size that rounding gives. OpenCL lets compilers fuse \
                 and approximate operations, so this need not be anyone's bug. A tolerance \
                 (`--ulp`, `--abs`) accepts it for floats.",
            ),
            Finding::Doubted => f.write_str(
                "The replay does not match the recording, but what the capture may have missed \
                 would explain that, and whatever else the experiments show.",
            ),
            Finding::CannotRun => f.write_str("The launch cannot run on this device."),
            Finding::NoReference => {
                f.write_str("The launch runs here, but has no recorded outputs to match.")
            }
            Finding::Nothing => f.write_str(
                "The replay matches the recording, and no experiment that ran shows a fault.",
            ),
        }
    }
}

/// Words how an access out of bounds was seen.
fn sighting(access: Access, seen_by: SeenBy) -> String {
    const BY_OCLGRIND: &str = "Oclgrind reports the access";
    let by_guard_bands = match access {
        Access::Write => "A guard band was overwritten",
        Access::Read => "The outputs depend on what the guard bands hold",
    };
    match seen_by {
        SeenBy::GuardBands => by_guard_bands.into(),
        SeenBy::Oclgrind => BY_OCLGRIND.into(),
        SeenBy::Both => format!("{by_guard_bands}, and {BY_OCLGRIND}"),
    }
}

impl Culprit {
    fn words(self) -> &'static str {
        match self {
            Culprit::Kernel => {
                "That points to the kernel, or to the sizes that the application gives it"
            }
            Culprit::Driver => {
                "Oclgrind sees no such access, so it may come from this driver's code for the \
                 kernel"
            }
        }
    }
}

impl Variation {
    fn words(self) -> &'static str {
        match self {
            Variation::WithinRounding => {
                "They stay within rounding, as when floats are summed in any order"
            }
            Variation::WithoutRace => {
                "Oclgrind reports no race, so look at the order of atomics, unset memory, or the \
                 driver"
            }
            Variation::Unexplained => {
                "A race is the usual cause; the order of atomics or unset memory can do the same"
            }
        }
    }
}

impl KernelCheck {
    fn words(self) -> &'static str {
        match self {
            KernelCheck::Passed => {
                "Oclgrind found no fault in the kernel, though it does not see signed overflow, \
                 unset variables or reliance on what OpenCL leaves to each device"
            }
            KernelCheck::FoundRace => "The race that Oclgrind reports may be the cause",
            KernelCheck::Incomplete => {
                "Oclgrind did not check the whole launch, so a fault in the kernel is not ruled out"
            }
        }
    }
}
