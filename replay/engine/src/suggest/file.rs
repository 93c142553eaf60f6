//! Words the suggested rules as a `clreplay.toml`, with the reason for each in a comment.

use super::choice::{self, Bounds, MARGIN};
use super::gather::{Group, Suggester};
use super::toml_text::{Table, comment};
use crate::rules::{self, Share, Tolerance, rounded_up};
use crate::survey::{Errors, Excess, Subject, Survey, Variation};
use clreplay_format::element::Scalar;
use clreplay_format::kernel_name;
use clreplay_format::select::{Glob, Numbers};
use clreplay_format::text;

/// How many ranges of launches a sentence names.
const MOST_NAMED: usize = 6;

/// A file of rules that accepts a run, as far as rules should.
#[derive(Debug)]
pub struct Suggestion {
    /// The whole file.
    pub text: String,
    /// How many rules it adds.
    pub rules: usize,
    /// A sentence for each difference or failure that it does not accept. The file has them too.
    pub refusals: Vec<String>,
    /// What has become of the bundles' own rules.
    pub earlier: Earlier,
}

/// What a [`Suggestion`] has done with the rules that were there.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Earlier {
    /// It starts with them, if there are any, so it can take their place.
    Included,
    /// The bundles have different ones, or they are one TOML array, which cannot be continued. The
    /// user must add the file to them.
    LeftOut,
}

impl Suggestion {
    /// Writes the file for all that a suggester has gathered, unless that has had no bundle.
    pub fn of(suggester: &Suggester) -> Option<Suggestion> {
        let own_rules = suggester.own_rules.first()?;
        let are_shared = suggester.own_rules.iter().all(|it| it == own_rules);
        let mut file = Suggestion {
            text: String::new(),
            rules: 0,
            refusals: Vec::new(),
            earlier: Earlier::LeftOut,
        };
        if are_shared && rules::can_be_continued(own_rules) {
            file.earlier = Earlier::Included;
            file.text.clone_from(own_rules);
        }

        file.add_heading(suggester);
        for (stated, kernels) in &suggester.types {
            if suggester.unseen_launches == 0 {
                file.add_type(stated, None);
                continue;
            }
            // In a kernel that was not selected, an argument of that name may hold anything.
            for kernel in kernels {
                file.add_type(stated, Some(kernel));
            }
        }
        let mut written = Vec::new();
        for group in &suggester.groups {
            file.add_group(group, &mut written);
        }
        for ((kernel, verdict), launches) in &suggester.failures {
            file.refuse(format!(
                "{} in {}: its verdict is `{}`, which no tolerance changes",
                kernel_name::readable(kernel),
                launches_text(launches),
                verdict.name()
            ));
        }
        if file.rules == 0 && file.refusals.is_empty() {
            file.add_paragraph("No launch needs another rule.");
        }
        Some(file)
    }

    fn add_heading(&mut self, suggester: &Suggester) {
        let mut heading = String::from("Suggested by clreplay");
        if !suggester.devices.is_empty() {
            let runs = text::count(suggester.runs, "run");
            let devices = text::join(&suggester.devices, " and ");
            heading += &format!(" from {runs} of each launch on {devices}");
        }
        if suggester.has_further_runs {
            let runs = Survey::RUNS_WITH_ATOMICS;
            heading += &format!(", and {runs} where the program has atomics");
        }
        heading += ". Read each rule before you keep it: a small error may be a bug too.";
        if suggester.has_steady_atomics {
            heading += " Some launches agreed in every run although their program has atomics. If \
                        one fails later, suggest rules again with a larger --repeat.";
        }
        if self.earlier == Earlier::LeftOut {
            heading += " Add these rules after a bundle's own, which are not among them.";
        }
        self.add_paragraph(&heading);
    }

    /// Adds the value of a `--type`, without which the limits would not reach their values.
    fn add_type(&mut self, stated: &str, kernel: Option<&str>) {
        let (place, type_name) = stated.split_once('=').expect("it has been parsed");
        let mut table = Table::new();
        if let Some(kernel) = kernel {
            table.add_text("kernel", &Glob::escape(kernel));
        }
        table.add_text("argument", place.trim());
        table.add_text("type", type_name.trim());
        self.add_rules("Stated with --type.", &[table]);
    }

