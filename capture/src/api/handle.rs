//! OpenCL objects, as bare numbers ([`Handle`]) and as references to live objects ([`Ref`]).

use super::word::{Value, Word};
use std::marker::PhantomData;

/// The number by which the driver names an object of any type.
///
/// It says nothing of whether the object exists, so it serves as a key. Giving one to the driver
/// takes `unsafe`, or a [`Ref`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Handle(usize);

// SAFETY: it is a `usize`.
unsafe impl bytemuck::Zeroable for Handle {}
// SAFETY: it is a `usize`.
unsafe impl bytemuck::Pod for Handle {}

impl Handle {
    pub const NULL: Handle = Handle(0);

    #[inline(always)]
    pub fn from_word(word: u64) -> Handle {
        Handle(word as usize)
    }

    #[inline(always)]
    pub fn word(self) -> u64 {
        self.0 as u64
    }

    /// Returns the handle, unless it is NULL.
    pub fn non_null(self) -> Option<Handle> {
        (self != Handle::NULL).then_some(self)
    }

    /// Hashes the handle to a number below `slots`.
    #[inline(always)]
    pub fn slot(self, slots: usize) -> usize {
        /// 2^64 divided by the golden ratio, the factor of Fibonacci hashing.
        const FACTOR: u64 = 0x9E37_79B9_7F4A_7C15;
        /// The product's low bits are poorly mixed, since handles are aligned addresses.
        const DROPPED_BITS: u32 = 40;
        (self.word().wrapping_mul(FACTOR) >> DROPPED_BITS) as usize % slots
    }
}

impl Word for Handle {
    #[inline(always)]
    fn to_word(self) -> u64 {
        self.word()
    }

    #[inline(always)]
    fn from_word(word: u64) -> Handle {
        Handle::from_word(word)
    }
}

impl Value for Handle {
    type C = Handle;

    #[inline(always)]
    unsafe fn from_raw(word: u64, _length: u64) -> Handle {
        Handle::from_word(word)
    }

    #[inline(always)]
    fn to_raw(self) -> u64 {
        self.word()
    }
}

/// An object of the type `K` that may be given to the driver during `'a`.
///
/// Either it is alive, or the application is giving it to the driver in the current call, and then
/// our doing so is no worse. A `Ref` holds no OpenCL reference; `cl::Owned` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Ref<'a, K> {
    handle: Handle,
    object: PhantomData<&'a K>,
}

impl<K> Ref<'_, K> {
    /// # Safety
    /// The handle is NULL, which drivers refuse, or names an object of this type that outlives
    /// the result.
    #[inline(always)]
    pub unsafe fn assume_alive(handle: Handle) -> Self {
        Ref {
            handle,
            object: PhantomData,
        }
    }

    #[inline(always)]
    pub fn handle(self) -> Handle {
        self.handle
    }
}

impl<K: Copy> Value for Ref<'_, K> {
    type C = Handle;

    #[inline(always)]
    unsafe fn from_raw(word: u64, _length: u64) -> Self {
        // SAFETY: as the caller promises.
        unsafe { Ref::assume_alive(Handle::from_word(word)) }
    }

    #[inline(always)]
    fn to_raw(self) -> u64 {
        self.handle.word()
    }
}

macro_rules! object_types {
    ($($reference:ident: $type:ident,)*) => {
        /// The types of OpenCL object, which tell one kind of [`Ref`] from another.
        pub mod object {
            $(
                #[derive(Clone, Copy, Debug, PartialEq, Eq)]
                pub enum $type {}
            )*
        }

        $(pub type $reference<'a> = Ref<'a, object::$type>;)*
    };
}

object_types! {
    PlatformRef: Platform,
    DeviceRef: Device,
    ContextRef: Context,
    QueueRef: Queue,
    MemRef: Mem,
    SamplerRef: Sampler,
    ProgramRef: Program,
    KernelRef: Kernel,
    EventRef: Event,
    CommandBufferRef: CommandBuffer,
}
