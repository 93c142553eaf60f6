//! Finds the type of memory from the ways in which a kernel touches it.
//!
//! There is one only if every access agrees with it. So each byte that the kernel writes has the
//! type that it was written as, and a tolerance for floats never reaches an integer.

use super::fuel::{Fuel, OutOfFuel};
use super::layout::{Content, Id, Layouts, Shape};
use super::module::Module;
use super::offset::{Offset, gcd};
use super::usage::Region;
use crate::limits::{ALLOCATION_BYTES, TYPE_LEAVES};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// The most fields in a struct that is inferred, which may each have unknown bytes after them.
const MAX_FIELDS: usize = (TYPE_LEAVES as usize - 1) / 2;

/// The type of the elements of some memory.
pub(super) enum Pointee {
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

impl Pointee {
    fn has_float(&self, layouts: &Layouts) -> bool {
        let is_float = |it: &Content| matches!(it, Content::Number(scalar) if scalar.is_float());
        match self {
            Pointee::Declared(id) => layouts.pieces(*id).iter().any(|(_, it)| is_float(it)),
            Pointee::Plain(content) => is_float(content),
            Pointee::Fields { fields, .. } => fields.values().any(is_float),
        }
    }
}

type Access = (Offset, Content);

/// Returns the type of the regions behind a pointer, which may be declared to lead to some type.
pub(super) fn pointee(
    module: &Module,
    declared: Option<Id>,
    regions: &[&Region],
    fuel: &mut Fuel,
) -> Result<Option<Pointee>, OutOfFuel> {
    let layouts = &module.layouts;
    let accesses = regions.iter().flat_map(|region| &region.accesses);
    let accesses: Vec<Access> = accesses.copied().collect();
    fuel.spend(accesses.len() + regions.len())?;
    let Some(declared) = declared.filter(|&it| layouts.describes_memory(it)) else {
        return infer(layouts, regions, &accesses, fuel);
    };

    // C++ reaches SPIR-V with pointers that have no types, and each is declared by its first use.
    // That is an integer where a float is exchanged atomically, and a number where the first member
    // of a struct is read.
    if !module.is_cpp || !Candidate::new(layouts, declared, fuel)?.is_refuted_by(&accesses, fuel)? {
        return Ok(Some(Pointee::Declared(declared)));
    }
    // Integers alone tell nothing here, since they may be copies of what was declared.
    let inferred = infer(layouts, regions, &accesses, fuel)?;
    Ok(inferred.filter(|it| it.has_float(layouts)))
}

/// Returns the one type that all the accesses to some regions agree with, if there is one.
fn infer(
    layouts: &Layouts,
    regions: &[&Region],
    accesses: &[Access],
    fuel: &mut Fuel,
) -> Result<Option<Pointee>, OutOfFuel> {
    let views: BTreeSet<_> = regions.iter().flat_map(|region| &region.views).collect();
    fuel.spend(views.len())?;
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
    for &(_, candidate) in &largest_first {
        if Candidate::new(layouts, candidate, fuel)?.is_proved_by(accesses, fuel)? {
            return Ok(Some(Pointee::Declared(candidate)));
        }
    }
    // Memory that is indexed as a struct holds more than the one scalar that is seen of it.
    let is_struct = !largest_first.is_empty();
    let inferred = from_accesses(layouts, accesses, period);
    Ok(inferred.filter(|it| !(is_struct && matches!(it, Pointee::Plain(_)))))
}

/// A type of the module that accesses are held against, as the element of an array.
struct Candidate<'a> {
    layouts: &'a Layouts,
    size: u64,
    is_struct: bool,
    pieces: BTreeMap<u64, Content>,
}

impl<'a> Candidate<'a> {
    /// Takes apart a type that has a layout.
    fn new(layouts: &'a Layouts, id: Id, fuel: &mut Fuel) -> Result<Self, OutOfFuel> {
        let layout = layouts.get(id).expect("it has a layout");
        let pieces = layouts.pieces(id);
        fuel.spend(pieces.len())?;
        Ok(Candidate {
            layouts,
            size: layout.size,
            is_struct: matches!(layout.shape, Shape::Struct { .. }),
            pieces: pieces.into_iter().collect(),
        })
    }

    /// Returns whether each access agrees with it, wherever in an element that may lie.
    fn is_proved_by(&self, accesses: &[Access], fuel: &mut Fuel) -> Result<bool, OutOfFuel> {
        self.pay_for(accesses, fuel)?;
        let agrees = |&(at, content): &Access| {
            at.places_within(self.size)
                .all(|place| self.has(place, content))
        };
        Ok(accesses.iter().all(agrees))
    }

    /// Returns whether some access disagrees with it, wherever in an element that may lie. A copy
    /// of bytes disagrees with nothing.
    fn is_refuted_by(&self, accesses: &[Access], fuel: &mut Fuel) -> Result<bool, OutOfFuel> {
        self.pay_for(accesses, fuel)?;
        let may_agree = |&(at, content): &Access| {
            matches!(content, Content::Bytes(_))
                || at
                    .places_within(self.size)
                    .any(|place| self.has(place, content))
        };
        Ok(!accesses.iter().all(may_agree))
    }

    /// Spends the fuel for trying each place of each access.
    fn pay_for(&self, accesses: &[Access], fuel: &mut Fuel) -> Result<(), OutOfFuel> {
        for (at, _) in accesses {
            let places = self.size / gcd(at.stride(), self.size);
            fuel.spend(places.try_into().unwrap_or(usize::MAX))?;
        }
        Ok(())
    }

    /// Returns whether the bytes at a place in it can be taken for this.
    fn has(&self, place: u64, content: Content) -> bool {
        let end = place.saturating_add(self.layouts.size_of(content));
        // A compiler copies a small struct as one integer.
        let is_copy = match content {
            Content::Number(scalar) => self.is_struct && !scalar.is_float(),
            Content::Bytes(_) => true,
            Content::Pointer => false,
        };
        match self.pieces.range(..=place).next_back() {
            _ if is_copy && (place, end) == (0, self.size) => true,
            Some((&start, &Content::Bytes(length))) => end <= start + length,
            Some((&start, &piece)) => (start, piece) == (place, content),
            None => false,
        }
    }
}

/// Returns the type that the accesses make up by themselves.
fn from_accesses(layouts: &Layouts, accesses: &[Access], period: u64) -> Option<Pointee> {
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
        Pointee::Plain(first)
    } else {
        Pointee::Fields { size, fields }
    })
}
