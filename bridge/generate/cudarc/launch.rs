//! What the launchers share: loading the kernels, launching one through cudarc, and its panics.

use super::checks::{Arguments, Contract, Place, Shape, Span, Term};
use ::cudarc::driver::{result, sys, CudaContext, CudaStream, DevicePtr, DevicePtrMut};
use ::cudarc::driver::{DriverError, LaunchConfig, SyncOnDrop};
use std::ffi::{c_void, CStr, CString};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::Arc;
use std::{fmt, ptr};

const _: () = assert!(usize::BITS == 64 && cfg!(target_endian = "little"), "as on the GPU");

/// Why a kernel did not run, or did not finish.
#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// A launch check failed, and nothing was launched.
    Refused {
        /// The kernel's name.
        kernel: &'static str,
        /// What is wrong with the launch.
        reason: String,
    },
    /// A kernel panicked. As after any fault, CUDA then fails all further work.
    Panicked(Panic),
    /// CUDA's own error.
    Driver(DriverError),
}

/// The report of the first thread that panicked.
#[derive(Clone, Debug, PartialEq)]
pub struct Panic {
    /// Unknown in a function that was not inlined.
    pub kernel: Option<&'static str>,
    /// The source file.
    pub file: &'static str,
    /// The line in it.
    pub line: u32,
    /// What went wrong.
    pub message: &'static str,
    /// The index and the length, if it was a bounds check.
    pub bounds: Option<(i64, i64)>,
    /// The block's index in the grid.
    pub block: [u32; 3],
    /// The thread's index in the block.
    pub thread: [u32; 3],
}

impl fmt::Display for Panic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Panic { file, line, message, block, thread, .. } = self;
        write!(out, "{} panicked at {file}:{line}: {message}", self.kernel.unwrap_or("a kernel"))?;
        if let Some((index, length)) = self.bounds {
            write!(out, ": the index is {index}, and the length is {length}")?;
        }
        write!(out, ", in block {block:?}, thread {thread:?}")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Error::Refused { kernel, reason } => write!(out, "cannot launch {kernel}: {reason}"),
            Error::Panicked(panic) => write!(out, "{panic}"),
            Error::Driver(error) => write!(out, "{error:?}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        Error::Driver(error)
    }
}

/// For an `#[in_place]` input: the buffer that it is paired with.
#[derive(Clone, Copy, Debug)]
pub struct InPlace;

/// What an `#[in_place]` input takes: a reference to device memory, or [`InPlace`].
pub trait Source<T> {
    /// The memory, unless it is that of the paired buffer.
    fn memory(&self) -> Option<&dyn DevicePtr<T>>;
}

impl<T, P: DevicePtr<T>> Source<T> for &P {
    fn memory(&self) -> Option<&dyn DevicePtr<T>> {
        Some(*self)
    }
}

impl<T> Source<T> for InPlace {
    fn memory(&self) -> Option<&dyn DevicePtr<T>> {
        None
    }
}

/// What the host gives for a buffer.
pub enum Memory<'a> {
    /// The stream has waited for it. Dropping the guard records the launch in its events.
    Given(Span, SyncOnDrop<'a>),
    Absent,
    InPlace,
    OfOtherContext,
}

impl<'a> Memory<'a> {
    pub fn read<T>(buffer: Option<&'a (dyn DevicePtr<T> + '_)>, stream: &'a CudaStream) -> Self {
        match buffer {
            None => Memory::Absent,
            Some(buffer) if buffer.stream().context() != stream.context() => Memory::OfOtherContext,
            Some(buffer) => Self::given::<T>(buffer.len(), buffer.device_ptr(stream)),
        }
    }

    pub fn written<T>(
        buffer: Option<&'a mut (dyn DevicePtrMut<T> + '_)>,
        stream: &'a CudaStream,
    ) -> Self {
        match buffer {
            None => Memory::Absent,
            Some(buffer) if buffer.stream().context() != stream.context() => Memory::OfOtherContext,
            Some(buffer) => Self::given::<T>(buffer.len(), buffer.device_ptr_mut(stream)),
        }
    }

    pub fn source<T: 'a>(source: &'a impl Source<T>, stream: &'a CudaStream) -> Self {
        source.memory().map_or(Memory::InPlace, |buffer| Self::read(Some(buffer), stream))
    }

    /// An empty slice may be null in cudarc, which the kernel would take for `None`.
    fn given<T>(length: usize, (address, guard): (u64, SyncOnDrop<'a>)) -> Self {
        let start = if length == 0 { align_of::<T>() as u64 } else { address };
        Memory::Given(Span { start, size: length.saturating_mul(size_of::<T>()) as u64 }, guard)
    }

    fn span(&self) -> Span {
        match self {
            Memory::Given(span, _) => *span,
            _ => Span::default(),
        }
    }
}

