//! Launches both builds of each kernel, and compares what they do.

mod device;
mod host;
mod inputs;
mod layout;
pub mod model;

use crate::generate::signature::Signature;
use crate::generate::Kernel;
use inputs::{Contents, Launch};
use std::fmt;

const LAUNCHES: u64 = 96;

struct Panic {
    /// Its coordinates in the grid.
    thread: [usize; 2],
    /// `None` if the host names a line of a library.
    line: Option<u32>,
    /// The index and the length, if it gives them.
    bounds: Option<(u64, u64)>,
    message: String,
}

impl fmt::Display for Panic {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "thread {:?} panics", self.thread)?;
        self.line.map_or(Ok(()), |line| write!(out, " at line {line}"))?;
        self.bounds
            .map_or(Ok(()), |(index, length)| write!(out, " for index {index} of {length}"))?;
        write!(out, " ({})", self.message)
    }
}

/// The bytes of each allocation after a launch. A panic voids them.
type Outcome = Result<Vec<Vec<u8>>, Panic>;

/// The first number that differs. Padding and the bits of a NaN do not count.
fn difference(
    signature: &Signature,
    launch: &Launch,
    host: &[Vec<u8>],
    device: &[Vec<u8>],
) -> Option<String> {
    let allocated =
        signature.buffers.iter().zip(&launch.buffers).filter_map(|(buffer, contents)| {
            matches!(contents, Contents::Bytes(bytes) if !bytes.is_empty()).then_some(buffer)
        });
    for (buffer, (host, device)) in allocated.zip(host.iter().zip(device)) {
        let size = buffer.element.size();
        let elements = host.chunks(size).zip(device.chunks(size)).enumerate();
        for (at, (host, device)) in elements.filter(|(_, (host, device))| host != device) {
            for leaf in buffer.element.leaves() {
                let [host, device] =
                    [host, device].map(|bytes| leaf.scalar.literal(inputs::get(bytes, &leaf)));
                if host != device {
                    let place = format!("{}[{at}]{}", buffer.name, leaf.path);
                    return Some(format!("{place} is {host} on the host, and {device} with ferry"));
                }
            }
        }
    }
    None
}

/// Whether the launch rightly panics, or else the kind of failure and its description.
fn judge(
    function: host::Function,
    signature: &Signature,
    launch: &Launch,
    device: Outcome,
) -> Result<bool, String> {
    // Threads are independent, so the one that the device names must panic when it runs alone.
    let only = device.as_ref().err().map(|panic| panic.thread);
    match (host::run(function, signature, launch, only), device) {
        (Ok(host), Ok(device)) => difference(signature, launch, &host, &device)
            .map_or(Ok(false), |text| Err(format!("wrong-result {text}"))),
        (Err(host), Ok(_)) => Err(format!("lost-panic only on the host, {host}")),
        (Ok(_), Err(device)) => Err(format!("false-panic only with ferry, {device}")),
        (Err(host), Err(device)) => {
            let same_line = host.line.is_none() || host.line == device.line;
            let same_bounds = host.bounds.is_none() || host.bounds == device.bounds;
            match same_line && same_bounds {
                true => Ok(true),
                false => Err(format!("wrong-panic on the host, {host}; with ferry, {device}")),
            }
        }
    }
}

/// The host program, whose arguments are a kernel file and the number of the kernel to start at.
///
/// It prints a line for each kernel: its number, and then either `agrees` with the counts of launches
/// that finished and that panicked, or a failure. A failing launch's arguments go to stderr.
pub fn compare(kernels: &[(&str, host::Function)]) {
    let arguments: Vec<String> = std::env::args().collect();
    let module =
        device::Module::load(&std::fs::read_to_string(&arguments[1]).expect("no kernel file"));
    let first = arguments[2].parse().expect("no kernel's number");
    for (number, &(recipe, function)) in kernels.iter().enumerate().skip(first) {
        let Kernel { signature, seed, .. } = recipe.parse().expect("the generator took it");
        let panics = (0..LAUNCHES).try_fold(0, |panics, stream| {
            let launch = Launch::random(&signature, seed, stream);
            let device = module.run(&format!("k{number}"), &signature, &launch);
            let panicked = judge(function, &signature, &launch, device).inspect_err(|_| {
                eprint!("k{number} fails in launch {stream}:\n{}", launch.describe(&signature));
            })?;
            Ok::<_, String>(panics + u64::from(panicked))
        });
        match panics {
            Ok(panics) => println!("{number} agrees {} {panics}", LAUNCHES - panics),
            Err(failure) => println!("{number} {failure}"),
        }
    }
}
