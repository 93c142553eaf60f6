//! One launch as memory to make, arguments to set, and ranges to compare.

use super::Item;
use super::data::{Data, Numbers, Store, scalar_name};
use crate::compare::{Check, Tolerance, View};
use anyhow::{Result, bail};
use clreplay_format::element::{Element, format_name};
use clreplay_format::image::ImageShape;
use clreplay_format::launch::{Launch, Value, Work};
use clreplay_format::memory::{Access, AddressApi, Storage};
use clreplay_format::select;
use clreplay_wire::trace::dump::file_name;
use serde::Serialize;
use std::ops::Range;

#[derive(Serialize)]
pub struct Planned {
    /// An identifier that no other launch has.
    name: String,
    title: String,
    /// Empty for a build with nothing to run.
    kernel: String,
    program: usize,
    work: Work,
    finished: bool,
    pub has_addresses: bool,
    pub doubts: Vec<String>,
    memory: Vec<Memory>,
    arguments: Vec<Argument>,
    spans: Vec<Span>,
}

#[derive(Serialize)]
struct Memory {
    name: String,
    size: u64,
    access: Access,
    image: Option<Image>,
    address: Option<(String, AddressApi)>,
    /// Its size, with that of the memory that lay right after it and must still.
    room: u64,
    /// The memory that it lies right after.
    adjoins: Option<String>,
    before: Data,
    after: Option<Data>,
}

#[derive(Serialize)]
struct Image {
    #[serde(flatten)]
    shape: ImageShape,
    format: String,
}

impl From<&ImageShape> for Image {
    fn from(shape: &ImageShape) -> Image {
        Image {
            shape: shape.clone(),
            format: format_name(shape),
        }
    }
}

#[derive(Serialize)]
struct Argument {
    label: String,
    #[serde(flatten)]
    binding: Binding,
}

#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Binding {
    Bytes(Numbers),
    Local {
        size: u64,
    },
    Null,
    Whole {
        memory: String,
    },
    /// The same view as an earlier argument's.
    Again {
        argument: usize,
    },
    Part {
        memory: String,
        offset: u64,
        size: u64,
    },
    Image {
        memory: String,
        offset: u64,
        row_pitch: u64,
        image: Image,
    },
    Pointer {
        memory: String,
        offset: u64,
    },
    Sampler {
        normalized: bool,
        addressing: u32,
        filter: u32,
    },
}

/// Elements to compare, of which the first has the number `first` in its argument.
#[derive(Serialize)]
struct Span {
    memory: String,
    label: String,
    offset: u64,
    count: u64,
    first: u64,
    scalar: String,
    lanes: u8,
    stride: usize,
    /// In units in the last place, absolute and relative; -1 where one is not set.
    tolerance: Option<[f64; 3]>,
}

fn binding(launch: &Launch, index: usize, check: &Check, names: &[String]) -> Result<Binding> {
    let value = &launch.arguments[index].value;
    let earlier = launch.arguments[..index]
        .iter()
        .position(|other| other.value == *value);
    let memory = |allocation: &usize| names[*allocation].clone();
    Ok(match value {
        Value::Bytes { bytes } => Binding::Bytes(Numbers::new(bytes, check.element)),
        &Value::Local { size } => Binding::Local { size },
        Value::Null => Binding::Null,
        Value::Buffer {
            allocation,
            offset,
            size,
        } => match (&launch.allocations[*allocation], earlier) {
            (whole, _) if whole.size == *size && whole.storage == Storage::Buffer => {
                Binding::Whole {
                    memory: memory(allocation),
                }
            }
            (_, Some(argument)) => Binding::Again { argument },
            (_, None) => Binding::Part {
                memory: memory(allocation),
                offset: *offset,
                size: *size,
            },
        },
        Value::Image {
            allocation,
            offset,
            row_pitch,
            shape,
        } => match (&launch.allocations[*allocation].storage, earlier) {
            (Storage::Image { shape: own }, _) if own == shape => Binding::Whole {
                memory: memory(allocation),
            },
            (_, Some(argument)) => Binding::Again { argument },
            (_, None) => Binding::Image {
                memory: memory(allocation),
                offset: *offset,
                row_pitch: *row_pitch,
                image: shape.into(),
            },
        },
        Value::Pointer { allocation, offset } => Binding::Pointer {
            memory: memory(allocation),
            offset: *offset,
        },
        &Value::Sampler {
            normalized,
            addressing,
            filter,
        } => Binding::Sampler {
            normalized,
            addressing,
            filter,
        },
        Value::Missing => bail!("argument {index} was not recorded"),
    })
}

/// The parts of `whole` that none of `holes` covers.
fn without(whole: Range<u64>, holes: &[Range<u64>]) -> Vec<Range<u64>> {
    let (mut holes, mut parts, mut at) = (holes.to_vec(), Vec::new(), whole.start);
    holes.sort_by_key(|hole| hole.start);
    for hole in holes
        .into_iter()
        .chain(std::iter::once(whole.end..whole.end))
    {
        parts.extend(Some(at..hole.start.min(whole.end)).filter(|part| !part.is_empty()));
        at = at.max(hole.end);
    }
    parts
}

