//! A kernel's parameters: from the driver where the build kept them, and else from the source.

use crate::api::KernelRef;
use crate::cl::{Info, ParameterOf};
use crate::objects::kernels::Kernel;
use crate::refusal::rules::arguments::{Parameter, Takes};
use clreplay_format::element::Element;
use clreplay_format::program::Code;
use clreplay_source::parameters::{Declaration, Functions, Space};
use clreplay_wire::mutex::lock;
use opencl_sys::*;
use std::collections::BTreeMap;
use std::sync::Mutex;

/// What the source says of each kernel that has been looked up, by its recipe's key and its name.
/// An application may have one call refused again and again, and a source may have megabytes.
static DECLARED: Mutex<BTreeMap<(String, String), Vec<Declaration>>> = Mutex::new(BTreeMap::new());

/// Returns a parameter for each of a kernel's arguments.
pub fn of(kernel: KernelRef, entry: &Kernel) -> Vec<Parameter> {
    let arity = entry.arguments().values.len();
    let told = (0..arity).map(|index| from_driver(kernel, entry, index));
    if let Some(parameters) = told.collect() {
        return parameters;
    }
    let declarations = declarations_of(entry);
    if declarations.len() != arity {
        return (0..arity).map(unknown).collect();
    }
    declarations.into_iter().enumerate().map(declared).collect()
}

fn unknown(index: usize) -> Parameter {
    Parameter {
        index,
        name: None,
        type_name: None,
        takes: Takes::Unknown,
    }
}

fn from_driver(kernel: KernelRef, entry: &Kernel, index: usize) -> Option<Parameter> {
    let told = entry.parameter(index);
    let space = match told.address_space? {
        CL_KERNEL_ARG_ADDRESS_GLOBAL => Space::Global,
        CL_KERNEL_ARG_ADDRESS_CONSTANT => Space::Constant,
        CL_KERNEL_ARG_ADDRESS_LOCAL => Space::Local,
        _ => Space::Private,
    };
    let mut takes = takes(told.type_name.as_deref().unwrap_or_default(), space);
    if let Takes::Image { forbidding_flags } = &mut takes {
        let index = index as u32;
        let access = ParameterOf { kernel, index }.uint(CL_KERNEL_ARG_ACCESS_QUALIFIER);
        *forbidding_flags = access.map_or(0, flags_that_forbid);
    }
    Some(Parameter {
        index,
        name: told.name.clone(),
        type_name: told.type_name.clone(),
        takes,
    })
}

/// Returns the flags of an image that rule out a `cl_kernel_arg_access_qualifier`.
fn flags_that_forbid(access: u32) -> u64 {
    match access {
        CL_KERNEL_ARG_ACCESS_READ_ONLY => CL_MEM_WRITE_ONLY,
        CL_KERNEL_ARG_ACCESS_WRITE_ONLY => CL_MEM_READ_ONLY,
        CL_KERNEL_ARG_ACCESS_READ_WRITE => CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
        _ => 0,
    }
}

fn declarations_of(kernel: &Kernel) -> Vec<Declaration> {
    let Some(recipe) = kernel.program.recipe_for(None) else {
        return Vec::new();
    };
    let read = || {
        let mut parts = recipe.program.parts().into_iter();
        parts.find_map(|part| match &part.code {
            Code::Source(source) => {
                Functions::read(source.texts(), part.options_text()).parameters(kernel.name())
            }
            _ => None,
        })
    };
    let key = (recipe.key.clone(), kernel.name().into());
    let mut declared = lock(&DECLARED);
    let declarations = declared
        .entry(key)
        .or_insert_with(|| read().unwrap_or_default());
    declarations.clone()
}

fn declared((index, declaration): (usize, Declaration)) -> Parameter {
    let Declaration {
        name,
        type_name,
        space,
        uses_macro,
        ..
    } = declaration;
    if name.is_empty() {
        return unknown(index);
    }
    let takes = match takes(&type_name, space) {
        // A macro or a `typedef` may hide a pointer, an image or a sampler.
        Takes::Value(_) if uses_macro => Takes::Unknown,
        Takes::Value(None) if !type_name.starts_with("struct ") => Takes::Unknown,
        takes => takes,
    };
    Parameter {
        index,
        name: Some(name),
        type_name: Some(type_name.replace(" *", "*")),
        takes,
    }
}

fn takes(type_name: &str, space: Space) -> Takes {
    let is_image = type_name.starts_with("image") && type_name.ends_with("_t");
    match (type_name, space) {
        _ if is_image => Takes::Image {
            forbidding_flags: 0,
        },
        ("sampler_t", _) => Takes::Sampler,
        ("" | "queue_t", Space::Private) => Takes::Unknown,
        (_, Space::Global) => Takes::Global,
        (_, Space::Constant) => Takes::Constant,
        (_, Space::Local) => Takes::Local,
        (_, Space::Private) => {
            let element: Option<Element> = type_name.parse().ok();
            Takes::Value(element.map(|element| element.size() as u64))
        }
    }
}
