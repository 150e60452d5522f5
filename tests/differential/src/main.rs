//! `differential write FOLDER RECIPE...` writes kernels.rs and host.rs.
//! `differential cuts RECIPE` lists the cuts that make a kernel smaller, the deepest cuts first.

use differential::generate::{source, Kernel, Target};
use std::error::Error;
use std::process::ExitCode;

fn run(arguments: &[String]) -> Result<(), Box<dyn Error>> {
    match arguments {
        [command, folder, recipes @ ..] if command == "write" => {
            let kernels: Vec<Kernel> =
                recipes.iter().map(|recipe| recipe.parse()).collect::<Result<_, _>>()?;
            std::fs::write(format!("{folder}/kernels.rs"), source(&kernels, Target::Device))?;
            std::fs::write(format!("{folder}/host.rs"), source(&kernels, Target::Host))?;
        }
        [command, recipe] if command == "cuts" => {
            recipe.parse::<Kernel>()?.cuts().iter().for_each(|cut| println!("{cut}"));
        }
        _ => return Err("usage: differential write FOLDER RECIPE... | cuts RECIPE".into()),
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    run(&arguments).map_or_else(
        |error| {
            eprintln!("differential: {error}");
            ExitCode::from(2)
        },
        |()| ExitCode::SUCCESS,
    )
}
