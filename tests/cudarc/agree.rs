//! Reads the cases that cases.c prints, and fails if checks.rs answers one otherwise than C did.

#[allow(dead_code)]
#[path = "../../bridge/generate/cudarc/checks.rs"]
mod checks;

use checks::{Buffer, Contract, Expression, Place, Shape, Span, Term};

struct Case<'a>(std::str::SplitWhitespace<'a>);

impl Case<'_> {
    fn next<T: TryFrom<i64>>(&mut self) -> T {
        self.0.next().unwrap().parse::<i64>().unwrap().try_into().ok().unwrap()
    }

    fn flag(&mut self) -> bool {
        self.next::<u8>() != 0
    }

    fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> T) -> &'static [T] {
        (0..self.next::<usize>()).map(|_| item(self)).collect::<Vec<_>>().leak()
    }

    fn term(&mut self) -> Term {
        let (kind, constant) = (self.next::<u8>(), self.next());
        let (argument, size, offset) = (self.next(), self.next(), self.next());
        match (kind, self.flag()) {
            (0, _) => Term::Constant(constant),
            (1, true) => Term::Signed(argument, offset, size),
            (1, false) => Term::Unsigned(argument, offset, size),
            (2, _) => Term::Add,
            (3, _) => Term::Subtract,
            (4, _) => Term::Multiply,
            _ => Term::Divide,
        }
    }

    fn expression(&mut self) -> Expression {
        Expression("it", self.list(Self::term))
    }

    fn buffer(&mut self, spans: &mut Vec<Span>) -> Buffer {
        let (length, align) = (self.expression(), self.next());
        let buffer = Buffer {
            name: "it",
            pointer: (0, 0),
            length,
            counted: false,
            element: (self.next(), align),
            in_place: Some(self.next()).filter(|&other| other != u32::MAX as usize),
            written: self.flag(),
            nullable: self.flag(),
            unordered: self.flag(),
        };
        spans.push(Span { start: self.next(), size: self.next() });
        buffer
    }

    /// Gives the reason for which the launch is refused.
    fn compare(&mut self) -> Result<(), String> {
        let integers = [(); 4].map(|()| self.next::<i64>() as u64);
        let read = |Place { argument, offset, size }| {
            integers[argument] >> (8 * offset) & (u64::MAX >> (64 - 8 * size))
        };
        let max_block_threads = self.next();
        let axes = [(); 3].map(|()| [(); 4].map(|()| self.next::<u32>()));
        let column = |at: usize| axes.map(|axis| axis[at]);
        let mut spans = Vec::new();
        let contract = Contract {
            max_threads: column(0).map(u64::from),
            block: column(1),
            max_block_threads,
            buffers: self.list(|case| case.buffer(&mut spans)),
            conditions: self.list(|case| (case.expression(), case.next(), case.next())),
            extents: self.list(|case| (case.next(), case.expression())),
        };
        let natural = self.flag().then(|| {
            let axes = [(); 3].map(|()| (self.next(), self.next()));
            Shape { grid: axes.map(|axis| axis.0), block: axes.map(|axis| axis.1) }
        });
        assert_eq!(contract.natural_shape(&read).ok(), natural);
        let outcome =
            contract.check(Shape { grid: column(2), block: column(3) }, &read, &mut spans);
        assert_eq!(outcome.is_ok(), self.flag(), "{outcome:?}");
        outcome?;
        for (buffer, used) in contract.buffers.iter().zip(spans) {
            assert_eq!(buffer.address(used), self.next::<u64>());
        }
        Ok(())
    }
}

pub fn main() {
    for line in std::io::stdin().lines() {
        let line = line.unwrap();
        match std::panic::catch_unwind(|| Case(line.split_whitespace()).compare()) {
            Ok(outcome) => println!("{}", outcome.err().unwrap_or("sound".into())),
            Err(_) => panic!("C and Rust differ on {line}"),
        }
    }
}
