//! Finds the type of memory from the ways in which a kernel touches it.
//!
//! There is one only if every access agrees with it. So each byte that the kernel writes has the
//! type that it was written as, and a tolerance for floats never reaches an integer.

use super::fuel::{Fuel, OutOfFuel};
use super::layout::{Content, Id, Layouts};
use super::offset::{Offset, gcd};
use super::usage::Region;
use crate::limits::{ALLOCATION_BYTES, TYPE_LEAVES};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// The most fields in a struct that is inferred, which may each have unknown bytes after them.
const MAX_FIELDS: usize = (TYPE_LEAVES as usize - 1) / 2;

/// The type of the elements of some memory.
pub(super) enum Inferred {
    /// A type of the module.
    Declared(Id),
    /// A scalar or a pointer.
    Plain(Content),
    /// A struct that the module does not declare. Nothing is known of the bytes between its fields.
    Fields {
        size: u64,
        fields: BTreeMap<u64, Content>,
    },
}

impl Inferred {
    /// Returns the scalars, pointers and unions in it.
    pub fn contents(&self, layouts: &Layouts) -> Vec<Content> {
        match self {
            Inferred::Declared(id) => layouts.pieces(*id).iter().map(|piece| piece.1).collect(),
            Inferred::Plain(content) => vec![*content],
            Inferred::Fields { fields, .. } => fields.values().copied().collect(),
        }
    }
}

type Access = (Offset, Content);

/// Returns the one type that these regions have, if there is one.
pub(super) fn infer(
    layouts: &Layouts,
    regions: &[&Region],
    fuel: &mut Fuel,
) -> Result<Option<Inferred>, OutOfFuel> {
    let accesses = regions.iter().flat_map(|region| &region.accesses);
    let accesses: Vec<Access> = accesses.copied().collect();
    let views: BTreeSet<_> = regions.iter().flat_map(|region| &region.views).collect();
    fuel.spend(accesses.len() + views.len() + regions.len())?;
    if accesses.is_empty() || regions.iter().any(|region| region.has_escaped) {
        return Ok(None);
    }

    // The accesses repeat every so many bytes. It is 0 if all are at fixed offsets.
    let period = accesses.iter().map(|(at, _)| at.stride()).fold(0, gcd);
    let as_candidate = |&&(of_type, at): &&(Id, Offset)| {
        let size = layouts.get(of_type)?.size;
        let is_element = at.places_within(size).eq([0]);
        let spans_period = period == 0 || size % period == 0;
        (is_element && spans_period && layouts.describes_memory(of_type))
            .then_some((Reverse(size), of_type))
    };
    let largest_first: BTreeSet<_> = views.iter().filter_map(as_candidate).collect();
    for &(Reverse(size), candidate) in &largest_first {
        if all_agree_with(layouts, &accesses, candidate, size, fuel)? {
            return Ok(Some(Inferred::Declared(candidate)));
        }
    }
    // Memory that is indexed as a struct holds more than the one scalar that is seen of it.
    let is_struct = !largest_first.is_empty();
    let inferred = from_accesses(layouts, &accesses, period);
    Ok(inferred.filter(|it| !(is_struct && matches!(it, Inferred::Plain(_)))))
}

/// Returns whether every access suits an array of a struct of `size` bytes.
fn all_agree_with(
    layouts: &Layouts,
    accesses: &[Access],
    candidate: Id,
    size: u64,
    fuel: &mut Fuel,
) -> Result<bool, OutOfFuel> {
    let pieces: BTreeMap<u64, Content> = layouts.pieces(candidate).into_iter().collect();
    let agrees = |place: u64, content: Content| {
        let end = place.saturating_add(layouts.size_of(content));
        // A compiler copies a small struct as one integer.
        let is_copy = match content {
            Content::Number(scalar) => !scalar.is_float(),
            Content::Bytes(_) => true,
            Content::Pointer => false,
        };
        let copies_whole_struct = is_copy && (place, end) == (0, size);
        match pieces.range(..=place).next_back() {
            _ if copies_whole_struct => true,
            Some((&start, &Content::Bytes(length))) => end <= start + length,
            Some((&start, &piece)) => (start, piece) == (place, content),
            None => false,
        }
    };

    fuel.spend(pieces.len())?;
    // All the accesses are tried, so that the fuel does not depend on their order.
    let mut all_agree = true;
    for &(at, content) in accesses {
        for place in at.places_within(size) {
            fuel.spend(1)?;
            all_agree &= agrees(place, content);
        }
    }
    Ok(all_agree)
}

/// Returns the type that the accesses make up by themselves.
fn from_accesses(layouts: &Layouts, accesses: &[Access], period: u64) -> Option<Inferred> {
    // Fixed offsets do not tell the size of a struct, so those must all be of one scalar.
    let size = match period {
        0 => accesses.iter().map(|it| layouts.size_of(it.1)).max()?,
        _ => period,
    };
    if !(1..=ALLOCATION_BYTES).contains(&size) {
        return None;
    }

    let mut fields = BTreeMap::new();
    for &(at, content) in accesses {
        let place = at.places_within(size).next()?;
        let is_unknown = matches!(content, Content::Bytes(_));
        if is_unknown || *fields.entry(place).or_insert(content) != content {
            return None;
        }
    }
    let mut end = 0;
    for (&place, &content) in &fields {
        if place < end {
            return None;
        }
        end = place + layouts.size_of(content);
    }
    if end > size || fields.len() > MAX_FIELDS {
        return None;
    }

    let first = *fields.values().next()?;
    let is_uniform = fields.values().all(|&content| content == first);
    let has_no_gap = fields.len() as u64 * layouts.size_of(first) == size;
    Some(if is_uniform && has_no_gap {
        Inferred::Plain(first)
    } else {
        Inferred::Fields { size, fields }
    })
}
