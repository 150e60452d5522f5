//! Expands the grammar into a body, and keeps track of what is in scope.

use super::grammar::{self, Form, Rule, Theme};
use super::signature::{Kind, Signature};
use super::tree::{Node, Sort};
use super::types::{Data, Scalar, STORED, WIDE};
use crate::random::Random;

#[derive(Clone)]
pub struct Local {
    pub name: String,
    pub data: Data,
    pub mutable: bool,
}

#[derive(Clone, Default)]
pub struct Scope {
    /// With the parameters that are passed by value.
    pub locals: Vec<Local>,
    /// Each name, and the type of its elements.
    pub slices: Vec<(String, Data)>,
    /// The small `usize` values that indices are made of.
    atoms: Vec<String>,
    labels: Vec<String>,
    /// Short expressions so far. Repeating them gives the optimiser something to merge.
    seen: Vec<Node>,
    /// The latest that has several parts.
    last_index: Option<Node>,
}

pub struct Body {
    pub random: Random,
    pub signature: Signature,
    pub scope: Scope,
    /// Decides which rules this kernel favours or lacks, and how it shares out raw buffers.
    pub style: u64,
    theme: &'static Theme,
    /// How many more levels the present expression may have.
    depth: usize,
    statements_left: usize,
    nesting: usize,
    names: usize,
}

impl Body {
    pub fn generate(mut random: Random, signature: &Signature) -> Node {
        let mut body = Body {
            style: random.bits(),
            statements_left: random.between(2, 10),
            random,
            signature: signature.clone(),
            scope: Scope { atoms: vec!["t".into()], ..Scope::default() },
            theme: if signature.is_gather { &grammar::GATHERS } else { &grammar::GENERAL },
            depth: 0,
            nesting: 0,
            names: 0,
        };
        for value in &signature.values {
            body.declare(&value.name, value.data.clone(), false);
        }
        for buffer in signature.buffers.iter().filter(|buffer| buffer.kind == Kind::Slice) {
            body.scope.slices.push((buffer.name.clone(), buffer.element.clone()));
        }
        let start = match signature.dimensions {
            1 => "let i = thread::index_1d();\nlet t = i.get();\n",
            _ => "let i = thread::index_2d();\nlet t = (i.get()[0] + 8 * i.get()[1]) as usize;\n",
        };
        let guard = body.guard();
        let mut statements: Vec<_> =
            (0..2).filter_map(|_| body.declare_index(Scalar::Usize)).collect();
        let outer = body.scope.locals.len();
        while body.statements_left > 0 {
            statements.push(body.statement());
        }
        let result = body.digest(outer);
        statements.push(body.store_result(result));
        let guarded = Node::new(Sort::Statement, guard, vec![Node::sequence(statements)]);
        Node::new(Sort::Statement, format!("{start}$"), vec![guarded])
    }

    /// Each kernel weighs the rules in its own way, since some faults need much of a few rules and
    /// none of the others.
    fn expand(&mut self, rules: &[Rule], sort: Sort, wanted: Scalar) -> Node {
        let mut style = Random::new(self.style, rules.len() as u64);
        let factors: &[usize] =
            if self.signature.is_gather { &[1, 2, 4] } else { &[1, 1, 1, 16, 16, 64] };
        let weights: Vec<usize> = rules.iter().map(|rule| rule.0 * style.pick(factors)).collect();
        loop {
            let mut point = self.random.below(weights.iter().sum());
            let mut chosen = 0;
            while point >= weights[chosen] {
                point -= weights[chosen];
                chosen += 1;
            }
            if let Some(node) = self.apply(&rules[chosen].1, sort, wanted) {
                return node;
            }
        }
    }

    fn apply(&mut self, form: &Form, sort: Sort, wanted: Scalar) -> Option<Node> {
        match *form {
            Form::Code(code) => code(self, wanted),
            Form::Text(text) if text.contains("$block") && self.nesting >= 3 => None,
            Form::Text(text) => Some(self.fill(sort, wanted, text)),
            Form::Let(text) => {
                let name = self.new_name();
                let node = self.fill(sort, wanted, &text.replace("#v", &name));
                self.declare(&name, Data::Number(wanted), text.contains("mut"));
                Some(node)
            }
            Form::Bind(..) if self.nesting >= 3 => None,
            Form::Bind(counter, text) => {
                let name = self.new_name();
                let label = name.replace('v', "'l");
                let text = text.replace("#v", &name).replace("#l", &label);
                let (head, tail) = text.split_at(text.find("$block")?);
                let mut node = self.fill(sort, counter, head);
                let outer = self.scope.clone();
                self.declare(&name, Data::Number(counter), false);
                self.scope
                    .atoms
                    .extend([format!("({name} as usize)"), format!("({name} as usize)")]);
                self.scope.labels.extend(text.contains(&label).then_some(label));
                let rest = self.fill(sort, wanted, tail);
                self.scope = outer;
                node.text += &rest.text;
                node.children.extend(rest.children);
                Some(node)
            }
        }
    }

