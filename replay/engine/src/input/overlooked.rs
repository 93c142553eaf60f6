//! What a search for bundles passes over, although its user may expect it to count.

use clreplay_format::names::MANIFEST;
use std::fmt;
use std::path::PathBuf;

/// A file or folder that a search does not take. It displays as a warning.
#[derive(Debug, PartialEq)]
pub struct Overlooked {
    /// The file or folder.
    pub path: PathBuf,
    /// Why it is not taken.
    pub reason: WhyOverlooked,
}

/// The reason why a search does not take something.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum WhyOverlooked {
    /// It is a rules file in a folder that is not a bundle.
    StrayRules,
    /// It is a bundle that is hidden, or lies in a hidden folder.
    Hidden,
    /// It is a bundle that lies in one which the user named.
    InNamedBundle,
    /// It is a bundle that a later capture into its folder has set aside.
    SetAside,
    /// It is an archive of another kind than zip, or a compressed or encrypted one.
    OtherArchive,
    /// It is a zip that holds further archives or bundles.
    NestedInZip,
    /// It is a zip of a bundle, with another ending.
    MisnamedZip,
}

impl fmt::Display for Overlooked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.path.display())?;
        match self.reason {
            WhyOverlooked::StrayRules => write!(
                f,
                "is not read: rules apply only beside a bundle's {MANIFEST}"
            ),
            WhyOverlooked::Hidden => f.write_str(
                "is passed over, with any other bundle that is hidden there; name it to take it",
            ),
            WhyOverlooked::InNamedBundle => f.write_str(
                "is passed over, since it lies inside the bundle that you named; name it too",
            ),
            WhyOverlooked::SetAside => {
                f.write_str("is passed over, since `capture --force` has replaced it")
            }
            WhyOverlooked::OtherArchive => f.write_str(
                "is not read, since only folders and zips are; if it holds a bundle, unpack it",
            ),
            WhyOverlooked::NestedInZip => f.write_str(
                "holds further archives or bundles, which are not read inside a zip; unpack it",
            ),
            WhyOverlooked::MisnamedZip => f.write_str(
                "is passed over, since its name does not end in .zip; name it to take it",
            ),
        }
    }
}
