//! Programs: putting edits in their place, and reporting how they were built.

use super::row::Role;
use super::{Traced, dump, objects};
use crate::lock;
use crate::old::entry::call::{Call, c_bytes, slice, store};
use crate::old::entry::driver::About;
use crate::old::entry::{Handle, building};
use crate::old::trace::bounded;
use clreplay_wire::old_trace::Record;
use clreplay_wire::old_trace::dump::*;
use opencl_sys::*;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

#[derive(Default)]
pub struct State {
    /// Each program's folder in a dump, and that of its last build. An entry lasts until its handle is used again.
    folders: Mutex<BTreeMap<Handle, (String, String)>>,
    /// Builds that went on after their call had returned.
    unfinished: Mutex<BTreeMap<Handle, PathBuf>>,
}

fn uses_folders(traced: &Traced) -> bool {
    traced.tracer.config.dump_programs.is_some() || traced.tracer.config.inject.is_some()
}

/// The file that a new program has in a dump, and its contents.
fn contents(call: &Call) -> Option<(&'static str, Vec<u8>)> {
    // SAFETY: the API requires as many strings or binaries as the counts say, each with its length or a terminator.
    unsafe {
        if let Some(strings) = call.named("strings") {
            let (count, lengths) = (call.words[1], slice::<u64>(call.words[3], call.words[1]));
            let mut text = Vec::new();
            for (index, &string) in slice::<u64>(strings, count).iter().enumerate() {
                let length = lengths
                    .get(index)
                    .filter(|&&length| length > 0 && string != 0);
                let part = length
                    .map_or_else(|| c_bytes(string), |&length| Some(slice(string, length)))?;
                text.extend(part.iter().take_while(|&&byte| byte != 0));
            }
            Some((SOURCE, text)).filter(|_| strings != 0 && count > 0)
        } else if let Some(module) = call.named("il") {
            Some((MODULE, slice(module, call.words[2]).to_vec()))
        } else {
            let first = |list| slice::<u64>(list, call.words[1]).first().copied();
            Some((
                INPUT_BINARY,
                slice(first(call.named("binaries")?)?, first(call.words[3])?).to_vec(),
            ))
        }
    }
}

pub fn create(traced: &Traced, call: &Call) {
    let tracer = traced.tracer;
    if let Some(statuses) = call
        .named("binary_status")
        .filter(|_| tracer.config.reject_binaries)
    {
        let places = (0..call.words[1])
            .filter(|_| statuses != 0)
            .map(|index| statuses + 4 * index);
        // SAFETY: the API requires a `cl_int` for each device.
        places.for_each(|place| unsafe { store(place, CL_INVALID_BINARY) });
        return call.refuse(CL_INVALID_BINARY);
    }
    let Some((file, original)) = uses_folders(traced).then(|| contents(call)).flatten() else {
        traced.forward(call);
        call.creates()
            .map(|program| lock(&tracer.state.programs.folders).remove(&program));
        return;
    };
    let folder = program_folder(&original);
    if let Some(root) = &tracer.config.dump_programs {
        tracer.save_original(&Path::new(root).join(&folder).join(file), &original);
    }
    let tidy = if file == SOURCE {
        edited_text
    } else {
        <[u8]>::to_vec
    };
    match tracer.edit_of(&format!("{folder}/{file}"), &original, tidy) {
        Some(mut edited) => {
            let length = edited.len() as u64;
            // An empty source is read up to its terminator.
            edited.push(0);
            let count = if file == INPUT_BINARY {
                call.words[1] as usize
            } else {
                1
            };
            let (addresses, lengths) = (vec![edited.as_ptr() as u64; count], vec![length; count]);
            let changes = match file {
                SOURCE => vec![
                    (1, 1),
                    (2, addresses.as_ptr() as u64),
                    (3, lengths.as_ptr() as u64),
                ],
                MODULE => vec![(1, addresses[0]), (2, length)],
                _ => vec![(3, lengths.as_ptr() as u64), (4, addresses.as_ptr() as u64)],
            };
            // SAFETY: the edit and both lists outlive the call.
            unsafe { traced.forward_with(call, &changes) }
        }
        None => traced.forward(call),
    }
    lock(&tracer.state.programs.folders).extend(
        call.creates()
            .map(|program| (program, (folder, String::new()))),
    );
}

/// The folder of the program that a call builds. That of a link is named after its inputs' builds.
fn folder(traced: &Traced, call: &Call) -> Option<String> {
    let folders = lock(&traced.tracer.state.programs.folders);
    if traced.row.role == Role::Build {
        return Some(folders.get(&call.handle(0))?.0.clone());
    }
    // SAFETY: the API requires that many programs.
    let inputs = unsafe { slice::<Handle>(call.words[5], call.words[4]) }
        .iter()
        .filter_map(|it| folders.get(it));
    let names: String = inputs
        .flat_map(|(program, build)| [program.as_str(), build])
        .collect();
    uses_folders(traced).then(|| program_folder(names.as_bytes()))
}

