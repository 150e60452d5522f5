//! Views for the host. Each reshaping is a function from new coordinates to old ones, where the
//! `ferry` crate works out strides.

use super::model::thread::Own;
use std::ops::Range;
use std::rc::Rc;

/// What indexes a view.
pub trait Key: Copy {
    fn coordinates(self) -> Vec<i64>;
}

impl<const N: usize> Key for [i32; N] {
    fn coordinates(self) -> Vec<i64> {
        widen(&self)
    }
}

impl Key for Own<usize> {
    fn coordinates(self) -> Vec<i64> {
        vec![self.get() as i64]
    }
}

impl Key for Own<[i32; 2]> {
    fn coordinates(self) -> Vec<i64> {
        widen(&self.get())
    }
}

impl<K: Key> Key for (K, usize) {
    fn coordinates(self) -> Vec<i64> {
        [self.0.coordinates(), vec![self.1 as i64]].concat()
    }
}

fn widen(numbers: &[i32]) -> Vec<i64> {
    numbers.iter().map(|&number| number.into()).collect()
}

fn moved(place: Vec<i64>, by: &[i64]) -> Vec<i64> {
    place.iter().zip(by).map(|(coordinate, step)| coordinate + step).collect()
}

#[derive(Clone)]
struct Axis {
    inside: Range<i64>,
    halo: i64,
}

impl Axis {
    fn new(inside: Range<i64>) -> Self {
        Axis { inside, halo: 0 }
    }

    fn size(&self) -> i64 {
        (self.inside.end - self.inside.start).max(0)
    }
}

#[derive(Clone)]
pub struct Layout {
    axes: Vec<Axis>,
    /// Whether the last axis is that of `components`.
    has_components: bool,
    offset: Rc<dyn Fn(Vec<i64>) -> i64>,
}

impl Layout {
    pub(super) fn dense(extents: Vec<i64>) -> Self {
        let axes = extents.iter().map(|&extent| Axis::new(0..extent)).collect();
        let offset = move |place: Vec<i64>| {
            place.iter().zip(&extents).rev().fold(0, |slower, (at, extent)| slower * extent + at)
        };
        Layout { axes, has_components: false, offset: Rc::new(offset) }
    }

    pub(super) fn offset(&self, place: &[i64]) -> Option<usize> {
        let inside = self.axes.iter().zip(place).all(|(axis, at)| axis.inside.contains(at));
        inside.then(|| (self.offset)(place.to_vec()) as usize)
    }

    #[track_caller]
    pub(super) fn locate(&self, place: &[i64]) -> usize {
        self.offset(place).expect("a place is outside its view")
    }

    fn through(self, old_place: impl Fn(Vec<i64>) -> Vec<i64> + 'static) -> Self {
        let offset = self.offset;
        Layout { offset: Rc::new(move |place| offset(old_place(place))), ..self }
    }

    pub(super) fn around(mut self, centre: Vec<i64>) -> Self {
        self.locate(&centre);
        self.axes.iter_mut().for_each(|axis| axis.inside = -axis.halo..axis.halo + 1);
        self.through(move |step| moved(step, &centre))
    }

    pub fn interior<const N: usize>(mut self, margin: [i32; N]) -> Self {
        for (axis, margin) in self.axes.iter_mut().zip(widen(&margin)) {
            assert!(margin >= 0);
            axis.inside = axis.inside.start + margin..axis.inside.end - margin;
            axis.halo += margin;
        }
        self
    }

    pub fn shift<const N: usize>(self, by: [i32; N]) -> Self {
        self.shift_by(widen(&by))
    }

    fn shift_by(mut self, by: Vec<i64>) -> Self {
        for (axis, by) in self.axes.iter_mut().zip(&by) {
            axis.inside = axis.inside.start - by..axis.inside.end - by;
        }
        self.through(move |place| moved(place, &by))
    }

    pub fn window<const N: usize>(self, corner: [i32; N], size: [i32; N]) -> Self {
        self.shift(corner).crop(widen(&size))
    }

    fn crop(mut self, size: Vec<i64>) -> Self {
        for (axis, size) in self.axes.iter_mut().zip(size) {
            assert!(axis.inside.start <= 0 && (0..=axis.inside.end).contains(&size));
            axis.inside = 0..size;
        }
        self
    }

    pub fn permute<const N: usize>(self, order: [usize; N]) -> Self {
        self.reorder(order.to_vec())
    }

    fn reorder(mut self, order: Vec<usize>) -> Self {
        self.axes = order.iter().map(|&old| self.axes[old].clone()).collect();
        self.through(move |place| {
            let mut old_place = place.clone();
            order.iter().zip(place).for_each(|(&old, at)| old_place[old] = at);
            old_place
        })
    }

    pub fn split_at(self, axis: usize, coordinate: i32) -> (Self, Self) {
        let Range { start, end } = self.axes[axis].inside;
        let (mut low, mut high) = (self.clone(), self);
        low.axes[axis] = Axis::new(start..end.min(coordinate.into()));
        high.axes[axis] = Axis::new(start.max(coordinate.into())..end);
        (low, high)
    }

    pub fn at(mut self, axis: usize, coordinate: i32) -> Self {
        assert!(self.axes.remove(axis).inside.contains(&coordinate.into()));
        self.through(move |mut place| {
            place.insert(axis, coordinate.into());
            place
        })
    }

    pub fn components(self, axis: usize) -> Self {
        let order = (0..self.axes.len()).filter(|&other| other != axis).chain([axis]).collect();
        Layout { has_components: true, ..self.reorder(order) }
    }

    pub fn flat(mut self) -> Self {
        let rank = self.axes.len() - usize::from(self.has_components);
        let cells: Vec<Axis> = self.axes.drain(..rank).collect();
        self.axes.insert(0, Axis::new(0..cells.iter().map(Axis::size).product()));
        self.through(move |place| {
            let (mut rest, mut old_place) = (place[0], vec![]);
            for axis in &cells {
                old_place.push(axis.inside.start + rest % axis.size());
                rest /= axis.size();
            }
            [&old_place, &place[1..]].concat()
        })
    }

    pub fn strided(mut self, first: i32, size: [i32; 2], stride: [i32; 2]) -> Self {
        let (first, size, stride) = (i64::from(first), size.map(i64::from), stride.map(i64::from));
        assert!(size.iter().chain(&stride).all(|&number| number >= 0));
        if !size.contains(&0) {
            let span = [0, 1].map(|axis| (size[axis] - 1) * stride[axis]);
            self.locate(&[first]);
            self.locate(&[first + span[0] + span[1]]);
            for (axis, other) in [(0, 1), (1, 0)] {
                let finer = if stride[other] <= stride[axis] { span[other] } else { 0 };
                assert!(size[axis] == 1 || stride[axis] > finer);
            }
        }
        self.axes = size.map(|size| Axis::new(0..size)).to_vec();
        self.through(move |place| vec![first + place[0] * stride[0] + place[1] * stride[1]])
    }
}
