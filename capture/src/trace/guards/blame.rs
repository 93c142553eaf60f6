//! Decides which launch has changed watched bytes, and how surely.
//!
//! A launch whose own watch saw no change is innocent, whatever ran beside it. So a change that may
//! be a rival's waits until the rivals' checks have ended too.

use crate::api::Handle;
use crate::os::CallStack;
use clreplay_wire::trace::{
    Action, Certainty, Hazard, HazardKind, HazardMemory, Party, PartyLaunch,
};
use std::sync::{Arc, OnceLock};

/// How many launches a hazard names.
const MAX_PARTIES: usize = 4;

/// A launch that is watched.
pub struct Launch {
    pub function: &'static str,
    pub queue: Handle,
    pub kernel: String,
    pub number: u64,
    pub stack: CallStack,
}

/// A launch, as far as one of its watches goes.
pub struct Suspect {
    pub launch: Arc<Launch>,
    /// The argument through which it reaches the bytes, unless there are several.
    pub argument: Option<u32>,
    /// It is empty until the watch has been looked at.
    pub is_innocent: OnceLock<bool>,
}

impl Suspect {
    fn party(&self, action: Action) -> Party {
        let launch = &self.launch;
        Party {
            function: launch.function.into(),
            action,
            queue: Some(launch.queue.word()),
            launch: Some(PartyLaunch {
                kernel: launch.kernel.clone(),
                number: Some(launch.number),
                argument: self.argument,
                argument_name: None,
            }),
            after_launch: launch.number.checked_sub(1),
            callers: launch.stack.callers(),
        }
    }
}

/// A change that a watch has seen.
pub struct Finding {
    pub kind: HazardKind,
    /// How sure it is that a kernel has made it, and was wrong to.
    pub certainty: Certainty,
    pub memory: HazardMemory,
    pub suspect: Arc<Suspect>,
    pub rivals: Vec<Arc<Suspect>>,
}

impl Finding {
    /// Returns whether each rival's watch has been looked at.
    pub fn is_ripe(&self) -> bool {
        self.rivals.iter().all(|it| it.is_innocent.get().is_some())
    }

    pub fn into_hazard(self) -> Hazard {
        let mut suspects = self.rivals;
        suspects.retain(|rival| rival.is_innocent.get() != Some(&true));
        // Among launches of one kernel it is in doubt which did it, but not that the kernel did.
        let is_one_kernel = suspects
            .iter()
            .all(|it| it.launch.kernel == self.suspect.launch.kernel);
        let certainty = if is_one_kernel {
            self.certainty
        } else {
            Certainty::Possible
        };
        let action = if suspects.is_empty() && certainty == Certainty::Certain {
            Action::Writes
        } else {
            Action::MayWrite
        };
        suspects.truncate(MAX_PARTIES - 1);
        suspects.push(self.suspect);
        suspects.sort_by_key(|suspect| suspect.launch.number);
        Hazard {
            kind: self.kind,
            certainty,
            memory: Some(self.memory),
            parties: suspects.iter().map(|it| it.party(action)).collect(),
        }
    }
}
