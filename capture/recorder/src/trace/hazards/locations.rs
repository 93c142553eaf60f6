//! Finds the function and the line of a place in the application, from its file's symbols and
//! debugging information.

use addr2line::Loader;
use clreplay_format::kernel_name;
use clreplay_wire::trace::CodePlace;
use std::collections::HashMap;

/// The function whose callers are the system's.
const MAIN: &str = "main";

/// One of the application's functions that were active at a call.
#[derive(Clone, Debug, PartialEq)]
pub struct Caller {
    /// Functions that were inlined share their place with the one that they lie in.
    pub place: CodePlace,
    /// Its demangled name.
    pub function: Option<String>,
    /// The file of its source, and the line there.
    pub line: Option<(String, u32)>,
}

/// The functions at some places.
#[derive(Clone, Debug, Default)]
pub struct Locations(HashMap<CodePlace, Vec<Caller>>);

impl Locations {
    /// Looks places up. Each file is read once.
    pub(super) fn of<'a>(places: impl Iterator<Item = &'a CodePlace>) -> Locations {
        let mut loaders = HashMap::new();
        let mut locations = HashMap::new();
        for place in places {
            let loader = loaders.entry(&place.file);
            if let Some(loader) = loader.or_insert_with(|| Loader::new(&place.file).ok()) {
                let entry = locations.entry(place.clone());
                entry.or_insert_with(|| callers_at(loader, place));
            }
        }
        Locations(locations)
    }

    /// Returns the functions at the places of one stack, from the innermost out to `main`.
    pub fn callers(&self, stack: &[CodePlace]) -> Vec<Caller> {
        let mut callers = Vec::new();
        for place in stack {
            match self.0.get(place) {
                Some(known) => callers.extend_from_slice(known),
                None => callers.push(named(place, None)),
            }
            if callers
                .iter()
                .any(|it| it.function.as_deref() == Some(MAIN))
            {
                break;
            }
        }
        callers
    }
}

/// Returns the functions at a place, the innermost first. There is at least one.
fn callers_at(loader: &Loader, place: &CodePlace) -> Vec<Caller> {
    let mut callers = Vec::new();
    if let Ok(mut frames) = loader.find_frames(place.offset) {
        while let Ok(Some(frame)) = frames.next() {
            let name = frame.function.as_ref().and_then(|it| it.raw_name().ok());
            let line = frame
                .location
                .and_then(|it| Some((it.file?.into(), it.line?)));
            callers.push(Caller {
                line,
                ..named(place, name.as_deref())
            });
        }
    }
    if callers.is_empty() {
        callers.push(named(place, loader.find_symbol(place.offset)));
    }
    callers
}

fn named(place: &CodePlace, symbol: Option<&str>) -> Caller {
    Caller {
        place: place.clone(),
        function: symbol.map(|symbol| kernel_name::readable(symbol).into()),
        line: None,
    }
}
