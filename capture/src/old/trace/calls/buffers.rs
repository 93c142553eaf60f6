//! Memory: zeroing new buffers, and dumping or replacing a launch's arguments just before it runs.

use super::row::Ownership;
use super::transfer::Memory;
use super::{Traced, commands, objects, queues};
use crate::lock;
use crate::old::capture::snapshot::{carry, deferred};
use crate::old::entry::Handle;
use crate::old::entry::call::{Call, slice};
use crate::old::entry::driver::About;
use crate::old::entry::kind::{Kind, Register};
use crate::old::objects::Table;
use crate::old::trace::Tracer;
use clreplay_format::select::Selection;
use clreplay_wire::old_trace::Record;
use clreplay_wire::old_trace::dump::{argument_file, launch_folder, receipt_path};
use clreplay_wire::settings::Settings;
use opencl_sys::*;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

static MEMS: Table<()> = Table::new();

/// It counts the launches that it is shown, so a copy is kept for one that the driver refuses.
trait Filter: FnMut(u32, Option<u64>, u64, &str, &str) -> bool + Send {
    fn copy(&self) -> Box<dyn Filter>;
}

impl<F: FnMut(u32, Option<u64>, u64, &str, &str) -> bool + Send + Clone + 'static> Filter for F {
    fn copy(&self) -> Box<dyn Filter> {
        Box::new(self.clone())
    }
}

#[derive(Default)]
pub struct State {
    /// For each kernel, the arguments that were set to a memory object or an address.
    arguments: Mutex<BTreeMap<Handle, BTreeMap<u64, u64>>>,
    /// SVM and USM, by address.
    allocations: Mutex<BTreeMap<u64, Memory>>,
    filter: Mutex<Option<Box<dyn Filter>>>,
}

pub fn create(traced: &Traced, call: &Call) {
    let places = ["flags", "size", "host_ptr"].map(|name| call.place_of(name));
    let ([Some(flags), Some(size), Some(host)], true) = (places, traced.tracer.config.zero_buffers)
    else {
        return traced.forward(call);
    };
    if call.words[host] != 0
        || call.words[flags] & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR) != 0
    {
        return traced.forward(call);
    }
    // SAFETY: the zeros are as long as the buffer, and are freed only once the driver has copied them.
    unsafe {
        let zeros = libc::calloc(call.words[size] as usize, 1);
        let changes = [
            (flags, call.words[flags] | CL_MEM_COPY_HOST_PTR),
            (host, zeros as u64),
        ];
        traced.forward_with(call, if zeros.is_null() { &[] } else { &changes });
        if zeros.is_null() && call.creates().is_some() {
            traced.tracer.problem(format_args!(
                "no memory was left to zero a buffer of {} bytes",
                call.words[size]
            ));
        }
        libc::free(zeros);
    }
}

pub fn before(traced: &Traced, call: &Call) {
    if call.entry.name == "clReleaseMemObject" {
        MEMS.release(call.handle(0));
    } else if call.entry.name.contains("Free") {
        let mut allocations = lock(&traced.tracer.state.buffers.allocations);
        objects::released(traced, call)
            .iter()
            .for_each(|address| _ = allocations.remove(address));
    }
}

/// Follows a call that succeeded.
pub fn after(traced: &Traced, call: &Call) {
    let (state, name) = (&traced.tracer.state.buffers, call.entry.name);
    if call.entry.result == Kind::Mem {
        call.creates()
            .into_iter()
            .for_each(|mem| MEMS.insert(mem, ()));
    } else if name == "clRetainMemObject" {
        MEMS.retain(call.handle(0));
    } else if traced.row.ownership == Ownership::Allocates {
        let (address, size) = (call.forward(), call.named("size").unwrap_or(0));
        lock(&state.allocations).insert(
            address,
            Memory::Addressed {
                address,
                size,
                is_usm: name.ends_with("INTEL"),
            },
        );
    } else if name.starts_with("clSetKernelArg") {
        let value = match *call.words {
            // SAFETY: the driver has just read eight bytes there, unless it is NULL.
            [_, _, 8, at] => unsafe { slice::<[u8; 8]>(at, 1) }
                .first()
                .map_or(0, |it| u64::from_ne_bytes(*it)),
            [_, _, address] => address,
            _ => 0,
        };
        lock(&state.arguments)
            .entry(call.handle(0))
            .or_default()
            .insert(call.words[1], value);
    } else if traced.row.role == super::Role::CreateKernel {
        let made = objects::made(call);
        let mut arguments = lock(&state.arguments);
        let cloned = call
            .named("source_kernel")
            .and_then(|it| arguments.get(&Handle::from_word(it)).cloned());
        arguments.extend(
            made.into_iter()
                .map(|(kernel, _)| (kernel, cloned.clone().unwrap_or_default())),
        );
    }
}

fn memory(traced: &Traced, value: u64) -> Option<Memory> {
    if MEMS.find(value).is_some() {
        return Memory::of(Handle::from_word(value));
    }
    let allocations = lock(&traced.tracer.state.buffers.allocations);
    allocations
        .range(..=value)
        .next_back()
        .filter(|(address, it)| value - **address < it.size())
        .map(|it| *it.1)
}

/// What was done to a launch's memory. It must be done before the driver is called, which may then refuse the launch.
#[derive(Default)]
pub struct Visit {
    folder: String,
    filter_before: Option<Box<dyn Filter>>,
    written: Vec<PathBuf>,
    /// With what it held.
    replaced: Vec<(Memory, Vec<u8>)>,
    problems: Vec<String>,
}

