//! Random kernels, as Rust source.

mod body;
mod grammar;
mod memory;
pub(crate) mod signature;
mod source;
mod tree;
pub(crate) mod types;

pub use source::{source, Target};

use crate::random::Random;
use signature::Signature;
use tree::Node;

/// It is made from a recipe: a seed and then any cuts, with commas between them. The cut `12`
/// empties node 12, `12=15` puts node 15 in its place, and `no-x1` drops the parameter `x1`.
#[derive(Clone)]
pub struct Kernel {
    recipe: String,
    pub(crate) seed: u64,
    pub(crate) signature: Signature,
    body: Node,
}

impl std::str::FromStr for Kernel {
    type Err = String;

    fn from_str(recipe: &str) -> Result<Self, String> {
        let refuse = |_| format!("'{recipe}' is no recipe: give a seed, such as 17, and any cuts");
        let mut parts = recipe.split(',');
        let seed = parts.next().unwrap_or_default().parse().map_err(refuse)?;
        let signature = Signature::random(&mut Random::new(seed, u64::MAX));
        let mut body = body::Body::generate(Random::new(seed, u64::MAX - 1), &signature);
        body.number(&mut 0);
        let mut kernel = Kernel { recipe: recipe.into(), seed, signature, body };
        parts.try_for_each(|cut| kernel.cut(cut)).map_err(refuse)?;
        Ok(kernel)
    }
}

impl Kernel {
    fn cut(&mut self, cut: &str) -> Result<(), std::num::ParseIntError> {
        if let Some(name) = cut.strip_prefix("no-") {
            let before = self.signature.clone();
            self.signature.parameters.retain(|&parameter| before.name(parameter) != name);
        } else if let Some((id, kept)) = cut.split_once('=') {
            self.body.cut(id.parse()?, Some(kept.parse()?));
        } else {
            self.body.cut(cut.parse()?, None);
        }
        Ok(())
    }

    /// The cuts that leave a shorter kernel that compiles. Those that take most come first.
    pub fn cuts(&self) -> Vec<String> {
        let length = self.body.render().len();
        let mut cuts = vec![];
        for node in &self.body.all()[1..] {
            let near =
                node.children.iter().flat_map(|child| [child].into_iter().chain(&child.children));
            for kept in [None].into_iter().chain(near.map(|kept| Some(kept.id))) {
                let mut body = self.body.clone();
                body.cut(node.id, kept);
                let text = body.render();
                if text.len() < length && tree::declares_its_names(&text) {
                    let kept = kept.map(|kept| format!("={kept}")).unwrap_or_default();
                    cuts.push((text.len(), format!("{}{kept}", node.id)));
                }
            }
        }
        cuts.sort();
        let text = source::module(self, "kernel", Target::Device);
        let names = self.signature.parameters.iter().map(|&each| self.signature.name(each));
        let unused =
            names.filter(|&name| tree::words(&text).filter(|&word| word == name).count() == 1);
        cuts.into_iter().map(|cut| cut.1).chain(unused.map(|name| format!("no-{name}"))).collect()
    }
}
