//! Ownership by any of a thread's coordinates, which is checked where an element is reached.

use super::{for_each, Axes, Mapping, Owns};
use crate::sealed::Sealed;
use crate::{block, grid, thread, Coordinates};

/// Who owns the places along one axis of a view: see [`owned_by`](super::Layout::owned_by) and
/// [`owned`](super::Layout::owned).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// `blockIdx.x * blockDim.x + threadIdx.x`.
    X,
    /// The same along y.
    Y,
    /// The same along z.
    Z,
    /// `threadIdx.x`.
    ThreadX,
    /// `threadIdx.y`.
    ThreadY,
    /// `threadIdx.z`.
    ThreadZ,
    /// `blockIdx.x`.
    BlockX,
    /// `blockIdx.y`.
    BlockY,
    /// `blockIdx.z`.
    BlockZ,
    /// [`thread::along_y`].
    AlongY,
    /// Whoever the other axes name has the whole of this one.
    Any,
}

/// This thread's number among `count`, and the axes of `threadIdx` and `blockIdx` that it tells.
pub(super) struct Turn {
    pub own: i64,
    pub count: i64,
    thread: Option<usize>,
    block: Option<usize>,
}

impl Turn {
    /// These keep a thread's index along x from overflowing.
    pub const MAX_THREADS: [i64; 3] = [i32::MAX as i64, 0, 0];

    #[inline(always)]
    fn in_launch(axis: usize) -> Turn {
        Turn {
            own: thread::along(axis).into(),
            count: i64::from(grid::size()[axis]) * i64::from(block::size()[axis]),
            thread: Some(axis),
            block: Some(axis),
        }
    }

    #[inline(always)]
    fn in_block(axis: usize) -> Turn {
        let (own, count) = (block::thread().get()[axis].into(), block::size()[axis].into());
        Turn { own, count, thread: Some(axis), block: None }
    }

    #[inline(always)]
    fn in_grid(axis: usize) -> Turn {
        let (own, count) = (block::index()[axis].into(), grid::size()[axis].into());
        Turn { own, count, thread: None, block: Some(axis) }
    }

    #[inline(always)]
    pub fn of(owner: Owner) -> Option<Turn> {
        Some(match owner {
            Owner::X => Turn::in_launch(0),
            Owner::Y => Turn::in_launch(1),
            Owner::Z => Turn::in_launch(2),
            Owner::ThreadX => Turn::in_block(0),
            Owner::ThreadY => Turn::in_block(1),
            Owner::ThreadZ => Turn::in_block(2),
            Owner::BlockX => Turn::in_grid(0),
            Owner::BlockY => Turn::in_grid(1),
            Owner::BlockZ => Turn::in_grid(2),
            Owner::AlongY => Turn {
                own: thread::along_y(),
                count: i64::from(grid::size()[0]) * i64::from(block::size()[1]),
                thread: Some(1),
                block: Some(0),
            },
            Owner::Any => return None,
        })
    }

    /// The first test is the usual case, and folds away where the number is the thread's own.
    #[inline(always)]
    pub fn has(&self, number: i64, cyclic: bool) -> bool {
        number == self.own
            || (cyclic
                && (self.count..=i32::MAX.into()).contains(&number)
                && (number as u32).checked_rem(self.count as u32) == Some(self.own as u32))
    }
}

/// Tests whether some owners' numbers are this thread's. At most one thread passes for the same
/// numbers: they tell some of its six coordinates, and the rest must be zero.
pub(super) struct Claim {
    agrees: bool,
    threads: [i32; 3],
    blocks: [i32; 3],
}

impl Claim {
    #[inline(always)]
    pub fn new() -> Claim {
        Claim { agrees: true, threads: block::thread().get(), blocks: block::index() }
    }

    #[inline(always)]
    pub fn add(&mut self, owner: Owner, number: i64, cyclic: bool) {
        let Some(turn) = Turn::of(owner) else { return };
        self.agrees &= turn.has(number, cyclic);
        for_each!(axis < 3 => {
            if turn.thread == Some(axis) {
                self.threads[axis] = 0;
            }
            if turn.block == Some(axis) {
                self.blocks[axis] = 0;
            }
        });
    }

    #[inline(always)]
    pub fn holds(self) -> bool {
        let ([x, y, z], [i, j, k]) = (self.threads, self.blocks);
        self.agrees & (x | y | z | i | j | k == 0)
    }

    #[inline(always)]
    pub fn require(holds: bool) {
        assert!(holds, "the view gives this element to another thread");
    }
}

/// The result of [`Layout::owned_by`](super::Layout::owned_by).
pub struct OwnedBy<const N: usize> {
    pub(super) axes: Axes<N>,
    pub(super) owners: [Owner; N],
}

impl<const N: usize> OwnedBy<N> {
    /// Whether a place inside the box is this thread's.
    #[inline(always)]
    fn is_own(&self, place: [i64; N]) -> bool {
        let mut claim = Claim::new();
        for_each!(d < N => { claim.add(self.owners[d], place[d], true) });
        claim.holds()
    }
}

impl<const N: usize> Sealed for OwnedBy<N> {}

impl<const N: usize> Mapping for OwnedBy<N> {
    const MAX_THREADS: [i64; 3] = Turn::MAX_THREADS;
}

// SAFETY: each place in the box has its own element, and one thread passes its claim.
unsafe impl<C: Coordinates<Wide = [i64; N]>, const N: usize> Owns<C> for OwnedBy<N> {
    #[inline(always)]
    fn has(&self, place: C) -> bool {
        self.axes.contains(place.widen()) && self.is_own(place.widen())
    }

    #[inline(always)]
    fn locate(&self, place: C) -> isize {
        let offset = self.axes.locate(place.widen());
        Claim::require(self.is_own(place.widen()));
        offset
    }
}
