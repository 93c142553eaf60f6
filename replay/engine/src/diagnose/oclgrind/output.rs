//! Reads Oclgrind's complaints from what it prints.
//!
//! A complaint is one line, followed by lines that start with a tab and say where it arose:
//!
//! ```text
//! Invalid write of size 4 at global memory address 0x20000000003fc
//!     Kernel: target
//!     Entity: Global(255,0,0) Local(255,0,0) Group(0,0,0)
//! ```

use std::collections::BTreeMap;

/// How Oclgrind says that it cannot go on. The cause follows on the next line.
const FATAL_ERROR: &str = "OCLGRIND FATAL ERROR";

/// A kind of fault that Oclgrind reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Complaint {
    /// A write out of bounds.
    Write,
    /// A read out of bounds.
    Read,
    /// A data race.
    Race,
    /// A use of an unset value.
    Uninitialized,
    /// Anything else, such as a barrier that some work-items miss, or a misaligned access.
    Other,
}

/// Oclgrind's first message about each kind of fault that it has found.
pub type Complaints = BTreeMap<Complaint, String>;

/// Returns the complaints in a run's output, which also holds whatever the kernel has printed.
pub(super) fn complaints(output: &str) -> Complaints {
    let is_detail = |line: &&str| line.starts_with('\t');
    let mut complaints = Complaints::new();
    let mut lines = output.lines().peekable();
    let mut previous_line = "";
    while let Some(heading) = lines.next() {
        let details: Vec<&str> = std::iter::from_fn(|| lines.next_if(is_detail)).collect();
        let names_a_kernel = details.iter().any(|line| line.starts_with("\tKernel:"));
        if names_a_kernel && let Some(kind) = classify(heading, previous_line) {
            let message = || format!("{heading}\n{}", details.join("\n"));
            complaints.entry(kind).or_insert_with(message);
        }
        previous_line = details.last().unwrap_or(&heading);
    }
    complaints
}

/// Returns the kind of a message, or `None` if it does not blame the kernel.
fn classify(heading: &str, previous_line: &str) -> Option<Complaint> {
    if heading.starts_with("Invalid write of size") {
        Some(Complaint::Write)
    } else if heading.starts_with("Invalid read of size") {
        Some(Complaint::Read)
    } else if heading.contains("data race") {
        Some(Complaint::Race)
    } else if heading.to_lowercase().contains("uninitialized") {
        Some(Complaint::Uninitialized)
    } else if heading.is_empty()
        || heading.contains(FATAL_ERROR)
        || previous_line.contains(FATAL_ERROR)
    {
        None
    } else {
        Some(Complaint::Other)
    }
}

/// Returns why Oclgrind gave up, if it did. It does so at what it does not implement.
pub(super) fn fatal_error(output: &str) -> Option<&str> {
    let (_, rest) = output.split_once(FATAL_ERROR)?;
    Some(rest.lines().nth(1).unwrap_or_default().trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    const FATAL: &str = "\nOCLGRIND FATAL ERROR (WorkItem.cpp:1)\nUnsupported instruction: freeze\n\
                         \tKernel: k\n";

    fn kinds(heading: &str) -> Vec<Complaint> {
        let output = format!("\n{heading}\n\tKernel: k\n\tEntity: Global(0,0,0)\n\n");
        complaints(&output).into_keys().collect()
    }

    #[test]
    fn an_invalid_write_is_a_write() {
        assert_eq!(kinds("Invalid write of size 4 at 0x8"), [Complaint::Write]);
    }

    #[test]
    fn an_invalid_read_is_a_read() {
        assert_eq!(kinds("Invalid read of size 4 at 0x8"), [Complaint::Read]);
    }

    #[test]
    fn a_data_race_is_a_race() {
        assert_eq!(kinds("Read-write data race at 0x8"), [Complaint::Race]);
    }

    #[test]
    fn an_unset_value_is_known_in_either_case() {
        let expected = [Complaint::Uninitialized];
        assert_eq!(kinds("Uninitialized value written to 0x8"), expected);
        assert_eq!(
            kinds("Controlflow depends on uninitialized value"),
            expected
        );
    }

    #[test]
    fn any_other_message_about_a_kernel_is_a_complaint_too() {
        assert_eq!(kinds("Work-group divergence detected"), [Complaint::Other]);
    }

    #[test]
    fn what_the_kernel_prints_is_no_complaint() {
        assert!(complaints("Invalid write of size 4\n\tsaid the kernel\n").is_empty());
    }

    #[test]
    fn the_first_message_of_a_kind_is_kept_with_its_details() {
        let output =
            "a data race\n\tKernel: first\n\tline 3\nanother data race\n\tKernel: second\n";
        let expected = "a data race\n\tKernel: first\n\tline 3";
        assert_eq!(complaints(output)[&Complaint::Race], expected);
    }

    #[test]
    fn a_fatal_error_has_a_cause_and_does_not_blame_the_kernel() {
        assert_eq!(fatal_error(FATAL), Some("Unsupported instruction: freeze"));
        assert!(complaints(FATAL).is_empty());
    }
}
