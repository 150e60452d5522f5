//! Ownership of a flat buffer, as a function from an element to its thread.

use super::owners::{Claim, Turn};
use super::{for_each, Axes, Mapping, Owner, Owns};
use crate::sealed::Sealed;
use crate::Coordinates;

/// One term of a flat index: an owner's coordinate times a step. See
/// [`Layout::owned`](super::Layout::owned).
#[derive(Clone, Copy, Debug)]
pub struct Step {
    owner: Owner,
    size: Option<i32>,
    weight: i32,
    cyclic: bool,
}

impl Owner {
    /// The term `coordinate * size`.
    #[inline(always)]
    pub const fn step(self, size: i32) -> Step {
        Step { owner: self, size: Some(size), weight: 1, cyclic: false }
    }

    /// The term that steps over all of the term before, as `blockIdx.x * blockDim.x` does after
    /// `threadIdx.x`.
    #[inline(always)]
    pub const fn next(self) -> Step {
        Step { size: None, ..self.step(0) }
    }
}

impl Step {
    /// Where several terms have one owner, its number is the sum of their coordinates times their
    /// weights. So `id % w + id / w * pitch` is `[X.step(1), X.step(pitch).weight(w)]`.
    #[inline(always)]
    pub const fn weight(self, weight: i32) -> Step {
        Step { weight, ..self }
    }

    /// Lets the coordinates go round, as in a grid-stride loop.
    #[inline(always)]
    pub const fn cyclic(self) -> Step {
        Step { cyclic: true, ..self }
    }
}

/// The result of [`Layout::owned`](super::Layout::owned).
pub struct Owned<const N: usize> {
    pub(super) line: Axes<1>,
    pub(super) first: i32,
    pub(super) steps: [Step; N],
}

impl<const N: usize> Owned<N> {
    /// The size of each step, from 0 to `u32::MAX`. It is the same in all threads.
    #[inline(always)]
    fn sizes(&self) -> [i64; N] {
        let (mut sizes, mut span) = ([0; N], 1i64);
        for_each!(d < N => {
            let step = self.steps[d];
            sizes[d] = step.size.map_or(span, i64::from).clamp(0, u32::MAX.into());
            let count = Turn::of(step.owner).map_or(1, |turn| turn.count);
            span = sizes[d] * count.min(i32::MAX.into());
        });
        sizes
    }

    /// Whether the coordinate of term `d` can only be the thread's own number.
    #[inline(always)]
    fn is_exact(&self, d: usize) -> bool {
        let mut exact = !self.steps[d].cyclic & (self.steps[d].weight == 1);
        for_each!(other < N => {
            exact &= (other == d) | (self.steps[other].owner != self.steps[d].owner);
        });
        exact
    }

    /// Whether an element inside the buffer is this thread's.
    #[inline(always)]
    fn is_own(&self, element: i64) -> bool {
        let (sizes, mut coordinates) = (self.sizes(), [0; N]);
        let mut rest = element - i64::from(self.first);
        let mut fits = rest >= 0;
        for_each!(from_last < N => {
            let d = N - 1 - from_last;
            // Where only one quotient will do, a product tests for it.
            coordinates[d] = match Turn::of(self.steps[d].owner) {
                Some(turn) if self.is_exact(d) => turn.own.min(i32::MAX.into()),
                _ => (rest as u32 / (sizes[d] as u32).max(1)).into(),
            };
            rest = rest.wrapping_sub(coordinates[d].wrapping_mul(sizes[d]));
            fits &= (rest as u64) < sizes[d] as u64;
        });
        let mut claim = Claim::new();
        for_each!(d < N => {
            let mut number = 0i64;
            for_each!(other < N => {
                if self.steps[other].owner == self.steps[d].owner {
                    number = number.wrapping_add(coordinates[other] * i64::from(self.steps[other].weight));
                }
            });
            claim.add(self.steps[d].owner, number, self.is_cyclic(d));
        });
        fits & claim.holds()
    }

    /// An owner goes round if any of its terms says so.
    #[inline(always)]
    fn is_cyclic(&self, d: usize) -> bool {
        let mut cyclic = false;
        for_each!(other < N => {
            cyclic |= self.steps[other].cyclic & (self.steps[other].owner == self.steps[d].owner);
        });
        cyclic
    }
}

impl<const N: usize> Sealed for Owned<N> {}

impl<const N: usize> Mapping for Owned<N> {
    const MAX_THREADS: [i64; 3] = Turn::MAX_THREADS;
}

// SAFETY: an element that fits has the quotients as its coordinates, whichever thread asks. They
// fix the number of each owner, and so one thread.
unsafe impl<C: Coordinates<Wide = [i64; 1]>, const N: usize> Owns<C> for Owned<N> {
    #[inline(always)]
    fn has(&self, element: C) -> bool {
        self.line.contains(element.widen()) && self.is_own(element.widen()[0])
    }

    #[inline(always)]
    fn locate(&self, element: C) -> isize {
        let offset = self.line.locate(element.widen());
        Claim::require(self.is_own(element.widen()[0]));
        offset
    }
}
