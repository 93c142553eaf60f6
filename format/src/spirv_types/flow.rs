//! Follows a kernel's pointers from its parameters to the memory that they touch.
//!
//! Every value and every region of memory gets a list of the pointers that it may hold. The
//! operations are applied to those lists until none grows. Each access then goes to every region
//! that its pointer may lead to.

use super::decoder::operations_of;
use super::fuel::{Fuel, OutOfFuel};
use super::layout::{Content, Id, Shape};
use super::module::Module;
use super::offset::Offset;
use super::operation::Operation;
use super::usage::{Region, RegionIndex, Usage};
use std::collections::HashMap;

/// How many pointers deep memory is followed from a parameter.
const MAX_DEPTH: usize = 3;

/// What may hold pointers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Value(Id),
    Memory(RegionIndex),
}

/// A pointer that something may hold.
#[derive(Clone, Copy)]
struct Pointer {
    /// Where it lies in its holder.
    place: Offset,
    /// The region that it leads to.
    region: RegionIndex,
    /// Where in that region it leads.
    offset: Offset,
}

/// Follows the pointers of a kernel.
pub(super) fn follow(module: &Module, kernel: Id, fuel: &mut Fuel) -> Result<Usage, OutOfFuel> {
    let operations = operations_of(module, kernel, fuel)?;
    let mut flow = Flow {
        module,
        fuel,
        usage: Usage::default(),
        held: HashMap::new(),
        has_grown: true,
    };
    for parameter in module.parameters(kernel) {
        flow.add_parameter(parameter)?;
    }
    while std::mem::take(&mut flow.has_grown) {
        for &operation in &operations {
            flow.pass_on(operation)?;
        }
    }
    for &operation in &operations {
        flow.record(operation)?;
    }
    Ok(flow.usage)
}

struct Flow<'a> {
    module: &'a Module,
    fuel: &'a mut Fuel,
    usage: Usage,
    held: HashMap<Holder, Vec<Pointer>>,
    /// Whether a list of `held` has changed in this round.
    has_grown: bool,
}

