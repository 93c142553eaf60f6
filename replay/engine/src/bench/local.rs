//! The local work sizes that a sweep tries.

use crate::worker::DeviceInfo;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// The most dimensions that a launch can have.
pub(super) const MAX_DIMENSIONS: usize = 3;
/// The work-items along one side of a size that is written out.
const SIDES: RangeInclusive<u64> = 1..=1 << 20;
/// The work-items in a group that `all` tries. Kernels are usually fastest within this range, and
/// nearly all can run anywhere in it.
const USUAL_GROUPS: RangeInclusive<u64> = 16..=256;

/// A launch's local size. `None` leaves it to the driver.
pub(super) type LocalSize = Option<Vec<u64>>;

/// One item of `--sweep-local`.
#[derive(Clone, Debug)]
pub enum Local {
    /// The driver's choice.
    Auto,
    /// Every usual size whose sides are powers of two that divide the global size.
    All,
    /// One size. Dimensions that it leaves out are 1.
    Size(Vec<u64>),
}

/// The error of a text that is no [`Local`].
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a size such as 64 or 16x8, `auto` or `all`")]
pub struct InvalidLocal(String);

impl FromStr for Local {
    type Err = InvalidLocal;

    fn from_str(text: &str) -> Result<Local, InvalidLocal> {
        match text.trim() {
            "auto" => Ok(Local::Auto),
            "all" => Ok(Local::All),
            size => parse_size(size)
                .map(Local::Size)
                .ok_or_else(|| InvalidLocal(text.into())),
        }
    }
}

fn parse_size(text: &str) -> Option<Vec<u64>> {
    let parse_side = |side: &str| side.trim().parse().ok().filter(|n| SIDES.contains(n));
    let size: Vec<u64> = text.split('x').map(parse_side).collect::<Option<_>>()?;
    (size.len() <= MAX_DIMENSIONS).then_some(size)
}

impl Local {
    /// Returns the local sizes that it stands for, for a launch of this global size.
    pub(super) fn sizes(&self, global: &[u64], device: &DeviceInfo) -> Vec<LocalSize> {
        match self {
            Local::Auto => vec![None],
            Local::All => {
                let sizes = usual_sizes(global, device.max_work_group, &device.max_work_items);
                sizes.into_iter().map(Some).collect()
            }
            Local::Size(size) if size.len() > global.len() => Vec::new(),
            Local::Size(size) => {
                let mut size = size.clone();
                size.resize(global.len(), 1);
                vec![Some(size)]
            }
        }
    }
}

/// Returns the sizes of [`Local::All`], within a device's limits on a group and on each side.
fn usual_sizes(global: &[u64], max_group: u64, max_sides: &[u64]) -> Vec<Vec<u64>> {
    let work_items = |size: &[u64]| size.iter().product::<u64>();
    let most = max_group.min(*USUAL_GROUPS.end());

    // Each round extends every size by one more dimension.
    let mut sizes = vec![Vec::new()];
    for (&extent, &max_side) in global.iter().zip(max_sides) {
        let sides: Vec<u64> = (0..=USUAL_GROUPS.end().ilog2())
            .map(|power| 1 << power)
            .filter(|&side| extent % side == 0 && side <= max_side)
            .collect();
        let mut extended = Vec::new();
        for size in &sizes {
            for &side in &sides {
                if work_items(size) * side <= most {
                    extended.push([size.as_slice(), &[side]].concat());
                }
            }
        }
        sizes = extended;
    }

    // Where no size is as large as is usual, the largest are tried.
    let largest = sizes.iter().map(|size| work_items(size)).max().unwrap_or(1);
    let least = largest.min(*USUAL_GROUPS.start());
    sizes.retain(|size| work_items(size) >= least);
    sizes
}

#[cfg(test)]
mod tests {
    use super::usual_sizes;

    #[test]
    fn all_tries_the_powers_of_two_from_16_that_divide_the_global_size() {
        assert_eq!(usual_sizes(&[192], 1024, &[1024]), [[16], [32], [64]]);
    }

    #[test]
    fn all_keeps_within_the_limits_of_the_device() {
        assert_eq!(usual_sizes(&[64, 64], 16, &[8, 4]), [[4, 4], [8, 2]]);
    }

    #[test]
    fn all_tries_the_largest_size_where_none_reaches_16() {
        assert_eq!(usual_sizes(&[12], 1024, &[1024]), [[4]]);
    }
}
