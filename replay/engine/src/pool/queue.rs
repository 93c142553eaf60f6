//! Decides which worker replays which launch.
//!
//! Neighbours share programs and memory, so a worker takes a *run* of consecutive launches. One
//! that finds none left takes the later half of another's. The launches of a chain all go to one
//! worker, since any other would have to run them too.

use std::collections::VecDeque;

/// The most launches in a run.
pub(super) const LONGEST_RUN: usize = 256;

/// The positions of the launches that have not been started. Each list is in order.
pub(super) struct Queue {
    /// Those that no worker has taken.
    untaken: VecDeque<usize>,
    shares: Vec<Share>,
    run_length: usize,
}

/// The launches that one worker is going to replay.
#[derive(Clone, Default)]
struct Share {
    run: VecDeque<usize>,
    chained: VecDeque<usize>,
}

impl Queue {
    /// Makes a queue of launches that have these chains.
    pub(super) fn new(chains: Vec<Option<usize>>, workers: usize) -> Queue {
        let mut untaken = VecDeque::new();
        let mut shares = vec![Share::default(); workers];
        for (position, chain) in chains.into_iter().enumerate() {
            match chain {
                Some(chain) => shares[chain % workers].chained.push_back(position),
                None => untaken.push_back(position),
            }
        }
        Queue {
            run_length: untaken.len().div_ceil(workers).min(LONGEST_RUN),
            untaken,
            shares,
        }
    }

    /// Removes and returns the launch that a worker is to replay next, if it has one before
    /// `horizon`. `can_be_helped` tells which workers' runs it may take from.
    pub(super) fn next(
        &mut self,
        seat: usize,
        horizon: usize,
        can_be_helped: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let is_due = |list: &VecDeque<usize>| list.front().is_some_and(|&next| next < horizon);
        if self.shares[seat].run.is_empty() {
            if is_due(&self.untaken) {
                let length = self.run_length.min(self.untaken.len());
                self.shares[seat].run = self.untaken.drain(..length).collect();
            } else if !is_due(&self.shares[seat].chained) {
                self.shares[seat].run = self.take_half(horizon, can_be_helped);
            }
        }
        let Share { run, chained } = &mut self.shares[seat];
        let due = [run, chained].into_iter().filter(|list| is_due(list));
        due.min_by_key(|list| list[0])?.pop_front()
    }

    /// Removes and returns the later half of the longest run, if that starts before `horizon`.
    fn take_half(
        &mut self,
        horizon: usize,
        can_be_helped: impl Fn(usize) -> bool,
    ) -> VecDeque<usize> {
        let shares = self.shares.iter_mut().enumerate();
        let runs = shares.filter_map(|(seat, it)| can_be_helped(seat).then_some(&mut it.run));
        runs.filter(|run| run.get(run.len() / 2).is_some_and(|&it| it < horizon))
            .max_by_key(|run| run.len())
            .map(|run| run.split_off(run.len() / 2))
            .unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FAR: usize = usize::MAX;

    /// Has the workers of these seats each take a launch in turn, and returns what they got.
    fn taken<const N: usize>(queue: &mut Queue, seats: [usize; N]) -> [Option<usize>; N] {
        seats.map(|seat| queue.next(seat, FAR, |_| true))
    }

    #[test]
    fn each_worker_gets_consecutive_launches() {
        let mut queue = Queue::new(vec![None; 6], 2);
        let expected = [0, 3, 1, 4, 2, 5].map(Some);
        assert_eq!(taken(&mut queue, [0, 1, 0, 1, 0, 1]), expected);
    }

    #[test]
    fn a_worker_that_has_finished_takes_the_later_half_of_anothers_run() {
        let mut queue = Queue::new(vec![None; 10], 2);
        taken(&mut queue, [0, 1, 1, 1, 1, 1]);
        assert_eq!(queue.next(1, FAR, |_| false), None);
        assert_eq!(taken(&mut queue, [1, 1, 0, 0]), [3, 4, 1, 2].map(Some));
    }

    #[test]
    fn a_chain_stays_with_one_worker() {
        let mut queue = Queue::new(vec![Some(0), None, Some(0), Some(0)], 2);
        assert_eq!(taken(&mut queue, [1, 1]), [Some(1), None]);
        assert_eq!(taken(&mut queue, [0, 0, 0]), [0, 2, 3].map(Some));
    }

    #[test]
    fn no_launch_beyond_the_horizon_is_started() {
        let mut queue = Queue::new(vec![None; 8], 2);
        let taken = [0, 1, 1, 0].map(|seat| queue.next(seat, 3, |_| true));
        assert_eq!(taken, [Some(0), Some(2), None, Some(1)]);
    }
}
