//! Reads `clreplay.toml` into rules, and names the line of whatever is wrong in it.

use super::error::{InvalidRule, RulesError};
use super::rule::{Expectation, Ignored, Origin, Rule};
use super::syntax::{Field, Ignore, Percentage, Verdicts, WrittenFile, WrittenRule};
use super::tolerance::Tolerance;
use crate::verdict::{Status, Verdict};
use clreplay_format::bundle::Bundle;
use clreplay_format::text;
use std::path::Path;
use std::str::FromStr;
use toml::Spanned;

/// How many characters of a line a syntax error quotes.
const EXCERPT_CHARS: usize = 100;
const NO_BREAK_SPACE: char = '\u{a0}';

/// Returns the rules in `bytes`, which are the contents of the file at `path` in a bundle.
pub(super) fn parse(bytes: &[u8], path: &Path, bundle: &Bundle) -> Result<Vec<Rule>, RulesError> {
    let text = text::decode(bytes);
    // TOML allows no NUL, and its parser would blame the first line for what the encoding did.
    if text.contains('\0') {
        return Err(RulesError::NotText { file: path.into() });
    }
    let file = RulesFile {
        path,
        bundle,
        text: with_plain_whitespace(&text),
    };
    let written: WrittenFile =
        toml::from_str(&file.text).map_err(|error| file.syntax_error(&error))?;
    written.rules.iter().map(|it| file.read_rule(it)).collect()
}

/// Returns whether more rules can follow a text. They cannot if it writes its own as one array.
pub(crate) fn can_be_continued(text: &str) -> bool {
    let continued = with_plain_whitespace(text) + "\n[[rule]]";
    continued.parse::<toml::Table>().is_ok()
}

/// Replaces the white space that TOML refuses: the line endings of other systems, and the
/// no-break spaces in text that was copied from a web page.
fn with_plain_whitespace(text: &str) -> String {
    text.replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace(NO_BREAK_SPACE, " ")
}

/// The text of a rules file, which turns a value's place into a line number.
struct RulesFile<'a> {
    path: &'a Path,
    bundle: &'a Bundle,
    text: String,
}

impl RulesFile<'_> {
    fn read_rule(&self, table: &Spanned<WrittenRule>) -> Result<Rule, RulesError> {
        let written = table.get_ref();
        let line = self.line_at(table.span().start);
        let rule = Rule {
            origin: Origin::File {
                file: self.path.into(),
                line,
            },
            kernel: self.read(&written.kernel, parse_value)?,
            launches: self.read(&written.launch, parse_value)?,
            device: self.read(&written.device, |it| Ok(trimmed(it)?.to_lowercase()))?,
            argument: self.read(&written.argument, parse_value)?,
            element: self.read(&written.element, parse_value)?,
            tolerance: self.read_tolerance(written)?,
            ignore: self.read(&written.ignore, ignored_elements)?,
            expected: self.read(&written.expect, |it| expectation(it, written))?,
        };
        self.read(&written.element, |_| Ok(rule.check_type_name(self.bundle)?))?;
        check_effect(&rule).map_err(|cause| self.error(line, cause))?;
        Ok(rule)
    }

    fn read_tolerance(&self, written: &WrittenRule) -> Result<Tolerance, RulesError> {
        Ok(Tolerance {
            ulp: written.ulp,
            abs: self.read(&written.abs, limit)?,
            rel: self.read(&written.rel, limit)?,
            scaled: self.read(&written.scaled, limit)?,
            int_abs: written.int_abs,
            outliers: self.read(&written.outliers, |Percentage::Text(it)| parse_value(it))?,
        })
    }

    /// Converts the value of a key, if the rule has that key.
    fn read<Written, Value>(
        &self,
        field: &Field<Written>,
        convert: impl Fn(&Written) -> Result<Value, InvalidRule>,
    ) -> Result<Option<Value>, RulesError> {
        let Some(written) = field else {
            return Ok(None);
        };
        match convert(written.get_ref()) {
            Ok(value) => Ok(Some(value)),
            Err(cause) => Err(self.error(self.line_at(written.span().start), cause)),
        }
    }

    /// Returns the number, counted from 1, of the line that holds the byte at `offset`.
    fn line_at(&self, offset: usize) -> usize {
        let before = self.text.bytes().take(offset);
        1 + before.filter(|&byte| byte == b'\n').count()
    }

    fn syntax_error(&self, error: &toml::de::Error) -> RulesError {
        let line = self.line_at(error.span().map_or(0, |span| span.start));
        let line_text = self.text.lines().nth(line - 1).unwrap_or_default();
        let cause = InvalidRule::Syntax {
            message: error.message().into(),
            excerpt: line_text.chars().take(EXCERPT_CHARS).collect(),
        };
        self.error(line, cause)
    }

    fn error(&self, line: usize, cause: InvalidRule) -> RulesError {
        RulesError::Invalid {
            file: self.path.into(),
            line,
            cause,
        }
    }
}

/// Fails if a rule says nothing, or says of every argument what can only be meant for one.
fn check_effect(rule: &Rule) -> Result<(), InvalidRule> {
    if !rule.keys_set().contains(&true) {
        return Err(InvalidRule::NoEffect);
    }
    let ignores_some = matches!(rule.ignore, Some(Ignored::Elements(_)));
    let needs_argument = rule.element.is_some() || ignores_some;
    if needs_argument && !rule.names_argument() {
        return Err(InvalidRule::NeedsArgument);
    }
    Ok(())
}

/// Returns a value's text without the spaces around it. It must not be empty.
fn trimmed(value: &impl ToString) -> Result<String, InvalidRule> {
    match value.to_string().trim() {
        "" => Err(InvalidRule::Empty),
        text => Ok(text.into()),
    }
}

fn parse_value<T>(value: &impl ToString) -> Result<T, InvalidRule>
where
    T: FromStr<Err: Into<InvalidRule>>,
{
    trimmed(value)?.parse().map_err(Into::into)
}

fn limit(&limit: &f64) -> Result<f64, InvalidRule> {
    if limit.is_finite() && limit >= 0.0 {
        Ok(limit)
    } else {
        Err(InvalidRule::Limit(limit))
    }
}

fn ignored_elements(ignore: &Ignore) -> Result<Ignored, InvalidRule> {
    match ignore {
        Ignore::All(false) => Ok(Ignored::Nothing),
        Ignore::All(true) => Ok(Ignored::everything()),
        Ignore::Elements(numbers) => parse_value(numbers).map(Ignored::Elements),
    }
}

fn expectation(verdicts: &Verdicts, rule: &WrittenRule) -> Result<Expectation, InvalidRule> {
    let verdicts = match verdicts {
        Verdicts::One(verdict) => vec![*verdict],
        Verdicts::Several(verdicts) => verdicts.clone(),
    };
    let is_failure = |it: &Verdict| matches!(it.status(), Status::Failed | Status::NotJudged);
    if verdicts.is_empty() || !verdicts.iter().all(is_failure) {
        return Err(InvalidRule::ExpectsNoFailure);
    }
    if rule.argument.is_some() {
        return Err(InvalidRule::ExpectsOfArgument);
    }
    Ok(Expectation {
        verdicts,
        reason: rule.reason.clone(),
    })
}
