//! The local sizes of a sweep.

use crate::worker::DeviceInfo;

/// `all` stays within the sizes at which kernels are usually fastest, and which nearly all can run at.
const GROUPS: std::ops::RangeInclusive<u64> = 16..=256;

#[derive(Clone)]
pub enum Local {
    /// The driver's choice.
    Auto,
    /// Powers of two that divide the global size.
    All,
    Size(Vec<u64>),
}

impl std::str::FromStr for Local {
    type Err = String;

    fn from_str(text: &str) -> Result<Local, String> {
        let size = || {
            let size: Vec<u64> = text
                .split('x')
                .map(|it| it.trim().parse().ok().filter(|n| (1..=1 << 20).contains(n)))
                .collect::<Option<_>>()?;
            (size.len() <= 3).then_some(Local::Size(size))
        };
        match text.trim() {
            "auto" => Ok(Local::Auto),
            "all" => Ok(Local::All),
            _ => size().ok_or(format!(
                "`{text}` is not a size such as 64 or 16x8, `auto` or `all`"
            )),
        }
    }
}

impl Local {
    /// Whether it can be given to a launch of this many dimensions.
    pub fn fits(&self, dimensions: usize) -> bool {
        !matches!(self, Local::Size(size) if size.len() > dimensions)
    }

    pub fn sizes(&self, global: &[u64], device: &DeviceInfo) -> Vec<Option<Vec<u64>>> {
        match self {
            _ if !self.fits(global.len()) => Vec::new(),
            Local::Auto => vec![None],
            Local::Size(size) => vec![Some(
                (0..global.len())
                    .map(|at| *size.get(at).unwrap_or(&1))
                    .collect(),
            )],
            Local::All => {
                let (mut sizes, most) =
                    (vec![Vec::new()], device.max_work_group.min(*GROUPS.end()));
                for (extent, &limit) in global.iter().zip(&device.max_work_items) {
                    let sides = (0..=GROUPS.end().ilog2())
                        .map(|power| 1 << power)
                        .filter(|side| extent % side == 0 && *side <= limit);
                    sizes = sizes
                        .iter()
                        .flat_map(|size| sides.clone().map(|side| [&size[..], &[side]].concat()))
                        .collect();
                    sizes.retain(|size| size.iter().product::<u64>() <= most);
                }
                let least = sizes
                    .iter()
                    .map(|size| size.iter().product())
                    .max()
                    .unwrap_or(1)
                    .min(*GROUPS.start());
                sizes
                    .into_iter()
                    .filter(|size| size.iter().product::<u64>() >= least)
                    .map(Some)
                    .collect()
            }
        }
    }
}
