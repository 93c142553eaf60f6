//! One call from the application, on its way to the driver.
//!
//! A call passes through *stages*, such as tracing, capture and the registry. A stage acts before
//! and after [`Call::forward`], which runs the stages below it and then the driver. It may also
//! change the arguments, or answer in the driver's place. Whatever the stages do or fail to do,
//! **the driver is called at most once**, and the application gets one answer.

use super::entry_point::{EntryPoint, MAX_PARAMETERS};
use super::kind::{self, Kind, Meaning};
use super::rows::{Args, RowArgs};
use super::word::Value;
use opencl_sys::CL_SUCCESS;
use std::cell::Cell;

/// A call of an entry point, with its arguments as one stage sees them.
pub struct Call<'a> {
    pub entry: &'static EntryPoint,
    words: &'a [u64],
    /// The address of the driver's function.
    function: usize,
    /// What the application will get, once that is known. All the stages share it.
    answer: &'a Cell<Option<u64>>,
    /// What lies between this stage and the driver.
    below: Option<&'a Stages<'a>>,
}

/// Something that a call passes through. If it does not forward the call, that is done after it.
pub type Stage<'a> = &'a dyn Fn(&Call);

struct Stages<'a> {
    next: &'a [Stage<'a>],
    /// What comes after the last of `next`.
    then: Option<&'a Stages<'a>>,
}

/// One argument of a call, untyped, for code that treats all entry points alike.
#[derive(Clone, Copy)]
pub struct Argument {
    pub name: &'static str,
    pub kind: Kind,
    pub word: u64,
    /// For a pointer to several items, how many.
    pub length: Option<u64>,
}

impl<'a> Call<'a> {
    /// Lets `intercept` act on a call, and returns what the application is to get.
    ///
    /// # Safety
    /// `function` implements `entry`, and `words` are the application's arguments for it.
    pub unsafe fn make(
        entry: &'static EntryPoint,
        function: usize,
        words: &[u64],
        intercept: impl FnOnce(&Call),
    ) -> u64 {
        let call = Call {
            entry,
            words,
            function,
            answer: &Cell::new(None),
            below: None,
        };
        let error = call.get::<kind::ErrorOut>();
        if error.is_some_and(|place| place.is_null()) {
            // The stages want the status, even if the application does not.
            let mut status = CL_SUCCESS;
            // SAFETY: any entry point that takes NULL there also takes a place.
            unsafe { call.with::<kind::ErrorOut, _>((&mut status).into(), intercept) };
        } else {
            intercept(&call);
        }
        call.forward()
    }

