//! The differential fuzzer of `ferry build`. The script `run` drives it.
//!
//! [`generate`] writes each kernel twice, for ferry and for the host, with the same body on the
//! same lines. The host's copy becomes a program that calls [`execute::compare`].

pub mod execute;
pub mod generate;
mod random;
