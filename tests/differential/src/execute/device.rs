//! Runs ferry's build of a kernel through the CUDA driver, as docs/reference/link.md describes.
//! Unlike a swap, that lets one process go on after a panic.

use super::inputs::Launch;
use super::{Outcome, Panic};
use crate::generate::signature::{Home, Length, Parameter, Signature};
use std::ffi::{c_char, c_void, CString};
use std::ptr::null_mut;

type Handle = *mut c_void;

#[repr(transparent)]
struct Status(i32);

extern "C" {
    fn cuInit(flags: u32) -> Status;
    fn cuDevicePrimaryCtxRetain(context: *mut Handle, device: i32) -> Status;
    fn cuCtxSetCurrent(context: Handle) -> Status;
    fn cuCtxSynchronize() -> Status;
    fn cuModuleLoadData(module: *mut Handle, image: *const c_char) -> Status;
    fn cuModuleGetFunction(function: *mut Handle, module: Handle, name: *const c_char) -> Status;
    fn cuModuleGetGlobal_v2(
        at: *mut u64,
        size: *mut usize,
        module: Handle,
        name: *const c_char,
    ) -> Status;
    fn cuMemAlloc_v2(at: *mut u64, size: usize) -> Status;
    fn cuMemFree_v2(at: u64) -> Status;
    fn cuMemcpyHtoD_v2(to: u64, from: *const c_void, size: usize) -> Status;
    fn cuMemcpyDtoH_v2(to: *mut c_void, from: u64, size: usize) -> Status;
    fn cuLaunchKernel(
        function: Handle,
        grid_x: u32,
        grid_y: u32,
        grid_z: u32,
        block_x: u32,
        block_y: u32,
        block_z: u32,
        shared: u32,
        stream: Handle,
        arguments: *const *const u8,
        extra: Handle,
    ) -> Status;
}

/// Calls the driver, whose errors end the process: the context is then of no more use.
macro_rules! cuda {
    ($function:ident $arguments:tt) => {{
        // SAFETY: each use passes live handles, and memory of the size that it names.
        let Status(status) = unsafe { $function $arguments };
        assert!(status == 0, "{} gave CUDA error {status}", stringify!($function));
    }};
}

fn upload<T>(to: u64, items: &[T]) {
    cuda!(cuMemcpyHtoD_v2(to, items.as_ptr().cast(), size_of_val(items)));
}

fn download<T: Clone + Default>(from: u64, count: usize) -> Vec<T> {
    let mut items = vec![T::default(); count];
    cuda!(cuMemcpyDtoH_v2(items.as_mut_ptr().cast(), from, size_of_val(&items[..])));
    items
}

fn allocate<T>(items: &[T]) -> u64 {
    let mut address = 0;
    cuda!(cuMemAlloc_v2(&mut address, size_of_val(items)));
    upload(address, items);
    address
}

/// `ferry_panic_control` in bridge/kernel/manifest.h.
#[repr(C)]
struct Control {
    report: u64,
    claimed: u32,
    survive: u32,
}

/// `ferry_panic_report`.
#[repr(C)]
#[derive(Clone, Default)]
struct Report {
    site: u32,
    kernel: u32,
    block: [u32; 3],
    thread: [u32; 3],
    index: u64,
    length: u64,
}

pub struct Module {
    handle: Handle,
    /// The manifest's `panic` records.
    sites: Vec<String>,
    /// The addresses of the control and the report, if a kernel can panic.
    panics: Option<(u64, u64)>,
}

/// The bytes of each parameter of the PTX entry.
fn entry_arguments(signature: &Signature, launch: &Launch, addresses: &[u64]) -> Vec<Vec<u8>> {
    let (mut declared, mut rests, mut variables) = (vec![], vec![], vec![]);
    for &parameter in &signature.parameters {
        let at = match parameter {
            Parameter::Buffer(at) => at,
            Parameter::Value(at) => {
                declared.push(launch.value(signature, at, addresses));
                continue;
            }
        };
        let (address, length) =
            (addresses[at].to_le_bytes(), launch.length(signature, at).to_le_bytes());
        let buffer = &signature.buffers[at];
        match (&buffer.home, buffer.length) {
            (Home::Parameter, Length::Passed) => declared.push([address, length].concat()),
            (Home::Parameter, _) => declared.push(address.to_vec()),
            (Home::Variable, _) => variables.push(address.to_vec()),
            (Home::Value(_), _) => {}
        }
        if buffer.length == Length::Rest {
            rests.push(length.to_vec());
        }
    }
    [declared, rests, variables].concat()
}

impl Module {
    pub fn load(text: &str) -> Self {
        let (mut context, mut handle) = (null_mut(), null_mut());
        let image = CString::new(text).expect("PTX is text");
        cuda!(cuInit(0));
        cuda!(cuDevicePrimaryCtxRetain(&mut context, 0));
        cuda!(cuCtxSetCurrent(context));
        cuda!(cuModuleLoadData(&mut handle, image.as_ptr()));
        let sites: Vec<String> = text
            .lines()
            .filter_map(|line| line.strip_prefix("// ferry: panic "))
            .map(Into::into)
            .collect();
        let mut control = 0;
        // SAFETY: the module is live. It lacks the variable if no check was left in it.
        let Status(status) = unsafe {
            cuModuleGetGlobal_v2(&mut control, null_mut(), handle, c"ferry_panic".as_ptr())
        };
        let panics = (status == 0).then(|| (control, allocate(&[Report::default()])));
        Module { handle, sites, panics }
    }

    pub fn run(&self, name: &str, signature: &Signature, launch: &Launch) -> Outcome {
        let mut function = null_mut();
        let name = CString::new(name).expect("a name is text");
        cuda!(cuModuleGetFunction(&mut function, self.handle, name.as_ptr()));
        if let Some((control, report)) = self.panics {
            upload(control, &[Control { report, claimed: 0, survive: 1 }]);
            upload(report, &[Report::default()]);
        }
        let mut memory = vec![];
        let addresses = launch.place(|bytes| {
            memory.push((allocate(bytes), bytes.len()));
            memory[memory.len() - 1].0
        });
        let arguments = entry_arguments(signature, launch, &addresses);
        let pointers: Vec<_> = arguments.iter().map(|bytes| bytes.as_ptr()).collect();
        let [[x, y], [width, height]] =
            [launch.grid, launch.block].map(|size| size.map(|n| n as u32));
        cuda!(cuLaunchKernel(
            function,
            x,
            y,
            1,
            width,
            height,
            1,
            0,
            null_mut(),
            pointers.as_ptr(),
            null_mut()
        ));
        cuda!(cuCtxSynchronize());
        let contents = memory.iter().map(|&(address, size)| download(address, size)).collect();
        memory.iter().for_each(|&(address, _)| cuda!(cuMemFree_v2(address)));
        self.panic(launch).map_or(Ok(contents), Err)
    }

    fn panic(&self, launch: &Launch) -> Option<Panic> {
        let report: Report = download(self.panics?.1, 1).pop()?;
        let site = &self.sites[report.site.checked_sub(1)? as usize];
        let along = |axis: usize| {
            report.block[axis] as usize * launch.block[axis] + report.thread[axis] as usize
        };
        Some(Panic {
            thread: [along(0), along(1)],
            line: site.split(' ').nth(1).and_then(|line| line.parse().ok()),
            bounds: site.ends_with(" index").then_some((report.index, report.length)),
            message: site.split('"').nth(3).unwrap_or_default().into(),
        })
    }
}
