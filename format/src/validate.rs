//! What a launch and a program must satisfy before anything acts on them. The limits lie far above what applications
//! use.

use crate::image::{ImageKind, ImageShape};
use crate::launch::{Launch, Value, Work};
use crate::memory::{Allocation, CHUNK, Storage};
use crate::program::{Code, Program};
use clreplay_source::options::{self, OptionKind};
use clreplay_source::paths::join;

use crate::limits::*;
macro_rules! require {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)*));
        }
    };
}

/// Says what is wrong with a launch that contradicts itself or exceeds a limit.
pub fn check(launch: &Launch) -> Result<(), String> {
    require!(
        launch.kernel.len() <= NAME_BYTES && !launch.kernel.contains('\0'),
        "the kernel's name is not a name"
    );
    require!(
        launch.arguments.len() <= ARGUMENTS,
        "it has more than {ARGUMENTS} arguments"
    );
    require!(
        launch.allocations.len() <= ALLOCATIONS,
        "it has more than {ALLOCATIONS} allocations"
    );
    require!(
        launch.follows.is_none_or(|earlier| earlier < launch.number),
        "it follows a launch that is not earlier"
    );
    if launch.kernel.is_empty() {
        let is_bare = launch.work == Work::default()
            && launch.arguments.is_empty()
            && launch.allocations.is_empty();
        require!(
            is_bare,
            "it names no kernel, yet has a work size, arguments or memory"
        );
    } else {
        let (work, dimensions) = (&launch.work, launch.work.global.len());
        require!(
            (1..=3).contains(&dimensions),
            "its work size has {dimensions} dimensions"
        );
        let agree = [&work.local, &work.offset]
            .into_iter()
            .flatten()
            .all(|sizes| sizes.len() == dimensions);
        require!(
            agree,
            "its global size, local size and offset differ in dimensions"
        );
        require!(
            work.global
                .iter()
                .try_fold(1u64, |n, &size| n.checked_mul(size))
                .is_some(),
            "its work size overflows"
        );
    }
    for (index, allocation) in launch.allocations.iter().enumerate() {
        check_allocation(allocation, launch.finished)
            .map_err(|cause| format!("allocation {index} {cause}"))?;
    }
    for (index, argument) in launch.arguments.iter().enumerate() {
        check_value(&argument.value, launch)
            .map_err(|cause| format!("argument {index} {cause}"))?;
    }
    Ok(())
}

/// Says what is wrong with a program whose options or paths exceed a limit.
pub fn check_program<B>(program: &Program<B>) -> Result<(), String> {
    check_recipe(program, &mut 0)
}

fn check_recipe<B>(program: &Program<B>, path_bytes: &mut usize) -> Result<(), String> {
    let given = program.options.as_deref().unwrap_or_default();
    require!(
        given.len() <= OPTIONS_BYTES,
        "its options have more than {OPTIONS_BYTES} bytes"
    );
    match &program.code {
        Code::Source(source) => {
            let headers = source
                .headers
                .iter()
                .chain(&source.embedded)
                .map(|header| header.path.clone());
            let in_options =
                options::split(given)
                    .into_iter()
                    .filter_map(|option| match option.kind {
                        OptionKind::Folder(_, path) | OptionKind::File(_, path) => Some(path),
                        OptionKind::Define(_) | OptionKind::Other(_) => None,
                    });
            // Replay leads to an option's path from the working directory, even to an absolute one.
            let in_options =
                in_options.map(|path| join(&source.working_dir, path.trim_start_matches('/')));
            for path in std::iter::once(source.working_dir.clone())
                .chain(headers)
                .chain(in_options)
            {
                *path_bytes += path.len();
                require!(
                    path.len() <= PATH_BYTES,
                    "a path has more than {PATH_BYTES} bytes"
                );
                require!(
                    path.split('/').count() <= PATH_PARTS,
                    "a path has more than {PATH_PARTS} parts"
                );
                require!(!path.contains('\0'), "a path holds a NUL");
                require!(
                    *path_bytes <= ALL_PATHS_BYTES,
                    "its paths have more than {ALL_PATHS_BYTES} bytes together"
                );
            }
            Ok(())
        }
        Code::Linked { inputs } => inputs
            .iter()
            .try_for_each(|input| check_recipe(input, path_bytes)),
        Code::Il { .. } | Code::Binary { .. } | Code::BuiltIn { .. } => Ok(()),
    }
}

