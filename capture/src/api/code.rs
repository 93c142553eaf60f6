//! The code that a `clCreateProgramWith...` call is given.

use super::call::Call;
use super::handle::DeviceRef;
use super::pointers::{List, Text};
use super::rows::{Args, args};
use super::word::Value;

/// What a new program is made of.
pub enum Code<'a> {
    /// The source strings, joined.
    Source(Vec<u8>),
    /// A SPIR-V module.
    Il(&'a [u8]),
    /// A binary for each device.
    Binaries(Vec<(DeviceRef<'a>, &'a [u8])>),
}

impl<'a> Call<'a> {
    /// Returns the code of a call that creates a program, unless a source string is missing.
    pub fn code(&self) -> Option<Code<'a>> {
        match self.args() {
            // SAFETY: these are the call's own arguments.
            Args::clCreateProgramWithSource(args) => unsafe { join_source(args) }.map(Code::Source),
            Args::clCreateProgramWithBinary(args) => {
                // SAFETY: these are the call's own arguments.
                Some(Code::Binaries(unsafe { binaries(args) }))
            }
            Args::clCreateProgramWithIL(args) => Some(Code::Il(args.il.items())),
            Args::clCreateProgramWithILKHR(args) => Some(Code::Il(args.il.items())),
            _ => None,
        }
    }
}

/// # Safety
/// Each string is NULL, or has the length that is given for it, or else a terminator.
unsafe fn join_source(args: args::clCreateProgramWithSource) -> Option<Vec<u8>> {
    let strings = args.strings.items();
    if strings.is_empty() || strings.contains(&0) {
        return None;
    }
    let mut source = Vec::new();
    for (index, &address) in strings.iter().enumerate() {
        // SAFETY: as the caller promises.
        let string = unsafe {
            match args.lengths.items().get(index) {
                None | Some(0) => Text::from_raw(address, 0).bytes()?,
                Some(&length) => List::from_raw(address, length).items(),
            }
        };
        // Some applications count the terminator in a length, and what follows it is not source.
        source.extend(string.iter().take_while(|&&byte| byte != 0));
    }
    Some(source)
}

/// # Safety
/// Each binary is NULL, or has the length that is given for it.
unsafe fn binaries<'a>(
    args: args::clCreateProgramWithBinary<'a>,
) -> Vec<(DeviceRef<'a>, &'a [u8])> {
    let places = args.binaries.items().iter().zip(args.lengths.items());
    // SAFETY: as the caller promises.
    let binaries = places.map(|(&address, &length)| unsafe { List::from_raw(address, length) });
    let devices = args.device_list.items().iter().copied();
    devices.zip(binaries.map(|list| list.items())).collect()
}
