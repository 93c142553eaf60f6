//! What a program needs of a device's compiler.
//!
//! OpenCL gives one error code for a mistake in the source and for a feature that the device lacks.
//! To tell them apart, this module searches the compiler's log for the words that Clang and the
//! drivers built on it use. When it finds none, the build counts as failed.

use crate::build::{Setting, settings};
use crate::worker::api_version::ApiVersion;
use crate::worker::device_info::DeviceInfo;
use crate::worker::failure::{Cause, FailureKind, Feature, RunFailure};
use clreplay_format::element::{Element, Scalar};
use clreplay_format::launch;
use clreplay_format::program::{Code, Program};
use clreplay_source::options::{self, OptionKind};
use opencl3::error_codes::{
    CL_INVALID_BUILD_OPTIONS, CL_INVALID_COMPILER_OPTIONS, CL_INVALID_LINKER_OPTIONS,
};

/// How the names of extensions start.
const EXTENSION_PREFIXES: [&str; 6] = [
    "cl_khr_",
    "cl_ext_",
    "cl_intel_",
    "cl_amd_",
    "cl_nv_",
    "cl_arm_",
];

/// What compilers put before a number of bits, when they name the support for a type of float.
const FLOAT_FEATURE_PREFIXES: [&str; 5] = [
    "fp",
    "cl_khr_fp",
    "__opencl_c_fp",
    "Float",
    "SpvCapabilityFloat",
];

/// All that Mesa's drivers say of an option that they do not know.
const MESA_REFUSAL: &str = "Couldn't create Clang invocation";

/// A type of float that a device may lack.
struct OptionalFloat {
    scalar: Scalar,
    bits: u32,
    feature: Feature,
}

const OPTIONAL_FLOATS: [OptionalFloat; 2] = [
    OptionalFloat {
        scalar: Scalar::Double,
        bits: 64,
        feature: Feature::DoublePrecision,
    },
    OptionalFloat {
        scalar: Scalar::Half,
        bits: 16,
        feature: Feature::HalfPrecision,
    },
];

/// Fails if the program must not even be given to the device's driver.
pub(in crate::worker) fn check_program(
    program: &Program,
    captured: &launch::Device,
    info: &DeviceInfo,
) -> Result<(), Cause> {
    // Some drivers crash on another's binary. A launch that was imported from the Intercept Layer
    // does not know its driver, so its binary has to be tried.
    let is_other_platform =
        !captured.driver.is_empty() && captured.platform != info.device.platform;
    if is_other_platform && program.is_tied_to_driver() {
        return Err(Cause::ForeignBinary(captured.clone().into()));
    }
    let is_spirv = |part: &&Program| matches!(part.code, Code::Il { .. });
    if !info.spirv && program.parts().iter().any(is_spirv) {
        return Err(Cause::lacks(info, Feature::SpirV));
    }
    let whole_and_parts = [program].into_iter().chain(program.parts());
    let needed = whole_and_parts.filter_map(api_needed).max();
    // A driver may have more functions than it states, which the captured one has then shown.
    match needed.filter(|&version| info.is_older_than(version) && *captured != info.device) {
        Some(version) => Err(Cause::lacks(info, Feature::Api(version))),
        None => Ok(()),
    }
}

/// Returns the version of OpenCL whose functions make one part of a program, unless any will do.
fn api_needed(part: &Program) -> Option<ApiVersion> {
    match &part.code {
        Code::Linked { .. } | Code::BuiltIn { .. } => Some(ApiVersion::V1_2),
        Code::Source(source) if !source.embedded.is_empty() => Some(ApiVersion::V1_2),
        Code::Il { constants, .. } if !constants.is_empty() => Some(ApiVersion::V2_2),
        Code::Source(_) | Code::Il { .. } | Code::Binary { .. } => None,
    }
}

/// Returns what a driver's `failure` to build means for a launch that was captured on `captured`.
///
/// A build that fails for want of a feature is not the kernel's fault. On the capturing device
/// there is no such excuse: the application gave the program to that very compiler.
pub(in crate::worker) fn explain_build(
    failure: &RunFailure,
    program: &Program,
    captured: &launch::Device,
    info: &DeviceInfo,
) -> RunFailure {
    let mut explained = failure.clone();
    if failure.kind() != FailureKind::BuildFailed || *captured == info.device {
        return explained;
    }
    if program.is_tied_to_driver() {
        explained.cause = Cause::ForeignBinary(captured.clone().into());
    } else if let Some(feature) = missing_feature(failure, program, info) {
        explained.cause = Cause::lacks(info, feature);
    }
    explained
}