fn check_allocation(allocation: &Allocation, finished: bool) -> Result<(), String> {
    let size = allocation.size;
    require!(
        (1..=ALLOCATION_BYTES).contains(&size),
        "has {size} bytes; the limit is 1 to {ALLOCATION_BYTES}"
    );
    require!(
        allocation.after.is_some() == finished,
        "and `finished` disagree on whether there is a reference"
    );
    let needed = size.div_ceil(CHUNK as u64);
    for side in std::iter::once(&allocation.before).chain(&allocation.after) {
        require!(
            side.len() as u64 == needed,
            "lists {} chunks, where {size} bytes need {needed}",
            side.len()
        );
    }
    match &allocation.storage {
        Storage::Buffer => {}
        Storage::Image { shape } => {
            check_shape(shape)?;
            require!(
                shape.bytes() == size,
                "is an image of {} bytes, not {size}",
                shape.bytes()
            );
            require!(
                shape.kind != ImageKind::D1Buffer,
                "is a buffer image without a buffer"
            );
            require!(
                shape.row_bytes() <= ROW_BYTES,
                "has rows of more than {ROW_BYTES} bytes"
            );
        }
        Storage::Addressed { address, .. } => {
            require!(
                *address > 0 && address.checked_add(size).is_some(),
                "has an impossible address"
            );
        }
    }
    Ok(())
}

fn check_shape(shape: &ImageShape) -> Result<(), String> {
    require!(
        (1..=64).contains(&shape.pixel_size),
        "has pixels of {} bytes",
        shape.pixel_size
    );
    require!(
        (1..=ALLOCATION_BYTES).contains(&shape.bytes()),
        "is an image of an impossible size"
    );
    let dimensions = match shape.kind {
        ImageKind::D1 | ImageKind::D1Buffer => 1,
        ImageKind::D1Array | ImageKind::D2 => 2,
        ImageKind::D2Array | ImageKind::D3 => 3,
    };
    require!(
        shape.region[dimensions..].iter().all(|&n| n == 1),
        "has more dimensions than its kind of image"
    );
    Ok(())
}

fn check_value(value: &Value, launch: &Launch) -> Result<(), String> {
    let storage = |index: usize| {
        let allocation = launch.allocations.get(index);
        allocation
            .map(|a| &a.storage)
            .ok_or_else(|| format!("names allocation {index}, which does not exist"))
    };
    match value {
        Value::Bytes { bytes } => {
            require!(
                (1..=VALUE_BYTES).contains(&bytes.len()),
                "has {} bytes; the limit is 1 to {VALUE_BYTES}",
                bytes.len()
            );
        }
        Value::Buffer {
            allocation, size, ..
        } => {
            require!(
                !matches!(storage(*allocation)?, Storage::Image { .. }),
                "is a buffer inside an image"
            );
            require!(*size > 0, "is an empty buffer");
        }
        Value::Pointer { allocation, offset } => {
            require!(
                storage(*allocation)?.address().is_some(),
                "points into memory that has no address"
            );
            require!(
                *offset <= launch.allocations[*allocation].size,
                "points outside its allocation"
            );
        }
        Value::Image {
            allocation,
            offset,
            row_pitch,
            shape,
        } => {
            check_shape(shape)?;
            require!(*row_pitch >= shape.row_bytes(), "has rows that overlap");
            if let Storage::Image { shape: own } = storage(*allocation)? {
                let same = (own.kind, own.region, own.pixel_size)
                    == (shape.kind, shape.region, shape.pixel_size);
                require!(
                    same && *offset == 0 && *row_pitch == shape.row_bytes(),
                    "differs in shape from its image"
                );
            } else {
                require!(
                    matches!(shape.kind, ImageKind::D1Buffer | ImageKind::D2),
                    "cannot lie in a buffer"
                );
            }
        }
        Value::Missing => {
            require!(!launch.gaps.is_empty(), "is missing, and no gap says why");
        }
        Value::Local { .. } | Value::Null | Value::Sampler { .. } => {}
    }
    if let Some((allocation, bytes)) = value.view(&launch.allocations) {
        let size = launch.allocations[allocation].size;
        require!(
            bytes.end <= size,
            "ends at byte {}, outside its allocation of {size} bytes",
            bytes.end
        );
    }
    Ok(())
}
