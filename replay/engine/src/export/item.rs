//! A launch that is ready to be exported: with its edits applied, and its checks worked out.

use crate::build::{ForeignOption, has_vendor_options};
use crate::error::Error;
use crate::input::Input;
use crate::replay::{BundleCache, Options, Prepared, Replayer};
use crate::rules::Checks;
use clreplay_format::launch::{Argument, Device, Launch, Value};
use clreplay_format::program::Program;
use clreplay_format::signature::{Parameter, Signature};
use std::sync::Arc;

/// One launch of an export.
#[non_exhaustive]
pub struct Item {
    /// The launch, with only the reference that the export's device is held to.
    pub launch: Launch,
    /// The options that the program has lost, since the chosen device would refuse them.
    pub dropped_options: Vec<ForeignOption>,
    /// The program, with the edits applied.
    pub(super) program: Arc<Program>,
    /// How each argument is compared.
    pub(super) checks: Checks,
    /// The device that the exported program prefers.
    pub(super) device: Device,
}

impl Item {
    /// Makes an item with the help of a device, whose compiler tells the arguments' types.
    ///
    /// If the options name a device, the export is for that one and not for the recorded one.
    pub fn with_device(replayer: &mut Replayer, mut prepared: Prepared) -> Item {
        let mut device = prepared.launch.device.clone();
        let mut dropped_options = Vec::new();
        if prepared.options.device.is_some() {
            device = replayer.devices()[prepared.device].device.clone();
            (prepared.program, dropped_options) = replayer.portable(&prepared);
        }
        Item {
            checks: replayer.checks(&prepared),
            launch: prepared.launch.as_held_on(&device),
            program: prepared.program,
            dropped_options,
            device,
        }
    }

    /// Makes items where there is no device. Types are then known only if the recording or the
    /// source spells them out.
    pub fn all_without_device(
        input: &Input,
        launches: Vec<Launch>,
        options: &Options,
    ) -> Result<Vec<Item>, Error> {
        let mut cache = BundleCache::default();
        let rules = cache.rules(input)?;
        let rules = rules.with_flags(&options.types, options.tolerance);
        let mut items = Vec::new();
        for mut launch in launches {
            let loaded = cache.program(input, &launch, &options.edits)?;
            let program = loaded.edited;
            if program != loaded.recorded {
                // The edit may have moved a field, which only a compiler could tell.
                launch.types = None;
            }
            let signature = cache.recorded.signature(&launch, &program);
            if let Some(rule) = rules.iter().find(|rule| rule.names_place_in(&launch))
                && awaits_compiler(&launch, &signature)
            {
                return Err(Error::RuleNeedsTypes {
                    kernel: launch.kernel,
                    rule: rule.origin().clone(),
                });
            }
            let device = launch.device.clone();
            items.push(Item {
                checks: rules.checks_for(&launch, &device, &signature),
                launch: launch.as_held_on(&device),
                device,
                program,
                dropped_options: Vec::new(),
            });
        }
        Ok(items)
    }

    /// Returns whether the program is built with an option that only one vendor's compiler knows.
    pub fn has_vendor_options(&self) -> bool {
        has_vendor_options(&self.program)
    }
}

/// Returns whether a compiler might know a type for some memory that is bytes without it. An index
/// would count other things there than in a replay.
fn awaits_compiler(launch: &Launch, signature: &Signature) -> bool {
    let is_unknown = |(parameter, argument): (&Parameter, &Argument)| {
        let is_linear = matches!(argument.value, Value::Buffer { .. } | Value::Pointer { .. });
        is_linear && parameter.data_type.is_none() && parameter.type_name != "void*"
    };
    launch.types.is_none() && signature.iter().zip(&launch.arguments).any(is_unknown)
}
