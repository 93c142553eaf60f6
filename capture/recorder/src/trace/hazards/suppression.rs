//! The hazards that the user does not want to hear of.

use clreplay_format::select::{Glob, ParseError};
use clreplay_format::text::join;
use clreplay_wire::trace::{Hazard, HazardKind};
use std::str::FromStr;

/// A kind of hazard that is left out, everywhere or for some kernels. It is written `CODE` or
/// `CODE:KERNEL`.
#[derive(Clone, Debug, PartialEq)]
pub struct Suppression {
    kind: HazardKind,
    kernel: Option<Glob>,
}

/// Why a text is no suppression.
#[derive(Debug, thiserror::Error)]
pub enum InvalidSuppression {
    #[error(
        "no hazard has the code `{0}`; the codes are {codes}",
        codes = join(HazardKind::ALL.map(HazardKind::code), ", ")
    )]
    UnknownCode(String),
    #[error("a kernel's name or a pattern must follow the colon")]
    NoKernel,
    #[error(transparent)]
    Pattern(#[from] ParseError),
}

impl Suppression {
    /// Returns the kind that it leaves out whatever the kernel, and so need not be looked for.
    pub fn whole_kind(&self) -> Option<HazardKind> {
        self.kernel.is_none().then_some(self.kind)
    }

    /// Returns whether it applies to a hazard. A pattern applies if it matches any of its kernels.
    pub(super) fn covers(&self, hazard: &Hazard) -> bool {
        let mut launches = hazard.parties.iter().flat_map(|party| &party.launch);
        let has_kernel = |glob: &Glob| launches.any(|launch| glob.matches_kernel(&launch.kernel));
        self.kind == hazard.kind && self.kernel.as_ref().is_none_or(has_kernel)
    }
}

impl FromStr for Suppression {
    type Err = InvalidSuppression;

    fn from_str(text: &str) -> Result<Suppression, InvalidSuppression> {
        let (code, kernel) = match text.split_once(':') {
            Some((_, "")) => return Err(InvalidSuppression::NoKernel),
            Some((code, pattern)) => (code, Some(pattern.parse()?)),
            None => (text, None),
        };
        match HazardKind::ALL.into_iter().find(|kind| kind.code() == code) {
            Some(kind) => Ok(Suppression { kind, kernel }),
            None => Err(InvalidSuppression::UnknownCode(code.into())),
        }
    }
}
