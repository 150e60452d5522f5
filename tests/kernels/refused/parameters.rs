//! Ways to pass what the launch checks cannot see.

mod cell {
    #[kernel]
    fn k(a: &[core::cell::Cell<f32>]) {} //~ cannot hold `Cell<f32>`
}

mod atomic_of_core {
    #[kernel]
    fn k(a: &[core::sync::atomic::AtomicU32]) {} //~ a kernel's buffer cannot hold
}

mod atomic_in_a_struct {
    #[repr(C)]
    #[derive(DeviceCopy)]
    struct Hidden(Atomic<f32>); //~ Atomic<f32>` cannot be passed to a kernel
}

mod atomic_for_one_block {
    #[kernel]
    fn k(a: &[Atomic<f32, scope::Block>]) {} //~ a kernel's buffer cannot hold
}

mod static_atomic_for_one_block {
    static COUNT: Atomic<u32, scope::Block> = Atomic::new(0); //~ mismatched types
}

mod alias_of_a_buffer {
    type Out = &'static mut [f32];
    #[kernel]
    fn k(a: Out) {} //~ cannot be passed to a kernel
}

mod buffer_in_a_tuple {
    #[kernel]
    fn k(a: (&mut [f32],)) {} //~ cannot be passed to a kernel
}

mod buffer_of_references {
    #[kernel]
    fn k(a: &[&f32]) {} //~ cannot hold `&f32`
}

mod one_mutable_value {
    #[kernel]
    fn k(sum: &mut f32) {} //~ every thread would have this same `&mut`
}

mod static_buffer {
    #[kernel]
    fn k(a: &'static [f32]) {} //~ a buffer lasts for one launch
}

mod index {
    #[kernel]
    fn k(i: thread::Index1d) {} //~ `Index1d` cannot be passed to a kernel
}

mod view {
    #[kernel]
    fn k(a: ViewMut<f32>) {} //~ cannot be passed to a kernel
}

mod function {
    #[kernel]
    fn k(f: fn()) {} //~ `fn()` cannot be passed to a kernel
}

mod character {
    #[kernel]
    fn k(c: char) {} //~ `char` cannot be passed to a kernel
}

mod generic_argument_that_is_a_buffer {
    #[kernel(instance(k_slice = <&'static mut [f32]>))] //~ cannot be passed to a kernel
    fn k<T>(a: T) {}
}

mod bool_in_a_buffer {
    #[kernel]
    fn k(a: &[[bool; 2]]) {} //~ use ferry::Bool
}

mod element_of_no_size {
    #[kernel]
    fn k(#[len(rest)] a: &[[f32; 0]]) {} //~ an element takes at least one byte
}

mod reference_in_a_struct {
    #[repr(C)]
    #[derive(Clone, Copy, DeviceCopy)]
    struct Hidden(&'static f32); //~ `&'static f32` cannot be passed to a kernel
}

mod index_in_a_struct {
    #[repr(C)]
    #[derive(Clone, Copy, DeviceCopy)]
    struct Hidden(thread::Index1d); //~ `Index1d` cannot be passed to a kernel
}

mod index_in_a_generic_struct {
    #[repr(C)]
    #[derive(Clone, Copy, DeviceCopy)]
    struct Any<T>(T);
    #[kernel]
    fn k(i: Any<thread::Index1d>) {} //~ `Index1d` cannot be passed to a kernel
}

mod struct_without_a_layout {
    #[derive(Clone, Copy, DeviceCopy)]
    struct Loose(u8, f64); //~ needs #[repr(C)]
}

mod enumeration {
    #[repr(C)]
    #[derive(Clone, Copy, DeviceCopy)]
    enum Side {
        //~ only a struct can be DeviceCopy
        Left,
    }
}

mod plain_data_by_ones_own_word {
    #[derive(Clone, Copy)]
    struct Hidden(&'static f32);
    impl DeviceCopy for Hidden {
        //~ requires an `unsafe impl`
        const TYPE: ferry::__private::Type = u64::TYPE;
    }
}

mod pointee_by_ones_own_word {
    struct Hidden;
    impl ferry::Pointee for Hidden {
        //~ requires an `unsafe impl`
        const WHOLE: ferry::__private::Type = u64::TYPE;
        const BRIEF: ferry::__private::Type = u64::TYPE;
    }
}

mod length_through_deref {
    #[repr(C)]
    #[derive(Clone, Copy, DeviceCopy)]
    struct Outer(i32);
    struct Inner {
        n: i32,
    }
    impl core::ops::Deref for Outer {
        type Target = Inner;
        fn deref(&self) -> &Inner {
            &Inner { n: 1 << 30 }
        }
    }
    #[kernel]
    fn k(#[len(outer.n)] a: &[f32], outer: Outer) {} //~ non-const deref coercion
}

mod length_from_a_call {
    #[kernel]
    fn k(#[len(thread::index_1d().get())] a: &[f32]) {} //~ a length is made of integer parameters
}

mod length_from_a_buffer {
    #[kernel]
    fn k(#[len(n)] a: &[f32], n: &i32) {} //~ cannot find value `n`
}

mod length_that_is_no_integer {
    #[kernel]
    fn k(#[len(n)] a: &[f32], n: f32) {} //~ `f32` is not an integer
}

mod write_through_a_const_pointer {
    #[repr(C)]
    #[derive(Clone, Copy, DeviceCopy)]
    struct State(*const f32);
    #[kernel]
    fn k(
        state: State,
        #[from(state.0)] //~ types differ in mutability
        #[len(1)]
        a: &mut [f32],
    ) {
    }
}

mod two_buffers_from_one_pointer {
    #[kernel]
    fn k(
        p: [*const f32; 1],
        #[from(p[0])]
        #[len(0)]
        a: &[f32],
        #[from(p[00])]
        #[len(9)]
        b: Option<&[f32]>, //~ two buffers come from one pointer
    ) {
    }
}

mod unchecked_promise {
    #[kernel]
    fn k(#[restrict] a: *mut f32) {} //~ it needs an `unsafe fn`
}

mod raw_pointer {
    #[kernel]
    fn k(a: *mut f32) {
        *a = 1.0; //~ dereference of raw pointer is unsafe
    }
}

mod inline_ptx {
    #[kernel]
    fn k() {
        ptx!("exit;"); //~ requires unsafe
    }
}

mod number_printed_as_a_string {
    #[kernel]
    fn k(address: u64) {
        printf!("%s", address); //~ the arguments of printf! do not fit its format
    }
}

mod printf_with_an_argument_missing {
    #[kernel]
    fn k() {
        printf!("%d %d", 1); //~ the arguments of printf! do not fit its format
    }
}

mod printf_that_writes {
    #[kernel]
    fn k(p: *mut i32) {
        printf!("%n", p); //~ does not know one of this format's conversions
    }
}

mod owner_that_is_subtracted {
    #[kernel]
    fn k(#[owned(n - 2 * X)] a: &mut [f32], n: i32) {} //~ a step cannot be subtracted
}

mod remainder_with_no_quotient {
    #[kernel]
    fn k(#[owned(X % n)] a: &mut [f32], n: i32) {} //~ needs a term with `X / w`
}

mod step_after_its_owner {
    #[kernel]
    fn k(#[owned(X * n)] a: &mut [f32], n: i32) {} //~ expected a term such as
}

mod variables_with_no_list {
    #[kernel]
    #[variables(gas::gamma: f64)]
    fn k() {} //~ expected a list such as
}
