//! Numbers each launch, and decides whether it is selected. A launch that is not takes no lock.

use super::{Session, Volume};
use crate::lock;
use crate::old::objects::kernels::Kernel;
use crate::old::os;
use clreplay_format::select::Selection;
use clreplay_wire::settings::Settings;
use clreplay_wire::spool::{self, Control, Progress, Record};
use std::collections::HashSet;
use std::io;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

/// The selection of the command line, or of one trigger, and how far it has come.
struct Chooser {
    selection: Selection,
    /// Programs and kernels that `--unique` has seen.
    seen: Mutex<HashSet<(String, String)>>,
    passed: AtomicU64,
}

pub struct Choices {
    /// Those in force, and how many triggers have been read.
    choosers: Mutex<(Vec<Arc<Chooser>>, u64)>,
    /// Changes whenever kernels must look at the choosers again.
    generation: AtomicU64,
    triggers_read: AtomicU64,
    /// The number from which nothing can be selected.
    end: AtomicU64,
    /// Selected launches that are not yet whole in the spool.
    unfinished: AtomicU64,
    announced: Mutex<HashSet<String>>,
}

/// The choosers that may yet want a kernel's launches.
#[derive(Default)]
pub struct Interest {
    generation: AtomicU64,
    /// The launch numbers outside which none of them does, as first and one past the last.
    window: [AtomicU64; 2],
    choosers: Mutex<Vec<Arc<Chooser>>>,
}

/// A launch that has its number.
pub struct Counted {
    pub number: u64,
    pub occurrence: u64,
    pub follows: Option<u64>,
    /// The choosers whose filters it passed, and whether one of them took it.
    passed: Vec<Arc<Chooser>>,
    selected: bool,
}

impl Counted {
    #[inline]
    pub fn is_selected(&self) -> bool {
        self.selected
    }
}

fn new_generation() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Relaxed) + 1
}

impl Chooser {
    fn new(selection: Selection) -> Arc<Chooser> {
        Arc::new(Chooser {
            selection,
            seen: Mutex::default(),
            passed: 0.into(),
        })
    }

    fn is_spent(&self) -> bool {
        self.selection.count.is_some_and(|count| {
            self.passed.load(Relaxed) >= count.saturating_add(self.selection.skip)
        })
    }
}

impl Choices {
    pub fn new(settings: &Settings) -> Choices {
        let standing = (!settings.on_demand).then(|| Chooser::new(settings.selection.clone()));
        let last = settings
            .selection
            .numbers
            .as_ref()
            .and_then(|numbers| numbers.last())
            .filter(|_| !settings.on_demand);
        Choices {
            choosers: Mutex::new((standing.into_iter().collect(), 0)),
            generation: new_generation().into(),
            triggers_read: 0.into(),
            end: last.map_or(u64::MAX, |last| last.saturating_add(1)).into(),
            unfinished: 0.into(),
            announced: Mutex::default(),
        }
    }
}

impl Session {
    pub fn volume(&'static self) -> io::Result<Arc<Volume>> {
        self.spool.volume(&self.settings)
    }

    /// Must be followed by `launched` or `refused`.
    #[inline(always)]
    pub fn count(&'static self, kernel: &Kernel) -> Option<Counted> {
        let number = self
            .spool
            .member()?
            .word(Progress::Launches)
            .fetch_add(1, Relaxed);
        let occurrence = kernel.name.launches.fetch_add(1, Relaxed);
        let follows = kernel
            .stateful
            .then(|| {
                kernel
                    .program
                    .last_launch
                    .swap(number + 1, Relaxed)
                    .checked_sub(1)
            })
            .flatten();
        let mut counted = Counted {
            number,
            occurrence,
            follows,
            passed: Vec::new(),
            selected: false,
        };
        if self.spool.word(Control::Triggers).load(Relaxed)
            != self.choices.triggers_read.load(Relaxed)
        {
            self.read_triggers();
        }
        let interest = &kernel.interest;
        if interest.generation.load(Relaxed) != self.choices.generation.load(Relaxed) {
            self.consider(kernel);
        }
        if (interest.window[0].load(Relaxed)..interest.window[1].load(Relaxed)).contains(&number) {
            self.choose(kernel, &mut counted);
        }
        Some(counted)
    }

    #[cold]
    fn read_triggers(&self) {
        let _uncancelled = os::Uncancelled::new();
        let (choosers, read) = &mut *lock(&self.choices.choosers);
        choosers.retain(|chooser| !chooser.is_spent());
        for index in *read..self.spool.word(Control::Triggers).load(Relaxed) {
            let text = std::fs::read_to_string(spool::trigger_file(&self.spool.folder, index)).ok();
            choosers.extend(
                text.and_then(|text| Settings::from_lines(&text).ok())
                    .map(|it| Chooser::new(it.selection)),
            );
            *read = index + 1;
        }
        self.choices.generation.store(new_generation(), Relaxed);
        self.choices.triggers_read.store(*read, Relaxed);
    }

