//! Which recorded build options are passed to a compiler unasked. Others could load a plug-in or write a file.

use anyhow::{Result, bail, ensure};
use clreplay_format::program::{Code, Program};
use clreplay_source::options::{self, OptionKind};

const EXACT: &[&str] = &[
    "",
    "-m32",
    "-m64",
    "-mcumode",
    "-mno-cumode",
    "-mwavefrontsize64",
    "-mno-wavefrontsize64",
    "-profiling",
    "-pedantic",
    "-g0",
    "-g1",
    "-g2",
    "-g3",
    "-xcl",
    "-xclc++",
    "-w",
    "-g",
    "-x",
    "clc++",
    "cl",
    "spir",
    "-create-library",
    "-enable-link-options",
    "-legacy",
    "-frontend=edg",
];
const FAMILIES: &[&str] = &[
    "-qcom-",
    "-auto-prefetch-level=",
    "-simd=",
    "-cl-",
    "-nv-",
    "-ze-",
    "-O",
    "-W",
    "-U",
    "-std=",
    "-spir-std=",
    "-gline-",
];
/// Code generation switches, after `-f` or `-fno-`.
const SWITCHES: &[&str] = &[
    "error-limit",
    "color-diagnostics",
    "reciprocal-math",
    "associative-math",
    "approx-func",
    "honor-",
    "slp-vectorize",
    "kernel-vectorizer",
    "kernel-unroller",
    "single-precision-constant",
    "uniform-work-group-size",
    "sc-",
    "blocks",
    "bin-",
    "fast-math",
    "finite-math",
    "fp-contract",
    "unsafe-math",
    "math-errno",
    "signed-",
    "unroll",
    "inline",
    "builtin",
    "strict-aliasing",
    "wrapv",
    "vectorize",
    "denormal",
];
const SUSPECT: [&str; 7] = ["dump", "save", "plugin", "load", "file", "path", "dir"];

fn is_harmless(word: &str) -> bool {
    let switch = word.strip_prefix("-fno-").or(word.strip_prefix("-f"));
    let is_known = FAMILIES.iter().any(|family| word.starts_with(family))
        || switch.is_some_and(|name| SWITCHES.iter().any(|it| name.starts_with(it)));
    // Elsewhere a comma passes options on to another tool, as in `-Wp,-MD,file`.
    let is_list = word.starts_with("-cl-ext=");
    let is_plain = word
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_=.+".contains(c) || is_list && c == ',');
    let is_name = is_list
        || word.starts_with("-U")
        || word.starts_with("-W")
        || word.contains("register-file");
    EXACT.contains(&word)
        || word.parse::<u32>().is_ok()
        || is_known && is_plain && (is_name || !SUSPECT.iter().any(|it| word.contains(it)))
}

/// Every word that some driver could make of the text. Drivers differ on what white space is, and on whether quotes
/// hold a word together, stay in it, or go.
fn fragments(text: &str) -> impl Iterator<Item = String> {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words
        .map(|word| word.replace(['"', '\'', '\\'], ""))
        .filter(|word| !word.is_empty())
}

/// Whether a fragment of a value would be an option that is not allowed.
fn smuggles(word: &str) -> bool {
    let is_option = word.strip_prefix('-').is_some_and(|rest| {
        rest.trim_start_matches('-')
            .starts_with(char::is_alphabetic)
    });
    word.starts_with('@') || is_option && !word.starts_with("-D") && !is_harmless(word)
}

/// Whether it is built with an option that only one vendor's compiler knows.
pub fn has_vendor_options(program: &Program) -> bool {
    let parts = program.parts();
    let mut words = parts.iter().flat_map(|part| {
        part.options
            .as_deref()
            .unwrap_or_default()
            .split_whitespace()
    });
    words.any(|word| {
        crate::worker::VENDOR_OPTIONS
            .iter()
            .flat_map(|vendor| vendor.1)
            .any(|prefix| word.starts_with(prefix))
    })
}

pub fn check<B>(program: &Program<B>) -> Result<()> {
    let text = program.options.as_deref().unwrap_or_default();
    for option in options::split(text) {
        let whole = &text[option.span];
        let allowed = match &option.kind {
            OptionKind::Other(word) => is_harmless(word),
            // Joined to the flag, a value may make another option, such as `-include-pch`.
            OptionKind::Folder(_, path) | OptionKind::File(_, path) => {
                !fragments(path).any(|it| smuggles(&it))
            }
            OptionKind::Define(_) => true,
        };
        if !allowed || fragments(whole).skip(1).any(|it| smuggles(&it)) {
            bail!(
                "the recorded build option `{whole}` could load a plug-in or write a file; allow it with --trust-options, or \
                 replace the options with --options"
            );
        }
    }
    if let Code::Linked { inputs } = &program.code {
        inputs.iter().try_for_each(check)
    } else {
        Ok(())
    }
}