/// Each argument by its type, and then every byte that those leave out.
fn spans(Item { launch, checks, .. }: &Item, names: &[String]) -> Vec<Span> {
    let (mut spans, mut covered) = (Vec::new(), vec![Vec::new(); names.len()]);
    let mut add = |allocation: usize, label: &str, check: &Check, offset, elements: Range<u64>| {
        let (element, Tolerance { ulp, abs, rel }) =
            (check.element.unwrap_or(Element::BYTE), check.tolerance);
        let tolerance = [ulp.map(|ulp| ulp as f64), abs, rel];
        spans.push(Span {
            memory: names[allocation].clone(),
            label: label.into(),
            offset,
            count: elements.end - elements.start,
            first: elements.start,
            scalar: scalar_name(element.scalar),
            lanes: element.lanes,
            stride: element.size(),
            tolerance: (element.scalar.is_float() && tolerance != [None; 3])
                .then(|| tolerance.map(|it| it.unwrap_or(-1.0))),
        });
    };
    let views = View::of_arguments(launch);
    let is_pointer = |view: &&View| {
        view.argument
            .is_some_and(|at| matches!(launch.arguments[at].value, Value::Pointer { .. }))
    };
    for (view, (label, check)) in views
        .iter()
        .filter_map(|view| Some((view, &checks[view.argument?])))
    {
        // In a pool, the next pointer's memory has that pointer's type.
        let later = views
            .iter()
            .filter(is_pointer)
            .filter(|it| it.allocation == view.allocation && it.offset > view.offset);
        let length = later
            .filter(|_| is_pointer(&view))
            .map(|it| it.offset - view.offset)
            .min()
            .unwrap_or(view.row_bytes);
        let size = check.element.unwrap_or(Element::BYTE).size() as u64;
        // Padded rows take a line each, so they are told apart only where bytes alone would judge otherwise.
        if view.rows > 1 && check.tolerance == Tolerance::default() && check.ignore.is_empty() {
            continue;
        }
        let ignored: Vec<_> = check
            .ignore
            .iter()
            .flat_map(select::Numbers::ranges)
            .collect();
        for (row, range) in (0..).zip(view.ranges()) {
            let (first, count) = (row * (length / size), length / size);
            covered[view.allocation].push(range.start..range.start + count * size);
            for part in without(first..first + count, &ignored) {
                add(
                    view.allocation,
                    label,
                    check,
                    range.start + (part.start - first) * size,
                    part,
                );
            }
        }
    }
    for (index, allocation) in launch.allocations.iter().enumerate() {
        for rest in without(0..allocation.size, &covered[index]) {
            add(
                index,
                &format!("bytes of {}", names[index]),
                &Check::default(),
                rest.start,
                rest,
            );
        }
    }
    spans
}

/// Where allocations lay end to end, a pointer past one is also a pointer to the next, so they must again.
fn in_blocks(launch: &Launch, memory: Vec<Memory>) -> Vec<Memory> {
    let mut placed: Vec<_> = launch
        .allocations
        .iter()
        .map(|it| it.storage.address())
        .zip(memory)
        .collect();
    placed.sort_by_key(|(address, _)| *address);
    let api = |memory: &Memory| {
        memory
            .address
            .as_ref()
            .map(|it| it.1)
            .filter(|&api| api != AddressApi::DeviceAddress)
    };
    for at in (1..placed.len()).rev() {
        if let [.., (Some(start), first), (Some(next), second)] = &mut placed[..=at]
            && *start + first.size == *next
            && api(first).is_some_and(|own| Some(own) == api(second))
        {
            first.room += second.room;
            second.adjoins = Some(first.name.clone());
        }
    }
    placed.into_iter().map(|(_, memory)| memory).collect()
}

pub fn plan(item: &Item, program: usize, store: &mut Store) -> Result<Planned> {
    let (Item { launch, checks, .. }, name) =
        (item, item.launch.id().to_string().replace(' ', "_"));
    let mut memory = Vec::new();
    for (index, allocation) in launch.allocations.iter().enumerate() {
        let mut views = launch
            .arguments
            .iter()
            .map(|argument| argument.value.view(&launch.allocations));
        let user = views
            .position(|view| view.is_some_and(|view| view.0 == index))
            .map(|at| &checks[at]);
        // The number keeps it from being a keyword, or another's name.
        let own = format!(
            "m{index}{}",
            user.map_or(String::new(), |it| format!(
                "_{}",
                file_name(&it.0).replace('-', "_")
            ))
        );
        let mut side = |side: &str, contents| {
            store.add(
                format!("{name}_{own}_{side}"),
                allocation,
                contents,
                user.and_then(|it| it.1.element),
            )
        };
        let (image, address) = match &allocation.storage {
            Storage::Buffer => (None, None),
            Storage::Image { shape } => (Some(shape.into()), None),
            Storage::Addressed { address, api } => (None, Some((format!("{address:#x}"), *api))),
        };
        memory.push(Memory {
            before: side("before", &allocation.before)?,
            after: allocation
                .after
                .as_ref()
                .map(|after| side("after", after))
                .transpose()?,
            name: own,
            size: allocation.size,
            room: allocation.size,
            adjoins: None,
            access: allocation.access,
            image,
            address,
        });
    }
    let names: Vec<_> = memory.iter().map(|memory| memory.name.clone()).collect();
    let memory = in_blocks(launch, memory);
    let argument = |(index, (label, check)): (usize, &(String, Check))| {
        Ok(Argument {
            label: label.clone(),
            binding: binding(launch, index, check, &names)?,
        })
    };
    let finished = launch.finished && !launch.id().build;
    Ok(Planned {
        title: launch.id().to_string(),
        name,
        kernel: launch.kernel.clone(),
        program,
        work: launch.work.clone(),
        finished,
        has_addresses: memory.iter().any(|memory| memory.address.is_some()),
        doubts: launch.doubts.iter().map(ToString::to_string).collect(),
        arguments: checks
            .iter()
            .enumerate()
            .map(argument)
            .collect::<Result<_>>()?,
        spans: if finished {
            spans(item, &names)
        } else {
            Vec::new()
        },
        memory,
    })
}
