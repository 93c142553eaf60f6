//! Programs: what each was made of, and the recipe of its latest build for each device.

pub use super::binaries::is_own_binary;

use super::binaries::GivenBinary;
use super::queues::Queue;
use super::recipe::{Recipe, Recipes, source_with_headers};
use super::table::Table;
use super::variables;
use crate::api::{DeviceRef, Handle, ProgramRef, Ref};
use crate::cl::BuildOf;
use clreplay_format::program::{Blob, Code, Constant, Header};
use clreplay_wire::mutex::lock;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};

/// Each kernel counts as a reference, since the application can get the program back from it.
pub(super) static PROGRAMS: Table<Program> = Table::new();

/// One program.
pub struct Program {
    pub handle: Handle,
    material: Material,
    /// The values of its specialization constants, by their ids.
    constants: Mutex<BTreeMap<u32, Vec<u8>>>,
    recipes: Mutex<Recipes>,
    /// One more than the number of its last launch since it was built, or 0. It is kept only where
    /// there are program-scope variables, through which one launch depends on another.
    pub(super) last_launch: AtomicU64,
    /// Whether the driver has been asked for such variables since it was built.
    was_asked_for_variables: AtomicBool,
    /// The devices of its selected launches, if it has such variables.
    devices_used: Mutex<BTreeSet<Handle>>,
}

/// What a program was made of.
pub(super) enum Material {
    Source(Blob),
    Il(Blob),
    /// The binary for each device.
    Binaries(BTreeMap<Handle, GivenBinary>),
    /// The names of built-in kernels.
    BuiltIn(String),
    /// The recipes of a link.
    Linked(Recipes),
    /// It was made by an extension that we do not know.
    Unknown,
}

/// What a program was before a build, in case the driver refuses that.
pub(super) struct EarlierBuild {
    recipes: Recipes,
    last_launch: u64,
}

/// Adds a new program.
pub(super) fn add(handle: Handle, material: Material) -> Arc<Program> {
    // Some programs can give kernels without a build.
    let recipes = match &material {
        Material::Linked(recipes) => recipes.clone(),
        Material::Binaries(binaries) => {
            let binaries = binaries.iter();
            binaries
                .map(|(&device, binary)| (device, binary.recipe()))
                .collect()
        }
        Material::BuiltIn(kernels) => {
            let kernels = kernels.clone();
            let recipe = Recipe::new(Code::BuiltIn { kernels }, None);
            Recipes::from([(Handle::NULL, recipe)])
        }
        Material::Source(_) | Material::Il(_) | Material::Unknown => Recipes::new(),
    };
    let program = Program {
        handle,
        material,
        constants: Mutex::default(),
        recipes: Mutex::new(recipes),
        last_launch: AtomicU64::new(0),
        was_asked_for_variables: AtomicBool::new(false),
        devices_used: Mutex::default(),
    };
    PROGRAMS.insert(handle, program)
}

/// Returns whether the application holds a program, or one of its kernels.
pub fn is_alive(handle: Handle) -> bool {
    PROGRAMS.get(handle).is_some()
}

/// Returns the program of a new kernel, and counts the kernel's reference to it.
pub(super) fn retain_for_kernel(program: ProgramRef) -> Arc<Program> {
    PROGRAMS.retain(program.handle());
    let known = PROGRAMS.get(program.handle());
    let entry = known.unwrap_or_else(|| add(program.handle(), Material::Unknown));
    entry.ask_for_variables(program);
    entry
}

impl Program {
    /// Returns the recipe of the build that runs in a queue, or without one, that of any build.
    pub fn recipe_for(&self, queue: Option<&Queue>) -> Option<Arc<Recipe>> {
        self.recipe_among(queue.map_or(&[], |queue| &queue.lineage))
    }

    /// Returns the recipe of the build that runs on a device.
    pub(super) fn recipe_on(&self, device: DeviceRef) -> Option<Arc<Recipe>> {
        self.recipe_among(&device.lineage())
    }

    /// Returns the recipe for the first device of `lineage` that has one, since a sub-device uses
    /// its parent's build, or else any recipe.
    fn recipe_among(&self, lineage: &[Handle]) -> Option<Arc<Recipe>> {
        let recipes = lock(&self.recipes);
        let nearest = lineage.iter().find_map(|device| recipes.get(device));
        nearest.or(recipes.values().next()).cloned()
    }

