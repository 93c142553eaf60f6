//! Cuts the occurrences of one leaf into pieces, so that each rule holds for all of one or none.

use super::lattice::{Lattice, Split};
use super::padding;
use crate::places::{Hop, Part};
use crate::rules::{Clause, Effect, Tolerance};
use clreplay_format::types::{Leaf, LeafKind, Repeat, Step};

/// Values that the rules treat alike.
#[derive(Clone)]
pub(super) struct Piece {
    /// Their positions. The first repeat is over the part's elements, and the leaf's own follow.
    pub values: Lattice,
    pub tolerance: Tolerance,
    pub is_ignored: bool,
}

/// Returns the pieces of a leaf in all the elements of a part.
pub(super) fn of(part: &Part, leaf: &Leaf, clauses: &[Clause]) -> Vec<Piece> {
    let elements = Repeat {
        count: part.elements(),
        stride: part.element_size(),
    };
    let mut all = Lattice {
        offset: part.view.offset + leaf.offset,
        repeats: [elements].into_iter().chain(leaf.repeats()).collect(),
        size: padding::value_size(leaf),
    };
    if leaf.kind == LeafKind::Opaque {
        all = all.into_bytes();
    }

    let mut pieces = vec![Piece {
        values: all.clone(),
        tolerance: Tolerance::default(),
        is_ignored: false,
    }];
    let is_about_leaf =
        |it: &&Clause| it.path.len() <= leaf.path.len() && agree(&it.path, &leaf.path);
    for clause in clauses.iter().filter(is_about_leaf) {
        let earlier = std::mem::take(&mut pieces);
        for piece in earlier {
            let Split { inside, outside } = split(piece.values.clone(), &all, clause);
            let changed = piece.under(clause.effect);
            pieces.extend(inside.into_iter().map(|it| changed.with_values(it)));
            pieces.extend(outside.into_iter().map(|it| piece.with_values(it)));
        }
    }
    pieces.sort_by_key(|piece| piece.values.offset);
    pieces
}

/// Returns whether two paths take the same steps, as far as both go.
pub(super) fn agree(hops: &[Hop], steps: &[Step]) -> bool {
    hops.iter().zip(steps).all(|pair| match pair {
        (Hop::Member { name, .. }, Step::Member(member)) => name == member,
        (Hop::Elements { .. }, Step::Each(_)) => true,
        _ => false,
    })
}

impl Piece {
    fn under(&self, effect: Effect) -> Piece {
        let mut piece = self.clone();
        match effect {
            Effect::Tolerate(later) => piece.tolerance = piece.tolerance.overridden_by(later),
            Effect::Ignore(is_ignored) => piece.is_ignored = is_ignored,
        }
        piece
    }

    fn with_values(&self, values: Lattice) -> Piece {
        Piece { values, ..*self }
    }
}

/// Splits some of `all` the values of a leaf by whether a clause is about them.
fn split(values: Lattice, all: &Lattice, clause: &Clause) -> Split {
    let mut split = Split::default();
    match &clause.positions {
        Some(positions) => values.split_by_bytes(positions, &mut split),
        None => split.inside.push(values),
    }
    let arrays = clause.path.iter().filter_map(|hop| match hop {
        Hop::Elements { indices, .. } => Some(indices),
        Hop::Member { .. } => None,
    });
    for (array, wanted) in (1..).zip(arrays) {
        for values in std::mem::take(&mut split.inside) {
            let first = first_index(&values, all, array);
            values.split_by_index(array, first, wanted, &mut split);
        }
    }
    split
}

/// Returns the index that the first of some values has in one of the arrays that all lie in.
fn first_index(values: &Lattice, all: &Lattice, array: usize) -> u64 {
    let outer = all.repeats[..array].iter();
    let within = outer.fold(values.offset - all.offset, |rest, it| rest % it.stride);
    within / all.repeats[array].stride
}
