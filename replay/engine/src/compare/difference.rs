//! How one region of a launch's memory differs, or one field of it.

use super::allowance::{Allowance, Refused};
use super::tally::Tally;
use crate::plan::{Content, Lattice, Layout, Region};
use crate::rules::{Check, Tolerance};
use clreplay_format::element::Element;
use clreplay_format::image::ImageShape;
use clreplay_format::types::Repeat;
use clreplay_format::view::View;
use serde::{Serialize, Serializer};
use std::ops::Not;
use std::sync::Arc;

/// How one argument differs, or some memory that no argument sees. Its fields are those of the
/// JSON report.
///
/// Memory that holds structs or several types, or has a rule for a part of it, is counted twice.
/// Its own counts are of bytes, or of the scalars or vectors that it is declared as. Each of its
/// `fields` is a difference too, which counts values.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// The argument's index, or `None` for memory that no argument sees.
    pub argument: Option<usize>,
    /// The argument's name, or else one such as `memory2+64`: an allocation and an offset in it.
    pub name: String,
    /// The type of its elements, or `None` if bytes were compared.
    #[serde(rename = "type", serialize_with = "serialize_type_name")]
    pub element: Option<Element>,
    /// How many elements it has.
    pub elements: u64,
    /// How many of them differ, and by how much.
    #[serde(flatten)]
    pub tally: Tally,
    /// The largest finite magnitude that was expected, which `scaled` multiplies. It is measured
    /// under that limit. It is also measured where floats fail, unless most of a large argument is
    /// equal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_expected: Option<f64>,
    /// How many elements may pass as outliers, if the rules allow a share.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allowed_outliers: Option<u64>,
    /// The name of the type that the memory is known to hold, if it has `fields`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data_type: Option<String>,
    /// How each of its fields differs. A field's name is a place, such as `bodies.mass`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Difference>,
    /// What the values are, if it is a field. Only numbers have an `element`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content: Option<Content>,
    /// Whether it is a field whose bytes may hold another member of a union.
    #[serde(rename = "in_union", skip_serializing_if = "Not::not")]
    pub is_in_union: bool,
    /// Where the elements lie. The values of a field lie somewhere in it.
    #[serde(skip)]
    pub view: View,
    /// How they were compared.
    #[serde(skip)]
    pub(super) check: Check,
    /// Their limits as the rules state them.
    #[serde(skip)]
    pub(crate) stated_tolerance: Tolerance,
    /// Where the fields lie, if it has fields or is one.
    #[serde(skip)]
    pub(super) layout: Option<Arc<Layout>>,
    /// Its index in the layout, if it is a field.
    #[serde(skip)]
    pub(super) field: Option<usize>,
}

impl Difference {
    /// Returns whether some element differs by more than the rules allow.
    pub fn is_beyond_tolerance(&self) -> bool {
        self.tally.beyond_tolerance > 0
    }

    /// Returns whether the elements are floats, or vectors of floats.
    pub fn is_float(&self) -> bool {
        self.check.holds_floats()
    }

    /// Returns whether the elements are integers that `int_abs` reaches.
    #[doc(hidden)]
    pub fn takes_int_abs(&self) -> bool {
        self.check.holds_numbers() && !self.is_float() && !self.check.has_packed_channels
    }

    /// Returns whether it was compared as bytes, for want of a type.
    #[doc(hidden)]
    pub fn is_of_unknown_type(&self) -> bool {
        let is_bytes = matches!(self.content, None | Some(Content::Bytes));
        is_bytes && self.element.is_none() && self.fields.is_empty()
    }

    /// Returns the type that its elements were compared as, with just the lanes that must match.
    pub(crate) fn compared_element(&self) -> Element {
        self.check.compared_element()
    }

    /// Returns the image's shape if each element is a pixel. A stated type may have another size.
    pub(super) fn image_shape(&self) -> Option<&ImageShape> {
        let element_size = self.check.element_size() as u64;
        let shape = self.view.shape.as_ref();
        shape.filter(|shape| shape.pixel_size == element_size)
    }

    /// Returns its fields, or itself if it has none. Those have the types that values were compared
    /// as, and the errors of those values.
    pub fn by_field(&self) -> &[Difference] {
        if self.fields.is_empty() {
            return std::slice::from_ref(self);
        }
        &self.fields
    }

    /// Returns the limits that each value was held to. `abs` takes in `scaled`.
    #[doc(hidden)]
    pub fn tolerance(&self) -> Tolerance {
        self.check.tolerance
    }

