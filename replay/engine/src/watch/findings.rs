//! What a watcher can find in a launch.

use serde::Serialize;

/// What was found in one launch.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Observation {
    /// The values that it wrote, if any is of the kind that is looked for.
    pub hit: Option<Hit>,
    /// What it changed that could not be looked at. A watcher names each argument of a kernel once.
    pub unwatched: Vec<Unwatched>,
}

/// The values that a launch wrote, and where they came from.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// One entry for each argument, or other memory, that it wrote some to.
    pub written: Vec<Written>,
    /// Whether its inputs held such a value already.
    #[serde(flatten)]
    pub origin: Origin,
}

/// The values that a launch wrote to one argument, or to memory that pointers lead to.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Written {
    /// The name of that memory.
    pub name: String,
    /// How many there are. Each lane of a vector is one.
    pub count: u64,
    /// The place of the first, such as `bodies[17].at.x`.
    pub place: String,
    /// What that held before the launch, as text.
    pub before: String,
    /// What it held afterwards.
    pub after: String,
}

/// Where the values of a [`Hit`] came from. Nothing records which of its memory a kernel reads, so
/// this goes by what that memory held. Each list has the first such place of each argument.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "origin", rename_all = "snake_case")]
pub enum Origin {
    /// Memory that the launch left as it was, or a by-value argument, holds such a value.
    Inputs {
        /// Where.
        held_at: Vec<String>,
    },
    /// Only memory that the launch changed held one, and it may not read that.
    Outputs {
        /// Where.
        held_at: Vec<String>,
    },
    /// No input of known type holds one.
    Here {
        /// Where the inputs hold infinities, from which arithmetic makes NaNs. It is empty unless
        /// NaNs are looked for.
        infinite_at: Vec<String>,
        /// The names of the inputs that could not be looked at.
        unwatched: Vec<String>,
    },
}

/// Memory that a launch changed, and that may or may not hold floats.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Unwatched {
    /// Its place, for which a type can be stated.
    pub name: String,
}
