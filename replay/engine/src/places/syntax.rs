//! The text of a place: a name, perhaps an offset, and then indices and fields.

use super::error::PlaceError;
use clreplay_format::select::Numbers;
use std::fmt;
use std::str::FromStr;

/// What the name of an allocation starts with. Its index follows.
pub(super) const MEMORY: &str = "memory";
/// The characters that start a step.
const STEP_STARTS: [char; 2] = ['[', '.'];
/// The letters that a report puts before the coordinates of a pixel.
const AXES: [char; 3] = ['x', 'y', 'z'];

/// Some values of a launch, as a user names them: `out`, `bodies[3-9].mass`, `memory1+4096`.
#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    text: String,
    /// An argument's name or index, or an allocation such as `memory1`.
    pub(super) root: String,
    /// The bytes after the start of the root.
    pub(super) offset: Option<u64>,
    pub(super) steps: Vec<Step>,
}

/// One step from some values to a part of them.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    /// To a member, or to a lane of a vector.
    Field(String),
    /// To some elements, with an entry for each item between commas. `[]` has none, and takes all.
    Indices(Vec<Numbers>),
}

impl Place {
    /// Returns it as it was written.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Returns whether it can only be the name or the index of a whole argument.
    pub(crate) fn is_bare_argument(&self) -> bool {
        self.offset.is_none() && self.has_no_step() && self.allocation().is_none()
    }

    /// Returns whether it has no index and no field.
    pub(crate) fn has_no_step(&self) -> bool {
        self.steps.is_empty()
    }

    /// Returns whether it holds a position, which would name other values if memory were moved.
    pub(crate) fn has_position(&self) -> bool {
        let has_indices = |step: &Step| matches!(step, Step::Indices(items) if !items.is_empty());
        self.offset.is_some() || self.steps.iter().any(has_indices)
    }

    /// Returns whether its last step takes elements.
    pub(super) fn ends_with_indices(&self) -> bool {
        matches!(self.steps.last(), Some(Step::Indices(_)))
    }

    /// Returns the index of the allocation that its root has the form of.
    pub(super) fn allocation(&self) -> Option<usize> {
        self.root.strip_prefix(MEMORY)?.parse().ok()
    }
}

/// Returns the index of the argument that `wanted` means, among arguments with these names.
pub(crate) fn argument_named<'a>(
    wanted: &str,
    mut names: impl ExactSizeIterator<Item = &'a str>,
) -> Option<usize> {
    let count = names.len();
    // A generated kernel may call its first parameter `arg1`, so a name comes before an index.
    names.position(|name| name == wanted).or_else(|| {
        let digits = wanted.strip_prefix("arg").unwrap_or(wanted);
        digits.parse().ok().filter(|&index| index < count)
    })
}

impl FromStr for Place {
    type Err = PlaceError;

    fn from_str(text: &str) -> Result<Place, PlaceError> {
        let text = text.trim();
        let malformed = || PlaceError::Malformed(text.into());
        let (head, mut rest) = split_before_step(text);
        let (root, offset) = match head.split_once('+') {
            Some((root, digits)) => (root, Some(digits.trim().parse().map_err(|_| malformed())?)),
            None => (head, None),
        };
        if root.is_empty() {
            return Err(malformed());
        }

        let mut steps = Vec::new();
        while !rest.is_empty() {
            if let Some(after_bracket) = rest.strip_prefix('[') {
                let (list, after) = after_bracket.split_once(']').ok_or_else(malformed)?;
                steps.push(Step::Indices(parse_indices(list)?));
                rest = after;
                continue;
            }
            let (name, after) = split_before_step(rest.strip_prefix('.').ok_or_else(malformed)?);
            if name.is_empty() {
                return Err(malformed());
            }
            steps.push(Step::Field(name.into()));
            rest = after;
        }
        Ok(Place {
            text: text.into(),
            root: root.trim_end().into(),
            offset,
            steps,
        })
    }
}

fn split_before_step(text: &str) -> (&str, &str) {
    text.split_at(text.find(STEP_STARTS).unwrap_or(text.len()))
}

fn parse_indices(list: &str) -> Result<Vec<Numbers>, PlaceError> {
    if list.trim().is_empty() {
        return Ok(Vec::new());
    }
    let mut items = Vec::new();
    for (position, item) in list.split(',').map(str::trim).enumerate() {
        let without_axis = AXES.get(position).and_then(|&axis| item.strip_prefix(axis));
        items.push(without_axis.unwrap_or(item).trim().parse()?);
    }
    Ok(items)
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
