#![forbid(unsafe_code)]

use ferry::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Particle {
    kind: i8,
    position: [f64; 2],
    velocity: Float4,
}

fn turn(velocity: &Unordered<Float4>, w: f32) {
    velocity.update(|old| Float4 { x: old.w, y: 1.0, z: 2.0, w });
}

#[kernel]
pub fn scatter_fields(
    #[len(n)] to: &[Unordered<Particle>],
    #[len(n)] order: &[i32],
    error: &Unordered<i32>,
    n: i32,
) {
    for i in thread::grid_stride(n).map(|i| i.get()) {
        let particle = &to[(7 * i + 3) % to.len()];
        member!(particle, kind).set(i as i8);
        member!(particle, position)[i % 2].update(|x| x + 0.1 * f64::from(order[i]));
        turn(member!(particle, velocity), i as f32);
        if order[i] > 900 {
            error.set(1);
        }
    }
}

#[kernel]
pub fn copy_within(
    #[len(rest)] to: &[Unordered<f32>],
    #[len(rest)] from: &[Unordered<f32>],
    n: i32,
) {
    assert!(from.len() > to.len());
    let (to, from) = (Unordered::cast::<Float4>(to), Unordered::cast::<Float4>(from));
    for i in thread::grid_stride(n / 4) {
        to[i].set(from[i].get());
    }
}

/// The sum twice: word for word, and by a tile.
#[kernel]
pub fn halving_sum(
    #[len(rest)]
    #[view(partial.owned(0, [Owner::BlockX.step(2)]))]
    partial: &mut [f64],
    #[len(n)] x: &[f64],
    n: i32,
) {
    let (sums, mut tile) = (shared!([f64; 64]), Tile::<f64, 64>::new());
    let t = block::thread().rank() as usize;
    let own = x.get(thread::index_1d().get()).map_or(0.0, |x| x / 3.0);
    sums[t].set(own);
    for half in [32, 16, 8, 4, 2, 1] {
        block::barrier();
        if t < half {
            sums[t].update(|sum| sum + sums[t + half].get());
        }
    }
    tile[block::thread()] = own;
    let total = tile.reduce(|a, b| a + b);
    if t == 0 {
        partial[2 * block::index()[0]] = sums[0].get();
        partial[2 * block::index()[0] + 1] = total;
    }
}

#[kernel]
pub fn reverse_blocks(#[len(n)] x: &mut [f64], #[len(2)] counts: &[Unordered<i32>], n: i32) {
    let (i, threads) = (thread::index_1d(), block::size()[0]);
    let (values, ranks) = block::dynamic_shared::<f64>().split_at(threads as usize);
    let ranks = Unordered::cast::<i32>(ranks);
    let t = block::thread().rank() as usize;
    let size = threads.min(n - block::index()[0] * threads) as usize;
    if t >= size {
        return;
    }
    values[t].set(x[i]);
    ranks[t].set(t as i32);
    block::barrier();
    x[i] = values[size - 1 - t].get() + f64::from(ranks[(t + 1) % size].get());
    counts[0].atomic().fetch_add(block::barrier_count(values[t].get() < 500.0));
    Unordered::cast::<u32>(counts)[1].atomic().fetch_inc(6);
}

#[kernel]
pub fn some_lanes(
    #[len(4, 64)]
    #[view(out.owned_by([Owner::Any, Owner::ThreadX]))]
    out: &mut [i32],
    #[len(64)] x: &[i32],
) {
    let (part, t) = (warp::partition(8), block::thread().rank());
    let x = reinterpret::<[i32; 2]>(x)[t as usize / 2][t as usize % 2];
    out[[0, t]] = part.shuffle_down(x, 3) + warp::ALL.width(16).shuffle_up(x, 2);
    let small = warp::group(warp::ALL.ballot(x < 500));
    if x < 500 {
        out[[1, t]] = small.shuffle(x, small.mask().trailing_zeros());
        out[[2, t]] = small.match_any(x % 3) as i32 ^ i32::from(small.all(x < 490));
    }
    out[[3, t]] = warp::ALL.shuffle_xor(x, 5) + i32::from(part.any(x < 100));
}

#[kernel]
pub fn along_y(
    #[len(n)]
    #[view(y.owned_by([Owner::AlongY]))]
    y: &mut [f64],
    n: i32,
) {
    let step = grid::size()[0] as usize * block::size()[1] as usize;
    for i in (thread::along_y()..n.into()).step_by(step) {
        y[i] *= 3.0;
    }
}

#[kernel]
pub fn row_a_block(
    #[len(nx, ny)]
    #[view(u.owned_by([Owner::ThreadX, Owner::BlockX]))]
    u: &mut [i32],
    nx: i32,
    ny: i32,
) {
    let row = block::index()[0];
    for i in (block::thread().get()[0]..nx).step_by(block::size()[0] as usize) {
        u[[i, row]] += i - row;
    }
}

#[kernel]
pub fn unfolded(
    #[len(rest)]
    #[view(u.owned(1 + 2 * pitch, [Owner::X.step(1), Owner::X.step(pitch).weight(width)]))]
    u: &mut [i32],
    #[len(rest)]
    #[view(v.owned(0, [Owner::X.step(1), Owner::Any.step(width * height)]))]
    v: &mut [i32],
    width: i32,
    height: i32,
    pitch: i32,
) {
    let id = thread::index_1d().get() as i32;
    if id < width * height {
        u[1 + id % width + (2 + id / width) * pitch] += id;
        for k in 0..3 {
            v[k * width * height + id] -= k;
        }
    }
}

#[kernel]
pub fn claims(
    #[len(200)]
    #[view(exact.owned(first, [Owner::X.step(fine), Owner::Y.step(coarse)]))]
    exact: &mut [i32],
    #[len(200)]
    #[view(weighted.owned(first, [Owner::X.step(fine), Owner::X.step(coarse).weight(weight)]))]
    weighted: &mut [i32],
    #[len(200)]
    #[view(cyclic.owned(first, [Owner::ThreadY.step(fine).cyclic(), Owner::BlockX.step(coarse)]))]
    cyclic: &mut [i32],
    first: i32,
    fine: i32,
    coarse: i32,
    weight: i32,
) {
    let [x, y] = thread::index_2d().get();
    for element in -1..=200 {
        let own = [exact.get_mut(element), weighted.get_mut(element), cyclic.get_mut(element)];
        for own in own.into_iter().flatten() {
            *own += 1 + x + 100 * y;
        }
    }
}
