//! The text of kernels. A statement has the same line for ferry and for the host.

use super::grammar::HELPERS;
use super::signature::{Buffer, Home, Kind, Length, Parameter, Signature, Track};
use super::types::Data;
use super::Kernel;

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Device,
    Host,
}

const LINTS: &str = "#![allow(warnings, arithmetic_overflow, unconditional_panic)]";

/// A kernel file whose kernels are `k0`, `k1` and so on, or the program that compares them.
pub fn source(kernels: &[Kernel], target: Target) -> String {
    let api = match target {
        Target::Device => "ferry::prelude",
        Target::Host => "differential::execute::model",
    };
    let mut text = format!("{LINTS}\nuse {api}::*;\n\n{HELPERS}");
    let mut table = String::new();
    for (number, kernel) in kernels.iter().enumerate() {
        let name = format!("k{number}");
        text += &format!("\n// {}\n{}", kernel.recipe, module(kernel, &name, target));
        table += &format!("({:?}, {name}::{name}),\n", kernel.recipe);
    }
    if target == Target::Host {
        text += &format!("\nfn main() {{\ndifferential::execute::compare(&[\n{table}]);\n}}\n");
    }
    indent(&text)
}

fn indent(text: &str) -> String {
    let mut depth = 0;
    let lines = text.lines().map(|line| {
        depth -= usize::from(line.starts_with(['}', ']']) || line == ") {");
        let margin = "    ".repeat(if line.is_empty() { 0 } else { depth });
        depth += usize::from(line.ends_with(['{', '(', '[']));
        format!("{margin}{line}\n")
    });
    lines.collect()
}

pub fn module(kernel: &Kernel, name: &str, target: Target) -> String {
    let signature = &kernel.signature;
    let head = match target {
        Target::Device => device_head(signature, name),
        Target::Host => host_head(signature, name),
    };
    let (structs, body) = (structs(signature, target), kernel.body.render());
    format!("pub mod {name} {{\nuse super::*;\n{structs}{head}{body}}}\n}}\n")
}

fn structs(signature: &Signature, target: Target) -> String {
    let elements = signature.buffers.iter().filter(|buffer| buffer.alias.is_none());
    let values = signature.values.iter().map(|value| &value.data);
    let derive = if target == Target::Device { ", DeviceCopy" } else { "" };
    let mut text = String::new();
    for data in elements.map(|buffer| &buffer.element).chain(values) {
        if let Data::Struct(name, fields) = data {
            let fields: Vec<_> =
                fields.iter().enumerate().map(|(at, field)| format!("f{at}: {field}")).collect();
            text += &format!("#[repr(C)]\n#[derive(Clone, Copy{derive})]\n");
            text += &format!("pub struct {name} {{ {} }}\n", fields.join(", "));
        }
    }
    text
}

fn device_head(signature: &Signature, name: &str) -> String {
    let float = signature.has_floats().then(|| "float = \"strict\"".to_owned());
    let block = signature.block.map(|[x, y]| format!("block = ({x}, {y})"));
    let options: Vec<_> = float.into_iter().chain(block).collect();
    let safety = if signature.track == Track::Raw { "unsafe " } else { "" };
    let mut text = format!("#[kernel({})]\npub {safety}fn {name}(\n", options.join(", "));
    for &parameter in &signature.parameters {
        text += &match parameter {
            Parameter::Value(at) => {
                format!("{}: {}", signature.name(parameter), signature.values[at].data)
            }
            Parameter::Buffer(at) => device_buffer(signature, &signature.buffers[at]),
        };
        text += ",\n";
    }
    text + ") {\n"
}

fn device_buffer(signature: &Signature, buffer: &Buffer) -> String {
    let Buffer { name, element, view, .. } = buffer;
    let mut text = match &buffer.home {
        Home::Parameter => String::new(),
        Home::Value(place) => format!("#[from({place})] "),
        Home::Variable => "#[variable] ".into(),
    };
    let extents: Vec<_> = buffer.extents.iter().map(|extent| extent.0).collect();
    match buffer.length {
        Length::Declared if buffer.kind != Kind::Single => {
            text += &format!("#[len({})] ", extents.join(", "))
        }
        Length::Rest => text += "#[len(rest)] ",
        _ => {}
    }
    if !view.is_empty() {
        text += &format!("#[view({name}{view})] ");
    }
    if let Some(other) = buffer.alias {
        text += &format!("#[in_place({})] ", signature.buffers[other].name);
    }
    text + &match buffer.kind {
        Kind::Single => format!("{name}: &{element}"),
        Kind::Optional => format!("{name}: Option<&[{element}]>"),
        Kind::Atomic { .. } => format!("{name}: &[Atomic<{element}>]"),
        _ if buffer.is_written() => format!("{name}: &mut [{element}]"),
        _ => format!("{name}: &[{element}]"),
    }
}

/// It binds the values first, since views depend on them.
fn host_head(signature: &Signature, name: &str) -> String {
    let (mut values, mut buffers) = (String::new(), String::new());
    for &parameter in &signature.parameters {
        let name = signature.name(parameter);
        match parameter {
            Parameter::Value(at) => {
                values +=
                    &format!("let {name}: {} = launch.value({at});\n", signature.values[at].data)
            }
            Parameter::Buffer(at) => {
                let Buffer { kind, element, view, .. } = &signature.buffers[at];
                let value = match kind {
                    Kind::Slice => format!("launch.slice::<{element}>({at}).unwrap()"),
                    Kind::Optional => format!("launch.slice::<{element}>({at})"),
                    Kind::Single => format!("&launch.slice::<{element}>({at}).unwrap()[0]"),
                    Kind::Atomic { .. } => {
                        format!("launch.slice::<Atomic<{element}>>({at}).unwrap()")
                    }
                    _ => format!("launch.view::<{element}>({at}, launch.layout({at}){view})"),
                };
                buffers += &format!("let mut {name} = {value};\n");
            }
        }
    }
    format!("\npub unsafe fn {name}(launch: &Arguments) {{\n{values}{buffers}\n")
}
