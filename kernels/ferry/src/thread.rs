//! A thread's place in the launch, and the indices through which it writes.
//!
//! An index is proof of ownership: only this module makes one, and no thread is given an index that
//! another has. It is not `Send` or plain data, so it cannot reach another thread.

use crate::{block, device, grid, ptx, Integer};
use core::cmp::Ordering;
use core::marker::PhantomData;

pub(crate) type ThisThread = PhantomData<*const ()>;

/// An index along x that belongs to this thread. It compares with any integer.
#[derive(Clone, Copy, Debug)]
pub struct Index1d(usize, ThisThread);

/// This thread's coordinates in a launch of `N` dimensions.
#[derive(Clone, Copy, Debug)]
pub struct IndexNd<const N: usize>([i32; N], ThisThread);

/// The result of [`index_2d`].
pub type Index2d = IndexNd<2>;

/// The result of [`index_3d`].
pub type Index3d = IndexNd<3>;

/// `blockIdx.x * blockDim.x + threadIdx.x`, which cannot overflow.
#[inline(always)]
pub fn index_1d() -> Index1d {
    let first = device::block_x() as usize * device::block_size_x() as usize;
    Index1d(first + device::thread_x() as usize, PhantomData)
}

/// `blockIdx * blockDim + threadIdx`, along x and y.
#[inline(always)]
pub fn index_2d() -> Index2d {
    IndexNd([along(0), along(1)], PhantomData)
}

/// `blockIdx * blockDim + threadIdx`, along x, y and z.
#[inline(always)]
pub fn index_3d() -> Index3d {
    IndexNd([along(0), along(1), along(2)], PhantomData)
}

#[inline(always)]
pub(crate) fn along(axis: usize) -> i32 {
    let first = block::index()[axis].wrapping_mul(block::size()[axis]);
    first.wrapping_add(block::thread().get()[axis])
}

/// `blockIdx.x * blockDim.y + threadIdx.y`: the index of a launch whose blocks run along x and whose
/// threads run along y, as Kokkos's do. It goes with [`Owner::AlongY`](crate::Owner::AlongY).
#[inline(always)]
pub fn along_y() -> i64 {
    let first = i64::from(device::block_x()) * i64::from(device::block_size_y());
    first + i64::from(device::thread_y())
}

/// This thread's share of `0..end`, for a grid-stride loop: [`index_1d`], and every index a whole
/// grid further on.
#[inline(always)]
pub fn grid_stride(end: impl Integer) -> GridStride {
    GridStride {
        next: index_1d(),
        step: grid::size()[0] as usize * block::size()[0] as usize,
        end: end.wide(),
    }
}

/// The result of [`grid_stride`].
#[derive(Clone, Debug)]
pub struct GridStride {
    next: Index1d,
    step: usize,
    end: i64,
}

impl Iterator for GridStride {
    type Item = Index1d;

    #[inline(always)]
    fn next(&mut self) -> Option<Index1d> {
        let index = self.next;
        (index < self.end).then(|| {
            self.next.0 += self.step;
            index
        })
    }
}

impl Index1d {
    #[cfg(test)]
    pub(crate) fn forged(index: usize) -> Self {
        Index1d(index, PhantomData)
    }

    /// The index as a number.
    #[inline(always)]
    pub fn get(self) -> usize {
        self.0
    }

    /// The coordinates that it has in a box of this size, with x fastest. The last can lie outside.
    ///
    /// Panics if a size is not positive, or the index does not fit an `i32`.
    #[inline(always)]
    pub fn unflatten<const N: usize>(self, size: [i32; N]) -> [i32; N] {
        assert!(self.0 <= i32::MAX as usize, "the index is too large to unflatten");
        let mut rest = self.0 as u32;
        core::array::from_fn(|axis| {
            if axis == N - 1 {
                return rest as i32;
            }
            assert!(size[axis] > 0, "a size is not positive");
            let coordinate = rest % size[axis] as u32;
            rest /= size[axis] as u32;
            coordinate as i32
        })
    }
}

impl<const N: usize> IndexNd<N> {
    /// The coordinates as numbers, x first.
    #[inline(always)]
    pub fn get(self) -> [i32; N] {
        self.0
    }
}

/// `clock64`: the cycles of this thread's multiprocessor.
#[inline(always)]
pub fn clock() -> i64 {
    let cycles;
    // SAFETY: the instruction touches no memory.
    unsafe { ptx!("mov.u64 {}, %clock64;", out(reg64) cycles) };
    cycles
}

/// `__nanosleep`.
#[inline(always)]
pub fn sleep(nanoseconds: u32) {
    // SAFETY: the instruction touches no memory.
    unsafe { ptx!("nanosleep.u32 {};", in(reg32) nanoseconds) };
}

impl<I: Integer> PartialEq<I> for Index1d {
    #[inline(always)]
    fn eq(&self, other: &I) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl<I: Integer> PartialOrd<I> for Index1d {
    #[inline(always)]
    fn partial_cmp(&self, other: &I) -> Option<Ordering> {
        Some(self.0.cmp(&(other.wide().max(0) as usize)).then(0.cmp(&other.wide().min(0))))
    }

    #[inline(always)]
    fn lt(&self, other: &I) -> bool {
        self.0 < other.wide().max(0) as usize
    }

    #[inline(always)]
    fn ge(&self, other: &I) -> bool {
        !self.lt(other)
    }
}

impl<T> core::ops::Index<Index1d> for [T] {
    type Output = T;

    #[inline(always)]
    fn index(&self, index: Index1d) -> &T {
        &self[index.0]
    }
}
