//! Pointer arguments, each with what is needed to use it safely. Any of them may be NULL.
//!
//! They rest on the application's keeping the API's rules, and touch no memory until asked. So
//! where it can, a hook reads through one only after the driver has accepted the call.

use super::word::Value;
use bytemuck::Pod;
use std::ffi::CStr;
use std::marker::PhantomData;

/// Returns the address of a list for the driver, which wants NULL for an empty one.
#[inline]
pub fn address_of<T>(items: &[T]) -> usize {
    if items.is_empty() {
        0
    } else {
        items.as_ptr() as usize
    }
}

/// Returns the address of a variable for the driver to write to.
#[inline]
pub fn place_for<T>(variable: &mut T) -> usize {
    std::ptr::from_mut(variable) as usize
}

/// An array that a call reads.
#[derive(Clone, Copy)]
pub struct List<'a, T> {
    address: usize,
    length: usize,
    items: PhantomData<&'a [T]>,
}

impl<'a, T> List<'a, T> {
    pub const NULL: Self = List {
        address: 0,
        length: 0,
        items: PhantomData,
    };

    #[inline(always)]
    pub fn is_null(&self) -> bool {
        self.address == 0
    }

    /// Returns the items, of which NULL has none.
    #[inline(always)]
    pub fn items(&self) -> &'a [T] {
        if self.is_null() {
            return &[];
        }
        // SAFETY: the list came from a slice, or from `from_raw`, whose caller vouched for it.
        unsafe { std::slice::from_raw_parts(self.address as *const T, self.length) }
    }
}

impl<'a, T> From<&'a [T]> for List<'a, T> {
    fn from(items: &'a [T]) -> Self {
        List {
            address: address_of(items),
            length: items.len(),
            items: PhantomData,
        }
    }
}

impl<T: Copy> Value for List<'_, T> {
    type C = usize;

    #[inline(always)]
    unsafe fn from_raw(word: u64, length: u64) -> Self {
        List {
            address: word as usize,
            length: length as usize,
            items: PhantomData,
        }
    }

    #[inline(always)]
    fn to_raw(self) -> u64 {
        self.address as u64
    }
}

/// A C string that a call reads.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text<'a> {
    address: usize,
    text: PhantomData<&'a CStr>,
}

impl<'a> Text<'a> {
    /// Returns the bytes before the terminator.
    pub fn bytes(self) -> Option<&'a [u8]> {
        if self.address == 0 {
            return None;
        }
        // SAFETY: the text came from a `CStr`, or from `from_raw`, whose caller vouched for it.
        Some(unsafe { CStr::from_ptr(self.address as _) }.to_bytes())
    }

    pub fn to_string_lossy(self) -> Option<String> {
        Some(String::from_utf8_lossy(self.bytes()?).into_owned())
    }
}

impl<'a> From<&'a CStr> for Text<'a> {
    fn from(text: &'a CStr) -> Self {
        Text {
            address: text.as_ptr() as usize,
            text: PhantomData,
        }
    }
}

impl Value for Text<'_> {
    type C = usize;

    unsafe fn from_raw(word: u64, _length: u64) -> Self {
        Text {
            address: word as usize,
            text: PhantomData,
        }
    }

    fn to_raw(self) -> u64 {
        self.address as u64
    }
}

/// A property list: names and values by turns, up to a name of zero.
#[derive(Clone, Copy)]
pub struct Properties<'a> {
    address: usize,
    words: PhantomData<&'a [u64]>,
}

impl<'a> Properties<'a> {
    /// Wraps a list of our own.
    ///
    /// # Panics
    /// If it is not whole pairs and a closing zero.
    pub fn new(words: &'a [u64]) -> Self {
        assert!(words.len() % 2 == 1 && words.last() == Some(&0));
        Properties {
            address: address_of(words),
            words: PhantomData,
        }
    }

    pub fn is_null(self) -> bool {
        self.address == 0
    }

    /// Returns each name with its value.
    pub fn pairs(self) -> Vec<(u64, u64)> {
        let mut pairs = Vec::new();
        let mut name = self.address as *const u64;
        // SAFETY: the list ends with a zero in the place of a name, and nothing past that is read.
        unsafe {
            while !name.is_null() && name.read() != 0 {
                pairs.push((name.read(), name.add(1).read()));
                name = name.add(2);
            }
        }
        pairs
    }
}

impl Value for Properties<'_> {
    type C = usize;

    unsafe fn from_raw(word: u64, _length: u64) -> Self {
        Properties {
            address: word as usize,
            words: PhantomData,
        }
    }

    fn to_raw(self) -> u64 {
        self.address as u64
    }
}

/// A place to which a call writes one value.
#[derive(Clone, Copy)]
pub struct Out<'a, T> {
    place: *mut T,
    borrow: PhantomData<&'a ()>,
}

impl<T: Pod> Out<'_, T> {
    pub fn is_null(self) -> bool {
        self.place.is_null()
    }

    /// Returns what has been written there.
    pub fn get(self) -> Option<T> {
        // SAFETY: the place is valid, and any bytes make a `T`.
        (!self.is_null()).then(|| unsafe { self.place.read_unaligned() })
    }

    /// Writes a value, unless the place is NULL.
    pub fn set(self, value: T) {
        if !self.is_null() {
            // SAFETY: the place came from a `&mut T`, or the caller of `from_raw` vouched for it.
            unsafe { self.place.write_unaligned(value) };
        }
    }
}

impl<'a, T> From<&'a mut T> for Out<'a, T> {
    fn from(place: &'a mut T) -> Self {
        Out {
            place,
            borrow: PhantomData,
        }
    }
}

impl<T: Pod> Value for Out<'_, T> {
    type C = usize;

    #[inline(always)]
    unsafe fn from_raw(word: u64, _length: u64) -> Self {
        Out {
            place: word as *mut T,
            borrow: PhantomData,
        }
    }

    #[inline(always)]
    fn to_raw(self) -> u64 {
        self.place as u64
    }
}

/// An array to which a call writes.
#[derive(Clone, Copy)]
pub struct OutList<'a, T> {
    first: *mut T,
    capacity: usize,
    borrow: PhantomData<&'a ()>,
}

impl<T: Pod> OutList<'_, T> {
    pub fn is_null(self) -> bool {
        self.first.is_null()
    }

    /// Returns how many items there is room for, which is none at NULL.
    pub fn capacity(self) -> usize {
        if self.is_null() { 0 } else { self.capacity }
    }

    /// Returns the first `count` items, or as many as there is room for.
    pub fn read(self, count: usize) -> Vec<T> {
        let indices = 0..count.min(self.capacity());
        // SAFETY: the index lies in the array, and any bytes make a `T`.
        let item = |index| unsafe { self.first.add(index).read_unaligned() };
        indices.map(item).collect()
    }

    /// Writes the items, or as many as there is room for.
    pub fn write(self, items: &[T]) {
        for (index, &item) in items.iter().take(self.capacity()).enumerate() {
            // SAFETY: the index lies in the array.
            unsafe { self.first.add(index).write_unaligned(item) };
        }
    }
}

impl<T: Pod> Value for OutList<'_, T> {
    type C = usize;

    unsafe fn from_raw(word: u64, length: u64) -> Self {
        OutList {
            first: word as *mut T,
            capacity: length as usize,
            borrow: PhantomData,
        }
    }

    fn to_raw(self) -> u64 {
        self.first as u64
    }
}