pub fn before_launch(traced: &Traced, call: &Call, launch: u64) -> Option<Visit> {
    let (tracer, queue, kernel) = (traced.tracer, call.handle(0), call.handle(1));
    let arguments = lock(&tracer.state.buffers.arguments)
        .get(&kernel)
        .cloned()?;
    let name = commands::known_name(traced, kernel).unwrap_or_default();
    let mut visit = Visit {
        folder: launch_folder(traced.join(), launch, &name),
        ..Visit::default()
    };
    let dump = visit.select(traced, kernel, &name, launch);
    let injects = tracer
        .config
        .inject
        .as_ref()
        .is_some_and(|root| Path::new(root).join(&visit.folder).is_dir());
    let file = |index| format!("{}/{}", visit.folder, argument_file(index));
    let wanted = arguments.iter().filter_map(|(&index, &value)| {
        let edited = injects
            .then(|| tracer.edited_memory(&file(index)))
            .flatten();
        (dump.is_some() || edited.is_some()).then_some(())?;
        Some(Wanted {
            index,
            file: file(index),
            memory: memory(traced, value)?,
            edited,
        })
    });
    let wanted: Vec<_> = wanted.collect();
    if dump.is_none() && wanted.is_empty() {
        return Some(visit);
    }
    if let Some(cause) = queues::why_not_wait(traced) {
        visit.problems.push(format!(
            "the memory of launch {launch} was left alone: {cause}"
        ));
        return Some(visit);
    }
    super::transfer::settle(queue, call.wait_list().map_or(&[], |list| list.1));
    deferred::catch_up();
    carry::forget();
    // All are read before any is written: arguments may share memory.
    let mut edits = Vec::new();
    for Wanted {
        index,
        file,
        memory,
        edited,
    } in wanted
    {
        let original = match memory.read(queue) {
            Ok(original) => original,
            Err(error) => {
                visit.problems.push(format!(
                    "cannot read argument {index} of launch {launch}: {error}"
                ));
                continue;
            }
        };
        let path = dump.as_ref().map(|dump| dump.join(argument_file(index)));
        visit
            .written
            .extend(path.filter(|path| tracer.save_memory(path, &original)));
        match edited {
            Some(edited) if edited == original => tracer.emit(&Record::Injected {
                file,
                changed: false,
            }),
            Some(edited) => edits.push((file, memory, edited, original)),
            None => {}
        }
    }
    dump.iter().for_each(|dump| {
        tracer.emit(&Record::Dumped {
            folder: dump.to_string_lossy().into(),
        })
    });
    for (file, memory, edited, original) in edits {
        match (edited.len() as u64 == memory.size()).then(|| memory.write(queue, &edited)) {
            Some(Ok(())) => {
                visit.replaced.push((memory, original));
                tracer.emit(&Record::Injected {
                    file,
                    changed: true,
                });
            }
            Some(Err(error)) => visit
                .problems
                .push(format!("{file} was not injected: {error}")),
            None => visit.problems.push(format!(
                "{file} was not injected: it has {} bytes, and the argument has {}",
                edited.len(),
                memory.size()
            )),
        }
    }
    Some(visit)
}

/// An argument to dump or to inject.
struct Wanted {
    index: u64,
    file: String,
    memory: Memory,
    edited: Option<Vec<u8>>,
}

impl Visit {
    /// The folder to dump to, if the launch is selected.
    fn select(
        &mut self,
        traced: &Traced,
        kernel: Handle,
        name: &str,
        launch: u64,
    ) -> Option<PathBuf> {
        let dump = traced.tracer.config.dump_buffers.as_ref()?;
        dump.enqueues
            .is_none_or(|(first, last)| (first..=last).contains(&traced.enqueue))
            .then_some(())?;
        let program = About::Kernel(kernel)
            .word(CL_KERNEL_PROGRAM)
            .unwrap_or(0)
            .to_string();
        let mut filter = lock(&traced.tracer.state.buffers.filter);
        let filter = filter.get_or_insert_with(|| {
            let selection = Settings::from_lines(&dump.selection)
                .unwrap_or_default()
                .selection;
            Box::new(Selection::filter(Box::leak(Box::new(selection))))
        });
        self.filter_before = Some((**filter).copy());
        filter(traced.join(), None, launch, name, &program)
            .then(|| Path::new(&dump.folder).join(&self.folder))
    }

    pub fn confirm(self, tracer: &Tracer) {
        self.problems
            .iter()
            .for_each(|problem| tracer.problem(problem));
    }

    /// `is_last`: no other launch has been made since.
    pub fn undo(self, tracer: &Tracer, queue: Handle, is_last: bool) {
        if let Some(filter) = self.filter_before.filter(|_| is_last) {
            *lock(&tracer.state.buffers.filter) = Some(filter);
        }
        for file in &self.written {
            let _ = fs::remove_file(file).and(fs::remove_file(receipt_path(file)));
            file.parent().map(fs::remove_dir);
        }
        for (memory, original) in &self.replaced {
            if let Err(error) = memory.write(queue, original) {
                tracer.problem(format_args!(
                    "{} was injected into a launch that was refused: {error}",
                    self.folder
                ));
            }
        }
        tracer.emit(&Record::Refused {
            folder: self.folder,
        });
    }
}
