//! Memory: zeroing new buffers, and dumping or replacing a launch's arguments just before it runs.

use super::row::Ownership;
use super::transfer::Memory;
use super::{Traced, commands, objects, queues};
use crate::ffi::Handle;
use crate::ffi::call::{Call, slice};
use crate::ffi::driver::About;
use crate::ffi::kind::{Kind, Register};
use crate::lock;
use crate::snapshot::{carry, deferred};
use crate::track::Table;
use clreplay_format::select::Selection;
use clreplay_format::settings::Settings;
use clreplay_format::trace::Record;
use clreplay_format::trace::dump::{argument_file, launch_folder};
use opencl_sys::*;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;

static MEMS: Table<()> = Table::new();

type Filter = Box<dyn FnMut(u32, Option<u64>, u64, &str, &str) -> bool + Send>;

#[derive(Default)]
pub struct State {
    /// For each kernel, the arguments that were set to a memory object or an address.
    arguments: Mutex<BTreeMap<Handle, BTreeMap<u64, u64>>>,
    /// SVM and USM, by address.
    allocations: Mutex<BTreeMap<u64, Memory>>,
    filter: Mutex<Option<Filter>>,
}

pub fn create(traced: &Traced, call: &Call) {
    let places = ["flags", "size", "host_ptr"].map(|name| call.place_of(name));
    let ([Some(flags), Some(size), Some(host)], true) = (places, traced.tracer.config.zero_buffers) else {
        return traced.forward(call);
    };
    if call.words[host] != 0 || call.words[flags] & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR) != 0 {
        return traced.forward(call);
    }
    // SAFETY: the zeros are as long as the buffer, and are freed only once the driver has copied them.
    unsafe {
        let zeros = libc::calloc(call.words[size] as usize, 1);
        let changes = [(flags, call.words[flags] | CL_MEM_COPY_HOST_PTR), (host, zeros as u64)];
        traced.forward_with(call, if zeros.is_null() { &[] } else { &changes });
        if zeros.is_null() && call.creates().is_some() {
            traced.tracer.problem(format_args!("no memory was left to zero a buffer of {} bytes", call.words[size]));
        }
        libc::free(zeros);
    }
}

pub fn before(traced: &Traced, call: &Call) {
    if call.entry.name == "clReleaseMemObject" {
        MEMS.release(call.handle(0));
    } else if call.entry.name.contains("Free") {
        let mut allocations = lock(&traced.tracer.state.buffers.allocations);
        objects::released(traced, call).iter().for_each(|address| _ = allocations.remove(address));
    }
}

/// Follows a call that succeeded.
pub fn after(traced: &Traced, call: &Call) {
    let (state, name) = (&traced.tracer.state.buffers, call.entry.name);
    if call.entry.result == Kind::Mem {
        call.creates().into_iter().for_each(|mem| MEMS.insert(mem, ()));
    } else if name == "clRetainMemObject" {
        MEMS.retain(call.handle(0));
    } else if traced.row.ownership == Ownership::Allocates {
        let (address, size) = (call.forward(), call.named("size").unwrap_or(0));
        lock(&state.allocations).insert(address, Memory::Addressed { address, size, is_usm: name.ends_with("INTEL") });
    } else if name.starts_with("clSetKernelArg") {
        let value = match *call.words {
            // SAFETY: the driver has just read eight bytes there, unless it is NULL.
            [_, _, 8, at] => unsafe { slice::<[u8; 8]>(at, 1) }.first().map_or(0, |it| u64::from_ne_bytes(*it)),
            [_, _, address] => address,
            _ => 0,
        };
        lock(&state.arguments).entry(call.handle(0)).or_default().insert(call.words[1], value);
    } else if traced.row.role == super::Role::CreateKernel {
        let made = objects::made(call);
        let mut arguments = lock(&state.arguments);
        let cloned = call.named("source_kernel").and_then(|it| arguments.get(&Handle::from_word(it)).cloned());
        arguments.extend(made.into_iter().map(|(kernel, _)| (kernel, cloned.clone().unwrap_or_default())));
    }
}

