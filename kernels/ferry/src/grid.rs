//! The launch as a whole.

use crate::device;

/// `gridDim`: the number of blocks along x, y and z.
#[inline(always)]
pub fn size() -> [i32; 3] {
    [device::grid_size_x() as i32, device::grid_size_y() as i32, device::grid_size_z() as i32]
}
