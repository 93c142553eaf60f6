//! Makes a demangled name fit a line. SYCL's run to thousands of characters.

/// The most characters in a name that is shown.
const MAX_LENGTH: usize = 120;
/// How many of those may come from the end of a name whose middle is left out.
const TAIL_LENGTH: usize = 30;
/// What stands for a part that is left out.
const ELLIPSIS: &str = "...";
/// The most brackets within each other that a shortened name keeps the contents of.
const MAX_DEPTH: usize = 4;
/// The namespaces that no source spells out.
const UNWRITTEN_NAMESPACES: [&str; 4] = ["_V1::", "__1::", "__cxx11::", "(anonymous namespace)::"];

/// Returns a name without the namespaces that no source spells out.
pub(super) fn tidy(name: &str) -> String {
    let mut tidy = String::with_capacity(name.len());
    for scope in name.split_inclusive("::") {
        let unwritten = UNWRITTEN_NAMESPACES.iter().find_map(|namespace| {
            let before = scope.strip_suffix(namespace)?;
            (!before.ends_with(is_in_identifier)).then_some(before)
        });
        tidy += unwritten.unwrap_or(scope);
    }
    tidy
}

/// Returns a name of at most [`MAX_LENGTH`] characters. It leaves out as little as it must: first
/// the scopes of arguments, then the other scopes, then the innermost arguments, and last the
/// middle.
pub(super) fn shorten(name: &str) -> String {
    let fits = |text: &str| text.chars().count() <= MAX_LENGTH;
    if fits(name) {
        return name.into();
    }
    let mut shorter = without_scopes(name, 1);
    if !fits(&shorter) {
        shorter = without_scopes(&shorter, 0);
    }
    for depth in (1..=MAX_DEPTH).rev() {
        if fits(&shorter) {
            break;
        }
        shorter = without_arguments_below(&shorter, depth);
    }
    if fits(&shorter) {
        shorter
    } else {
        without_middle(&shorter)
    }
}

/// Turns `a::b<c::d>` into `a::b<d>` if `least_depth` is 1, and into `b<d>` if it is 0.
fn without_scopes(name: &str, least_depth: usize) -> String {
    let mut shorter = String::new();
    for (c, depth) in with_depths(name) {
        shorter.push(c);
        // A lambda has no name but its scope, so a scope goes only once a name follows it.
        if depth >= least_depth
            && is_in_identifier(c)
            && let Some(scoped) = shorter[..shorter.len() - c.len_utf8()].strip_suffix("::")
            && scoped.ends_with(is_in_identifier)
        {
            shorter.truncate(scoped.trim_end_matches(is_in_identifier).len());
            shorter.push(c);
        }
    }
    shorter
}

/// Turns `a<b<c>>` into `a<b<...>>`, if `most` is 1.
fn without_arguments_below(name: &str, most: usize) -> String {
    let mut shorter = String::new();
    let mut is_leaving_out = false;
    for (c, depth) in with_depths(name) {
        if depth <= most {
            shorter.push(c);
        } else if !is_leaving_out {
            shorter += ELLIPSIS;
        }
        is_leaving_out = depth > most;
    }
    shorter
}

/// Shortens a name that is longer than [`MAX_LENGTH`] to at most that.
fn without_middle(name: &str) -> String {
    let head_length = MAX_LENGTH - ELLIPSIS.len() - TAIL_LENGTH;
    let head: String = name.chars().take(head_length).collect();
    let tail_start = name.chars().count() - TAIL_LENGTH;
    let tail: String = name.chars().skip(tail_start).collect();
    let head = head.trim_end_matches('.');
    let last_scopes = &tail[tail.find("::").unwrap_or(0)..];
    format!("{head}{ELLIPSIS}{last_scopes}")
}

/// Returns each character with the number of `<>` and `()` around it. A bracket is not within
/// itself.
fn with_depths(name: &str) -> impl Iterator<Item = (char, usize)> {
    name.chars().scan(0_usize, |depth, c| {
        if matches!(c, '>' | ')') {
            *depth = depth.saturating_sub(1);
        }
        let around = *depth;
        if matches!(c, '<' | '(') {
            *depth += 1;
        }
        Some((c, around))
    })
}

fn is_in_identifier(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
