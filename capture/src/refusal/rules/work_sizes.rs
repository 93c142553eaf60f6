//! The dimensions, the global size and the work-group of a launch.

use super::{by, product};
use crate::refusal::reason::Reason;
use opencl_sys::*;

/// The sizes that a launch asks for. Each list has an item for each dimension, or is NULL.
pub struct Sizes {
    pub dimensions: u32,
    pub global: Option<Vec<u64>>,
    pub local: Option<Vec<u64>>,
    pub offset: Option<Vec<u64>>,
}

/// What the device and the kernel allow.
pub struct Limits {
    /// The most work-items of a group in each of the device's dimensions.
    pub per_dimension: Vec<u64>,
    pub device_group: u64,
    pub kernel_group: Option<u64>,
    /// The kernel's `reqd_work_group_size`.
    pub required: Option<[u64; 3]>,
    /// The largest `size_t` of the device.
    pub largest_size: u64,
    /// Whether the device can run a last group that is smaller than the others.
    pub has_uneven_groups: bool,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum WorkReason {
    #[error("`work_dim` is {given}, and must be from 1 to {most}")]
    Dimensions { given: u32, most: usize },
    #[error("`global_work_size` is NULL")]
    NoGlobalSize,
    #[error("the global size {} has no work-items", by(.0))]
    EmptyGlobal(Vec<u64>),
    #[error("a global size of {size} is more than the {most} that the device's size_t holds")]
    GlobalTooLarge { size: u64, most: u64 },
    #[error(
        "the offset {offset} and the global size {size} add up to more than the {most} that the \
         device's size_t holds"
    )]
    OffsetTooLarge { offset: u64, size: u64, most: u64 },
    #[error("the work-group {} has no work-items", by(.0))]
    EmptyGroup(Vec<u64>),
    #[error(
        "a work-group of {}, where the device allows {most} (CL_DEVICE_MAX_WORK_GROUP_SIZE)",
        with_total(.local)
    )]
    OverDeviceLimit { local: Vec<u64>, most: u64 },
    #[error(
        "a work-group of {}, where this kernel allows {most} (CL_KERNEL_WORK_GROUP_SIZE)",
        with_total(.local)
    )]
    OverKernelLimit { local: Vec<u64>, most: u64 },
    #[error(
        "a local size of {size} in dimension {dimension}, where the device allows {most} \
         (CL_DEVICE_MAX_WORK_ITEM_SIZES)"
    )]
    OverDimensionLimit {
        dimension: usize,
        size: u64,
        most: u64,
    },
    #[error(
        "a work-group of {}, where the kernel requires {} (reqd_work_group_size)",
        by(.local), by(.required)
    )]
    NotAsRequired { local: Vec<u64>, required: [u64; 3] },
    #[error(
        "`local_work_size` is NULL, where the kernel requires {} (reqd_work_group_size)", by(.0)
    )]
    RequiredLeftOut([u64; 3]),
    #[error("the global size {} is not a multiple of the work-group {}", by(.global), by(.local))]
    Uneven { global: Vec<u64>, local: Vec<u64> },
}

/// Words a work-group: `512`, or `32x32 = 1024`.
fn with_total(local: &[u64]) -> String {
    match local {
        [size] => size.to_string(),
        _ => format!("{} = {}", by(local), product(local)),
    }
}

impl Reason for WorkReason {
    fn statuses(&self) -> &'static [i32] {
        use WorkReason::*;
        match self {
            Dimensions { .. } => &[CL_INVALID_WORK_DIMENSION],
            NoGlobalSize | EmptyGlobal(_) | GlobalTooLarge { .. } => &[CL_INVALID_GLOBAL_WORK_SIZE],
            OffsetTooLarge { .. } => &[CL_INVALID_GLOBAL_OFFSET],
            EmptyGroup(_) | OverDeviceLimit { .. } => {
                &[CL_INVALID_WORK_GROUP_SIZE, CL_INVALID_WORK_ITEM_SIZE]
            }
            OverKernelLimit { .. } => &[CL_INVALID_WORK_GROUP_SIZE, CL_OUT_OF_RESOURCES],
            OverDimensionLimit { .. } => &[CL_INVALID_WORK_ITEM_SIZE, CL_INVALID_WORK_GROUP_SIZE],
            NotAsRequired { .. } | RequiredLeftOut(_) | Uneven { .. } => {
                &[CL_INVALID_WORK_GROUP_SIZE]
            }
        }
    }
}

