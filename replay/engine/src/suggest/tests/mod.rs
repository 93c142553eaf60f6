//! Which rules are suggested, and what a replay then makes of them.

mod case;
mod files;
mod limits;
