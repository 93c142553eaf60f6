//! Runs the demangler within bounds. A short name can make it recurse deeply, write gigabytes, or
//! backtrack for years.

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};
use std::fmt;

/// How deep the demangler may recurse. The names of SYCL's own kernels need about a third of it.
const MAX_DEPTH: u32 = 256;
/// The stack that it gets for that. The caller's may be small, on a thread of the application.
const STACK_BYTES: usize = 8 << 20;
/// The most bytes in a demangled name.
const MAX_TEXT_BYTES: usize = 256 << 10;

/// What the demangler makes of one name.
pub(super) struct Demangled {
    /// All of it.
    pub whole: String,
    /// The same without the types of literals, and without results within the name of a type.
    pub plain: String,
    /// The same without any function's result and parameters.
    pub bare: String,
}

/// Demangles a name, unless it is not valid or exceeds a bound.
///
/// The capture library meets only the names that its application's compiler made.
#[cfg(not(feature = "bundle"))]
pub(super) fn demangle(name: &str) -> Option<Demangled> {
    on_own_stack(name)
}

/// Demangles a name, unless it is not valid or exceeds a bound.
///
/// A bundle may hold any name, and the demangler cannot be interrupted. So it runs on a thread,
/// which is left behind if it takes too long. No name is demangled after that.
#[cfg(feature = "bundle")]
pub(super) fn demangle(name: &str) -> Option<Demangled> {
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
    use std::sync::mpsc::{self, RecvTimeoutError};
    use std::time::Duration;

    /// The wait comes in slices, so that a process that is suspended loses only one of them.
    const SLICES: u32 = 50;
    const SLICE: Duration = Duration::from_millis(100);
    static HAS_GIVEN_UP: AtomicBool = AtomicBool::new(false);

    if HAS_GIVEN_UP.load(Relaxed) {
        return None;
    }
    let (sender, receiver) = mpsc::channel();
    let name = name.to_owned();
    let work = move || drop(sender.send(on_own_stack(&name)));
    std::thread::Builder::new().spawn(work).ok()?;
    for _ in 0..SLICES {
        match receiver.recv_timeout(SLICE) {
            Err(RecvTimeoutError::Timeout) => {}
            answer => return answer.ok()?,
        }
    }
    HAS_GIVEN_UP.store(true, Relaxed);
    None
}

fn on_own_stack(name: &str) -> Option<Demangled> {
    stacker::grow(STACK_BYTES, || {
        let parsing = ParseOptions::default().recursion_limit(MAX_DEPTH);
        let symbol = Symbol::new_with_options(name, &parsing).ok()?;
        let write = |options: DemangleOptions| {
            let mut text = BoundedText::default();
            symbol.structured_demangle(&mut text, &options).ok()?;
            Some(text.0)
        };

        let whole = DemangleOptions::new().recursion_limit(MAX_DEPTH);
        let mut plain = whole.hide_expression_literal_types();
        if is_of_type(name) {
            plain = plain.no_return_type();
        }
        Some(Demangled {
            whole: write(whole)?,
            plain: write(plain)?,
            bare: write(plain.no_return_type().no_params())?,
        })
    })
}

/// Returns whether a mangled name is that of a type, and not of a function.
fn is_of_type(name: &str) -> bool {
    name.starts_with("_ZTS")
}

/// A text that refuses to grow past [`MAX_TEXT_BYTES`].
#[derive(Default)]
struct BoundedText(String);

impl fmt::Write for BoundedText {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        if self.0.len() + more.len() > MAX_TEXT_BYTES {
            return Err(fmt::Error);
        }
        self.0.push_str(more);
        Ok(())
    }
}
