//! Works out what a selected launch's arguments are, and what about it cannot be captured.

use super::Request;
use super::regions::Regions;
use crate::old::entry::{Handle, driver};
use crate::old::objects::kernels::{Arg, UNKNOWN};
use crate::old::objects::memory::{Form, MEMS, SAMPLERS};
use crate::old::objects::programs::Recipe;
use crate::old::objects::queues::{QUEUES, Queue};
use crate::old::objects::unknown;
use crate::old::os;
use clreplay_format::launch::{Argument, Doubt, Gap, Launch, Value};
use opencl_sys::*;
use std::sync::Arc;

/// The execution information that lists pointers, for SVM, USM and device addresses.
const POINTER_LISTS: [u32; 3] = [CL_KERNEL_EXEC_INFO_SVM_PTRS, 0x4203, 0x5002];

pub struct Plan {
    /// Without its allocations.
    pub launch: Launch,
    pub regions: Regions,
    pub recipe: Arc<Recipe>,
}

impl Plan {
    pub fn new(request: &Request, process: u32, queue: Result<&Queue, &driver::Error>) -> Plan {
        let Request {
            kernel,
            state,
            counted,
            ..
        } = request;
        let (context, device) = queue.map_or((Handle::NULL, Handle::NULL), |queue| {
            (queue.ids.context, queue.ids.device)
        });
        let mut gaps: Vec<String> = queue
            .err()
            .iter()
            .map(|error| format!("its queue could not be examined: {error}"))
            .collect();
        let recipe = kernel.program.recipe(device).unwrap_or_else(|| {
            gaps.push("its program was made by an extension that clreplay does not know".into());
            Recipe::empty()
        });
        gaps.extend(
            (kernel.name.text == UNKNOWN)
                .then(|| "the driver would not describe its kernel".into()),
        );
        let launch = Launch {
            process,
            number: counted.number,
            kernel: kernel.name.text.clone(),
            occurrence: counted.occurrence,
            program: recipe.key.clone(),
            device: queue.map(|queue| queue.device.clone()).unwrap_or_default(),
            work: request.work.clone(),
            follows: counted.follows.filter(|&earlier| earlier < counted.number),
            gaps: gaps.into_iter().map(Into::into).collect(),
            ..Launch::default()
        };
        let mut plan = Plan {
            launch,
            regions: Regions::new(context),
            recipe,
        };
        let mut values: Vec<_> = (0..state.args.len())
            .map(|index| plan.argument(request, index))
            .collect();
        plan.regions.merge(&mut values);
        let argument = |(index, value)| {
            let parameter = kernel.parameter(index);
            Argument {
                name: parameter.name.clone(),
                type_name: parameter.type_name.clone(),
                value,
            }
        };
        plan.launch.arguments = values.into_iter().enumerate().map(argument).collect();
        plan.beyond_arguments(request, context);
        plan
    }

    fn argument(&mut self, request: &Request, index: usize) -> Value {
        self.value(request, index).unwrap_or_else(|cause| {
            self.launch
                .gaps
                .push(format!("argument {index} {cause}").into());
            Value::Missing
        })
    }

