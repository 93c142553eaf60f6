//! Where the floats lie in an element of a type, and what each is called.

use crate::places::lane_name;
use crate::ranges;
use clreplay_format::element::Scalar;
use clreplay_format::types::{DataType, Kind, Leaf, LeafKind};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// A field that lies in more pieces than this in one element counts as of unknown type.
const MOST_RUNS: u64 = 1 << 22;
/// The layouts are all forgotten once there are this many.
const MOST_LAYOUTS: usize = 1024;

/// Ranges of bytes that are sorted and do not overlap.
pub(super) type Runs = Arc<[Range<u64>]>;

/// What some bytes hold, unless that is known to be no floats.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Content {
    Floats(Scalar),
    /// They may be floats or not. If they are a field, this is it.
    Unknown(Option<Leaf>),
}

/// The bytes of an element that are or may be floats.
pub(super) type Layout = Arc<[(Content, Runs)]>;

/// The layouts of the types that have been met, by the address of each one's table and its index.
/// An entry keeps its table, so that no other can get that address.
#[derive(Default)]
pub(super) struct Layouts(HashMap<(usize, usize), (DataType, Layout)>);

impl Layouts {
    pub fn of(&mut self, data_type: &DataType) -> Layout {
        if self.0.len() >= MOST_LAYOUTS {
            self.0.clear();
        }
        let (table, index) = data_type.table_and_index();
        let known = self.0.entry((Arc::as_ptr(table).addr(), index));
        let (_, layout) = known.or_insert_with(|| (data_type.clone(), lay_out(data_type)));
        layout.clone()
    }
}

fn lay_out(data_type: &DataType) -> Layout {
    let leaves = data_type.leaves();
    let mut layout = Vec::new();
    let mut floats = HashMap::<Scalar, Vec<Range<u64>>>::new();
    for leaf in &leaves {
        let float = scalar_of(leaf).filter(|scalar| scalar.is_float());
        if float.is_none() && leaf.kind != LeafKind::Opaque {
            continue;
        }
        match (float, runs_of(leaf)) {
            (Some(scalar), Some(runs)) if !may_be_other_member(leaf, &leaves) => {
                floats.entry(scalar).or_default().extend(runs);
            }
            (_, runs) => {
                let runs = runs.unwrap_or_else(|| vec![span_of(leaf)]);
                layout.push((Content::Unknown(Some(leaf.clone())), runs.into()));
            }
        }
    }
    for (scalar, runs) in floats {
        layout.push((Content::Floats(scalar), ranges::merge(runs).into()));
    }
    layout.into()
}

/// Returns the type of a leaf's values, if they are numbers.
pub(super) fn scalar_of(leaf: &Leaf) -> Option<Scalar> {
    match leaf.kind {
        LeafKind::Number(element) => Some(element.scalar),
        LeafKind::Pointer(_) | LeafKind::Opaque => None,
    }
}

/// Returns whether a union gives the bytes of a leaf another type as well.
fn may_be_other_member(leaf: &Leaf, all: &[Leaf]) -> bool {
    let is_rival = |other: &Leaf| {
        let is_of_other_type = other.is_in_union && scalar_of(other) != scalar_of(leaf);
        is_of_other_type && ranges::overlap(&span_of(leaf), &span_of(other))
    };
    leaf.is_in_union && all.iter().any(is_rival)
}

/// Returns the bytes from the start of a leaf's first occurrence to the end of its last.
fn span_of(leaf: &Leaf) -> Range<u64> {
    leaf.offset..leaf.offset_of(leaf.occurrences() - 1) + leaf.size
}

/// Returns the bytes of a leaf without the padding of a 3-vector, unless they are in too many
/// pieces.
fn runs_of(leaf: &Leaf) -> Option<Vec<Range<u64>>> {
    let size = match leaf.kind {
        LeafKind::Number(element) => element.scalar.size() as u64 * u64::from(element.lanes),
        LeafKind::Pointer(_) | LeafKind::Opaque => leaf.size,
    };
    let first = leaf.offset..leaf.offset + size;
    let mut arrays = leaf.repeats().rev();
    arrays.try_fold(vec![first], |runs, it| repeat(&runs, it.count, it.stride))
}

/// Returns `count` copies of some runs at a distance of `stride`, unless that makes too many.
pub(super) fn repeat(runs: &[Range<u64>], count: u64, stride: u64) -> Option<Vec<Range<u64>>> {
    if let Some(joined) = join(runs, count, stride) {
        return Some(vec![joined]);
    }
    if count.saturating_mul(runs.len() as u64) > MOST_RUNS {
        return None;
    }
    let shifts = (0..count).map(|index| index * stride);
    let shifted = |shift| runs.iter().map(move |it| it.start + shift..it.end + shift);
    Some(shifts.flat_map(shifted).collect())
}

/// Returns those copies as one run, if there is no gap in them.
pub(super) fn join(runs: &[Range<u64>], count: u64, stride: u64) -> Option<Range<u64>> {
    match runs {
        [run] if run.end - run.start == stride => Some(run.start..run.start + count * stride),
        _ => None,
    }
}

/// Returns what follows the name of an element to name the float at an offset in it, such as
/// `.cells[2].at.x`. It is `None` if no float lies there.
pub(super) fn path_to(data_type: &DataType, offset: u64) -> Option<String> {
    if offset >= data_type.size() {
        return None;
    }
    match data_type.kind() {
        Kind::Number(element) => {
            let lane = (offset / element.scalar.size() as u64) as u8;
            let path = match element.lanes {
                1 => String::new(),
                lanes if lane < lanes => format!(".{}", lane_name(lane, lanes)),
                _ => return None,
            };
            element.scalar.is_float().then_some(path)
        }
        Kind::Array { element, .. } => {
            let rest = path_to(&element, offset % element.size())?;
            Some(format!("[{}]{rest}", offset / element.size()))
        }
        Kind::Struct(members) | Kind::Union(members) => members.iter().find_map(|member| {
            let rest = path_to(&member.of_type, offset.checked_sub(member.offset)?)?;
            Some(format!(".{}{rest}", member.name))
        }),
        Kind::Pointer { .. } | Kind::Opaque => None,
    }
}
