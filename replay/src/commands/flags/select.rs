//! The flags that select launches.

use crate::ui;
use clreplay_engine::{Input, Rule};
use clreplay_format::select::{Condition, Glob, Numbers, ParseError, Selection};
use clreplay_recorder::seal::Summary;
use clreplay_wire::trace::DumpedLaunch;
use std::fmt;

/// The flags that select launches, which the manual calls `SELECT`.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Selecting launches")]
pub struct Select {
    /// Launch numbers, counted from 0 in each process: 7, 10-19, 50- or a list of them
    #[arg(short = 'n', long = "launch", value_name = "N", value_delimiter = ',')]
    numbers: Vec<Numbers>,
    /// Kernels whose name matches, such as 'blur_*'; a C++ name may be mangled or not
    #[arg(short, long = "kernel", value_name = "GLOB", value_parser = Patterns::parse)]
    kernels: Vec<Patterns>,
    /// Launches that write such a float: nan, inf, or over=X for a magnitude greater than X
    #[arg(long, value_name = "CONDITION")]
    when: Option<Condition>,
    /// Only the first launch of each kernel of each program
    #[arg(long)]
    unique: bool,
    /// Pass over the first N launches that match
    #[arg(long, value_name = "N")]
    skip: Option<u64>,
    /// Take at most N launches that match
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Processes, counted from 0 as they first build a program
    #[arg(short, long = "process", value_name = "N", value_delimiter = ',')]
    processes: Vec<Numbers>,
    /// MPI ranks
    #[arg(long = "rank", value_name = "N", value_delimiter = ',')]
    ranks: Vec<Numbers>,
}

/// `--type`, for a command that has no use for it but `--when`.
#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Selecting launches")]
pub struct WatchedTypes {
    /// The type of memory that --when cannot otherwise watch: pool=float, 'pool[64-127]=half'
    #[arg(long = "type", value_name = "PLACE=TYPE", value_parser = Rule::stating_any_type)]
    #[arg(requires = "when")]
    pub stated: Vec<Rule>,
}

/// The patterns of one `-k`.
#[derive(Clone)]
struct Patterns(Vec<Glob>);

impl Patterns {
    fn parse(text: &str) -> Result<Patterns, ParseError> {
        Glob::list(text).map(Patterns)
    }
}

impl Select {
    /// Returns the selection that the flags ask for, but for [`when`](Self::when).
    pub fn into_selection(self) -> Selection {
        Selection {
            processes: Numbers::union(&self.processes),
            ranks: Numbers::union(&self.ranks),
            numbers: Numbers::union(&self.numbers),
            kernels: self.patterns().collect(),
            unique: self.unique,
            skip: self.skip.unwrap_or(0),
            count: self.count,
        }
    }

    /// Returns a selection that takes each launch which the flags may, whatever its values.
    pub fn widest_selection(&self) -> Selection {
        let selection = self.clone().into_selection();
        match self.when {
            Some(_) => selection.uncounted(),
            None => selection,
        }
    }

    /// Returns the kind of value that a selected launch must write.
    pub fn when(&self) -> Option<Condition> {
        self.when
    }

    /// Warns of each term that matches none of a bundle's launches.
    pub fn warn_of_unmatched_in(&self, input: &Input) {
        let mut unmatched = self.terms();
        unmatched.remove_matched(input);
        for warning in unmatched.warnings() {
            ui::warn(warning);
        }
    }

    /// Warns of each term that matched none of an application's launches, and of a `--count` that
    /// no process reached.
    pub fn warn_of_unmatched(&self, summary: &Summary) {
        let mut unmatched = self.terms();
        unmatched.remove_launched(summary);
        for warning in unmatched.warnings() {
            ui::warn(warning);
        }
        self.warn_of_count(summary.taken().into_iter());
    }

    /// Does the same for a trace, which knows only the launches that it has dumped, in order.
    pub fn warn_of_undumped(&self, dumped: &[DumpedLaunch]) {
        for term in self.terms().0 {
            let matches = |it: &DumpedLaunch| term.matches(it.process, None, it.number, &it.kernel);
            if !dumped.iter().any(matches) {
                ui::warn(format_args!("{term} matches no launch that was dumped"));
            }
        }
        let by_process = dumped.chunk_by(|a, b| a.process == b.process);
        self.warn_of_count(by_process.map(|launches| launches.len() as u64));
    }

