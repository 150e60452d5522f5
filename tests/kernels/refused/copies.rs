//! Ways to use memory that an asynchronous copy has in flight, or to copy between the wrong kinds.

mod keep_a_stage_over_a_step {
    #[kernel]
    fn k(#[len(64, 8)] a: &[f32]) {
        let mut stages =
            pipeline::stages::<Tile<f32, 64>, 2>(8, |y, tile| tile.copy::<4>(a, [0, y], [64, 1]));
        let first = stages.advance();
        stages.advance(); //~ more than once at a time
        let _ = first[0];
    }
}

mod read_a_stage_that_is_being_filled {
    #[kernel]
    fn k() {
        pipeline::stages::<Tile<f32, 64>, 2>(8, |_, tile| drop(tile[0])); //~ cannot index into
    }
}

mod copy_twice_to_one_stage {
    #[kernel]
    fn k(#[len(64, 8)] a: &[f32]) {
        pipeline::stages::<Tile<f32, 64>, 2>(8, |_, tile| {
            tile.copy::<4>(a, [0, 0], [64, 1]);
            tile.copy::<4>(a, [0, 1], [64, 1]); //~ moved value: `tile`
        });
    }
}

mod fill_a_stage_later {
    #[kernel]
    fn k() {
        let mut kept = None;
        pipeline::stages::<Tile<f32, 64>, 2>(8, |_, tile| kept = Some(tile)); //~ escapes outside
    }
}

mod write_to_a_stage {
    #[kernel]
    fn k() {
        let mut stages = pipeline::stages::<Tile<f32, 64>, 2>(8, |_, _| {});
        block::sync(*stages.advance()); //~ cannot move out of a shared reference
    }
}

mod advance_without_the_rest {
    #[kernel]
    fn k() {
        let mut stages = pipeline::stages::<Tile<f32, 64>, 2>(8, |_, _| {});
        for _ in 0..block::thread().rank() {
            stages.advance(); //~ may get here without the rest
        }
    }
}

mod deal_out_pieces_in_two_ways {
    #[kernel]
    fn k(#[len(64, 8)] a: &[f32]) {
        let width = 4 << (block::thread().rank() % 2);
        pipeline::stages::<Tile<f32, 64, 8>, 2>(8, |_, tile| {
            tile.copy::<4>(a, [0, 0], [width, 8]) //~ may pass different tiles
        });
    }
}

mod copy_from_a_written_buffer {
    #[kernel]
    fn k(a: &mut [f32]) {
        let own = core::slice::from_ref(&a[thread::index_1d()]);
        pipeline::copy::<1, _>(shared!([f32; 4]), own); //~ may not be from a read-only buffer
    }
}

mod copy_from_a_local_array {
    #[kernel]
    fn k(x: f32) {
        let local = [x; 64];
        pipeline::stages::<Tile<f32, 64>, 2>(8, |_, tile| {
            tile.copy::<1>(Field::new(&local, [64, 1]), [0, 0], [64, 1]) //~ from a read-only buffer
        });
    }
}

mod copy_to_a_tile {
    #[kernel]
    fn k(#[len(1)] a: &[f32]) {
        let mut tile = Tile::<f32, 32>::new();
        let own = Unordered::from_mut(&mut tile[block::thread()]);
        pipeline::copy::<1, _>(core::slice::from_ref(own), a); //~ may not be to unordered shared
    }
}

mod copy_to_a_buffer {
    #[kernel]
    fn k(#[len(4)] to: &[Unordered<f32>], #[len(4)] a: &[f32], far: bool) {
        let near: &[_] = shared!([f32; 4]);
        pipeline::copy::<1, _>(if far { to } else { near }, a); //~ may not be to unordered shared
    }
}

mod copy_twelve_bytes {
    #[kernel]
    fn k(#[len(4)] a: &[f32]) {
        pipeline::copy::<3, _>(shared!([f32; 4]), a); //~ a copy moves 4, 8 or 16 bytes
    }
}

mod set_up_a_pipeline_that_is_in_use {
    #[kernel]
    fn k(n: i32) {
        for _ in 0..n {
            pipeline::split::<2>(32).producer_commit(); //~ made inside a loop
        }
    }
}

mod set_up_a_pipeline_in_some_threads {
    #[kernel]
    fn k() {
        if block::thread().rank() > 0 {
            pipeline::split::<2>(32).consumer_wait(); //~ may get here without the rest
        }
    }
}
