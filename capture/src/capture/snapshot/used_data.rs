//! Which of the host's data a launch may keep with its commands.
//!
//! A bundle is passed on to others, so it must hold no byte that was meant for memory which its
//! launches cannot reach.

use crate::capture::command_log::Noted;
use clreplay_format::commands::{Change, Extent};

/// Drops the data of each command that does not lie wholly in the launch's memory, or in what a
/// later command copies there. `reached` has a run of bytes for each of the launch's allocations.
pub fn drop_unused(commands: &mut [Noted], mut reached: Vec<Extent>) {
    if commands.iter().all(|noted| noted.data.is_none()) {
        return;
    }
    for Noted { command, data } in commands.iter_mut().rev() {
        let target = &command.target;
        let is_reached = || reached.iter().any(|run| lies_in(target, run));
        match &command.change {
            // The bytes between the rows of a rectangle are not copied.
            Change::Copy { source } if source.strides.is_empty() && is_reached() => {
                reached.push(source.clone());
            }
            _ if data.is_some() && !is_reached() => *data = None,
            _ => {}
        }
    }
}

fn lies_in(extent: &Extent, run: &Extent) -> bool {
    let (inner, outer) = (extent.span(), run.span());
    extent.object == run.object && outer.start <= inner.start && inner.end <= outer.end
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::ops::Range;

    const LAUNCHES_OBJECT: u64 = 1;
    const OTHER_OBJECT: u64 = 2;

    fn write(object: u64, bytes: Range<u64>) -> Noted {
        let target = Extent::run(object, bytes);
        Noted {
            data: Some(vec![7; target.size as usize]),
            ..Noted::new("write", target, Change::Write { data: None })
        }
    }

    /// Returns a copy of the other object's first 8 bytes into the launch's memory.
    fn copy() -> Noted {
        let source = Extent::run(OTHER_OBJECT, 0..8);
        let target = Extent::run(LAUNCHES_OBJECT, 16..24);
        Noted::new("copy", target, Change::Copy { source })
    }

    /// Returns which commands keep data, before a launch that reaches bytes 16 to 31 of its object.
    fn keep_data<const N: usize>(mut commands: [Noted; N]) -> [bool; N] {
        drop_unused(&mut commands, vec![Extent::run(LAUNCHES_OBJECT, 16..32)]);
        commands.map(|noted| noted.data.is_some())
    }

    #[test]
    fn a_write_must_lie_wholly_in_the_launchs_part_of_an_object() {
        let writes = [16..32, 15..20, 30..33, 0..8].map(|bytes| write(LAUNCHES_OBJECT, bytes));
        assert_eq!(keep_data(writes), [true, false, false, false]);
        assert_eq!(keep_data([write(OTHER_OBJECT, 16..32)]), [false]);
    }

    #[test]
    fn a_write_elsewhere_counts_if_all_of_it_is_then_copied_there() {
        let staged = |bytes| write(OTHER_OBJECT, bytes);
        assert_eq!(keep_data([staged(0..8), copy()]), [true, false]);
        assert_eq!(keep_data([staged(0..9), copy()]), [false, false]);
        assert_eq!(keep_data([copy(), staged(0..8)]), [false, false]);
    }
}
