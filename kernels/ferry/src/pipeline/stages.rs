//! Tiles that are filled some steps before they are read.

use super::{commit, is_aligned, source, start, wait};
use crate::sealed::Sealed;
use crate::{block, device, raw, DeviceCopy, Element, Field, Reading, Tile};
use core::marker::PhantomData;
use core::ptr::{null, without_provenance};

/// The widest copy, and so the alignment of each tile.
const ALIGN: usize = 16;

/// The result of [`stages`].
pub struct Stages<T: Tiles, const COUNT: usize, F> {
    memory: *mut u8,
    load: F,
    steps: i32,
    /// The next step to be read, and the stage that it has.
    step: i32,
    stage: usize,
    current: T::Reading,
}

/// Allocates `COUNT` stages, each of the tiles `T`, for a loop of so many `steps`. `load` is called
/// once for each step, `COUNT - 1` steps ahead, and starts the copies into that step's tiles. Two
/// stages are double buffering.
///
/// All of the block's threads must call this together, and outside any loop.
///
/// ```
/// # use ferry::prelude::*;
/// #[kernel(block = 128)]
/// pub fn product(#[len(128)] y: &mut [f32], #[len(n, 128)] a: &[f32], n: i32) {
///     let steps = (n + 15) / 16;
///     let mut stages = pipeline::stages::<Tile<f32, 20, 128>, 3>(steps, |step, tile| {
///         tile.copy_clipped::<4>(a, [16 * step, 0], [16, 128]);
///     });
///     let (row, mut sum) = (block::thread().rank(), 0.0);
///     for _ in 0..steps {
///         let tile = stages.advance();
///         sum += (0..16).map(|k| tile[[k, row]]).sum::<f32>();
///     }
///     y[thread::index_1d()] = sum;
/// }
/// ```
#[inline(always)]
pub fn stages<T: Tiles, const COUNT: usize>(
    steps: i32,
    load: impl FnMut(i32, T::Filling<'_>),
) -> Stages<T, COUNT, impl FnMut(i32, T::Filling<'_>)> {
    const { assert!(0 < COUNT && COUNT * T::BYTES <= 48 << 10, "stages hold from 1 byte to 48 KiB") };
    let memory = device::tile(const { COUNT * T::BYTES }, ALIGN);
    device::require_whole_block();
    // SAFETY: `advance` replaces it before it lends it.
    let current = unsafe { T::reading(memory) };
    let mut stages = Stages { memory, load, steps, step: 0, stage: 0, current };
    for ahead in 0..COUNT - 1 {
        crate::unroll!();
        // SAFETY: each stage is new.
        unsafe { stages.fill(ahead, ahead) }
    }
    stages
}

impl<T: Tiles, const COUNT: usize, F: FnMut(i32, T::Filling<'_>)> Stages<T, COUNT, F> {
    /// Waits for the tiles of the next step, and starts to fill those of the last one again. It panics
    /// after the last step. All of the block's threads must call this together.
    #[inline(always)]
    pub fn advance(&mut self) -> &T::Reading {
        assert!(self.step < self.steps, "a pipeline has no more steps");
        let stage = self.stage;
        // Threads that passed different stages would disagree about which are being filled.
        device::together(self.place(stage));
        // SAFETY: the whole block is here, and no borrow of the last step's tiles is left, so after
        // a barrier they are free. Each step has made one group, so a wait leaves only those of later
        // steps. Once every thread has waited, nothing writes this stage before the next call.
        unsafe {
            if COUNT == 1 {
                raw::sync_threads();
                self.fill(0, 0);
                wait::<0>();
                raw::sync_threads();
            } else {
                crate::ptx!("cp.async.wait_group {};", const COUNT.saturating_sub(2));
                raw::sync_threads();
                self.fill(COUNT - 1, if stage == 0 { COUNT - 1 } else { stage - 1 });
            }
            self.current = T::reading(self.place(stage));
        }
        self.step += 1;
        self.stage = if stage + 1 == COUNT { 0 } else { stage + 1 };
        &self.current
    }

    #[inline(always)]
    fn place(&self, stage: usize) -> *mut u8 {
        // SAFETY: there are so many stages.
        unsafe { self.memory.add(stage * T::BYTES) }
    }

    /// Makes the group of the step that lies so far `ahead`. It is empty past the last step.
    ///
    /// # Safety
    ///
    /// No thread may use the stage until all have waited for that group.
    #[inline(always)]
    unsafe fn fill(&mut self, ahead: usize, stage: usize) {
        if self.steps - self.step > ahead as i32 {
            // SAFETY: passed on.
            let tiles = unsafe { T::filling(self.place(stage)) };
            (self.load)(self.step + ahead as i32, tiles);
        }
        commit();
    }
}

/// A tile of one stage, which takes one copy. What that leaves out keeps what it held.
///
/// A copy is cut into pieces of `N` elements along x, which must make 4, 8 or 16 bytes. The pieces
/// are dealt out to the block's threads by [rank](block::Thread::rank), so all must make the call
/// together, and with one size. It panics unless that size fits the tile, and is whole pieces wide.
pub struct Stage<'a, T, const X: usize, const Y: usize>(*mut T, PhantomData<&'a mut T>);

