//! Arguments as 64-bit words, the form in which a call of any entry point is passed around.

/// A C value that travels in one register.
pub trait Word: Copy {
    fn to_word(self) -> u64;
    fn from_word(word: u64) -> Self;
}

/// The Rust value that a hook gets for a parameter.
pub trait Value: Copy {
    /// The parameter's C type. A pointer is an address.
    type C: Word;

    /// Interprets an argument. `length` is the argument that the table names as its length.
    ///
    /// # Safety
    /// The word is what the OpenCL API requires for a parameter of this type, and what it names or
    /// points to lasts as long as the result.
    unsafe fn from_raw(word: u64, length: u64) -> Self;

    fn to_raw(self) -> u64;
}

macro_rules! integers {
    ($($type:ty),*) => {$(
        impl Word for $type {
            #[inline(always)]
            fn to_word(self) -> u64 {
                self as u64
            }

            #[inline(always)]
            fn from_word(word: u64) -> Self {
                word as Self
            }
        }

        impl Value for $type {
            type C = Self;

            #[inline(always)]
            unsafe fn from_raw(word: u64, _length: u64) -> Self {
                Self::from_word(word)
            }

            #[inline(always)]
            fn to_raw(self) -> u64 {
                self.to_word()
            }
        }
    )*};
}
integers!(u32, i32, u64, usize);

/// The result of a function that returns `void`.
impl Word for () {
    fn to_word(self) -> u64 {
        0
    }

    fn from_word(_word: u64) {}
}

impl Value for () {
    type C = ();

    unsafe fn from_raw(_word: u64, _length: u64) {}

    fn to_raw(self) -> u64 {
        0
    }
}
