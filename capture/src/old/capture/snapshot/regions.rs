//! The memory that a launch can reach, as the allocations that the bundle will hold.
//!
//! Views that overlap become one allocation. Parts of a parent buffer that no argument covers are left out: they may
//! be large, mapped, or in use by other commands.

use crate::old::entry::Handle;
use crate::old::entry::driver;
use crate::old::entry::transfer::{Landing, Origin, Queue};
use crate::old::objects::memory::{Form, MEMS, Mem};
use crate::old::objects::shared::{self, Shared};
use clreplay_format::image::ImageKind;
use clreplay_format::launch::Value;
use clreplay_format::memory::{Access, AddressApi, AddressMap, Allocation, Contents, Storage};
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

/// The part `range` of a region is read from `origin`, whose byte 0 lies at `base` in the region.
#[derive(Clone, PartialEq)]
pub struct Piece {
    range: Range<u64>,
    base: u64,
    pub origin: Origin,
}

pub struct Region {
    pub storage: Storage,
    access: Access,
    pub size: u64,
    pub pieces: Vec<Piece>,
    /// Whether it can change without a call that we see.
    exposed: bool,
}

impl Region {
    fn whole(storage: Storage, access: Access, size: u64, origin: Origin, exposed: bool) -> Region {
        Region {
            storage,
            access,
            size,
            pieces: vec![Piece {
                range: 0..size,
                base: 0,
                origin,
            }],
            exposed,
        }
    }

    /// Starts to read a widened range to `at`.
    pub fn read(
        &self,
        range: Range<u64>,
        landing: &mut Landing,
        at: usize,
        queue: Queue,
        after: &[Handle],
    ) -> driver::Result<()> {
        for piece in &self.pieces {
            let (start, end) = (
                piece.range.start.max(range.start),
                piece.range.end.min(range.end),
            );
            if start < end {
                let at = at + (start - range.start) as usize;
                landing.read(
                    queue,
                    &piece.origin,
                    start - piece.base..end - piece.base,
                    at,
                    after,
                )?;
            }
        }
        Ok(())
    }
}

/// A buffer argument, placed in its root buffer, or (with no root) in the host's address space.
struct Span {
    root: Option<Handle>,
    range: Range<u64>,
    origin: Origin,
    access: Access,
    exposed: bool,
    argument: usize,
}

#[derive(Default)]
pub struct Regions {
    pub list: Vec<Region>,
    spans: Vec<Span>,
    /// The context's addressed allocations, which `addresses` tags by position. Holding them holds off their free.
    shared: Vec<Arc<Shared>>,
    pub addresses: AddressMap,
    /// The region of each of `shared` that has one.
    reached: HashMap<usize, usize>,
}

impl Regions {
    pub fn new(context: Handle) -> Regions {
        let shared = shared::of_context(context);
        let addresses = AddressMap::new(
            shared
                .iter()
                .enumerate()
                .map(|(tag, it)| (it.address, it.size, tag)),
        );
        Regions {
            shared,
            addresses,
            ..Regions::default()
        }
    }

    pub fn bytes(&self) -> u64 {
        self.list.iter().map(|region| region.size).sum()
    }

    /// Whether only OpenCL calls can change it, and it leads nowhere else.
    pub fn is_private(&self) -> bool {
        self.shared.is_empty() && !self.list.iter().any(|region| region.exposed)
    }

    pub fn has_atomics(&self) -> bool {
        self.reached
            .keys()
            .any(|&tag| self.shared[tag].api == AddressApi::SvmAtomics)
    }

    /// The region of an addressed allocation, which is added if it is new.
    pub fn reach(&mut self, tag: usize) -> usize {
        *self.reached.entry(tag).or_insert_with(|| {
            let Shared {
                address,
                size,
                api,
                buffer,
                ..
            } = *self.shared[tag];
            let hidden = |mem| {
                MEMS.get(mem)
                    .is_some_and(|mem| mem.layout().is_ok_and(|layout| layout.hidden))
            };
            let origin = match (buffer, api) {
                (Some(mem), _) => Origin::Buffer {
                    mem,
                    hidden: hidden(mem),
                },
                (None, AddressApi::UsmHost | AddressApi::UsmDevice | AddressApi::UsmShared) => {
                    Origin::Usm { address }
                }
                (None, _) => Origin::Svm { address },
            };
            self.list.push(Region::whole(
                Storage::Addressed { address, api },
                Access::ReadWrite,
                size,
                origin,
                true,
            ));
            self.list.len() - 1
        })
    }

    /// Adds every addressed allocation, for when memory cannot be scanned in time.
    pub fn reach_all(&mut self) {
        (0..self.shared.len()).for_each(|tag| _ = self.reach(tag));
    }

