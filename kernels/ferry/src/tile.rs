//! Shared memory that is either being written or being read.

use crate::block::{self, Thread};
use crate::layout::Axes;
use crate::sealed::Sealed;
use crate::{device, raw, Coordinates, DeviceCopy, Element, Field};
use core::marker::PhantomData;
use core::ops::{Index, IndexMut};

/// The phase in which each thread has only its own elements.
pub enum Writing {}

/// The phase in which every thread can read every element.
pub enum Reading {}

/// An array of `X` by `Y` by `Z` elements in the block's shared memory, with x fastest.
///
/// While it is [`Writing`], a thread owns the element at its own place in the block, and those a
/// whole block further along any axis. [`block::sync`] moves it to the other phase.
///
/// ```compile_fail,E0277
/// # use ferry::prelude::*;
/// let mut tile = Tile::<f32, 256>::new();
/// tile[block::thread()] = 1.0;
/// let first = tile[0]; // the barrier is missing
/// ```
pub struct Tile<T, const X: usize, const Y: usize = 1, const Z: usize = 1, P = Writing> {
    pub(crate) first: *mut T,
    pub(crate) phase: PhantomData<P>,
}

impl<T, const X: usize, const Y: usize, const Z: usize, P> Tile<T, X, Y, Z, P> {
    /// The first `N` axes, which must be all that are longer than 1.
    #[inline(always)]
    pub(crate) fn axes<const N: usize>() -> Axes<N> {
        const {
            let enough = (N > 1 || Y == 1) && (N > 2 || Z == 1);
            assert!(enough && 0 < N && N <= 3, "a tile takes one coordinate for each of its axes");
        }
        Axes::dense(core::array::from_fn(|axis| [X, Y, Z][axis] as i32))
    }
}

impl<T: Element, const X: usize, const Y: usize, const Z: usize> Tile<T, X, Y, Z> {
    /// Allocates the tile, whose elements hold whatever was there before. All of the block's
    /// threads must call this together, and outside any loop.
    #[inline(always)]
    #[allow(clippy::new_without_default)]
    pub fn new() -> Self {
        const {
            let _ = T::STORED;
            let bytes = size_of::<[[[T; X]; Y]; Z]>();
            assert!(0 < bytes && bytes <= 48 << 10, "a tile holds from 1 byte to 48 KiB");
        }
        let first =
            device::tile(const { size_of::<[[[T; X]; Y]; Z]>() }, const { align_of::<T>() });
        Tile { first: first.cast(), phase: PhantomData }
    }

    /// Sets each element that this thread owns to `value(coordinates)`. Between them, the block's
    /// threads fill a tile of any size.
    #[inline(always)]
    pub fn fill<const N: usize>(&mut self, mut value: impl FnMut([i32; N]) -> T) {
        let axes = Self::axes::<N>();
        each_own(2, Z, |z| {
            each_own(1, Y, |y| {
                each_own(0, X, |x| {
                    let place = core::array::from_fn(|axis| [x, y, z][axis]);
                    let value = value(place);
                    // SAFETY: the element is inside the tile, and this thread owns it.
                    unsafe { self.first.offset(axes.offset(place.map(i64::from))).write(value) }
                })
            })
        });
    }
}

impl<T: DeviceCopy, const X: usize> Tile<T, X> {
    /// Reduces the tile in place, and gives every thread the result. The order is that of the usual
    /// loop in C++: element `k` takes in element `k + half`, for halves from `X / 2` down to 1. All
    /// of the block's threads must call this together.
    #[inline(always)]
    pub fn reduce(self, combine: impl Fn(T, T) -> T) -> T {
        const { assert!(X.is_power_of_two(), "a tile that is reduced has a power of two elements") };
        device::together(self.first.cast());
        let [_, y, z] = block::thread().get();
        // SAFETY: the whole block is here. Between two barriers, a thread writes only its own
        // elements of the lower half, and none writes the upper. Afterwards the tile is gone.
        unsafe {
            raw::sync_threads();
            for half in (0..X.ilog2()).rev().map(|step| 1 << step) {
                if y | z == 0 {
                    each_own(0, half, |k| {
                        let own = self.first.add(k as usize);
                        *own = combine(*own, *own.add(half));
                    });
                }
                raw::sync_threads();
            }
            *self.first
        }
    }
}

/// Visits the coordinates below `end` that this thread owns along one axis.
#[inline(always)]
fn each_own(axis: usize, end: usize, mut visit: impl FnMut(i32)) {
    let mut coordinate = block::thread().get()[axis];
    while coordinate < end as i32 {
        visit(coordinate);
        if end == 1 {
            break;
        }
        coordinate += block::size()[axis];
    }
}

