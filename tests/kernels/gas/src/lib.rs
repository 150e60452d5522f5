#![no_std]

pub struct Ideal {
    pub gamma: f64,
}

impl Ideal {
    pub fn pressure(&self, density: f64, energy: f64) -> f64 {
        (self.gamma - 1.0) * density * energy
    }
}
