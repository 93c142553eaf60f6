//! Works out which memory a launch is given, and what its kernel may do with each argument.

use super::access::{Access, Reach};
use super::command::Command;
use super::kernels::{Function, Launch, Parameter};
use super::lifetimes;
use super::memory::Memory;
use super::objects::{Nature, Object};
use super::process::{Finding, Process};
use clreplay_format::commands::Extent;
use clreplay_source::accesses::{Argument, Direction};
use clreplay_wire::trace::step::{Given, LaunchTask};
use clreplay_wire::trace::{Action, Certainty, Hazard, Party, Unwatched};
use std::sync::Arc;

/// What a launch does with memory.
#[derive(Default)]
pub struct Examined {
    pub accesses: Vec<Access>,
    /// The bytes that its code may write. Kernels do write to what is declared as read-only.
    pub may_be_written: Vec<Extent>,
    pub findings: Vec<Finding>,
}

/// The memory that an argument leads to.
struct Target {
    memory: Arc<Memory>,
    /// Where the argument points to, in the object that holds the memory.
    base: u64,
}

/// Examines the arguments of a launch that a command makes.
pub fn examine(process: &Process, command: &Arc<Command>, task: LaunchTask) -> Option<Examined> {
    let function = process.functions.get(task.function)?;
    let mut examined = Examined::default();
    let mut targets = Vec::new();
    for (index, parameter) in function.parameters.iter().enumerate() {
        let given = *task.arguments.get(index)?;
        let user = || Party {
            launch: Some(function.describe(Some(task.number), index)),
            ..command.party(Action::Uses)
        };
        let released = task.kernel.and_then(|kernel| {
            let bound = process.bindings.get(kernel, index, word_of(given)?);
            released_argument(process, parameter, given, bound, user)
        });
        targets.push(target_of(process, parameter, given).filter(|_| released.is_none()));
        examined.findings.extend(released.map(Finding::Hazard));
    }
    if task.work.items() == 0 {
        return Some(examined);
    }
    let has_memory = targets.iter().any(Option::is_some);
    examined
        .findings
        .extend(unwatched(function, &task, has_memory));

    let arguments = task.arguments.iter().zip(&targets);
    let arguments = arguments.map(|(given, target)| match (given, target) {
        (_, Some(_)) => Argument::Memory,
        (Given::Word(number), None) => Argument::Number(*number),
        _ => Argument::Other,
    });
    let launch = Launch::new(
        function.clone(),
        task.number,
        task.work,
        arguments.collect(),
    );
    let launch = Arc::new(launch);
    for (index, target) in targets.into_iter().enumerate() {
        if let Some(target) = target {
            examined.add(command, &launch, index, target);
        }
    }
    Some(examined)
}

impl Examined {
    fn add(&mut self, command: &Arc<Command>, launch: &Arc<Launch>, index: usize, target: Target) {
        let Target { memory, base } = target;
        let parameter = &launch.function.parameters[index];
        let access = |direction| Access {
            command: command.clone(),
            memory: memory.clone(),
            bytes: memory.made.whole.clone(),
            direction,
            reach: Reach::Argument {
                launch: launch.clone(),
                index,
                base,
            },
        };
        let usage = parameter.usage;
        // A promise not to write is believed, unless writing is all that the code does.
        let is_read_only = usage.may_read && (parameter.is_constant || memory.made.is_read_only);
        if usage.may_read {
            self.accesses.push(access(Direction::Read));
        }
        if usage.may_write && !is_read_only {
            self.accesses.push(access(Direction::Write));
        }
        if usage.may_write {
            self.may_be_written.push(memory.made.whole.clone());
        }
    }
}

fn word_of(given: Given) -> Option<u64> {
    match given {
        Given::Word(word) | Given::Pointer { address: word, .. } => Some(word),
        Given::Other => None,
    }
}

fn target_of(process: &Process, parameter: &Parameter, given: Given) -> Option<Target> {
    match given {
        Given::Word(handle) if parameter.is_memory != Some(false) => {
            let memory = process.objects.get(handle)?.memory()?.clone();
            let base = memory.made.whole.offset;
            Some(Target { memory, base })
        }
        Given::Pointer { place, .. } => {
            let (object, base) = place?;
            let memory = process.stores.get(object)?.owner.as_ref()?.memory.clone();
            Some(Target { memory, base })
        }
        _ => None,
    }
}

/// Returns the hazard of an argument whose object has been released. `bound` is the object that it
/// named when it was set, if that was alive.
fn released_argument(
    process: &Process,
    parameter: &Parameter,
    given: Given,
    bound: Option<&Arc<Object>>,
    user: impl FnOnce() -> Party,
) -> Option<Hazard> {
    let (object, is_sure) = match given {
        Given::Word(_) if parameter.is_memory == Some(false) => return None,
        Given::Word(handle) => {
            let object = bound.or_else(|| process.objects.get(handle))?;
            let is_argument = matches!(object.nature, Nature::Memory(_) | Nature::Sampler);
            let is_sure = bound.is_some() || parameter.is_memory == Some(true);
            is_argument.then_some((object, is_sure))?
        }
        // The system may have given the address to the application again, and a kernel need not
        // follow a pointer.
        Given::Pointer {
            address,
            place: None,
        } => {
            let object = bound.or_else(|| process.allocations.containing(address))?;
            let is_used = parameter.usage.may_read || parameter.usage.may_write;
            (object, bound.is_some() && is_used)
        }
        _ => return None,
    };
    let mut hazard = lifetimes::use_of(object, user)?;
    if !is_sure {
        hazard.certainty = Certainty::Possible;
    }
    Some(hazard)
}

fn unwatched(function: &Function, task: &LaunchTask, has_memory: bool) -> Vec<Finding> {
    let mut unwatched = Vec::new();
    if has_memory && !function.is_understood() {
        unwatched.push(Unwatched::KernelCode(function.name.clone()));
    }
    if task.reaches_further {
        unwatched.push(Unwatched::StoredPointers(function.name.clone()));
    }
    unwatched.into_iter().map(Finding::Unwatched).collect()
}
