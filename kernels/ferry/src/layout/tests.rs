//! Seeded tests of what soundness rests on: however a layout is reshaped, its places are different
//! elements of its buffer, and a part that is written shares none with another part or its halo.
extern crate std;

use super::{Axes, Layout};
use crate::layout::Owns;
use crate::thread::Index1d;
use crate::Field;
use std::collections::{BTreeMap, BTreeSet};
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::vec::Vec;

struct Random(u64);

impl Random {
    fn between(&mut self, low: i32, high: i32) -> i32 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        low + (self.0 >> 33) as i32 % (high - low + 1)
    }

    /// Mostly in the range, and now and then at the edge of an `i32`.
    fn argument(&mut self, low: i32, high: i32) -> i32 {
        match self.between(0, 39) {
            0 => i32::MAX - self.between(0, 3),
            1 => i32::MIN + self.between(0, 3),
            _ => self.between(low, high),
        }
    }

    fn arguments<const N: usize>(&mut self, low: i32, high: i32) -> [i32; N] {
        core::array::from_fn(|_| self.argument(low, high))
    }
}

/// `None` if it panics, as a refused reshaping does.
fn attempt<T>(action: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(action)).ok()
}

/// The offset of each place in the box, or in the box and its halo.
fn offsets<const N: usize>(axes: &Axes<N>, with_halo: bool) -> BTreeMap<[i64; N], isize> {
    if axes.size().contains(&0) {
        return BTreeMap::new();
    }
    let mut places = Vec::from([([0; N], axes.origin)]);
    for (d, axis) in axes.axes.iter().enumerate() {
        let halo = if with_halo { i64::from(axis.halo) } else { 0 };
        let along = |(mut place, offset): ([i64; N], isize)| {
            (i64::from(axis.start) - halo..i64::from(axis.end) + halo).map(move |coordinate| {
                place[d] = coordinate;
                (place, offset.wrapping_add(coordinate as isize * axis.stride as isize))
            })
        };
        places = places.into_iter().flat_map(along).collect();
    }
    places.into_iter().collect()
}

fn assert_apart<const N: usize>(parts: &[Axes<N>], length: isize) {
    let mut taken = BTreeSet::new();
    for offset in parts.iter().flat_map(|part| offsets(part, true).into_values()) {
        assert!((0..length).contains(&offset), "{offset} is outside the buffer");
        assert!(taken.insert(offset), "{offset} is reached twice");
    }
}

fn reshape(random: &mut Random, layout: Layout<3>) -> Vec<Layout<3>> {
    match random.between(0, 4) {
        0 => [layout.interior(random.arguments(0, 1))].into(),
        1 => [layout.shift(random.arguments(-3, 3))].into(),
        2 => [layout.window(random.arguments(0, 2), random.arguments(1, 4))].into(),
        3 => [layout.permute(random.arguments(0, 2).map(|axis| axis as usize))].into(),
        _ => {
            let (low, high) =
                layout.split_at(random.between(0, 3) as usize, random.argument(-1, 6));
            [low, high].into()
        }
    }
}

#[test]
fn reshaped_parts_stay_apart_and_inside_the_buffer() {
    let (mut random, mut reshaped) = (Random(1), 0);
    for _ in 0..300 {
        let size = [(); 3].map(|()| random.between(3, 6));
        let mut parts = Vec::from([Axes::dense(size)]);
        for _ in 0..12 {
            let at = random.between(0, parts.len() as i32 - 1) as usize;
            if let Some(pieces) = attempt(|| reshape(&mut random, Layout(parts[at]))) {
                reshaped += pieces.iter().filter(|piece| !piece.size().contains(&0)).count();
                parts.splice(at..=at, pieces.into_iter().map(|piece| piece.0));
                assert_apart(&parts, size.iter().product::<i32>() as isize);
            }
        }
    }
    assert!(reshaped > 1000, "only {reshaped} reshapings left anything");
}

#[test]
fn a_strided_view_is_refused_or_reaches_different_elements() {
    let (mut random, mut accepted) = (Random(2), 0);
    for _ in 0..4000 {
        let (first, size) = (random.argument(-1, 9), random.arguments::<3>(0, 3));
        let stride = random.arguments(0, 20);
        if let Some(view) = attempt(|| Layout(Axes::dense([60])).strided(first, size, stride)) {
            assert_apart(&[view.0], 60);
            for (place, offset) in offsets(&view.0, false) {
                let steps = (0..3).map(|d| place[d] * i64::from(stride[d]));
                assert_eq!(offset as i64, i64::from(first) + steps.sum::<i64>());
            }
            accepted += usize::from(!size.contains(&0));
        }
    }
    assert!(accepted > 300, "only {accepted} views were accepted");
}

#[test]
fn a_flat_view_gives_out_each_element_once_with_x_fastest() {
    let mut random = Random(3);
    for _ in 0..200 {
        let size = [(); 3].map(|()| random.between(0, 6));
        let axes = Axes::dense(size).interior([1, 0, 1]).shift([2, -1, 0]);
        let flat = Layout(axes).flat();
        let indices = (0..300).map(Index1d::forged).filter(|&index| flat.has(index));
        let mut expected: Vec<_> = offsets(&axes, false).into_values().collect();
        expected.sort();
        assert_eq!(indices.map(|index| flat.locate(index)).collect::<Vec<_>>(), expected);
    }
}

#[test]
fn a_field_reads_its_box_and_halo_and_nothing_else() {
    let values: Vec<i32> = (0..35).collect();
    let field = Field::new(&values, [7, 5]).interior([2, 1]);
    for (x, y) in (-2..9).flat_map(|x| (-2..7).map(move |y| (x, y))) {
        let inside = (2..5).contains(&x) && (1..4).contains(&y);
        assert_eq!(attempt(|| field[[x, y]]), inside.then_some(7 * y + x));
        assert_eq!(field.get([x, y]).copied(), inside.then_some(7 * y + x));
        let near = (0..5).contains(&x) && (0..3).contains(&y);
        let read = attempt(|| field.around([2, 1])[[x - 2, y - 1]]);
        assert_eq!(read, near.then_some(7 * y + x));
    }
    assert_eq!(field.get([(1u64 << 32) + 2, 1]), None);
    assert_eq!(field.get([u64::MAX, 1]), None);
    assert!(attempt(|| Field::new(&values, [6, 6])).is_none());
    assert!(attempt(|| Field::new(&values, [-5, -7])).is_none());
}

#[test]
fn an_index_compares_with_integers_by_value() {
    let index = Index1d::forged(5);
    assert_eq!([index > -1, index >= -1, index != -5, index == 5u8, index <= 5], [true; 5]);
    assert!(index < 6 && index < u64::MAX && Index1d::forged(0) > i64::MIN);
}
