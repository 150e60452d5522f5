//! Adds two vectors on the GPU, with no unsafe code.

use cudarc::driver::CudaContext;

mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

fn main() -> Result<(), kernels::Error> {
    let context = CudaContext::new(0)?;
    let stream = context.default_stream();
    let kernels = kernels::Kernels::load(&context)?;

    let a = stream.clone_htod(&[1.0, 2.0, 3.0])?;
    let b = stream.clone_htod(&[10.0, 20.0, 30.0])?;
    let mut c = stream.alloc_zeros(3)?;
    kernels.vector_add(&stream, &a, &b, &mut c)?;
    kernels.synchronize(&stream)?;

    println!("{:?}", stream.clone_dtoh(&c)?);
    Ok(())
}