impl<T: DeviceCopy, const X: usize, const Y: usize> Stage<'_, T, X, Y> {
    /// Copies the [window](Field::window) of that `corner` and `size` to the tile's corner. Panics
    /// unless it lies within the field, and its rows are contiguous and aligned to a piece.
    #[inline(always)]
    pub fn copy<const N: usize>(self, from: Field<'_, T, 2>, corner: [i32; 2], size: [i32; 2]) {
        let rows = Rows::new::<N>(from.window(corner, [size[0], size[1]]), [0, 0]);
        // SAFETY: the piece is within the field and aligned, and only this thread has its target.
        self.each_piece::<N>(size, |to, at| unsafe { start::<N, T>(to, rows.at(at), None) });
    }

    /// Like [`copy`](Self::copy), but the piece at `[x, y]` comes from `[swizzle([x, y]), y]` in the
    /// window. Panics unless a piece starts there.
    #[inline(always)]
    pub fn copy_swizzled<const N: usize>(
        self,
        from: Field<'_, T, 2>,
        corner: [i32; 2],
        size: [i32; 2],
        swizzle: impl Fn([i32; 2]) -> i32,
    ) {
        let rows = Rows::new::<N>(from.window(corner, [size[0], size[1]]), [0, 0]);
        self.each_piece::<N>(size, |to, [x, y]| {
            let x = swizzle([x, y]);
            let is_piece = ((x as u32) < size[0] as u32) & (x as usize).is_multiple_of(N);
            assert!(is_piece, "a swizzle does not lead to the start of a piece");
            // SAFETY: as above, since the window is whole pieces wide.
            unsafe { start::<N, T>(to, rows.at([x, y]), None) }
        });
    }

    /// Like [`copy`](Self::copy), but what lies past the field's far edges is zero.
    #[inline(always)]
    pub fn copy_clipped<const N: usize>(
        self,
        from: Field<'_, T, 2>,
        corner: [i32; 2],
        size: [i32; 2],
    ) {
        let rows = Rows::new::<N>(from, corner);
        self.each_piece::<N>(size, |to, [x, y]| {
            let count = if y < rows.size[1] { (rows.size[0] - x).clamp(0, N as i32) } else { 0 };
            // SAFETY: as above, for so many elements.
            unsafe { start::<N, T>(to, rows.at([x, y]), Some(count as usize)) }
        });
    }

    /// Fills the tile's corner of that `size`. The piece at `[x, y]` takes the first `N` elements of
    /// `from([x, y])`, and zeros for those that it lacks.
    #[inline(always)]
    pub fn copy_with<'b, const N: usize>(
        self,
        size: [i32; 2],
        mut from: impl FnMut([i32; 2]) -> Option<&'b [T]>,
    ) {
        self.each_piece::<N>(size, |to, at| {
            let (first, count) = match from(at) {
                Some(piece) => (source::<N, T>(piece), piece.len().min(N)),
                None => (null(), 0),
            };
            // SAFETY: the source is checked, and only this thread has the target.
            unsafe { start::<N, T>(to, first, Some(count)) }
        });
    }

    /// Visits the pieces that this thread owns.
    #[inline(always)]
    fn each_piece<const N: usize>(self, size: [i32; 2], mut visit: impl FnMut(*mut T, [i32; 2])) {
        const { assert!(Y == 1 || X.is_multiple_of(N), "the rows of a tile must hold whole pieces") };
        let (width, height) = (size[0] as u32, size[1] as u32);
        // With another tile or width, two threads could take one piece.
        device::together(self.0.cast());
        device::together(without_provenance(width as usize));
        assert!(width as usize <= X && height as usize <= Y, "a copy is larger than its tile");
        assert!((width as usize).is_multiple_of(N), "a copy is not a whole number of pieces wide");
        let (across, threads) = (width / N as u32, block::threads() as u32);
        for round in 0..(across * height).div_ceil(threads) {
            let piece = round * threads + block::thread().rank() as u32;
            if piece < across * height {
                let (x, y) = (piece % across * N as u32, piece / across);
                // SAFETY: the piece is inside the tile.
                visit(unsafe { self.0.add((y * X as u32 + x) as usize) }, [x as i32, y as i32]);
            }
        }
    }
}

