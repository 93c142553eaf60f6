//! What came of one chain as a whole.

use super::caveats::Caveat;
use super::growth::Growth;
use serde::Serialize;

/// What came of one chain. It is serialized as one of the `chains` of the JSON report.
#[derive(Clone, Debug, Serialize)]
pub struct Report {
    /// The name of its bundle.
    pub bundle: String,
    /// The application's process that made its launches.
    pub process: u32,
    /// The number of its first launch.
    pub first: u64,
    /// The number of the last one that was selected.
    pub last: u64,
    /// The number of the launch that it could not reach, if it ended early.
    pub unreached: Option<u64>,
    /// How its error grew.
    #[serde(flatten)]
    pub growth: Growth,
    /// What it could not redo.
    pub caveats: Vec<Caveat>,
}
