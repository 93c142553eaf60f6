//! What the experiments point to. A finding says no more than its evidence does.

use super::oclgrind::Complaint;
use super::{Agreement, Compared, Evidence, Trial};
use crate::verdict::{Status, Verdict};

pub struct Finding {
    pub title: &'static str,
    pub text: String,
    /// The exit status that it calls for.
    pub status: Status,
}

fn fault(title: &'static str, text: impl Into<String>) -> Finding {
    Finding {
        title,
        text: text.into(),
        status: Status::Failed,
    }
}

fn has_failed(trial: &Trial) -> bool {
    trial
        .as_ref()
        .is_err_and(|failure| failure.verdict.status() == Status::Failed)
}

impl Evidence {
    fn complains(&self, complaint: Complaint) -> bool {
        self.simulated
            .as_ref()
            .is_some_and(|(simulated, _)| simulated.complaints.contains_key(&complaint))
    }

    /// Whether Oclgrind checked the whole launch.
    fn is_simulated_whole(&self) -> bool {
        self.simulated
            .as_ref()
            .is_some_and(|(it, _)| it.after.is_ok() && it.coverage.all_groups && it.coverage.races)
    }

    /// Each other device that ran the launch to its end. What Oclgrind computes in a race is chance.
    fn witnesses(&self) -> impl Iterator<Item = &Compared> {
        let simulated = self
            .simulated
            .iter()
            .filter_map(|it| it.1.as_ref())
            .filter(|_| !self.complains(Complaint::Race));
        self.others
            .iter()
            .filter_map(|(_, trial)| trial.as_ref().ok())
            .chain(simulated)
    }

    /// Whether a run ended otherwise than the replay, by more than rounding.
    fn departs(&self, compared: &Compared) -> bool {
        compared
            .replay
            .as_ref()
            .map_or(has_failed(&self.replay), Agreement::is_different)
    }

    /// Faults that the kernel, or the way it is launched, was seen to have.
    fn own_faults(&self) -> Vec<Finding> {
        let (guarded, mut found) = (self.guarded.as_ref().ok(), Vec::new());
        let seen_by =
            |bands: bool, complaint, by_bands: &str| match (bands, self.complains(complaint)) {
                (true, true) => Some(format!("{by_bands}, and Oclgrind reports the access")),
                (true, false) => Some(by_bands.to_owned()),
                (false, true) => Some("Oclgrind reports the access".into()),
                (false, false) => None,
            };
        let mut out_of_bounds = |title, bands, complaint, by_bands| {
            let blame = match self.is_simulated_whole() && !self.complains(complaint) {
                true => {
                    "Oclgrind sees no such access, so it may come from this driver's code for the kernel"
                }
                false => "That points to the kernel, or to the sizes that the application gives it",
            };
            found.extend(
                seen_by(bands, complaint, by_bands)
                    .map(|seen| fault(title, format!("{seen}. {blame}."))),
            );
        };
        let (writes, reads) =
            guarded.map_or((false, false), |it| (!it.writes.is_empty(), it.reads));
        out_of_bounds(
            "A write out of bounds",
            writes,
            Complaint::Write,
            "A guard band was overwritten",
        );
        out_of_bounds(
            "A read out of bounds",
            reads,
            Complaint::Read,
            "The outputs depend on what the guard bands hold",
        );
        if found.is_empty()
            && self.replay.is_ok()
            && self
                .guarded
                .as_ref()
                .is_err_and(|it| it.verdict.status() == Status::Failed)
        {
            let text = "The launch runs to its end, but not with guard bands round its buffers. The usual cause is a \
                        read out of bounds, whose value becomes an index or a loop's limit.";
            found.push(fault("A failure between guard bands", text));
        }
        let varies = self.repeats.as_ref().filter(|repeats| repeats.unlike > 0);
        if self.complains(Complaint::Race) {
            let effect = match varies {
                Some(_) => "and the results change from run to run. That points to the kernel",
                None => {
                    "though every run here ended alike. It may be harmless, or show only on another device"
                }
            };
            found.push(fault(
                "A data race",
                format!("Oclgrind reports one, {effect}."),
            ));
        } else if let Some(repeats) = varies.filter(|_| found.is_empty()) {
            let causes = match (&repeats.worst, self.is_simulated_whole()) {
                (Some(Agreement::Rounding(_)), _) => {
                    "They stay within rounding, as when floats are summed in any order"
                }
                (_, true) => {
                    "Oclgrind reports no race, so look at the order of atomics, unset memory, or the driver"
                }
                (_, false) => {
                    "A race is the usual cause; the order of atomics or unset memory can do the same"
                }
            };
            found.push(fault(
                "Results that vary",
                format!("The same inputs give different results. {causes}."),
            ));
        }
        if self.complains(Complaint::Other) {
            let text = "Oclgrind objects to something that the kernel does; its words are below.";
            found.push(fault("Behaviour that OpenCL leaves undefined", text));
        }
        found
    }

