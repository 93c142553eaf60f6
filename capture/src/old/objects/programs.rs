//! Programs, and the recipe of each build. Headers are read at build time: they may be gone by the launch.

use super::Table;
use crate::lock;
use crate::old::entry::Handle;
use crate::old::entry::driver::About;
use crate::old::os;
use clreplay_format::limits;
use clreplay_format::memory::ChunkId;
use clreplay_format::program::{self, Blob, Code, Constant, Header, Source};
use clreplay_source::tokens;
use opencl_sys::*;
use std::collections::{BTreeMap, VecDeque};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

/// Each kernel counts as a reference, since the application can get the program back from it.
pub static PROGRAMS: Table<Program> = Table::new();

/// The binaries that the application has taken from its programs, by hash, the newest last.
static BINARIES: Mutex<VecDeque<(ChunkId, Arc<Recipe>)>> = Mutex::new(VecDeque::new());
const REMEMBERED_BINARIES: usize = 4096;

pub struct Program {
    pub handle: Handle,
    origin: Origin,
    constants: Mutex<BTreeMap<u32, Vec<u8>>>,
    recipes: Mutex<Recipes>,
    /// One more than the number of the last launch since the build, where there are program-scope variables.
    pub last_launch: AtomicU64,
}

pub enum Origin {
    Source(Blob),
    Il(Blob),
    /// Complete from the start.
    Binaries(Recipes),
    BuiltIn(String),
    Link,
    /// Made by an extension that we do not know.
    Unknown,
}

pub struct Recipe {
    pub program: program::Program,
    pub key: String,
    enqueues: OnceLock<bool>,
}

/// By device.
pub type Recipes = BTreeMap<Handle, Arc<Recipe>>;

impl Recipe {
    fn new(code: Code, options: Option<String>) -> Arc<Recipe> {
        let mut program = program::Program {
            options,
            variables: false,
            code,
        };
        program.variables = program.declares_variables();
        Recipe::of(program)
    }

    /// Stands for a program that we know nothing of.
    pub fn empty() -> Arc<Recipe> {
        Recipe::new(Code::Source(Source::new(Blob::default())), None)
    }

    fn of(program: program::Program) -> Arc<Recipe> {
        Arc::new(Recipe {
            key: program.fingerprint(),
            program,
            enqueues: OnceLock::new(),
        })
    }

    /// Whether its kernels may enqueue others; without source there is no telling.
    pub fn may_enqueue(&self) -> bool {
        let in_text = |text: &[u8]| {
            tokens::tokens(&tokens::clean(text)).any(|token| token == "enqueue_kernel")
        };
        let in_part = |part: &&program::Program| !matches!(&part.code, Code::Source(source) if !source.texts().any(in_text));
        *self
            .enqueues
            .get_or_init(|| self.program.parts().iter().any(in_part))
    }
}

impl Origin {
    /// A binary that came from a program of this process is replaced by that program's recipe.
    pub fn of_binaries(binaries: &[(Handle, &[u8])]) -> Origin {
        let recipe = |binary: &[u8]| {
            behind_binary(binary).unwrap_or_else(|| {
                Recipe::new(
                    Code::Binary {
                        binary: binary.into(),
                    },
                    None,
                )
            })
        };
        Origin::Binaries(
            binaries
                .iter()
                .map(|&(device, binary)| (device, recipe(binary)))
                .collect(),
        )
    }
}

impl Program {
    pub fn source(&self) -> Option<Blob> {
        if let Origin::Source(text) = &self.origin {
            Some(text.clone())
        } else {
            None
        }
    }

    pub fn specialize(&self, id: u32, value: &[u8]) {
        lock(&self.constants).insert(id, value.into());
    }

    /// What a build with these options would be.
    pub fn recipes(
        &self,
        devices: &[Handle],
        options: Option<String>,
        embedded: Vec<Header>,
    ) -> Recipes {
        let code = match &self.origin {
            Origin::Source(text) => Code::Source(with_headers(
                text,
                options.as_deref().unwrap_or_default(),
                embedded,
            )),
            Origin::Il(module) => {
                let constants = lock(&self.constants)
                    .iter()
                    .map(|(&id, bytes)| Constant {
                        id,
                        bytes: bytes.clone(),
                    })
                    .collect();
                Code::Il {
                    module: module.clone(),
                    constants,
                }
            }
            Origin::BuiltIn(kernels) => Code::BuiltIn {
                kernels: kernels.clone(),
            },
            Origin::Binaries(recipes) => {
                let built = |recipe: &Arc<Recipe>| match &recipe.program.code {
                    code @ Code::Binary { .. } => Recipe::new(code.clone(), options.clone()),
                    _ => recipe.clone(),
                };
                return devices
                    .iter()
                    .filter_map(|device| Some((*device, built(recipes.get(device)?))))
                    .collect();
            }
            Origin::Link | Origin::Unknown => return Recipes::new(),
        };
        let recipe = Recipe::new(code, options);
        devices
            .iter()
            .map(|&device| (device, recipe.clone()))
            .collect()
    }

    /// Returns what to `revert` to, should the driver refuse to build.
    pub fn adopt(&self, recipes: Recipes) -> (Recipes, u64) {
        let mut current = lock(&self.recipes);
        let previous = (current.clone(), self.last_launch.swap(0, Relaxed));
        current.extend(recipes);
        previous
    }

    pub fn revert(&self, (recipes, last_launch): (Recipes, u64)) {
        *lock(&self.recipes) = recipes;
        self.last_launch.store(last_launch, Relaxed);
    }

