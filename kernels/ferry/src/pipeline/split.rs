//! A pipeline in which some threads fill the stages, and the others read them.

use crate::{block, device, ptx, Integer};
use core::cell::Cell;

/// The bytes of an `mbarrier`.
const BARRIER: usize = 8;

/// The result of [`split`]. It has a barrier for each stage's being full, and then one for each
/// stage's being free.
pub struct Split<const STAGES: usize> {
    barriers: *mut u8,
    /// The next stage to fill and the next to read, counted through two rounds.
    head: Cell<usize>,
    tail: Cell<usize>,
}

/// `cuda::make_pipeline` with a count of `producers`. The block's other threads are the consumers.
/// Panics unless there are some of each. All threads must call this together, outside any loop.
///
/// The stages themselves are [`Unordered`](crate::Unordered) shared memory. As in CUDA, a thread
/// that leaves out its turn keeps the others waiting.
///
/// ```
/// # use ferry::prelude::*;
/// #[kernel(block = 64)]
/// pub fn sums(#[len(64)] out: &mut [f32], #[len(256)] values: &[f32]) {
///     let (staged, t) = (shared!([f32; 64]), block::thread().rank() as usize);
///     let (pipe, mut sum) = (pipeline::split::<2>(32), 0.0);
///     for step in 0..8 {
///         if t < 32 {
///             pipe.producer_acquire();
///             pipeline::copy_at::<1, _>(staged, step % 2 * 32 + t, values, step * 32 + t);
///             pipe.producer_commit();
///         } else {
///             pipe.consumer_wait();
///             sum += staged[step % 2 * 32 + t - 32].get();
///             pipe.consumer_release();
///         }
///     }
///     out[thread::index_1d()] = sum;
/// }
/// ```
#[inline(always)]
pub fn split<const STAGES: usize>(producers: impl Integer) -> Split<STAGES> {
    const { assert!(0 < STAGES && STAGES < 256, "a pipeline has from 1 to 255 stages") };
    let barriers = device::tile(const { 2 * STAGES * BARRIER }, BARRIER);
    device::require_whole_block();
    let pipe = Split { barriers, head: Cell::new(0), tail: Cell::new(0) };
    let (producers, threads) = (producers.wide(), i64::from(block::threads()));
    assert!(0 < producers && producers < threads, "a pipeline needs producers and consumers");
    if block::leader().is_some() {
        for index in 0..2 * STAGES {
            let count = if index < STAGES { producers } else { threads - producers };
            // SAFETY: the barrier is new, and no thread uses it before the block has met.
            unsafe {
                ptx!("mbarrier.init.shared.b64 [{}], {};",
                     in(reg32) pipe.barrier(index), in(reg32) count as u32);
            }
        }
    }
    let leader_came = block::barrier_any(block::leader().is_some());
    // SAFETY: a leader that did not come has panicked, so the launch has no results.
    unsafe { device::exit_unless(leader_came.into()) };
    pipe
}

impl<const STAGES: usize> Split<STAGES> {
    /// Waits until all consumers have released the next stage to be filled.
    #[inline(always)]
    pub fn producer_acquire(&self) {
        let head = self.head.get();
        self.wait(STAGES + head % STAGES, head < STAGES);
    }

    /// Hands over that stage, with this thread's stores and the copies that it has started.
    #[inline(always)]
    pub fn producer_commit(&self) {
        let stage = Self::pass(&self.head);
        // SAFETY: `split` has set the barrier up.
        unsafe { ptx!("cp.async.mbarrier.arrive.shared.b64 [{}];", in(reg32) self.barrier(stage)) };
        self.arrive(stage);
    }

    /// Waits until all producers have committed the next stage to be read, and its copies are there.
    #[inline(always)]
    pub fn consumer_wait(&self) {
        let tail = self.tail.get();
        self.wait(tail % STAGES, tail >= STAGES);
    }

    /// Gives that stage back to the producers.
    #[inline(always)]
    pub fn consumer_release(&self) {
        self.arrive(STAGES + Self::pass(&self.tail));
    }

    /// Gives the stage of `next`, and moves that on.
    #[inline(always)]
    fn pass(next: &Cell<usize>) -> usize {
        let now = next.get();
        next.set(if now + 1 == 2 * STAGES { 0 } else { now + 1 });
        now % STAGES
    }

    #[inline(always)]
    fn barrier(&self, index: usize) -> u32 {
        device::shared_address(self.barriers) + (index * BARRIER) as u32
    }

    #[inline(always)]
    fn arrive(&self, index: usize) {
        // SAFETY: `split` has set the barrier up.
        unsafe { ptx!("mbarrier.arrive.shared.b64 _, [{}];", in(reg32) self.barrier(index)) }
    }

    /// Waits for the end of the last phase that is `odd`, or even. A new barrier is in phase 0.
    #[inline(always)]
    fn wait(&self, index: usize, odd: bool) {
        const PATIENCE: u32 = 1 << 10;
        macro_rules! ask {
            ($how:literal) => {{
                let ended: u32;
                // SAFETY: `split` has set the barrier up.
                unsafe {
                    ptx!(concat!("{{ .reg .pred %ended; mbarrier.", $how,
                                 ".parity.shared.b64 %ended, [{1}], {2}; selp.u32 {0}, 1, 0, %ended; }}"),
                         out(reg32) ended, in(reg32) self.barrier(index), in(reg32) u32::from(odd));
                }
                ended != 0
            }};
        }
        let mut turns = 0u32;
        // The two differ only on the device.
        #[allow(clippy::if_same_then_else)]
        while !if device::architecture(80) >= 90 { ask!("try_wait") } else { ask!("test_wait") } {
            turns = turns.wrapping_add(1);
            if turns.is_multiple_of(PATIENCE) {
                // SAFETY: a thread that has panicked will never arrive, and the launch has no results.
                unsafe { device::exit_unless((device::has_panicked() == 0).into()) };
            }
        }
    }
}