fn missing_feature(failure: &RunFailure, program: &Program, info: &DeviceInfo) -> Option<Feature> {
    let errors = ErrorLines::of(&failure.log);
    for float in OPTIONAL_FLOATS {
        if !info.has(&format!("cl_khr_fp{}", float.bits)) && errors.are_about(&float) {
            return Some(float.feature);
        }
    }
    if errors.contain("kernel parameters may not contain pointers") {
        return Some(Feature::PointersInStructs);
    }
    // Without such variables, a compiler insists that each one at program scope be a constant.
    if program.variables && errors.contain("constant address space") {
        return Some(Feature::ProgramScopeVariables);
    }
    if let Some(extension) = errors
        .words()
        .find(|word| is_extension(word) && !info.has(word))
    {
        return Some(Feature::Extension(extension.into()));
    }
    let refused = refused_options(failure, &errors, program);
    if !refused.is_empty() {
        return Some(Feature::BuildOption(refused));
    }
    if may_refuse_language_version(failure) {
        return language_version(program).map(Feature::LanguageVersion);
    }
    None
}

fn is_extension(word: &str) -> bool {
    EXTENSION_PREFIXES
        .iter()
        .any(|prefix| word.starts_with(prefix))
}

/// Returns whether the compiler has turned the options down, and so never saw the source.
fn refuses_options(failure: &RunFailure) -> bool {
    let has_code = matches!(
        failure.cause,
        Cause::Compiler {
            code: CL_INVALID_BUILD_OPTIONS
                | CL_INVALID_COMPILER_OPTIONS
                | CL_INVALID_LINKER_OPTIONS,
            ..
        }
    );
    has_code || failure.log.contains(MESA_REFUSAL)
}

/// Returns the options that the compiler may have refused, apart from the language version.
fn refused_options(failure: &RunFailure, errors: &ErrorLines, program: &Program) -> Vec<String> {
    let mut suspects = all_settings(program);
    if !refuses_options(failure) {
        // Some drivers report an unknown option as they would a mistake in the source.
        let is_blamed = |setting: &Setting| errors.0.iter().any(|line| names(line, setting));
        suspects.retain(|setting| !setting.is_standard() && is_blamed(setting));
    } else if suspects.iter().any(|it| names(&failure.log, it)) {
        suspects.retain(|it| names(&failure.log, it) && it.flag() != Some("-cl-std"));
    } else {
        suspects.retain(|setting| !setting.is_standard());
    }
    suspects.iter().map(|it| it.spelling.into()).collect()
}

/// Returns the options of a program, and of each that was linked into it.
fn all_settings(program: &Program) -> Vec<Setting<'_>> {
    let mut all = settings(program.options_text());
    if let Code::Linked { inputs } = &program.code {
        all.extend(inputs.iter().flat_map(all_settings));
    }
    all
}

/// Returns whether a compiler's message has the option's flag as a word.
fn names(message: &str, setting: &Setting) -> bool {
    let mut words = message.split(|c: char| c.is_whitespace() || "'\"=".contains(c));
    words.any(|word| Some(word) == setting.flag())
}

fn may_refuse_language_version(failure: &RunFailure) -> bool {
    let log = &failure.log;
    refuses_options(failure) || log.contains("-cl-std") || log.contains("OpenCL C version")
}

/// Returns the value of the program's first `-cl-std`.
fn language_version(program: &Program) -> Option<String> {
    let parts = program.parts().into_iter();
    parts
        .map(Program::options_text)
        .flat_map(options::split)
        .find_map(|option| match option.kind {
            OptionKind::Other(word) => word.strip_prefix("-cl-std=").map(String::from),
            _ => None,
        })
}

/// The lines of a compiler's log that report errors. Warnings and quoted source are left out, since
/// they may name a feature that has nothing to do with the failure.
struct ErrorLines<'a>(Vec<&'a str>);

impl<'a> ErrorLines<'a> {
    fn of(log: &'a str) -> ErrorLines<'a> {
        let errors = log
            .lines()
            .filter(|line| line.to_lowercase().contains("error"));
        // The compiler's guess at a misspelt name is not what the source asks for.
        let without_guesses = errors.filter_map(|line| line.split("did you mean").next());
        ErrorLines(without_guesses.collect())
    }

    fn contain(&self, phrase: &str) -> bool {
        self.0.iter().any(|line| line.contains(phrase))
    }

    fn words(&self) -> impl Iterator<Item = &'a str> {
        self.0.iter().copied().flat_map(words_of)
    }

    /// Returns the words between single quotes, which is where a compiler puts the names of types.
    fn quoted_words(&self) -> impl Iterator<Item = &'a str> {
        let lines = self.0.iter().copied();
        let quoted = lines.flat_map(|line| line.split('\'').skip(1).step_by(2));
        quoted.flat_map(words_of)
    }

    /// Returns whether they name the support for `float`, or a scalar or vector type of it.
    fn are_about(&self, float: &OptionalFloat) -> bool {
        let features = FLOAT_FEATURE_PREFIXES.map(|prefix| format!("{prefix}{}", float.bits));
        let is_feature = |word: &str| features.iter().any(|feature| feature == word);
        let is_type = |word: &str| {
            word.parse()
                .is_ok_and(|element: Element| element.scalar == float.scalar)
        };
        self.words().any(is_feature) || self.quoted_words().any(is_type)
    }
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
}
