//! The arithmetic of a strided box.

use crate::device;

/// One axis: the coordinates `start..end` are inside, and `halo` more on each side can be read.
#[derive(Clone, Copy)]
pub(crate) struct Axis {
    pub start: i32,
    pub end: i32,
    pub stride: i32,
    pub halo: i32,
}

impl Axis {
    const EMPTY: Axis = Axis { start: 0, end: 0, stride: 0, halo: 0 };

    #[inline(always)]
    pub const fn size(self) -> i32 {
        if self.start < self.end {
            self.end - self.start
        } else {
            0
        }
    }

    #[inline(always)]
    pub const fn contains(self, coordinate: i64) -> bool {
        (coordinate >= self.start as i64) & (coordinate < self.end as i64)
    }

    /// A report counts from the start, so that its index and length go together.
    #[inline(always)]
    pub fn check(self, coordinate: i64) {
        if !self.contains(coordinate) {
            device::out_of_bounds(coordinate.wrapping_sub(self.start.into()), self.size().into());
        }
    }

    #[inline(always)]
    pub const fn offset(self, coordinate: i32) -> isize {
        coordinate as isize * self.stride as isize
    }
}

/// Maps coordinates to offsets in a buffer. Those inside the box or its halo all map to different
/// elements of the buffer; every method keeps that so.
///
/// Axes that are chosen at run time are picked in loops, not by indexing, so that the array can stay
/// in registers.
#[derive(Clone, Copy)]
pub(crate) struct Axes<const N: usize> {
    /// The offset of the coordinates (0, 0, ...), which need not be inside.
    pub origin: isize,
    pub axes: [Axis; N],
}

/// A `for` loop over axes that is allowed in a `const fn`.
macro_rules! for_each {
    ($axis:ident < $count:expr => $body:block) => {{
        let mut $axis = 0;
        while $axis < $count {
            $body
            $axis += 1;
        }
    }};
}
pub(crate) use for_each;

#[inline(always)]
const fn fits(value: Option<i32>) -> i32 {
    match value {
        Some(value) => value,
        None => panic!("a view's coordinates do not fit an i32"),
    }
}

impl<const N: usize> Axes<N> {
    #[inline(always)]
    pub const fn dense(size: [i32; N]) -> Self {
        let mut axes = [Axis::EMPTY; N];
        let mut stride = 1i32;
        for_each!(d < N => {
            axes[d] = Axis { start: 0, end: size[d], stride, halo: 0 };
            stride = stride.wrapping_mul(size[d]);
        });
        Axes { origin: 0, axes }
    }

    #[inline(always)]
    pub const fn size(&self) -> [i32; N] {
        let mut size = [0; N];
        for_each!(d < N => { size[d] = self.axes[d].size() });
        size
    }

    #[inline(always)]
    pub const fn contains(&self, place: [i64; N]) -> bool {
        let mut inside = true;
        for_each!(d < N => { inside &= self.axes[d].contains(place[d]) });
        inside
    }

    /// The offset of a place that is inside.
    #[inline(always)]
    pub const fn offset(&self, place: [i64; N]) -> isize {
        let mut offset = self.origin;
        for_each!(d < N => { offset = offset.wrapping_add(self.axes[d].offset(place[d] as i32)) });
        offset
    }

    /// The offset of a place. Panics unless it is inside.
    #[inline(always)]
    pub fn locate(&self, place: [i64; N]) -> isize {
        for_each!(d < N => { self.axes[d].check(place[d]) });
        self.offset(place)
    }

    #[inline(always)]
    pub const fn interior(mut self, margin: [i32; N]) -> Self {
        for_each!(d < N => {
            assert!(margin[d] >= 0, "a view's margin is negative");
            let axis = &mut self.axes[d];
            axis.start = fits(axis.start.checked_add(margin[d]));
            axis.end = fits(axis.end.checked_sub(margin[d]));
            axis.halo = fits(axis.halo.checked_add(margin[d]));
        });
        self
    }

    #[inline(always)]
    pub const fn shift(mut self, by: [i32; N]) -> Self {
        for_each!(d < N => {
            let axis = &mut self.axes[d];
            axis.start = fits(axis.start.checked_sub(by[d]));
            axis.end = fits(axis.end.checked_sub(by[d]));
            self.origin = self.origin.wrapping_add(axis.offset(by[d]));
        });
        self
    }

