//! Finds where each temporary is used and where it dies, and which ones to coalesce.

use crate::execute::backend::native::mir::{Control, Program, Temp};

/// One more than the index of an instruction.
pub(super) type Position = u32;

/// Where the pool is defined.
const BEFORE_START: Position = 0;
/// The position of a use that never comes.
const NEVER: Position = u32::MAX;
/// The end of a linked list.
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Use {
    position: Position,
    next: u32,
}

#[derive(Clone, Copy)]
struct LiveRange {
    start: Position,
    /// The last instruction that needs it. A loop needs what comes from outside it to its end.
    end: Position,
    first_use: u32,
    last_use: u32,
    next_to_die: u32,
    /// Towards the root of the temporaries that it is coalesced with.
    parent: u32,
    /// Its uses, with those in loops counted many times.
    weight: u32,
}

struct OpenLoop {
    head: Position,
    used_from_outside: Vec<Temp>,
}

/// Its lists are linked through indices, since a vector for each temporary would cost an allocation each.
pub(in crate::execute::backend::native) struct Liveness {
    ranges: Vec<LiveRange>,
    /// The uses that would like a register, in a list for each temporary.
    uses: Vec<Use>,
    /// A list of temporaries for each position.
    first_to_die: Vec<u32>,
}

impl Liveness {
    pub fn new<S: Copy>(program: &Program<S>) -> Self {
        let unused = |parent| LiveRange {
            start: BEFORE_START,
            end: BEFORE_START,
            first_use: NONE,
            last_use: NONE,
            next_to_die: NONE,
            parent,
            weight: 0,
        };
        let mut this = Self {
            ranges: (0..program.classes.len() as u32).map(unused).collect(),
            uses: Vec::with_capacity(2 * program.insts.len()),
            first_to_die: vec![NONE; program.insts.len() + 1],
        };
        this.find_ranges(program);
        for (temp, range) in this.ranges.iter_mut().enumerate().filter(|(_, range)| range.start != BEFORE_START) {
            range.next_to_die = std::mem::replace(&mut this.first_to_die[range.end as usize], temp as u32);
        }
        this.coalesce(program);
        this
    }

    fn find_ranges<S: Copy>(&mut self, program: &Program<S>) {
        let mut loops: Vec<OpenLoop> = Vec::new();
        for (inst, position) in program.insts.iter().zip(1..) {
            // What is read only on a rare path is no reason to keep a register.
            let (common, rare, params): (&[Temp], &[Temp], &[Temp]) = match inst.control() {
                Some(Control::Jump(edge)) => (&program.edge(edge).args, &[], &[]),
                Some(Control::BranchIfNone(edge)) => (inst.operands(), &program.edge(edge).args, &[]),
                Some(Control::Tick(_)) => (&[], inst.operands(), &[]),
                Some(Control::Label(label) | Control::Loop(label)) => (&[], &[], program.params(label)),
                Some(Control::Yield(_) | Control::EndLoop) | None => (inst.operands(), &[], &[]),
            };
            for &temp in common {
                self.add_use(temp, position);
            }
            for &temp in common.iter().chain(rare) {
                self.extend_range(temp, position, &mut loops);
            }
            for temp in inst.result.iter().chain(params) {
                let range = &mut self.ranges[temp.index()];
                (range.start, range.end) = (position, position);
            }
            if let Some(Control::Loop(_)) = inst.control() {
                loops.push(OpenLoop { head: position, used_from_outside: Vec::new() });
            } else if let Some(Control::EndLoop) = inst.control()
                && let Some(ended) = loops.pop()
            {
                for temp in ended.used_from_outside {
                    self.ranges[temp.index()].end = position;
                }
            }
        }
    }

    fn extend_range(&mut self, temp: Temp, position: Position, loops: &mut [OpenLoop]) {
        const ASSUMED_ROUNDS: [u32; 5] = [1, 8, 64, 512, 4096];
        let range = &mut self.ranges[temp.index()];
        range.end = position;
        range.weight = range.weight.saturating_add(ASSUMED_ROUNDS[loops.len().min(ASSUMED_ROUNDS.len() - 1)]);
        if range.start != BEFORE_START && loops.last().is_some_and(|innermost| innermost.head > range.start) {
            let outermost_newer = loops.partition_point(|open| open.head <= range.start);
            loops[outermost_newer].used_from_outside.push(temp);
        }
    }

    fn add_use(&mut self, temp: Temp, position: Position) {
        let (range, new) = (&mut self.ranges[temp.index()], self.uses.len() as u32);
        match self.uses.get_mut(range.last_use as usize) {
            Some(previous) => previous.next = new,
            None => range.first_use = new,
        }
        range.last_use = new;
        self.uses.push(Use { position, next: NONE });
    }

    /// Joins parameters and their arguments. Where those share a location, edges have nothing to move.
    fn coalesce<S: Copy>(&mut self, program: &Program<S>) {
        for edge in &program.edges {
            for (&param, &arg) in program.params(edge.target).iter().zip(&edge.args) {
                let (range, label) = (self.ranges[arg.index()], self.ranges[param.index()].start);
                let is_live_across_label = range.start < label && label < range.end;
                if range.start != BEFORE_START && !is_live_across_label {
                    let (param_set, arg_set) = (self.coalesced_set(param), self.coalesced_set(arg));
                    self.ranges[arg_set].parent = param_set as u32;
                }
            }
        }
    }

    /// The index of the one temporary that stands for all that are coalesced with this.
    pub(super) fn coalesced_set(&mut self, temp: Temp) -> usize {
        let mut member = temp.index();
        while self.ranges[member].parent as usize != member {
            let grandparent = self.ranges[self.ranges[member].parent as usize].parent;
            self.ranges[member].parent = grandparent;
            member = grandparent as usize;
        }
        member
    }

    pub(super) fn end(&self, temp: Temp) -> Position {
        self.ranges[temp.index()].end
    }

    pub fn weight(&self, temp: Temp) -> u32 {
        self.ranges[temp.index()].weight
    }

    /// The first use after `now`, which must never go back from one call to the next.
    pub(super) fn next_use(&mut self, temp: Temp, now: Position) -> Position {
        let first = &mut self.ranges[temp.index()].first_use;
        while let Some(&Use { position, next }) = self.uses.get(*first as usize) {
            if position > now {
                return position;
            }
            *first = next;
        }
        NEVER
    }

    /// Gives each temporary that dies at the position once.
    pub(super) fn take_dead(&mut self, position: Position) -> Option<Temp> {
        let first = &mut self.first_to_die[position as usize];
        let next = self.ranges.get(*first as usize)?.next_to_die;
        Some(Temp(std::mem::replace(first, next)))
    }
}
