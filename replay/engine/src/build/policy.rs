//! Decides which recorded build options are passed to a compiler without the user's consent.
//!
//! A bundle may come from a stranger, and some options make a compiler load a plug-in or write a
//! file. So only macros, include paths, the switches listed here and the vendors' tuning options
//! are allowed.
//!
//! Drivers split a string of options in different ways, so what is one option's value to us may be
//! an option of its own to a driver. Every word inside a value is therefore checked too.

use super::vendor::{self, Setting, settings};
use clreplay_format::program::{Code, Program};
use clreplay_source::options::{self, BuildOption, OptionKind};

/// Words that are allowed as they stand. Some are the values of `-x`.
const ALLOWED_WORDS: &[&str] = &[
    "",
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
];

/// How the families of allowed options start.
const ALLOWED_PREFIXES: &[&str] = &["-cl-", "-W", "-U", "-std=", "-spir-std="];

/// How the allowed switches of code generation start, after their `-f` or `-fno-`.
const ALLOWED_SWITCHES: &[&str] = &[
    "reciprocal-math",
    "associative-math",
    "approx-func",
    "honor-",
    "single-precision-constant",
    "uniform-work-group-size",
    "blocks",
    "fast-math",
    "finite-math",
    "fp-contract",
    "unsafe-math",
    "math-errno",
    "signed-",
    "builtin",
    "strict-aliasing",
    "wrapv",
    "denormal",
];

/// Words that give away a member of an allowed family as one that deals with files.
const SUSPECT_WORDS: [&str; 7] = ["dump", "save", "plugin", "load", "file", "path", "dir"];

/// A recorded build option that is not passed to a compiler unless the user trusts the bundle.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the recorded build option `{0}` could load a plug-in or write a file; allow it with \
     --trust-options, or replace the options with --options"
)]
pub struct UntrustedOption(String);

/// Fails with the first option that needs consent, in the program or any that is linked into it.
pub(crate) fn check_options<B>(program: &Program<B>) -> Result<(), UntrustedOption> {
    let text = program.options_text();
    for setting in settings(text) {
        let is_word_allowed = |word: &BuildOption| is_allowed(word, &text[word.span.clone()]);
        if !is_plain_tuning(&setting) && !setting.words.iter().all(is_word_allowed) {
            return Err(UntrustedOption(setting.spelling.into()));
        }
    }
    if let Code::Linked { inputs } = &program.code {
        for input in inputs {
            check_options(input)?;
        }
    }
    Ok(())
}

/// Returns whether rewriting the paths in `given` has made a forbidden option out of a part of one.
/// This extends [`check_options`] to the text that a driver really gets.
pub(super) fn rewriting_adds_option(given: &str, rewritten: &str) -> bool {
    let count_forbidden = |text| {
        let forbidden = possible_words(text).filter(|word| is_forbidden_option(word));
        // The rewriting adds include paths of its own.
        forbidden.filter(|word| !is_path_option(word)).count()
    };
    count_forbidden(rewritten) > count_forbidden(given)
}

/// Returns whether it is a vendor's tuning option, in whose values no other option can hide.
fn is_plain_tuning(setting: &Setting) -> bool {
    // These take lists: of kernels with their registers, and of sizes.
    let takes_list = matches!(setting.flag(), Some("-fregister-allocation" | "-wgs"));
    let is_plain = |word: &str| {
        let is_separator = |c: char| takes_list && ",:".contains(c);
        word.split(is_separator).all(has_only_plain_characters) && !seems_to_use_files(word)
    };
    vendor::is_tuning(setting) && setting.spelling.split_ascii_whitespace().all(is_plain)
}

fn is_allowed(option: &BuildOption, spelling: &str) -> bool {
    let mut later_words = possible_words(spelling).skip(1);
    if later_words.any(|word| is_forbidden_option(&word)) {
        return false;
    }
    match &option.kind {
        OptionKind::Define(_) => true,
        // A value that is joined to its flag may spell another option, as in `-include-pch`.
        OptionKind::Folder(_, path) | OptionKind::File(_, path) => {
            !possible_words(path).any(|word| is_forbidden_option(&word))
        }
        OptionKind::Other(word) => is_harmless(word),
    }
}

/// Returns every word that some driver could make of the text. Drivers differ on what white space
/// is, and on whether quotes hold a word together, stay in it, or are dropped.
fn possible_words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| c.is_whitespace() || c.is_control())
        .map(|word| word.replace(['"', '\'', '\\'], ""))
        .filter(|word| !word.is_empty())
}

/// Returns whether a word inside a value would be a forbidden option if it stood alone.
fn is_forbidden_option(word: &str) -> bool {
    // `@FILE` makes a compiler read more options from a file.
    if word.starts_with('@') {
        return true;
    }
    // A minus before anything but a letter is arithmetic, as in `-D "LOW=a -1"`.
    let is_option = word.starts_with('-')
        && word
            .trim_start_matches('-')
            .starts_with(char::is_alphabetic);
    is_option && !word.starts_with("-D") && !is_harmless(word)
}

fn is_path_option(word: &str) -> bool {
    let kind = options::split(word).pop().map(|option| option.kind);
    matches!(kind, Some(OptionKind::Folder(..) | OptionKind::File(..)))
}

/// Returns whether an option that is neither a macro nor a path is known to be safe.
fn is_harmless(word: &str) -> bool {
    // A number is the value of the option before it.
    if ALLOWED_WORDS.contains(&word) || word.parse::<u32>().is_ok() {
        return true;
    }
    if matches!(&settings(word)[..], [only] if is_plain_tuning(only)) {
        return true;
    }
    is_in_allowed_family(word) && has_only_plain_characters(word) && !seems_to_use_files(word)
}

fn is_in_allowed_family(word: &str) -> bool {
    let starts_with_any =
        |text: &str, prefixes: &[&str]| prefixes.iter().any(|prefix| text.starts_with(prefix));
    let switch = word.strip_prefix("-fno-").or(word.strip_prefix("-f"));
    starts_with_any(word, ALLOWED_PREFIXES)
        || switch.is_some_and(|switch| starts_with_any(switch, ALLOWED_SWITCHES))
}

fn is_extension_list(word: &str) -> bool {
    word.starts_with("-cl-ext=")
}

fn has_only_plain_characters(word: &str) -> bool {
    word.chars().all(|c| match c {
        // Elsewhere a comma passes options on to another tool, as in `-Wp,-MD,file`.
        ',' => is_extension_list(word),
        _ => c.is_ascii_alphanumeric() || "-_=.+".contains(c),
    })
}

fn seems_to_use_files(word: &str) -> bool {
    // The name of an extension, a macro or a warning may hold any word.
    let holds_a_name = is_extension_list(word) || word.starts_with("-U") || word.starts_with("-W");
    // A register file is a part of a GPU, and loads and stores are its instructions.
    if holds_a_name || word.contains("register-file") || word.contains("load-store") {
        return false;
    }
    SUSPECT_WORDS.iter().any(|suspect| word.contains(suspect))
}
