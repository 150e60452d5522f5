use std::{env, path::Path, process::Command};

fn main() {
    println!("cargo::rerun-if-changed=vector_add.rs");
    let module = Path::new(&env::var_os("OUT_DIR").unwrap()).join("kernels.rs");
    let mut ferry = Command::new("ferry");
    ferry.args(["build", "vector_add.rs", "--cudarc"]).arg(module);
    assert!(ferry.status().expect("ferry is not on the PATH").success());
}
