//! The tests that drive `clreplay` from outside, on real drivers. `tests/run` installs those and
//! runs everything.

mod harness;
#[macro_use]
mod test_cases;

mod bug_reports;
mod bundles;
mod capture;
mod layouts;
mod manual;
mod regression;
mod tracing;
