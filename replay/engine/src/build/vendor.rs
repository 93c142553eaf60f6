//! Build options that only one vendor's compiler knows, and that any other would refuse.

use bincode::{Decode, Encode};
use clreplay_format::launch::Device;
use clreplay_format::program::Program;
use clreplay_source::options::{self, OptionKind};
use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

/// A maker of OpenCL compilers.
struct Vendor {
    /// A word in the names of its platforms.
    name: &'static str,
    /// How its own options start.
    option_prefixes: &'static [&'static str],
}

const VENDORS: [Vendor; 3] = [
    Vendor {
        name: "NVIDIA",
        option_prefixes: &["-cl-nv-", "-nv-"],
    },
    Vendor {
        name: "Intel",
        option_prefixes: &["-cl-intel-", "-ze-"],
    },
    Vendor {
        name: "AMD",
        option_prefixes: &["-fbin-", "-fno-bin-", "-legacy", "-frontend="],
    },
];

/// Returns the vendor whose compiler alone knows the option, if there is one.
fn vendor_of(option: &str) -> Option<&'static Vendor> {
    VENDORS.iter().find(|vendor| {
        let mut prefixes = vendor.option_prefixes.iter();
        prefixes.any(|prefix| option.starts_with(prefix))
    })
}

/// Returns whether the program is built with an option that only one vendor's compiler knows.
pub(crate) fn has_vendor_options(program: &Program) -> bool {
    let parts = program.parts().into_iter();
    parts
        .map(Program::options_text)
        .flat_map(str::split_whitespace)
        .any(|option| vendor_of(option).is_some())
}

/// An option that was left out of a build because it is another vendor's. It displays as a note.
#[derive(Clone, Debug, PartialEq, Eq, Encode, Decode)]
pub struct ForeignOption(String);

impl fmt::Display for ForeignOption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "built without {}, which is another vendor's option",
            self.0
        )
    }
}

/// A program without the options that the target's compiler cannot know.
pub(crate) struct Portable<'a> {
    /// The program to build.
    pub program: Cow<'a, Program>,
    /// The options that it has lost.
    pub dropped: Vec<ForeignOption>,
}

/// Drops the options of vendors other than the target's. On the platform that it was captured on,
/// a program keeps them all, since the application passed them to that very compiler.
pub(crate) fn drop_foreign_options<'a>(
    program: &'a Program,
    captured: &Device,
    target: &Device,
) -> Portable<'a> {
    let mut portable = Portable {
        program: Cow::Borrowed(program),
        dropped: Vec::new(),
    };
    let has_foreign = |part: &&Program| !foreign_in(part.options_text(), target).is_empty();
    if captured.platform == target.platform || !program.parts().iter().any(has_foreign) {
        return portable;
    }
    for part in portable.program.to_mut().parts_mut() {
        let Some(text) = &mut part.options else {
            continue;
        };
        // From last to first, so that removing one leaves the spans of the others right.
        for (span, option) in foreign_in(text, target).into_iter().rev() {
            text.replace_range(span, "");
            portable.dropped.push(option);
        }
    }
    portable
}

/// Returns the options in `text` of other vendors than the target's, each with where it stands.
fn foreign_in(text: &str, target: &Device) -> Vec<(Range<usize>, ForeignOption)> {
    let mut found = Vec::new();
    for option in options::split(text) {
        if let OptionKind::Other(word) = option.kind
            && let Some(vendor) = vendor_of(&word)
            && !target.platform.contains(vendor.name)
        {
            found.push((option.span, ForeignOption(word)));
        }
    }
    found
}
