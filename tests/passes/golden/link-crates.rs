// RUN: link-crates
// CHECK: @ferry.records.nothing = {{.*}}kernel nothing default safe
// CHECK: define void @ferry.kernel.nothing(
use ferry::prelude::*;

#[kernel]
pub fn nothing() {}
