//! host CASE...: launches the kernels of kernels.rs through their launchers, and checks what happens.
#![deny(warnings)]

use cudarc::driver::{CudaContext, CudaStream, DevicePtr, LaunchConfig};
use kernels::{types, Error, InPlace, Kernels};
use std::sync::Arc;

mod kernels {
    include!(concat!(env!("OUT_DIR"), "/launchers.rs"));
}

type Outcome = Result<(), Error>;

fn shape(grid_dim: (u32, u32, u32), threads: u32) -> LaunchConfig {
    LaunchConfig { grid_dim, block_dim: (threads, 1, 1), shared_mem_bytes: 0 }
}

#[track_caller]
fn refused(outcome: Outcome, words: &str) {
    let error = outcome.expect_err(words);
    assert!(matches!(error, Error::Refused { .. }) && error.to_string().contains(words), "{error}");
    println!("{error}");
}

fn grids(kernels: &Kernels, stream: &Arc<CudaStream>) -> Outcome {
    let values: Vec<f32> = (0..1000_u16).map(f32::from).collect();
    let a = stream.clone_htod(&values)?;
    let mut c = stream.alloc_zeros(1000)?;
    kernels.vector_add(stream, &a, &a.slice(1..1000), &mut c.slice_mut(2..999))?;
    let sums = (0..1000_u16).map(|i| if (2..999).contains(&i) { 2 * i - 3 } else { 0 });
    assert_eq!(stream.clone_dtoh(&c)?, sums.map(f32::from).collect::<Vec<_>>());

    let plate = types::Plate { raised: true, slope: [1.0, 40.0], nx: 40, ny: 25 };
    kernels.ramp(stream, &mut c, plate)?;
    assert!(stream.clone_dtoh(&c)?.iter().zip(values).all(|(&got, i)| got == 100.0 + i));

    let (none, mut nothing) = (stream.alloc_zeros(0)?, stream.alloc_zeros(0)?);
    kernels.vector_add(stream, &none, &none, &mut nothing)?;
    kernels.vector_add_on(stream, shape((2, 1, 1), 32), &none, &none, &mut nothing)?;
    kernels.synchronize(stream)
}

fn buffers(kernels: &Kernels, stream: &Arc<CudaStream>) -> Outcome {
    let table = stream.clone_htod(&[1.0, 2.0, 3.0, 4.0])?;
    let (mut out, mut seen) = (stream.alloc_zeros(2)?, stream.alloc_zeros::<u8>(3)?);
    kernels.look_up(stream, &mut out, &table.slice(0..3), None, None, [10.0, 0.5], 2)?;
    assert_eq!(stream.clone_dtoh(&out)?, [30.0, 30.0]);
    kernels.look_up(stream, &mut out, &table, Some(&table), Some(&mut seen), [10.0, 0.5], 2)?;
    assert_eq!(stream.clone_dtoh(&out)?, [40.5, 41.0]);
    assert_eq!(stream.clone_dtoh(&seen)?, [1, 1, 0]);

    let (from, mut to) = (stream.clone_htod(&[1.0, 2.0, 3.0])?, stream.alloc_zeros(3)?);
    kernels.scale(stream, &mut to, &from, 3_usize)?;
    kernels.scale(stream, &mut to, InPlace, 2)?;
    assert_eq!(stream.clone_dtoh(&to)?, [4.0, 8.0, 6.0]);

    let gas = types::Gas { cells: 2, ..Default::default() };
    let (gamma, floors) = (stream.clone_htod(&[1.5])?, stream.clone_htod(&[7.0, 100.0])?);
    kernels.pressure(stream, gas, &mut to, &from, &gamma, &floors)?;
    assert_eq!(stream.clone_dtoh(&to)?, [300.5, 301.0, 6.0]);
    Ok(())
}

