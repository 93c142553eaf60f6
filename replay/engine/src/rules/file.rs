//! Reads `clreplay.toml`, as editors on any system save it.

use super::{Expectation, Rule};
use crate::compare::Tolerance;
use crate::verdict::{Status, Verdict};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use std::str::FromStr;
use toml::Spanned;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    rule: Vec<Spanned<Written>>,
}

type Field<T> = Option<Spanned<T>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table that starts with [[rule]]")]
struct Written {
    kernel: Field<String>,
    launch: Field<Word>,
    device: Field<String>,
    argument: Field<Word>,
    #[serde(rename = "type")]
    element: Field<String>,
    ulp: Option<u64>,
    abs: Field<f64>,
    rel: Field<f64>,
    ignore: Field<Ignore>,
    expect: Field<Verdicts>,
    reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a whole number, or text in quotes")]
enum Word {
    Number(u64),
    Text(String),
}

impl Word {
    fn text(&self) -> String {
        match self {
            Word::Number(number) => number.to_string(),
            Word::Text(text) => text.clone(),
        }
    }
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected true, or element numbers such as \"0-15,100-\""
)]
enum Ignore {
    All(bool),
    Elements(Word),
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected \"differs\", \"crashed\", \"timed_out\", \"build_failed\", \"unsupported\", \"unchecked\", or a list of them"
)]
enum Verdicts {
    One(Verdict),
    Several(Vec<Verdict>),
}

/// UTF-8 or UTF-16, with or without a byte-order mark. Only comments and reasons can suffer from another encoding.
fn decode(bytes: &[u8]) -> String {
    let utf16 = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(
            &bytes
                .chunks(2)
                .map(|it| unit([it[0], *it.get(1).unwrap_or(&0xff)]))
                .collect::<Vec<_>>(),
        )
    };
    let text = match bytes {
        [0xff, 0xfe, ..] | [1..=255, 0, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] | [0, 1..=255, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into(),
    };
    // Text that is copied from a web page has no-break spaces.
    text.trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace('\u{a0}', " ")
}

struct Text(String);

impl Text {
    fn line(&self, offset: usize) -> usize {
        1 + self
            .0
            .bytes()
            .take(offset)
            .filter(|&byte| byte == b'\n')
            .count()
    }

    /// Converts a value, and says where it stands if that fails.
    fn field<T, U>(
        &self,
        field: &Field<T>,
        convert: impl Fn(&T) -> Result<U>,
    ) -> Result<Option<U>> {
        let one = |it: &Spanned<T>| {
            convert(it.get_ref()).with_context(|| format!("line {}", self.line(it.span().start)))
        };
        field.as_ref().map(one).transpose()
    }

    fn rule(&self, written: &Written, origin: String) -> Result<Rule> {
        let limit = |&limit: &f64| {
            ensure!(
                (0.0..f64::INFINITY).contains(&limit),
                "{limit} is not a finite number, 0 or above"
            );
            Ok(limit)
        };
        let ignore = |ignore: &Ignore| match ignore {
            Ignore::All(all) => all.then(|| parsed("0-")).transpose(),
            Ignore::Elements(numbers) => parsed(&numbers.text()).map(Some),
        };
        let expect = |verdicts: &Verdicts| {
            let verdicts = match verdicts {
                Verdicts::One(verdict) => vec![*verdict],
                Verdicts::Several(verdicts) => verdicts.clone(),
            };
            let can_be = |it: &Verdict| matches!(it.status(), Status::Failed | Status::NotJudged);
            ensure!(
                !verdicts.is_empty() && verdicts.iter().all(can_be),
                "`expect` takes a failure, such as \"differs\""
            );
            ensure!(
                written.argument.is_none(),
                "`expect` is about a whole launch, so its rule takes no `argument`"
            );
            Ok(Expectation {
                verdicts,
                reason: written.reason.clone(),
            })
        };
        Ok(Rule {
            origin,
            kernel: self.field(&written.kernel, |text| parsed(text))?,
            launches: self.field(&written.launch, |word| parsed(&word.text()))?,
            device: self.field(&written.device, |text| {
                Ok(parsed::<String>(text)?.to_lowercase())
            })?,
            argument: self.field(&written.argument, |word| parsed(&word.text()))?,
            element: self.field(&written.element, |text| parsed(text))?,
            tolerance: Tolerance {
                ulp: written.ulp,
                abs: self.field(&written.abs, limit)?,
                rel: self.field(&written.rel, limit)?,
            },
            ignore: self.field(&written.ignore, ignore)?.flatten(),
            expected: self.field(&written.expect, expect)?,
        })
    }
}

fn parsed<T: FromStr<Err: std::fmt::Display>>(text: &str) -> Result<T> {
    ensure!(!text.trim().is_empty(), "the value is empty");
    text.trim().parse().map_err(|error| anyhow!("{error}"))
}

pub fn parse(bytes: &[u8], name: &str) -> Result<Vec<Rule>> {
    let text = Text(decode(bytes));
    let file: File = toml::from_str(&text.0).map_err(|error| {
        let line = text.line(error.span().map_or(0, |span| span.start));
        let quoted: String = text
            .0
            .lines()
            .nth(line - 1)
            .unwrap_or_default()
            .chars()
            .take(100)
            .collect();
        anyhow!("line {line}: {}\n  {quoted}", error.message())
    })?;
    let rule = |written: &Spanned<Written>| {
        let (line, written) = (text.line(written.span().start), written.get_ref());
        let rule = text.rule(written, format!("the rule at line {line} of {name}"))?;
        let acts = rule.element.is_some() || written.ignore.is_some() || rule.expected.is_some();
        if !acts && rule.tolerance == Tolerance::default() {
            bail!(
                "line {line}: the rule sets none of `type`, `ulp`, `abs`, `rel`, `ignore` and `expect`"
            );
        }
        if rule.argument.is_none() && (rule.ignore.is_some() || rule.element.is_some()) {
            bail!("line {line}: `type` and `ignore` need an `argument`");
        }
        Ok(rule)
    };
    file.rule.iter().map(rule).collect()
}
