//! Writes a table of types from a module's declarations, and from what its kernels do.

use super::flow;
use super::fuel::{Fuel, OutOfFuel};
use super::inference::{Pointee, pointee};
use super::layout::{Content, Id, Layout, Shape};
use super::module::Module;
use super::offset::Offset;
use super::spelling::{source_name, with_sign};
use super::usage::{Region, RegionIndex, Usage};
use crate::element::{Element, Scalar};
use crate::limits::{ARGUMENTS, TYPES};
use crate::types::{AddressSpace, Builder, Field, Form, Parameter, Type, TypeIndex, Types};
use std::collections::{BTreeMap, HashMap};

/// The size of a table past which no further kernel is added. It leaves room for the last one.
const MAX_TYPES: usize = TYPES / 2;
/// The longest name of a member that is kept.
const MAX_NAME_BYTES: usize = 256;

/// A table that is being written.
pub(super) struct Translation<'a> {
    module: &'a Module,
    builder: Builder,
    /// The types that have been added as the module declares them.
    declared: HashMap<Id, TypeIndex>,
    /// The pointers among those that still lack their targets, which may lead back to them.
    unaimed: Vec<(TypeIndex, Id)>,
    /// What the kernel that is being added does. It is empty if that took too long to find out.
    usage: Usage,
}

/// Where a type lies: at an offset in each of some regions.
#[derive(Clone, Copy)]
struct Site<'a> {
    regions: &'a [RegionIndex],
    at: Offset,
}

impl Site<'_> {
    fn plus(self, offset: Offset) -> Self {
        let at = self.at.plus(offset);
        Site { at, ..self }
    }
}

impl<'a> Translation<'a> {
    pub fn new(module: &'a Module) -> Self {
        Translation {
            module,
            builder: Builder::default(),
            declared: HashMap::new(),
            unaimed: Vec::new(),
            usage: Usage::default(),
        }
    }

    /// Adds a kernel, unless the module lacks it or the fuel runs out.
    pub fn add_kernel(&mut self, name: &str, fuel: &mut Fuel) {
        let Some(&kernel) = self.module.kernels.get(name) else {
            return;
        };
        let usage = fuel.for_kernel(|fuel| flow::follow(self.module, kernel, fuel));
        self.usage = usage.unwrap_or_default();
        if let Ok(parameters) = fuel.for_kernel(|fuel| self.parameters(name, kernel, fuel)) {
            self.builder.set_kernel(name.into(), parameters);
        }
    }

    pub fn finish(self) -> Types {
        self.builder.finish()
    }

    fn parameters(
        &mut self,
        name: &str,
        kernel: Id,
        fuel: &mut Fuel,
    ) -> Result<Vec<Parameter>, OutOfFuel> {
        let module = self.module;
        let ids: Vec<Id> = module.parameters(kernel).take(ARGUMENTS).collect();
        fuel.spend(ids.len())?;
        let spelled = module.spelled_types.get(name).map_or("", String::as_str);
        let mut spelled: Vec<&str> = spelled.split_terminator(',').collect();
        if spelled.len() != ids.len() {
            spelled = vec![""; ids.len()];
        }

        let mut parameters = Vec::new();
        for (id, spelled) in ids.into_iter().zip(spelled) {
            let of_type = self.parameter(id, fuel)?;
            parameters.push(Parameter {
                of_type: of_type.map(|it| with_sign(&mut self.builder, it, spelled)),
                ..Parameter::default()
            });
        }
        while let Some((pointer, target)) = self.unaimed.pop() {
            if let Some(target) = self.declared(target, fuel)? {
                self.builder.aim(pointer, target);
            }
        }
        Ok(parameters)
    }

