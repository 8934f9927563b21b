//! Random programs that have no data race.
//!
//! Between two barriers each memory is under one [`Rule`], which says who may touch what. [`memories`] makes the
//! memories and their rules, [`accesses`] keeps to them, [`control`] changes them at barriers, and [`values`] has the
//! numbers, conditions and indices.

mod accesses;
mod control;
mod memories;
mod values;

use crate::program::*;
use crate::seeded::Random;
pub use memories::RESULTS;
use memories::Rule;

const WORKGROUPS: [[u32; 3]; 22] = [
    [1, 1, 1],
    [3, 1, 1],
    [4, 1, 1],
    [8, 1, 1],
    [16, 1, 1],
    [24, 1, 1],
    [32, 1, 1],
    [33, 1, 1],
    [64, 1, 1],
    [64, 1, 1],
    [100, 1, 1],
    [128, 1, 1],
    [256, 1, 1],
    [1, 9, 1],
    [4, 4, 1],
    [7, 3, 1],
    [8, 8, 1],
    [12, 5, 1],
    [16, 16, 1],
    [32, 2, 1],
    [5, 3, 2],
    [8, 2, 4],
];
/// The variables that gather all that an invocation reads, and that it stores at its end.
const SUMS: usize = 3;

pub fn program(random: &mut Random) -> Program {
    let (workgroup, grid) = dispatch(random);
    let program = Program {
        workgroup,
        grid,
        push_constants: Vec::new(),
        memories: Vec::new(),
        variables: SUMS,
        body: Vec::new(),
    };
    let has_barriers = random.percent(55);
    let mut generator =
        Generator { random, program, rules: Vec::new(), block: Vec::new(), counters: Vec::new(), has_barriers };
    generator.add_memories();
    generator.body();
    Program { body: generator.block, ..generator.program }
}

/// The size of a workgroup, and how many there are along each axis.
fn dispatch(random: &mut Random) -> ([u32; 3], [u32; 3]) {
    let workgroup = match random.percent(2) {
        true => random.pick(&[[1024, 1, 1], [31, 33, 1]]),
        false => random.pick(&WORKGROUPS),
    };
    let invocations = random.pick(&[30, 200, 200, 600, 600, 2500]);
    let mut room = (invocations / workgroup.iter().product::<u32>()).max(2);
    let mut grid = [1; 3];
    for axis in [2, 1] {
        if random.percent(if workgroup[axis] > 1 { 70 } else { 20 }) {
            grid[axis] = room.min(random.pick(&[2, 3]));
            room /= grid[axis];
        }
    }
    grid[0] = room - random.word() % room.div_ceil(2);
    (workgroup, grid)
}

struct Generator<'a> {
    random: &'a mut Random,
    program: Program,
    /// For each memory, until the next barrier.
    rules: Vec<Rule>,
    /// The innermost one that is open.
    block: Vec<Statement>,
    /// Those of the open loops.
    counters: Vec<Counter>,
    has_barriers: bool,
}

#[derive(Clone, Copy)]
struct Counter {
    variable: usize,
    /// It is the same throughout a workgroup.
    is_uniform: bool,
}

impl Generator<'_> {
    fn below(&mut self, end: u32) -> u32 {
        self.random.word() % end
    }

    fn workgroup_size(&self) -> u32 {
        self.program.workgroup.iter().product()
    }

    fn invocations(&self) -> u32 {
        self.workgroup_size() * self.program.grid.iter().product::<u32>()
    }

    fn new_variables(&mut self, count: u32) -> std::ops::Range<usize> {
        let first = self.program.variables;
        self.program.variables += count as usize;
        first..self.program.variables
    }

    /// Gives the statements that `fill` adds.
    fn nested(&mut self, fill: impl FnOnce(&mut Self)) -> Vec<Statement> {
        let outer = std::mem::take(&mut self.block);
        fill(self);
        std::mem::replace(&mut self.block, outer)
    }

    fn only_if(&mut self, condition: Condition, fill: impl FnOnce(&mut Self)) {
        let then = self.nested(fill);
        self.block.push(Statement::If(condition, then, Vec::new()));
    }
}