    /// A sub-device uses its parent's build.
    pub fn recipe(&self, device: Handle) -> Option<Arc<Recipe>> {
        let recipes = lock(&self.recipes).clone();
        let parent = |&device: &Handle| About::Device(device).handle(CL_DEVICE_PARENT_DEVICE).ok();
        let mut lineage = std::iter::successors(Some(device), |device| {
            parent(device).filter(|&it| it != Handle::NULL)
        });
        recipes
            .get(&device)
            .or_else(|| lineage.find_map(|device| recipes.get(&device)))
            .or(recipes.values().next())
            .cloned()
    }

    /// Tells builds apart, for `--unique`.
    pub fn key(&self) -> String {
        lock(&self.recipes)
            .values()
            .next()
            .map(|recipe| recipe.key.clone())
            .unwrap_or_default()
    }

    pub fn has_variables(&self) -> bool {
        lock(&self.recipes)
            .values()
            .any(|recipe| recipe.program.variables)
    }

    /// Of a binary, only the driver can tell.
    fn ask_for_variables(&self) {
        let recipes = lock(&self.recipes).clone();
        for (device, recipe) in recipes
            .into_iter()
            .filter(|(_, r)| r.program.is_tied_to_driver() && !r.program.variables)
        {
            let about = About::Build {
                program: self.handle,
                device,
            };
            if about
                .word(CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE)
                .unwrap_or(0)
                > 0
            {
                lock(&self.recipes).insert(
                    device,
                    Recipe::of(program::Program {
                        variables: true,
                        ..recipe.program.clone()
                    }),
                );
            }
        }
    }
}

fn with_headers(text: &Blob, options: &str, embedded: Vec<Header>) -> Source {
    let here = std::env::current_dir().unwrap_or_else(|_| "/".into());
    let mut source = Source {
        working_dir: here.to_string_lossy().into(),
        embedded,
        ..Source::new(text.clone())
    };
    let mut read = |path: &str| {
        // The folder's name may not be UTF-8, so go by the real one.
        let inside = path
            .strip_prefix(&source.working_dir)
            .and_then(|rest| rest.strip_prefix('/'));
        os::read_regular_file(&here.join(inside.unwrap_or(path)), limits::PROGRAM_BYTES)
            .map(Blob::from)
    };
    source.headers = source.find_headers(options, &mut read);
    if source.headers.is_empty() {
        source.working_dir.clear();
    }
    source
}

pub fn add(handle: Handle, origin: Origin) {
    let recipes = match &origin {
        Origin::Binaries(recipes) => recipes.clone(),
        Origin::BuiltIn(kernels) => [(
            Handle::NULL,
            Recipe::new(
                Code::BuiltIn {
                    kernels: kernels.clone(),
                },
                None,
            ),
        )]
        .into(),
        _ => Recipes::new(),
    };
    PROGRAMS.insert(
        handle,
        Program {
            handle,
            origin,
            constants: Mutex::default(),
            recipes: recipes.into(),
            last_launch: 0.into(),
        },
    );
}

pub fn add_linked(handle: Handle, recipes: Recipes) {
    add(handle, Origin::Link);
    PROGRAMS.get(handle).map(|program| program.adopt(recipes));
}

/// The inputs are copied now, since they may be released or compiled again.
pub fn link_recipes(inputs: &[Handle], devices: &[Handle], options: Option<String>) -> Recipes {
    let Some(inputs) = inputs
        .iter()
        .map(|&input| PROGRAMS.get(input))
        .collect::<Option<Vec<_>>>()
    else {
        return Recipes::new();
    };
    let compiled_for = || {
        inputs
            .first()
            .map(|first| lock(&first.recipes).keys().copied().collect())
            .unwrap_or_default()
    };
    let recipe = |device| {
        let inputs = inputs
            .iter()
            .map(|input| Some(input.recipe(device)?.program.clone()))
            .collect::<Option<_>>()?;
        Some((
            device,
            Recipe::new(Code::Linked { inputs }, options.clone()),
        ))
    };
    if devices.is_empty() {
        compiled_for()
    } else {
        devices.to_vec()
    }
    .into_iter()
    .filter_map(recipe)
    .collect()
}

/// The program of a new kernel, which holds it until the kernel is released.
pub fn for_kernel(handle: Handle) -> Arc<Program> {
    match PROGRAMS.get(handle) {
        Some(_) => PROGRAMS.retain(handle),
        None => add(handle, Origin::Unknown),
    }
    PROGRAMS
        .get(handle)
        .inspect(|program| program.ask_for_variables())
        .expect("the kernel's reference keeps it")
}

pub fn gave_binary(program: Handle, device: Handle, binary: &[u8]) {
    let recipe = PROGRAMS
        .get(program)
        .and_then(|program| program.recipe(device));
    if let Some(recipe) =
        recipe.filter(|recipe| !binary.is_empty() && !recipe.program.is_tied_to_driver())
    {
        let hash = ChunkId::fast(binary);
        let mut binaries = lock(&BINARIES);
        binaries.retain(|known| known.0 != hash);
        if binaries.len() == REMEMBERED_BINARIES {
            binaries.pop_front();
        }
        binaries.push_back((hash, recipe));
    }
}

pub fn behind_binary(binary: &[u8]) -> Option<Arc<Recipe>> {
    let hash = ChunkId::fast(binary);
    lock(&BINARIES)
        .iter()
        .find(|known| known.0 == hash)
        .map(|known| known.1.clone())
}