    fn parameter(&mut self, id: Id, fuel: &mut Fuel) -> Result<Option<TypeIndex>, OutOfFuel> {
        let module = self.module;
        let Some(of_type) = module.type_of(id) else {
            return Ok(None);
        };
        let regions = self.usage.of_parameters.get(&id).copied();
        let regions = regions.as_slice();
        let at = Offset::ZERO;
        match module.layout_of(id).map(|layout| &layout.shape) {
            Some(&Shape::Pointer { target, .. }) if module.is_by_value(id) => match target {
                Some(target) => self.placed(target, Site { regions, at }, fuel),
                None => Ok(None),
            },
            Some(&Shape::Pointer { space, target }) => {
                self.pointer(space, target, regions, fuel).map(Some)
            }
            _ => self.declared(of_type, fuel),
        }
    }

    /// Adds a type as the module declares it.
    fn declared(&mut self, id: Id, fuel: &mut Fuel) -> Result<Option<TypeIndex>, OutOfFuel> {
        let nowhere = Site {
            regions: &[],
            at: Offset::ZERO,
        };
        self.placed(id, nowhere, fuel)
    }

    /// Adds a type, with each pointer in it leading to what the kernel uses it for at that site.
    fn placed(
        &mut self,
        id: Id,
        site: Site,
        fuel: &mut Fuel,
    ) -> Result<Option<TypeIndex>, OutOfFuel> {
        fuel.spend(1)?;
        let Some(layout) = self.module.layouts.get(id) else {
            return Ok(None);
        };
        let is_as_declared = !layout.has_pointer || site.regions.is_empty();
        if is_as_declared && let Some(&known) = self.declared.get(&id) {
            return Ok(Some(known));
        }
        let index = match layout.shape {
            Shape::Pointer { space, target } if is_as_declared => {
                self.declared_pointer(space, target)
            }
            Shape::Pointer { space, target } => {
                let regions = self.regions_behind(site, fuel)?;
                self.pointer(space, target, &regions, fuel)?
            }
            _ => {
                let form = self.form(id, layout, site, fuel)?;
                self.builder.add(Type {
                    name: self.module.names.get(&id).and_then(|it| source_name(it)),
                    size: layout.size,
                    alignment: layout.alignment,
                    form,
                })
            }
        };
        if index >= MAX_TYPES {
            return Err(OutOfFuel);
        }
        if is_as_declared {
            self.declared.insert(id, index);
        }
        Ok(Some(index))
    }

    /// Returns the form of a type that is no pointer, and adds its parts.
    fn form(
        &mut self,
        id: Id,
        layout: &Layout,
        site: Site,
        fuel: &mut Fuel,
    ) -> Result<Form, OutOfFuel> {
        Ok(match layout.shape {
            Shape::Number(Element { scalar, lanes, .. }) => Form::Number { scalar, lanes },
            Shape::Array { element, length } => {
                let each = site.plus(Offset::multiple_of(layout.size / length));
                let element = self.placed(element, each, fuel)?;
                element.map_or(Form::Opaque {}, |element| Form::Array { element, length })
            }
            Shape::Struct {
                ref members,
                may_be_union: false,
            } => {
                let mut fields = Vec::new();
                for (place, &(offset, member)) in (0..).zip(members) {
                    let site = site.plus(Offset::within_type(offset));
                    let Some(of_type) = self.placed(member, site, fuel)? else {
                        return Ok(Form::Opaque {});
                    };
                    let name = self.module.member_names.get(&(id, place));
                    let name = name
                        .filter(|it| (1..=MAX_NAME_BYTES).contains(&it.len()))
                        .cloned();
                    fields.push(Field {
                        name,
                        offset,
                        of_type,
                    });
                }
                Form::Struct { fields }
            }
            Shape::Struct { .. } | Shape::Pointer { .. } => Form::Opaque {},
        })
    }

