//! What a chain cannot redo: the work of the host on results that the chain has changed.

use serde::{Serialize, Serializer};
use std::fmt;

/// A reason why the application's error may grow faster than the chain's. In JSON it is its
/// sentence.
#[derive(Clone, Debug, PartialEq)]
pub enum Caveat {
    /// The host read bytes in which the chain differs.
    Read {
        /// The number of the launch before which it first did so.
        launch: u64,
        /// The call that it read them with.
        call: String,
        /// The number of the launch before which it next wrote memory, if it did.
        next_write: Option<u64>,
    },
    /// The chain differs in memory that the host reaches with no call.
    OpenToHost {
        /// The number of the first launch before which that is so.
        launch: u64,
    },
}

impl fmt::Display for Caveat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Caveat::Read {
                launch,
                call,
                next_write,
            } => {
                write!(
                    f,
                    "before launch {launch} the host read results in which the chain differs \
                     ({call})"
                )?;
                if let Some(launch) = next_write {
                    write!(f, ", and before launch {launch} it wrote values back")?;
                }
            }
            Caveat::OpenToHost { launch } => write!(
                f,
                "from launch {launch} on, the chain differs in memory that the host reads and \
                 writes with no call"
            )?,
        }
        f.write_str(
            ". A chain cannot redo the host's work: what it wrote and passed as arguments is as \
             recorded, so the real error may be larger",
        )
    }
}

impl Serialize for Caveat {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The first caveat of each kind.
#[derive(Default)]
pub(super) struct Caveats {
    read: Option<Caveat>,
    open_to_host: Option<Caveat>,
}

impl Caveats {
    pub fn has_read(&self) -> bool {
        self.read.is_some()
    }

    /// Notes that the host read bytes in which the chain differs, before this launch.
    pub fn note_read(&mut self, launch: u64, call: &str) {
        self.read.get_or_insert_with(|| Caveat::Read {
            launch,
            call: call.into(),
            next_write: None,
        });
    }

    /// Notes that the host wrote memory before this launch.
    pub fn note_write(&mut self, launch: u64) {
        if let Some(Caveat::Read { next_write, .. }) = &mut self.read {
            next_write.get_or_insert(launch);
        }
    }

    /// Notes that the host could reach bytes in which the chain differs, before this launch.
    pub fn note_open_memory(&mut self, launch: u64) {
        self.open_to_host
            .get_or_insert(Caveat::OpenToHost { launch });
    }

    pub fn into_list(self) -> Vec<Caveat> {
        self.read.into_iter().chain(self.open_to_host).collect()
    }
}