/// A launcher's own copy of an argument, as CUDA takes it.
pub fn argument<T>(value: &mut T) -> *mut c_void {
    ptr::from_mut(value).cast()
}

pub struct Kernel {
    pub name: &'static str,
    /// The oldest GPU that can run it, as 80 for `sm_80`.
    pub architecture: i32,
    /// The blocks of a cluster, which its PTX asks for.
    pub cluster: [u32; 3],
    /// Whether it has a barrier for the grid, and so needs all of its blocks to run at once.
    pub cooperative: bool,
    pub contract: Contract,
}

impl Kernel {
    fn too_new(&self, architecture: i32) -> Error {
        let reason =
            format!("it needs sm_{}, and this GPU is sm_{architecture}", self.architecture);
        Error::Refused { kernel: self.name, reason }
    }

    /// The natural grid is rounded up to whole clusters.
    fn shape(&self, config: Option<LaunchConfig>, arguments: Arguments) -> Result<Shape, String> {
        let cluster = self.cluster;
        let Some(config) = config else {
            let Shape { grid, block } = self.contract.natural_shape(arguments)?;
            let grid = [0, 1, 2].map(|axis| grid[axis].next_multiple_of(cluster[axis]));
            return Ok(Shape { grid, block });
        };
        let grid: [u32; 3] = config.grid_dim.into();
        if (0..3).any(|axis| grid[axis].checked_rem(cluster[axis]) != Some(0)) {
            return Err(format!("clusters of {cluster:?} blocks do not divide a grid of {grid:?}"));
        }
        Ok(Shape { grid, block: config.block_dim.into() })
    }
}

/// A place that can panic: its file, line and message, and whether it is a bounds check.
pub struct Site(pub &'static str, pub u32, pub &'static str, pub bool);

pub struct KernelFile {
    pub kernels: &'static [Kernel],
    pub sites: &'static [Site],
    /// The global that tells a thread where to report its panic.
    pub panic_symbol: &'static CStr,
    /// The PTX for GPUs from each architecture on, the newest first. Kernels that are too new for
    /// one are empty there.
    pub ptx: &'static [(i32, &'static CStr)],
}

/// `ferry_panic_report`. The site is written last, and counts from 1.
#[repr(C)]
struct Report {
    site: AtomicU32,
    kernel: u32,
    block: [u32; 3],
    thread: [u32; 3],
    bounds: [i64; 2],
}

struct Function {
    handle: sys::CUfunction,
    has_all_shared_memory: AtomicBool,
}

/// A kernel file in a context.
pub struct Module {
    file: &'static KernelFile,
    context: Arc<CudaContext>,
    architecture: i32,
    handle: sys::CUmodule,
    functions: Vec<Function>,
    /// In host memory, which can still be read after a fault. Null if nothing can panic.
    report: *mut Report,
}

// SAFETY: any thread may use CUDA's handles, and the host only reads the report.
unsafe impl Send for Module {}
// SAFETY: likewise.
unsafe impl Sync for Module {}

