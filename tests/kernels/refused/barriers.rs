//! Ways to race in shared memory, or to reach a barrier without the rest of the block.

mod read_before_the_barrier {
    #[kernel]
    fn k() {
        let mut tile = Tile::<f32, 32>::new();
        tile[block::thread()] = 1.0;
        let _ = tile[0]; //~ this tile is being written
    }
}

mod write_before_the_next_barrier {
    #[kernel]
    fn k() {
        let mut tile = block::sync(Tile::<f32, 32>::new());
        tile[0] = tile[1]; //~ cannot assign
    }
}

mod fill_before_the_next_barrier {
    #[kernel]
    fn k() {
        block::sync(Tile::<f32, 32>::new()).fill(|[_]| 1.0); //~ no method named `fill`
    }
}

mod write_with_the_old_handle {
    #[kernel]
    fn k() {
        let mut tile = Tile::<f32, 32>::new();
        let _reading = block::sync(tile);
        tile[block::thread()] = 1.0; //~ moved value: `tile`
    }
}

mod keep_a_reference_over_a_barrier {
    #[kernel]
    fn k(a: &mut [f32]) {
        let tile = block::sync(Tile::<f32, 32>::new());
        let field = tile.field();
        block::sync(tile); //~ because it is borrowed
        a[thread::index_1d()] = field[0];
    }
}

mod change_phase_without_a_barrier {
    #[kernel]
    fn k() {
        ferry::Phase::advance(Tile::<f32, 32>::new()); //~ requires unsafe
    }
}

mod tile_with_too_few_coordinates {
    #[kernel]
    fn k() {
        Tile::<f32, 8, 8>::new().fill(|[_]| 1.0); //~ one coordinate for each of its axes
    }
}

mod bool_in_a_tile {
    #[kernel]
    fn k() {
        Tile::<bool, 32>::new(); //~ use ferry::Bool
    }
}

mod raw_barrier {
    #[kernel]
    fn k() {
        raw::sync_threads(); //~ requires unsafe
    }
}

mod barrier_in_a_branch {
    #[kernel]
    fn k(n: i32) {
        let tile = Tile::<f32, 32>::new();
        if thread::index_1d() < n {
            block::sync(tile); //~ may get here without the rest
        }
    }
}

mod barrier_after_a_return {
    #[kernel]
    fn k(n: i32) {
        if thread::index_1d() >= n {
            return;
        }
        block::count(true); //~ may get here without the rest
    }
}

mod barrier_in_both_branches {
    #[kernel]
    fn k(a: &mut [i32]) {
        let i = thread::index_1d();
        a[i] = if i < 7 { block::count(true) } else { block::count(false) }; //~ may get here without the rest
    }
}

mod barrier_in_a_grid_stride_loop {
    #[kernel]
    fn k(a: &mut [f32]) {
        for i in thread::grid_stride(a.len()) {
            a[i] = block::reduce(a[i], f32::max); //~ may get here without the rest
        }
    }
}

mod barrier_after_a_loop_that_threads_leave_apart {
    #[kernel]
    fn k(x: &[i32]) {
        let mut steps = 0;
        while x[steps] > block::thread().rank() {
            steps += 1;
        }
        if steps > 3 {
            block::count(true); //~ may get here without the rest
        }
    }
}

mod barrier_that_depends_on_an_own_element {
    #[kernel]
    fn k(a: &mut [f32]) {
        if a[thread::index_1d()] > 0.0 {
            block::count(true); //~ may get here without the rest
        }
    }
}

mod barrier_that_depends_on_an_atomic {
    #[kernel]
    fn k(flag: &Atomic<u32>) {
        if flag.load() == 0 {
            block::count(true); //~ may get here without the rest
        }
    }
}

mod barrier_that_depends_on_a_local_array {
    #[kernel]
    fn k(n: usize, m: usize) {
        let mut marks = [false; 64];
        marks[block::thread().rank() as usize % 64] = true;
        marks[m] = false;
        if marks[n] {
            block::count(true); //~ may get here without the rest
        }
    }
}

mod barrier_that_depends_on_a_local_address {
    #[kernel]
    fn k() {
        let rank = block::thread().rank();
        if *core::hint::black_box(&rank) == 0 {
            block::count(true); //~ may get here without the rest
        }
    }
}

mod barrier_that_depends_on_maths {
    #[kernel]
    fn k() {
        if (block::thread().rank() as f64).frexp().1 > 2 {
            block::count(true); //~ may get here without the rest
        }
    }
}

mod barrier_that_depends_on_a_vote {
    #[kernel]
    fn k() {
        if warp::ballot(block::thread().rank() < 40) == !0 {
            block::count(true); //~ may get here without the rest
        }
    }
}

mod barrier_that_depends_on_the_active_lanes {
    #[kernel]
    fn k() {
        if raw::active_mask() == !0 {
            block::count(true); //~ may get here without the rest
        }
    }
}

