use ferry::prelude::*;

#[kernel]
pub fn repeat(
    #[len(n)] out: &mut [i32],
    #[len(rest)] input: &[i32],
    #[len(n)] which: &[i32],
    shift: i32,
    scale: f32,
    n: i32,
) {
    let i = thread::index_1d();
    if i < n {
        let near = input[(i.get() as i32 + shift) as usize]; // near
        let far = || input[which[i] as usize]; // far
        out[i] = if near > 0 { (scale * far() as f32) as i32 } else { 0 };
    }
}

#[kernel]
pub fn wrap(#[len(n)] out: &mut [i32], #[len(rest)] input: &[i32], start: u8, end: u8, n: i32) {
    let i = thread::index_1d();
    if i < n {
        let (mut sum, mut k) = (0, i.get() as u8);
        while k < end {
            sum = 3 * sum % 1009 + input[usize::from(k.wrapping_add(start))]; // wrap
            k = k.wrapping_add(7);
        }
        out[i] = sum;
    }
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Table {
    negate: bool,
    weights: [i32; 32],
    twice: bool,
    count: i32,
}

#[kernel]
pub fn table(#[len(n)] out: &mut [i32], t: Table, n: i32) {
    let i = thread::index_1d();
    if i < n {
        let sum = t.weights[..t.count as usize].iter().fold(0, |sum, w| sum * out[i] % 1009 + w);
        out[i] = match (t.negate, t.twice) {
            (true, _) => -sum,
            (_, true) => sum + sum,
            _ => sum,
        };
    }
}

#[kernel]
pub fn skip(#[len(n)] out: &mut [i32], t: Table, n: i32) {
    let (i, weights) = (thread::index_1d(), t.weights);
    if i < n {
        let mut sum = weights[(out[i] % 32 + t.count / 8) as usize]; // skip
        for (k, w) in t.weights.into_iter().enumerate().skip(t.count as usize) {
            sum = sum * k as i32 % 1009 + w;
        }
        out[i] = sum;
    }
}

#[kernel]
pub fn upwind(
    #[len(n)] out: &mut [i32],
    #[len(rest)] input: &[i32],
    #[len(n)] wind: &[i32],
    shift: i32,
    n: i32,
) {
    let i = thread::index_1d();
    if i < n {
        let own = i.get() as i32;
        let from = if wind[i] > 0 { own + shift } else { own };
        out[i] += input[from as usize]; // upwind
    }
}

/// The original needs no table.
#[kernel]
pub fn pick(#[len(n)] out: &mut [i32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        let mut table = [0; 256];
        table[(n & 255) as usize] = n;
        out[i] = table[(out[i] & 255) as usize]; // pick
    }
}

#[kernel]
pub fn blend(#[len(n)] out: &mut [i32], n: i32, #[variable("factors")] factors: &[i32; 40]) {
    let i = thread::index_1d();
    if i < n {
        let mut sum = out[i] + factors[i.get() as usize % 40];
        for _ in 0..n / 1024 {
            for factor in factors {
                unroll!(40);
                sum = ((3 * sum + factor) & 0xfffff) ^ factor;
            }
        }
        out[i] = sum;
    }
}

#[kernel]
pub fn stage(#[len(n)] out: &mut [i32], shift: i32, n: i32) {
    let i = thread::index_1d();
    if i < n {
        let own = &block::dynamic_shared::<i32>()[(block::thread().get()[0] + shift) as usize];
        own.set(out[i]);
        out[i] += own.get() % shift;
    }
}

#[kernel]
pub fn weigh(
    #[len(n)] out: &mut [i32],
    n: i32,
    #[variable("factors")] factors: &[i32; 40],
    #[variable("marks")] marks: &mut [i32],
) {
    let i = thread::index_1d();
    if i < n {
        let sum = factors[..16].iter().fold(out[i], |sum, factor| 3 * sum % 1009 + factor);
        out[i] = (0.3 * sum as f32) as i32;
        if i < marks.len() {
            marks[i] = sum;
        }
    }
}

#[repr(C)]
#[derive(Clone, Copy, DeviceCopy)]
pub struct Record {
    fields: [i64; 4],
}

#[kernel]
pub fn scatter(#[len(n)] out: &mut [Record], #[len(n)] input: &[i32], n: i32) {
    let i = thread::index_1d();
    if i < n {
        let value = i64::from(input[input[i] as usize]);
        out[i] = Record { fields: [value, value + 1, value + 2, value + 3] };
    }
}