impl Module {
    pub fn load(file: &'static KernelFile, context: &Arc<CudaContext>) -> Result<Self, Error> {
        use sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR as MAJOR;
        use sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR as MINOR;
        use sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED as LARGE;
        context.bind_to_thread()?;
        let architecture = 10 * context.attribute(MAJOR)? + context.attribute(MINOR)?;
        let fitting = file.ptx.iter().find(|(oldest, _)| *oldest <= architecture);
        let (_, ptx) = fitting.ok_or_else(|| file.kernels[0].too_new(architecture))?;
        // SAFETY: the text ends with a NUL.
        let handle = unsafe { result::module::load_data(ptx.as_ptr().cast()) }?;
        let (context, functions, report) = (context.clone(), Vec::new(), ptr::null_mut());
        let mut module = Module { file, context, architecture, handle, functions, report };
        for kernel in file.kernels {
            let name = CString::new(kernel.name).unwrap_or_default();
            // SAFETY: the module is loaded.
            let handle = unsafe { result::module::get_function(handle, name) }?;
            if kernel.cluster.iter().product::<u32>() > 8 && kernel.architecture <= architecture {
                // SAFETY: likewise.
                unsafe { sys::cuFuncSetAttribute(handle, LARGE, 1) }.result()?;
            }
            module.functions.push(Function { handle, has_all_shared_memory: false.into() });
        }
        if !file.sites.is_empty() {
            module.connect_report()?;
        }
        Ok(module)
    }

    fn connect_report(&mut self) -> Result<(), DriverError> {
        let (mut control, mut size, mut report) = (0, 0, 0);
        let symbol = self.file.panic_symbol.as_ptr();
        // SAFETY: zeros are a report, and the global begins with the address of one.
        unsafe {
            let memory = result::malloc_host(size_of::<Report>(), sys::CU_MEMHOSTALLOC_DEVICEMAP)?;
            self.report = memory.cast();
            self.report.write_bytes(0, 1);
            sys::cuMemHostGetDevicePointer_v2(&mut report, memory, 0).result()?;
            sys::cuModuleGetGlobal_v2(&mut control, &mut size, self.handle, symbol).result()?;
            result::memcpy_htod_sync(control, &[report])?;
        }
        // That copy may still be under way, and cudarc's other streams would not wait for it.
        self.context.default_stream().synchronize()
    }

    pub fn panic(&self) -> Option<Panic> {
        // SAFETY: the report lives as long as the module. Nothing writes it once it has a site.
        let report = unsafe {
            if self.report.is_null() || (*self.report).site.load(Ordering::Acquire) == 0 {
                return None;
            }
            self.report.read_volatile()
        };
        let Site(file, line, message, has_bounds) =
            *self.file.sites.get(report.site.into_inner() as usize - 1)?;
        let kernel = self.file.kernels.get(report.kernel as usize).map(|kernel| kernel.name);
        let bounds = has_bounds.then_some(report.bounds.into());
        let (block, thread) = (report.block, report.thread);
        Some(Panic { kernel, file, line, message, bounds, block, thread })
    }

    /// CUDA's own error says only that something faulted.
    pub fn explain(&self, outcome: Result<(), DriverError>) -> Result<(), Error> {
        self.panic().map_or(outcome.map_err(Error::Driver), |panic| Err(Error::Panicked(panic)))
    }

