//! Dropping the options of other vendors.

use super::support::{binary, linked};
use crate::build::{Target, check_options, for_target, has_vendor_options};
use clreplay_format::launch::Device;
use clreplay_format::program::Program;

const NVIDIA: &str = "NVIDIA CUDA";
const AMD: &str = "AMD Accelerated Parallel Processing";
const INTEL_CPU: &str = "Intel(R) OpenCL";
const INTEL_GPU: &str = "Intel(R) OpenCL Graphics";
const POCL: &str = "Portable Computing Language";

/// A program's move from one device to another.
struct Move {
    captured: Device,
    target: Device,
    is_gpu: bool,
    extensions: Vec<String>,
    typed: &'static str,
}

impl Move {
    fn between(captured: &str, target: &str) -> Move {
        let on = |platform: &str| Device {
            platform: platform.into(),
            ..Device::default()
        };
        Move {
            captured: on(captured),
            target: on(target),
            is_gpu: false,
            extensions: Vec::new(),
            typed: "",
        }
    }

    /// Returns the program that arrives, and the notes on it.
    fn of(&self, program: Program) -> (Program, Vec<String>) {
        let target = Target {
            device: &self.target,
            is_gpu: self.is_gpu,
            extensions: &self.extensions,
        };
        let Some(portable) = for_target(&program, self.typed, &self.captured, &target) else {
            return (program, Vec::new());
        };
        let notes = portable.dropped.iter().map(ToString::to_string);
        (portable.program, notes.collect())
    }

    /// Returns the options that arrive.
    fn keeps(&self, options: &str) -> String {
        let (program, _) = self.of(binary(options));
        let words: Vec<_> = program.options_text().split_whitespace().collect();
        words.join(" ")
    }
}

/// Makes a test for each row, whose options must need no consent, and be dropped on PoCL without
/// harm to their neighbours.
macro_rules! dropped {
    ($($name:ident => $options:expr,)*) => {
        $(
            #[test]
            fn $name() {
                let options = format!("-DA=1 {} -cl-std=CL1.2", $options);
                assert_eq!(check_options(&binary(&options)), Ok(()));
                assert_eq!(Move::between("any", POCL).keeps(&options), "-DA=1 -cl-std=CL1.2");
            }
        )*
    };
}

mod drops {
    use super::*;

    dropped! {
        nvidias_with_separate_values => "-cl-nv-maxrregcount 64 -cl-nv-arch sm_35",
        nvidias_with_joined_values => "-cl-nv-opt-level=3 -nv-line-info",
        amds => "-O3 -mcumode -mno-wavefrontsize64 -fno-bin-source -unroll-count=4",
        amds_for_llvm => "-mllvm -amdgpu-early-inline-all=true -mllvm --inline-threshold 500",
        amds_for_clang => "-Xclang -mcode-object-version=5",
        qualcomms => "-qcom-accelerate-16-bit=true -qcom-sched-rule 2",
        arms => "-cl-arm-non-uniform-work-group-size -fkernel-vectorizer=x4",
        arms_for_named_kernels => "-fregister-allocation=blur:64,sum:32",
        imaginations => "-cl-img-any-switch",
        intels_for_gpus => "-cl-intel-num-thread-per-eu 4 -ze-opt-large-grf-kernel blur",
        intels_for_cpus => "-auto-prefetch-level=2",
    }
}

#[test]
fn the_note_names_the_option_with_its_value() {
    let (program, notes) = Move::between(NVIDIA, POCL).of(binary("-w -cl-nv-arch sm_35"));
    assert_eq!(program.options_text(), "-w ");
    assert_eq!(
        notes,
        ["built without -cl-nv-arch sm_35, which is another vendor's option"]
    );
}

#[test]
fn what_may_change_the_meaning_is_kept() {
    let options = "-D A=1 '-DB' -I inc -U C -cl-std=CL2.0 -cl-fast-relaxed-math -ffp-contract=off \
                   -x clc++ -Xclang -DD -mllvm -enable-unsafe-fp-math -cl-unheard-of";
    let with_tuning = options.replace(" -", " -O2 -").replace(" '", " -O2 '");
    let with_tuning = with_tuning
        .replace("-Xclang -O2", "-Xclang")
        .replace("-mllvm -O2", "-mllvm");
    assert_eq!(Move::between(AMD, POCL).keeps(&with_tuning), options);
}