fn memory(traced: &Traced, value: u64) -> Option<Memory> {
    if MEMS.find(value).is_some() {
        return Memory::of(Handle::from_word(value));
    }
    let allocations = lock(&traced.tracer.state.buffers.allocations);
    allocations.range(..=value).next_back().filter(|(address, it)| value - **address < it.size()).map(|it| *it.1)
}

fn is_selected(traced: &Traced, kernel: Handle, name: &str, launch: u64) -> Option<&'static str> {
    let dump = traced.tracer.config.dump_buffers.as_ref()?;
    dump.enqueues.is_none_or(|(first, last)| (first..=last).contains(&traced.enqueue)).then_some(())?;
    let program = About::Kernel(kernel).word(CL_KERNEL_PROGRAM).unwrap_or(0).to_string();
    let mut filter = lock(&traced.tracer.state.buffers.filter);
    let filter = filter.get_or_insert_with(|| {
        let selection = Settings::from_lines(&dump.selection).unwrap_or_default().selection;
        Box::new(Selection::filter(Box::leak(Box::new(selection))))
    });
    filter(traced.join(), None, launch, name, &program).then_some(&dump.folder)
}

pub fn before_launch(traced: &Traced, call: &Call, launch: u64) {
    let (tracer, queue, kernel) = (traced.tracer, call.handle(0), call.handle(1));
    let Some(arguments) = lock(&tracer.state.buffers.arguments).get(&kernel).cloned() else { return };
    let name = commands::known_name(traced, kernel).unwrap_or_default();
    let folder = launch_folder(traced.join(), launch, &name);
    let dump = is_selected(traced, kernel, &name, launch).map(|root| Path::new(root).join(&folder));
    let injects = tracer.config.inject.as_ref().is_some_and(|root| Path::new(root).join(&folder).is_dir());
    if dump.is_none() && !injects {
        return;
    }
    if queues::has_open_user_events(traced) {
        return tracer
            .problem(format_args!("the memory of launch {launch} was left alone: a user event may hold it up"));
    }
    super::transfer::settle(queue, call.wait_list().map_or(&[], |list| list.1));
    deferred::catch_up();
    carry::forget();
    let memories: Vec<_> =
        arguments.iter().filter_map(|(&index, &value)| Some((index, memory(traced, value)?))).collect();
    // All are read before any is written: arguments may share memory, and an unedited file must not undo an edit.
    let mut edits = Vec::new();
    for (index, memory) in memories {
        let file = format!("{folder}/{}", argument_file(index));
        let edited = tracer.injection(&file);
        if dump.is_none() && edited.is_none() {
            continue;
        }
        let original = match memory.read(queue) {
            Ok(original) => original,
            Err(error) => {
                tracer.problem(format_args!("cannot read argument {index} of launch {launch}: {error}"));
                continue;
            }
        };
        dump.iter().for_each(|dump| tracer.save_original(&dump.join(argument_file(index)), &original));
        match edited {
            Some(edited) if edited == original => tracer.emit(&Record::Injected { file, changed: false }),
            Some(edited) => edits.push((file, memory, edited)),
            None => {}
        }
    }
    dump.iter().for_each(|dump| tracer.emit(&Record::Dumped { folder: dump.to_string_lossy().into() }));
    for (file, memory, edited) in edits {
        match (edited.len() as u64 == memory.size()).then(|| memory.write(queue, &edited)) {
            Some(Ok(())) => tracer.emit(&Record::Injected { file, changed: true }),
            Some(Err(error)) => tracer.problem(format_args!("{file} was not injected: {error}")),
            None => tracer.problem(format_args!(
                "{file} was not injected: it has {} bytes, and the argument has {}",
                edited.len(),
                memory.size()
            )),
        }
    }
}
