//! The library calls no function that the driver's version of OpenCL lacks.

use super::saved;
use crate::harness::{Sandbox, app};

#[track_caller]
fn assert_captured_and_traced(driver: &str) {
    let sandbox = Sandbox::new();
    let application = format!("{} {driver}", app("old_driver"));
    sandbox.capture("-o b", &application).exits(0);
    assert_eq!(saved(&sandbox, "b"), [0, 1]);

    let all = "--calls --timing --leaks --finish-each --dump-programs p --dump-buffers d";
    sandbox.trace(all, &application).exits(0);
}

test_cases! {
    mod an_application_is_captured_and_traced_on;
    opencl_1_1 => assert_captured_and_traced("1.1 crashes");
    opencl_1_0 => assert_captured_and_traced("1.0 crashes");
    a_driver_that_claims_more_than_it_has => assert_captured_and_traced("1.1 is_null");
}