    /// Returns what tells one build from another by its contents, for `--unique`.
    pub fn key(&self) -> String {
        let recipe = self.recipe_among(&[]);
        recipe.map(|recipe| recipe.key.clone()).unwrap_or_default()
    }

    /// Returns the devices for which it has been built or compiled.
    pub(super) fn devices(&self) -> Vec<Handle> {
        lock(&self.recipes).keys().copied().collect()
    }

    /// Returns whether it has program-scope variables.
    pub(super) fn has_variables(&self) -> bool {
        let recipes = lock(&self.recipes);
        recipes.values().any(|recipe| recipe.program.variables)
    }

    /// Notes a selected launch in a queue, and returns whether there was one on another device.
    pub fn note_device(&self, queue: &Queue) -> bool {
        let mut devices = lock(&self.devices_used);
        devices.extend(queue.lineage.first());
        devices.len() > 1
    }

    /// Returns its source, if it was made of source.
    pub(super) fn source(&self) -> Option<Blob> {
        match &self.material {
            Material::Source(text) => Some(text.clone()),
            _ => None,
        }
    }

    pub(super) fn set_constant(&self, id: u32, value: &[u8]) {
        lock(&self.constants).insert(id, value.into());
    }

    /// Returns what a build or a compilation with these options and headers would be.
    pub(super) fn plan_build(
        &self,
        devices: &[DeviceRef],
        options: Option<String>,
        embedded: Vec<Header>,
    ) -> Recipes {
        let devices = devices.iter().map(|device| device.handle());
        let code = match &self.material {
            Material::Source(text) => {
                let options = options.as_deref().unwrap_or_default();
                Code::Source(source_with_headers(text, options, embedded))
            }
            Material::Il(module) => Code::Il {
                module: module.clone(),
                constants: self.constants(),
            },
            Material::BuiltIn(kernels) => Code::BuiltIn {
                kernels: kernels.clone(),
            },
            Material::Binaries(binaries) => {
                let build = |device| Some((device, binaries.get(&device)?.recipe_with(&options)));
                return devices.filter_map(build).collect();
            }
            Material::Linked(recipes) => {
                let as_linked = |device| Some((device, recipes.get(&device)?.clone()));
                return devices.filter_map(as_linked).collect();
            }
            Material::Unknown => return Recipes::new(),
        };
        let recipe = Recipe::new(code, options);
        devices.map(|device| (device, recipe.clone())).collect()
    }

    fn constants(&self) -> Vec<Constant> {
        let constants = lock(&self.constants).clone().into_iter();
        constants
            .map(|(id, bytes)| Constant { id, bytes })
            .collect()
    }

    /// Takes on the recipes of a build, which also resets its variables.
    pub(super) fn begin_build(&self, recipes: Recipes) -> EarlierBuild {
        let mut current = lock(&self.recipes);
        let earlier = EarlierBuild {
            recipes: current.clone(),
            last_launch: self.last_launch.swap(0, Relaxed),
        };
        current.extend(recipes);
        self.was_asked_for_variables.store(false, Relaxed);
        earlier
    }

    pub(super) fn undo_build(&self, earlier: EarlierBuild) {
        *lock(&self.recipes) = earlier.recipes;
        self.last_launch.store(earlier.last_launch, Relaxed);
    }

    /// Marks the recipes that have program-scope variables of which only the driver can tell.
    fn ask_for_variables(&self, program: ProgramRef) {
        if self.was_asked_for_variables.load(Acquire)
            || matches!(self.material, Material::BuiltIn(_))
        {
            return;
        }
        let recipes = lock(&self.recipes).clone();
        for (handle, recipe) in recipes {
            // SAFETY: the driver accepted the device for this program, which keeps it alive.
            let device = unsafe { Ref::assume_alive(handle) };
            let build = BuildOf { program, device };
            if !recipe.program.variables && variables::are_hidden_in(&recipe.program, build) {
                lock(&self.recipes).insert(handle, recipe.with_variables());
            }
        }
        self.was_asked_for_variables.store(true, Release);
    }
}
