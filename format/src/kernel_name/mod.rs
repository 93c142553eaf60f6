//! The names of kernels that were written in C++, which reach OpenCL mangled.
//!
//! Bundles, JSON and the names of files hold a name as the application gave it. Text for people has
//! its [`readable`] form, and a pattern may match [any spelling](any_spelling).

mod demangler;
mod shortening;
#[cfg(test)]
mod tests;

use demangler::Demangled;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::{Arc, RwLock};

/// How every mangled name begins.
const MANGLED_PREFIX: &str = "_Z";
/// SYCL calls a kernel by the name of a type's description. These words stand before the type.
const TYPE_NAME_WORDS: &str = "typeinfo name for ";
/// The most names whose spellings are remembered.
const MAX_REMEMBERED: usize = 4096;

/// The spellings of the mangled names that have been met, or `None` for one that is not valid.
static REMEMBERED: RwLock<BTreeMap<String, Option<Arc<Spellings>>>> = RwLock::new(BTreeMap::new());

/// The ways in which people write one mangled name.
struct Spellings {
    /// As a demangler gives it: `void sycl::_V1::fill<float>(float*)`.
    whole: String,
    /// The same without what says nothing: `void sycl::fill<float>(float*)`.
    tidy: String,
    /// The same without a function's result and parameters: `sycl::fill<float>`.
    bare: String,
    /// The tidy one, shortened to fit a line.
    short: String,
}

impl Spellings {
    fn of(Demangled { whole, plain, bare }: Demangled) -> Spellings {
        let tidy = shortening::tidy(without_type_name_words(&plain));
        Spellings {
            whole,
            bare: shortening::tidy(without_type_name_words(&bare)),
            short: shortening::shorten(&tidy),
            tidy,
        }
    }
}

/// Returns a kernel's name for people: demangled, and shortened with `...` if it is long. Any other
/// name stays as it is. It is not escaped yet.
pub fn readable(name: &str) -> Cow<'_, str> {
    match spellings(name) {
        Some(spellings) => spellings.short.clone().into(),
        None => name.into(),
    }
}

/// Returns all that a demangler makes of a name. Any other name stays as it is.
pub fn demangled(name: &str) -> Cow<'_, str> {
    match spellings(name) {
        Some(spellings) => spellings.whole.clone().into(),
        None => name.into(),
    }
}

/// Returns whether a name is mangled, and one of the ways to write it in C++ passes a test.
pub fn any_spelling(name: &str, passes: impl Fn(&str) -> bool) -> bool {
    spellings(name).is_some_and(|it| {
        let whole = without_type_name_words(&it.whole);
        [&it.short, &it.bare, &it.tidy, whole]
            .into_iter()
            .any(passes)
    })
}

/// Returns the name of a C++ type as people write it: `sycl::range` for `sycl::_V1::range`.
pub(crate) fn of_type(name: &str) -> String {
    shortening::shorten(&shortening::tidy(name))
}

fn without_type_name_words(text: &str) -> &str {
    text.strip_prefix(TYPE_NAME_WORDS).unwrap_or(text)
}

/// Returns the spellings of a name, if it is a mangled one. A kernel is named once for each of its
/// launches, so they are remembered.
///
/// It never waits for the lock: in the child of a `fork`, the thread that held it is gone.
fn spellings(name: &str) -> Option<Arc<Spellings>> {
    if !name.starts_with(MANGLED_PREFIX) {
        return None;
    }
    if let Ok(remembered) = REMEMBERED.try_read()
        && let Some(known) = remembered.get(name)
    {
        return known.clone();
    }

    let found = demangler::demangle(name).map(Spellings::of).map(Arc::new);
    if let Ok(mut remembered) = REMEMBERED.try_write() {
        if remembered.len() == MAX_REMEMBERED {
            remembered.clear();
        }
        remembered.insert(name.into(), found.clone());
    }
    found
}
