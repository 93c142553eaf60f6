//! The kinds of parameter and result that the entry-point table uses.

/// A C value that travels in one register.
pub trait Register: Copy {
    fn to_word(self) -> u64;
    fn from_word(word: u64) -> Self;
}

macro_rules! registers {
    ($($type:ty),*) => {$(
        impl Register for $type {
            fn to_word(self) -> u64 {
                self as u64
            }
            fn from_word(word: u64) -> Self {
                word as Self
            }
        }
    )*};
}
registers!(u32, i32, u64, usize);

impl Register for () {
    fn to_word(self) -> u64 {
        0
    }
    fn from_word(_: u64) {}
}

impl Register for super::Handle {
    fn to_word(self) -> u64 {
        self.word()
    }
    fn from_word(word: u64) -> Self {
        Self(word as usize)
    }
}

macro_rules! kinds {
    ($($type:ty: $($kind:ident)*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub enum Kind { $($($kind,)*)* }

        /// The C type of each kind. Pointers are addresses.
        pub mod c {
            $($(pub type $kind = $type;)*)*
        }
    };
}

kinds! {
    (): Void;
    i32: Status Int;
    u32: Uint Bool Blocking Enum WaitCount;
    u64: Ulong MemFlags MapFlags QueueFlags MigrationFlags DeviceType;
    crate::old::entry::Handle: Platform Device Context Queue Mem Sampler Program Kernel Event CommandBuffer;
    usize: Size Word Ptr Text Callback WorkSizes Triple Properties ImageFormat ImageDesc WaitList EventOut ErrorOut;
}
