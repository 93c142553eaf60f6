//! Building, compiling and linking programs.
//!
//! A program has its recipes before the driver starts, since a callback may use the program before
//! the call returns.

use crate::api::{Call, DeviceRef, ProgramRef, Ref, Text, args};
use crate::cl;
use crate::objects::programs::{self, Material, PROGRAMS, Program};
use crate::objects::recipe::{Recipe, Recipes};
use clreplay_format::program::{Code, Header};
use opencl_sys::{CL_BUILD_PROGRAM_FAILURE, CL_COMPILE_PROGRAM_FAILURE, CL_SUCCESS};
use std::sync::Arc;

/// Someone who is told of each build, compilation or link, as it is for its first device.
pub trait BuildObserver {
    /// What it needs to remember during the build.
    type Build;

    /// Is called before the compiler starts, which may crash.
    fn begin(&self, device: DeviceRef, recipe: &Recipe) -> Option<Self::Build>;

    /// Is called with the call's status. A link that fails may leave no program.
    fn end(&self, build: Self::Build, program: Option<ProgramRef>, device: DeviceRef, status: i32);
}

/// Records the recipes of `clBuildProgram`.
pub fn build(call: &Call, args: args::clBuildProgram, observer: &impl BuildObserver) {
    let request = Request {
        program: args.program,
        devices: args.device_list.items(),
        options: args.options,
        embedded: Vec::new(),
        makes_executable: true,
    };
    request.forward(call, observer);
}

/// Records the recipes of `clCompileProgram`, with the headers that it is given.
pub fn compile(call: &Call, args: args::clCompileProgram, observer: &impl BuildObserver) {
    let names = args.header_include_names.items();
    let headers = args.input_headers.items().iter().zip(names);
    let embedded = headers.filter_map(|(program, name)| {
        Some(Header {
            path: name.to_string_lossy()?,
            text: PROGRAMS.get(program.handle())?.source()?,
        })
    });
    let request = Request {
        program: args.program,
        devices: args.device_list.items(),
        options: args.options,
        embedded: embedded.collect(),
        makes_executable: false,
    };
    request.forward(call, observer);
}

/// A build or a compilation that the application asks for.
struct Request<'a> {
    program: ProgramRef<'a>,
    /// If there are none, it is for all the program's devices.
    devices: &'a [DeviceRef<'a>],
    options: Text<'a>,
    /// The headers that are given as programs.
    embedded: Vec<Header>,
    /// Whether it is a build.
    makes_executable: bool,
}

impl Request<'_> {
    /// Gives the program its new recipes, and takes them back if the compiler does not run.
    fn forward(self, call: &Call, observer: &impl BuildObserver) {
        let Some(program) = PROGRAMS.get(self.program.handle()) else {
            return;
        };
        let devices = match self.devices {
            [] => self.program.devices().unwrap_or_default(),
            named => named.to_vec(),
        };
        let options = self.options.to_string_lossy();
        let mut recipes = program.plan_build(&devices, options, self.embedded);
        if self.makes_executable {
            for recipe in recipes.values_mut() {
                *recipe = recipe.executable();
            }
        }
        let observed = begin(observer, &devices, &recipes);
        let earlier = program.begin_build(recipes);

        let kept = cl::keep_program(call);
        let status = call.forward_for_status();
        let was_replaced = matches!(
            status,
            CL_SUCCESS | CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE
        );
        if !was_replaced {
            program.undo_build(earlier);
        }
        if let Some((build, device)) = observed {
            observer.end(build, kept.program(call), device, status);
        }
    }
}

/// Adds the program that `clLinkProgram` makes.
pub fn link(call: &Call, args: args::clLinkProgram, observer: &impl BuildObserver) {
    let known = |input: &ProgramRef| PROGRAMS.get(input.handle());
    let inputs: Option<Vec<_>> = args.input_programs.items().iter().map(known).collect();
    let mut devices = args.device_list.items().to_vec();
    if devices.is_empty()
        && let Some([first, ..]) = inputs.as_deref()
    {
        // SAFETY: the input is an argument of this call, and keeps its devices alive.
        let alive = |device| unsafe { Ref::assume_alive(device) };
        devices = first.devices().into_iter().map(alive).collect();
    }
    let recipes = match inputs {
        Some(inputs) => plan_link(&inputs, &devices, args.options.to_string_lossy()),
        None => Recipes::new(),
    };
    let observed = begin(observer, &devices, &recipes);

    let kept = cl::forward_link(call, |program| {
        programs::add(program, Material::Linked(recipes));
    });
    if let Some((build, device)) = observed {
        observer.end(build, kept.program(call), device, call.forward_for_status());
    }
}

/// Returns the recipes of a link. They copy the inputs', which may be released or compiled again.
fn plan_link(inputs: &[Arc<Program>], devices: &[DeviceRef], options: Option<String>) -> Recipes {
    let mut recipes = Recipes::new();
    for &device in devices {
        let compiled = |input: &Arc<Program>| Some(input.recipe_on(device)?.program.clone());
        if let Some(inputs) = inputs.iter().map(compiled).collect() {
            let recipe = Recipe::new(Code::Linked { inputs }, options.clone());
            recipes.insert(device.handle(), recipe);
        }
    }
    recipes
}

/// Tells the observer of the first of the recipes. Returns what it remembers, and the device.
fn begin<'a, O: BuildObserver>(
    observer: &O,
    devices: &[DeviceRef<'a>],
    recipes: &Recipes,
) -> Option<(O::Build, DeviceRef<'a>)> {
    let (&handle, recipe) = recipes.first_key_value()?;
    let &device = devices.iter().find(|device| device.handle() == handle)?;
    Some((observer.begin(device, recipe)?, device))
}
