//! Lays a source's headers out under a folder of ours, as they lay on the capturing machine.
//!
//! A header that was `/usr/include/a.h` becomes `ROOT/usr/include/a.h`, and the compiler runs in
//! the mirror of the application's working directory. Every path in the options and in the source
//! is made relative, so that it leads into the mirror wherever `ROOT` is. The compiler's input is
//! then the same on every run, and drivers' caches still work.

mod error;
mod layout;
mod options;
mod rewriter;
mod windows;

pub use error::MirrorError;
pub(crate) use layout::Mirror;
