//! Tells whether a program may have atomic operations on floats.
//!
//! Their results depend on the order of the work-items, which may happen to be the same in a few
//! runs. So runs that agree do not show that such a kernel is steady.

use clreplay_format::program::{Code, Program};
use memchr::memmem;

/// Parts of the names of the functions that such operations are made of, and of the extensions that
/// offer them ready-made.
const SIGNS: [&str; 4] = ["xchg", "compare_exchange", "float_atomics", "atomic_float"];

/// Returns whether the text of a program, or its SPIR-V, has one of the [`SIGNS`] anywhere.
pub(crate) fn may_have_float_atomics(program: &Program) -> bool {
    let has_sign = |text: &[u8]| {
        let finds = |sign: &&str| memmem::find(text, sign.as_bytes()).is_some();
        SIGNS.iter().any(finds)
    };
    program.parts().iter().any(|part| match &part.code {
        Code::Source(source) => source.texts().any(has_sign),
        Code::Il { module, .. } => has_sign(module),
        Code::Binary { .. } | Code::BuiltIn { .. } | Code::Linked { .. } => false,
    })
}
