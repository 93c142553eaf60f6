//! Finding the program-scope variables that a recipe alone does not show.
//!
//! A binary has no code to look into, and a source that names no language has such variables only
//! on some drivers. So the driver is asked too. It cannot be the only judge, since some count
//! constants as variables, and some count nothing.

use crate::cl::{BuildOf, Info};
use clreplay_format::program::{Code, Program};
use clreplay_source::variables::{self, Language};
use opencl_sys::{CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE};

/// Returns whether a build has variables, although its recipe declares none for certain.
pub(super) fn are_hidden_in(program: &Program, build: BuildOf) -> bool {
    let size = build.word(CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE);
    let has_global_memory = size.is_ok_and(|bytes| bytes > 0);
    let hides_variables = |part: &Program| {
        let language = Language::of(part.options_text());
        match &part.code {
            Code::Source(source) => {
                has_global_memory
                    && language == Language::Default
                    && variables::found_in(source.texts(), part.options_text())
            }
            Code::Binary { .. } => {
                has_global_memory || language == Language::WithVariables && !counts_them(build)
            }
            Code::Il { .. } | Code::BuiltIn { .. } | Code::Linked { .. } => false,
        }
    };
    program.parts().into_iter().any(hides_variables)
}

/// Returns whether a driver counts variables. One that claims to have none may still compile them.
fn counts_them(build: BuildOf) -> bool {
    let limit = build.device.word(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE);
    limit.is_ok_and(|bytes| bytes > 0)
}
