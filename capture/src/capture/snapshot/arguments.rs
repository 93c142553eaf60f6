//! Works out what the bytes of a selected launch's arguments mean.
//!
//! `clSetKernelArg` carries no type: eight bytes may be a buffer, a sampler, or a number that
//! happens to equal a handle. The registry and the driver's argument information decide.

use super::regions::Regions;
use super::views::Views;
use crate::api::Handle;
use crate::objects::kernels::Parameter;
use crate::objects::launches::Launch;

use crate::objects::{self, Form, memory, queues, samplers};
use crate::os;
use clreplay_format::launch::{self, Argument, ArgumentGap, Doubt, Gap, Value};
use clreplay_format::memory::View;
use opencl_sys::{CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_ADDRESS_PRIVATE};
use std::collections::HashMap;

const HANDLE_BYTES: u64 = size_of::<Handle>() as u64;
/// Parts of the names of the numeric types that are as large as a handle.
const HANDLE_SIZED_NUMBERS: [&str; 4] = ["long", "double", "int2", "float2"];
/// No memory is mapped below this address, so smaller numbers need no question to the system.
const LOWEST_ADDRESS: u64 = 1 << 16;

/// Adds the arguments of `launch` to `record`, with their gaps and doubts, and adds the memory that
/// they name to `regions`.
pub fn describe(
    launch: &Launch,
    arguments: &[objects::Argument],
    record: &mut launch::Launch,
    regions: &mut Regions,
) {
    let mut interpreter = Interpreter {
        launch,
        regions,
        views: Views::default(),
        objects: HashMap::new(),
        doubts: &mut record.doubts,
    };
    let mut values = Vec::new();
    for (index, argument) in arguments.iter().enumerate() {
        match interpreter.value(index, argument) {
            Ok(value) => values.push(value),
            Err(cause) => {
                record.gaps.push(Gap::Argument { index, cause });
                values.push(Value::Missing);
            }
        }
    }
    let Interpreter { views, objects, .. } = interpreter;
    views.merge(regions, &mut values);

    for (index, value) in values.into_iter().enumerate() {
        let parameter = launch.kernel.parameter(index);
        record.arguments.push(Argument {
            name: parameter.name.clone(),
            type_name: parameter.type_name.clone(),
            view: objects
                .get(&index)
                .copied()
                .filter(|view| is_view(view, &value, regions)),
            value,
        });
    }
}

/// Returns whether an argument's object is another than the one that its region is named after.
fn is_view(view: &View, value: &Value, regions: &Regions) -> bool {
    let (Value::Buffer { allocation, .. } | Value::Image { allocation, .. }) = value else {
        return false;
    };
    let identity = regions.list[*allocation].identity;
    identity.is_some_and(|identity| identity.object != view.object)
}

struct Interpreter<'a> {
    launch: &'a Launch<'a>,
    regions: &'a mut Regions,
    views: Views,
    /// The buffer or image that each such argument was set to, by the argument's index.
    objects: HashMap<usize, View>,
    doubts: &'a mut Vec<Doubt>,
}

