//! Bundles: their format, what people do to them, and what damage does.

mod damage;
mod fact_strategies;
mod formats;
mod frozen;
mod handling;
mod hostile;
mod identities;
mod properties;
mod size;
mod strategies;
mod support;
#[path = "../fuzz/targets/mod.rs"]
mod targets;
