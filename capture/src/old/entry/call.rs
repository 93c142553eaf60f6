//! One call from the application, on its way to the driver.

use super::Handle;
use super::entry::{Entry, Invoke};
use super::kind::{Kind, Register};
use super::{hooks, stand_in};
use crate::old::capture::session;
use crate::old::os;
use crate::old::trace;
use std::cell::Cell;
use std::ffi::CStr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering;

const MOST_PARAMETERS: usize = 16;

/// Whatever a hook does or fails to do, the driver is called at most once, and its answer is returned.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub entry: &'static Entry,
    pub words: &'a [u64],
    next: usize,
    invoke: Invoke,
    result: &'a Cell<Option<u64>>,
}

/// # Safety
/// `words` are the arguments of a call of `entry`, and `route` has been bound.
#[inline(never)]
pub unsafe fn dispatch(entry: &'static Entry, route: usize, words: &[u64]) -> u64 {
    let _uncancelled = os::Uncancelled::new();
    let (result, next) = (Cell::new(None), entry.next[route].load(Ordering::Relaxed));
    let call = Call {
        entry,
        words,
        next,
        invoke: entry.invoke,
        result: &result,
    };
    if entry.slot != Some(0) || !stand_in::is_own_probe() {
        guarded(|| match trace::current() {
            None => hooks::intercept(&call),
            Some(tracer) => crate::old::trace::calls::intercept(tracer, &call),
        });
    }
    call.forward()
}

/// `dispatch` for the calls that every launch makes. Where only the hook has work, it is compiled into the wrapper.
///
/// # Safety
/// As for `dispatch`. The entry is inert or `enqueues`, and `invoke` and `hook` are its own.
#[inline(always)]
pub unsafe fn dispatch_hot<const N: usize>(
    entry: &'static Entry,
    route: usize,
    words: [u64; N],
    enqueues: bool,
    invoke: Invoke,
    hook: impl FnOnce(&Call),
) -> u64 {
    if !(trace::is_off() && hooks::is_direct(enqueues)) {
        std::hint::cold_path();
        // SAFETY: as the caller promises. The copy lets `words` stay in registers on the other path.
        return unsafe { dispatch(entry, route, &{ words }) };
    }
    let (result, next) = (Cell::new(None), entry.next[route].load(Ordering::Relaxed));
    let call = Call {
        entry,
        words: &words,
        next,
        invoke,
        result: &result,
    };
    guarded(
        #[inline(always)]
        || hook(&call),
    );
    call.forward()
}

/// Runs our own code. After a panic, capture and tracing stop, and the application runs on.
#[inline(always)]
pub fn guarded(work: impl FnOnce()) {
    if catch_unwind(AssertUnwindSafe(work)).is_err() {
        session::give_up();
        trace::give_up();
    }
}

/// What a call returns when it fails with `code`.
///
/// # Safety
/// `words` are the arguments of a call of `entry`.
pub unsafe fn refusal(entry: &Entry, words: &[u64], code: i32) -> u64 {
    if let Some(at) = entry.position(Kind::ErrorOut) {
        // SAFETY: the parameter is NULL or points to a `cl_int`.
        unsafe { store(words[at], code) };
    }
    if entry.result == Kind::Status {
        code.to_word()
    } else {
        0
    }
}