    fn value(&mut self, request: &Request, index: usize) -> Result<Value, String> {
        let (kernel, parameter) = (request.kernel, request.kernel.parameter(index));
        let bytes = match request.state.args[index] {
            Arg::Unset => {
                return Err(
                    "was never set, or was set through an extension that clreplay does not know"
                        .into(),
                );
            }
            Arg::Empty(size)
                if size != 8 || parameter.space == Some(CL_KERNEL_ARG_ADDRESS_LOCAL) =>
            {
                return Ok(Value::Local { size });
            }
            Arg::Empty(_) | Arg::Pointer(0) => return Ok(Value::Null),
            Arg::Pointer(address) => {
                let found = self.regions.addresses.find(address);
                let (tag, offset) =
                    found.ok_or("points to system memory (system SVM), whose extent is unknown")?;
                return Ok(Value::Pointer {
                    allocation: self.regions.reach(tag),
                    offset,
                });
            }
            Arg::Bytes(ref bytes) => bytes,
        };
        if let Ok(word) = <[u8; 8]>::try_from(&bytes[..]).map(u64::from_ne_bytes) {
            // The call carries no type, and a number may happen to equal a handle.
            let declared = |name: &str| {
                parameter
                    .type_name
                    .as_ref()
                    .map(|declared| declared.contains(name))
            };
            let is_number = ["long", "double", "int2", "float2"]
                .iter()
                .any(|name| declared(name) == Some(true))
                && parameter.space == Some(CL_KERNEL_ARG_ADDRESS_PRIVATE);
            if let Some(mem) = MEMS.find(word).filter(|_| !is_number) {
                let is_buffer = mem
                    .layout()
                    .is_ok_and(|layout| matches!(layout.form, Form::Buffer { .. }));
                if !is_buffer || kernel.takes_pointer(index) != Some(false) {
                    return self.regions.view(index, &mem);
                }
            } else if let Some(sampler) = SAMPLERS.find(word).filter(|_| !is_number) {
                return (*sampler).clone();
            } else if QUEUES.find(word).is_some_and(|queue| queue.on_device) {
                return Err("is a queue for device-side enqueue".into());
            } else if word == 0
                && parameter.space.is_some()
                && kernel.takes_pointer(index) == Some(true)
            {
                return Ok(Value::Null);
            } else if word != 0
                && parameter.space.is_some()
                && kernel.takes_pointer(index) == Some(true)
            {
                return Err(
                    "is an object that was released, or made by an extension that clreplay does not know".into()
                );
            }
        }
        for (_, tag, _) in self.regions.addresses.pointers_in(bytes, 1) {
            self.regions.reach(tag);
        }
        let is_foreign = |word: u64| {
            word >> 16 != 0 && self.regions.addresses.find(word).is_none() && os::is_mapped(word)
        };
        if bytes
            .as_chunks()
            .0
            .iter()
            .any(|word| is_foreign(u64::from_ne_bytes(*word)))
            && MEMS.find(first_word(bytes)).is_none()
        {
            self.launch
                .doubts
                .push(clreplay_format::launch::Doubt::StrayPointer { argument: index });
        }
        Ok(Value::Bytes {
            bytes: bytes.clone(),
        })
    }

    fn beyond_arguments(&mut self, request: &Request, context: Handle) {
        let Launch { gaps, doubts, .. } = &mut self.launch;
        let info = &request.state.exec_info;
        for word in POINTER_LISTS
            .iter()
            .filter_map(|name| info.get(name))
            .flat_map(|list| list.as_chunks().0)
        {
            match self.regions.addresses.find(u64::from_ne_bytes(*word)) {
                Some((tag, _)) => _ = self.regions.reach(tag),
                None if *word == [0; 8] => {}
                None => doubts.push(Doubt::DanglingIndirectPointer),
            }
        }
        if info
            .get(&CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM)
            .is_some_and(|value| value.iter().any(|&byte| byte != 0))
        {
            gaps.push(Gap::SystemSvm);
        }
        if QUEUES
            .all()
            .iter()
            .any(|queue| queue.on_device && queue.ids.context == context)
            && self.recipe.may_enqueue()
        {
            gaps.push(Gap::DeviceSideEnqueue);
        }
        if let Some(name) = unknown::starting_with(&["clSetKernel"]) {
            doubts.push(Doubt::UnknownArgumentSetter(name.to_string()));
        }
        if self.regions.has_atomics() {
            doubts.push(Doubt::SvmAtomics);
        }
        doubts.dedup();
    }
}

fn first_word(bytes: &[u8]) -> u64 {
    bytes
        .first_chunk()
        .map_or(0, |word| u64::from_ne_bytes(*word))
}

/// Leaves only what needs no memory, for a launch that is recorded with a gap.
pub fn strip(launch: &mut Launch) {
    for argument in &mut launch.arguments {
        if matches!(
            argument.value,
            Value::Buffer { .. } | Value::Pointer { .. } | Value::Image { .. }
        ) {
            argument.value = Value::Missing;
        }
    }
}
