//! Which recorded options reach a compiler unasked.

use super::support::{binary, headers, linked, program};
use crate::build::{Mirror, check_options};
use crate::pack::anonymous;
use clreplay_format::program::{Code, Source};
use proptest::prelude::*;
use proptest::sample::select;

/// Makes a test for each row, which holds the verdict on its options against `$is_allowed`.
macro_rules! each_is {
    ($is_allowed:literal: $($name:ident => $options:expr,)*) => {
        $(
            #[test]
            fn $name() {
                assert_eq!(check_options(&binary($options)).is_ok(), $is_allowed);
            }
        )*
    };
}

mod allows {
    use super::*;

    each_is! { true:
        the_standard_switches =>
            "-cl-std=CL1.2 -cl-fast-relaxed-math -cl-fp32-correctly-rounded-divide-sqrt -Werror -w -O3 -g",
        macros_with_paths_and_parameters =>
            "-D KERNEL_STATIC -D INCLUDE_PATH=/usr/share/hashcat/OpenCL -D XM2S(x)=#x -D M2S(x)=XM2S(x) -D _unroll",
        minus_signs_and_spaces_in_values =>
            "-D COEFF=DIG(-0.25f)DIG(0.5f) -DLOW=-1 -D \"SUM=a + b - 1\" -U NDEBUG -I \"/my dir/include\" -I.",
        the_vendors_switches =>
            "-cl-nv-verbose -cl-nv-maxrregcount=64 -cl-intel-256-GRF-per-thread -ze-opt-large-register-file",
        clangs_switches =>
            "-cl-ext=+cl_khr_fp64,-cl_khr_fp16 -x clc++ -fno-bin-source -mcumode -ffp-contract=off -include a.h",
        a_suspect_word_in_the_name_of_a_macro_or_a_warning => "-UDUMP_path -Wno-nonportable-include-path",
    }
}

mod refuses {
    use super::*;

    each_is! { false:
        passing_options_to_clang => "-Xclang -load -Xclang a.so",
        a_plug_in => "-fplugin=a.so",
        a_plug_in_for_a_pass => "-fpass-plugin=a.so",
        passing_options_to_llvm => "-mllvm -stats",
        a_plug_in_for_llvm => "-mllvm -load=a.so",
        a_path_as_the_value_of_a_tuning_option => "-cl-nv-arch /etc/passwd",
        an_option_inside_the_value_of_a_tuning_option => "-cl-nv-arch \"a -o out\"",
        an_option_after_a_comma_in_a_tuning_option => "-cl-nv-opt-level=3,-o,out",
        a_member_of_a_tuning_family_that_writes_a_file =>
            "-mllvm -amdgpu-module-splitting-print-partition-summaries=out",
        an_output_file => "-o out",
        saving_temporary_files => "-save-temps",
        passing_options_to_the_preprocessor => "-Wp,-MD,out",
        dumping_assembly => "-dump-opt-asm=out",
        a_suspect_member_of_an_allowed_family => "-cl-dump-ir",
        a_response_file => "@options.txt",
        an_option_inside_a_macro => "-D \"A=1 -load a.so\"",
        an_option_inside_a_folder => "-I \"a -o out\"",
        a_flag_and_a_value_that_spell_another_option => "-include-pch 1",
    }
}

#[test]
fn the_error_names_the_option_even_in_a_part_of_a_linked_program() {
    let program = linked([binary("-w"), binary("-O2 -save-temps -g")]);
    assert_eq!(
        check_options(&program).unwrap_err().to_string(),
        "the recorded build option `-save-temps` could load a plug-in or write a file; allow it \
         with --trust-options, or replace the options with --options"
    );
}

/// Makes an option with a value in which `-load` or a response file may hide.
fn devious_option() -> impl Strategy<Value = String> {
    let flags = [
        "-I",
        "-I ",
        "-isystem ",
        "-include ",
        "-D ",
        "-DA=",
        "-U",
        "-w ",
    ];
    let words = [
        "a", "/", "/../", "/w/", "-", "load", "-load", "/-load/h", "@", "/@f/h",
    ];
    let marks = [
        "\"", "\"", "'", "\\", " ", " ", "\n", "\t", "\r", "\x0b", "\x0c", "\0", "\u{a0}",
    ];
    let value = proptest::collection::vec(select([&words[..], &marks].concat()), 0..6);
    let quote = select(vec!["", "\"", "'"]);
    (select(flags.to_vec()), quote, value)
        .prop_map(|(flag, quote, value)| format!("{flag}{quote}{}{quote}", value.concat()))
}

/// Returns the words of drivers that honour quotes, that drop them, and that keep them.
fn words_of_any_driver(text: &str) -> Vec<String> {
    let mut words = shlex::split(text).unwrap_or_default();
    for dropped in ["", "\"", "'", "\"'", "\"'\\"] {
        let text = text.replace(|c| dropped.contains(c), "");
        words.extend(text.split(' ').map(String::from));
        words.extend(text.split_whitespace().map(String::from));
    }
    words
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_passes_hides_no_option_in_the_text_that_a_driver_gets(
        options in proptest::collection::vec(devious_option(), 1..3),
    ) {
        let mut source = Source::new([].into());
        source.working_dir = "/w".into();
        source.headers = headers(&[("/-load/h", ""), ("/@f/h", "")]);
        let recorded = program(Code::Source(source), &options.join(" "));
        if check_options(&recorded).is_err() {
            return Ok(());
        }
        // `export` renames the paths before it makes the mirror.
        let exported = anonymous::program(&recorded).ok().flatten();
        for program in exported.iter().chain([&recorded]) {
            let Code::Source(source) = &program.code else {
                unreachable!("renaming keeps the kind of code");
            };
            let Ok(mirror) = Mirror::new(source, program.options.as_deref()) else {
                continue;
            };
            let text = mirror.options.unwrap();
            let is_planted = |word: &String| word.starts_with("-load") || word.starts_with('@');
            prop_assert!(!words_of_any_driver(&text).iter().any(is_planted), "{text:?}");
        }
    }
}
