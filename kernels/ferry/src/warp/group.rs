//! Exchanges among some lanes of a warp, which need no proof that the lanes come together.

use super::{lane, SIZE};
use crate::types::Kind;
use crate::{ptx, raw, Integer, Scalar, Shuffled};

/// The lanes of a mask, as CUDA's `__shfl_sync` and its kin take them.
///
/// Each method waits until all of those lanes that have not returned make the same call, and panics
/// if this lane is not among them. A shuffle from a lane that takes no part gives some number.
#[derive(Clone, Copy, Debug)]
pub struct Group {
    mask: u32,
    width: u32,
}

/// The whole warp.
pub const ALL: Group = group(u32::MAX);

/// The lanes whose bits are set in `mask`.
#[inline(always)]
pub const fn group(mask: u32) -> Group {
    Group { mask, width: SIZE as u32 }
}

/// `__activemask`: the lanes that happen to be running with this one.
#[inline(always)]
pub fn active() -> Group {
    group(raw::active_mask())
}

/// `tiled_partition`: this lane's part, if the warp is cut into parts of `size` lanes.
#[inline(always)]
pub fn partition(size: impl Integer) -> Group {
    let width = ALL.width(size).width;
    Group { mask: u32::MAX >> (SIZE as u32 - width) << (lane() & -(width as i32)), width }
}

macro_rules! shuffles {
    ($($name:ident $raw:ident($operand:ident) $cuda:literal;)*) => {$(
        #[doc = concat!("`", $cuda, "`.")]
        #[inline(always)]
        pub fn $name<T: Shuffled>(self, value: T, $operand: impl Integer) -> T {
            // SAFETY: this lane is in the mask, the width is valid, and any bits are a `T`.
            unsafe { raw::$raw(self.members(), value, $operand.wide() as u32, self.width) }
        }
    )*};
}

/// What a warp can reduce in one instruction: `i32` or `u32`.
#[diagnostic::on_unimplemented(
    message = "no instruction reduces `{Self}`",
    note = "`reduce` takes any number, and a closure"
)]
pub trait Word: Scalar {}

impl Word for i32 {}
impl Word for u32 {}

macro_rules! reductions {
    ($($name:ident $operation:literal $signed:literal $unsigned:literal $what:literal;)*) => {$(
        #[doc = concat!($what, " of the values of all within the width. It needs `sm_80`.")]
        #[inline(always)]
        pub fn $name<T: Word>(self, value: T) -> T {
            let (value, lanes) = (value.to_word() as u32, self.members() & partition(self.width).mask);
            let result: u32;
            macro_rules! redux {
                ($type:literal) => {
                    ptx!(concat!("redux.sync.", $operation, ".", $type, " {}, {}, {};"),
                         out(reg32) result, in(reg32) value, in(reg32) lanes, options(nomem))
                };
            }
            // SAFETY: this lane is in the mask.
            unsafe {
                match T::KIND {
                    Kind::Signed => redux!($signed),
                    _ => redux!($unsigned),
                }
            }
            T::from_word(result.into())
        }
    )*};
}

impl Group {
    /// The same lanes, whose shuffles stay within parts of `width`. Panics unless that is a power
    /// of two up to 32.
    #[inline(always)]
    pub fn width(self, width: impl Integer) -> Group {
        let width = width.wide() as u64;
        assert!(width.is_power_of_two() && width <= 32, "a width is no power of two up to 32");
        Group { width: width as u32, ..self }
    }

    /// One bit for each lane.
    #[inline(always)]
    pub fn mask(self) -> u32 {
        self.mask
    }

    /// The width.
    #[inline(always)]
    pub fn size(self) -> i32 {
        self.width as i32
    }

    /// This lane's place within that width.
    #[inline(always)]
    pub fn rank(self) -> i32 {
        lane() & (self.size() - 1)
    }

    /// How many lanes of the mask come before this one.
    #[inline(always)]
    pub fn lanes_below(self) -> i32 {
        (self.mask & ((1 << lane()) - 1)).count_ones() as i32
    }

