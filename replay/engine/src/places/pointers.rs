//! Finds the pointers whose types are known: among the arguments, in structs that are passed by
//! value, and in the memory that those lead to.
//!
//! Only the inputs are read, so that what a run leaves has no say in how it is judged. A pointer in
//! a union gives no type, since another member may be the one in use.

use super::area::{Area, Part};
use super::inputs::{Address, Inputs, POINTER_BYTES, Unread};
use super::selected::Home;
use super::typing::{is_same_type, tells_something};
use clreplay_format::launch::{Launch, Value};
use clreplay_format::types::{DataType, Leaf, LeafKind};
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::ops::Bound;
use std::rc::Rc;
use std::sync::Arc;

/// The most pointers in memory that one search reads.
const MAX_POINTERS: u64 = 1 << 20;

/// What the pointers to one address say of it.
#[derive(Clone, Debug, Default)]
pub(super) struct Lead {
    /// The type of the elements from there on, if it is known and not disputed.
    pub data_type: Option<DataType>,
    /// Whether two pointers disagree on the type.
    pub is_disputed: bool,
    /// The place of a pointer in a by-value argument that leads there, such as `arg0.field1`.
    pub path: Option<String>,
}

pub(super) type Leads = BTreeMap<Address, Lead>;

/// Returns each address that a pointer is known to lead to. `values` has the by-value arguments.
pub(super) fn find(launch: &Launch, areas: &[Area], values: &[Part], inputs: &mut Inputs) -> Leads {
    let mut search = Search {
        launch,
        inputs,
        leads: Leads::new(),
        arrays: VecDeque::new(),
        pointers_read: 0,
        leaves: HashMap::new(),
    };
    search.start(areas, values);
    let Ok(()) = search.follow_all() else {
        return search.give_up(areas, values);
    };
    if search.pointers_read == 0 {
        return search.leads;
    }
    // An array may have been read past its end, before the pointer to what follows it was met. So
    // the types are those of a second search, which knows every end from the start.
    search.forget_types();
    search.start(areas, values);
    match search.follow_all() {
        Ok(()) => search.leads,
        Err(Unread) => search.give_up(areas, values),
    }
}

/// Elements in memory that are yet to be searched for pointers.
struct Array {
    start: Address,
    data_type: DataType,
    /// Where they end, if a buffer's size tells that.
    end: Option<u64>,
}

/// A pointer in a type, which may repeat.
struct Slot {
    leaf: Leaf,
    target: Option<DataType>,
}

struct Search<'a, 'b> {
    launch: &'a Launch,
    inputs: &'a mut Inputs<'b>,
    leads: Leads,
    arrays: VecDeque<Array>,
    pointers_read: u64,
    /// The pointers in each type that has been met, by the address of its table and its index.
    leaves: HashMap<(usize, usize), Rc<[Slot]>>,
}

impl Search<'_, '_> {
    /// Notes where the arguments lead.
    fn start(&mut self, areas: &[Area], values: &[Part]) {
        self.pointers_read = 0;
        for area in areas {
            let Some(argument) = area.view.argument else {
                continue;
            };
            let start = Address {
                allocation: area.view.allocation,
                offset: area.view.offset,
            };
            match (&self.launch.arguments[argument].value, &area.data_type) {
                (Value::Pointer { .. }, data_type) => self.note(start, data_type.as_ref()),
                (Value::Buffer { .. }, Some(data_type)) => self.arrays.push_back(Array {
                    start,
                    data_type: data_type.clone(),
                    end: Some(area.parts[0].positions().end),
                }),
                _ => {}
            }
        }
        for value in values {
            self.search_value(value);
        }
    }

