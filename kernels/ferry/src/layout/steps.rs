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
    /// Where several terms have one owner, their coordinates are the digits of its number, with these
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

/// What one thread makes of a step.
#[derive(Clone, Copy)]
struct Term {
    /// The same in all threads, and at most 2³¹.
    size: u32,
    /// The thread's coordinate times the size, below 2³¹. `None` if it may have any coordinate.
    start: Option<u32>,
    /// If the owner goes round: the first term that has that owner.
    cycle: Option<usize>,
}

/// The result of [`Layout::owned`](super::Layout::owned).
pub struct Owned<const N: usize> {
    pub(super) line: Axes<1>,
    first: i32,
    steps: [Step; N],
    /// These two are worked out once in each thread, so that an access has little to test.
    terms: [Term; N],
    has_any: bool,
}

const MOST: u32 = i32::MAX as u32;

impl<const N: usize> Owned<N> {
    #[inline(always)]
    pub(super) const fn new(line: Axes<1>, first: i32, steps: [Step; N]) -> Self {
        let terms = [Term { size: 0, start: None, cycle: None }; N];
        Owned { line, first, steps, terms, has_any: false }
    }

    /// The first term with the owner of term `d`, if any such term goes round.
    #[inline(always)]
    fn cycle(&self, d: usize) -> Option<usize> {
        let (mut first, mut cyclic) = (d, false);
        for_each!(other < N => {
            if self.steps[other].owner == self.steps[d].owner {
                first = first.min(other);
                cyclic |= self.steps[other].cyclic;
            }
        });
        (cyclic && self.steps[d].owner != Owner::Any).then_some(first)
    }

    /// The digit of an owner's number that term `d` has: from its own weight up to the next.
    #[inline(always)]
    fn digit(&self, d: usize, mut number: u32) -> u32 {
        let (own, mut next) = (self.steps[d], None::<i32>);
        for_each!(other < N => {
            let step = self.steps[other];
            if step.owner == own.owner && (step.weight.max(1), other) > (own.weight.max(1), d) {
                next = Some(next.map_or(step.weight, |next| next.min(step.weight)));
            }
        });
        if let Some(next) = next {
            number %= next.max(1) as u32;
        }
        number / own.weight.max(1) as u32
    }

    /// Whether an element inside the buffer is this thread's.
    #[inline(always)]
    fn is_own(&self, element: i32) -> bool {
        let mut rest = element.wrapping_sub(self.first) as u32;
        let (mut fits, mut numbers) = (self.has_any & (element >= self.first), [0i64; N]);
        for_each!(from_last < N => {
            let d = N - 1 - from_last;
            let Term { size, start, cycle } = self.terms[d];
            if let Some(start) = start {
                rest = rest.wrapping_sub(start);
                fits &= rest < size;
            } else {
                if let Some(first) = cycle {
                    let part = i64::from(rest / size.max(1)) * i64::from(self.steps[d].weight);
                    numbers[first] = numbers[first].wrapping_add(part);
                }
                rest %= size.max(1);
            }
            if let (true, Some(turn)) = (cycle == Some(d), Turn::of(self.steps[d].owner)) {
                fits &= turn.has(numbers[d], true);
            }
        });
        fits
    }
}

impl<const N: usize> Sealed for Owned<N> {}

impl<const N: usize> Mapping for Owned<N> {
    const MAX_THREADS: [i64; 3] = Turn::MAX_THREADS;

    #[inline(always)]
    fn prepare(&mut self) {
        let (mut span, mut digits, mut fits) = (1i64, [0u32; N], true);
        for_each!(d < N => {
            let (step, turn, cycle) = (self.steps[d], Turn::of(self.steps[d].owner), self.cycle(d));
            let size = step.size.map_or(span, i64::from).clamp(0, 1 << 31) as u32;
            span = i64::from(size) * turn.as_ref().map_or(1, |turn| turn.count.min(MOST.into()));
            let start = turn.filter(|_| cycle.is_none()).map(|turn| {
                digits[d] = self.digit(d, turn.own as u32);
                fits &= u64::from(digits[d]) * u64::from(size) <= MOST.into();
                digits[d].wrapping_mul(size)
            });
            fits &= size > 0;
            self.terms[d] = Term { size, start, cycle };
        });
        let mut claim = Claim::new();
        for_each!(d < N => {
            let mut number = 0i64;
            for_each!(other < N => {
                if self.steps[other].owner == self.steps[d].owner {
                    let part = i64::from(digits[other]) * i64::from(self.steps[other].weight);
                    number = number.wrapping_add(part);
                }
            });
            match (self.terms[d].cycle, Turn::of(self.steps[d].owner)) {
                (Some(_), Some(turn)) => claim.add(self.steps[d].owner, turn.own, false),
                _ => claim.add(self.steps[d].owner, number, false),
            }
        });
        self.has_any = fits & claim.holds();
    }
}

// SAFETY: an element that fits has the quotients as its coordinates, whichever thread asks. They
// fix the number of each owner, and so one thread.
unsafe impl<C: Coordinates<Wide = [i64; 1]>, const N: usize> Owns<C> for Owned<N> {
    #[inline(always)]
    fn has(&self, element: C) -> bool {
        self.line.contains(element.widen()) && self.is_own(element.widen()[0] as i32)
    }

    #[inline(always)]
    fn locate(&self, element: C) -> isize {
        let offset = self.line.locate(element.widen());
        Claim::require(self.is_own(element.widen()[0] as i32));
        offset
    }
}
