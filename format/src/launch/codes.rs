//! The codes of gaps and doubts, by which a program tells their kinds apart.
//!
//! A code is the name of the variant in snake case, so a variant is never renamed. A bundle stores
//! it beside the sentence. What is read back is [`Coded`], whether or not this release knows the
//! code: a later release's gap is still a gap, and is written again as it was.

use super::coded::Coded;
use super::gaps::{Doubt, Gap};

impl Gap {
    /// Returns its code and its sentence.
    pub fn coded(&self) -> Coded {
        let (code, argument) = match self {
            Gap::Stored(coded) => return coded.clone(),
            Gap::Recorded(_) => (None, None),
            Gap::Argument { index, cause } => {
                let code = format!("{}_{}", code_of(self), code_of(cause));
                (Some(code), Some(*index))
            }
            _ => (Some(code_of(self)), None),
        };
        Coded {
            code,
            argument,
            text: self.to_string(),
        }
    }
}

impl Doubt {
    /// Returns its code and its sentence.
    pub fn coded(&self) -> Coded {
        let (code, argument) = match self {
            Doubt::Stored(coded) => return coded.clone(),
            Doubt::Recorded(_) => (None, None),
            Doubt::StrayPointer { argument } | Doubt::ImportedMemoryKind { argument, .. } => {
                (Some(code_of(self)), Some(*argument))
            }
            _ => (Some(code_of(self)), None),
        };
        Coded {
            code,
            argument,
            text: self.to_string(),
        }
    }
}

impl From<Coded> for Gap {
    fn from(coded: Coded) -> Gap {
        match coded.code {
            Some(_) => Gap::Stored(coded),
            None => Gap::Recorded(coded.text),
        }
    }
}

impl From<Coded> for Doubt {
    fn from(coded: Coded) -> Doubt {
        match coded.code {
            Some(_) => Doubt::Stored(coded),
            None => Doubt::Recorded(coded.text),
        }
    }
}

fn code_of(variant: impl Into<&'static str>) -> String {
    variant.into().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::launch::ArgumentGap;

    #[test]
    fn a_code_is_the_name_of_its_variant() {
        assert_eq!(Gap::SystemSvm.coded().code.unwrap(), "system_svm");
        assert_eq!(Doubt::SvmAtomics.coded().code.unwrap(), "svm_atomics");
    }

    #[test]
    fn the_gap_of_an_argument_names_its_cause_and_the_argument() {
        let cause = ArgumentGap::Pipe;
        let coded = Gap::Argument { index: 3, cause }.coded();
        assert_eq!(coded.code.unwrap(), "argument_pipe");
        assert_eq!(coded.argument, Some(3));
    }

    #[test]
    fn a_bare_sentence_gets_no_code() {
        let gap = Gap::Recorded("it was lost".into());
        assert_eq!(gap.coded().code, None);
        assert_eq!(Gap::from(gap.coded()), gap);
    }
}