    /// Checks and launches a kernel. Without a `config`, it takes the natural grid.
    ///
    /// # Safety
    ///
    /// `arguments` must point to writable values of the types of the entry's parameters, and
    /// `memory` must have the element type and access of each buffer of its contract. The launch
    /// must meet whatever the kernel's unsafe code needs.
    pub unsafe fn launch<const N: usize>(
        &self,
        index: usize,
        stream: &CudaStream,
        config: Option<LaunchConfig>,
        arguments: &mut [*mut c_void],
        memory: [Memory<'_>; N],
    ) -> Result<(), Error> {
        let kernel = &self.file.kernels[index];
        let refuse = |reason| Error::Refused { kernel: kernel.name, reason };
        if *stream.context() != self.context {
            return Err(refuse("the stream is of another context than the kernels".into()));
        }
        if kernel.architecture > self.architecture {
            return Err(kernel.too_new(self.architecture));
        }
        // SAFETY: passed on.
        let shape = unsafe { prepare(kernel, config, arguments, &memory) };
        let shape = shape.map_err(refuse)?;
        let shared_bytes = config.map_or(0, |config| config.shared_mem_bytes);
        // SAFETY: the checks have passed, and the stream has waited for each buffer.
        let sent = unsafe { self.send(index, stream, shape, shared_bytes, arguments) };
        drop(memory);
        self.explain(sent.and(self.context.check_err()))
    }

    unsafe fn send(
        &self,
        index: usize,
        stream: &CudaStream,
        Shape { grid, block }: Shape,
        shared_bytes: u32,
        arguments: &mut [*mut c_void],
    ) -> Result<(), DriverError> {
        // This also gives the error of any wait for a buffer.
        self.context.bind_to_thread()?;
        if grid.contains(&0) {
            return Ok(());
        }
        let function = &self.functions[index];
        if shared_bytes > 0 && !function.has_all_shared_memory.load(Ordering::Acquire) {
            self.allow_all_shared_memory(function)?;
        }
        let (grid, block, stream) = (grid.into(), block.into(), stream.cu_stream());
        let send = match self.file.kernels[index].cooperative {
            true => result::launch_cooperative_kernel,
            false => result::launch_kernel,
        };
        // SAFETY: passed on.
        unsafe { send(function.handle, grid, block, shared_bytes, stream, arguments) }
    }

    /// A kernel has to ask for more than 48 KiB.
    fn allow_all_shared_memory(&self, function: &Function) -> Result<(), DriverError> {
        use sys::CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN as MOST;
        use sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES as DYNAMIC;
        use sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES as STATIC;
        let (most, mut used) = (self.context.attribute(MOST)?, 0);
        // SAFETY: the function's module is loaded.
        unsafe {
            sys::cuFuncGetAttribute(&mut used, STATIC, function.handle).result()?;
            sys::cuFuncSetAttribute(function.handle, DYNAMIC, most - used).result()?;
        }
        function.has_all_shared_memory.store(true, Ordering::Release);
        Ok(())
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // The first call may only give an earlier error, which is kept for its owner.
        let earlier = self.context.check_err();
        // After a fault CUDA frees nothing. Otherwise no kernel is left that could use either.
        if self.context.synchronize().is_ok() {
            // SAFETY: both are this module's own.
            unsafe {
                self.context.record_err(result::module::unload(self.handle));
                if !self.report.is_null() {
                    self.context.record_err(result::free_host(self.report.cast()));
                }
            }
        }
        self.context.record_err(earlier);
    }
}

/// Checks a launch, and puts the address and length of each buffer among its arguments.
///
/// # Safety
///
/// Each place that the contract names must be an integer or a pointer in `arguments`.
unsafe fn prepare<const N: usize>(
    kernel: &Kernel,
    config: Option<LaunchConfig>,
    arguments: &[*mut c_void],
    memory: &[Memory<'_>; N],
) -> Result<Shape, String> {
    let contract = &kernel.contract;
    let at = |argument: usize, offset| arguments[argument].cast::<u8>().wrapping_add(offset);
    // SAFETY: passed on.
    let write = |to: *mut u8, value| unsafe { to.cast::<u64>().write_unaligned(value) };
    let read = |Place { argument, offset, size }| {
        let mut bytes = [0; 8];
        // SAFETY: passed on.
        unsafe { at(argument, offset).copy_to(bytes[..size].as_mut_ptr(), size) };
        u64::from_le_bytes(bytes)
    };
    let mut spans = [Span::default(); N];
    for (i, buffer) in contract.buffers.iter().enumerate() {
        spans[i] = match (&memory[i], buffer.in_place) {
            (Memory::OfOtherContext, _) => {
                return Err(format!("{} is of another context than the stream", buffer.name));
            }
            (Memory::InPlace, Some(other)) => memory[other].span(),
            (memory, _) => memory.span(),
        };
        if let (true, &[Term::Signed(argument, offset, _)]) = (buffer.counted, buffer.length.1) {
            write(at(argument, offset), spans[i].size / buffer.element.0);
        }
    }
    let shape = kernel.shape(config, &read)?;
    contract.check(shape, &read, &mut spans)?;
    for (buffer, used) in contract.buffers.iter().zip(spans) {
        write(at(buffer.pointer.0, buffer.pointer.1), buffer.address(used));
    }
    Ok(shape)
}
