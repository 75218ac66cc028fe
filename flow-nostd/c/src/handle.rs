//! What lies in the memory that C hands over, for either arithmetic.

use core::slice;

use flow_nostd::{Arithmetic, BorrowedFlow, LoadError, Place};

use crate::{FlowLayer, FlowStatus};

/// Opaque memory that holds a flow of one kind.
pub trait Handle: Sized {
    type Contents: 'static;

    /// Marks a loaded flow, so that zeroed memory or another kind is not taken for one.
    const TAG: u32;
}

#[repr(C)]
struct Slot<T> {
    tag: u32,
    contents: T,
}

pub const fn fits<Inner, Outer>() -> bool {
    size_of::<Inner>() <= size_of::<Outer>() && align_of::<Inner>() <= align_of::<Outer>()
}

/// # Safety
/// `first` is valid for `count`, and zeros are a valid `T`.
pub unsafe fn zeroed<'a, T>(first: *mut T, count: usize) -> &'a mut [T] {
    unsafe {
        first.write_bytes(0, count);
        slice::from_raw_parts_mut(first, count)
    }
}

/// # Safety
/// `layers` is valid for `count`, and outlives the result.
pub unsafe fn room<'a>(layers: *mut FlowLayer, count: usize) -> &'a mut [Place] {
    const { assert!(fits::<Place, FlowLayer>()) };
    // SAFETY: a place is plain numbers.
    unsafe { zeroed(layers.cast(), count) }
}

/// Puts what `make` returns into `handle`, or leaves it with no model. `make` is not called if
/// `handle` is null, or `any_null` says that another pointer is.
///
/// # Safety
/// `handle` is null or valid.
#[inline(always)]
pub unsafe fn fill<H: Handle>(
    handle: *mut H,
    any_null: bool,
    make: impl FnOnce() -> Result<H::Contents, FlowStatus>,
) -> FlowStatus {
    const { assert!(fits::<Slot<H::Contents>, H>()) };
    let slot = handle.cast::<Slot<H::Contents>>();
    if slot.is_null() || any_null {
        return FlowStatus::NullPointer;
    }
    // SAFETY: the caller vouches for the pointer, and the slot fits the handle.
    unsafe {
        (&raw mut (*slot).tag).write(0);
        match make() {
            Ok(contents) => slot.write(Slot { tag: H::TAG, contents }),
            Err(status) => return status,
        }
    }
    FlowStatus::Ok
}

/// # Safety
/// Each pointer is null, or valid for its length. `layers` outlives every use of `handle`.
pub unsafe fn load<A: Arithmetic + 'static>(
    handle: *mut impl Handle<Contents = BorrowedFlow<'static, A>>,
    layers: *mut FlowLayer,
    capacity: usize,
    bytes: *const u8,
    length: usize,
) -> FlowStatus {
    // SAFETY: the caller vouches for the pointers.
    unsafe {
        fill(handle, layers.is_null() || bytes.is_null(), || {
            let bytes = slice::from_raw_parts(bytes, length);
            Ok(BorrowedFlow::from_bytes_in(bytes, room(layers, capacity))?)
        })
    }
}

/// # Safety
/// `handle` is null, zeroed, or has been through [`fill`].
#[inline(always)]
pub unsafe fn contents<'a, H: Handle>(handle: *const H) -> Result<&'a H::Contents, FlowStatus> {
    let slot = handle.cast::<Slot<H::Contents>>();
    if slot.is_null() {
        return Err(FlowStatus::NullPointer);
    }
    // SAFETY: the caller vouches for the pointer, and the tag for the contents.
    unsafe {
        if (*slot).tag == H::TAG { Ok(&(*slot).contents) } else { Err(FlowStatus::NotLoaded) }
    }
}

/// # Safety
/// As for [`contents`], and nothing else refers to the handle.
pub unsafe fn contents_mut<'a, H: Handle>(
    handle: *mut H,
) -> Result<&'a mut H::Contents, FlowStatus> {
    // SAFETY: the caller vouches for the pointer, and `contents` for what it points to.
    unsafe { contents(handle).map(|_| &mut (*handle.cast::<Slot<H::Contents>>()).contents) }
}

/// Writes what `operation` makes of the flow to `out`.
///
/// # Safety
/// As for [`contents`], and `out` is null or valid.
#[inline(always)]
pub unsafe fn call<H: Handle, T>(
    handle: *const H,
    out: *mut T,
    operation: impl FnOnce(&H::Contents) -> T,
) -> FlowStatus {
    // SAFETY: the caller vouches for the pointers.
    unsafe {
        match contents(handle) {
            _ if out.is_null() => return FlowStatus::NullPointer,
            Ok(contents) => out.write(operation(contents)),
            Err(status) => return status,
        }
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
            LoadError::NeedsInputs => Self::NeedsInputs,
            LoadError::WrongInputs => Self::WrongInputs,
            LoadError::IsMonitor => Self::IsMonitor,
            LoadError::NotAMonitor => Self::NotAMonitor,
            _ => Self::Damaged,
        }
    }
}