/// The part of a field from some corner on, whose rows start at whole pieces.
struct Rows<T> {
    first: *const T,
    pitch: isize,
    size: [i32; 2],
}

impl<T> Rows<T> {
    #[inline(always)]
    fn new<const N: usize>(field: Field<'_, T, 2>, [left, top]: [i32; 2]) -> Self {
        let (buffer, axes) = field.into_raw();
        device::copy_source(buffer.cast());
        let [x, y] = axes.axes;
        assert!((left >= x.start) & (top >= y.start), "a copy starts before its field");
        assert!(x.stride == 1, "the rows of an asynchronous copy are not contiguous");
        let first = buffer.wrapping_offset(axes.offset([left.into(), top.into()]));
        let aligned = is_aligned::<N, T>(first) & ((y.size() <= 1) | (y.stride % N as i32 == 0));
        assert!(aligned, "the source of an asynchronous copy is not aligned");
        let size = [x.end.saturating_sub(left).max(0), y.end.saturating_sub(top).max(0)];
        Rows { first, pitch: y.stride as isize, size }
    }

    #[inline(always)]
    fn at(&self, [x, y]: [i32; 2]) -> *const T {
        self.first.wrapping_offset(y as isize * self.pitch + x as isize)
    }
}

/// What a stage holds: a [`Tile`] of one or two axes, or a tuple of up to four.
pub trait Tiles: Sealed {
    /// The same, as [`Stage`]s.
    type Filling<'a>;
    /// The same, in the [`Reading`] phase.
    type Reading;
    #[doc(hidden)]
    const BYTES: usize;

    /// # Safety
    ///
    /// Nothing else may use the memory until the copies are done.
    #[doc(hidden)]
    unsafe fn filling<'a>(memory: *mut u8) -> Self::Filling<'a>;

    /// # Safety
    ///
    /// Only a borrow of the result may be handed out, and nothing may write while one lives.
    #[doc(hidden)]
    unsafe fn reading(memory: *mut u8) -> Self::Reading;
}

impl<T: DeviceCopy, const X: usize, const Y: usize> Tiles for Tile<T, X, Y> {
    type Filling<'a> = Stage<'a, T, X, Y>;
    type Reading = Tile<T, X, Y, 1, Reading>;
    const BYTES: usize = {
        let _ = <T as Element>::STORED;
        assert!(
            X * Y > 0 && align_of::<T>() <= ALIGN,
            "a tile is empty, or aligned beyond 16 bytes"
        );
        size_of::<[[T; X]; Y]>().next_multiple_of(ALIGN)
    };

    #[inline(always)]
    unsafe fn filling<'a>(memory: *mut u8) -> Self::Filling<'a> {
        Stage(memory.cast(), PhantomData)
    }

    #[inline(always)]
    unsafe fn reading(memory: *mut u8) -> Self::Reading {
        // SAFETY: passed on.
        unsafe { Tile::from_raw(memory.cast()) }
    }
}

macro_rules! tuples {
    ($(($($tile:ident after $($before:ident)*),*))*) => {$(
        impl<$($tile: Tiles),*> Tiles for ($($tile,)*) {
            type Filling<'a> = ($($tile::Filling<'a>,)*);
            type Reading = ($($tile::Reading,)*);
            const BYTES: usize = 0 $(+ $tile::BYTES)*;

            #[inline(always)]
            unsafe fn filling<'a>(memory: *mut u8) -> Self::Filling<'a> {
                // SAFETY: each has its own part of the memory.
                unsafe { ($($tile::filling(memory$(.add($before::BYTES))*),)*) }
            }

            #[inline(always)]
            unsafe fn reading(memory: *mut u8) -> Self::Reading {
                // SAFETY: each has its own part of the memory.
                unsafe { ($($tile::reading(memory$(.add($before::BYTES))*),)*) }
            }
        }
    )*};
}
tuples! {
    (A after, B after A) (A after, B after A, C after A B)
    (A after, B after A, C after A B, D after A B C)
}