    /// What comparing builds and devices shows, once the kernel has no known fault that would explain it.
    fn disagreements(&self) -> Vec<Finding> {
        let caveat = match self.is_simulated_whole() {
            _ if self.complains(Complaint::Race) => {
                "The race that Oclgrind reports may be the cause"
            }
            true => {
                "Oclgrind found no fault in the kernel, though it does not see signed overflow, unset variables \
                     or reliance on what OpenCL leaves to each device"
            }
            false => {
                "Oclgrind did not check the whole launch, so a fault in the kernel is not ruled out"
            }
        };
        let mut found = Vec::new();
        if self
            .unoptimized
            .as_ref()
            .map_or(has_failed(&self.unoptimized) && self.replay.is_ok(), |it| {
                self.departs(it)
            })
        {
            let text = format!(
                "With `-cl-opt-disable` the launch ends differently. Either the compiler is wrong, or the kernel \
                 relies on undefined behaviour. {caveat}."
            );
            found.push(fault("A fault that depends on optimization", text));
        }
        let recording = self
            .replay
            .as_ref()
            .ok()
            .and_then(|compared| compared.recording.as_ref());
        let is_off = recording.map_or(has_failed(&self.replay), Agreement::is_different);
        let matches_recording =
            |it: &&Compared| it.recording.as_ref().is_some_and(|it| !it.is_different());
        let (against, with): (Vec<_>, Vec<_>) = self.witnesses().partition(|it| self.departs(it));
        let failing = self
            .others
            .iter()
            .filter(|(_, trial)| has_failed(trial))
            .count();
        let is_alone = with.is_empty() && failing == 0 && !against.is_empty();
        if is_off && is_alone && (against.iter().all(matches_recording) || !self.launch.finished) {
            let text = format!(
                "The launch fails here and on no other device that ran it ({}). That suggests this driver. {caveat}.",
                against.len()
            );
            found.push(fault("This device stands alone", text));
        } else if !against.is_empty() || failing > 0 && self.replay.is_ok() {
            let text =
                format!("The table shows which agree; it does not show which is right. {caveat}.");
            found.push(fault("Devices disagree", text));
        } else if is_off && self.replay.is_ok() {
            let text = format!(
                "The replay differs from the recording, and no other device here contradicts the replay. Look at the \
                 recording's driver, at any change of source or options, and at gaps in the capture. {caveat}."
            );
            found.push(fault("The recording stands alone", text));
        } else if is_off && found.is_empty() {
            let text = match self.replay.as_ref().err().map(|failure| failure.verdict) {
                Some(Verdict::BuildFailed) => {
                    "No compiler here built the program; the log is below."
                }
                _ => "No experiment ran the launch to its end, and none shows why.",
            };
            found.push(fault("A failure without a known cause", text));
        }
        found
    }

    fn rounding(&self) -> Option<Finding> {
        let is_rounding =
            |agreement: &Option<Agreement>| matches!(agreement, Some(Agreement::Rounding(_)));
        let fails = self
            .replay
            .as_ref()
            .is_ok_and(|compared| is_rounding(&compared.recording));
        let elsewhere = self
            .witnesses()
            .chain(&self.unoptimized)
            .any(|compared| is_rounding(&compared.replay));
        let text = "The differences are of the size that rounding gives. OpenCL lets compilers fuse and approximate \
                    operations, so this need not be anyone's bug. A tolerance (`--ulp`, `--abs`) accepts it for floats.";
        let status = if fails {
            Status::Failed
        } else {
            Status::Passed
        };
        (fails || elsewhere).then(|| Finding {
            title: "A rounding difference",
            text: text.into(),
            status,
        })
    }

    /// Whether the capture itself may have made the replay fail. A match on any device disproves that.
    fn is_in_doubt(&self) -> bool {
        let matches =
            |it: &Compared| matches!(it.recording, Some(Agreement::Same | Agreement::Close));
        let fails = match &self.replay {
            Ok(compared) => compared.recording.is_some() && !matches(compared),
            Err(failure) => {
                self.launch.finished
                    && matches!(failure.verdict, Verdict::Crashed | Verdict::TimedOut)
            }
        };
        fails && !self.doubts.is_empty() && !self.witnesses().chain(&self.unoptimized).any(matches)
    }

    pub fn findings(&self) -> Vec<Finding> {
        if self.is_in_doubt() {
            let text = "The replay does not match the recording, but what the capture may have missed would explain \
                        that, and whatever else the experiments show.";
            return vec![Finding {
                title: "Not judged",
                text: text.into(),
                status: Status::NotJudged,
            }];
        }
        let mut found = self.own_faults();
        // A race that did not show explains no disagreement.
        let is_steady = self
            .repeats
            .as_ref()
            .is_none_or(|repeats| repeats.unlike == 0);
        if found.len() == usize::from(self.complains(Complaint::Race) && is_steady) {
            found.extend(self.disagreements());
        }
        if found.is_empty() {
            found.extend(self.rounding());
        }
        let unjudged = match &self.replay {
            Err(_) if !has_failed(&self.replay) => Some("The launch cannot run on this device."),
            Ok(Compared {
                recording: None, ..
            }) => Some("The launch runs here, but has no recorded outputs to match."),
            _ => None,
        };
        found.extend(unjudged.map(|text| Finding {
            title: "Not judged",
            text: text.into(),
            status: Status::NotJudged,
        }));
        if found.is_empty() {
            let text =
                "The replay matches the recording, and no experiment that ran shows a fault.";
            found.push(Finding {
                title: "Nothing found",
                text: text.into(),
                status: Status::Passed,
            });
        }
        found
    }

    pub fn status(&self) -> Status {
        Status::worst(self.findings().iter().map(|finding| finding.status))
    }
}
