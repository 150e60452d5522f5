//! What [`wmma`] and [`mma`] share: the checks on a warp, and on the memory that it names.

/// A list of so many operands of a `ptx!`, in braces. The host does not read templates.
#[cfg(target_arch = "nvptx64")]
macro_rules! list {
    ($first:literal $($rest:literal)*) => {
        concat!("{{{}", $(list!(@ $rest),)* "}}")
    };
    (@ $ignored:literal) => {
        ", {}"
    };
}

pub mod mma;
pub mod wmma;

use crate::half::{BFloat16, Half};
use crate::{block, device, warp, Field};

/// What `device::space` gives.
const GLOBAL: u32 = 1;
const SHARED: u32 = 3;

/// Keeps other crates from adding to the tables of instructions.
#[doc(hidden)]
pub trait Listed {}
impl Listed for Half {}
impl Listed for BFloat16 {}
impl Listed for wmma::Tf32 {}
impl Listed for f32 {}
impl Listed for f64 {}
impl Listed for i8 {}
impl Listed for u8 {}
impl Listed for i32 {}

/// Has `ferry build` refuse the kernel if some of a warp's lanes could get here without the rest.
/// Panics if the block has a shape for which its proof does not hold.
#[inline(always)]
fn require_whole_warp() {
    let [x, y, _] = block::size();
    if device::warp_together() {
        let has_whole_rows = x % warp::SIZE == 0;
        assert!(
            has_whole_rows,
            "tensor operations need whole warps along x, or a declared `block`"
        );
        let threads = u64::from(device::grid_size_x()) * x as u64;
        assert!(threads <= 1 << 31, "these tensor operations allow 2^31 threads along x");
    } else {
        assert!(x * y % warp::SIZE == 0, "tensor operations need a block of whole warps");
    }
}

/// An address in the state space that it belongs to. Generic addresses would be slower.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum Place {
    Global(*const u8),
    Shared(u32),
}

impl Place {
    /// Panics if `first` is in the thread's own memory, or in a parameter.
    #[inline(always)]
    fn of<T>(first: *const T) -> Self {
        match device::space(first.cast()) {
            SHARED => Place::Shared(device::shared_address(first.cast())),
            GLOBAL => Place::Global(first.cast()),
            _ => panic!("a matrix is neither in a buffer nor in shared memory"),
        }
    }
}

/// The first element of a field's window, and the step from one of its rows to the next.
#[inline(always)]
fn window<T>(field: Field<'_, T, 2>, corner: [i32; 2], size: [i32; 2]) -> (*const T, i32) {
    let (buffer, axes) = field.window(corner, size).into_raw();
    assert!(axes.axes[0].stride == 1, "a matrix is not contiguous along x");
    (buffer.wrapping_offset(axes.origin), axes.axes[1].stride)
}