    /// Returns the arguments by name.
    #[inline]
    pub fn args(&self) -> Args<'a> {
        // SAFETY: the words are this entry point's arguments, and last as long as the call.
        unsafe { Args::from_words(self.entry.id(), self.words) }
    }

    /// Returns the argument for the first parameter of a kind, if the entry point has one.
    #[inline]
    pub fn get<K: Meaning>(&self) -> Option<K::Value<'a>> {
        let argument = self.argument(self.entry.position(K::KIND)?);
        // SAFETY: the table declares the parameter to be of this kind, and names its length.
        Some(unsafe { Value::from_raw(argument.word, argument.length.unwrap_or(0)) })
    }

    /// Returns the same argument untyped.
    #[inline]
    pub(super) fn word_of(&self, kind: Kind) -> Option<&'a u64> {
        Some(&self.words[self.entry.position(kind)?])
    }

    /// Returns all the arguments in order.
    pub fn arguments(&self) -> impl Iterator<Item = Argument> {
        (0..self.words.len()).map(|position| self.argument(position))
    }

    #[inline]
    fn argument(&self, position: usize) -> Argument {
        let parameter = &self.entry.parameters[position];
        Argument {
            name: parameter.name,
            kind: parameter.kind,
            word: self.words[position],
            length: parameter.counted_by.map(|count| self.words[count]),
        }
    }

    /// Passes the call on to the stages below and the driver, unless it has been answered, and
    /// returns the answer.
    #[inline]
    pub fn forward(&self) -> u64 {
        match self.answer.get() {
            Some(answer) => answer,
            None => self.descend(self.below),
        }
    }

    /// Forwards the call by way of some more stages, in their order.
    #[inline]
    pub fn forward_through(&self, stages: &[Stage]) -> u64 {
        self.with_stages(stages, |call| call.forward())
    }

    /// Gives `then` the same call with some more stages directly below it.
    #[inline]
    pub fn with_stages<T>(&self, stages: &[Stage], then: impl FnOnce(&Call) -> T) -> T {
        let stages = Stages {
            next: stages,
            then: self.below,
        };
        then(&self.above(&stages))
    }

    /// Runs the first of `stages`, or the driver if none is left.
    fn descend(&self, mut stages: Option<&Stages>) -> u64 {
        while let Some(&Stages { next, then }) = stages {
            if let Some((stage, next)) = next.split_first() {
                let rest = Stages { next, then };
                let call = self.above(&rest);
                stage(&call);
                return call.forward();
            }
            stages = then;
        }
        // SAFETY: these are the application's arguments, or ones that a stage has vouched for.
        let answer = unsafe { self.entry.invoke(self.function, self.words) };
        self.answer.set(Some(answer));
        answer
    }

    /// Returns the call as a stage sees it that has `stages` below it.
    fn above<'b>(&'b self, stages: &'b Stages) -> Call<'b> {
        Call {
            below: Some(stages),
            ..*self
        }
    }

    /// Answers in the driver's place, or replaces its answer.
    ///
    /// A call that creates an object is answered only with NULL, by [`Call::refuse`].
    pub fn answer(&self, result: u64) {
        assert!(result == 0 || matches!(self.entry.result, Kind::Status | Kind::Ptr));
        self.answer.set(Some(result));
    }

    /// Fails in the driver's place.
    pub fn refuse(&self, status: i32) {
        // SAFETY: the words are this entry point's arguments.
        self.answer(unsafe { self.entry.fail(self.words, status) });
    }

    /// Gives `then` the same call with other arguments.
    ///
    /// # Safety
    /// The new arguments suit the entry point, and each length agrees with its pointer.
    pub unsafe fn with_args<A: RowArgs, T>(&self, args: A, then: impl FnOnce(&Call) -> T) -> T {
        assert_eq!(A::ID, self.entry.id());
        then(&Call {
            words: args.to_words().as_ref(),
            ..*self
        })
    }

    /// Gives `then` the same call with another argument for its parameter of the kind `K`, if it
    /// has one.
    ///
    /// # Safety
    /// The new argument suits the entry point and the other arguments, by the time that the call
    /// is forwarded or they are read.
    #[inline]
    pub unsafe fn with<K: Meaning, T>(
        &self,
        value: K::Value<'_>,
        then: impl FnOnce(&Call) -> T,
    ) -> T {
        // SAFETY: as the caller promises.
        unsafe { self.with_words(&[(K::KIND, value.to_raw())], then) }
    }

    /// # Safety
    /// As for [`Call::with`].
    #[inline]
    pub(super) unsafe fn with_words<T>(
        &self,
        changes: &[(Kind, u64)],
        then: impl FnOnce(&Call) -> T,
    ) -> T {
        let mut room = [0; MAX_PARAMETERS];
        let words = &mut room[..self.words.len()];
        words.copy_from_slice(self.words);
        for &(kind, word) in changes {
            if let Some(position) = self.entry.position(kind) {
                words[position] = word;
            }
        }
        then(&Call { words, ..*self })
    }

    /// Calls the driver directly, without answering the application, and returns the status.
    ///
    /// # Safety
    /// The call changes nothing.
    pub(super) unsafe fn ask_driver(&self) -> i32 {
        // SAFETY: the words are this entry point's arguments.
        unsafe { self.entry.invoke(self.function, self.words) as i32 }
    }

    /// Returns the call of the driver as something to do later.
    ///
    /// # Safety
    /// The arguments stay valid until then, and the caller answers in the driver's place.
    pub unsafe fn postponed(&self) -> Box<dyn FnOnce() + Send> {
        let Call {
            entry, function, ..
        } = *self;
        let words = self.words.to_vec();
        Box::new(move || {
            // SAFETY: as the caller promises.
            unsafe { entry.invoke(function, &words) };
        })
    }
}
