//! Why a source's headers cannot be laid out.

use std::io;
use std::sync::Arc;

/// The reason why a [`Mirror`](super::Mirror) cannot be made, written or used.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum MirrorError {
    /// A part of a rewritten path would be read as an option. It holds the rewritten options.
    #[error(
        "a path in the build options would become an option of its own, in `{0}`; replace them \
         with --options"
    )]
    PathBecomesOption(String),

    /// An `#include` leads to the file of this machine that has this path.
    #[error("its source includes {0}, which is outside the bundle")]
    IncludesOutsideFile(String),

    /// The folder with this recorded path cannot be created.
    #[error("cannot make a place for the folder {0}: {1}")]
    Folder(String, Arc<io::Error>),

    /// The header with this recorded path cannot be written.
    #[error("cannot make a place for the header {0}: {1}")]
    Header(String, Arc<io::Error>),
}
