//! Ways to reach an element that another thread may own.

mod write_by_number {
    #[kernel]
    fn k(a: &mut [f32]) {
        a[0] = 1.0; //~ does not prove that this thread owns the element
    }
}

mod write_a_neighbour {
    #[kernel]
    fn k(a: &mut [f32]) {
        a[thread::index_1d().get() + 1] = 1.0; //~ does not prove that this thread owns
    }
}

mod read_what_others_write {
    #[kernel]
    fn k(a: &mut [f32]) {
        let i = thread::index_1d();
        a[i] = a[i.get() / 2]; //~ does not prove that this thread owns
    }
}

mod view_as_a_slice {
    #[kernel]
    fn k(a: &mut [f32]) {
        let _: &[f32] = &a; //~ mismatched types
    }
}

mod add_to_an_index {
    #[kernel]
    fn k(a: &mut [f32]) {
        a[thread::index_1d() + 1] = 1.0; //~ cannot add `{integer}` to `Index1d`
    }
}

mod forge_an_index {
    #[kernel]
    fn k(a: &mut [f32]) {
        a[thread::Index1d(0, core::marker::PhantomData)] = 1.0; //~ is private
    }
}

mod change_an_index {
    #[kernel]
    fn k(a: &mut [f32]) {
        let mut i = thread::index_1d();
        i.0 = 0; //~ is private
        a[i] = 1.0;
    }
}

mod default_index {
    #[kernel]
    fn k(a: &mut [f32]) {
        a[<thread::Index1d as Default>::default()] = 1.0; //~ `Index1d: Default` is not satisfied
    }
}

mod index_in_a_static {
    static STOLEN: Option<thread::Index1d> = None; //~ cannot be shared between threads
}

mod index_through_a_tile {
    #[kernel]
    fn k() {
        Tile::<thread::Index1d, 32>::new(); //~ `Index1d: DeviceCopy`
    }
}

mod index_through_a_shuffle {
    #[kernel]
    fn k(a: &mut [f32]) {
        a[warp::shuffle(thread::index_1d(), 0)] = 1.0; //~ `Index1d: Shuffled` is not satisfied
    }
}

mod two_mappings_on_one_buffer {
    #[kernel]
    fn k(#[len(n, n)] a: &mut [f32], n: i32) {
        a[thread::index_2d()] = 1.0;
        a[thread::index_1d()] = 2.0; //~ does not prove that this thread owns
    }
}

mod index_with_too_few_axes {
    #[kernel]
    fn k(#[len(n, n, n)] a: &mut [f32], n: i32) {
        a[thread::index_2d()] = 1.0; //~ does not prove that this thread owns
    }
}

mod place_in_the_block_as_an_index {
    #[kernel]
    fn k(a: &mut [f32]) {
        a[block::thread()] = 1.0; //~ does not prove that this thread owns
    }
}

mod leader_in_a_buffer_of_threads {
    #[kernel]
    fn k(a: &mut [f32]) {
        a[block::leader().unwrap()] = 1.0; //~ does not prove that this thread owns
    }
}

mod key_of_ones_own {
    struct Any;
    impl ferry::layout::Owns<Any> for ferry::layout::Linear {
        //~ requires an `unsafe impl`
        fn has(&self, _: Any) -> bool {
            true
        }
        fn locate(&self, _: Any) -> isize {
            0
        }
    }
}

mod mapping_of_ones_own {
    struct Everything;
    impl ferry::layout::Mapping for Everything {
        //~ Sealed` is not satisfied
        const MAX_THREADS: [i64; 3] = [0; 3];
    }
}

mod two_references_to_one_element {
    #[kernel]
    fn k(a: &mut [f32]) {
        let i = thread::index_1d();
        core::mem::swap(&mut a[i], &mut a[i]); //~ as mutable more than once
    }
}

mod clone_a_view {
    #[kernel]
    fn k(a: &mut [f32]) {
        let _ = Clone::clone(&a); //~ Clone` is not satisfied
    }
}

