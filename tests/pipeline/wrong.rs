//! Wrong ports of tiles.cu.
use ferry::prelude::*;

/// It waits for all but the one group that there is.
#[kernel(block = 64)]
pub fn pass_on(#[len(64)] out: &mut [i32], #[len(64)] values: &[i32], _waits: i32) {
    let (words, own) = (shared!([i32; 64]), block::thread().rank() as usize);
    pipeline::copy::<1, _>(&words[own..], &values[own..]);
    pipeline::commit();
    pipeline::wait::<1>();
    block::barrier();
    out[thread::index_1d()] = words[63 - own].get();
}

/// It leaves out the stores through the table.
#[kernel]
pub unsafe fn follow(_targets: *const *mut i32, own: *mut i32) {
    let t = block::thread().rank() as usize;
    // SAFETY: each thread has an element of its own.
    unsafe { *own.add(t) += t as i32 % 2 }
}

/// It has the wrong layer.
#[kernel]
pub fn sample(#[len(64)] out: &mut [f32], cube: Texture<f32>, layers: Texture<f32>) {
    let t = block::thread().rank();
    let x = ((t % 8) as f32 - 1.5) / 5.0;
    out[thread::index_1d()] = cube.sample_3d(x, (t / 8) as f32 * 0.2, -x)
        + 1000.0 * layers.sample_2d_layer(x, 0.5, t % 2);
}

/// One of its producers panics, and so never hands over the stage.
#[kernel]
pub unsafe fn mirrored(sums: *mut i32, _values: *const i16, n: i32) {
    let (pipe, t) = (pipeline::split::<1>(32), block::thread().rank());
    if t < 32 {
        assert!(n < 0 || t != 7, "a producer fails");
        pipe.producer_commit();
    } else {
        pipe.consumer_wait();
        // SAFETY: each thread has an element of its own.
        unsafe { *sums.add(t as usize) = 1 }
    }
}
