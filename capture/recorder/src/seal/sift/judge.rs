//! The interface through which the sealer has a launch's values looked at.

use clreplay_format::bundle;
use clreplay_format::readable::ReadableLaunch;
use clreplay_format::select::Condition;

/// Whoever knows the types of a launch's memory, and can talk to the user. The application may be
/// waiting for each answer.
pub trait Judge: Send {
    /// Looks for values of a kind among those that a finished launch wrote.
    fn examine(
        &mut self,
        readable: ReadableLaunch,
        condition: Condition,
    ) -> Result<Judgement, bundle::Error>;

    /// Tells the user of a [hit](Judgement::hit) whose launch is being kept.
    fn announce(&mut self, hit: &str);
}

/// What a [`Judge`] has found in a launch.
#[derive(Debug, Default)]
pub struct Judgement {
    /// The words for what it wrote, if that is of the kind.
    pub hit: Option<String>,
    /// The warnings that the user has been given, which the bundle keeps.
    pub warnings: Vec<String>,
}