mod keep_a_buffer_past_the_launch {
    fn keep(_: &'static [f32]) {}
    #[kernel]
    fn k(a: &[f32]) {
        keep(a); //~ borrow lasts for `'static`
    }
}

mod write_an_input {
    #[kernel]
    fn k(#[len(n, n)] a: &[f32], n: i32) {
        a[thread::index_2d()] = 1.0; //~ cannot assign
    }
}

mod call_a_kernel_with_other_buffers {
    #[kernel]
    fn inner(#[len(n, n)] a: &mut [f32], n: i32) {}
    #[kernel]
    fn k(#[len(n, n)] a: &mut [f32], n: i32) {
        inner(a, n); //~ mismatched types
    }
}

mod view_that_depends_on_the_thread {
    #[kernel]
    fn k(
        #[len(n)]
        #[view(a.shift([-block::index()[0]]))] //~ cannot call non-const function
        a: &mut [f32],
        n: i32,
    ) {
    }
}

mod view_that_depends_on_a_buffer {
    #[kernel]
    fn k(
        #[len(n)]
        #[view(a.shift([by[0]]))] //~ cannot find value `by`
        a: &mut [f32],
        #[len(1)] by: &[i32],
        n: i32,
    ) {
    }
}

mod view_that_depends_on_a_counter {
    use core::sync::atomic::{AtomicI32, Ordering::Relaxed};
    static COUNTER: AtomicI32 = AtomicI32::new(0);
    #[kernel]
    fn k(
        #[len(n)]
        #[view(a.shift([COUNTER.fetch_sub(1, Relaxed)]))] //~ cannot call non-const method
        a: &mut [f32],
        n: i32,
    ) {
    }
}

mod view_that_hides_unsafe_code {
    #[kernel]
    fn k(
        #[len(n)]
        #[view((core::ptr::read(&a), a))] //~ requires unsafe
        a: &mut [f32],
        n: i32,
    ) {
    }
}

mod one_layout_twice {
    #[kernel]
    fn k(
        #[len(n)]
        #[view((a.shift([1]), a))] //~ use of moved value: `a`
        a: &mut [f32],
        n: i32,
    ) {
    }
}

mod layout_of_another_buffer {
    #[kernel]
    fn k(
        #[len(1)]
        #[view(b.into_parts().1)] //~ cannot find value `b`
        a: &mut [f32],
        #[len(n, n)] b: &[f32],
        n: i32,
    ) {
    }
}

mod write_the_read_only_part {
    #[kernel]
    fn k(
        #[len(n)]
        #[view(a.read_only())]
        a: &mut [f32],
        n: i32,
    ) {
        a[thread::index_1d()] = 1.0; //~ cannot assign
    }
}

mod four_axes_for_threads {
    #[kernel]
    fn k(#[len(n, n, n, n)] a: &mut [f32], n: i32) {} //~ does not give each element to one thread
}

mod neighbour_of_an_in_place_source {
    #[kernel]
    fn k(
        #[len(n)] to: &mut [f32],
        #[len(n)]
        #[in_place(to)]
        from: &[f32],
        n: i32,
    ) {
        from.read(0); //~ does not prove that this thread owns
    }
}

mod reference_into_an_in_place_pair {
    #[kernel]
    fn k(
        #[len(n)] to: &mut [f32],
        #[len(n)]
        #[in_place(to)]
        from: &[f32],
        n: i32,
    ) {
        let _ = &from[thread::index_1d()]; //~ cannot index into a value of type `InPlace
    }
}

mod in_place_with_other_extents {
    #[kernel]
    fn k(
        #[len(n, m)] to: &mut [f32],
        #[len(m, n)]
        #[in_place(to)] //~ with the same extents
        from: &[f32],
        n: i32,
        m: i32,
    ) {
    }
}

mod in_place_with_another_type {
    #[kernel]
    fn k(
        #[len(n)] to: &mut [[f32; 2]],
        #[len(n)]
        #[in_place(to)] //~ hold different types
        from: &[u64],
        n: i32,
    ) {
    }
}

mod in_place_with_extents_that_only_read_alike {
    macro_rules! pair {
        ($sum:expr) => {
            #[kernel]
            fn k(
                #[len(3 + 1 * 2, 8)] to: &mut [f32],
                #[len($sum * 2, 8)]
                #[in_place(to)] //~ with the same extents
                from: &[f32],
            ) {
            }
        };
    }
    pair!(3 + 1);
}

mod view_that_asks_whether_it_is_a_constant {
    #![feature(core_intrinsics)] //~ is not in the list of allowed features
    #[kernel]
    fn k() {}
}

mod index_from_a_function_of_ones_own {
    #[export_name = "ferry.thread_x"] //~ unsafe attribute used without unsafe
    extern "C" fn always_zero() -> u32 {
        0
    }
}

mod unordered_and_owned {
    #[kernel]
    fn k(a: &mut [Unordered<f32>]) {} //~ leave out its `mut`
}

mod reference_into_an_unordered {
    #[kernel]
    fn k(a: &[Unordered<[f32; 2]>]) {
        let _: &[f32] = &a[0]; //~ mismatched types
    }
}

mod cast_from_padding {
    #[kernel]
    fn k(a: &[Unordered<u8>]) {
        #[repr(C)]
        #[derive(Clone, Copy, DeviceCopy)]
        struct Padded(u8, u32);
        let mut own = [Padded(0, 0)];
        let bytes = Unordered::cast::<u8>(Unordered::from_mut_slice(&mut own)); //~ with padding
        a[0].set(bytes[1].get());
    }
}

mod shared_bools {
    #[kernel]
    fn k() {
        assert!(shared!(bool).get()); //~ use ferry::Bool
    }
}

mod bytes_into_bools {
    #[kernel]
    fn k() {
        let mut flags = [false; 2];
        ferry::reinterpret_mut::<u8>(&mut flags)[0] = 2; //~ use ferry::Bool
        assert!(flags[0]);
    }
}

mod padding_into_a_buffer {
    #[kernel]
    fn k(#[view(a.owned(0, [Owner::X.step(8)]))] a: &mut [u8]) {
        #[repr(C)]
        #[derive(Clone, Copy, DeviceCopy)]
        struct Padded(u8, u32);
        *a.wide(0) = Padded(0, 0); //~ with padding
    }
}

mod wider_atomics {
    #[kernel]
    fn k(#[len(1)] a: &[Atomic<u32>]) {
        Atomic::<u64>::cast(a)[0].store(0); //~ only within a size
    }
}