impl Interpreter<'_> {
    fn value(&mut self, index: usize, argument: &objects::Argument) -> Result<Value, ArgumentGap> {
        match argument {
            objects::Argument::Unset => Err(ArgumentGap::Unset),
            &objects::Argument::Empty(size) => Ok(self.without_value(index, size)),
            &objects::Argument::Pointer(address) => self.pointer(address),
            objects::Argument::Bytes(bytes) => match self.object(index, bytes)? {
                Some(value) => Ok(value),
                None => Ok(self.by_value(index, bytes)),
            },
        }
    }

    /// Interprets a size without a value, which is local memory or a NULL buffer.
    fn without_value(&self, index: usize, size: u64) -> Value {
        let address_space = self.launch.kernel.parameter(index).address_space;
        if size != HANDLE_BYTES || address_space == Some(CL_KERNEL_ARG_ADDRESS_LOCAL) {
            return Value::Local { size };
        }
        Value::Null
    }

    fn pointer(&mut self, address: u64) -> Result<Value, ArgumentGap> {
        if address == 0 {
            return Ok(Value::Null);
        }
        let allocation = self.regions.addresses.containing(address);
        let allocation = allocation.ok_or(ArgumentGap::SystemSvm)?;
        Ok(Value::Pointer {
            offset: address - allocation.address,
            allocation: self.regions.include(allocation),
        })
    }

    /// Interprets bytes as the handle of an object. Returns `None` if they are not one.
    fn object(&mut self, index: usize, bytes: &[u8]) -> Result<Option<Value>, ArgumentGap> {
        let Ok(word) = bytes.try_into().map(u64::from_ne_bytes) else {
            return Ok(None);
        };
        let handle = Handle::from_word(word);
        let parameter = self.launch.kernel.parameter(index);
        if !is_declared_number(parameter) {
            let adopted = || self.launch.adopt_memory(index, handle);
            if let Some(mem) = memory::get(handle).or_else(adopted) {
                // Only a buffer may be probed for: the probe crashes some drivers on an image.
                let layout = mem.layout();
                let is_buffer = layout.is_ok_and(|it| matches!(it.form, Form::Buffer { .. }));
                if is_buffer && self.launch.takes_pointer(index) == Some(false) {
                    return Ok(None);
                }
                self.objects.extend(mem.view().map(|view| (index, view)));
                return self.views.add(index, &mem, self.regions).map(Some);
            }
            if let Some(sampler) = samplers::get(handle) {
                return sampler.map(Some);
            }
        }
        if queues::get(handle).is_some_and(|queue| queue.on_device) {
            return Err(ArgumentGap::DeviceQueue);
        }
        if parameter.is_memory() && handle == Handle::NULL {
            return Ok(Some(Value::Null));
        }
        let is_object = parameter.is_memory()
            || parameter.is_sampler()
            || !is_declared_number(parameter) && self.launch.is_stranger(handle);
        if is_object {
            return Err(ArgumentGap::UnknownObject);
        }
        Ok(None)
    }

    /// Takes bytes as they are, and follows the pointers that they hold.
    fn by_value(&mut self, index: usize, bytes: &[u8]) -> Value {
        // In a packed struct, a pointer can start at any byte.
        for start in 0..bytes.len() {
            if let Some(&word) = bytes[start..].first_chunk() {
                self.regions.reach(u64::from_ne_bytes(word));
            }
        }
        if self.holds_stray_pointer(bytes) {
            self.doubts.push(Doubt::StrayPointer { argument: index });
        }
        Value::Bytes {
            bytes: bytes.into(),
        }
    }

    /// Returns whether the bytes hold an address in the application's memory that is in no
    /// allocation.
    fn holds_stray_pointer(&self, bytes: &[u8]) -> bool {
        let (words, _) = bytes.as_chunks();
        let is_stray = |word: u64| {
            word >= LOWEST_ADDRESS
                && self.regions.addresses.containing(word).is_none()
                && os::is_mapped(word)
        };
        // A handle is such an address, but one that gets here has been shown to be a number.
        let starts_with_handle = || {
            let first = Handle::from_word(u64::from_ne_bytes(words[0]));
            memory::get(first).is_some()
        };
        words.iter().any(|&word| is_stray(u64::from_ne_bytes(word))) && !starts_with_handle()
    }
}

/// Returns whether the driver describes a parameter as a number that is as large as a handle.
fn is_declared_number(parameter: &Parameter) -> bool {
    let type_name = parameter.type_name.as_deref().unwrap_or_default();
    parameter.address_space == Some(CL_KERNEL_ARG_ADDRESS_PRIVATE)
        && HANDLE_SIZED_NUMBERS.iter().any(|it| type_name.contains(it))
}