    #[inline(always)]
    pub const fn window(mut self, corner: [i32; N], size: [i32; N]) -> Self {
        for_each!(d < N => {
            let axis = &mut self.axes[d];
            let end = corner[d] as i64 + size[d] as i64;
            let inside = (size[d] >= 0) & (corner[d] >= axis.start) & (end <= axis.end as i64);
            assert!(inside, "a window reaches outside its field");
            (axis.start, axis.end) = (0, size[d]);
            self.origin = self.origin.wrapping_add(axis.offset(corner[d]));
        });
        self
    }

    #[inline(always)]
    const fn axis(&self, axis: usize) -> Axis {
        assert!(axis < N, "the view has no such axis");
        let mut chosen = Axis::EMPTY;
        for_each!(d < N => {
            if d == axis {
                chosen = self.axes[d];
            }
        });
        chosen
    }

    #[inline(always)]
    pub const fn permute(self, order: [usize; N]) -> Self {
        let mut permuted = self;
        for_each!(d < N => {
            permuted.axes[d] = self.axis(order[d]);
            for_each!(earlier < d => { assert!(order[earlier] != order[d], "an axis is named twice") });
        });
        permuted
    }

    /// Takes one axis out. `M` is `N - 1`.
    #[inline(always)]
    pub const fn remove<const M: usize>(self, axis: usize) -> (Axes<M>, Axis) {
        let mut axes = [Axis::EMPTY; M];
        for_each!(d < M => { axes[d] = if d < axis { self.axes[d] } else { self.axes[d + 1] } });
        (Axes { origin: self.origin, axes }, self.axis(axis))
    }

    #[inline(always)]
    pub const fn at<const M: usize>(self, axis: usize, coordinate: i32) -> Axes<M> {
        let (mut rest, removed) = self.remove(axis);
        assert!(removed.contains(coordinate as i64), "a section lies outside its field");
        rest.origin = rest.origin.wrapping_add(removed.offset(coordinate));
        rest
    }

    #[inline(always)]
    pub const fn split_at(self, axis: usize, coordinate: i32) -> (Self, Self) {
        assert!(axis < N, "the view has no such axis");
        let (mut low, mut high) = (self, self);
        for_each!(d < N => {
            if d == axis {
                let Axis { start, end, .. } = self.axes[d];
                low.axes[d].end = if coordinate < end { coordinate } else { end };
                high.axes[d].start = if coordinate > start { coordinate } else { start };
                (low.axes[d].halo, high.axes[d].halo) = (0, 0);
            }
        });
        (low, high)
    }
}

impl Axes<1> {
    #[inline(always)]
    pub const fn strided<const M: usize>(
        self,
        first: i32,
        size: [i32; M],
        stride: [i32; M],
    ) -> Axes<M> {
        const { assert!(M <= 4, "a view has at most four axes") };
        let [line] = self.axes;
        let mut axes = [Axis::EMPTY; M];
        let mut spans = [0u64; M];
        let (mut empty, mut span) = (false, 0);
        for_each!(d < M => {
            assert!((size[d] | stride[d]) >= 0, "a view's size or stride is negative");
            empty |= size[d] == 0;
            spans[d] = (size[d] as u32).saturating_sub(1) as u64 * stride[d] as u64;
            span += spans[d];
            axes[d] = Axis { end: size[d], stride: fits(stride[d].checked_mul(line.stride)), ..Axis::EMPTY };
        });
        // No element is reached twice if each axis steps over all that the finer ones span.
        let mut nested = true;
        for_each!(d < M => {
            let mut finer = 0;
            for_each!(other < M => {
                if (other != d) & (stride[other] <= stride[d]) {
                    finer += spans[other];
                }
            });
            nested &= (size[d] == 1) | (finer < stride[d] as u64);
        });
        let inside = line.contains(first as i64) && span < (line.end as i64 - first as i64) as u64;
        assert!(empty | inside, "a strided view reaches outside its buffer");
        assert!(empty | nested, "the axes of a strided view overlap");
        Axes { origin: self.origin.wrapping_add(line.offset(first)), axes }
    }
}