pub fn check(sizes: &Sizes, limits: &Limits) -> Vec<WorkReason> {
    let most = limits.per_dimension.len();
    if !(1..=most).contains(&(sizes.dimensions as usize)) {
        let given = sizes.dimensions;
        return vec![WorkReason::Dimensions { given, most }];
    }
    let mut reasons = Vec::from_iter(check_global(sizes, limits.largest_size));
    let Some(local) = &sizes.local else {
        reasons.extend(limits.required.map(WorkReason::RequiredLeftOut));
        return reasons;
    };
    if local.contains(&0) {
        reasons.push(WorkReason::EmptyGroup(local.clone()));
        return reasons;
    }
    reasons.extend(check_total(local, limits));
    reasons.extend(check_each_dimension(local, limits));
    reasons.extend(check_required(local, limits));

    // Where the device has uneven groups, only the program's build decides whether they are
    // allowed. So they are to blame only if nothing else is.
    if !limits.has_uneven_groups || reasons.is_empty() {
        reasons.extend(check_evenness(sizes.global.as_deref(), local));
    }
    reasons
}

fn check_global(sizes: &Sizes, most: u64) -> Option<WorkReason> {
    let Some(global) = &sizes.global else {
        return Some(WorkReason::NoGlobalSize);
    };
    if global.contains(&0) {
        return Some(WorkReason::EmptyGlobal(global.clone()));
    }
    if let Some(&size) = global.iter().find(|&&size| size > most) {
        return Some(WorkReason::GlobalTooLarge { size, most });
    }
    let mut ranges = sizes.offset.as_ref()?.iter().zip(global);
    let (&offset, &size) = ranges.find(|&(&offset, &size)| offset > most - size)?;
    Some(WorkReason::OffsetTooLarge { offset, size, most })
}

fn check_total(local: &[u64], limits: &Limits) -> Option<WorkReason> {
    let total = product(local);
    let local = local.to_vec();
    // The lower limit is the one to keep to.
    match limits.kernel_group {
        Some(most) if most < limits.device_group => {
            (total > most).then_some(WorkReason::OverKernelLimit { local, most })
        }
        _ => {
            let most = limits.device_group;
            (total > most).then_some(WorkReason::OverDeviceLimit { local, most })
        }
    }
}

fn check_each_dimension(local: &[u64], limits: &Limits) -> Option<WorkReason> {
    let mut dimensions = local.iter().zip(&limits.per_dimension).enumerate();
    let (dimension, (&size, &most)) = dimensions.find(|(_, (size, most))| size > most)?;
    Some(WorkReason::OverDimensionLimit {
        dimension,
        size,
        most,
    })
}

fn check_required(local: &[u64], limits: &Limits) -> Option<WorkReason> {
    let required = limits.required?;
    // A dimension that the launch does not have counts as 1.
    let given = std::array::from_fn(|dimension| local.get(dimension).copied().unwrap_or(1));
    (given != required).then(|| WorkReason::NotAsRequired {
        local: local.to_vec(),
        required,
    })
}

fn check_evenness(global: Option<&[u64]>, local: &[u64]) -> Option<WorkReason> {
    let global = global?;
    let mut dimensions = global.iter().zip(local);
    let is_even = dimensions.all(|(global, &local)| global.is_multiple_of(local));
    (!is_even).then(|| WorkReason::Uneven {
        global: global.to_vec(),
        local: local.to_vec(),
    })
}
