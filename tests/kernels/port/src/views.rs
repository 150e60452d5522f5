#![forbid(unsafe_code)]

use ferry::layout::ReadOnly;
use ferry::prelude::*;
use ferry::Around;

fn weigh(u: Around<f64, 2>) -> f64 {
    u[[-2, 0]] + 2.0 * u[[2, 0]] + 3.0 * u[[0, -1]] + 4.0 * u[[1, 1]]
}

#[kernel]
pub fn pitched(
    #[len(pitch / 8, ny)]
    #[view(out.window([0, 0], [nx, ny]).interior([2, 1]))]
    out: &mut [f64],
    #[len(pitch / 8, ny)]
    #[view(u.window([0, 0], [nx, ny]).interior([2, 1]))]
    u: &[f64],
    pitch: usize,
    nx: i32,
    ny: i32,
) {
    let cell = thread::index_2d();
    if out.contains(cell) {
        out[cell] = weigh(u.around(cell));
    }
}

#[kernel]
pub fn line_stencil(
    #[len(n)]
    #[view(out.interior([1]))]
    out: &mut [f32],
    #[len(n)]
    #[view(u.interior([1]))]
    u: &[f32],
    n: i32,
) {
    let i = thread::index_1d();
    if out.contains(i) {
        out[i] = u.around(i)[[1]] - u.around(i)[[-1]];
    }
}

#[kernel]
pub fn column_sums(
    #[len(nx, ny, nz)]
    #[view(u.components(2))]
    u: &mut [f64],
    nx: i32,
    ny: i32,
    nz: i32,
) {
    let column = thread::index_2d();
    if u.contains((column, 0)) {
        for k in 1..nz {
            u[(column, k)] += u[(column, k - 1)];
        }
    }
}

#[kernel]
pub fn interleaved(
    #[len(3, n)]
    #[view(xyz.components(0))]
    xyz: &mut [f32],
    #[len(n)] r: &[f32],
    n: i32,
) {
    let i = thread::index_1d();
    if i < n {
        (0..3).for_each(|c| xyz[(i, c)] = r[i] + c as f32);
    }
}

const fn stride(direction: i32, nx: i32, ny: i32) -> i32 {
    match direction {
        0 => 1,
        1 => nx,
        _ => nx * ny,
    }
}

#[kernel]
pub fn reconstruct(
    #[len(nx * ny * nz, 3)]
    #[view(left.components(1))]
    left: &mut [f64],
    #[len(nx * ny * nz, 3)]
    #[view(right.shift([-stride(direction, nx, ny), 0]).components(1))]
    right: &mut [f64],
    #[len(nx * ny * nz, 3)] q: &[f64],
    nx: i32,
    ny: i32,
    nz: i32,
    direction: i32,
) {
    let (cell, size, axis) = (thread::index_1d(), [nx, ny, nz], direction as usize);
    if !left.contains((cell, 0)) || !(1..size[axis] - 1).contains(&cell.unflatten(size)[axis]) {
        return;
    }
    let (id, step) = (cell.get() as i32, stride(direction, nx, ny));
    for c in 0..3 {
        let to = (c + direction) % 3;
        let slope = q[[id + step, c]] - q[[id - step, c]];
        left[(cell, to)] = q[[id, c]] + 0.25 * slope;
        right[(cell, to)] = q[[id, c]] - 0.25 * slope;
    }
}

#[kernel]
pub fn sub_box(
    #[len(nx, ny)]
    #[view(u.window([x0, y0], [width, height]).flat())]
    u: &mut [i32],
    nx: i32,
    ny: i32,
    x0: i32,
    y0: i32,
    width: i32,
    height: i32,
) {
    let id = thread::index_1d();
    if u.contains(id) {
        let [x, y] = u.coordinates(id);
        u[id] += 100 * y + x;
    }
}

#[kernel]
pub fn one_component(
    #[len(nx, ny, nz, 3)]
    #[view(q.at(3, component))]
    q: &mut [f32],
    nx: i32,
    ny: i32,
    nz: i32,
    component: i32,
) {
    if let Some(q) = q.get_mut(thread::index_3d()) {
        *q *= -1.0;
    }
}

#[kernel]
pub fn transposed(
    #[len(ny, nx)]
    #[view(out.permute([1, 0]))]
    out: &mut [f32],
    #[len(nx, ny)] input: &[f32],
    nx: i32,
    ny: i32,
) {
    let cell = thread::index_2d();
    if out.contains(cell) {
        out[cell] = input[cell];
    }
}

/// The ghost cells at both ends of `axis`, and what lies between.
const fn ghosts_of(
    u: Layout<2>,
    ghosts: i32,
    axis: usize,
) -> ((Layout<2>, Layout<2>), ReadOnly<2>) {
    let length = u.size()[axis];
    let (low, rest) = u.split_at(axis, ghosts);
    let (interior, high) = rest.split_at(axis, length - ghosts);
    ((low, high), interior.read_only())
}

#[kernel]
pub fn fill_ghosts(
    #[len(nx, ny)]
    #[view(ghosts_of(u, ghosts, axis as usize))]
    u: &mut [f64],
    nx: i32,
    ny: i32,
    ghosts: i32,
    axis: i32,
) {
    let ((mut low, mut high), interior) = u;
    let (cell, axis) = (thread::index_2d(), axis as usize);
    let reflected = |wall: i32| {
        let mut place = cell.get();
        place[axis] = 2 * wall - 1 - place[axis];
        -interior[place]
    };
    if low.contains(cell) {
        low[cell] = reflected(ghosts);
    } else if high.contains(cell) {
        high[cell] = reflected([nx, ny][axis] - ghosts);
    }
}

#[kernel]
pub fn even_rows(
    #[len(nx, 2, pairs)]
    #[view({
        let (even, odd) = u.split_at(1, 1);
        (even.at(1, 0), odd.at(1, 1).read_only())
    })]
    u: &mut [i32],
    nx: i32,
    pairs: i32,
) {
    let (mut even, odd) = u;
    let cell = thread::index_2d();
    if even.contains(cell) {
        let [i, j] = cell.get();
        even[cell] += odd[[(i + 1) % nx, j]];
    }
}

#[kernel]
pub fn every_third(
    #[len(rest)]
    #[view(u.strided(first, [count], [3]))]
    u: &mut [i32],
    first: i32,
    count: i32,
) {
    let i = thread::index_1d();
    if u.contains(i) {
        u[i] = -(i.get() as i32);
    }
}

#[test]
fn a_helper_runs_on_the_host() {
    let values: [f64; 15] = core::array::from_fn(|i| (i * i) as f64);
    let u = Field::new(&values, [5, 3]).interior([2, 1]);
    assert_eq!(weigh(u.around([2, 1])).sqrt(), 875f64.sqrt());
}
