//! ferry's device API as its manual describes it, for the host. It shares no code with the `ferry`
//! crate, so that a fault in that crate shows as a difference.

pub use super::host::Arguments;
pub use super::layout::{Key, Layout};
pub use crate::unroll;

use std::cell::Cell;
use std::ops::{BitAnd, BitOr, BitXor, Index, IndexMut};

#[macro_export]
macro_rules! unroll {
    ($count:expr) => {};
}

pub mod thread {
    use crate::execute::host::PLACE;

    #[derive(Clone, Copy)]
    pub struct Own<T>(T);

    impl<T> Own<T> {
        pub fn get(self) -> T {
            self.0
        }
    }

    pub fn index_1d() -> Own<usize> {
        Own(PLACE.get().thread[0])
    }

    pub fn index_2d() -> Own<[i32; 2]> {
        Own(PLACE.get().thread.map(|coordinate| coordinate as i32))
    }

    pub fn grid_stride(end: i32) -> std::vec::IntoIter<Own<usize>> {
        let indices = (index_1d().0..end as usize).step_by(PLACE.get().width);
        indices.map(Own).collect::<Vec<_>>().into_iter()
    }
}

pub mod raw {
    /// # Safety
    ///
    /// As for `ptr::read`.
    pub unsafe fn load_read_only<T>(from: *const T) -> T {
        from.read()
    }
}

/// Stands for `Field`, `Around`, `ViewMut` and `InPlace`.
pub struct View<T> {
    pub(super) buffer: *mut T,
    pub(super) layout: Layout,
}

impl<T: Copy> View<T> {
    fn reshaped(&self, reshape: impl FnOnce(Layout) -> Layout) -> Self {
        View { buffer: self.buffer, layout: reshape(self.layout.clone()) }
    }

    pub fn contains(&self, key: impl Key) -> bool {
        self.layout.offset(&key.coordinates()).is_some()
    }

    pub fn get(&self, key: impl Key) -> Option<&T> {
        self.contains(key).then(|| &self[key])
    }

    pub fn get_mut(&mut self, key: impl Key) -> Option<&mut T> {
        self.contains(key).then(|| &mut self[key])
    }

    #[track_caller]
    pub fn read(&self, key: impl Key) -> T {
        self[key]
    }

    #[track_caller]
    pub fn write(&mut self, key: impl Key, value: T) {
        self[key] = value;
    }

    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.buffer
    }

    pub fn around(&self, key: impl Key) -> Self {
        self.reshaped(|layout| layout.around(key.coordinates()))
    }

    pub fn window<const N: usize>(&self, corner: [i32; N], size: [i32; N]) -> Self {
        self.reshaped(|layout| layout.window(corner, size))
    }

    pub fn at(&self, axis: usize, coordinate: i32) -> Self {
        self.reshaped(|layout| layout.at(axis, coordinate))
    }
}

impl<T, K: Key> Index<K> for View<T> {
    type Output = T;

    #[track_caller]
    fn index(&self, key: K) -> &T {
        // SAFETY: a layout gives only offsets within its buffer.
        unsafe { &*self.buffer.add(self.layout.locate(&key.coordinates())) }
    }
}

impl<T, K: Key> IndexMut<K> for View<T> {
    #[track_caller]
    fn index_mut(&mut self, key: K) -> &mut T {
        // SAFETY: as above, and threads run one after another.
        unsafe { &mut *self.buffer.add(self.layout.locate(&key.coordinates())) }
    }
}

#[repr(transparent)]
pub struct Atomic<T>(Cell<T>);

macro_rules! atomics {
    ($type:ty: $($method:ident $operation:ident),*) => {
        impl Atomic<$type> {$(
            pub fn $method(&self, value: $type) {
                self.0.set(self.0.get().$operation(value));
            }
        )*}
    };
    ($($type:ty),*) => {$(
        atomics!($type: fetch_add wrapping_add, fetch_sub wrapping_sub, fetch_min min,
            fetch_max max, fetch_and bitand, fetch_or bitor, fetch_xor bitxor);
    )*};
}
atomics!(i32, u32, i64, u64);
