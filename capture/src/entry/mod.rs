//! The functions that the application calls, and the way from them to the driver.
//!
//! ```text
//! application -> loader -> layer -.
//!                                  +-> wrappers -> dispatch -> trace, patch -> hooks (capture)
//! application -> exports -> shim -'       |                                      |
//!                                     fast_path ----------> driver <------- the registry
//! ```
//!
//! - There are two ways in. A loader that supports layers asks [`layer`] for our functions. For
//!   any other, this library takes the loader's place: see [`shim`].
//! - [`loaders`] keeps each loader loaded, and finds those that would pass us by.
//! - Both lead to a wrapper, of which [`wrappers`] makes some for each row of the table.
//! - A function that is looked up by name gets a wrapper too: see [`extensions`], and for one that
//!   has no row, [`unknown`].
//! - [`dispatch`] passes the call through tracing, capture's [`hooks`] and the registry.
//! - [`fast_path`] does the same work in fewer steps for the calls that every launch makes.
//! - [`process`] starts capture and tracing, and stops them after a panic.

mod dispatch;
mod echo;
mod exports;
mod extensions;
mod fast_path;
mod hooks;
mod layer;
mod loaders;
mod probe;
mod process;
mod shim;
#[cfg(test)]
mod tests;
mod unknown;
mod wrappers;
