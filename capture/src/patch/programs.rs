//! Puts edited code and options in the place of the application's.

use super::dump_names::{CodeFile, DumpNames, Folders, options_of};
use super::edits::{self, Normalize};
use crate::api::{Args, Call, Effect, args, kind};
use clreplay_wire::trace::Sender;
use clreplay_wire::trace::dump::{self, OPTIONS, SOURCE};
use std::ffi::CStr;

/// Patches a call that creates a program, if its code has been edited, and notes its folder.
pub fn inject_code(sender: &Sender, names: &DumpNames, call: &Call) {
    let file = CodeFile::of(call);
    if let Some(file) = &file {
        let normalize: Normalize = match file.name {
            SOURCE => dump::edited_text,
            _ => <[u8]>::to_vec,
        };
        if let Some(code) =
            edits::edited_program_file(sender, &file.path(), &file.contents, normalize)
        {
            forward_with_code(call, code);
        }
    }
    if let Some(program) = call.forward_for_handle() {
        names.remember_program(program, file.map(|file| file.folder));
    }
}

fn forward_with_code(call: &Call, mut code: Vec<u8>) {
    let length = code.len();
    // To the driver, a source's length of 0 means that it ends with a terminator.
    code.push(0);
    let code = &code[..length];
    // Every device gets the same binary, and a source is one string.
    let parts = call
        .get::<kind::Devices>()
        .map_or(1, |devices| devices.items().len());
    let addresses = vec![code.as_ptr() as u64; parts];
    let lengths = vec![length as u64; parts];

    let forward = |call: &Call| call.forward();
    match call.args() {
        Args::clCreateProgramWithSource(given) => {
            let patched = args::clCreateProgramWithSource {
                count: 1,
                strings: addresses[..].into(),
                lengths: lengths[..].into(),
                ..given
            };
            // SAFETY: both lists have one item, and the string has that length and a terminator.
            unsafe { call.with_args(patched, forward) };
        }
        Args::clCreateProgramWithBinary(given) => {
            let patched = args::clCreateProgramWithBinary {
                binaries: addresses[..].into(),
                lengths: lengths[..].into(),
                ..given
            };
            // SAFETY: both lists have an item for each device, and the binary has that length.
            unsafe { call.with_args(patched, forward) };
        }
        Args::clCreateProgramWithIL(given) => {
            let patched = args::clCreateProgramWithIL {
                il: code.into(),
                length,
                ..given
            };
            // SAFETY: the module has that length.
            unsafe { call.with_args(patched, forward) };
        }
        Args::clCreateProgramWithILKHR(given) => {
            let patched = args::clCreateProgramWithILKHR {
                il: code.into(),
                length,
                ..given
            };
            // SAFETY: the module has that length.
            unsafe { call.with_args(patched, forward) };
        }
        _ => unreachable!("these are the calls that have code"),
    }
}

/// Patches the options of a call that builds, compiles or links, and notes the build's folder.
pub fn change_options(sender: &Sender, names: &DumpNames, call: &Call) {
    let folders = if sender.config.touches_programs() {
        names.of_build(call)
    } else {
        None
    };
    if let Some(options) = patched_options(sender, call, folders.as_ref()) {
        let terminated = [options.trim_ascii(), b"\0"].concat();
        let options = CStr::from_bytes_until_nul(&terminated).unwrap_or_default();
        // SAFETY: any string may be given as options.
        unsafe { call.with::<kind::Text, _>(options.into(), |call| call.forward()) };
    }
    if let Some(folders) = folders {
        names.remember_build(call, folders);
    }
}

/// Returns the options as they were edited and added to, or `None` if they stay as they are.
fn patched_options(sender: &Sender, call: &Call, folders: Option<&Folders>) -> Option<Vec<u8>> {
    let given = options_of(call);
    let edited = folders.and_then(|folders| {
        let file = folders.path().join(OPTIONS);
        edits::edited_program_file(sender, &file, given, dump::edited_options)
    });
    let added = if call.entry.has(Effect::Links) {
        &sender.config.link_options
    } else {
        &sender.config.build_options
    };
    let Some(added) = added else {
        return edited;
    };
    Some([edited.as_deref().unwrap_or(given), b" ", added.as_bytes()].concat())
}