fn names(kernels: &Kernels, stream: &Arc<CudaStream>) -> Outcome {
    let error = types::Error { r#type: 7, value: 1000_u16 };
    let pair = types::Float2 { x: 0.0, y: 200.0 };
    let given = stream.clone_htod(&[types::Kernels { _0: error, _1: pair }])?;
    let mut out = stream.alloc_zeros(1)?;
    kernels.r#match(stream, &given, &mut out, 30, 4, 0.5)?;
    assert_eq!(stream.clone_dtoh(&out)?, [types::Error_ { r#type: 7, value: 617.0 }]);

    let mut total = stream.alloc_zeros(1)?;
    kernels.load_on_(stream, shape((3, 2, 1), 10), &mut total)?;
    assert_eq!(stream.clone_dtoh(&total)?, [60]);
    let much_shared = LaunchConfig { shared_mem_bytes: 60_000, ..shape((1, 1, 1), 1) };
    kernels.load_on_on(stream, much_shared, &mut total)?;
    assert_eq!(stream.clone_dtoh(&total)?, [60_060]);
    Ok(())
}

fn halves(kernels: &Kernels, stream: &Arc<CudaStream>) -> Outcome {
    let [one, two, four] = [0x3c00, 0x4000, 0x4400].map(half::f16::from_bits);
    let pairs = stream.clone_htod(&[types::Half2 { x: four, y: one }])?;
    let mut out = stream.alloc_zeros::<half::bf16>(1)?;
    kernels.narrow(stream, &mut out, &pairs, two)?;
    assert_eq!(stream.clone_dtoh(&out)?, [half::bf16::from_bits(0x40c0)]); // 6
    Ok(())
}

fn raw(kernels: &Kernels, stream: &Arc<CudaStream>) -> Outcome {
    let mut to = stream.alloc_zeros::<i32>(3)?;
    let address = to.device_ptr(stream).0;
    let gas = types::Gas { cells: 2, ..Default::default() };
    // SAFETY: there is an element for each thread, and the gas's pointers are not followed.
    unsafe {
        kernels.poke_on(stream, shape((1, 1, 1), 2), address, 5)?;
        kernels.count_cells_on(stream, shape((1, 1, 1), 4), gas, &mut to)?;
    }
    assert_eq!(stream.clone_dtoh(&to)?, [13, 5, 0]);
    Ok(())
}

fn refusals(kernels: &Kernels, stream: &Arc<CudaStream>) -> Outcome {
    let (a, none) = (stream.clone_htod(&[1.0; 64])?, stream.alloc_zeros(0)?);
    let mut c = stream.alloc_zeros(64)?;
    let (weights, short) = ([1.0; 2], a.slice(0..63));
    let mut look_up = |extra, n| kernels.look_up(stream, &mut c, &a, extra, None, weights, n);
    refused(look_up(None, 65), "cannot launch look_up: out has 64 elements, and must have n = 65");
    refused(look_up(Some(&short), 32), "extra has 63 elements, and must have 2 * n = 64");
    refused(look_up(Some(&none), 1), "extra has 0 elements");
    refused(look_up(None, -1), "the length of out is negative");
    refused(
        kernels.look_up_on(stream, shape((2, 1, 1), 32), &mut c, &a, None, None, weights, 64),
        "blocks of 32 x 1 x 1 threads, and the kernel is written for 64 x 1 x 1",
    );
    refused(
        kernels.vector_add_on(stream, shape((1, 2, 1), 64), &a, &a, &mut c),
        "2 threads along y, which the kernel's index ignores",
    );
    let plate = types::Plate { raised: true, slope: [1.0; 2], nx: -8, ny: -8 };
    refused(kernels.ramp(stream, &mut c, plate), "is -8, and must be at least 0");
    let (mut total, mut wide) = (stream.alloc_zeros(1)?, stream.alloc_zeros(1)?);
    refused(kernels.load_on_on(stream, shape((1, 1, 1), 33), &mut total), "launch bounds of 32");
    refused(kernels.scale(stream, &mut wide, InPlace, usize::MAX), "n overflows");

    // The borrow checker stops these two, unless a slice is made of a raw address.
    let address = c.device_ptr(stream).0;
    // SAFETY: both lie in `c`, and are leaked before it is freed.
    let [end, askew] = [252, 2].map(|at| unsafe { stream.upgrade_device_ptr(address + at, 1) });
    refused(kernels.vector_add(stream, &a, &end, &mut c), "c is written, and overlaps b");
    refused(kernels.vector_add(stream, &askew, &a, &mut c), "not aligned to 4 bytes");
    assert_eq!((end.leak(), askew.leak()), (address + 252, address + 2));
    assert_eq!(stream.clone_dtoh(&c)?, [0.0; 64]);
    kernels.synchronize(stream)
}

fn groups(kernels: &Kernels, stream: &Arc<CudaStream>) -> Outcome {
    let mut x = stream.clone_htod(&(0..96_u8).map(f32::from).collect::<Vec<_>>())?;
    kernels.reverse(stream, &mut x, 96)?;
    kernels.trade(stream, &mut x)?;
    let traded = (0..96_i8).map(|i| if i < 64 { 95 - (i ^ 32) } else { -1 });
    assert_eq!(stream.clone_dtoh(&x)?, traded.map(f32::from).collect::<Vec<_>>());
    refused(kernels.trade_on(stream, shape((3, 1, 1), 32), &mut x), "do not divide a grid");
    // No GPU runs that many blocks at once.
    assert!(kernels.reverse_on(stream, shape((1 << 20, 1, 1), 32), &mut x, 96).is_err());
    kernels.synchronize(stream)
}

fn older_gpu(kernels: &Kernels, stream: &Arc<CudaStream>) -> Outcome {
    refused(kernels.trade(stream, &mut stream.alloc_zeros(64)?), "needs sm_90, and this GPU is");
    grids(kernels, stream)
}

fn contexts(kernels: &Kernels, stream: &Arc<CudaStream>) -> Outcome {
    let other = CudaContext::new(1)?.default_stream();
    let (near, mut sum) = (stream.clone_htod(&[1.0])?, stream.alloc_zeros(1)?);
    let (far, mut far_sum) = (other.clone_htod(&[1.0])?, other.alloc_zeros(1)?);
    refused(kernels.vector_add(stream, &near, &far, &mut sum), "b is of another context");
    refused(kernels.vector_add(stream, &near, &near, &mut far_sum), "c is of another context");
    refused(kernels.vector_add(&other, &far, &far, &mut far_sum), "the stream is of another");
    kernels.vector_add(stream, &near, &near, &mut sum)?;
    assert_eq!(stream.clone_dtoh(&sum)?, [2.0]);
    Ok(())
}

/// Each launch reads what one on another stream writes, and writes what that one reads.
fn streams(kernels: &Kernels, stream: &Arc<CudaStream>) -> Outcome {
    let (first, second) = (stream.context().new_stream()?, stream.context().new_stream()?);
    let ones = first.clone_htod(&[1.0])?;
    let (mut a, mut b) = (first.alloc_zeros(1)?, second.alloc_zeros(1)?);
    for _ in 0..20 {
        kernels.vector_add(&first, &a, &ones, &mut b)?;
        let launch = || kernels.vector_add(&second, &b, &ones, &mut a);
        std::thread::scope(|scope| scope.spawn(launch).join().unwrap())?;
        kernels.vector_add(&first, &a, &ones, &mut b)?;
        kernels.vector_add(&second, &b, &ones, &mut a)?;
    }
    // One slow thread leaves the GPU free for whatever fails to wait for it.
    kernels.count_up_on(&first, shape((1, 1, 1), 1), &mut a, 50_000)?;
    kernels.vector_add(&second, &a, &ones, &mut b)?;
    assert_eq!(second.clone_dtoh(&b)?, [50_081.0]);
    Ok(())
}

fn index_panics(kernels: &Kernels, stream: &Arc<CudaStream>) -> Outcome {
    let (a, mut c) = (stream.clone_htod(&[1.0; 300])?, stream.alloc_zeros(300)?);
    assert_eq!(kernels.panic(), None);
    let launched = kernels.vector_add(stream, &a, &a.slice(0..299), &mut c);
    let Err(Error::Panicked(panic)) = launched.and(kernels.synchronize(stream)) else {
        panic!("the panic was not reported");
    };
    println!("{panic}");
    assert!(stream.clone_dtoh(&c).is_err());
    assert_eq!(kernels.vector_add(stream, &a, &a, &mut c), Err(Error::Panicked(panic)));
    Ok(())
}

fn assertion_panics(kernels: &Kernels, stream: &Arc<CudaStream>) -> Outcome {
    let (given, mut out) = (stream.alloc_zeros(1)?, stream.alloc_zeros(1)?);
    let launched = kernels.r#match(stream, &given, &mut out, 0, 0, 0.0);
    assert!(launched.is_err() | stream.synchronize().is_err());
    let panic = kernels.panic().expect("the panic was not reported");
    assert_eq!((panic.kernel, panic.bounds), (Some("match"), None));
    assert_eq!(panic.message, "\"); \\ \n \u{202e} é */");
    Ok(())
}

fn main() -> Outcome {
    let context = CudaContext::new(0)?;
    let (kernels, stream) = (&Kernels::load(&context)?, &context.default_stream());
    for case in std::env::args().skip(1) {
        match case.as_str() {
            "grids" => grids(kernels, stream),
            "buffers" => buffers(kernels, stream),
            "names" => names(kernels, stream),
            "halves" => halves(kernels, stream),
            "raw" => raw(kernels, stream),
            "refusals" => refusals(kernels, stream),
            "groups" => groups(kernels, stream),
            "older" => older_gpu(kernels, stream),
            "contexts" => contexts(kernels, stream),
            "streams" => streams(kernels, stream),
            "index" => index_panics(kernels, stream),
            "assertion" => assertion_panics(kernels, stream),
            other => panic!("there is no case {other}"),
        }?;
        println!("finished {case}");
    }
    Ok(())
}
