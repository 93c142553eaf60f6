//! Which of its arguments a kernel may write through, as its source tells.
//!
//! Most arguments are only read, and need no watching at all. A qualifier cannot tell that, since a
//! cast undoes it.

use crate::objects::Recipe;
use crate::objects::kernels::Kernel;
use crate::objects::queues::Queue;
use crate::os;
use clreplay_source::accesses::{self, Unit};
use clreplay_wire::mutex::lock;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::thread;

/// The stack of the thread that reads a source. That of the application's thread may be tiny.
const STACK_BYTES: usize = 16 << 20;

/// What a kernel does with one argument.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Usage {
    NeverWrites,
    /// The source writes through it, or lets it go where that cannot be followed.
    Writes,
    /// The same, although it is declared `const`.
    WritesThroughConst,
    /// There is no source that we can follow.
    Unknown,
}

/// The usages of the kernels that have been launched.
#[derive(Default)]
pub struct Usages {
    /// By the keys of their recipes.
    programs: Mutex<HashMap<String, Program>>,
}

struct Program {
    units: Vec<Unit>,
    /// By their names.
    kernels: HashMap<String, Arc<[Usage]>>,
}

impl Usages {
    /// Returns a usage for each of a kernel's `arity` arguments, as it is built for a queue.
    pub fn of(&self, kernel: &Kernel, arity: usize, queue: &Queue) -> Arc<[Usage]> {
        let recipe = kernel.program.recipe_for(Some(queue));
        let recipe = recipe.unwrap_or_else(Recipe::empty);
        let name = kernel.name();
        let mut programs = lock(&self.programs);
        let known = programs
            .get(&recipe.key)
            .and_then(|it| it.kernels.get(name));
        // Programs that we know nothing of share one recipe.
        if let Some(usages) = known.filter(|usages| usages.len() == arity) {
            return usages.clone();
        }

        let program = programs
            .entry(recipe.key.clone())
            .or_insert_with(|| Program {
                units: with_large_stack(|| read_sources(&recipe)).unwrap_or_default(),
                kernels: HashMap::new(),
            });
        let find = || {
            program
                .units
                .iter()
                .find_map(|unit| unit.kernel(name, arity))
        };
        let usages: Arc<[Usage]> = match with_large_stack(find).flatten() {
            Some(found) if found.is_understood => found.parameters.iter().map(usage_of).collect(),
            _ => vec![Usage::Unknown; arity].into(),
        };
        program.kernels.insert(name.into(), usages.clone());
        usages
    }
}

fn read_sources(recipe: &Recipe) -> Vec<Unit> {
    let parts = recipe.program.parts().into_iter();
    let sources = parts.filter_map(|part| part.source_files());
    sources.map(|files| Unit::read(&files)).collect()
}

fn usage_of(parameter: &accesses::Parameter) -> Usage {
    if !parameter.usage.may_write || parameter.is_memory == Some(false) {
        Usage::NeverWrites
    } else if parameter.is_constant {
        Usage::WritesThroughConst
    } else {
        Usage::Writes
    }
}

/// Does some work on a thread of its own, if there can be one.
fn with_large_stack<T: Send>(work: impl FnOnce() -> T + Send) -> Option<T> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(STACK_BYTES);
        let spawned = os::without_signals(|| builder.spawn_scoped(scope, work));
        spawned.ok()?.join().ok()
    })
}
