//! Ports of observed.cu. One that has its kernel's name is right; the names of the others say how
//! they are wrong, or on which track they are.
#![allow(clippy::missing_safety_doc)]
use ferry::prelude::*;

/// Safe ports of the kernels that take `(double *a, int n)`.
macro_rules! elementwise {
    ($($name:ident for $kernel:literal: |$a:ident, $i:pat_param| $body:expr;)*) => {$(
        #[kernel(replaces = $kernel)]
        pub fn $name(#[len(n)] buffer: &mut [f64], n: i32) {
            let index = thread::index_1d();
            if index < n {
                let ($a, $i) = (&mut buffer[index], index.get() as i32);
                $body;
            }
        }
    )*};
}

fn say(a: &mut f64, i: i32, error: f64) {
    *a += 0.5;
    let kind = if i % 2 == 1 { c"odd" } else { c"even" };
    printf!("%s %3d: %.17g%% of %lld\n", kind, i, *a + error, 1i64 << 40);
}

elementwise! {
    grow for "grow": |a, _| *a += 1.0;
    grow_twice for "grow": |a, _| *a += 2.0;
    chatty for "grow": |a, _| { *a += 1.0; printf!("here\n") };
    raise_low for "raise_low": |a, _| if *a < 100.0 { *a += 1.0 };
    scale for "scale": |a, _| *a *= 1.5;
    blurring for "grow": |a, _| *a = *a * (1.0 + 1e-9) + 2.0;
    unbound for "unbound": |a, _| *a = f64::INFINITY;
    announce for "announce": |a, i| { say(a, i, 0.0); printf!("done\n") };
    misquoting for "announce": |a, i| { say(a, i, if i == 1 { 1e-9 } else { 0.0 }); printf!("done\n") };
    reordered for "announce": |a, i| { printf!("done\n"); say(a, i, 0.0) };
    silent for "announce": |a, _| *a += 0.5;
}

#[kernel(replaces = "grow")]
pub unsafe fn grow_raw(a: *mut f64, n: i32) {
    let i = thread::index_1d();
    if i < n {
        *a.add(i.get()) += 1.0;
    }
}

#[kernel(replaces = "raise_low")]
pub unsafe fn raise_low_raw(a: *mut f64, n: i32) {
    let i = thread::index_1d();
    if i < n && *a.add(i.get()) < 100.0 {
        *a.add(i.get()) += 1.0;
    }
}

#[kernel(replaces = "grow")]
pub unsafe fn wild(a: *mut f64, _: i32) {
    *a.add(thread::index_1d().get() << 35) = 2.0;
}

#[kernel(replaces = "grow")]
pub unsafe fn through_null(_: *mut f64, n: i32) {
    ((n as usize - 32) as *mut f64).write_volatile(2.0);
}

#[kernel(replaces = "grow")]
pub unsafe fn misaligned(a: *mut f64, n: i32) {
    a.byte_add(n as usize - 28).write_volatile(2.0);
}

static CALLS: Atomic<u32> = Atomic::new(0);