fn subject(traced: &Traced, call: &Call) -> Option<Handle> {
    if traced.row.role == Role::Link {
        call.creates()
    } else {
        Some(call.handle(0))
    }
}

/// Builds, compiles or links; all three take their options in the same place.
pub fn build(traced: &Traced, call: &Call) {
    traced.join();
    let (tracer, config) = (traced.tracer, &traced.tracer.config);
    // SAFETY: the API requires a C string or NULL.
    let original = unsafe { c_bytes(call.words[3]) }.unwrap_or_default();
    let names = folder(traced, call).map(|program| (program, build_folder(original)));
    let name = names
        .as_ref()
        .map(|(program, build)| format!("{program}/{build}"));
    let dump = config
        .dump_programs
        .as_ref()
        .zip(name.as_ref())
        .map(|(root, name)| Path::new(root).join(name));
    if let Some(dump) = &dump {
        // Before the build, which may crash.
        tracer.save_original(&dump.join(OPTIONS), &[original, b"\n"].concat());
        tracer.emit(&Record::Dumped {
            folder: dump.to_string_lossy().into(),
        });
    }
    let mut options = name
        .and_then(|name| tracer.edit_of(&format!("{name}/{OPTIONS}"), original, edited_options));
    if let Some(more) = if traced.row.role == Role::Link {
        &config.link_options
    } else {
        &config.build_options
    } {
        options = Some(
            [
                options.as_deref().unwrap_or(original),
                b" ",
                more.as_bytes(),
            ]
            .concat(),
        );
    }
    let options = options.map(|options| [options.trim_ascii(), b"\0"].concat());
    let changes = [(
        3,
        options
            .as_ref()
            .map_or(call.words[3], |it| it.as_ptr() as u64),
    )];
    // SAFETY: the options outlive the call.
    let forward = |call: &Call| unsafe { traced.forward_with(call, &changes) };
    if traced.row.role == Role::Link {
        let made = config.leaks.then(|| objects::maker(traced, call));
        let announce = move |program| {
            made.into_iter()
                .for_each(|made| made(program, "program", 0))
        };
        traced
            .program
            .set(Some(building::link(call, announce, forward)));
    } else {
        traced.program.set(Some(building::keep(call)));
        forward(call);
    }
    let Some(program) = subject(traced, call).filter(|_| was_tried(traced.status(call))) else {
        return;
    };
    lock(&tracer.state.programs.folders).extend(names.map(|names| (program, names)));
    if let Some(dump) = dump.filter(|dump| !dump::build(tracer, program, dump)) {
        lock(&tracer.state.programs.unfinished).insert(program, dump);
    }
}

/// Whether the compiler ran, so that the program is valid and has a log.
fn was_tried(status: i32) -> bool {
    let options = [
        CL_INVALID_BUILD_OPTIONS,
        CL_INVALID_COMPILER_OPTIONS,
        CL_INVALID_LINKER_OPTIONS,
    ];
    [
        CL_SUCCESS,
        CL_BUILD_PROGRAM_FAILURE,
        CL_COMPILE_PROGRAM_FAILURE,
        CL_LINK_PROGRAM_FAILURE,
    ]
    .contains(&status)
        || options.contains(&status)
}

/// A program that gives kernels has been built.
pub fn finish_dump(traced: &Traced, call: &Call) {
    let folder = lock(&traced.tracer.state.programs.unfinished).remove(&call.handle(0));
    if let Some(folder) =
        folder.filter(|_| call.named("program").is_some() && traced.status(call) == CL_SUCCESS)
    {
        dump::build(traced.tracer, call.handle(0), &folder);
    }
}

pub fn report_logs(traced: &Traced, call: &Call, status: i32) {
    let config = &traced.tracer.config;
    let wanted = was_tried(status) && (config.build_logs || config.errors || config.calls);
    let Some(program) = subject(traced, call).filter(|_| wanted) else {
        return;
    };
    for device in About::Program(program)
        .handles(CL_PROGRAM_DEVICES)
        .unwrap_or_default()
    {
        let about = About::Build { program, device };
        // With a callback, a build that has failed may return success.
        let failed = status != CL_SUCCESS
            || about
                .uint(CL_PROGRAM_BUILD_STATUS)
                .is_ok_and(|it| it as i32 == CL_BUILD_ERROR);
        let log = (failed || config.build_logs)
            .then(|| about.text(CL_PROGRAM_BUILD_LOG).ok())
            .flatten();
        if let Some(log) = log.filter(|log| !log.trim().is_empty()) {
            let device = About::Device(device)
                .text(CL_DEVICE_NAME)
                .unwrap_or_default();
            traced.tracer.emit(&Record::BuildLog {
                device,
                log: bounded(log),
            });
        }
    }
}
