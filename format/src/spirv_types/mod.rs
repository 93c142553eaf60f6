//! The types of kernels' parameters, from a SPIR-V module alone.
//!
//! `module.rs` reads the module, and `layout.rs` lays its types out as every OpenCL driver must.
//! That is not enough for C++, whose compilers declare many pointers as pointers to bytes, and cast
//! them where they are used. So `decoder.rs` says what a kernel's code does with pointers,
//! `flow.rs` follows each to the memory that it touches, and `inference.rs` finds the one type that
//! all those accesses agree with. `translation.rs` writes the table.

mod decoder;
mod float_bits;
mod flow;
mod fuel;
mod indexing;
mod inference;
mod layout;
mod module;
mod offset;
mod operation;
mod spelling;
mod translation;
mod usage;

use crate::program::{Blob, Constant};
use crate::types::Types;
use crate::validate::check_types;
use clreplay_source::parameters::Declaration;
use clreplay_source::spirv::Kernels;
use fuel::Fuel;
use module::Module;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use translation::Translation;

/// Returns the types of these kernels of a module, with `constants` as its specialization
/// constants. A kernel that the module lacks is left out. The table is valid, whatever the module.
pub fn of_spirv<'a>(
    module: &[u8],
    constants: &[Constant],
    kernels: impl IntoIterator<Item = &'a str>,
) -> Types {
    let module = Module::read(module, constants);
    translate(&module, kernels, &mut Fuel::for_module())
}

/// A module that is asked about one launch after another. It is read once, and so is each kernel.
pub struct SpirvKernels {
    bytes: Blob,
    constants: Vec<Constant>,
    declared: Kernels,
    /// It is read when types are first asked for, which a bundle that stores them never does.
    module: OnceLock<Module>,
    /// The types of the kernels so far, and the work that the others may still take.
    known: Mutex<(HashMap<String, Arc<Types>>, Fuel)>,
}

impl SpirvKernels {
    /// Reads a module. One that is damaged has no kernels, or kernels with fewer types.
    pub fn read(module: &Blob, constants: &[Constant]) -> SpirvKernels {
        SpirvKernels {
            bytes: module.clone(),
            constants: constants.to_vec(),
            declared: Kernels::read(module),
            module: OnceLock::new(),
            known: Mutex::new((HashMap::new(), Fuel::for_module())),
        }
    }

    /// Returns a kernel's parameters as they are declared, if the module has that kernel.
    pub fn parameters(&self, kernel: &str) -> Option<Vec<Declaration>> {
        self.declared.parameters(kernel)
    }

    /// Returns what [`of_spirv`] does for one kernel.
    pub fn types(&self, kernel: &str) -> Arc<Types> {
        let read = || Module::read(&self.bytes, &self.constants);
        let module = self.module.get_or_init(read);
        let (known, fuel) = &mut *self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let types = known.entry(kernel.into());
        types
            .or_insert_with(|| translate(module, [kernel], fuel).into())
            .clone()
    }
}

fn translate<'a>(
    module: &Module,
    kernels: impl IntoIterator<Item = &'a str>,
    fuel: &mut Fuel,
) -> Types {
    let mut translation = Translation::new(module);
    for kernel in kernels {
        translation.add_kernel(kernel, fuel);
    }
    let types = translation.finish();
    match check_types(&types) {
        Ok(()) => types,
        Err(_) => Types::default(),
    }
}