/// Makes [`check`] hold for what the driver gets: fails if rewriting the paths in `given` has made a new option.
pub fn check_rewritten(given: &str, rewritten: &str) -> Result<()> {
    let names_path = |word: &str| {
        matches!(
            options::split(word).pop().map(|it| it.kind),
            Some(OptionKind::Folder(..) | OptionKind::File(..))
        )
    };
    let is_suspect = |word: &String| smuggles(word) && !names_path(word);
    let [before, after] = [given, rewritten].map(|text| fragments(text).filter(is_suspect).count());
    ensure!(
        after <= before,
        "a path in the build options would become an option of its own, in `{}`; replace them with --options",
        rewritten.trim()
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::build::mirror::Mirror;
    use crate::pack::anonymous;
    use clreplay_format::program::{Header, Source};
    use proptest::prelude::*;
    use proptest::sample::select;

    fn allows(options: &str) -> bool {
        check(&Program {
            options: Some(options.into()),
            variables: false,
            code: Code::Binary { binary: () },
        })
        .is_ok()
    }

    #[test]
    fn the_options_of_applications_pass() {
        for options in [
            "-cl-std=CL1.2 -cl-fast-relaxed-math -cl-fp32-correctly-rounded-divide-sqrt -Werror -w -O3 -g",
            "-D KERNEL_STATIC -D INCLUDE_PATH=/usr/share/hashcat/OpenCL -D XM2S(x)=#x -D M2S(x)=XM2S(x) -D _unroll",
            "-D COEFF=DIG(-0.25f)DIG(0.5f) -DLOW=-1 -D \"SUM=a + b - 1\" -U NDEBUG -I \"/my dir/include\" -I.",
            "-cl-nv-verbose -cl-nv-maxrregcount=64 -cl-intel-256-GRF-per-thread -ze-opt-large-register-file",
            "-cl-ext=+cl_khr_fp64,-cl_khr_fp16 -x clc++ -fno-bin-source -mcumode -ffp-contract=off -include a.h",
        ] {
            assert!(allows(options), "{options}");
        }
    }

    #[test]
    fn options_that_load_or_write_do_not() {
        for options in [
            "-Xclang -load -Xclang a.so",
            "-fplugin=a.so",
            "-fpass-plugin=a.so",
            "-mllvm -stats",
            "-o out",
            "-save-temps",
            "-Wp,-MD,out",
            "-dump-opt-asm=out",
            "@options.txt",
            "-D \"A=1 -load a.so\"",
            "-I \"a -o out\"",
            "-include-pch 1",
        ] {
            assert!(!allows(options), "{options}");
        }
    }

    /// An option with a value, in which `-load` or a response file may hide.
    fn option() -> impl Strategy<Value = String> {
        let flag = select(
            &[
                "-I",
                "-I ",
                "-isystem ",
                "-include ",
                "-D ",
                "-DA=",
                "-U",
                "-w ",
            ][..],
        );
        let plain = [
            "a", "/", "/../", "/w/", "-", "load", "-load", "/-load/h", "@", "/@f/h",
        ];
        let marks = [
            "\"", "\"", "'", "\\", " ", " ", "\n", "\t", "\r", "\x0b", "\x0c", "\0", "\u{a0}",
        ];
        let value = proptest::collection::vec(select([&plain[..], &marks].concat()), 0..6);
        (flag, select(&["", "\"", "'"][..]), value)
            .prop_map(|(flag, quote, value)| format!("{flag}{quote}{}{quote}", value.concat()))
    }

    /// The words of drivers that honour quotes, that drop them, and that keep them.
    fn words_of_any_driver(text: &str) -> Vec<String> {
        let mut words = shlex::split(text).unwrap_or_default();
        for dropped in ["", "\"", "'", "\"'", "\"'\\"] {
            let text = text.replace(|c| dropped.contains(c), "");
            words.extend(
                text.split(' ')
                    .chain(text.split_whitespace())
                    .map(String::from),
            );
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
            options in proptest::collection::vec(option(), 1..3),
        ) {
            let headers = ["/-load/h", "/@f/h"].map(|path| Header { path: path.into(), text: [].into() }).into();
            let source = Source { working_dir: "/w".into(), headers, ..Source::new([].into()) };
            let recorded = Program { options: Some(options.join(" ")), variables: false, code: Code::Source(source) };
            let exported = anonymous::program(&recorded).ok().flatten();
            for program in exported.iter().chain([&recorded]).filter(|_| check(&recorded).is_ok()) {
                let Code::Source(source) = &program.code else { unreachable!() };
                let Ok(mirror) = Mirror::new(source, program.options.as_deref()) else { continue };
                let text = mirror.options.unwrap();
                let is_planted = |word: &String| word.starts_with("-load") || word.starts_with('@');
                prop_assert!(!words_of_any_driver(&text).iter().any(is_planted), "{text:?}");
            }
        }
    }
}