impl Flow<'_> {
    fn add_parameter(&mut self, parameter: Id) -> Result<(), OutOfFuel> {
        let layout = self.module.layout_of(parameter);
        let Some(&Shape::Pointer { target, .. }) = layout.map(|it| &it.shape) else {
            return Ok(());
        };
        let is_private = self.module.is_by_value(parameter);
        let region = self.add_region(
            Holder::Value(parameter),
            Offset::ZERO,
            is_private,
            MAX_DEPTH,
        )?;
        self.usage.of_parameters.insert(parameter, region);

        // The pointers of a declared type are known before any is loaded, which may be as integers.
        let Some((target, layout)) = target.and_then(|it| Some((it, self.module.layouts.get(it)?)))
        else {
            return Ok(());
        };
        let elements = Offset::multiple_of(if is_private { 0 } else { layout.size });
        self.add_targets(region, elements, target)
    }

    /// Adds a region, and gives a holder a pointer to its start.
    fn add_region(
        &mut self,
        holder: Holder,
        place: Offset,
        is_private: bool,
        reach: usize,
    ) -> Result<RegionIndex, OutOfFuel> {
        let region = self.usage.regions.len();
        self.usage.regions.push(Region {
            is_private,
            reach,
            ..Region::default()
        });
        let offset = Offset::ZERO;
        self.give(
            holder,
            Pointer {
                place,
                region,
                offset,
            },
        )?;
        Ok(region)
    }

    /// Sees to it that each pointer of a type, which lies `at` some offset, has a region behind it.
    fn add_targets(
        &mut self,
        region: RegionIndex,
        at: Offset,
        of_type: Id,
    ) -> Result<(), OutOfFuel> {
        let layouts = &self.module.layouts;
        let has_pointer = layouts.get(of_type).is_some_and(|it| it.has_pointer);
        let reach = self.usage.regions[region].reach;
        if !has_pointer || reach == 0 {
            return Ok(());
        }
        for (offset, content) in layouts.pieces(of_type) {
            let place = at.plus(Offset::within_type(offset));
            let targets = &self.usage.regions[region].targets;
            self.fuel.spend(targets.len() + 1)?;
            if content == Content::Pointer && !targets.iter().any(|it| it.0.may_equal(place)) {
                let target = self.add_region(Holder::Memory(region), place, false, reach - 1)?;
                self.usage.regions[region].targets.push((place, target));
            }
        }
        Ok(())
    }

    /// Passes pointers on, as an operation does.
    fn pass_on(&mut self, operation: Operation) -> Result<(), OutOfFuel> {
        use Holder::{Memory, Value};
        self.fuel.spend(1)?;
        match operation {
            Operation::Declare(variable) if !self.held.contains_key(&Value(variable)) => {
                self.add_region(Value(variable), Offset::ZERO, true, 0)?;
            }
            Operation::Copy { to, from, by } => {
                for mut pointer in self.pointers(Value(from))? {
                    pointer.offset = pointer.offset.plus(by);
                    self.give(Value(to), pointer)?;
                }
            }
            Operation::Derive { to, from } => {
                for mut pointer in self.pointers(Value(from))? {
                    pointer.place = Offset::ANY;
                    pointer.offset = Offset::ANY;
                    self.give(Value(to), pointer)?;
                }
            }
            Operation::Extract { to, from, at } => {
                self.transfer(
                    (Value(from), at),
                    (Value(to), Offset::ZERO),
                    self.size_of(to),
                )?;
            }
            Operation::Insert { to, from, at } => {
                self.transfer(
                    (Value(from), Offset::ZERO),
                    (Value(to), at),
                    self.size_of(from),
                )?;
            }
            Operation::Load { to, pointer } => {
                for source in self.pointers(Value(pointer))? {
                    if let Some(of_type) = self.module.type_of(to) {
                        self.add_targets(source.region, source.offset, of_type)?;
                    }
                    let source = (Memory(source.region), source.offset);
                    self.transfer(source, (Value(to), Offset::ZERO), self.size_of(to))?;
                }
            }
            Operation::Store { from, pointer } => {
                for target in self.pointers(Value(pointer))? {
                    let target = (Memory(target.region), target.offset);
                    self.transfer((Value(from), Offset::ZERO), target, self.size_of(from))?;
                }
            }
            Operation::CopyMemory { to, from, size } => {
                for source in self.pointers(Value(from))? {
                    for target in self.pointers(Value(to))? {
                        let target = (Memory(target.region), target.offset);
                        self.transfer((Memory(source.region), source.offset), target, size)?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// Notes in the regions what an operation does to them, once all pointers are known.
    fn record(&mut self, operation: Operation) -> Result<(), OutOfFuel> {
        match operation {
            Operation::Access {
                pointer,
                at,
                content,
            } => {
                for Pointer { region, offset, .. } in self.pointers(Holder::Value(pointer))? {
                    self.usage.regions[region]
                        .accesses
                        .insert((offset.plus(at), content));
                }
            }
            Operation::View {
                pointer,
                at,
                of_type,
            } => {
                for Pointer { region, offset, .. } in self.pointers(Holder::Value(pointer))? {
                    self.usage.regions[region]
                        .views
                        .insert((of_type, offset.plus(at)));
                }
            }
            Operation::Escape(value) => self.let_escape(Holder::Value(value))?,
            // What is put in shared memory can be read back through any other pointer to that.
            Operation::Store { from, pointer } => {
                let has_pointer = self.module.layout_of(from).is_some_and(|it| it.has_pointer);
                if has_pointer && !self.leads_to_private_memory(pointer)? {
                    self.let_escape(Holder::Value(from))?;
                }
            }
            Operation::CopyMemory { to, from, size } if !self.leads_to_private_memory(to)? => {
                for source in self.pointers(Holder::Value(from))? {
                    let holder = Holder::Memory(source.region);
                    for copied in self.pointers_within(holder, source.offset, size)? {
                        self.let_region_escape(copied.region)?;
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn leads_to_private_memory(&mut self, pointer: Id) -> Result<bool, OutOfFuel> {
        let targets = self.pointers(Holder::Value(pointer))?;
        let is_private = |it: &Pointer| self.usage.regions[it.region].is_private;
        Ok(!targets.is_empty() && targets.iter().all(is_private))
    }

    fn let_escape(&mut self, holder: Holder) -> Result<(), OutOfFuel> {
        for pointer in self.pointers(holder)? {
            self.let_region_escape(pointer.region)?;
        }
        Ok(())
    }

    /// Marks a region as escaped, with all that can be reached from it.
    fn let_region_escape(&mut self, first: RegionIndex) -> Result<(), OutOfFuel> {
        let mut to_visit = vec![first];
        while let Some(region) = to_visit.pop() {
            if !std::mem::replace(&mut self.usage.regions[region].has_escaped, true) {
                let pointers = self.pointers(Holder::Memory(region))?;
                to_visit.extend(pointers.iter().map(|pointer| pointer.region));
            }
        }
        Ok(())
    }

    /// Copies the pointers in `size` bytes from an offset in one holder to an offset in another.
    fn transfer(
        &mut self,
        (source, from): (Holder, Offset),
        (target, to): (Holder, Offset),
        size: u64,
    ) -> Result<(), OutOfFuel> {
        for mut pointer in self.pointers_within(source, from, size)? {
            pointer.place = pointer.place.minus(from).plus(to);
            self.give(target, pointer)?;
        }
        Ok(())
    }

    fn pointers(&mut self, holder: Holder) -> Result<Vec<Pointer>, OutOfFuel> {
        let pointers = self.held.get(&holder).cloned().unwrap_or_default();
        self.fuel.spend(pointers.len() + 1)?;
        Ok(pointers)
    }

    /// Returns the pointers that may lie in `size` bytes of a holder.
    fn pointers_within(
        &mut self,
        holder: Holder,
        at: Offset,
        size: u64,
    ) -> Result<Vec<Pointer>, OutOfFuel> {
        let mut pointers = self.pointers(holder)?;
        pointers.retain(|it| at.may_overlap(size, it.place, self.pointer_size()));
        Ok(pointers)
    }

    /// Adds a pointer to those that something may hold, if it has the room for one.
    fn give(&mut self, holder: Holder, mut pointer: Pointer) -> Result<(), OutOfFuel> {
        if let Holder::Value(value) = holder {
            if !self.can_hold_pointer(value) {
                return Ok(());
            }
            if self.size_of(value) == self.pointer_size() {
                pointer.place = Offset::ZERO;
            }
        }
        let held = self.held.entry(holder).or_default();
        self.fuel.spend(held.len() + 1)?;
        let is_same = |it: &&mut Pointer| (it.place, it.region) == (pointer.place, pointer.region);
        if let Some(known) = held.iter_mut().find(is_same) {
            let either = known.offset.or(pointer.offset);
            self.has_grown |= either != known.offset;
            known.offset = either;
        } else {
            held.push(pointer);
            self.has_grown = true;
        }
        Ok(())
    }

    fn can_hold_pointer(&self, value: Id) -> bool {
        let element = self.module.layout_of(value).and_then(|it| it.element());
        let is_float = element.is_some_and(|it| it.scalar.is_float());
        !is_float && !self.module.is_bool(value) && self.size_of(value) >= self.pointer_size()
    }

    /// Returns the size of a value, or the largest number if that is not known.
    fn size_of(&self, value: Id) -> u64 {
        self.module.layout_of(value).map_or(u64::MAX, |it| it.size)
    }

    fn pointer_size(&self) -> u64 {
        self.module.layouts.size_of(Content::Pointer)
    }
}
