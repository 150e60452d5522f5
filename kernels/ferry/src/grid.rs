//! The launch as a whole.

use crate::layout::Whole;
use crate::sealed::Sealed;
use crate::{block, cluster, device, ptx, raw, ViewMut};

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

/// The number of [clusters](cluster) in the launch. Needs `sm_90`, as does the next function.
#[inline(always)]
pub fn clusters() -> u64 {
    let [x, y, z] = cluster::count();
    x as u64 * y as u64 * z as u64
}

/// This cluster's position among all, with x fastest.
#[inline(always)]
pub fn cluster_rank() -> u64 {
    let ([x, y, z], [width, height, _]) = (cluster::index(), cluster::count());
    (z as u64 * height as u64 + y as u64) * width as u64 + x as u64
}

/// `this_grid().sync()`: a [barrier](block::barrier) for every thread of the launch, all of which
/// must call it equally often. Panics unless the launch is a cooperative one.
#[inline(always)]
pub fn barrier() {
    meet(block::barrier, block::barrier_any);
}

/// A [`barrier`] after which every thread can read a view that was being written, or that gives it
/// back to its writers. It also takes a pair or a triple of views. `ferry build` refuses a kernel
/// unless it can prove that all of the launch's threads get here together.
///
/// ```
/// # use ferry::prelude::*;
/// #[kernel]
/// pub fn square_and_reverse(#[len(n)] x: &mut [f32], n: i32) {
///     let i = thread::index_1d();
///     x[i] = x[i] * x[i];
///     let squares = grid::sync(x);
///     let mirrored = squares.all()[n as usize - 1 - i.get()];
///     let mut x = grid::sync(squares);
///     x[i] = mirrored;
/// }
/// ```
#[inline(always)]
pub fn sync<P: Phase>(views: P) -> P::Next {
    // SAFETY: the whole grid is here, and the views are not used before the barrier.
    unsafe {
        views.expose();
        raw::sync_grid();
        views.expose();
        views.advance()
    }
}

/// A view between two calls of [`sync`], which no thread writes.
///
/// ```compile_fail,E0505
/// # use ferry::prelude::*;
/// #[kernel]
/// pub fn stale(#[len(n)] x: &mut [f32], n: i32) {
///     let reading = grid::sync(x);
///     let all = reading.all();
///     let mut x = grid::sync(reading);
///     x[thread::index_1d()] = all[0]; // thread 0 may be writing that
/// }
/// ```
pub struct Reading<'a, T, M>(ViewMut<'a, T, M>);

impl<T, M: Whole> Reading<'_, T, M> {
    /// The elements of all threads.
    #[inline(always)]
    pub fn all(&self) -> M::All<'_, T> {
        // SAFETY: no thread writes until the next barrier, which this borrow cannot outlive.
        unsafe { self.0.mapping.all(self.0.buffer) }
    }
}

/// What [`sync`] takes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot pass a barrier of the grid",
    note = "it takes a `&mut` parameter by value, or what an earlier grid::sync gave"
)]
pub trait Phase: Sealed {
    /// The same, in the other phase.
    type Next;

    /// Tells the compiler that other threads may reach the elements here.
    #[doc(hidden)]
    fn expose(&self);

    /// # Safety
    ///
    /// The grid must have passed a barrier since `self` was last used.
    #[doc(hidden)]
    unsafe fn advance(self) -> Self::Next;
}

impl<T, M> Sealed for ViewMut<'_, T, M> {}
impl<T, M> Sealed for Reading<'_, T, M> {}

impl<'a, T, M: Whole> Phase for ViewMut<'a, T, M> {
    type Next = Reading<'a, T, M>;

    #[inline(always)]
    fn expose(&self) {
        // Threads that passed different views would disagree about their phases.
        device::require_whole_grid(self.buffer.wrapping_offset(self.mapping.start()).cast());
        device::touch(self.buffer.cast());
    }

    #[inline(always)]
    unsafe fn advance(self) -> Self::Next {
        Reading(self)
    }
}

impl<'a, T, M: Whole> Phase for Reading<'a, T, M> {
    type Next = ViewMut<'a, T, M>;

    #[inline(always)]
    fn expose(&self) {
        self.0.expose();
    }

    #[inline(always)]
    unsafe fn advance(self) -> Self::Next {
        self.0
    }
}

macro_rules! tuples {
    ($(($($view:ident $position:tt),*))*) => {$(
        impl<$($view: Phase),*> Phase for ($($view,)*) {
            type Next = ($($view::Next,)*);

            #[inline(always)]
            fn expose(&self) {
                $(self.$position.expose();)*
            }

            #[inline(always)]
            unsafe fn advance(self) -> Self::Next {
                // SAFETY: passed on.
                unsafe { ($(self.$position.advance(),)*) }
            }
        }
    )*};
}
tuples!((A 0, B 1)(A 0, B 1, C 2));

/// Has each block's leader wait for the others, between two barriers of its block. The second tells
/// whether its condition holds in any thread.
#[inline(always)]
pub(crate) fn meet(sync_block: impl Fn(), sync_any: impl Fn(bool) -> bool) {
    // The driver gives a cooperative launch a counter. Between them the blocks add 2^31 to it, so
    // its top bit turns over when the last one arrives.
    const TURN: u32 = 1 << 31;
    const PATIENCE: u32 = 1 << 10;
    device::grid_meeting();
    sync_block();
    // In a shadow a panic ends only its own thread, whose block may then never arrive.
    let mut abandoned = false;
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
            let (mut now, mut turns) = (before, 0u32);
            while (now ^ before) & TURN == 0 && !abandoned {
                ptx!("ld.acquire.gpu.u32 {}, [{}+4];", out(reg32) now, in(reg64) workspace);
                turns = turns.wrapping_add(1);
                abandoned = turns % PATIENCE == 0 && device::has_panicked() != 0;
            }
        }
    }
    // A block whose leader has panicked must not go on either.
    let leader_came = sync_any(block::leader().is_some() && !abandoned);
    // SAFETY: a panic has been reported, so the launch has no results.
    unsafe { device::exit_unless(leader_came.into()) };
}

/// `cudaGridDependencySynchronize`: waits until the kernels before this one have ended, and their
/// results can be read. Needs `sm_90`.
///
/// A port starts early, where the program allows that, only if it calls this before it touches
/// global memory. Any other port starts after those kernels have ended, so neither can race.
#[inline(always)]
pub fn wait_for_dependencies() {
    device::wait_for_dependencies();
}

/// `cudaTriggerProgrammaticLaunchCompletion`: once all blocks have called this or ended, the next
/// kernel may start, if the program allows that. It sees this one's results only after its own
/// [`wait_for_dependencies`]. Needs `sm_90`.
#[inline(always)]
pub fn launch_dependents() {
    // SAFETY: it touches no memory.
    unsafe { ptx!("griddepcontrol.launch_dependents;") }
}
