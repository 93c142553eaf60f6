//! C source as logical lines and tokens.

/// The source with comments removed and continued lines joined.
pub fn clean(source: &[u8]) -> String {
    let text = String::from_utf8_lossy(source);
    let text = text
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    // Compilers allow white space after the backslash.
    let text: String = text
        .split_inclusive('\n')
        .map(|line| line.trim_end().strip_suffix('\\').unwrap_or(line))
        .collect();
    let mut out = String::with_capacity(text.len());
    let mut rest = text.as_str();
    while let Some(at) = rest.find(['/', '"', '\'']) {
        out.push_str(&rest[..at]);
        rest = &rest[at..];
        if let Some(comment) = rest.strip_prefix("/*") {
            out.push(' ');
            rest = comment.split_once("*/").map_or("", |(_, after)| after);
        } else if rest.starts_with("//") {
            rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
        } else {
            let length = literal_length(rest).unwrap_or(1);
            out.push_str(&rest[..length]);
            rest = &rest[length..];
        }
    }
    out + rest
}

/// The source as a compiler that knows trigraphs reads it, if it has any.
pub fn without_trigraphs(source: &[u8]) -> Option<Vec<u8>> {
    let text = String::from_utf8_lossy(source);
    let replace =
        |text: String, (mark, meaning): (char, &str)| text.replace(&format!("??{mark}"), meaning);
    let trigraphs = "=/'()!<>-"
        .chars()
        .zip(["#", "\\", "^", "[", "]", "|", "{", "}", "~"]);
    text.contains("??")
        .then(|| trigraphs.fold(text.to_string(), replace).into())
}

/// The length of the string or character literal that starts `text`, if it ends on its line.
fn literal_length(text: &str) -> Option<usize> {
    let (&quote, rest) = text
        .as_bytes()
        .split_first()
        .filter(|(first, _)| matches!(first, b'"' | b'\''))?;
    let mut escaped = false;
    for (at, &byte) in rest
        .iter()
        .enumerate()
        .take(if quote == b'"' { 1 << 16 } else { 16 })
    {
        match byte {
            b'\n' => break,
            _ if byte == quote && !escaped => return Some(at + 2),
            _ => escaped = byte == b'\\' && !escaped,
        }
    }
    None
}

fn is_word_char(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '$'
}

pub fn is_identifier(token: &str) -> bool {
    token.starts_with(|c: char| is_word_char(c) && !c.is_ascii_digit())
}

/// Words, literals, `##`, single marks, and a `" "` for each run of white space. The digraph `%:` is given as `#`.
pub fn spaced(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let first = text.chars().next()?;
        if first.is_whitespace() {
            text = text.trim_start();
            return Some(" ");
        }
        if let Some(rest) = text.strip_prefix("%:") {
            text = rest.strip_prefix("%:").unwrap_or(rest);
            return Some(if text.len() < rest.len() { "##" } else { "#" });
        }
        let length = match first {
            _ if is_word_char(first) => text.find(|c| !is_word_char(c)).unwrap_or(text.len()),
            '#' if text.starts_with("##") => 2,
            _ => literal_length(text).unwrap_or(first.len_utf8()),
        };
        let (token, rest) = text.split_at(length);
        text = rest;
        Some(token)
    })
}

pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    spaced(text).filter(|&token| token != " ")
}

/// The name of a line's directive, and what follows it.
pub fn directive(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start();
    let line = ["#", "%:", "??="]
        .into_iter()
        .find_map(|mark| line.strip_prefix(mark))?
        .trim_start();
    let (name, rest) = line.split_at(line.find(|c| !is_word_char(c)).unwrap_or(line.len()));
    Some((name, rest.trim()))
}

/// The lines of cleaned source that some device or option could make the compiler read: all but those
/// that a literal `#if 0` or `#if 1` rules out.
pub fn live_lines(cleaned: &str) -> impl Iterator<Item = &str> {
    // For each open conditional: whether this branch is dead, and whether all the later ones are.
    let mut open: Vec<(bool, bool)> = Vec::new();
    cleaned.lines().filter(move |line| {
        match directive(line) {
            Some((name @ ("if" | "ifdef" | "ifndef"), condition)) => {
                let dead = open.last().is_some_and(|branch| branch.0);
                let literal = if name == "if" { condition } else { "" };
                open.push((dead || literal == "0", dead || literal == "1"));
            }
            Some((name @ ("elif" | "elifdef" | "elifndef" | "else"), condition)) => {
                let literal = if name == "elif" { condition } else { "" };
                if let Some((dead, taken)) = open.last_mut() {
                    *dead = *taken || literal == "0";
                    *taken |= literal == "1";
                }
            }
            Some(("endif", _)) => drop(open.pop()),
            _ => {}
        }
        !open.last().is_some_and(|branch| branch.0)
    })
}

/// The tokens of the live lines that are not directives.
pub fn code(cleaned: &str) -> Vec<&str> {
    live_lines(cleaned)
        .filter(|line| directive(line).is_none())
        .flat_map(tokens)
        .collect()
}

/// Returns what follows each live `#define` of cleaned source.
pub fn defines(cleaned: &str) -> impl Iterator<Item = &str> {
    live_lines(cleaned)
        .filter_map(directive)
        .filter_map(|(name, rest)| (name == "define").then_some(rest))
}
