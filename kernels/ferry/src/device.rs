//! The functions that `ferry build` supplies: those of `device.ll`, and markers that it replaces.

/// Declares functions that exist only on the GPU, with stand-ins that panic on the host.
macro_rules! device_functions {
    ($($safety:ident fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        #[cfg(target_arch = "nvptx64")]
        unsafe extern "C" {$(
            #[link_name = concat!("ferry.", stringify!($name))]
            pub $safety fn $name($($argument: $type),*) $(-> $result)?;
        )*}
        $(
            #[cfg(not(target_arch = "nvptx64"))]
            host_stand_in!($safety $name($($type),*) $($result)?);
        )*
    };
}

#[cfg(not(target_arch = "nvptx64"))]
macro_rules! host_stand_in {
    (safe $name:ident($($type:ty),*) $($result:ty)?) => {
        pub fn $name($(_: $type),*) $(-> $result)? {
            crate::__private::needs_gpu()
        }
    };
    (unsafe $name:ident($($type:ty),*) $($result:ty)?) => {
        pub unsafe fn $name($(_: $type),*) $(-> $result)? {
            crate::__private::needs_gpu()
        }
    };
}

device_functions! {
    safe fn thread_x() -> u32;
    safe fn thread_y() -> u32;
    safe fn thread_z() -> u32;
    safe fn block_x() -> u32;
    safe fn block_y() -> u32;
    safe fn block_z() -> u32;
    safe fn block_size_x() -> u32;
    safe fn block_size_y() -> u32;
    safe fn block_size_z() -> u32;
    safe fn grid_size_x() -> u32;
    safe fn grid_size_y() -> u32;
    safe fn grid_size_z() -> u32;
    safe fn cluster_rank() -> u32;
    safe fn cluster_block_x() -> u32;
    safe fn cluster_block_y() -> u32;
    safe fn cluster_block_z() -> u32;
    safe fn cluster_index_x() -> u32;
    safe fn cluster_index_y() -> u32;
    safe fn cluster_index_z() -> u32;
    safe fn cluster_size_x() -> u32;
    safe fn cluster_size_y() -> u32;
    safe fn cluster_size_z() -> u32;
    safe fn cluster_size_all() -> u32;
    safe fn cluster_count_x() -> u32;
    safe fn cluster_count_y() -> u32;
    safe fn cluster_count_z() -> u32;

    unsafe fn barrier();
    safe fn unaligned_barrier();
    unsafe fn barrier_count(predicate: u32) -> u32;
    unsafe fn warp_barrier(mask: u32);
    unsafe fn shuffle(mode: u32, mask: u32, value: u32, lane: u32, limit: u32) -> u32;
    unsafe fn ballot(mask: u32, predicate: u32) -> u32;
    unsafe fn atomic_32(operation: u32, place: *mut u8, value: u32, expected: u32) -> u32;
    unsafe fn atomic_64(operation: u32, place: *mut u8, value: u64, expected: u64) -> u64;
    unsafe fn load_read_only(to: *mut u8, from: *const u8, size: u32);
    unsafe fn print(format: *const u8, arguments: *const u8);
    safe fn dynamic_shared() -> *mut u8;
    safe fn dynamic_shared_size() -> u32;
    // 1 for global memory, 3 for shared, and 0 for any other.
    safe fn space(place: *const u8) -> u32;
    // What PTX takes for an address in the shared state space.
    safe fn shared_address(place: *const u8) -> u32;
    unsafe fn cluster_barrier();
    unsafe fn cluster_map(own: *const u8, rank: u32) -> *mut u8;
    // The same, where the build proves what `cluster.rs` says. `rank` is one of the cluster's.
    safe fn cluster_map_shared(own: *const u8, rank: u32) -> *mut u8;
    safe fn cluster_map_tile(own: *const u8, rank: u32) -> *mut u8;
    safe fn wait_for_dependencies();
    safe fn has_panicked() -> u32;
    unsafe fn exit_unless(condition: u32);
    // LLVM takes this for a read and a write of all of the buffer.
    safe fn touch(buffer: *const u8);

    // Markers. The build fails unless all of a block's threads reach `together` together, and with
    // one value. Each call of `shared` in the source, and each of `tile` after inlining, becomes an
    // allocation.
    safe fn together(value: *const u8);
    safe fn together_in_cluster(value: *const u8);
    safe fn together_in_grid(value: *const u8);
    // Begins a barrier of the grid.
    safe fn grid_meeting();
    safe fn shared(size: usize, align: usize) -> *mut u8;
    safe fn tile(size: usize, align: usize) -> *mut u8;
    safe fn unroll(count: u32);
    // The architecture that the kernel is built for, as 80 for sm_80; `usual` if nothing names one.
    safe fn architecture(usual: u32) -> u32;
    // A kernel that can reach this one may share a written buffer between its threads.
    safe fn exposed();
    // One that can reach this has `Unordered` shared memory.
    safe fn unordered_shared();
    // The build fails unless these point into a read-only buffer, and `Unordered` shared memory.
    safe fn copy_source(place: *const u8);
    safe fn copy_target(place: *const u8);
    // The build fails unless all of a warp's lanes reach these together. The first gives whether
    // its proof needs whole warps along x. The second gives whether they are proved to pass the same.
    safe fn warp_together() -> bool;
    safe fn is_warp_uniform(place: *const u8, stride: u32) -> bool;
    // The address modulo 32.
    safe fn misalignment(place: *const u8) -> u32;
    // `claim` becomes a barrier if it can follow a `release` of that memory with none between.
    safe fn claim(storage: *const u8);
    safe fn release(storage: *const u8);
    // Gives `field`. What the launch checks say of a `#[from]` buffer holds for this copy alone.
    safe fn inner_buffer(field: *const u8) -> *mut u8;
}

#[cfg(target_arch = "nvptx64")]
unsafe extern "C" {
    #[link_name = "ferry.out_of_bounds"]
    pub safe fn out_of_bounds(index: i64, length: i64) -> !;

    /// Becomes the C++ function of that record. The addresses of its arguments follow.
    #[link_name = "ferry.cxx"]
    pub fn call_cxx(record: *const u8, result: *mut u8, ...);
}

#[cfg(not(target_arch = "nvptx64"))]
pub fn out_of_bounds(index: i64, length: i64) -> ! {
    panic!("index out of bounds: the len is {length} but the index is {index}")
}

/// Has `ferry build` refuse the kernel if some of a block's threads could get here without the rest.
#[inline(always)]
pub fn require_whole_block() {
    together(core::ptr::null());
}

/// Likewise for the threads of a cluster, all of which must have the same `value`.
#[inline(always)]
pub fn require_whole_cluster(value: *const u8) {
    together(value);
    together_in_cluster(value);
}

/// Likewise for all threads of the launch.
#[inline(always)]
pub fn require_whole_grid(value: *const u8) {
    together(value);
    together_in_grid(value);
}
