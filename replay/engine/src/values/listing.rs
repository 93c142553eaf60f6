//! The values of a place, before and after a launch, one at a time.

use super::shape::{BYTES_IN_VALUE, Shape};
use super::value::{self, Value, ValueType};
use crate::places::{Home, Item, Part, Selected};
use clreplay_format::bundle::{ChunkSource, Error, Reader};
use clreplay_format::launch::{self, Launch};
use clreplay_format::memory::AddressMap;
use std::convert::Infallible;
use std::fmt::Write;
use std::ops::Range;

/// One value, before and after a launch.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Row<'a> {
    /// Its place, such as `bodies[17].mass`.
    pub name: &'a str,
    /// The number of the element that it lies in, or of its first byte if the type is unknown.
    pub index: u64,
    /// For an image, the pixel's x, its y, and its z or layer.
    pub pixel: Option<[u64; 3]>,
    /// What it was when the kernel started.
    pub before: Value<'a>,
    /// What it was when the kernel had ended, unless that is not recorded or it is passed by value.
    pub after: Option<Value<'a>>,
}

impl Row<'_> {
    /// Returns whether the launch is known to have changed any of its bits.
    pub fn is_changed(&self) -> bool {
        self.after.is_some_and(|after| after != self.before)
    }
}

/// A reader of the values of one launch.
pub struct Listing<'a> {
    launch: &'a Launch,
    chunks: &'a dyn ChunkSource,
    addresses: AddressMap,
}

impl<'a> Listing<'a> {
    /// Makes a listing of a launch whose chunks are in `chunks`.
    pub fn new(launch: &'a Launch, chunks: &'a dyn ChunkSource) -> Listing<'a> {
        Listing {
            launch,
            chunks,
            addresses: value::addresses(launch),
        }
    }

    /// Hands each value of what a place selects to `take`, until that fails. A struct gives each of
    /// its fields, and a union each of its members. Padding gives nothing.
    pub fn each_row<E: From<Error>>(
        &self,
        selected: &Selected,
        mut take: impl FnMut(Row) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut before, mut after) = self.sources(selected.home);
        each_slot(selected, |slot| {
            let read = |bytes| Value::read(slot.of_type, bytes, &self.addresses);
            let before = before.read(slot.bytes.clone())?;
            let after = after.as_mut().map(|it| it.read(slot.bytes.clone()));
            take(Row {
                name: slot.name,
                index: slot.index,
                pixel: slot.pixel,
                before: read(before),
                after: after.transpose()?.map(read),
            })
        })
    }

    /// Hands `take` each value of a by-value argument, with what follows the argument's name in its
    /// place, such as `.mass`. An argument of unknown type has none.
    pub fn each_field(&self, argument: &Part, mut take: impl FnMut(&str, Value)) {
        let data_type = argument.data_type.as_ref();
        let data_type = data_type.filter(|_| argument.elements() == 1);
        let (Some(data_type), Some(index)) = (data_type, argument.view.argument) else {
            return;
        };
        let bytes = self.bytes_of_value(index);
        let mut read = |name: &str, of_type, range: Range<u64>| {
            let value = &bytes[range.start as usize..range.end as usize];
            take(name, Value::read(of_type, value, &self.addresses));
            Ok::<(), Infallible>(())
        };
        let Ok(()) = Shape::of(data_type).walk(&mut String::new(), 0, &mut read);
    }

    /// Returns the bytes of a home before the launch, and after it if there are any.
    fn sources(&self, home: Home) -> (Source<'a>, Option<Source<'a>>) {
        let allocation = match home {
            Home::Value(index) => return (Source::Value(self.bytes_of_value(index)), None),
            Home::Allocation(index) => &self.launch.allocations[index],
        };
        let source = |contents| Source::Memory {
            reader: Reader::new(self.chunks, allocation, contents),
            bytes: Vec::new(),
        };
        let after = allocation.after.as_ref().filter(|_| self.launch.finished);
        (source(&allocation.before), after.map(source))
    }

    fn bytes_of_value(&self, argument: usize) -> &'a [u8] {
        match &self.launch.arguments[argument].value {
            launch::Value::Bytes { bytes } => bytes,
            _ => &[],
        }
    }
}

/// Where one value lies. Its other fields are those of a [`Row`].
pub(crate) struct Slot<'a> {
    pub name: &'a str,
    pub index: u64,
    pub pixel: Option<[u64; 3]>,
    pub of_type: ValueType,
    /// Its bytes, in its allocation or its by-value argument.
    pub bytes: Range<u64>,
}

/// Hands `take` the slot of each value of what a place selects, until that fails. It reads no
/// memory.
pub(crate) fn each_slot<E>(
    selected: &Selected,
    mut take: impl FnMut(Slot) -> Result<(), E>,
) -> Result<(), E> {
    let mut list = |mut item: Item, shape: &Shape| {
        shape.walk(&mut item.name, item.offset, &mut |name, of_type, bytes| {
            take(Slot {
                name,
                index: item.index,
                pixel: item.pixel,
                of_type,
                bytes,
            })
        })
    };

    if let Some(data_type) = &selected.data_type {
        let shape = Shape::of(data_type);
        return selected.items().try_for_each(|item| list(item, &shape));
    }
    for (item, size) in groups_of_bytes(selected) {
        list(item, &Shape::Value(ValueType::Bytes, size))?;
    }
    Ok(())
}

/// One state of an allocation, or a by-value argument.
enum Source<'a> {
    Memory { reader: Reader<'a>, bytes: Vec<u8> },
    Value(&'a [u8]),
}

impl Source<'_> {
    fn read(&mut self, range: Range<u64>) -> Result<&[u8], Error> {
        match self {
            Source::Memory { reader, bytes } => {
                reader.read(range, bytes)?;
                Ok(bytes)
            }
            Source::Value(bytes) => Ok(&bytes[range.start as usize..range.end as usize]),
        }
    }
}

/// Groups selected bytes of unknown type into items such as `pool[16-31]`, each with its size. No
/// group goes past the end of an image's row.
fn groups_of_bytes(selected: &Selected) -> impl Iterator<Item = (Item, u64)> {
    let part = &selected.part;
    let mut runs: Vec<Range<u64>> = selected.elements().ranges().collect();
    runs.reverse();
    std::iter::from_fn(move || {
        let run = runs.pop()?;
        let end_of_row = (run.start + 1).next_multiple_of(part.view.row_bytes);
        let end = run.end.min(end_of_row).min(run.start + BYTES_IN_VALUE);
        if end < run.end {
            runs.push(end..run.end);
        }

        let size = end - run.start;
        let mut item = part.item(run.start);
        if size > 1 {
            item.name.clone_from(&part.name);
            let _ = write!(item.name, "[{}-{}]", item.index, item.index + size - 1);
        }
        Some((item, size))
    })
}
