//! The statistics of many durations, in bounded memory.

/// Up to this many durations are kept, and give an exact median.
const EXACT: usize = 512;
/// Each doubling of the duration is cut into two to the power of this many buckets: the median is within 1%.
const BITS: u32 = 6;

/// Nanoseconds.
#[derive(Default)]
pub struct Times {
    pub count: u64,
    pub total: u64,
    pub minimum: u64,
    pub maximum: u64,
    first: Vec<u64>,
    buckets: Vec<u64>,
}

fn bucket(time: u64) -> usize {
    let shift = (time | 1).ilog2().saturating_sub(BITS);
    ((u64::from(shift) << BITS) + (time >> shift)) as usize
}

fn middle_of(bucket: usize) -> u64 {
    let shift = (bucket >> BITS).saturating_sub(1);
    (((bucket - (shift << BITS)) as u64) << shift) + (1 << shift) / 2
}

impl Times {
    pub fn add(&mut self, time: u64) {
        if self.count == 0 || time < self.minimum {
            self.minimum = time;
        }
        self.maximum = self.maximum.max(time);
        self.total = self.total.saturating_add(time);
        self.count += 1;
        if self.count <= EXACT as u64 {
            return self.first.push(time);
        }
        while let Some(earlier) = self.first.pop() {
            self.file(earlier);
        }
        self.file(time);
    }

    fn file(&mut self, time: u64) {
        let bucket = bucket(time);
        if bucket >= self.buckets.len() {
            self.buckets.resize(bucket + 1, 0);
        }
        self.buckets[bucket] += 1;
    }

    pub fn median(&self) -> u64 {
        if !self.first.is_empty() {
            let mut sorted = self.first.clone();
            sorted.sort_unstable();
            return sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2]);
        }
        let mut below = 0;
        let middle = self
            .buckets
            .iter()
            .position(|count| (below += count, below * 2 >= self.count).1);
        middle.map_or(0, |bucket| {
            middle_of(bucket).clamp(self.minimum, self.maximum)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn the_median_is_within_a_hundredth(mut all in proptest::collection::vec(0..1u64 << 40, 1..2000), shift in 0..40) {
            all.truncate(all.len() - (1 - all.len() % 2));
            let mut times = Times::default();
            all.iter_mut().for_each(|time| (*time >>= shift, times.add(*time)).1);
            all.sort_unstable();
            let median = all[all.len() / 2];
            assert!(times.median().abs_diff(median) <= median / 100);
            assert_eq!((times.minimum, times.maximum), (all[0], all[all.len() - 1]));
        }
    }
}