impl Call<'_> {
    /// Calls the driver, unless that has been done, and returns its answer.
    #[inline(always)]
    pub fn forward(&self) -> u64 {
        self.result.get().unwrap_or_else(|| {
            // SAFETY: these are the application's arguments, or what a hook has put in their place.
            let result = unsafe { (self.invoke)(self.next, self.words) };
            self.result.set(Some(result));
            result
        })
    }

    /// Forwards a call that returns a status.
    #[inline(always)]
    pub fn succeeds(&self) -> bool {
        self.forward() as i32 == opencl_sys::CL_SUCCESS
    }

    /// Forwards a call that makes an object.
    pub fn creates(&self) -> Option<Handle> {
        Some(Handle::from_word(self.forward())).filter(|&made| made != Handle::NULL)
    }

    /// Answers in the driver's place.
    pub fn answer(&self, result: u64) {
        self.result.set(Some(result));
    }

    /// Fails in the driver's place.
    pub fn refuse(&self, code: i32) {
        // SAFETY: the words belong to the entry.
        self.answer(unsafe { refusal(self.entry, self.words, code) });
    }

    /// The same call for `inner`, with the arguments at some positions replaced.
    ///
    /// # Safety
    /// The new arguments suit the entry point, and stay valid until `inner` returns.
    pub unsafe fn with<T>(&self, changes: &[(usize, u64)], inner: impl FnOnce(&Call) -> T) -> T {
        let mut words = [0; MOST_PARAMETERS];
        let words = &mut words[..self.words.len()];
        words.copy_from_slice(self.words);
        changes.iter().for_each(|&(at, word)| words[at] = word);
        inner(&Call { words, ..*self })
    }

    /// A further call of the same function, of our own, with some arguments replaced. Returns its status.
    ///
    /// # Safety
    /// As for `with`, and the new call must change nothing.
    pub unsafe fn ask_again(&self, changes: &[(usize, u64)]) -> i32 {
        // SAFETY: as the caller promises.
        unsafe { self.with(changes, |call| (self.invoke)(self.next, call.words)) as i32 }
    }

    /// The call as something to do later.
    ///
    /// # Safety
    /// The arguments stay valid until then.
    pub unsafe fn postponed(&self) -> Box<dyn FnOnce() + Send> {
        let (invoke, next, words) = (self.invoke, self.next, self.words.to_vec());
        // SAFETY: as the caller promises.
        Box::new(move || _ = unsafe { invoke(next, &words) })
    }

    /// The first `N` arguments.
    #[inline]
    pub fn first<const N: usize>(&self) -> [u64; N] {
        *self.words.first_chunk().expect("a hook suits its row")
    }

    #[inline]
    pub fn handle(&self, position: usize) -> Handle {
        Handle::from_word(self.words[position])
    }

    /// The position of the wait list's length, and the list, unless the two contradict each other.
    pub fn wait_list(&self) -> Option<(usize, &[Handle])> {
        let at = self.entry.position(Kind::WaitCount)?;
        let (count, list) = (self.words[at], self.words[at + 1]);
        // SAFETY: the API requires `count` events at `list`.
        ((count == 0) == (list == 0)).then(|| (at, unsafe { slice(list, count) }))
    }
}

/// The changes that put `events` in place of the wait list whose length is at `position`.
pub fn waiting_for(position: usize, events: &[Handle]) -> [(usize, u64); 2] {
    [
        (position, events.len() as u64),
        (position + 1, list(events) as u64),
    ]
}

/// The address of a list, which the API wants to be NULL when it is empty.
pub fn list<T>(items: &[T]) -> usize {
    if items.is_empty() {
        0
    } else {
        items.as_ptr() as usize
    }
}

pub fn out<T>(place: &mut T) -> usize {
    std::ptr::from_mut(place) as usize
}

/// # Safety
/// `address` is NULL, which gives an empty slice, or points to `count` items that outlive the result.
pub unsafe fn slice<'a, T>(address: u64, count: u64) -> &'a [T] {
    // SAFETY: as the caller promises.
    if address == 0 {
        &[]
    } else {
        unsafe { std::slice::from_raw_parts(address as *const T, count as usize) }
    }
}

/// # Safety
/// `address` is NULL or points to a C string that outlives the result.
pub unsafe fn c_bytes<'a>(address: u64) -> Option<&'a [u8]> {
    // SAFETY: as the caller promises.
    (address != 0).then(|| unsafe { CStr::from_ptr(address as _) }.to_bytes())
}

/// # Safety
/// `address` is NULL or points to a C string.
pub unsafe fn text(address: u64) -> Option<String> {
    // SAFETY: as the caller promises.
    unsafe { c_bytes(address) }.map(|bytes| String::from_utf8_lossy(bytes).into_owned())
}

/// The names and values of a property list.
///
/// # Safety
/// `address` is NULL or points to pairs of 64-bit words that end with a zero.
pub unsafe fn properties(address: u64) -> Vec<(u64, u64)> {
    // SAFETY: as the caller promises; nothing past the zero is read.
    let word = |index: usize| unsafe { (address as *const u64).add(index).read() };
    (0..)
        .step_by(2)
        .take_while(|&at| address != 0 && word(at) != 0)
        .map(|at| (word(at), word(at + 1)))
        .collect()
}

/// # Safety
/// `address` is NULL, in which case nothing is stored, or points to a `T`.
pub unsafe fn store<T>(address: u64, value: T) {
    if address != 0 {
        // SAFETY: as the caller promises.
        unsafe { (address as *mut T).write_unaligned(value) };
    }
}
