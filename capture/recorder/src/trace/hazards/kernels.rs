//! What the kernels of a process do with their arguments, from their source and from the driver.

use clreplay_format::launch::Work;
use clreplay_format::program::Program;
use clreplay_source::accesses::{self, Argument, Touch, Unit, Usage};
use clreplay_wire::codec;
use clreplay_wire::trace::PartyLaunch;
use clreplay_wire::trace::step::{DeclaredParameter, KernelFunction};
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

/// The function of a kernel.
pub struct Function {
    pub name: String,
    pub parameters: Vec<Parameter>,
    code: Option<accesses::Kernel>,
}

pub struct Parameter {
    pub name: Option<String>,
    /// Whether it takes a buffer, an image or an address, if that is known.
    pub is_memory: Option<bool>,
    /// Whether it is declared as memory that is not written.
    pub is_constant: bool,
    pub usage: Usage,
}

impl Parameter {
    fn new(declared: DeclaredParameter, read: Option<&accesses::Parameter>) -> Parameter {
        Parameter {
            name: declared.name.or_else(|| Some(read?.name.clone())),
            is_memory: read.and_then(|it| it.is_memory).or(declared.is_memory),
            is_constant: declared.is_constant || read.is_some_and(|it| it.is_constant),
            usage: read.map_or(Usage::ANY, |it| it.usage),
        }
    }
}

impl Function {
    /// Returns whether its source says what it does with its arguments.
    pub fn is_understood(&self) -> bool {
        self.code.as_ref().is_some_and(|code| code.is_understood)
    }

    /// Names it in a hazard, with one of its parameters.
    pub fn describe(&self, launch: Option<u64>, parameter: usize) -> PartyLaunch {
        PartyLaunch {
            kernel: self.name.clone(),
            number: launch,
            argument: Some(parameter as u32),
            argument_name: self
                .parameters
                .get(parameter)
                .and_then(|it| it.name.clone()),
        }
    }
}

/// One launch of a function.
pub struct Launch {
    pub function: Arc<Function>,
    pub number: u64,
    work: Work,
    arguments: Vec<Argument>,
    // These two are worked out only once a hazard depends on them.
    usages: OnceLock<Option<Vec<Usage>>>,
    touches: OnceLock<Vec<Touch>>,
}

impl Launch {
    pub fn new(function: Arc<Function>, number: u64, work: Work, arguments: Vec<Argument>) -> Self {
        Launch {
            function,
            number,
            work,
            arguments,
            usages: OnceLock::new(),
            touches: OnceLock::new(),
        }
    }

    /// Returns what it may do through a parameter, given its other arguments.
    pub fn usage(&self, parameter: usize) -> Usage {
        let work_out = || self.function.code.as_ref()?.usages_with(&self.arguments);
        let usages = self.usages.get_or_init(work_out).as_ref();
        usages.map_or(Usage::ANY, |usages| usages[parameter])
    }

    /// Returns some of the reads and writes that it surely makes.
    pub fn touches(&self) -> &[Touch] {
        let launch = accesses::Launch {
            global: &self.work.global,
            local: self.work.local.as_deref(),
            offset: self.work.offset.as_deref(),
            arguments: &self.arguments,
        };
        let code = self.function.code.as_ref();
        let work_out = || code.map(|code| code.touches(&launch)).unwrap_or_default();
        self.touches.get_or_init(work_out)
    }
}

/// The functions and programs that a process has told of.
#[derive(Default)]
pub struct Functions {
    /// The encoded recipes that have not been read yet, by their programs' numbers.
    recipes: HashMap<u32, Vec<u8>>,
    /// The sources that each other program is made of.
    units: HashMap<u32, Vec<Unit>>,
    functions: Vec<Arc<Function>>,
}

impl Functions {
    pub fn add_program_part(&mut self, program: u32, bytes: Vec<u8>) {
        self.recipes.entry(program).or_default().extend(bytes);
    }

    pub fn add(&mut self, function: KernelFunction) {
        let code = function.program.and_then(|program| {
            let mut units = self.units_of(program).iter();
            units.find_map(|unit| unit.kernel(&function.name, function.parameters.len()))
        });
        let read = |index: usize| code.as_ref().map(|code| &code.parameters[index]);
        let declared = function.parameters.into_iter().enumerate();
        let parameters = declared.map(|(index, it)| Parameter::new(it, read(index)));
        self.functions.push(Arc::new(Function {
            name: function.name,
            parameters: parameters.collect(),
            code,
        }));
    }

    fn units_of(&mut self, program: u32) -> &[Unit] {
        self.units.entry(program).or_insert_with(|| {
            let recipe = self.recipes.remove(&program).unwrap_or_default();
            let program = codec::decode::<Program>(&recipe);
            let parts = program.iter().flat_map(Program::parts);
            parts.filter_map(read_source).collect()
        })
    }

    pub fn get(&self, number: u32) -> Option<&Arc<Function>> {
        self.functions.get(number as usize)
    }

    /// Returns the name that a parameter has in all the kernels of a name.
    pub fn parameter_name(&self, kernel: &str, index: usize) -> Option<String> {
        let namesakes = self.functions.iter().filter(|it| it.name == kernel);
        let mut names = namesakes.map(|it| it.parameters.get(index)?.name.as_ref());
        let first = names.next()?;
        first.filter(|_| names.all(|name| name == first)).cloned()
    }
}

fn read_source(part: &Program) -> Option<Unit> {
    Some(Unit::read(&part.source_files()?))
}
