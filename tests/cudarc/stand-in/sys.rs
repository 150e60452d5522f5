//! The driver API.
#![allow(nonstandard_style)]

use crate::result::DriverError;
use std::ffi::{c_char, c_void};

pub type CUdeviceptr = u64;
pub type Handle = *mut c_void;
pub type CUfunction = Handle;
pub type CUmodule = Handle;

pub const CU_MEMHOSTALLOC_DEVICEMAP: u32 = 2;

#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CUresult(u32);

impl CUresult {
    pub fn result(self) -> Result<(), DriverError> {
        (self.0 == 0).then_some(()).ok_or(DriverError(self))
    }
}

#[repr(u32)]
pub enum CUdevice_attribute {
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR = 75,
    CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR = 76,
    CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN = 97,
}

#[repr(u32)]
pub enum CUfunction_attribute {
    CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
    CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED = 14,
}

extern "C" {
    fn dlopen(name: *const c_char, flags: i32) -> Handle;
    fn dlsym(library: Handle, name: *const c_char) -> Handle;
}

/// The driver is looked for under the names that cudarc tries, in their order.
unsafe fn find(name: &str) -> Handle {
    if std::env::var_os("TEST_LIST_CALLS").is_some() {
        println!("{}", name.trim_end_matches('\0'));
    }
    let mut libraries =
        [c"libcuda.so", c"libcuda.so.1"].iter().map(|name| dlopen(name.as_ptr(), 1));
    let library = libraries.find(|library| !library.is_null()).expect("there is no CUDA driver");
    let function = dlsym(library, name.as_ptr().cast());
    assert!(!function.is_null(), "the driver lacks {name}");
    function
}

macro_rules! calls {
    ($($name:ident($($parameter:ident: $type:ty),*);)*) => {$(
        #[allow(clippy::too_many_arguments)]
        pub unsafe fn $name($($parameter: $type),*) -> CUresult {
            type Call = unsafe extern "C" fn($($type),*) -> CUresult;
            std::mem::transmute::<Handle, Call>(find(concat!(stringify!($name), "\0")))($($parameter),*)
        }
    )*};
}

calls! {
    cuInit(flags: u32);
    cuDeviceGetAttribute(value: *mut i32, attribute: CUdevice_attribute, device: i32);
    cuDevicePrimaryCtxRetain(context: *mut Handle, device: i32);
    cuCtxSetCurrent(context: Handle);
    cuCtxSynchronize();
    cuStreamCreate(stream: *mut Handle, flags: u32);
    cuStreamSynchronize(stream: Handle);
    cuStreamWaitEvent(stream: Handle, event: Handle, flags: u32);
    cuEventCreate(event: *mut Handle, flags: u32);
    cuEventRecord(event: Handle, stream: Handle);
    cuMemAlloc_v2(address: *mut u64, size: usize);
    cuMemsetD8Async(address: u64, value: u8, size: usize, stream: Handle);
    cuMemcpyHtoD_v2(to: u64, from: *const c_void, size: usize);
    cuMemcpyHtoDAsync_v2(to: u64, from: *const c_void, size: usize, stream: Handle);
    cuMemcpyDtoHAsync_v2(to: *mut c_void, from: u64, size: usize, stream: Handle);
    cuMemHostAlloc(memory: *mut Handle, size: usize, flags: u32);
    cuMemHostGetDevicePointer_v2(address: *mut u64, memory: Handle, flags: u32);
    cuMemFreeHost(memory: Handle);
    cuModuleLoadData(module: *mut Handle, image: *const c_void);
    cuModuleUnload(module: Handle);
    cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char);
    cuModuleGetGlobal_v2(address: *mut u64, size: *mut usize, module: Handle, name: *const c_char);
    cuFuncGetAttribute(value: *mut i32, attribute: CUfunction_attribute, function: Handle);
    cuFuncSetAttribute(function: Handle, attribute: CUfunction_attribute, value: i32);
    cuLaunchKernel(function: Handle, gx: u32, gy: u32, gz: u32, bx: u32, by: u32, bz: u32,
                   shared: u32, stream: Handle, arguments: *mut Handle, extra: *mut Handle);
    cuLaunchCooperativeKernel(function: Handle, gx: u32, gy: u32, gz: u32, bx: u32, by: u32,
                              bz: u32, shared: u32, stream: Handle, arguments: *mut Handle);
}
