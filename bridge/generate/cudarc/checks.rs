//! The launch checks of the safe track, and the natural grid of a launch. They are those of ferry's
//! `checks.h` and `launch.h`, in Rust so that a host needs no C compiler. A property test holds the
//! two to the same answers.

/// Where some bytes lie among a launch's arguments.
#[derive(Clone, Copy)]
pub struct Place {
    pub argument: usize,
    pub offset: usize,
    pub size: usize,
}

/// A step of an expression. `Signed` and `Unsigned` hold the argument, offset and size of a place.
pub enum Term {
    Constant(i64),
    Signed(usize, usize, usize),
    Unsigned(usize, usize, usize),
    Add,
    Subtract,
    Multiply,
    Divide,
}

/// Its text in the source, and its terms in postfix order.
pub struct Expression(pub &'static str, pub &'static [Term]);

pub struct Buffer {
    pub name: &'static str,
    /// The argument that holds its pointer, and the offset in it.
    pub pointer: (usize, usize),
    /// In elements.
    pub length: Expression,
    /// Whether that length is an argument which the launcher fills in.
    pub counted: bool,
    /// The size and alignment of one element.
    pub element: (u64, u64),
    /// A buffer that may have its address.
    pub in_place: Option<usize>,
    pub written: bool,
    pub nullable: bool,
    pub unordered: bool,
}

/// What a kernel asks of a launch. A limit of 0 is none.
pub struct Contract {
    pub max_threads: [u64; 3],
    pub block: [u32; 3],
    pub max_block_threads: u32,
    pub buffers: &'static [Buffer],
    /// Each value with its least and greatest.
    pub conditions: &'static [(Expression, i64, i64)],
    /// Threads along an axis. The greatest along each give the natural grid.
    pub extents: &'static [(usize, Expression)],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
}

/// Bytes of device memory.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Span {
    pub start: u64,
    pub size: u64,
}

/// Gives the bits at a place.
pub type Arguments<'a> = &'a dyn Fn(Place) -> u64;

const DEPTH: usize = 16;

impl Expression {
    fn evaluate(&self, arguments: Arguments) -> Option<i64> {
        let mut stack = [0_i64; DEPTH];
        let mut depth = 0;
        for term in self.1 {
            let apply = |operation: fn(i64, i64) -> Option<i64>| {
                Some((depth - 2, operation(stack[depth - 2], stack[depth - 1])?))
            };
            let (top, value) = match *term {
                Term::Constant(value) => (depth, value),
                Term::Signed(argument, offset, size) => {
                    let unused = 64 - 8 * size;
                    let bits = arguments(Place { argument, offset, size }) << unused;
                    (depth, bits as i64 >> unused)
                }
                Term::Unsigned(argument, offset, size) => {
                    (depth, arguments(Place { argument, offset, size }).try_into().ok()?)
                }
                Term::Add => apply(i64::checked_add)?,
                Term::Subtract => apply(i64::checked_sub)?,
                Term::Multiply => apply(i64::checked_mul)?,
                Term::Divide => apply(i64::checked_div)?,
            };
            stack[top] = value;
            depth = top + 1;
        }
        Some(stack[0])
    }

    fn value(&self, arguments: Arguments) -> Result<i64, String> {
        self.evaluate(arguments).ok_or_else(|| format!("{} overflows or divides by zero", self.0))
    }
}

impl Buffer {
    /// The part of `given` that the kernel may touch.
    fn used(&self, given: Span, arguments: Arguments) -> Result<Span, String> {
        let (name, start, (size, align)) = (self.name, given.start, self.element);
        if start == 0 && self.nullable {
            return Ok(Span::default());
        }
        let length = self.length.value(arguments)?;
        let text = self.length.0;
        let Ok(length) = u64::try_from(length) else {
            return Err(format!("the length of {name} is negative: {text} is {length}"));
        };
        if length > 0 && start == 0 {
            return Err(format!("{name} is null, and its length is not 0"));
        }
        if length > 0 && start & (align - 1) != 0 {
            return Err(format!("{name} is at {start:#x}, which is not aligned to {align} bytes"));
        }
        let room = given.size / size;
        if length > room {
            return Err(format!("{name} has {room} elements, and must have {text} = {length}"));
        }
        Ok(Span { start, size: length * size })
    }