    /// Adds all that is to be said of one place of one kernel. `written` has the limits of the
    /// groups before it.
    fn add_group<'a>(&mut self, group: &'a Group, written: &mut Vec<(&'a Group, Tolerance)>) {
        let finding = &group.finding;
        let scalar = match finding.subject {
            Subject::Numbers(scalar) => scalar,
            Subject::Unknown => {
                return self.refuse(format!(
                    "{}: memory of unknown type differs, which no tolerance reaches; state its \
                     type, as in --type {}=float, and suggest rules again",
                    title(group, &group.launches),
                    text::quoted(&finding.place)
                ));
            }
            Subject::Exact => {
                return self.refuse(format!(
                    "{}: pointers, padding or packed pixels differ, which no tolerance reaches",
                    title(group, &group.launches)
                ));
            }
        };

        // The rule replaces the limits of earlier ones, so it must accept all that they do.
        let mut limits = finding.earlier;
        for (other, its_limits) in written.iter() {
            let overlaps = || !other.launches.intersection(&group.launches).is_empty();
            if other.shares_keys_with(group) && overlaps() {
                limits = limits.widened_by(*its_limits);
            }
        }
        limits = limits.for_values_of(scalar);

        if let Some(errors) = &finding.tolerable {
            let needed = choice::limits(scalar, errors, group.variation, Bounds::Kept);
            let mut reason = reason(group, scalar, errors);
            if !limits.is_exact() {
                reason += " The limits take in those of the rules above, which they replace.";
            }
            limits = limits.widened_by(needed);
            let launches = group.needs_launches.then_some(&group.tolerable_in);
            self.add_rules(&reason, &tables(group, launches, limits));
            if group.needs_launches {
                written.push((group, limits));
            }
        }
        if let Some(excess) = &finding.excess {
            self.add_excess(group, scalar, excess, limits);
        }
        if finding.not_finite > 0 {
            self.refuse(format!(
                "{}: a NaN or an infinity stands against something else in up to {}, which no \
                 tolerance accepts",
                title(group, &group.not_finite_in),
                text::count(finding.not_finite, "element")
            ));
        }
    }

    /// Tells of errors that are too large, and adds the rule that would accept them as a comment.
    fn add_excess(&mut self, group: &Group, scalar: Scalar, excess: &Excess, limits: Tolerance) {
        let [expected, actual] = &excess.example;
        self.refuse(format!(
            "{}: the difference is too large to be rounding in up to {}, such as {actual} for \
             {expected}",
            title(group, &group.excess_in),
            text::count(excess.elements, "element")
        ));
        let mut needed = Tolerance::default();
        if excess.is_rare() {
            let percent = rounded_up(100.0 * excess.fraction * MARGIN);
            needed.outliers = percent.and_then(Share::from_percent);
            self.text += &comment(
                "If rounding has tipped a comparison there, this rule would accept it. It would \
                 also accept a bug in as few elements.",
            );
        } else {
            let errors = &excess.errors;
            needed = limits.widened_by(choice::limits(
                scalar,
                errors,
                group.variation,
                Bounds::Exceeded,
            ));
            self.text += &comment("If you know that it is harmless, this rule would accept it.");
        }
        for table in tables(group, Some(&group.excess_in), needed) {
            self.text += &table.commented_out();
        }
    }

    fn add_rules(&mut self, reason: &str, tables: &[Table]) {
        self.add_paragraph(reason);
        for table in tables {
            self.text += &table.active();
        }
        self.rules += tables.len();
    }

    fn refuse(&mut self, sentence: String) {
        self.add_paragraph(&format!("NOT ACCEPTED: {sentence}."));
        self.refusals.push(sentence);
    }

    /// Adds a comment after a blank line.
    fn add_paragraph(&mut self, paragraph: &str) {
        while !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
        self.text += &comment(paragraph);
    }
}

/// Returns the rules that give a group's values these limits.
fn tables(group: &Group, launches: Option<&Numbers>, limits: Tolerance) -> Vec<Table> {
    let places = group.finding.places().iter();
    let tables = places.map(|place| table(group, place, launches, limits));
    tables.collect()
}

fn table(group: &Group, place: &str, launches: Option<&Numbers>, limits: Tolerance) -> Table {
    let mut table = Table::new();
    table.add_text("kernel", &Glob::escape(&group.kernel));
    if let Some(launches) = launches {
        table.add_launches(launches);
    }
    if let Some(device) = &group.device {
        table.add_text("device", device);
    }
    table.add_text("argument", place);
    table.add_limits(limits);
    table
}

/// Says how large some tolerable errors are, and what margin their limits have.
fn reason(group: &Group, scalar: Scalar, errors: &Errors) -> String {
    let title = title(group, &group.tolerable_in);
    let largest = errors.largest();
    let mut reason = if largest.ulp == 0 {
        format!("{title}: only the sign of a zero, or the sign or payload of a NaN, differs.")
    } else if scalar.is_float() {
        format!(
            "{title}: off by at most {:.1e} (relative {:.1e}, {} ULP).",
            largest.abs, largest.rel, largest.ulp
        )
    } else {
        format!(
            "{title}: off by at most {}. Keep this rule only if these integers are made from \
             floats, and are no counts or indices.",
            largest.ulp
        )
    };
    if errors.is_beyond_rounding {
        reason += " That is more than rounding alone gives. Approximate functions such as \
                   native_exp give as much, and so do long sums.";
    }
    reason += match group.variation {
        Variation::Steady => "",
        Variation::Suspected => " The program has atomics, so the margin is wide.",
        Variation::Seen => " The results vary from run to run, so the margin is wide.",
    };
    reason
}

/// Words a place in some launches: `out of blur in launches 3-5`.
fn title(group: &Group, launches: &Numbers) -> String {
    let kernel = kernel_name::readable(&group.kernel);
    let place = text::join_truncated(group.finding.places(), MOST_NAMED);
    format!("`{place}` of {kernel} in {}", launches_text(launches))
}

fn launches_text(launches: &Numbers) -> String {
    let noun = if launches.count() == 1 {
        "launch"
    } else {
        "launches"
    };
    let all = launches.to_string();
    format!(
        "{noun} {}",
        text::join_truncated(all.split(','), MOST_NAMED)
    )
}