    /// Adds a memory argument. Where it lies in a plain buffer, `merge` fills in its place.
    pub fn view(&mut self, argument: usize, mem: &Mem) -> Result<Value, String> {
        let layout = mem.layout()?;
        // Some drivers name an object of their own as the parent, or disown one that the application has released.
        let parent = layout.parent.and_then(|parent| MEMS.get(parent));
        let parent =
            parent.filter(|parent| matches!(layout.form, Form::Buffer { .. }) || parent.answers());
        match (&layout.form, parent) {
            (&Form::Buffer { offset, size }, parent) => {
                let root = layout.parent.unwrap_or(mem.handle);
                // A released parent need not answer questions, so the view's own answers are used.
                let addressed = match layout.host_address {
                    Some(address) => self
                        .addresses
                        .find(address)
                        .filter(|&(tag, at)| at + size <= self.shared[tag].size),
                    None => None,
                };
                let with_address = self
                    .shared
                    .iter()
                    .position(|it| it.buffer == Some(root))
                    .map(|tag| (tag, offset));
                if let Some((tag, offset)) = with_address.or(addressed) {
                    return Ok(Value::Buffer {
                        allocation: self.reach(tag),
                        offset,
                        size,
                    });
                }
                let start = layout.host_address.unwrap_or(offset);
                self.spans.push(Span {
                    root: layout.host_address.is_none().then_some(root),
                    range: start..start + size,
                    origin: Origin::Buffer {
                        mem: mem.handle,
                        hidden: layout.hidden,
                    },
                    access: layout.access,
                    exposed: mem.is_exposed()
                        || parent.is_some_and(|parent| parent.is_exposed())
                        || layout.host_address.is_some(),
                    argument,
                });
                Ok(Value::Buffer {
                    allocation: 0,
                    offset: 0,
                    size,
                })
            }
            (Form::Image { shape, row_pitch }, Some(parent)) => {
                let (allocation, offset, row_pitch) =
                    match self.view(argument, &parent)? {
                        Value::Image {
                            allocation,
                            offset,
                            row_pitch,
                            shape: own,
                        } if own.bytes() == shape.bytes() => (allocation, offset, row_pitch),
                        Value::Buffer {
                            allocation, offset, ..
                        } if shape.kind == ImageKind::D1Buffer => {
                            (allocation, offset, shape.row_bytes())
                        }
                        Value::Buffer {
                            allocation, offset, ..
                        } if shape.kind == ImageKind::D2 => (allocation, offset, *row_pitch),
                        _ => return Err(
                            "is an image that shares memory in a way that only an extension allows"
                                .into(),
                        ),
                    };
                Ok(Value::Image {
                    allocation,
                    offset,
                    row_pitch,
                    shape: shape.clone(),
                })
            }
            (Form::Image { shape, .. }, None) => {
                let origin = Origin::Image {
                    mem: mem.handle,
                    hidden: layout.hidden,
                    shape: shape.clone(),
                };
                let allocation = self
                    .list
                    .iter()
                    .position(|region| region.pieces[0].origin == origin)
                    .unwrap_or_else(|| {
                        let exposed = mem.is_exposed()
                            || layout.host_address.is_some()
                            || layout.parent.is_some();
                        let storage = if shape.kind == ImageKind::D1Buffer {
                            Storage::Buffer
                        } else {
                            Storage::Image {
                                shape: shape.clone(),
                            }
                        };
                        self.list.push(Region::whole(
                            storage,
                            layout.access,
                            shape.bytes(),
                            origin,
                            exposed,
                        ));
                        self.list.len() - 1
                    });
                Ok(Value::Image {
                    allocation,
                    offset: 0,
                    row_pitch: shape.row_bytes(),
                    shape: shape.clone(),
                })
            }
        }
    }

    /// Joins overlapping buffers into regions, and tells each of their arguments where it lies.
    pub fn merge(&mut self, values: &mut [Value]) {
        let mut spans = std::mem::take(&mut self.spans);
        spans.sort_by_key(|span| {
            (
                span.root,
                span.range.start,
                std::cmp::Reverse(span.range.end),
            )
        });
        let mut groups: Vec<(u64, Vec<Span>)> = Vec::new();
        for span in spans {
            match groups.last_mut() {
                Some((end, group)) if group[0].root == span.root && span.range.start < *end => {
                    *end = span.range.end.max(*end);
                    group.push(span);
                }
                _ => groups.push((span.range.end, vec![span])),
            }
        }
        // Handles differ from run to run, and the order of allocations should not.
        groups.sort_by_key(|(_, group)| group.iter().map(|span| span.argument).min());
        for (_, group) in groups {
            let (start, access) = (group[0].range.start, group[0].access);
            let mut region = Region {
                storage: Storage::Buffer,
                access,
                size: 0,
                pieces: Vec::new(),
                exposed: false,
            };
            for span in group {
                let (base, end) = (span.range.start - start, span.range.end - start);
                if end > region.size {
                    region.pieces.push(Piece {
                        range: region.size..end,
                        base,
                        origin: span.origin,
                    });
                    region.size = end;
                }
                region.exposed |= span.exposed;
                region.access = if span.access == region.access {
                    span.access
                } else {
                    Access::ReadWrite
                };
                if let Value::Buffer {
                    allocation, offset, ..
                }
                | Value::Image {
                    allocation, offset, ..
                } = &mut values[span.argument]
                {
                    (*allocation, *offset) = (self.list.len(), base);
                }
            }
            self.list.push(region);
        }
    }

    pub fn overlaps(&self, other: &Regions) -> bool {
        let origins = |regions: &Regions| -> Vec<Origin> {
            regions
                .list
                .iter()
                .take(64)
                .map(|it| it.pieces[0].origin.clone())
                .collect()
        };
        let theirs = origins(other);
        origins(self).iter().any(|origin| theirs.contains(origin))
    }

    /// The regions at `indices`, with their contents.
    pub fn allocations(
        &self,
        indices: impl Iterator<Item = usize>,
        before: Vec<Contents>,
    ) -> Vec<Allocation> {
        let allocation = |(
            Region {
                storage,
                access,
                size,
                ..
            },
            before,
        ): (&Region, Contents)| Allocation {
            storage: storage.clone(),
            access: *access,
            size: *size,
            before,
            after: None,
        };
        before
            .into_iter()
            .zip(indices)
            .map(|(before, index)| allocation((&self.list[index], before)))
            .collect()
    }
}
