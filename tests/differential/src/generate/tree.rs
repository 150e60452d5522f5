//! A kernel's body, and the cuts that reduce it.
//!
//! What keeps a kernel defined and finite, such as the modulus of a raw index or the bound of a
//! loop, is in a node's own text. So a child can give way to any other node of its sort.

use super::types::Scalar;

#[derive(Clone, Copy, PartialEq)]
pub enum Sort {
    Value(Scalar),
    Statement,
}

#[derive(Clone)]
pub struct Node {
    /// It outlasts cuts.
    pub id: usize,
    pub sort: Sort,
    /// Rust, with a `$` for each child.
    pub text: String,
    pub children: Vec<Node>,
}

impl Node {
    pub fn new(sort: Sort, text: impl Into<String>, children: Vec<Node>) -> Self {
        Node { id: 0, sort, text: text.into(), children }
    }

    pub fn sequence(statements: Vec<Node>) -> Self {
        Node::new(Sort::Statement, "$".repeat(statements.len()), statements)
    }

    pub fn cast(self, to: Scalar) -> Self {
        match self.sort {
            Sort::Value(from) if from == to => self,
            _ => Node::new(Sort::Value(to), format!("($ as {to})"), vec![self]),
        }
    }

    /// Gives it and its descendants ids from `next` on.
    pub fn number(&mut self, next: &mut usize) {
        self.id = *next;
        *next += 1;
        self.children.iter_mut().for_each(|child| child.number(next));
    }

    /// It and its descendants.
    pub fn all(&self) -> Vec<&Node> {
        std::iter::once(self).chain(self.children.iter().flat_map(Node::all)).collect()
    }

    pub fn render(&self) -> String {
        let mut children = self.children.iter().map(Node::render);
        let pieces = self.text.split('$');
        pieces.map(|piece| piece.to_owned() + &children.next().unwrap_or_default()).collect()
    }

    /// What could stand in its place: the descendant `kept`, or else a constant or nothing.
    pub fn stand_in(&self, kept: Option<usize>) -> Option<Node> {
        let Some(kept) = kept else {
            let text = match self.sort {
                Sort::Value(scalar) => scalar.literal(scalar.encode(1.0)),
                Sort::Statement => String::new(),
            };
            return Some(Node { id: self.id, ..Node::new(self.sort, text, vec![]) });
        };
        let kept = self.all().into_iter().find(|node| node.id == kept)?.clone();
        match (self.sort, kept.sort) {
            (wanted, found) if wanted == found => Some(kept),
            (Sort::Value(to), Sort::Value(from)) if to.is_integer() && from.is_integer() => {
                Some(Node { id: self.id, ..kept.cast(to) })
            }
            _ => None,
        }
    }

    /// Replaces the node `id`, unless an earlier cut took it or `kept` away.
    pub fn cut(&mut self, id: usize, kept: Option<usize>) {
        if self.id != id {
            self.children.iter_mut().for_each(|child| child.cut(id, kept));
        } else if let Some(smaller) = self.stand_in(kept) {
            *self = smaller;
        }
    }
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter(|word| !word.is_empty())
}

/// Whether each local `vN` and label `'lN` is declared. No name is declared twice.
pub fn declares_its_names(body: &str) -> bool {
    let words: Vec<&str> = words(body).collect();
    words.iter().all(|word| match word.split_at(1) {
        (_, number) if number.parse::<u32>().is_err() => true,
        ("v", _) => words
            .windows(2)
            .any(|pair| matches!(pair, ["let" | "mut" | "for" | "Some", name] if name == word)),
        ("l", _) => body.contains(&format!("'{word}:")),
        _ => true,
    })
}
