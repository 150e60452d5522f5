//! Ways to reach a tensor operation without the rest of the warp, or to mix up its operands.

mod some_lanes {
    #[kernel]
    fn k() {
        if block::thread().rank() < 48 {
            mma::m8n8k4([1.0], [1.0], [0.0; 2]); //~ some lanes of a warp may get to
        }
    }
}

mod up_to_and_including_a_warp {
    #[kernel]
    fn k() {
        if block::thread().rank() <= 32 {
            mma::m8n8k4([1.0], [1.0], [0.0; 2]); //~ some lanes of a warp may get to
        }
    }
}

mod half_warps {
    #[kernel]
    fn k(n: i32) {
        for _ in block::thread().rank() / 16..n {
            mma::load::<1>(shared!([u32; 4])); //~ some lanes of a warp may get to
        }
    }
}

mod shifted_warps {
    #[kernel]
    fn k(a: &[f32], n: u32) {
        if (block::thread().get()[0] as u32 + n) / 32 == 1 {
            wmma::Accumulator::<16, 16, 8, f32>::load(a, 16, wmma::RowMajor); //~ some lanes of a warp
        }
    }
}

mod negative_numbers_round_the_other_way {
    #[kernel]
    fn k() {
        if (block::thread().get()[0] + -64) / 32 == 0 {
            mma::m8n8k4([1.0], [1.0], [0.0; 2]); //~ some lanes of a warp may get to
        }
    }
}

mod rows_of_half_a_warp {
    #[kernel(block = (16, 4))]
    fn k(a: &[Unordered<f64>]) {
        if block::thread().get()[1] == 0 {
            wmma::Accumulator::<8, 8, 4, f64>::filled(1.0).store(a, 8, wmma::RowMajor);
            //~ some lanes
        }
    }
}

mod a_shuffle_within_half_a_warp {
    #[kernel]
    fn k() {
        if warp::ALL.width(16).shuffle(warp::lane(), 0) == 0 {
            mma::m8n8k4([1.0], [1.0], [0.0; 2]); //~ some lanes of a warp may get to
        }
    }
}

mod store_to_an_input {
    #[kernel]
    fn k(a: &[f64]) {
        wmma::Accumulator::<8, 8, 4, f64>::filled(1.0).store(a, 8, wmma::RowMajor);
        //~ expected `&[Unordered<f64>]`
    }
}

mod two_kinds_of_factor {
    #[kernel]
    fn k() {
        let (a, b) = (mma::Pairs::<Half, 4>::default(), mma::Pairs::<BFloat16, 2>::default());
        mma::m16n8k16(a, b, [0.0f32; 4]); //~ type mismatch
    }
}

mod no_such_shape {
    #[kernel]
    fn k() {
        wmma::A::<16, 16, 8, Half, wmma::RowMajor>::default(); //~ Holds<
    }
}