    /// The address that the kernel gets for the part that it uses. An empty slice is still aligned,
    /// and is not null.
    pub fn address(&self, used: Span) -> u64 {
        let align = self.element.1;
        let invalid = if used.start == 0 { !self.nullable } else { used.start & (align - 1) != 0 };
        if used.size == 0 && invalid {
            align
        } else {
            used.start
        }
    }
}

impl Contract {
    /// The shape that has a thread for each element that is written.
    pub fn natural_shape(&self, arguments: Arguments) -> Result<Shape, String> {
        const USUAL: [[u32; 3]; 3] = [[256, 1, 1], [32, 8, 1], [32, 4, 2]];
        let last_axis = self.extents.iter().map(|extent| extent.0).max();
        let last_axis = last_axis.ok_or("the kernel has no natural grid")?;
        let mut most = [0; 3];
        for (axis, threads) in self.extents {
            most[*axis] = threads.value(arguments)?.max(most[*axis]);
        }
        let mut block = self.block;
        if block[0] == 0 {
            block = USUAL[last_axis];
            for axis in (0..3).rev() {
                while block[axis] > 1 && !self.allows_threads(block) {
                    block[axis] /= 2;
                }
            }
        }
        let mut grid = [1; 3];
        for (axis, blocks) in grid.iter_mut().enumerate().take(last_axis + 1) {
            let count = most[axis].unsigned_abs().div_ceil(block[axis].into());
            let fitting = i32::try_from(count).map_err(|_| format!("no grid has {count} blocks"));
            *blocks = fitting?.unsigned_abs();
        }
        Ok(Shape { grid, block })
    }

    fn allows_threads(&self, block: [u32; 3]) -> bool {
        let threads = block.iter().map(|&size| u128::from(size)).product::<u128>();
        self.max_block_threads == 0 || threads <= self.max_block_threads.into()
    }

    fn check_shape(&self, Shape { grid, block }: Shape) -> Result<(), String> {
        for (axis, name) in "xyz".chars().enumerate() {
            let threads = u64::from(grid[axis]) * u64::from(block[axis]);
            let limit = self.max_threads[axis];
            if limit != 0 && threads > limit {
                let why = match limit {
                    1 => "which the kernel's index ignores, so threads would share elements".into(),
                    _ => format!("and the kernel's index can tell only {limit} apart"),
                };
                return Err(format!("the launch has {threads} threads along {name}, {why}"));
            }
        }
        let spell = |[x, y, z]: [u32; 3]| format!("{x} x {y} x {z}");
        let why = if self.block[0] != 0 && self.block != block {
            format!("is written for {}", spell(self.block))
        } else if !self.allows_threads(block) {
            format!("has launch bounds of {}", self.max_block_threads)
        } else {
            return Ok(());
        };
        Err(format!("the launch has blocks of {} threads, and the kernel {why}", spell(block)))
    }

    fn check_apart(&self, spans: &[Span], i: usize, j: usize) -> Result<(), String> {
        let (a, b, first, second) = (&self.buffers[i], &self.buffers[j], spans[i], spans[j]);
        let end = |span: Span| span.start.saturating_add(span.size);
        let overlap = first.start.max(second.start) < end(first).min(end(second));
        let paired = a.in_place == Some(j) || b.in_place == Some(i);
        let allowed = (!a.written && !b.written)
            || (a.unordered && b.unordered)
            || (paired && first.start == second.start);
        if overlap && !allowed {
            let (written, other) = if a.written { (a.name, b.name) } else { (b.name, a.name) };
            return Err(format!("{written} is written, and overlaps {other}"));
        }
        Ok(())
    }

    /// Checks a launch that gives each buffer one of `spans`, and cuts those to the parts that the
    /// kernel may touch.
    pub fn check(
        &self,
        shape: Shape,
        arguments: Arguments,
        spans: &mut [Span],
    ) -> Result<(), String> {
        self.check_shape(shape)?;
        for (j, buffer) in self.buffers.iter().enumerate() {
            spans[j] = buffer.used(spans[j], arguments)?;
            (0..j).try_for_each(|i| self.check_apart(spans, i, j))?;
        }
        for (expression, least, most) in self.conditions {
            let value = expression.value(arguments)?;
            if value < *least || value > *most {
                let (word, bound) = if value < *least { ("least", least) } else { ("most", most) };
                return Err(format!("{} is {value}, and must be at {word} {bound}", expression.0));
            }
        }
        Ok(())
    }
}