    /// Returns the places of just its values, unless its name is that. It is for one of
    /// [`Difference::by_field`].
    pub(crate) fn narrower_places(&self) -> Vec<String> {
        match (&self.layout, self.field) {
            (Some(layout), Some(field)) => layout.narrower_places(field),
            _ => Vec::new(),
        }
    }

    /// Returns where the first of its samples lies in the allocation.
    pub(crate) fn first_offset(&self) -> Option<u64> {
        let sample = self.tally.first.first()?;
        let in_elements = || {
            self.view
                .offset_of(sample.index * self.check.element_size() as u64)
        };
        Some(sample.offset.unwrap_or_else(in_elements))
    }

    /// Returns where the values lie that are not ignored, for one of [`Difference::by_field`].
    pub(super) fn values(&self) -> Vec<Lattice> {
        if let (Some(layout), Some(field)) = (&self.layout, self.field) {
            let runs = layout.runs.iter();
            let runs = runs.filter(|run| run.field == field && !run.is_ignored);
            return runs.map(|run| run.values.clone()).collect();
        }
        let size = self.check.element_size() as u64;
        let spans = self.region().spans().into_iter();
        let lattices = spans.map(|span| Lattice {
            offset: span.offset,
            repeats: vec![Repeat {
                count: span.elements.end - span.elements.start,
                stride: size,
            }],
            size,
        });
        lattices.collect()
    }

    /// Returns the region that it is of, in its own unit.
    pub(super) fn region(&self) -> Region {
        Region::plain(self.view.clone(), self.check.clone())
    }

    /// Returns a difference of a whole region, in which nothing is counted yet.
    pub(super) fn of_region(Region { view, check, .. }: &Region) -> Difference {
        Difference {
            argument: view.argument,
            name: check.name.clone(),
            element: check.element,
            elements: view.elements(check.element_size()),
            tally: Tally::default(),
            max_expected: None,
            allowed_outliers: None,
            data_type: None,
            fields: Vec::new(),
            content: None,
            is_in_union: false,
            view: view.clone(),
            check: check.clone(),
            stated_tolerance: Tolerance::default(),
            layout: None,
            field: None,
        }
    }

    /// Returns a difference of the field with this index, which has so many values.
    pub(super) fn of_field(
        region: &Region,
        layout: &Arc<Layout>,
        index: usize,
        values: u64,
    ) -> Difference {
        let field = &layout.fields[index];
        Difference {
            name: field.check.name.clone(),
            element: (field.check.element).filter(|_| field.content == Content::Numbers),
            elements: values,
            content: Some(field.content),
            is_in_union: field.is_in_union,
            check: field.check.clone(),
            layout: Some(layout.clone()),
            field: Some(index),
            ..Difference::of_region(region)
        }
    }

    /// Returns the difference of a region whose fields differ.
    pub(super) fn of_fields(
        region: &Region,
        layout: &Arc<Layout>,
        whole: Tally,
        fields: Vec<Difference>,
    ) -> Difference {
        let mut difference = Difference {
            tally: whole,
            data_type: region.check.data_type.as_ref().map(ToString::to_string),
            fields,
            layout: Some(layout.clone()),
            ..Difference::of_region(region)
        };
        difference.find_pixels();
        difference
    }

    /// Returns it with the tally of its values, which were held to an allowance.
    pub(super) fn with_tally(mut self, tally: Tally, allowance: &Allowance) -> Difference {
        self.tally = tally;
        if allowance.forgives(Refused::in_tally(&self.tally)) {
            self.tally.forgive_outliers();
        }
        self.stated_tolerance = allowance.stated;
        self.max_expected = allowance.magnitude;
        self.allowed_outliers = allowance.outliers;
        self.find_pixels();
        self
    }

    /// Says of each sample which pixel it is. Those of a field say so already.
    fn find_pixels(&mut self) {
        let shape = self.image_shape().filter(|_| self.field.is_none());
        if let Some([width, height, _]) = shape.map(|shape| shape.region) {
            for sample in self.tally.samples_mut() {
                let row = sample.index / width;
                sample.pixel = Some([sample.index % width, row % height, row / height]);
            }
        }
    }
}

fn serialize_type_name<S: Serializer>(
    element: &Option<Element>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let type_name = element.map(|element| element.to_string());
    type_name.serialize(serializer)
}
