//! Contexts, streams and buffers. Nothing is freed.

use crate::result::{make, Outcome};
use crate::sys::{self, Handle};
use crate::{bf16, f16};
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::{Arc, Mutex};

pub unsafe trait DeviceRepr {}
pub unsafe trait ValidAsZeroBits {}

macro_rules! plain {
    ($($type:ty)*) => {$(
        unsafe impl DeviceRepr for $type {}
        unsafe impl ValidAsZeroBits for $type {}
    )*};
}
plain!(u8 u16 u32 u64 usize i8 i16 i32 i64 f32 f64 f16 bf16);

#[derive(Clone, Copy)]
pub struct LaunchConfig {
    pub grid_dim: (u32, u32, u32),
    pub block_dim: (u32, u32, u32),
    pub shared_mem_bytes: u32,
}

pub struct CudaContext {
    device: i32,
    handle: usize,
    error: Mutex<Outcome>,
}

impl PartialEq for CudaContext {
    fn eq(&self, other: &Self) -> bool {
        self.handle == other.handle
    }
}

impl CudaContext {
    pub fn new(ordinal: usize) -> Outcome<Arc<Self>> {
        let device = ordinal as i32;
        unsafe { sys::cuInit(0) }.result()?;
        let handle = make(|context| unsafe { sys::cuDevicePrimaryCtxRetain(context, device) })?;
        Ok(Arc::new(CudaContext { device, handle: handle as usize, error: Mutex::new(Ok(())) }))
    }

    pub fn check_err(&self) -> Outcome {
        std::mem::replace(&mut self.error.lock().unwrap(), Ok(()))
    }

    pub fn record_err(&self, outcome: Outcome) {
        if outcome.is_err() {
            *self.error.lock().unwrap() = outcome;
        }
    }

    pub fn bind_to_thread(&self) -> Outcome {
        self.check_err()?;
        unsafe { sys::cuCtxSetCurrent(self.handle as Handle) }.result()
    }

    pub fn attribute(&self, attribute: sys::CUdevice_attribute) -> Outcome<i32> {
        let mut value = 0;
        unsafe { sys::cuDeviceGetAttribute(&mut value, attribute, self.device) }.result()?;
        Ok(value)
    }

    pub fn synchronize(&self) -> Outcome {
        self.bind_to_thread()?;
        unsafe { sys::cuCtxSynchronize() }.result()
    }

    pub fn default_stream(self: &Arc<Self>) -> Arc<CudaStream> {
        Arc::new(CudaStream { handle: 0, context: self.clone() })
    }

    pub fn new_stream(self: &Arc<Self>) -> Outcome<Arc<CudaStream>> {
        self.bind_to_thread()?;
        let handle = make(|stream| unsafe { sys::cuStreamCreate(stream, 1) })? as usize;
        Ok(Arc::new(CudaStream { handle, context: self.clone() }))
    }
}

pub struct CudaStream {
    handle: usize,
    context: Arc<CudaContext>,
}

impl CudaStream {
    pub fn context(&self) -> &Arc<CudaContext> {
        &self.context
    }

    pub fn cu_stream(&self) -> Handle {
        self.handle as Handle
    }

    pub fn synchronize(&self) -> Outcome {
        self.context.bind_to_thread()?;
        unsafe { sys::cuStreamSynchronize(self.cu_stream()) }.result()
    }

    fn wait(&self, event: usize) {
        let wait = || unsafe { sys::cuStreamWaitEvent(self.cu_stream(), event as Handle, 0) };
        self.context.record_err(self.context.bind_to_thread().and_then(|()| wait().result()));
    }

    pub unsafe fn upgrade_device_ptr<T>(self: &Arc<Self>, at: u64, len: usize) -> CudaSlice<T> {
        let event = || make(|event| sys::cuEventCreate(event, 2)).unwrap() as usize;
        let (read, write, stream) = (event(), event(), self.clone());
        CudaSlice { address: at, len, read, write, stream, element: PhantomData }
    }

