//! Statistics of a kernel's times.

/// A summary of several times, in seconds.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
pub struct Timing {
    /// The least.
    pub min: f64,
    /// The median.
    pub median: f64,
    /// The greatest.
    pub max: f64,
    /// The interquartile range.
    pub spread: f64,
}

impl Timing {
    /// Returns the summary of `samples`, if there are any.
    pub(super) fn of(samples: &[f64]) -> Option<Timing> {
        let mut sorted = samples.to_vec();
        sorted.sort_by(f64::total_cmp);
        Some(Timing {
            min: *sorted.first()?,
            median: quantile(&sorted, 0.5),
            max: *sorted.last()?,
            spread: quantile(&sorted, 0.75) - quantile(&sorted, 0.25),
        })
    }
}

/// Returns the value below which `share` of the samples lie, interpolating between two of them.
fn quantile(sorted: &[f64], share: f64) -> f64 {
    let position = share * (sorted.len() - 1) as f64;
    let below = sorted[position.floor() as usize];
    let above = sorted[position.ceil() as usize];
    below + (above - below) * position.fract()
}

#[cfg(test)]
mod tests {
    use super::Timing;

    #[test]
    fn quartiles_interpolate_between_sorted_samples() {
        let expected = Timing {
            min: 1.0,
            median: 3.0,
            max: 8.0,
            spread: 5.0 - 1.75,
        };
        assert_eq!(Timing::of(&[8.0, 1.0, 4.0, 2.0]), Some(expected));
    }

    #[test]
    fn no_samples_give_no_timing() {
        assert_eq!(Timing::of(&[]), None);
    }
}