/// What can index a tile that is being written.
#[diagnostic::on_unimplemented(
    message = "this tile is being written, so a thread has only its own element",
    label = "expected `block::thread()`",
    note = "to read other elements, put a barrier first: `let tile = block::sync(tile);`"
)]
pub trait OwnPlace: Sealed {
    fn place(self) -> [i64; 3];
}

impl Sealed for Thread {}

impl OwnPlace for Thread {
    #[inline(always)]
    fn place(self) -> [i64; 3] {
        self.get().map(i64::from)
    }
}

impl<T, K: OwnPlace, const X: usize, const Y: usize, const Z: usize> Index<K> for Tile<T, X, Y, Z> {
    type Output = T;

    #[inline(always)]
    fn index(&self, thread: K) -> &T {
        // SAFETY: the element is inside the tile, and this thread owns it.
        unsafe { &*self.first.offset(Self::axes::<3>().locate(thread.place())) }
    }
}

impl<T, K: OwnPlace, const X: usize, const Y: usize, const Z: usize> IndexMut<K>
    for Tile<T, X, Y, Z>
{
    #[inline(always)]
    fn index_mut(&mut self, thread: K) -> &mut T {
        // SAFETY: the element is inside the tile, and this thread owns it.
        unsafe { &mut *self.first.offset(Self::axes::<3>().locate(thread.place())) }
    }
}

impl<T, const X: usize, const Y: usize, const Z: usize> Tile<T, X, Y, Z, Reading> {
    /// # Safety
    ///
    /// `first` must point to the elements, in shared memory. Only a borrow of the result may be
    /// handed out, and nothing may write them while one lives.
    #[inline(always)]
    pub(crate) unsafe fn from_raw(first: *mut T) -> Self {
        Tile { first, phase: PhantomData }
    }

    /// The tile as a field, for its windows and neighbourhoods.
    #[inline(always)]
    pub fn field<const N: usize>(&self) -> Field<'_, T, N> {
        // SAFETY: no thread writes until the next barrier, which this borrow cannot outlive.
        unsafe { Field::from_raw(self.first, Self::axes()) }
    }
}

impl<T, C, const X: usize, const Y: usize, const Z: usize, const N: usize> Index<C>
    for Tile<T, X, Y, Z, Reading>
where
    C: Coordinates<Wide = [i64; N]>,
{
    type Output = T;

    #[inline(always)]
    fn index(&self, place: C) -> &T {
        self.field::<N>().element(place)
    }
}

/// What [`block::sync`] takes: a tile, or a tuple of up to six.
pub trait Phase: Sealed {
    /// The same, in the other phase.
    type Next;

    /// # Safety
    ///
    /// The block must pass a barrier before the result is used.
    #[doc(hidden)]
    unsafe fn advance(self) -> Self::Next;
}

impl<T, const X: usize, const Y: usize, const Z: usize, P> Sealed for Tile<T, X, Y, Z, P> {}

macro_rules! phases {
    ($($from:ident => $to:ident),*) => {$(
        impl<T, const X: usize, const Y: usize, const Z: usize> Phase for Tile<T, X, Y, Z, $from> {
            type Next = Tile<T, X, Y, Z, $to>;

            #[inline(always)]
            unsafe fn advance(self) -> Self::Next {
                // Threads that passed different tiles would disagree about their phases.
                device::together(self.first.cast());
                Tile { first: self.first, phase: PhantomData }
            }
        }
    )*};
}
phases!(Writing => Reading, Reading => Writing);

/// Lets tuples pass a barrier as their members do.
macro_rules! phases_of_tuples {
    ($phase:ident: $(($($tile:ident $position:tt),*))*) => {$(
        impl<$($tile: $phase),*> $phase for ($($tile,)*) {
            type Next = ($($tile::Next,)*);

            #[inline(always)]
            unsafe fn advance(self) -> Self::Next {
                // SAFETY: passed on.
                unsafe { ($(self.$position.advance(),)*) }
            }
        }
    )*};
}
pub(crate) use phases_of_tuples;

macro_rules! tuples {
    ($(($($tile:ident $position:tt),*))*) => {$(
        phases_of_tuples!(Phase: ($($tile $position),*));
        impl<$($tile: Sealed),*> Sealed for ($($tile,)*) {}
    )*};
}
tuples! {
    (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}
