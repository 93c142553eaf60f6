//! Which inputs of two launches differed, and why. The fields are those of the JSON report.

use serde::Serialize;

/// Some bytes of one input that differed before two launches, and that have one origin.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct InputDifference {
    /// The name of the argument, or of the memory.
    pub name: String,
    /// Where the first of them lies in it.
    pub start: u64,
    /// Where the last of them ends.
    pub end: u64,
    /// How many differ. With hashes that is not known, nor whether any of just these does.
    pub bytes: Option<u64>,
    /// Whether either launch changed any of them, if that is known.
    pub changed: Option<bool>,
    /// Where their values came from, through any copies.
    pub origin: Origin,
}

/// What last gave some bytes their values.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Origin {
    /// What kind of thing did.
    pub kind: OriginKind,
    /// The name of the OpenCL function, or of the kernel.
    pub by: Option<String>,
    /// The number of the launch that did, or that the call came before.
    pub launch: Option<u64>,
    /// The capture whose number that is: 0 or 1.
    pub capture: usize,
}

impl Origin {
    /// Returns an origin that names no call and no launch.
    pub(super) fn of_kind(kind: OriginKind) -> Origin {
        Origin {
            kind,
            by: None,
            launch: None,
            capture: 0,
        }
    }
}

/// The kinds of [`Origin`]. Where two captures have different ones, the later kind counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OriginKind {
    /// They were last known to agree, and no recorded command has written them since.
    Unexplained,
    /// A copy from bytes that were known to agree.
    Copy,
    /// Nothing has set them since their memory was made.
    Unset,
    /// The record does not reach back to their writer.
    Unknown,
    /// A launch that left different values near them, or that was not compared.
    Launch,
    /// A call whose effect is not recorded, such as one that acquires memory from another API.
    OtherCall,
    /// The host, which reaches their memory with no call.
    Pointer,
    /// The host, in a write, a fill or a mapping.
    Host,
    /// The host, as a by-value argument.
    Argument,
}

impl OriginKind {
    /// Returns whether such bytes are the host's data.
    pub fn is_host(self) -> bool {
        matches!(self, Self::Pointer | Self::Host | Self::Argument)
    }

    /// Returns whether the record gives no reason for such bytes to differ.
    pub(super) fn should_agree(self) -> bool {
        matches!(self, Self::Unexplained | Self::Copy)
    }
}

/// What differed first, of all that led to a launch's different outputs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Cause {
    /// The kernel's results, since all its inputs agree.
    Kernel,
    /// Data, arguments or sizes that the host gave.
    Host,
    /// Only memory that was never set. Either the kernel reads that, or its results differed first.
    Unset,
    /// What an earlier launch may have written.
    EarlierLaunch,
    /// The record does not tell.
    Unknown,
}

impl Cause {
    /// Returns the cause of these differences, of which there is at least one.
    pub(super) fn of(differences: &[InputDifference]) -> Cause {
        let kinds = || differences.iter().map(|it| it.origin.kind);
        // A hash covers bytes of several origins, of which any one may differ.
        let is_certain = |difference: &InputDifference| {
            let mut of_input = differences.iter().filter(|it| it.name == difference.name);
            difference.bytes.is_some() || of_input.all(|it| it.origin.kind.is_host())
        };
        let is_hosts = |it: &InputDifference| it.origin.kind.is_host() && is_certain(it);
        if differences.iter().any(is_hosts) {
            Cause::Host
        } else if kinds().all(|kind| kind == OriginKind::Unset) {
            Cause::Unset
        } else if kinds().all(|kind| matches!(kind, OriginKind::Launch | OriginKind::Unset)) {
            Cause::EarlierLaunch
        } else {
            Cause::Unknown
        }
    }
}
