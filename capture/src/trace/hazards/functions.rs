//! Numbers the functions that kernels are made of, and sends the source of each program once.

use crate::api::KernelRef;
use crate::cl::{Info, ParameterOf};
use crate::objects::Recipe;
use crate::objects::kernels::Kernel;
use crate::objects::queues::Queue;
use clreplay_format::program::Code;
use clreplay_wire::codec;
use clreplay_wire::mutex::lock;
use clreplay_wire::trace::step::{DeclaredParameter, KernelFunction, Step};
use clreplay_wire::trace::{RING_BYTES, Record, Sender};
use opencl_sys::*;
use std::collections::HashMap;
use std::sync::Mutex;

/// How much of a recipe one record holds.
const PART_BYTES: usize = RING_BYTES / 16;

#[derive(Default)]
pub struct Functions {
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    /// By the keys of their recipes.
    programs: HashMap<String, Program>,
    functions: u32,
}

struct Program {
    /// It has a number only if it has source.
    number: Option<u32>,
    /// The numbers of its functions, by their names.
    functions: HashMap<String, u32>,
}

impl Functions {
    /// Returns the number of a kernel's function, as it is built for a queue. `object` is the
    /// kernel itself, if the current call is given that.
    pub fn number_of(
        &self,
        sender: &Sender,
        kernel: &Kernel,
        object: Option<KernelRef>,
        queue: Option<&Queue>,
    ) -> u32 {
        let recipe = kernel
            .program
            .recipe_for(queue)
            .unwrap_or_else(Recipe::empty);
        if let Some(number) = lock(&self.known).get(&recipe, kernel) {
            return number;
        }
        // The driver is not called under the lock.
        let indices = 0..kernel.arguments().values.len();
        let parameters = indices
            .map(|index| declared(kernel, object, index))
            .collect();
        lock(&self.known).add(sender, &recipe, kernel, parameters)
    }
}

impl Known {
    fn get(&self, recipe: &Recipe, kernel: &Kernel) -> Option<u32> {
        let program = self.programs.get(&recipe.key)?;
        program.functions.get(kernel.name()).copied()
    }

    fn add(
        &mut self,
        sender: &Sender,
        recipe: &Recipe,
        kernel: &Kernel,
        parameters: Vec<DeclaredParameter>,
    ) -> u32 {
        let next_program = self.programs.len() as u32;
        let program = self.programs.entry(recipe.key.clone());
        let program = program.or_insert_with(|| Program {
            number: send_source(sender, recipe, next_program).then_some(next_program),
            functions: HashMap::new(),
        });
        sender.send(&Record::Step(Step::Function(KernelFunction {
            name: kernel.name().into(),
            program: program.number,
            parameters,
        })));
        let number = self.functions;
        self.functions += 1;
        program.functions.insert(kernel.name().into(), number);
        number
    }
}

/// Sends a recipe if it has source, and returns whether it has.
fn send_source(sender: &Sender, recipe: &Recipe, program: u32) -> bool {
    let parts = recipe.program.parts();
    if !parts.iter().any(|it| matches!(it.code, Code::Source(_))) {
        return false;
    }
    for part in codec::encode(&recipe.program).chunks(PART_BYTES) {
        let bytes = part.into();
        sender.send(&Record::Step(Step::ProgramPart { program, bytes }));
    }
    true
}

fn declared(kernel: &Kernel, object: Option<KernelRef>, index: usize) -> DeclaredParameter {
    let parameter = kernel.parameter(index);
    let Some(space) = parameter.address_space else {
        return DeclaredParameter::default();
    };
    let has_qualifier = |kernel| {
        let index = index as u32;
        is_qualified_as_constant(ParameterOf { kernel, index })
    };
    DeclaredParameter {
        name: parameter.name.clone(),
        is_memory: (!parameter.is_sampler()).then(|| parameter.is_memory()),
        is_constant: space == CL_KERNEL_ARG_ADDRESS_CONSTANT || object.is_some_and(has_qualifier),
    }
}

fn is_qualified_as_constant(parameter: ParameterOf) -> bool {
    let qualifiers = parameter.word(CL_KERNEL_ARG_TYPE_QUALIFIER).unwrap_or(0);
    let access = parameter.uint(CL_KERNEL_ARG_ACCESS_QUALIFIER).ok();
    qualifiers & u64::from(CL_KERNEL_ARG_TYPE_CONST) != 0
        || access == Some(CL_KERNEL_ARG_ACCESS_READ_ONLY)
}