#[test]
fn a_switch_for_arithmetic_among_a_vendors_options_is_kept_and_needs_no_consent() {
    for options in [
        "-Ofast",
        "-Xclang -Ofast",
        "-ze-denorms-are-zero",
        "-ze-opt-fast-relaxed-math",
        "-ze-opt-fp32-correctly-rounded-divide-sqrt",
        "-cl-intel-enable-ieee-float-exception-trap",
        "-mllvm -amdgpu-fp32-denormals",
    ] {
        assert_eq!(check_options(&binary(options)), Ok(()));
        assert_eq!(Move::between(INTEL_GPU, POCL).keeps(options), options);
    }
}

#[test]
fn a_vendors_spelling_of_a_standard_option_is_translated() {
    let (program, notes) = Move::between(NVIDIA, POCL).of(binary("-cl-nv-cstd=CL2.0"));
    assert_eq!(program.options_text(), "-cl-std=CL2.0");
    assert!(notes[0].starts_with("built with -cl-std=CL2.0 in place of -cl-nv-cstd=CL2.0"));
}

#[test]
fn an_option_that_can_write_files_needs_consent_and_is_then_dropped() {
    for options in [
        "-save-temps=out",
        "-igc_opts 'ShaderDumpEnable=1'",
        "-Xfinalizer -asmOutput",
        "-Wb,-stats",
    ] {
        assert!(check_options(&binary(options)).is_err(), "{options}");
        assert_eq!(Move::between("any", POCL).keeps(options), "");
    }
}

#[test]
fn the_users_own_option_is_kept_unless_it_is_surely_another_vendors() {
    let mut with_typed = Move::between(AMD, POCL);
    with_typed.typed = "-O1 -mcumode";
    assert_eq!(with_typed.keeps("-O3 -O1 -mcumode"), "-O1");
}

#[test]
fn every_option_is_kept_on_the_capturing_platform() {
    let options = "-cl-nv-verbose -O3 -mcumode -cl-intel-no-prera-scheduling";
    assert_eq!(Move::between("rusticl", "rusticl").keeps(options), options);
}

#[test]
fn a_device_with_the_extension_keeps_its_options() {
    let mut to_nvidia = Move::between(POCL, NVIDIA);
    to_nvidia.extensions.push("cl_nv_compiler_options".into());
    assert_eq!(to_nvidia.keeps("-cl-nv-verbose -legacy"), "-cl-nv-verbose");
}

#[test]
fn intels_gpu_keeps_what_its_cpu_drops() {
    let option = "-cl-intel-256-GRF-per-thread";
    assert_eq!(Move::between(INTEL_GPU, INTEL_CPU).keeps(option), "");

    let mut to_gpu = Move::between("Intel(R) OpenCL HD Graphics", INTEL_GPU);
    to_gpu.is_gpu = true;
    assert_eq!(to_gpu.keeps(option), option);
}

#[test]
fn intels_cpu_drops_the_options_of_a_gpu_of_its_own_platform() {
    let mut to_cpu = Move::between(INTEL_CPU, INTEL_CPU);
    to_cpu.captured.name = "Intel(R) HD Graphics 630".into();
    assert_eq!(to_cpu.keeps("-cl-intel-256-GRF-per-thread"), "");
}

#[test]
fn options_are_dropped_from_each_input_and_from_the_link() {
    let mut program = linked([binary("-O3"), binary("-O3")]);
    program.options = Some("-fno-user-no-inline".into());
    let (ported, notes) = Move::between(AMD, POCL).of(program);
    assert_eq!(ported, linked([binary(""), binary("")]));
    assert_eq!(notes.len(), 2);
}

#[test]
fn a_vendors_option_is_seen_in_any_part_of_a_program() {
    let with = |options| linked([binary("-w"), binary(options)]);
    assert!(has_vendor_options(&with("-ze-opt-disable")));
    assert!(!has_vendor_options(&with("-cl-opt-disable")));
}
