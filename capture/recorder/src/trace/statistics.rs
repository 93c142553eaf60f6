//! The statistics of any number of durations, in bounded memory.

/// Up to this many durations are kept as they are, and give an exact median.
const EXACT_SAMPLES: usize = 512;
/// A bucket holds the durations that agree in this many bits after their highest. So a bucket is
/// at most 1/64 of its durations wide, and its middle is within 1% of each.
const PRECISION_BITS: u32 = 6;

/// The figures that a report gives for a set of durations, in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Statistics {
    pub count: u64,
    pub total: u64,
    pub minimum: u64,
    /// It is exact for a few hundred durations, and within 1% for more.
    pub median: u64,
    pub maximum: u64,
}

/// Takes in durations one by one.
#[derive(Default)]
pub(super) struct Durations {
    count: u64,
    total: u64,
    minimum: u64,
    maximum: u64,
    /// Every duration, until there are too many.
    samples: Vec<u64>,
    /// From then on, how many durations each bucket has.
    histogram: Vec<u64>,
}

impl Durations {
    pub fn add(&mut self, duration: u64) {
        if self.count == 0 || duration < self.minimum {
            self.minimum = duration;
        }
        self.maximum = self.maximum.max(duration);
        self.total = self.total.saturating_add(duration);
        self.count += 1;

        if self.count <= EXACT_SAMPLES as u64 {
            self.samples.push(duration);
            return;
        }
        while let Some(sample) = self.samples.pop() {
            self.add_to_histogram(sample);
        }
        self.add_to_histogram(duration);
    }

    /// Returns the longest duration so far, or 0 if there is none.
    pub fn maximum(&self) -> u64 {
        self.maximum
    }

    /// Returns the figures, or `None` if there is no duration.
    pub fn statistics(&self) -> Option<Statistics> {
        Some(Statistics {
            count: self.count,
            total: self.total,
            minimum: self.minimum,
            median: self.exact_median().or_else(|| self.estimated_median())?,
            maximum: self.maximum,
        })
    }

    fn add_to_histogram(&mut self, duration: u64) {
        let bucket = bucket_of(duration);
        if bucket >= self.histogram.len() {
            self.histogram.resize(bucket + 1, 0);
        }
        self.histogram[bucket] += 1;
    }

    fn exact_median(&self) -> Option<u64> {
        let last = self.samples.len().checked_sub(1)?;
        let mut sorted = self.samples.clone();
        sorted.sort_unstable();
        Some(sorted[last / 2].midpoint(sorted[last.div_ceil(2)]))
    }

    fn estimated_median(&self) -> Option<u64> {
        let mut counted = 0;
        for (bucket, count) in self.histogram.iter().enumerate() {
            counted += count;
            if counted * 2 >= self.count {
                return Some(middle_of(bucket).clamp(self.minimum, self.maximum));
            }
        }
        None
    }
}

/// Numbers a bucket as a float is encoded: by how many low bits are dropped, and then by the bits
/// that are kept.
fn bucket_of(duration: u64) -> usize {
    let dropped_bits = duration.max(1).ilog2().saturating_sub(PRECISION_BITS);
    let kept = duration >> dropped_bits;
    ((u64::from(dropped_bits) << PRECISION_BITS) + kept) as usize
}

/// Returns the duration in the middle of a bucket. This undoes [`bucket_of`].
fn middle_of(bucket: usize) -> u64 {
    // The highest of the kept bits has added 1 to the upper part of the bucket's number.
    let dropped_bits = (bucket >> PRECISION_BITS).saturating_sub(1);
    let kept = (bucket - (dropped_bits << PRECISION_BITS)) as u64;
    let width = 1 << dropped_bits;
    kept * width + width / 2
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::collection::vec;

    fn statistics_of(all: &[u64]) -> Option<Statistics> {
        let mut durations = Durations::default();
        for &duration in all {
            durations.add(duration);
        }
        durations.statistics()
    }

    #[test]
    fn no_durations_have_no_statistics() {
        assert_eq!(statistics_of(&[]), None);
    }

    #[test]
    fn the_median_of_an_even_count_lies_between_the_middle_two() {
        assert_eq!(statistics_of(&[1000, 10, 30, 20]).unwrap().median, 25);
    }

    proptest::proptest! {
        #[test]
        fn the_median_is_within_a_hundredth(long in vec(0..1u64 << 40, 1..2000), shift in 0..40) {
            let mut all: Vec<u64> = long.iter().map(|duration| duration >> shift).collect();
            // Only an odd count has a median among its durations.
            if all.len().is_multiple_of(2) {
                all.pop();
            }
            let found = statistics_of(&all).unwrap();

            all.sort_unstable();
            let median = all[all.len() / 2];
            assert!(found.median.abs_diff(median) <= median / 100);
            assert_eq!((found.minimum, found.maximum), (all[0], all[all.len() - 1]));
        }
    }
}
