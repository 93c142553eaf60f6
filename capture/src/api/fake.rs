//! A driver for tests: each test's thread scripts its own, as a function of a call's [`Args`].
//!
//! It answers both the "application's" calls, which a test makes with [`call`], and our own.

use super::call::Call;
use super::handle::Handle;
use super::kind::c;
use super::pointers::{Out, OutList};
use super::rows::{Args, Id};
use super::table::entry_points;
use super::word::Word;
use opencl_sys::{CL_INVALID_OPERATION, CL_SUCCESS};
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Once;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// What a script returns for a call that succeeds.
pub const SUCCESS: Option<u64> = Some(CL_SUCCESS as u64);

/// Returns the result of a call, or `None` for one that the driver does not support.
type Script = dyn Fn(Args) -> Option<u64>;

thread_local! {
    static SCRIPT: RefCell<Option<Rc<Script>>> = const { RefCell::new(None) };
    static CALLS: RefCell<Vec<Id>> = const { RefCell::new(Vec::new()) };
}

/// Makes `script` this thread's driver.
pub fn install(script: impl Fn(Args) -> Option<u64> + 'static) {
    static ROUTES: Once = Once::new();
    ROUTES.call_once(claim_routes);
    SCRIPT.set(Some(Rc::new(script)));
    CALLS.take();
}

/// Makes a call as the application would, which passes through `stage`, and returns its result.
///
/// The script must not follow a pointer among `words` that is not valid.
pub fn call(id: Id, words: &[u64], stage: impl FnOnce(&Call)) -> u64 {
    let entry = id.entry();
    let function = entry.routes.first().expect("a driver is installed");
    // SAFETY: the function is the fake's for this entry point, and the test knows its arguments.
    unsafe { Call::make(entry, function, words, stage) }
}

/// Returns how often this thread's driver has been called with an entry point.
pub fn count(id: Id) -> usize {
    CALLS.with_borrow(|calls| calls.iter().filter(|&&called| called == id).count())
}

/// Returns a handle that no other test uses, since they all share one registry.
pub fn new_handle() -> Handle {
    static NEXT: AtomicU64 = AtomicU64::new(0x7000_0000);
    Handle::from_word(NEXT.fetch_add(0x1000, Relaxed))
}

/// Answers a query.
pub fn answer(value: OutList<u8>, size_ret: Out<usize>, bytes: &[u8]) -> Option<u64> {
    value.write(bytes);
    size_ret.set(bytes.len());
    SUCCESS
}

/// # Safety
/// `words` are arguments for `id`.
unsafe fn run_script(id: Id, words: &[u64]) -> u64 {
    CALLS.with_borrow_mut(|calls| calls.push(id));
    let script = SCRIPT.with_borrow(Clone::clone);
    // SAFETY: as the caller promises.
    unsafe {
        let result = script.and_then(|script| script(Args::from_words(id, words)));
        result.unwrap_or_else(|| id.entry().fail(words, CL_INVALID_OPERATION))
    }
}

macro_rules! define_driver {
    ($(
        $($slot:literal)? $name:ident($($parameter:ident: $kind:ident $([$length:ident])?),*)
            -> $result:ident $([$($effect:ident),*])? $(=> $recorded:ident)? $(, $hot:ident)?;
    )*) => {
        fn claim_routes() {$({
            unsafe extern "system" fn function($($parameter: c::$kind),*) -> c::$result {
                // SAFETY: these are arguments for this entry point.
                Word::from_word(unsafe { run_script(Id::$name, &[$($parameter.to_word()),*]) })
            }
            // SAFETY: the function has this entry point's signature.
            unsafe { Id::$name.entry().routes.claim(function as *const () as usize) };
        })*}
    };
}

entry_points!(define_driver);