    #[cold]
    fn consider(&'static self, kernel: &Kernel) {
        let _uncancelled = os::Uncancelled::new();
        let (Some(member), name) = (self.spool.member(), &kernel.name.text) else {
            return;
        };
        let generation = self.choices.generation.load(Relaxed);
        let wants = |selection: &Selection| {
            selection.takes_process(member.process.index, member.process.rank)
                && selection.takes_kernel(name)
        };
        let mut choosers = lock(&self.choices.choosers).0.clone();
        choosers.retain(|chooser| {
            wants(&self.settings.selection) && wants(&chooser.selection) && !chooser.is_spent()
        });
        kernel.interest.narrow(&choosers);
        *lock(&kernel.interest.choosers) = choosers;
        kernel.interest.generation.store(generation, Relaxed);
        if lock(&self.choices.announced).insert(name.clone()) {
            let _ = self
                .volume()
                .and_then(|volume| volume.write(&[Record::Kernel(name.clone())]));
        }
    }

    #[inline(never)]
    fn choose(&self, kernel: &Kernel, counted: &mut Counted) {
        let mut choosers = lock(&kernel.interest.choosers);
        choosers.retain(|chooser| {
            let selection = &chooser.selection;
            if !selection.takes_number(counted.number) || !crate::old::trace::admits_capture() {
                return true;
            }
            if !selection.unique
                || lock(&chooser.seen).insert((kernel.program.key(), kernel.name.text.clone()))
            {
                counted.selected |= selection.takes_place(chooser.passed.fetch_add(1, Relaxed));
                counted.passed.push(chooser.clone());
            }
            !selection.unique && !chooser.is_spent()
        });
        kernel.interest.narrow(&choosers);
        if counted.selected && self.spool.word(Control::Full).load(Relaxed) != 0 {
            self.spool.word(Control::Dropped).fetch_add(1, Relaxed);
            counted.selected = false;
        }
        if counted.selected {
            self.begin();
        }
    }

    /// The driver took the launch.
    #[inline(always)]
    pub fn launched(&self, counted: &Counted) {
        if counted.passed.iter().any(|chooser| chooser.is_spent()) {
            self.choices.end.store(0, Relaxed);
        }
        if counted.selected {
            self.finish();
        } else if counted.number + 1 == self.choices.end.load(Relaxed) {
            self.report_if_done();
        }
    }

    /// The driver refused the launch, so it counts for nothing. Its number is reused unless another was taken since.
    #[cold]
    pub fn refused(&self, kernel: &Kernel, counted: &Counted) {
        let undo = |counter: &AtomicU64, taken: u64, back: u64| {
            _ = counter.compare_exchange(taken + 1, back, Relaxed, Relaxed)
        };
        self.spool.member().into_iter().for_each(|member| {
            undo(
                member.word(Progress::Launches),
                counted.number,
                counted.number,
            )
        });
        undo(
            &kernel.name.launches,
            counted.occurrence,
            counted.occurrence,
        );
        undo(
            &kernel.program.last_launch,
            counted.number,
            counted.follows.map_or(0, |earlier| earlier + 1),
        );
        for chooser in &counted.passed {
            chooser.passed.fetch_sub(1, Relaxed);
            lock(&chooser.seen).remove(&(kernel.program.key(), kernel.name.text.clone()));
            self.choices.generation.store(new_generation(), Relaxed);
        }
        if counted.selected {
            self.spool.word(Control::Refused).fetch_add(1, Relaxed);
            self.choices.unfinished.fetch_sub(1, Relaxed);
        }
    }

    /// Holds off `--stop` until the matching `finish`.
    pub fn begin(&self) {
        self.choices.unfinished.fetch_add(1, Relaxed);
    }

    pub fn finish(&self) {
        self.choices.unfinished.fetch_sub(1, Relaxed);
        self.report_if_done();
    }

    #[inline(never)]
    fn report_if_done(&self) {
        let Some(member) = self.spool.member() else {
            return;
        };
        let past = member.word(Progress::Launches).load(Relaxed) >= self.choices.end.load(Relaxed);
        if past && self.choices.unfinished.load(Relaxed) == 0 {
            member.word(Progress::Done).store(1, Relaxed);
        }
    }
}

impl Interest {
    fn narrow(&self, choosers: &[Arc<Chooser>]) {
        let bounds = choosers
            .iter()
            .map(|chooser| match &chooser.selection.numbers {
                Some(numbers) => (
                    numbers.iter().next().unwrap_or(0),
                    numbers.last().unwrap_or(0).saturating_add(1),
                ),
                None => (0, u64::MAX),
            });
        let (first, end) = bounds.fold((u64::MAX, 0), |all, one| {
            (all.0.min(one.0), all.1.max(one.1))
        });
        self.window[0].store(first, Relaxed);
        self.window[1].store(end, Relaxed);
    }
}