mod barrier_in_a_helper {
    #[inline(never)]
    fn helper() {
        block::count(true); //~ may get here without the rest
    }
    #[kernel]
    fn k() {
        if block::leader().is_some() {
            helper();
        }
    }
}

mod barrier_behind_a_function_pointer {
    fn wait() {
        block::count(true); //~ called through a pointer
    }
    #[kernel]
    fn k() {
        [wait, || ()][block::thread().rank() as usize % 2]();
    }
}

mod barrier_in_a_destructor {
    struct Guard;
    impl Drop for Guard {
        fn drop(&mut self) {
            block::count(true); //~ may get here without the rest
        }
    }
    #[kernel]
    fn k() {
        let guard = Guard;
        if block::leader().is_some() {
            core::mem::forget(guard);
        }
    }
}

mod barrier_in_a_recursion {
    fn descend(depth: i32) -> i32 {
        if depth == 0 {
            return 1;
        }
        descend(depth - 1) * block::count(true) + descend(depth / 2) //~ that is recursive
    }
    #[kernel]
    fn k(a: &mut [i32]) {
        a[thread::index_1d()] = descend(block::thread().rank());
    }
}

mod barrier_while_combining {
    #[kernel]
    fn k(a: &mut [i32]) {
        let i = thread::index_1d();
        a[i] = block::reduce(a[i], |x, y| x + block::count(y > 0)); //~ may get here without the rest
    }
}

mod barrier_while_filling {
    #[kernel]
    fn k() {
        Tile::<i32, 40>::new().fill(|[_]| block::count(true)); //~ may get here without the rest
    }
}

mod shuffle_in_a_branch {
    #[kernel]
    fn k(a: &mut [f32]) {
        let i = thread::index_1d();
        if i < a.len() {
            a[i] = warp::shuffle(a[i], 0); //~ may get here without the rest
        }
    }
}

mod threads_that_pass_different_tiles {
    #[kernel]
    fn k(a: &mut [f32]) {
        let (mut first, mut second) = (Tile::<f32, 32>::new(), Tile::<f32, 32>::new());
        if block::leader().is_some() {
            core::mem::swap(&mut first, &mut second);
        }
        let reading = block::sync(first); //~ may pass different tiles
        second[block::thread()] = 1.0;
        a[thread::index_1d()] = reading[0];
    }
}

mod new_tile_over_one_that_is_being_read {
    #[kernel]
    fn k(a: &mut [f32], rounds: i32) {
        for round in 0..rounds {
            let mut tile = Tile::<f32, 32>::new(); //~ made inside a loop
            tile[block::thread()] = round as f32;
            a[thread::index_1d()] += block::sync(tile)[0];
        }
    }
}

mod barrier_that_depends_on_a_stored_reference {
    #[kernel]
    fn k(n: usize, m: usize) {
        let (mut a, mut b) = (0, 0);
        let places = [&mut a, &mut b];
        *places[n] = block::thread().rank();
        if [a, b][m] == 0 {
            block::count(true); //~ may get here without the rest
        }
    }
}

mod barrier_that_depends_on_a_lane_of_a_reduction {
    #[kernel]
    fn k() {
        if warp::reduce(block::thread().rank(), i32::max) < 32 {
            block::count(true); //~ may get here without the rest
        }
    }
}

mod barrier_that_other_threads_spin_before {
    #[kernel]
    fn k() {
        if block::thread().rank() > 3 {
            loop {
                block::count(false); //~ may get here without the rest
            }
        }
        block::count(true);
    }
}

mod barrier_on_the_way_to_a_panic {
    #[kernel]
    fn k() {
        if block::thread().rank() > 3 {
            block::count(false); //~ may get here without the rest
            panic!();
        }
        block::count(true);
    }
}

mod barrier_that_a_thread_skips_for_one_round {
    #[kernel]
    fn k(rounds: i32) {
        for round in 0..rounds {
            if round == block::thread().rank() {
                continue;
            }
            block::count(true); //~ may get here without the rest
        }
    }
}

mod barrier_that_depends_on_a_tile_of_atomics {
    #[kernel]
    fn k() {
        let tile = block::sync(Tile::<Atomic<i32>, 1>::new());
        if tile[0].fetch_add(1) == 0 {
            block::count(true); //~ may get here without the rest
        }
    }
}

mod branch_on_the_clock {
    #[kernel]
    fn k() {
        if thread::clock() % 2 == 0 {
            block::count(true); //~ may get here without the rest
        }
    }
}

mod branch_on_unordered_memory {
    #[kernel]
    fn k(flag: &Unordered<i32>) {
        if flag.get() != 0 {
            block::sync(Tile::<f32, 32>::new()); //~ may get here without the rest
        }
    }
}

mod some_reduce_a_tile {
    #[kernel]
    fn k() {
        let tile = Tile::<f32, 32>::new();
        if block::barrier_any(true) {
            tile.reduce(f32::max); //~ may get here without the rest
        }
    }
}