    fn search_value(&mut self, value: &Part) {
        let argument = value.view.argument.expect("it is an argument");
        if let Value::Bytes { bytes } = &self.launch.arguments[argument].value {
            for address in self.inputs.all_in_value(bytes) {
                self.note(address, None);
            }
        }
        let Some(data_type) = &value.data_type else {
            return;
        };
        for Slot { leaf, target } in self.slots_of(data_type).iter() {
            for occurrence in 0..leaf.occurrences() {
                let offset = leaf.offset_of(occurrence);
                let Ok(Some(address)) = self.inputs.follow(Home::Value(argument), offset) else {
                    continue;
                };
                self.note(address, target.as_ref());
                let path = &mut self.leads.entry(address).or_default().path;
                path.get_or_insert_with(|| format!("{}{}", value.name, leaf.label_of(occurrence)));
            }
        }
    }

    /// Notes that a pointer to this type leads to an address.
    fn note(&mut self, start: Address, data_type: Option<&DataType>) {
        let lead = self.leads.entry(start).or_default();
        let Some(data_type) = data_type.filter(|_| !lead.is_disputed) else {
            return;
        };
        match &lead.data_type {
            Some(known) if is_same_type(known, data_type) => {}
            Some(_) => {
                lead.data_type = None;
                lead.is_disputed = true;
            }
            None => {
                lead.data_type = Some(data_type.clone());
                self.arrays.push_back(Array {
                    start,
                    data_type: data_type.clone(),
                    end: None,
                });
            }
        }
    }

    fn follow_all(&mut self) -> Result<(), Unread> {
        while let Some(array) = self.arrays.pop_front() {
            self.search_array(&array)?;
        }
        Ok(())
    }

    fn search_array(&mut self, array: &Array) -> Result<(), Unread> {
        let slots = self.slots_of(&array.data_type);
        if slots.is_empty() {
            return Ok(());
        }
        let home = Home::Allocation(array.start.allocation);
        let size = array.data_type.size();
        let mut element = array.start.offset;
        while element + size <= self.end_of(array) {
            for Slot { leaf, target } in slots.iter() {
                for occurrence in 0..leaf.occurrences() {
                    self.pointers_read += 1;
                    if self.pointers_read > MAX_POINTERS {
                        return Err(Unread);
                    }
                    let offset = element + leaf.offset_of(occurrence);
                    if let Some(address) = self.inputs.follow(home, offset)? {
                        self.note(address, target.as_ref());
                    }
                }
            }
            element += size;
        }
        Ok(())
    }

    /// Returns where an array ends, as far as is known yet: at the next pointer past its first
    /// element, which is certain to be there.
    fn end_of(&self, array: &Array) -> u64 {
        let Address { allocation, offset } = array.start;
        let past_first = Address {
            allocation,
            offset: offset + array.data_type.size(),
        };
        let mut later = self
            .leads
            .range((Bound::Included(past_first), Bound::Unbounded));
        let next = later.next().filter(|(it, _)| it.allocation == allocation);
        let size = self.launch.allocations[allocation].size;
        array.end.unwrap_or(next.map_or(size, |(it, _)| it.offset))
    }

    fn slots_of(&mut self, data_type: &DataType) -> Rc<[Slot]> {
        let (table, index) = data_type.table_and_index();
        let known = self.leaves.entry((Arc::as_ptr(table).addr(), index));
        let slots = known.or_insert_with(|| {
            let leaves = data_type.leaves().into_iter();
            let slots = leaves.filter_map(|leaf| match &leaf.kind {
                LeafKind::Pointer(target) if leaf.size == POINTER_BYTES => {
                    let target = target.clone();
                    let target = target.filter(|it| tells_something(it) && !leaf.is_in_union);
                    Some(Slot { leaf, target })
                }
                _ => None,
            });
            slots.collect()
        });
        slots.clone()
    }

    /// Keeps each address, as the end of what lies before it, and each dispute.
    fn forget_types(&mut self) {
        self.arrays.clear();
        for lead in self.leads.values_mut() {
            lead.data_type = None;
        }
    }

    /// Returns only the types that the arguments give. With some pointers unread, the others could
    /// reach past the ends of their arrays.
    fn give_up(mut self, areas: &[Area], values: &[Part]) -> Leads {
        self.forget_types();
        self.start(areas, values);
        self.leads
    }
}
