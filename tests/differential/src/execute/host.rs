//! Runs the host's build of a kernel, one thread after another.

use super::inputs::Launch;
use super::model::{Layout, View};
use super::{Outcome, Panic};
use crate::generate::signature::Signature;
use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};

pub type Function = unsafe fn(&Arguments);

#[derive(Clone, Copy)]
pub struct Place {
    pub thread: [usize; 2],
    /// The number of threads along x.
    pub width: usize,
}

thread_local! {
    pub static PLACE: Cell<Place> = const { Cell::new(Place { thread: [0; 2], width: 0 }) };
    static PANIC: Cell<Option<Panic>> = const { Cell::new(None) };
}

/// What a kernel binds its parameters from, by their numbers in its signature.
pub struct Arguments<'a> {
    signature: &'a Signature,
    launch: &'a Launch,
    values: Vec<Vec<u8>>,
    addresses: Vec<u64>,
}

impl Arguments<'_> {
    /// # Safety
    ///
    /// `T` must be the value's type.
    pub unsafe fn value<T>(&self, at: usize) -> T {
        self.values[at].as_ptr().cast::<T>().read_unaligned()
    }

    /// # Safety
    ///
    /// `T` must be the type of the buffer's elements.
    pub unsafe fn slice<T>(&self, at: usize) -> Option<&[T]> {
        let (start, length) =
            (self.addresses[at] as *const T, self.launch.length(self.signature, at));
        (!start.is_null()).then(|| std::slice::from_raw_parts(start, length))
    }

    pub fn layout(&self, at: usize) -> Layout {
        let extents = self.signature.buffers[at].extents.iter();
        Layout::dense(extents.map(|extent| extent.1(self.launch.sizes) as i64).collect())
    }

    /// # Safety
    ///
    /// `T` must be the type of the buffer's elements, and the layout made from the buffer's own.
    pub unsafe fn view<T>(&self, at: usize, layout: Layout) -> View<T> {
        View { buffer: self.addresses[at] as *mut T, layout }
    }
}

fn note_panic(info: &panic::PanicHookInfo) {
    let message = info.payload_as_str().unwrap_or_default();
    let bounds = message.strip_prefix("index out of bounds: the len is ").and_then(|rest| {
        let (length, index) = rest.split_once(" but the index is ")?;
        Some((index.parse().ok()?, length.parse().ok()?))
    });
    let line = info.location().filter(|place| place.file() == "host.rs").map(|place| place.line());
    PANIC.set(Some(Panic { thread: PLACE.get().thread, line, bounds, message: message.into() }));
}

/// Runs all threads up to the first panic, or only the one thread given.
pub fn run(
    function: Function,
    signature: &Signature,
    launch: &Launch,
    only: Option<[usize; 2]>,
) -> Outcome {
    let mut memory: Vec<(Vec<u128>, usize)> = vec![];
    let addresses = launch.place(|bytes| {
        let mut aligned = vec![0u128; bytes.len().div_ceil(16)];
        let start = aligned.as_mut_ptr().cast::<u8>();
        // SAFETY: it has room for the bytes.
        unsafe { start.copy_from(bytes.as_ptr(), bytes.len()) };
        memory.push((aligned, bytes.len()));
        start as u64
    });
    let values =
        (0..launch.values.len()).map(|at| launch.value(signature, at, &addresses)).collect();
    let arguments = Arguments { signature, launch, values, addresses };
    let [width, height] = [0, 1].map(|axis| launch.grid[axis] * launch.block[axis]);
    let threads = (0..height).flat_map(|y| (0..width).map(move |x| [x, y]));
    panic::set_hook(Box::new(note_panic));
    let _ = panic::catch_unwind(AssertUnwindSafe(|| {
        for thread in threads.filter(|&thread| only.is_none_or(|only| only == thread)) {
            PLACE.set(Place { thread, width });
            // SAFETY: the function was generated from this signature.
            unsafe { function(&arguments) };
        }
    }));
    drop(panic::take_hook());
    let bytes = |(words, length): &(Vec<u128>, usize)| {
        words.iter().flat_map(|word| word.to_ne_bytes()).take(*length).collect()
    };
    PANIC.take().map_or_else(|| Ok(memory.iter().map(bytes).collect()), Err)
}
