//! Holds the launches of one process for as long as `--before` or `--last` may yet want them.
//!
//! Launches end in any order where there are threads or several queues. So this goes by their
//! numbers, and not by how many have come since.

use clreplay_format::select::Numbers;
use clreplay_wire::settings::Settings;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;

/// What the selection has made of a launch.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    PassedOver,
    Chosen,
    /// It is chosen, but may never have started. It must not push out the one that crashed.
    ChosenWithGap,
}

/// The launches that are neither kept nor dropped yet.
pub struct Window<T> {
    before: u64,
    last: Option<u64>,
    /// The numbers that the selection can take.
    eligible: Numbers,
    /// The numbers of the launches that have not ended. Only `before` needs them.
    unended: Numbers,
    /// Those of them that lead up to a launch which has been kept.
    awaited: Numbers,
    held: BTreeMap<u64, T>,
    /// Under `last`, the latest of the chosen launches.
    chosen: BTreeMap<u64, Standing>,
}

impl<T> Window<T> {
    pub fn new(settings: &Settings) -> Window<T> {
        let numbers = settings.selection.numbers.clone();
        Window {
            before: settings.before,
            last: settings.last,
            eligible: numbers.unwrap_or_else(Numbers::all),
            unended: match settings.before {
                0 => Numbers::default(),
                _ => Numbers::all(),
            },
            awaited: Numbers::default(),
            held: BTreeMap::new(),
            chosen: BTreeMap::new(),
        }
    }

    /// Takes a launch that has ended, and returns those that are certain to be kept from now on.
    pub fn add(&mut self, number: u64, launch: T, standing: Standing) -> Vec<T> {
        self.held.insert(number, launch);
        self.unended = self.unended.without(&(number..=number).into());
        match self.last {
            _ if standing == Standing::PassedOver => {}
            Some(last) => self.choose_among_last(number, standing, last),
            None => {
                let sets = [self.leading_to(number).into(), self.awaited.clone()];
                self.awaited = Numbers::union(&sets).unwrap_or_default();
            }
        }

        let kept = self.held.extract_if(.., |&it, _| self.awaited.contains(it));
        let kept = kept.map(|(_, launch)| launch).collect();
        self.awaited = self.awaited.intersection(&self.unended);
        self.drop_unless_before(&self.unended.intersection(&self.eligible));
        kept
    }

    /// Drops the launches that are held only in case a later one is chosen.
    pub fn stop_looking_ahead(&mut self) {
        self.drop_unless_before(&Numbers::default());
    }

    /// Returns the launches that are kept, given that no other will be chosen.
    pub fn close(&mut self) -> Vec<T> {
        self.stop_looking_ahead();
        std::mem::take(&mut self.held).into_values().collect()
    }

    /// Returns the launches that it holds.
    pub fn held(&self) -> impl Iterator<Item = &T> {
        self.held.values()
    }

    /// Returns the numbers of the launches that will be kept when they end.
    pub fn awaited(&self) -> &Numbers {
        &self.awaited
    }

    fn leading_to(&self, number: u64) -> RangeInclusive<u64> {
        number.saturating_sub(self.before)..=number
    }

    fn choose_among_last(&mut self, number: u64, standing: Standing, last: u64) {
        self.chosen.insert(number, standing);
        let latest_first = self.chosen.iter().rev();
        let mut counted = latest_first.filter(|&(_, &it)| it == Standing::Chosen);
        if let Some((&oldest, _)) = counted.nth(last.saturating_sub(1) as usize) {
            self.chosen = self.chosen.split_off(&oldest);
        }
    }

    /// Drops each launch that is not chosen, and leads up to neither a chosen one nor one of these.
    fn drop_unless_before(&mut self, undecided: &Numbers) {
        self.held.retain(|&number, _| {
            let farthest = number.saturating_add(self.before);
            let mut ranges = undecided.ranges();
            self.chosen.range(number..=farthest).next().is_some()
                || ranges.any(|it| it.start <= farthest && number < it.end)
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn window(before: u64, last: Option<u64>) -> Window<u64> {
        Window::new(&Settings {
            before,
            last,
            ..Settings::default()
        })
    }

    /// Ends launches in this order, and returns those that are kept and the most that were held.
    fn sift(mut window: Window<u64>, order: &[u64], chosen: &[u64]) -> (Vec<u64>, usize) {
        let mut kept = Vec::new();
        let mut most_held = 0;
        for number in order {
            let standing = match chosen.contains(number) {
                true => Standing::Chosen,
                false => Standing::PassedOver,
            };
            kept.extend(window.add(*number, *number, standing));
            most_held = most_held.max(window.held().count());
        }
        kept.extend(window.close());
        kept.sort_unstable();
        (kept, most_held)
    }

    const IN_ORDER: [u64; 10] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];

    #[test]
    fn without_before_nothing_is_held() {
        assert_eq!(sift(window(0, None), &IN_ORDER, &[3, 7]), (vec![3, 7], 0));
    }

    #[test]
    fn each_launch_before_a_chosen_one_is_kept_once() {
        let expected = vec![0, 1, 4, 5, 6, 7];
        assert_eq!(sift(window(2, None), &IN_ORDER, &[1, 6, 7]), (expected, 2));
    }

    #[test]
    fn a_launch_that_ends_late_has_its_predecessors_and_is_one() {
        let order = [0, 1, 2, 4, 5, 6, 7, 8, 9, 3];
        assert_eq!(sift(window(2, None), &order, &[3]), (vec![1, 2, 3], 4));
        assert_eq!(sift(window(2, None), &order, &[5]).0, [3, 4, 5]);
    }

    #[test]
    fn last_counts_only_the_chosen_launches() {
        let (kept, _) = sift(window(1, Some(2)), &IN_ORDER, &[1, 4, 7]);
        assert_eq!(kept, [3, 4, 6, 7]);
    }

    #[test]
    fn a_launch_with_a_gap_does_not_push_out_the_last() {
        let mut window = window(0, Some(1));
        window.add(0, 0, Standing::Chosen);
        window.add(1, 1, Standing::ChosenWithGap);
        assert_eq!(window.close(), [0, 1]);
    }
}
