//! What the user asked for, and the counting that applies it.

use super::glob::Glob;
use super::numbers::Numbers;
use std::collections::{HashMap, HashSet};

/// The filters that choose launches. The default takes every launch.
///
/// They apply in the order of the fields, and to each process apart.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    /// The indices of the processes to take, or `None` for all.
    pub processes: Option<Numbers>,
    /// The MPI ranks to take, or `None` for all.
    pub ranks: Option<Numbers>,
    /// The numbers of the launches to take, or `None` for all.
    pub numbers: Option<Numbers>,
    /// A kernel is taken if its name matches any of these, or if there are none. A C++ name may
    /// match mangled or demangled.
    pub kernels: Vec<Glob>,
    /// Whether to take only the first launch of each kernel of each program.
    pub unique: bool,
    /// How many of the launches that have passed so far to leave out.
    pub skip: u64,
    /// How many launches to take after those, or `None` for all.
    pub count: Option<u64>,
}

impl Selection {
    /// Returns whether a process passes `processes` and `ranks`.
    pub fn takes_process(&self, index: u32, rank: Option<u64>) -> bool {
        let takes_index = match &self.processes {
            Some(processes) => processes.contains(index.into()),
            None => true,
        };
        let takes_rank = match &self.ranks {
            Some(ranks) => rank.is_some_and(|rank| ranks.contains(rank)),
            None => true,
        };
        takes_index && takes_rank
    }

    /// Returns whether a launch passes `numbers`.
    #[inline]
    pub fn takes_number(&self, number: u64) -> bool {
        self.numbers.as_ref().is_none_or(|set| set.contains(number))
    }

    /// Returns whether a kernel passes `kernels`.
    pub fn takes_kernel(&self, name: &str) -> bool {
        self.kernels.is_empty() || self.kernels.iter().any(|glob| glob.matches_kernel(name))
    }

    /// Returns whether a launch passes `skip` and `count`. Its `place` is the number of launches
    /// that passed the other filters before it.
    pub fn takes_place(&self, place: u64) -> bool {
        let Some(taken_before) = place.checked_sub(self.skip) else {
            return false;
        };
        self.count.is_none_or(|count| taken_before < count)
    }

    /// Returns it without the filters that count launches: `unique`, `skip` and `count`.
    #[doc(hidden)]
    pub fn uncounted(&self) -> Selection {
        Selection {
            unique: false,
            skip: 0,
            count: None,
            ..self.clone()
        }
    }
}

/// What a [`Selector`] must know of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Candidate<'a> {
    /// The index of its process.
    pub process: u32,
    /// The MPI rank of its process, if that has one.
    pub rank: Option<u64>,
    /// Its number within its process.
    pub number: u64,
    /// The name of its kernel.
    pub kernel: &'a str,
    /// A key that is equal for programs with equal contents.
    pub program: &'a str,
}

/// Applies a [`Selection`] to launches, which it must be shown once each, in order.
#[derive(Clone, Debug)]
pub struct Selector {
    selection: Selection,
    processes: HashMap<u32, History>,
}

/// What a selector has seen of one process.
#[derive(Clone, Debug, Default)]
struct History {
    /// The program and name of each kernel that has passed, if the selection is `unique`.
    kernels: HashSet<(String, String)>,
    /// How many launches have passed all the filters before `skip`.
    passed: u64,
}

impl Selector {
    /// Makes a selector that has seen no launch yet.
    pub fn new(selection: Selection) -> Selector {
        Selector {
            selection,
            processes: HashMap::new(),
        }
    }

    /// Counts a launch, and returns whether the selection takes it.
    pub fn takes(&mut self, launch: &Candidate) -> bool {
        self.takes_if(launch, || true)
    }

    /// Does the same with a further filter, which comes between `kernels` and `unique`. It may be
    /// costly, so it is asked only where its answer counts.
    pub fn takes_if(&mut self, launch: &Candidate, passes: impl FnOnce() -> bool) -> bool {
        let selection = &self.selection;
        let is_wanted = selection.takes_process(launch.process, launch.rank)
            && selection.takes_number(launch.number)
            && selection.takes_kernel(launch.kernel);
        if !is_wanted || self.has_reached_count(launch.process) {
            return false;
        }

        let history = self.processes.entry(launch.process).or_default();
        let kernel = selection
            .unique
            .then(|| (launch.program.into(), launch.kernel.into()));
        let is_repeat = kernel
            .as_ref()
            .is_some_and(|it| history.kernels.contains(it));
        if is_repeat || !passes() {
            return false;
        }
        history.kernels.extend(kernel);
        let place = history.passed;
        history.passed += 1;
        selection.takes_place(place)
    }

    /// Returns whether it has taken all the launches of a process that `count` allows.
    pub fn has_reached_count(&self, process: u32) -> bool {
        let passed = self.processes.get(&process).map_or(0, |it| it.passed);
        let Selection { skip, count, .. } = self.selection;
        count.is_some_and(|count| passed >= skip.saturating_add(count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The process, kernel and program of six launches.
    const LAUNCHES: [(u32, &str, &str); 6] = [
        (0, "add", "first"),
        (0, "add", "first"),
        (0, "mul", "first"),
        (0, "add", "second"),
        (1, "add", "first"),
        (1, "mul", "first"),
    ];

    /// Returns the places in [`LAUNCHES`] that a selection takes.
    fn taken(selection: Selection) -> Vec<u64> {
        let mut selector = Selector::new(selection);
        let mut numbers = Vec::new();
        for (number, (process, kernel, program)) in (0..).zip(LAUNCHES) {
            let candidate = Candidate {
                process,
                rank: None,
                number,
                kernel,
                program,
            };
            if selector.takes(&candidate) {
                numbers.push(number);
            }
        }
        numbers
    }

    #[test]
    fn unique_takes_each_kernel_of_each_program_once_in_each_process() {
        let selection = Selection {
            unique: true,
            ..Selection::default()
        };
        assert_eq!(taken(selection), [0, 2, 3, 4, 5]);
    }

    #[test]
    fn skip_and_count_apply_to_each_process_apart() {
        let selection = Selection {
            skip: 1,
            count: Some(1),
            ..Selection::default()
        };
        assert_eq!(taken(selection), [1, 5]);
    }

    #[test]
    fn skip_counts_only_what_passed_the_other_filters() {
        let selection = Selection {
            kernels: vec!["a*".parse().unwrap()],
            unique: true,
            skip: 1,
            ..Selection::default()
        };
        assert_eq!(taken(selection), [3]);
    }

    #[test]
    fn a_further_filter_comes_before_unique_and_is_not_asked_once_the_count_is_reached() {
        let mut selector = Selector::new(Selection {
            unique: true,
            count: Some(1),
            ..Selection::default()
        });
        let launch = Candidate {
            process: 0,
            rank: None,
            number: 0,
            kernel: "add",
            program: "first",
        };
        assert!(!selector.takes_if(&launch, || false));
        assert!(selector.takes_if(&launch, || true));
        let other = Candidate {
            kernel: "mul",
            ..launch
        };
        assert!(!selector.takes_if(&other, || unreachable!()));
    }

    #[test]
    fn a_process_without_a_rank_is_not_taken_when_ranks_are_asked_for() {
        let selection = Selection {
            ranks: Some("0-".parse().unwrap()),
            ..Selection::default()
        };
        assert_eq!(taken(selection), [0_u64; 0]);
    }
}