    /// Makes a node of a rule's text.
    pub fn fill(&mut self, sort: Sort, same: Scalar, text: &str) -> Node {
        let text = text.replace('@', &same.to_string());
        let mut pieces = text.split('$');
        let mut node = Node::new(sort, pieces.next().unwrap_or_default(), vec![]);
        for piece in pieces {
            let end = piece.find(|letter: char| !letter.is_alphanumeric()).unwrap_or(piece.len());
            node.children.push(self.hole(&piece[..end], same));
            node.text = format!("{}${}", node.text, &piece[end..]);
        }
        node
    }

    fn hole(&mut self, name: &str, same: Scalar) -> Node {
        let text = |scalar, text: String| Node::new(Sort::Value(scalar), text, vec![]);
        match name {
            "same" => self.value(same),
            "u32" => self.value(Scalar::Unsigned(32)),
            "i32" => self.value(Scalar::Signed(32)),
            "number" | "integer" => {
                let scalar = self.scalar(name == "integer");
                self.value(scalar)
            }
            "load" => self.load(same).unwrap_or_else(|| self.leaf(same)),
            "leaf" => self.leaf(same),
            "constant" => text(same, self.constant(same)),
            "divisor" => self.expand(grammar::DIVISOR, Sort::Value(same), same),
            "bool" => {
                let compared = self.scalar(false);
                match self.depth {
                    0 => self.fill(Sort::Value(Scalar::Bool), compared, "($leaf < $leaf)"),
                    _ => self.deeper(grammar::CONDITION, Scalar::Bool, compared),
                }
            }
            "index" if self.depth > 0 => {
                let index = self.deeper(self.theme.index, Scalar::Usize, Scalar::Usize);
                if index.children.len() > 1 {
                    self.scope.last_index = Some(index.clone());
                }
                index
            }
            "index" if self.random.percent(60) => {
                self.part_of_last_index(same).unwrap_or_else(|| self.hole("atom", same))
            }
            "atom" | "index" if self.random.percent(20) => {
                text(Scalar::Usize, format!("{}usize", self.random.below(3)))
            }
            "atom" | "index" => text(Scalar::Usize, self.random.pick(&self.scope.atoms)),
            "length" => {
                let slices = self.scope.slices.iter().map(|slice| format!("{}.len()", slice.0));
                let sizes = ["(n as usize)", "(m as usize)"].map(String::from);
                text(Scalar::Usize, self.random.any(slices.chain(sizes)).unwrap_or_default())
            }
            "unroll" => {
                let hint = self.random.pick(&["", "", "unroll!(1);\n", "unroll!(2);\n"]);
                Node::new(Sort::Statement, hint, vec![])
            }
            "block" => self.block(),
            _ => panic!("the grammar has no hole ${name}"),
        }
    }

    fn scalar(&mut self, integer: bool) -> Scalar {
        let choices = match self.random.below(40) {
            0 => WIDE,
            1..=8 => STORED,
            _ => &self.signature.palette[..],
        };
        match self.random.pick(choices) {
            Scalar::Float(bits) if integer => Scalar::Signed(bits),
            scalar => scalar,
        }
    }

    fn deeper(&mut self, rules: &[Rule], result: Scalar, same: Scalar) -> Node {
        let depth = self.depth;
        self.depth -= 1;
        let node = self.expand(rules, Sort::Value(result), same);
        self.depth = depth;
        if node.all().len() <= 8 {
            self.scope.seen.push(node.clone());
        }
        node
    }

    fn value(&mut self, scalar: Scalar) -> Node {
        if self.depth == 0 || self.random.percent(15) {
            return self.leaf(scalar);
        }
        let rules = if scalar.is_integer() { self.theme.integer } else { grammar::FLOAT };
        self.deeper(rules, scalar, scalar)
    }

    fn constant(&mut self, scalar: Scalar) -> String {
        scalar.literal(match self.random.below(4) {
            0 => scalar.edge(&mut self.random),
            _ => scalar.encode(self.random.between(1, 10) as f64),
        })
    }

    /// A constant, an atom, or a part of a local, with later locals more likely.
    fn leaf(&mut self, scalar: Scalar) -> Node {
        let count = self.scope.locals.len();
        let local = &self.scope.locals[self.random.below(count).max(self.random.below(count))];
        let path = local.data.path(&mut self.random, "$atom");
        match (self.random.below(10), path) {
            (0, _) => self.hole("atom", scalar).cast(scalar),
            (1 | 2, _) | (_, None) => self.hole("constant", scalar),
            (_, Some((path, found))) => {
                let text = format!("{}{path}", local.name);
                self.fill(Sort::Value(found), found, &text).cast(scalar)
            }
        }
    }

    pub fn repeat(&mut self, scalar: Scalar) -> Option<Node> {
        let seen = self.scope.seen.iter().filter(|node| node.sort == Sort::Value(scalar));
        self.random.any(seen).cloned()
    }

