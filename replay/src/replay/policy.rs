//! Which recorded build options are passed to a compiler unasked. Others could load a plug-in or write a file.

use anyhow::{Result, bail};
use clreplay_format::program::{Code, Program};
use clreplay_format::source::options::{self, OptionKind};

const EXACT: [&str; 10] =
    ["-w", "-g", "-x", "clc++", "cl", "spir", "-create-library", "-enable-link-options", "-legacy", "-frontend=edg"];
const FAMILIES: [&str; 9] = ["-cl-", "-nv-", "-ze-", "-O", "-W", "-U", "-std=", "-spir-std=", "-gline-"];
/// Code generation switches, after `-f` or `-fno-`.
const SWITCHES: [&str; 14] = [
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
    let is_plain = word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=.+".contains(c));
    let is_name = word.starts_with("-U") || word.starts_with("-W") || word.contains("register-file");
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
