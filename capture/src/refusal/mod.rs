//! Says which limit or rule a refused call has broken, with the values.
//!
//! Nothing here runs before the driver has refused a call. Then:
//!
//! 1. `facts` asks the registry and the driver about the objects that the call names;
//! 2. `rules` turns those facts into *reasons*, which are the rules that are broken;
//! 3. `reason` keeps those that fit the status, and words them.
//!
//! A broken rule that does not fit the status is not why the call was refused, and is left out.
//! Where no rule fits, nothing is said. A trace explains every refusal, and a capture only those
//! that [`notices`] picks.

mod explanation;
mod facts;
pub mod notices;
mod reason;
mod rules;

pub use explanation::{explain, explain_patched, is_refused, kernel_name};
pub use rules::images::pixel_bytes;