    /// Warns of a `--count` that no process reached. `taken` is how many launches each gave.
    fn warn_of_count(&self, taken: impl Iterator<Item = u64>) {
        let most = taken.max().unwrap_or(0);
        if let Some(count) = self.count.filter(|&count| most < count) {
            let launches = ui::count(most, "launch");
            ui::warn(format_args!(
                "--count {count} is not reached: the selection takes only {launches}"
            ));
        }
    }

    /// Returns every number, range and pattern that was given, as yet unmatched.
    pub fn terms(&self) -> UnmatchedTerms {
        let mut terms = Vec::new();
        terms.extend(self.numbers.iter().cloned().map(Term::Launches));
        terms.extend(self.patterns().map(Term::Kernels));
        terms.extend(self.processes.iter().cloned().map(Term::Processes));
        terms.extend(self.ranks.iter().cloned().map(Term::Ranks));
        UnmatchedTerms(terms)
    }

    /// Returns the patterns of every `-k`.
    fn patterns(&self) -> impl Iterator<Item = Glob> {
        self.kernels.iter().flat_map(|it| it.0.iter().cloned())
    }
}

/// The terms of a selection that no launch has matched so far. Each is likely to be a typo, which
/// the terms that do match would hide.
pub struct UnmatchedTerms(Vec<Term>);

impl UnmatchedTerms {
    /// Removes the terms that a launch of this bundle matches.
    pub fn remove_matched(&mut self, input: &Input) {
        if self.0.is_empty() {
            return;
        }
        let manifest = &input.bundle.manifest;
        for entry in manifest.entries() {
            let id = entry.id;
            let rank = manifest.rank(id.process);
            self.0
                .retain(|term| !term.matches(id.process, rank, id.number, entry.kernel));
        }
    }

    /// Removes the terms that a launch of an application matches, whether it was selected or not.
    fn remove_launched(&mut self, summary: &Summary) {
        self.0.retain(|term| !term.matches_any_of(summary));
    }

    /// Returns a warning for each term that is left.
    pub fn warnings(self) -> impl Iterator<Item = String> {
        let terms = self.0.into_iter();
        terms.map(|term| format!("{term} matches no launch"))
    }
}

/// One number, range or pattern of a selection. It is displayed as it was typed, with its flag.
enum Term {
    Launches(Numbers),
    Kernels(Glob),
    Processes(Numbers),
    Ranks(Numbers),
}

impl Term {
    /// Returns whether it matches a launch.
    fn matches(&self, process: u32, rank: Option<u64>, number: u64, kernel: &str) -> bool {
        match self {
            Term::Launches(numbers) => numbers.contains(number),
            Term::Kernels(glob) => glob.matches_kernel(kernel),
            Term::Processes(numbers) => numbers.contains(process.into()),
            Term::Ranks(numbers) => rank.is_some_and(|rank| numbers.contains(rank)),
        }
    }

    /// Returns whether it matches any launch that an application made.
    fn matches_any_of(&self, summary: &Summary) -> bool {
        let mut launching = summary.members.iter().filter(|it| it.account.launches > 0);
        match self {
            Term::Launches(numbers) => {
                let first = numbers.iter().next().unwrap_or(u64::MAX);
                launching.any(|it| first < it.account.launches)
            }
            Term::Kernels(glob) => summary.kernels.iter().any(|name| glob.matches_kernel(name)),
            Term::Processes(numbers) => {
                launching.any(|it| numbers.contains(it.process.index.into()))
            }
            Term::Ranks(numbers) => {
                launching.any(|it| it.process.rank.is_some_and(|rank| numbers.contains(rank)))
            }
        }
    }
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Term::Launches(numbers) => write!(f, "-n {numbers}"),
            Term::Kernels(glob) => write!(f, "-k {glob}"),
            Term::Processes(numbers) => write!(f, "-p {numbers}"),
            Term::Ranks(numbers) => write!(f, "--rank {numbers}"),
        }
    }
}
