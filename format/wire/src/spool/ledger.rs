//! A process's own account of its launches, in the words at the start of its process file.
//!
//! The words are mapped, so they need no room on the disk and outlive any end of the process. From
//! them the sealer learns which launches a bundle lacks. The process writes a [`Ledger`], and
//! everyone else reads an [`Account`]. In a sifted capture it is the sealer that knows when a
//! selection is complete, so that writes a few of the words.

use super::control::WORDS_BYTES;
use crate::os::{self, SharedFile};
use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The words, in their order on disk. [`Account`] says what they mean.
///
/// A launch number that starts as `u64::MAX` is stored inverted, because a new file holds zeros.
#[derive(Clone, Copy)]
enum Word {
    Launches,
    Done,
    Exited,
    Panicked,
    Selected,
    Missed,
    FirstMissedInverted,
    MissedEnd,
    OldestOpenInverted,
    WantedEndInverted,
    /// How many launches there had been when the latest build began.
    LaunchesAtBuild,
    /// The number of the first build that began after that many launches.
    FirstBuild,
    Retired,
    Saved,
}

const WORD_COUNT: usize = Word::Saved as usize + 1;

/// The writing end of a process's account.
pub struct Ledger(SharedFile<WORDS_BYTES>);

impl Ledger {
    pub(super) fn map(file: &File) -> io::Result<Ledger> {
        SharedFile::map(file).map(Ledger)
    }

    #[inline]
    fn word(&self, word: Word) -> &AtomicU64 {
        self.0.word(word as usize)
    }

    /// Returns the counter of the process's launches, selected or not.
    #[inline]
    pub fn launches(&self) -> &AtomicU64 {
        self.word(Word::Launches)
    }

    /// Notes that nothing further can be selected, and that all that was is in the spool.
    pub fn report_done(&self) {
        self.word(Word::Done).store(1, Relaxed);
    }

    /// Notes that the process is ending in an orderly way.
    pub fn report_exit(&self) {
        self.word(Word::Exited).store(1, Relaxed);
    }

    /// Notes that the library has stopped capturing, and counting, because of a panic.
    pub fn report_panic(&self) {
        self.word(Word::Panicked).store(1, Relaxed);
    }

    /// Counts a selected launch that the driver has accepted.
    pub fn count_selected(&self) {
        self.word(Word::Selected).fetch_add(1, Relaxed);
    }

    /// Counts a selected launch that will not be in the spool.
    pub fn count_missed(&self, number: u64) {
        self.word(Word::FirstMissedInverted)
            .fetch_max(!number, Relaxed);
        self.word(Word::MissedEnd).fetch_max(number + 1, Relaxed);
        self.word(Word::Missed).fetch_add(1, Relaxed);
    }

    /// Notes the first of the selected launches whose calls have not returned, if there is one.
    pub fn set_oldest_open(&self, number: Option<u64>) {
        let number = number.unwrap_or(u64::MAX);
        self.word(Word::OldestOpenInverted).store(!number, Relaxed);
    }

    /// Notes the launch number from which nothing can be selected, as things stand.
    pub fn set_wanted_end(&self, number: u64) {
        self.word(Word::WantedEndInverted).store(!number, Relaxed);
    }

    /// Returns how many selections need no more candidates. That of the command line is the first,
    /// and those of the triggers follow.
    pub fn retired_selections(&self) -> u64 {
        self.word(Word::Retired).load(Relaxed)
    }

    /// Tells the process that so many selections need no more candidates.
    pub fn retire_selections(&self, count: u64) {
        self.word(Word::Retired).store(count, Relaxed);
    }

    /// Notes that the bundle holds all that so many selections will take.
    pub fn report_saved_selections(&self, count: u64) {
        self.word(Word::Saved).store(count, Relaxed);
    }

    /// Notes that the build of this number begins.
    pub fn begin_build(&self, number: u64) {
        let launches = self.launches().load(Relaxed);
        if self.word(Word::LaunchesAtBuild).swap(launches, Relaxed) != launches {
            self.word(Word::FirstBuild).store(number, Relaxed);
        }
    }
}

/// A process's account, as another process saw it at one moment.
#[derive(Clone, Debug, Default)]
pub struct Account {
    /// How many launches it has made, selected or not.
    pub launches: u64,
    /// Whether nothing further can be selected in it, and all that was selected is in the spool.
    pub done: bool,
    /// Whether it has called `exit`. If it has ended without that, it was killed, or crashed, or
    /// left by `_exit` or `exec`.
    pub has_exited: bool,
    /// Whether the library has stopped because of a panic.
    pub has_panicked: bool,
    /// How many of its launches were selected, and accepted by the driver.
    pub selected: u64,
    /// How many selected launches it knows not to be in the spool.
    pub missed: u64,
    /// The numbers among which those lie.
    pub missed_among: Range<u64>,
    /// Whether it is inside the call of a selected launch.
    pub is_capturing: bool,
    /// The numbers of the launches that it may yet have to save.
    pub outstanding: Range<u64>,
    /// The number of the first build that no launch has followed, if it has such builds.
    pub first_trailing_build: Option<u64>,
    /// In a sifted capture, how many selections have all their launches in the bundle.
    pub saved_selections: u64,
}

impl Account {
    /// Reads the words of a process file.
    pub(super) fn read(file: &File) -> io::Result<Account> {
        let words: [u64; WORD_COUNT] = os::load_words(file)?;
        let word = |word: Word| words[word as usize];
        let launches = word(Word::Launches);
        let oldest_open = !word(Word::OldestOpenInverted);
        let is_build_last = word(Word::LaunchesAtBuild) == launches;
        Ok(Account {
            launches,
            done: word(Word::Done) != 0,
            has_exited: word(Word::Exited) != 0,
            has_panicked: word(Word::Panicked) != 0,
            selected: word(Word::Selected),
            missed: word(Word::Missed),
            missed_among: !word(Word::FirstMissedInverted)..word(Word::MissedEnd),
            is_capturing: oldest_open != u64::MAX,
            outstanding: oldest_open.min(launches)..!word(Word::WantedEndInverted),
            first_trailing_build: is_build_last.then(|| word(Word::FirstBuild)),
            saved_selections: word(Word::Saved),
        })
    }
}
