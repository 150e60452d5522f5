//! The launch as a whole.

use crate::{block, device, ptx};

/// `gridDim`: the number of blocks along x, y and z.
#[inline(always)]
pub fn size() -> [i32; 3] {
    [device::grid_size_x() as i32, device::grid_size_y() as i32, device::grid_size_z() as i32]
}

/// The number of blocks in the launch.
#[inline(always)]
pub fn blocks() -> u64 {
    let [x, y, z] = size();
    x as u64 * y as u64 * z as u64
}

/// The number of threads in the launch.
#[inline(always)]
pub fn threads() -> u64 {
    blocks() * block::threads() as u64
}

/// This block's position among all, with x fastest.
#[inline(always)]
pub fn block_rank() -> u64 {
    let ([x, y, z], [width, height, _]) = (block::index(), size());
    (z as u64 * height as u64 + y as u64) * width as u64 + x as u64
}

/// This thread's position among all, block by block.
#[inline(always)]
pub fn thread_rank() -> u64 {
    block_rank() * block::threads() as u64 + block::thread().rank() as u64
}

/// `this_grid().sync()`: a [barrier](block::barrier) for every thread of the launch, all of which
/// must call it equally often. Panics unless the launch is a cooperative one.
#[inline(always)]
pub fn barrier() {
    meet(block::barrier);
}

/// Has each block's leader wait for the others, between two barriers of its block.
#[inline(always)]
pub(crate) fn meet(sync_block: impl Fn()) {
    // The driver gives a cooperative launch a counter. Between them the blocks add 2^31 to it, so
    // its top bit turns over when the last one arrives.
    const TURN: u32 = 1 << 31;
    sync_block();
    if block::leader().is_some() {
        let (high, low, before): (u32, u32, u32);
        // SAFETY: the counter is the second word of the workspace that these registers point to.
        unsafe {
            ptx!("mov.u32 {}, %envreg1;", out(reg32) high);
            ptx!("mov.u32 {}, %envreg2;", out(reg32) low);
            let workspace = u64::from(high) << 32 | u64::from(low);
            assert!(workspace != 0, "a barrier for the grid needs a cooperative launch");
            let ([x, y, z], [i, j, k]) = (size(), block::index());
            let share = if i | j | k == 0 { TURN - (x * y * z - 1) as u32 } else { 1 };
            ptx!("atom.release.gpu.add.u32 {}, [{}+4], {};",
                 out(reg32) before, in(reg64) workspace, in(reg32) share);
            let mut now = before;
            while (now ^ before) & TURN == 0 {
                ptx!("ld.acquire.gpu.u32 {}, [{}+4];", out(reg32) now, in(reg64) workspace);
            }
        }
    }
    sync_block();
}