    /// Returns the regions behind a pointer that lies at a site.
    fn regions_behind(&self, site: Site, fuel: &mut Fuel) -> Result<Vec<RegionIndex>, OutOfFuel> {
        let mut behind = Vec::new();
        for &region in site.regions {
            let targets = &self.usage.regions[region].targets;
            fuel.spend(targets.len() + 1)?;
            let here = targets.iter().filter(|(at, _)| at.may_equal(site.at));
            behind.extend(here.map(|&(_, target)| target));
        }
        Ok(behind)
    }

    /// Adds a pointer to what it is declared to lead to.
    fn declared_pointer(&mut self, space: AddressSpace, target: Option<Id>) -> TypeIndex {
        let pointer = self.pointer_type(space, None);
        let Some(target) = target.filter(|&it| self.module.layouts.describes_memory(it)) else {
            return self.builder.add(pointer);
        };
        let pointer = self.builder.add_distinct(pointer);
        self.unaimed.push((pointer, target));
        pointer
    }

    /// Adds a pointer to these regions.
    fn pointer(
        &mut self,
        space: AddressSpace,
        declared: Option<Id>,
        regions: &[RegionIndex],
        fuel: &mut Fuel,
    ) -> Result<TypeIndex, OutOfFuel> {
        let layouts = &self.module.layouts;
        let used: Vec<&Region> = regions.iter().map(|&it| &self.usage.regions[it]).collect();
        let pointee = pointee(self.module, declared, &used, fuel)?;
        let elements_of = |size| Site {
            regions,
            at: Offset::multiple_of(size),
        };
        let target = match pointee {
            None => None,
            Some(Pointee::Declared(id)) => {
                let size = layouts.get(id).map_or(0, |layout| layout.size);
                self.placed(id, elements_of(size), fuel)?
            }
            Some(Pointee::Plain(content)) => {
                Some(self.content(content, elements_of(layouts.size_of(content)), fuel)?)
            }
            Some(Pointee::Fields { size, fields }) => {
                Some(self.inferred_struct(size, &fields, elements_of(size), fuel)?)
            }
        };
        Ok(self.builder.add(self.pointer_type(space, target)))
    }

    fn pointer_type(&self, space: AddressSpace, target: Option<TypeIndex>) -> Type {
        let size = self.module.layouts.size_of(Content::Pointer);
        Type {
            name: None,
            size,
            alignment: size,
            form: Form::Pointer { space, target },
        }
    }

    fn inferred_struct(
        &mut self,
        size: u64,
        known: &BTreeMap<u64, Content>,
        site: Site,
        fuel: &mut Fuel,
    ) -> Result<TypeIndex, OutOfFuel> {
        let mut fields = Vec::new();
        let mut offset = 0;
        while offset < size {
            let next_known = known.range(offset..).next().map_or(size, |(&it, _)| it);
            let unknown = Content::Bytes(next_known - offset);
            let content = known.get(&offset).copied().unwrap_or(unknown);
            let of_type = self.content(content, site.plus(Offset::within_type(offset)), fuel)?;
            fields.push(Field {
                name: None,
                offset,
                of_type,
            });
            offset += self.module.layouts.size_of(content);
        }
        Ok(self.add_unaligned(size, Form::Struct { fields }))
    }

    fn content(
        &mut self,
        content: Content,
        site: Site,
        fuel: &mut Fuel,
    ) -> Result<TypeIndex, OutOfFuel> {
        fuel.spend(1)?;
        match content {
            Content::Number(scalar) => Ok(self.builder.add_element(element_of(scalar))),
            Content::Bytes(size) => Ok(self.add_unaligned(size, Form::Opaque {})),
            Content::Pointer => {
                let regions = self.regions_behind(site, fuel)?;
                self.pointer(AddressSpace::Generic, None, &regions, fuel)
            }
        }
    }

    fn add_unaligned(&mut self, size: u64, form: Form) -> TypeIndex {
        self.builder.add(Type {
            name: None,
            size,
            alignment: 1,
            form,
        })
    }
}

fn element_of(scalar: Scalar) -> Element {
    Element {
        scalar,
        lanes: 1,
        packed: false,
    }
}