    /// The lane that has `rank` lanes of the mask before it, or 32 if there is none.
    #[inline(always)]
    pub fn nth_lane(self, rank: impl Integer) -> i32 {
        let skipped = 0..rank.wide().clamp(0, SIZE.into());
        skipped.fold(self.mask, |mask, _| mask & mask.wrapping_sub(1)).trailing_zeros() as i32
    }

    #[inline(always)]
    fn members(self) -> u32 {
        let is_member = self.mask == u32::MAX || self.mask >> lane() & 1 != 0;
        assert!(is_member, "a lane is not in the mask of its own warp operation");
        self.mask
    }

    shuffles! {
        shuffle shuffle_within(lane) "__shfl_sync";
        shuffle_up shuffle_up_within(distance) "__shfl_up_sync";
        shuffle_down shuffle_down_within(distance) "__shfl_down_sync";
        shuffle_xor shuffle_xor_within(bits) "__shfl_xor_sync";
    }

    /// `cooperative_groups::reduce`, in its order: gives each lane the combination of the values of
    /// all within the width.
    #[inline(always)]
    pub fn reduce<T: Shuffled>(self, mut value: T, combine: impl Fn(T, T) -> T) -> T {
        for bits in [16, 8, 4, 2, 1] {
            if bits < self.width {
                value = combine(value, self.shuffle_xor(value, bits));
            }
        }
        value
    }

    /// `cooperative_groups::reduce` of a `coalesced_group`, in its order. The mask may have any lanes.
    #[inline(always)]
    pub fn reduce_by_rank<T: Shuffled>(self, mut value: T, combine: impl Fn(T, T) -> T) -> T {
        let (all, rank) = (group(self.mask), self.lanes_below());
        if self.mask == u32::MAX {
            return all.reduce(value, combine);
        }
        for distance in [1, 2, 4, 8, 16] {
            if distance < self.mask.count_ones() as i32 {
                let other = all.shuffle(value, self.nth_lane(rank - distance));
                if distance <= rank {
                    value = combine(value, other);
                }
            }
        }
        all.shuffle(value, self.mask.ilog2())
    }

    reductions! {
        reduce_add "add" "s32" "u32" "`__reduce_add_sync`: the wrapping sum";
        reduce_min "min" "s32" "u32" "`__reduce_min_sync`: the least";
        reduce_max "max" "s32" "u32" "`__reduce_max_sync`: the greatest";
        reduce_and "and" "b32" "b32" "`__reduce_and_sync`: the bitwise and";
        reduce_or "or" "b32" "b32" "`__reduce_or_sync`: the bitwise or";
        reduce_xor "xor" "b32" "b32" "`__reduce_xor_sync`: the bitwise exclusive or";
    }

    /// `__syncwarp`: orders these lanes' accesses to [`Unordered`](crate::Unordered) memory.
    #[inline(always)]
    pub fn sync(self) {
        // SAFETY: this lane is in the mask.
        unsafe { raw::sync_warp(self.members()) }
    }

    /// `__ballot_sync`: the lanes in which `condition` holds.
    #[inline(always)]
    pub fn ballot(self, condition: bool) -> u32 {
        // SAFETY: this lane is in the mask.
        unsafe { raw::ballot(self.members(), condition) }
    }

    /// `__any_sync`.
    #[inline(always)]
    pub fn any(self, condition: bool) -> bool {
        self.ballot(condition) != 0
    }

    /// `__all_sync`.
    #[inline(always)]
    pub fn all(self, condition: bool) -> bool {
        !self.any(!condition)
    }

    /// `__match_any_sync`: the lanes whose `value` has the same bits as this one's.
    #[inline(always)]
    pub fn match_any<T: Scalar>(self, value: T) -> u32 {
        // SAFETY: this lane is in the mask.
        unsafe { raw::match_any(self.members(), value) }
    }
}
