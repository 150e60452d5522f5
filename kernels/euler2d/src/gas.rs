//! The gas dynamics: an ideal gas, its reconstruction at a face, and the flux through that.

use ferry::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Gas {
    gamma: f64,
}

/// Density, velocity and pressure.
#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Primitive {
    pub rho: f64,
    pub u: f64,
    pub v: f64,
    pub p: f64,
}

/// What crosses a face in unit time. Momentum is normal to the face, and along it.
#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Flux {
    pub mass: f64,
    pub normal: f64,
    pub tangential: f64,
    pub energy: f64,
}

impl Primitive {
    /// Turned so that `u` is along `axis`.
    pub fn along(self, axis: usize) -> Self {
        [self, Primitive { u: self.v, v: self.u, ..self }][axis]
    }
}

/// ½ ρ (u² + v²), with the same square fused as in the original.
fn kinetic_energy(rho: f64, u: f64, v: f64) -> f64 {
    0.5 * rho * u.mul_add(u, v * v)
}

/// Van Leer's limited slope.
fn slope([before, here, after]: [f64; 3]) -> f64 {
    let (left, right) = (here - before, after - here);
    if left * right > 0.0 {
        2.0 * left * right / (left + right)
    } else {
        0.0
    }
}

impl Gas {
    /// E = p / (γ − 1) + ½ ρ (u² + v²)
    pub fn total_energy(self, w: Primitive) -> f64 {
        w.p / (self.gamma - 1.0) + kinetic_energy(w.rho, w.u, w.v)
    }

    /// c = √(γ p / ρ)
    pub fn sound_speed(self, w: Primitive) -> f64 {
        (self.gamma * w.p / w.rho).sqrt()
    }

    pub fn primitive(self, rho: f64, momentum: Double2, energy: f64) -> Primitive {
        let (u, v) = (momentum.x / rho, momentum.y / rho);
        Primitive { rho, u, v, p: (self.gamma - 1.0) * (energy - kinetic_energy(rho, u, v)) }
    }

    /// The middle cell's state half a step later, `offset` widths from its centre (MUSCL-Hancock).
    pub fn predict(self, cells: [Primitive; 3], offset: f64, dt_per_width: f64) -> Primitive {
        let d = |of: fn(Primitive) -> f64| slope(cells.map(of));
        let d = Primitive { rho: d(|w| w.rho), u: d(|w| w.u), v: d(|w| w.v), p: d(|w| w.p) };
        let (w, half) = (cells[1], 0.5 * dt_per_width);
        let reach = offset - half * w.u;
        Primitive {
            rho: w.rho + reach * d.rho - half * w.rho * d.u,
            u: w.u + reach * d.u - half * d.p / w.rho,
            v: w.v + reach * d.v,
            p: w.p + reach * d.p - half * self.gamma * w.p * d.u,
        }
    }

    /// Toro's HLLC solver, with Davis's wave speeds.
    pub fn hllc(self, l: Primitive, r: Primitive) -> Flux {
        let (cl, cr) = (self.sound_speed(l), self.sound_speed(r));
        let (sl, sr) = ((l.u - cl).min(r.u - cr), (l.u + cl).max(r.u + cr));
        let (ml, mr) = (l.rho * (sl - l.u), r.rho * (sr - r.u));
        let contact = (r.p - l.p + ml * l.u - mr * r.u) / l.rho.mul_add(sl - l.u, -mr);

        let (mut w, s, m) = if contact >= 0.0 { (l, sl, ml) } else { (r, sr, mr) };
        let mut energy = self.total_energy(w);
        if sl < 0.0 && sr > 0.0 {
            let (rho, jump) = (m / (s - contact), contact - w.u);
            energy = rho * (energy / w.rho + jump * (contact + w.p / m));
            w = Primitive { rho, u: contact, v: w.v, p: w.p + m * jump };
        }
        let mass = w.rho * w.u;
        Flux {
            mass,
            normal: mass * w.u + w.p,
            tangential: mass * w.v,
            energy: w.u * (energy + w.p),
        }
    }
}
