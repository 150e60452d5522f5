//! Calls that give a `Result`.

use crate::sys::{self, Handle};
use std::ptr::null_mut;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DriverError(pub sys::CUresult);

pub type Outcome<T = ()> = Result<T, DriverError>;

/// Makes a call that gives a handle.
pub(crate) fn make(call: impl FnOnce(&mut Handle) -> sys::CUresult) -> Outcome<Handle> {
    let mut handle = null_mut();
    call(&mut handle).result().map(|()| handle)
}

pub mod module {
    use super::{make, sys, Handle, Outcome};
    use std::ffi::{c_void, CString};

    pub unsafe fn load_data(image: *const c_void) -> Outcome<Handle> {
        make(|module| sys::cuModuleLoadData(module, image))
    }

    pub unsafe fn get_function(module: Handle, name: CString) -> Outcome<Handle> {
        make(|function| sys::cuModuleGetFunction(function, module, name.as_ptr()))
    }

    pub unsafe fn unload(module: Handle) -> Outcome {
        sys::cuModuleUnload(module).result()
    }
}

pub unsafe fn malloc_host(size: usize, flags: u32) -> Outcome<Handle> {
    make(|memory| sys::cuMemHostAlloc(memory, size, flags))
}

pub unsafe fn free_host(memory: Handle) -> Outcome {
    sys::cuMemFreeHost(memory).result()
}

pub unsafe fn memcpy_htod_sync<T>(to: u64, from: &[T]) -> Outcome {
    sys::cuMemcpyHtoD_v2(to, from.as_ptr().cast(), size_of_val(from)).result()
}

pub unsafe fn launch_kernel(
    function: Handle,
    (gx, gy, gz): (u32, u32, u32),
    (bx, by, bz): (u32, u32, u32),
    shared: u32,
    stream: Handle,
    arguments: &mut [Handle],
) -> Outcome {
    let (arguments, extra) = (arguments.as_mut_ptr(), null_mut());
    sys::cuLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, arguments, extra).result()
}

pub unsafe fn launch_cooperative_kernel(
    function: Handle,
    (gx, gy, gz): (u32, u32, u32),
    (bx, by, bz): (u32, u32, u32),
    shared: u32,
    stream: Handle,
    arguments: &mut [Handle],
) -> Outcome {
    let all = arguments.as_mut_ptr();
    sys::cuLaunchCooperativeKernel(function, gx, gy, gz, bx, by, bz, shared, stream, all).result()
}