    fn alloc<T>(self: &Arc<Self>, len: usize) -> Outcome<CudaSlice<T>> {
        self.context.bind_to_thread()?;
        let mut address = 0;
        if len > 0 {
            unsafe { sys::cuMemAlloc_v2(&mut address, len * size_of::<T>()) }.result()?;
        }
        Ok(unsafe { self.upgrade_device_ptr(address, len) })
    }

    pub fn alloc_zeros<T: DeviceRepr + ValidAsZeroBits>(
        self: &Arc<Self>,
        len: usize,
    ) -> Outcome<CudaSlice<T>> {
        let mut slice = self.alloc(len)?;
        if len > 0 {
            let ((to, _guard), size) = (slice.device_ptr_mut(self), len * size_of::<T>());
            unsafe { sys::cuMemsetD8Async(to, 0, size, self.cu_stream()) }.result()?;
        }
        Ok(slice)
    }

    pub fn clone_htod<T: DeviceRepr>(self: &Arc<Self>, values: &[T]) -> Outcome<CudaSlice<T>> {
        let mut slice = self.alloc(values.len())?;
        let (from, size) = (values.as_ptr().cast(), size_of_val(values));
        let (to, guard) = slice.device_ptr_mut(self);
        unsafe { sys::cuMemcpyHtoDAsync_v2(to, from, size, self.cu_stream()) }.result()?;
        drop(guard);
        Ok(slice)
    }

    pub fn clone_dtoh<T: DeviceRepr>(&self, slice: &impl DevicePtr<T>) -> Outcome<Vec<T>> {
        let mut values = Vec::<T>::with_capacity(slice.len());
        let (to, size) = (values.as_mut_ptr().cast(), slice.len() * size_of::<T>());
        let (from, _guard) = slice.device_ptr(self);
        unsafe { sys::cuMemcpyDtoHAsync_v2(to, from, size, self.cu_stream()) }.result()?;
        self.synchronize()?;
        unsafe { values.set_len(slice.len()) };
        Ok(values)
    }
}

/// Records an event on a stream when it is dropped.
pub struct SyncOnDrop<'a>(usize, &'a CudaStream);

impl Drop for SyncOnDrop<'_> {
    fn drop(&mut self) {
        let recorded = unsafe { sys::cuEventRecord(self.0 as Handle, self.1.cu_stream()) };
        self.1.context.record_err(recorded.result());
    }
}

pub trait DeviceSlice<T> {
    fn len(&self) -> usize;
    fn stream(&self) -> &Arc<CudaStream>;
}

pub trait DevicePtr<T>: DeviceSlice<T> {
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>);
}

pub trait DevicePtrMut<T>: DeviceSlice<T> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>);
}

/// It serves as a view too.
pub struct CudaSlice<T> {
    address: u64,
    len: usize,
    read: usize,
    write: usize,
    stream: Arc<CudaStream>,
    element: PhantomData<T>,
}

impl<T> CudaSlice<T> {
    pub fn slice(&self, part: Range<usize>) -> Self {
        assert!(part.end <= self.len);
        let address = self.address + (part.start * size_of::<T>()) as u64;
        CudaSlice { address, len: part.len(), stream: self.stream.clone(), ..*self }
    }

    pub fn slice_mut(&mut self, part: Range<usize>) -> Self {
        self.slice(part)
    }

    pub fn leak(self) -> u64 {
        self.address
    }
}

impl<T> DeviceSlice<T> for CudaSlice<T> {
    fn len(&self) -> usize {
        self.len
    }

    fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }
}

impl<T> DevicePtr<T> for CudaSlice<T> {
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        stream.wait(self.write);
        (self.address, SyncOnDrop(self.read, stream))
    }
}

impl<T> DevicePtrMut<T> for CudaSlice<T> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> (u64, SyncOnDrop<'a>) {
        stream.wait(self.read);
        stream.wait(self.write);
        (self.address, SyncOnDrop(self.write, stream))
    }
}
