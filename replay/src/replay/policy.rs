//! Which recorded build options are passed to a compiler unasked. Others could load a plug-in or write a file.

use anyhow::{Result, bail};
use clreplay_format::program::{Code, Program};
use clreplay_format::source::options::{self, OptionKind};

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
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=.+".contains(c) || is_list && c == ',');
    let is_name = is_list || word.starts_with("-U") || word.starts_with("-W") || word.contains("register-file");
    EXACT.contains(&word)
        || word.parse::<u32>().is_ok()
        || is_known && is_plain && (is_name || !SUSPECT.iter().any(|it| word.contains(it)))
}

/// Whether a word inside a value would be an option to a driver that ignores quotes, as some do.
fn smuggles(word: &str) -> bool {
    let word = word.trim_start_matches(['"', '\'', '\\']);
    let is_option =
        word.strip_prefix('-').is_some_and(|rest| rest.trim_start_matches('-').starts_with(char::is_alphabetic));
    word.starts_with('@') || is_option && !word.starts_with("-D") && !is_harmless(word.trim_end_matches(['"', '\'']))
}

/// Whether it is built with an option that only one vendor's compiler knows.
pub fn has_vendor_options(program: &Program) -> bool {
    let parts = program.parts();
    let mut words = parts.iter().flat_map(|part| part.options.as_deref().unwrap_or_default().split_whitespace());
    words.any(|word| {
        crate::device::VENDOR_OPTIONS.iter().flat_map(|vendor| vendor.1).any(|prefix| word.starts_with(prefix))
    })
}

pub fn check<B>(program: &Program<B>) -> Result<()> {
    let text = program.options.as_deref().unwrap_or_default();
    for option in options::split(text) {
        let whole = &text[option.span];
        let allowed = matches!(&option.kind, OptionKind::Other(word) if is_harmless(word))
            || !matches!(option.kind, OptionKind::Other(_));
        if !allowed || whole.split_whitespace().skip(1).any(smuggles) {
            bail!(
                "the recorded build option `{whole}` could load a plug-in or write a file; allow it with --trust-options, or \
                 replace the options with --options"
            );
        }
    }
    if let Code::Linked { inputs } = &program.code { inputs.iter().try_for_each(check) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allows(options: &str) -> bool {
        check(&Program { options: Some(options.into()), variables: false, code: Code::Binary { binary: () } }).is_ok()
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
        ] {
            assert!(!allows(options), "{options}");
        }
    }
}
