//! The steps from an item to its parts: the elements of an array, a member, or a lane.

use super::error::PlaceError;
use super::scope::{Excess, existing};
use super::selected::{Hop, Selected, lane_name, lane_named};
use clreplay_format::element::Element;
use clreplay_format::select::Numbers;
use clreplay_format::types::{DataType, Kind, Member};

impl Selected {
    /// Takes some elements of the array that each item is. An empty list takes all.
    pub(super) fn enter_array(
        &mut self,
        element: DataType,
        length: u64,
        items: &[Numbers],
        excess: Excess,
    ) -> Result<(), PlaceError> {
        self.path.push(Hop::Elements {
            indices: existing(items, length, &self.label, "element", excess)?,
            stride: element.size(),
        });
        self.data_type = Some(element);
        Ok(())
    }

    /// Takes a member or a lane of each item.
    pub(super) fn enter_field(&mut self, wanted: &str) -> Result<(), PlaceError> {
        let lacking_it = self
            .data_type
            .as_ref()
            .filter(|it| field(it, wanted).is_none());
        if let Some(holder) = lacking_it.and_then(|it| anonymous_holder(it, wanted)) {
            self.enter_field(&holder)?;
            return self.enter_field(wanted);
        }
        let found = self.data_type.as_ref().and_then(|it| field(it, wanted));
        let Some((name, offset, data_type)) = found else {
            return Err(PlaceError::NoSuchField {
                label: self.label.clone(),
                type_name: self.type_name(),
                wanted: wanted.into(),
                fields: self.field_names(),
            });
        };
        self.label = format!("{}.{name}", self.label);
        self.path.push(Hop::Member { name, offset });
        self.data_type = Some(data_type);
        Ok(())
    }

    /// Returns the error for an index after items that have no elements.
    pub(super) fn not_an_array(&self) -> PlaceError {
        PlaceError::NotAnArray {
            label: self.label.clone(),
            type_name: self.type_name(),
            fields: self.field_names(),
        }
    }

    fn type_name(&self) -> String {
        let name = self.data_type.as_ref().map(DataType::to_string);
        name.unwrap_or_else(|| "of unknown type".into())
    }

    fn field_names(&self) -> Vec<String> {
        match self.data_type.as_ref().map(DataType::kind) {
            Some(Kind::Struct(members) | Kind::Union(members)) => {
                members.into_iter().map(|member| member.name).collect()
            }
            Some(Kind::Number(Element { lanes, .. })) if lanes > 1 => {
                (0..lanes).map(|lane| lane_name(lane, lanes)).collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Returns the name that reports give a member or a lane, its offset and its type.
fn field(whole: &DataType, wanted: &str) -> Option<(String, u64, DataType)> {
    match whole.kind() {
        Kind::Struct(members) | Kind::Union(members) => {
            let member = members.into_iter().find(|member| member.name == wanted)?;
            Some((member.name, member.offset, member.of_type))
        }
        Kind::Number(vector) if vector.lanes > 1 => {
            let lane = lane_named(wanted).filter(|&lane| lane < vector.lanes)?;
            let scalar = DataType::of_element(Element { lanes: 1, ..vector });
            let offset = u64::from(lane) * scalar.size();
            Some((lane_name(lane, vector.lanes), offset, scalar))
        }
        _ => None,
    }
}

/// Returns the member without a name that a field lies in. In C, the members of such a struct or
/// union are those of the type around it.
fn anonymous_holder(whole: &DataType, wanted: &str) -> Option<String> {
    let (Kind::Struct(members) | Kind::Union(members)) = whole.kind() else {
        return None;
    };
    let is_holder = |(place, member): &(usize, Member)| {
        let inner = &member.of_type;
        let has_it = || field(inner, wanted).is_some() || anonymous_holder(inner, wanted).is_some();
        member.name == format!("field{place}") && inner.element().is_none() && has_it()
    };
    let (_, holder) = members.into_iter().enumerate().find(is_holder)?;
    Some(holder.name)
}
