//! Vectors in space.

use core::ops::{Add, Mul, Sub};
use ferry::prelude::*;

#[repr(C)]
#[derive(Clone, Copy, Default, DeviceCopy)]
pub struct Vector(pub [f64; 3]);

impl Vector {
    pub fn map(self, change: impl Fn(f64) -> f64) -> Vector {
        Vector(self.0.map(change))
    }

    /// x² + y² + z², with the same squares fused as in the original.
    pub fn squared(self) -> f64 {
        let [x, y, z] = self.0;
        z.mul_add(z, y.mul_add(y, x * x))
    }
}

impl Add for Vector {
    type Output = Vector;

    fn add(self, other: Vector) -> Vector {
        Vector([0, 1, 2].map(|axis| self.0[axis] + other.0[axis]))
    }
}

impl Sub for Vector {
    type Output = Vector;

    fn sub(self, other: Vector) -> Vector {
        Vector([0, 1, 2].map(|axis| self.0[axis] - other.0[axis]))
    }
}

impl Mul<Vector> for f64 {
    type Output = Vector;

    fn mul(self, vector: Vector) -> Vector {
        vector.map(|component| self * component)
    }
}