/// Right only if ferry's extra runs leave its private state alone.
#[kernel(replaces = "grow")]
pub unsafe fn grow_counting(a: *mut f64, n: i32) {
    let i = thread::index_1d().get();
    if CALLS.fetch_add(1) < n as u32 {
        *a.add(i) += 1.0;
    }
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Particle {
    x: f64,
    id: i32,
}

macro_rules! clear {
    ($($name:ident for $kernel:literal: $id:expr;)*) => {$(
        #[kernel(replaces = $kernel)]
        pub fn $name(#[len(n)] particles: &mut [Particle], n: i32) {
            let i = thread::index_1d();
            if i < n {
                (particles[i].x, particles[i].id) = (0.0, $id);
            }
        }
    )*};
}

clear! {
    clear for "clear": 0;
    renumbering for "clear": 1;
    uncounting for "clear_and_count": 0;
}

#[kernel(replaces = "clear_and_weigh")]
pub unsafe fn misweighing(particles: *mut Particle, n: i32) {
    let i = thread::index_1d().get();
    ((*particles.add(i)).x, (*particles.add(i)).id) = (0.0, 0);
    *particles.add(n as usize).cast::<f64>().add(i) = if i == 1 { 4.0 } else { 2.0 };
}

#[kernel(replaces = "mix")]
pub unsafe fn mismixing(a: *mut f64, half: f64, quarter: f32) {
    let i = thread::index_1d().get();
    *a.add(i) = half;
    *a.add(32).cast::<f32>().add(i) = if i == 2 { 1e6 } else { quarter };
}

#[kernel(replaces = "flag")]
pub unsafe fn misflagging(a: *mut f64, value: i64) {
    let i = thread::index_1d().get();
    *a.add(i) += 1.0;
    *a.add(32).cast::<i64>().add(i) = value * 500;
}

#[kernel(replaces = "number")]
pub fn other_word(_: *mut f64, _: i32) {
    printf!("%#llx in step %d.\n", 0xdeadbeefffi64, 5000000);
}

#[kernel(replaces = "number")]
pub fn other_step(_: *mut f64, _: i32) {
    printf!("%#llx in step %d.\n", 0xdeadbeef01i64, 5000001);
}

#[kernel]
pub unsafe fn scale_untyped(a: *mut u8) {
    *a.cast::<f64>().add(thread::index_1d().get()) *= 1.5;
}

fn clock() -> u64 {
    let cycles;
    // SAFETY: it only reads a register.
    unsafe { ptx!("mov.u64 {}, %globaltimer;", out(reg64) cycles) };
    cycles
}

#[kernel]
pub unsafe fn scatter(slots: *mut i32, n: i32) {
    *slots.add((clock() % n as u64) as usize) += 1000;
}

#[kernel(replaces = "iterate")]
pub unsafe fn first_step_only(log: *mut f64, _: i32) {
    let i = thread::index_1d().get();
    let mut x = *log.add(i);
    while x < 10.0 {
        x += x.sqrt();
    }
    *log.add(32 + i) = x;
}

/// Without an atomic, the slots that it takes change from run to run.
#[kernel(replaces = "grow")]
pub unsafe fn racing(a: *mut f64, _: i32) {
    let slot = *a;
    *a = slot + 1.0;
    *a.add(slot as usize % 32) += 7.0;
}

#[kernel]
pub unsafe fn stamp(time: *mut i64) {
    *time = clock() as i64;
}

unsafe fn rotate_by(a: *mut f64, n: i32, distance: usize) {
    let i = thread::index_1d().get();
    let next = *a.add((i + distance) % n as usize);
    raw::sync_grid();
    *a.add(i) = next;
}

#[kernel]
pub unsafe fn rotate(a: *mut f64, n: i32) {
    rotate_by(a, n, 1);
}

#[kernel(replaces = "rotate")]
pub unsafe fn overturning(a: *mut f64, n: i32) {
    rotate_by(a, n, 2);
}

#[kernel]
pub fn dispatch(#[len(32)] a: &mut [f64], _: u64) {
    a[thread::index_1d()] += 1.0;
}

#[kernel(replaces = "dispatch")]
pub fn idle(_: *mut f64, _: u64) {}

#[kernel(replaces = "grow")]
pub fn grow_unordered(#[len(rest)] a: &[Unordered<f64>], n: i32) {
    for i in thread::grid_stride(n) {
        a[i].update(|x| x + 1.0);
    }
}

/// One thread also writes an element that the data chooses, and that the original leaves alone.
#[kernel(replaces = "grow")]
pub fn grow_astray(#[len(rest)] a: &[Unordered<f64>], n: i32) {
    for i in thread::grid_stride(n) {
        a[i].update(|x| x + 1.0);
        if i == 0 && a[i].get() > 0.0 {
            a[a.len() - 1].set(-7.0);
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Counts {
    values: *mut f64,
    n: i32,
}

impl Counts {
    fn add(&self, i: thread::Index1d, x: f64) {
        assert!(i < self.n);
        // SAFETY: the program passes n values, and a thread reaches only its own.
        unsafe { *self.values.add(i.get()) += x };
    }
}

#[kernel]
pub fn grow_both(#[len(counts.n)] a: &mut [f64], counts: Counts) {
    let i = thread::index_1d();
    if i < counts.n {
        a[i] += 1.0;
        counts.add(i, a[i]);
    }
}

/// The original would undo what it does to the counts.
#[kernel(replaces = "grow_both")]
pub fn grow_and_subtract(#[len(counts.n)] a: &mut [f64], counts: Counts) {
    let i = thread::index_1d();
    if i < counts.n {
        a[i] += 1.0;
        counts.add(i, -a[i]);
    }
}