    /// LLVM may drop the check of such an index, since the earlier check covers it.
    pub fn part_of_last_index(&mut self, _: Scalar) -> Option<Node> {
        let parts = self.scope.last_index.as_ref()?.children.iter();
        let part = self.random.any(parts.filter(|part| part.all().len() <= 4))?;
        Some(part.clone().cast(Scalar::Usize))
    }

    fn statement(&mut self) -> Node {
        self.statements_left = self.statements_left.saturating_sub(1);
        self.depth = self.random.pick(&[1, 2, 2, 3, 3, 4]);
        let scalar = self.scalar(false);
        self.expand(self.theme.statement, Sort::Statement, scalar)
    }

    fn block(&mut self) -> Node {
        let outer = self.scope.clone();
        self.nesting += 1;
        let count = self.random.between(1, 3).min(self.statements_left.max(1));
        let mut statements: Vec<_> = (0..count).map(|_| self.statement()).collect();
        if self.scope.locals.len() > outer.locals.len() {
            let digest = self.digest(outer.locals.len());
            let sums = outer.locals.iter().filter(|local| local.mutable);
            statements.push(match self.random.any(sums) {
                Some(sum) => self.accumulate(&sum.name, &sum.data, digest),
                None => self.store_result(digest),
            });
        }
        self.nesting -= 1;
        self.scope = outer;
        Node::sequence(statements)
    }

    /// A `u64` that depends on the locals from number `first` on, so that they are not dead.
    fn digest(&mut self, first: usize) -> Node {
        let sort = Sort::Value(Scalar::Unsigned(64));
        let mut digest = Node::new(sort, "1u64", vec![]);
        for local in &self.scope.locals[first..] {
            for leaf in local.data.leaves() {
                let place = format!("{}{}", local.name, leaf.path);
                let part = match leaf.scalar {
                    Scalar::Float(_) => format!("(({place} * 4096.0) as i64 as u64)"),
                    wide if wide.bits() > 64 => format!("(({place} + ({place} >> 64)) as u64)"),
                    _ => format!("({place} as u64)"),
                };
                digest =
                    Node::new(sort, "($ * 3 + $)", vec![digest, Node::new(sort, part, vec![])]);
            }
        }
        digest
    }

    /// Adds `value` to a number within `place`.
    pub fn accumulate(&mut self, place: &str, data: &Data, value: Node) -> Node {
        let leaf = self.random.any(data.leaves().into_iter()).expect("no type is empty");
        let text = format!("{place}{} += $;\n", leaf.path);
        Node::new(Sort::Statement, text, vec![value.cast(leaf.scalar)])
    }

    pub fn new_name(&mut self) -> String {
        self.names += 1;
        format!("v{}", self.names)
    }

    fn declare(&mut self, name: &str, data: Data, mutable: bool) {
        self.scope.locals.push(Local { name: name.into(), data, mutable });
    }

    /// A new atom: a parameter or an element, widened as indices are in real kernels.
    pub fn declare_index(&mut self, _: Scalar) -> Option<Node> {
        let (wide, narrow) = (self.random.pick(STORED), Scalar::Unsigned(32));
        let scalar = self.random.pick(&[wide, narrow, narrow]);
        self.depth = 0;
        let loaded = if self.random.percent(50) { self.load(scalar) } else { None };
        let value = loaded.or_else(|| {
            let free = self.signature.values.iter().filter(|value| value.name.starts_with('x'));
            let value = self.random.any(free)?;
            let leaf = self.random.any(value.data.leaves().into_iter())?;
            let place = format!("{}{}", value.name, leaf.path);
            Some(Node::new(Sort::Value(leaf.scalar), place, vec![]).cast(scalar))
        })?;
        let name = self.new_name();
        self.scope.atoms.push(name.clone());
        let text = format!("let {name} = $;\n");
        Some(Node::new(Sort::Statement, text, vec![value.cast(Scalar::Usize)]))
    }

    pub fn declare_array(&mut self, scalar: Scalar) -> Option<Node> {
        let (name, count) = (self.new_name(), self.random.between(2, 5));
        let text = format!("let mut {name} = [$same{}];\n", ", $leaf".repeat(count - 1));
        let node = self.fill(Sort::Statement, scalar, &text);
        self.declare(&name, Data::Array(scalar, count), true);
        Some(node)
    }

    pub fn assign(&mut self, _: Scalar) -> Option<Node> {
        let local = self.random.any(self.scope.locals.iter().filter(|local| local.mutable))?;
        let (path, scalar) = local.data.path(&mut self.random, "$index")?;
        let text =
            format!("{}{path} {} $same;\n", local.name, self.random.pick(&["=", "+=", "-="]));
        Some(self.fill(Sort::Statement, scalar, &text))
    }

    pub fn leave_loop(&mut self, scalar: Scalar) -> Option<Node> {
        let label = self.random.any(self.scope.labels.iter())?;
        let text =
            format!("if $bool {{\n{} {label};\n}}\n", self.random.pick(&["break", "continue"]));
        Some(self.fill(Sort::Statement, scalar, &text))
    }
}
