//! The part of a gas's physics that is Rust, and the one kernel that has been ported.
use ferry::prelude::*;

/// Van der Waals's equation of state, in units of the critical point.
#[device]
pub fn pressure(density: f64, temperature: f64) -> f64 {
    8.0 * density * temperature / (3.0 - density) - 3.0 * density * density
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Sutherland {
    scale: f64,
    offset: f64,
}

#[cxx(include = "viscosity.cuh")]
unsafe extern "C++" {
    safe fn viscosity(law: &Sutherland, temperature: f64) -> f64;
}

#[kernel]
pub fn stress(
    #[len(n)] normal: &mut [f64],
    #[len(n)] density: &[f64],
    law: Sutherland,
    temperature: f64,
    strain: f64,
    n: i32,
) {
    let i = thread::index_1d();
    if i < normal.len() {
        normal[i] = viscosity(&law, temperature) * strain - pressure(density[i], temperature);
    }
}
