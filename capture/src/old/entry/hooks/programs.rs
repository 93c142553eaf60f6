//! Programs, from their creation to their build.

use crate::old::capture::session::{self, builds};
use crate::old::entry::Handle;
use crate::old::entry::building;
use crate::old::entry::call::{Call, c_bytes, out, slice, store, text};
use crate::old::entry::driver::About;
use crate::old::objects::programs::{self, Origin, PROGRAMS};
use clreplay_format::program::{Blob, Header};
use opencl_sys::*;

pub fn from_source(call: &Call) {
    let ([_, count, strings, lengths], Some(program)) = (call.first(), call.creates()) else {
        return;
    };
    // SAFETY: the driver accepted `count` strings, each with its length or a terminator.
    let parts = unsafe {
        let lengths = slice::<u64>(lengths, count);
        slice::<u64>(strings, count)
            .iter()
            .enumerate()
            .map(move |(index, &string)| match lengths.get(index) {
                Some(&length @ 1..) => slice(string, length),
                _ => c_bytes(string).unwrap_or_default(),
            })
    };
    // Some applications count the terminator in a length; what follows it is not source.
    let parts = parts.flat_map(|part| part.split(|&byte| byte == 0).next().unwrap_or_default());
    programs::add(program, Origin::Source(parts.copied().collect()));
}

pub fn from_il(call: &Call) {
    let ([_, module, length], Some(program)) = (call.first(), call.creates()) else {
        return;
    };
    // SAFETY: the driver has just read as much.
    programs::add(
        program,
        Origin::Il(unsafe { slice::<u8>(module, length) }.into()),
    );
}

pub fn built_in(call: &Call) {
    let Some(program) = call.creates() else {
        return;
    };
    // SAFETY: the driver accepted the names.
    programs::add(
        program,
        Origin::BuiltIn(unsafe { text(call.words[3]) }.unwrap_or_default()),
    );
}

pub fn from_binary(call: &Call) {
    let [_, count, devices, lengths, binaries, statuses] = call.first();
    // SAFETY: the API requires `count` of each, and binaries of the given lengths.
    let given: Vec<(Handle, &[u8])> = unsafe {
        let binaries = slice::<u64>(binaries, count)
            .iter()
            .zip(slice::<u64>(lengths, count));
        slice::<Handle>(devices, count)
            .iter()
            .zip(binaries)
            .map(|(&device, (&at, &length))| (device, slice(at, length)))
            .collect()
    };
    let reject = session::current().is_some_and(|session| session.settings.reject_binaries);
    if reject
        && given
            .iter()
            .any(|(_, binary)| programs::behind_binary(binary).is_none())
    {
        if statuses != 0 {
            // SAFETY: the API requires a `cl_int` for each device.
            (0..count).for_each(|index| unsafe { store(statuses + 4 * index, CL_INVALID_BINARY) });
        }
        return call.refuse(CL_INVALID_BINARY);
    }
    if let Some(program) = call.creates() {
        programs::add(program, Origin::of_binaries(&given));
    }
}

/// Remembers where the binaries that the application takes away came from.
pub fn info(call: &Call) {
    let [_, name, size, value] = call.first();
    if name != u64::from(CL_PROGRAM_BINARIES) || value == 0 || !call.succeeds() {
        return;
    }
    let about = About::Program(call.handle(0));
    let (Ok(devices), Ok(sizes)) = (
        about.handles(CL_PROGRAM_DEVICES),
        about.words(CL_PROGRAM_BINARY_SIZES),
    ) else {
        return;
    };
    // SAFETY: the driver has just filled each binary that is not NULL, to the size that it reports.
    let binaries = unsafe {
        slice::<u64>(value, size / 8)
            .iter()
            .zip(sizes)
            .map(|(&at, size)| slice::<u8>(at, size))
    };
    devices
        .into_iter()
        .zip(binaries)
        .for_each(|(device, binary)| programs::gave_binary(call.handle(0), device, binary));
}

pub fn retain(call: &Call) {
    PROGRAMS.retain(call.handle(0));
}

pub fn release(call: &Call) {
    PROGRAMS.release(call.handle(0));
}

pub fn specialize(call: &Call) {
    let [_, id, size, value] = call.first();
    if call.succeeds()
        && let Some(program) = PROGRAMS.get(call.handle(0))
    {
        // SAFETY: the driver has just read as much.
        program.specialize(id as u32, unsafe { slice(value, size) });
    }
}

/// The devices and options, which building, compiling and linking take in the same places.
fn devices_and_options<'a>(call: &Call<'a>) -> (&'a [Handle], Option<String>) {
    let [_, count, devices, options] = call.first();
    // SAFETY: the API requires `count` devices, and a C string or NULL.
    unsafe { (slice(devices, count), text(options)) }
}

pub fn build(call: &Call) {
    build_with(call, Vec::new());
}

pub fn compile(call: &Call) {
    let [.., count, headers, names] = call.first::<7>();
    // SAFETY: the API requires `count` programs and as many names.
    let headers = unsafe {
        slice::<Handle>(headers, count)
            .iter()
            .zip(slice::<u64>(names, count).iter().map(|&name| text(name)))
    };
    let header = |(&program, name): (&Handle, Option<String>)| -> Option<Header<Blob>> {
        Some(Header {
            path: name?,
            text: PROGRAMS.get(program)?.source()?,
        })
    };
    build_with(call, headers.filter_map(header).collect());
}

/// The recipe is in place before the driver starts, since a callback may use the program before the call returns.
fn build_with(call: &Call, embedded: Vec<Header>) {
    let (handle, (devices, options)) = (call.handle(0), devices_and_options(call));
    let Some(program) = PROGRAMS.get(handle) else {
        return;
    };
    let all = About::Program(handle)
        .handles(CL_PROGRAM_DEVICES)
        .unwrap_or_default();
    let recipes = program.recipes(
        if devices.is_empty() { &all } else { devices },
        options,
        embedded,
    );
    let watch = builds::begin(&recipes);
    let (previous, _kept) = (program.adopt(recipes), building::keep(call));
    let status = call.forward() as i32;
    if ![
        CL_SUCCESS,
        CL_BUILD_PROGRAM_FAILURE,
        CL_COMPILE_PROGRAM_FAILURE,
    ]
    .contains(&status)
    {
        program.revert(previous);
    }
    watch.end(handle, status);
}

pub fn link(call: &Call) {
    let (devices, options) = devices_and_options(call);
    let [.., count, inputs, _, _, status_ret] = call.first::<9>();
    // SAFETY: the API requires `count` programs.
    let recipes = programs::link_recipes(unsafe { slice(inputs, count) }, devices, options);
    let watch = builds::begin(&recipes);
    let mut status = CL_SUCCESS;
    let changes = [(8, out(&mut status) as u64)];
    // SAFETY: `status` outlives the call.
    let forward = |call: &Call| _ = unsafe { call.with(&changes, |call| call.forward()) };
    let _kept = building::link(
        call,
        |program| programs::add_linked(program, recipes),
        forward,
    );
    // SAFETY: it is NULL or points to a `cl_int`.
    unsafe { store(status_ret, status) };
    watch.end(call.creates().unwrap_or(Handle::NULL), status);
}
