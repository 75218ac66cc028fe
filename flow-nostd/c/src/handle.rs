//! What lies in the memory that C hands over, for either arithmetic.

use core::slice;

use flow_nostd::{Arithmetic, BorrowedFlow, LoadError};

use crate::{FlowLayer, FlowStatus};

/// Opaque memory that holds a flow of one arithmetic.
pub trait Handle: Sized {
    type Numbers: Arithmetic + 'static;

    /// Marks a loaded flow, so that zeroed memory or the other kind is not taken for one.
    const TAG: u32;
}

#[repr(C)]
struct Slot<A: Arithmetic + 'static> {
    tag: u32,
    flow: BorrowedFlow<'static, A>,
}

const fn fits<Inner, Outer>() -> bool {
    size_of::<Inner>() <= size_of::<Outer>() && align_of::<Inner>() <= align_of::<Outer>()
}

/// # Safety
/// Each pointer is null, or valid for its length. `layers` outlives every use of `handle`.
pub unsafe fn load<H: Handle>(
    handle: *mut H,
    layers: *mut FlowLayer,
    capacity: usize,
    bytes: *const u8,
    length: usize,
) -> FlowStatus {
    /// # Safety
    /// As above. A layer is plain numbers, so zeros are a valid one.
    unsafe fn room<'a, L>(layers: *mut FlowLayer, capacity: usize) -> &'a mut [L] {
        const { assert!(fits::<L, FlowLayer>()) };
        unsafe {
            layers.write_bytes(0, capacity);
            slice::from_raw_parts_mut(layers.cast(), capacity)
        }
    }

    const { assert!(fits::<Slot<H::Numbers>, H>()) };
    let slot = handle.cast::<Slot<H::Numbers>>();
    if slot.is_null() || layers.is_null() || bytes.is_null() {
        return FlowStatus::NullPointer;
    }
    // SAFETY: the caller vouches for the pointers, and the slot fits the handle.
    unsafe {
        (&raw mut (*slot).tag).write(0);
        let bytes = slice::from_raw_parts(bytes, length);
        match BorrowedFlow::from_bytes_in(bytes, room(layers, capacity)) {
            Ok(flow) => slot.write(Slot { tag: H::TAG, flow }),
            Err(error) => return error.into(),
        }
    }
    FlowStatus::Ok
}

/// Writes what `operation` makes of the flow to `out`.
///
/// # Safety
/// Each pointer is null or valid, and `handle` is zeroed or has been through [`load`].
#[inline(always)]
pub unsafe fn call<H: Handle, T>(
    handle: *const H,
    out: *mut T,
    operation: impl FnOnce(&BorrowedFlow<H::Numbers>) -> T,
) -> FlowStatus {
    let slot = handle.cast::<Slot<H::Numbers>>();
    if slot.is_null() || out.is_null() {
        return FlowStatus::NullPointer;
    }
    // SAFETY: the caller vouches for the pointers, and the tag for the flow.
    unsafe {
        if (*slot).tag != H::TAG {
            return FlowStatus::NotLoaded;
        }
        out.write(operation(&(*slot).flow));
    }
    FlowStatus::Ok
}

impl From<LoadError> for FlowStatus {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::NotAModel => Self::NotAModel,
            LoadError::NewerVersion => Self::NewerVersion,
            LoadError::TooManyLayers => Self::TooManyLayers,
            LoadError::NotFinite => Self::NotFinite,
            LoadError::NotInvertible => Self::NotInvertible,
            LoadError::OutOfRange => Self::OutOfRange,
            _ => Self::Damaged,
        }
    }
}
