// RUN: link-crates write-entries internalize link-core
// CHECK: define {{.*}}from_utf8
use ferry::prelude::*;

#[kernel]
pub fn is_text(out: &mut [u8], bytes: &[u8]) {
    out[thread::index_1d()] = core::str::from_utf8(bytes).is_ok().into();
}
