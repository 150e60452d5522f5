//! Ways to race between blocks, or to reach the memory of a block that is not running.

mod barrier_in_one_block {
    #[kernel]
    fn k() {
        if cluster::rank() == 0 {
            cluster::barrier(); //~ some threads of a cluster may get here without the rest
        }
    }
}

mod barrier_by_what_shared_memory_holds {
    #[kernel]
    fn k() {
        if block::reduce(block::index()[0], |a, b| a + b) > 0 {
            cluster::barrier(); //~ some threads of a cluster may get here without the rest
        }
    }
}

mod barrier_by_what_a_tile_holds {
    #[kernel]
    fn k() {
        let mut tile = Tile::<i32, 32>::new();
        tile[block::thread()] = block::index()[0];
        for _ in 0..block::sync(tile)[0] {
            cluster::barrier(); //~ some threads of a cluster may get here without the rest
        }
    }
}

mod blocks_pass_different_tiles {
    #[kernel]
    fn k() {
        let (a, b) = (Tile::<f32, 32>::new(), Tile::<f32, 32>::new());
        let mine = if cluster::rank() == 0 { a } else { b };
        cluster::sync(mine); //~ the threads of a cluster may pass different tiles
    }
}

mod block_may_not_have_begun {
    #[kernel]
    fn k() {
        cluster::map(shared!(f32), 0).set(1.0); //~ a block that has not begun
        cluster::barrier();
    }
}

mod block_may_have_ended {
    #[kernel]
    fn k(#[len(1)] out: &[Unordered<f32>], early: i32) {
        let tile = cluster::sync(Tile::<f32, 32>::new());
        out[0].set(tile.of_block(0)[0]); //~ a block that has ended
        if early == 0 {
            cluster::barrier();
        }
    }
}

mod mapping_kept_in_an_array {
    #[kernel]
    fn k(which: i32) {
        let own = shared!(f32);
        let all = [cluster::map(own, 0), cluster::map(own, 1), own];
        cluster::barrier();
        all[which as usize].set(1.0); //~ a block that has ended
    }
}

mod mapping_of_a_tile_s_element {
    #[kernel]
    fn k() {
        let mut tile = Tile::<f32, 32>::new();
        cluster::barrier();
        cluster::map(Unordered::from_mut(&mut tile[block::thread()]), 0).set(1.0); //~ not this block's to share
        cluster::barrier();
    }
}

mod mapping_of_global_memory {
    #[kernel]
    fn k(#[len(1)] out: &[Unordered<f32>]) {
        cluster::barrier();
        cluster::map(out, 0)[0].set(1.0); //~ not this block's to share
        cluster::barrier();
    }
}

mod grid_barrier_in_one_cluster {
    #[kernel]
    fn k(#[len(n)] x: &mut [f32], n: i32) {
        if cluster::index()[0] == 0 {
            grid::sync(x); //~ some threads of the grid may get here without the rest
        }
    }
}

mod grid_barrier_out_of_step {
    #[kernel]
    fn k(#[len(n)] x: &mut [f32], n: i32) {
        if block::index()[0] == 0 {
            grid::barrier(); //~ some threads of the grid may get here without the rest
        }
        grid::sync(x);
    }
}

mod blocks_pass_different_views {
    #[kernel]
    fn k(#[len(n)] x: &mut [f32], #[len(n)] y: &mut [f32], n: i32) {
        grid::sync(if block::index()[0] == 0 { x } else { y }); //~ may pass different views
    }
}

mod write_while_the_grid_reads {
    #[kernel]
    fn k(#[len(n)] x: &mut [f32], n: i32) {
        let reading = grid::sync(x);
        x[thread::index_1d()] = reading.all()[0]; //~ moved
    }
}
