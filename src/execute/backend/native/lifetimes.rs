//! Finds where each temporary is used and where it dies, and which ones should share a place.

use super::program::{Action, Program, Temp};

/// The position of a use that never comes, and the end of a linked list.
pub(super) const NEVER: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Use {
    position: u32,
    next: u32,
}

#[derive(Clone, Copy)]
struct Life {
    /// The position of the last step that needs it. A loop needs what comes from outside it to its end.
    end: u32,
    first_use: u32,
    last_use: u32,
    next_to_die: u32,
    /// Towards the root of its family.
    relative: u32,
    /// Its uses, with those in loops counted many times.
    weight: u32,
}

/// A position is one more than the index of a step. The pool is defined at 0.
pub(super) struct Lifetimes {
    lives: Vec<Life>,
    /// The uses that would like a register, in a list for each temporary.
    uses: Vec<Use>,
    first_to_die: Vec<u32>,
}

impl Lifetimes {
    pub fn new(program: &Program) -> Self {
        let life =
            |relative| Life { end: 0, first_use: NEVER, last_use: NEVER, next_to_die: NEVER, relative, weight: 0 };
        let mut this = Self {
            lives: (0..program.temps as u32).map(life).collect(),
            uses: Vec::with_capacity(2 * program.steps.len()),
            first_to_die: vec![NEVER; program.steps.len() + 1],
        };
        let births = this.trace(program);
        for (temp, life) in this.lives.iter_mut().enumerate().filter(|(temp, _)| births[*temp] > 0) {
            life.next_to_die = std::mem::replace(&mut this.first_to_die[life.end as usize], temp as u32);
        }
        for edge in &program.edges {
            for (&param, &arg) in program.params(edge.target).iter().zip(&edge.args) {
                // An argument that outlives the parameter's birth would only be in its way.
                let (born, joined) = (births[arg.index()], births[param.index()]);
                if born > 0 && (born >= joined || this.end(arg) <= joined) {
                    let (param, arg) = (this.family(param), this.family(arg));
                    this.lives[arg].relative = param as u32;
                }
            }
        }
        this
    }

    /// Returns the position at which each temporary is made.
    fn trace(&mut self, program: &Program) -> Vec<u32> {
        let mut births = vec![0; program.temps];
        // The head of each open loop, and the temporaries from before it that it uses.
        let mut loops: Vec<(u32, Vec<Temp>)> = Vec::new();
        for (step, position) in program.steps.iter().zip(1..) {
            let (eager, lazy, params): (&[Temp], &[Temp], &[Temp]) = match step.action {
                Action::Jump(edge) => (&program.edge(edge).args, &[], &[]),
                Action::BranchIfNone(edge) => (step.operands(), &program.edge(edge).args, &[]),
                Action::Tick(_) => (&[], step.operands(), &[]),
                Action::Label(label) | Action::Loop(label) => (&[], &[], program.params(label)),
                _ => (step.operands(), &[], &[]),
            };
            eager.iter().for_each(|&temp| self.add_use(temp, position));
            for &temp in eager.iter().chain(lazy) {
                let life = &mut self.lives[temp.index()];
                life.end = position;
                life.weight = life.weight.saturating_add(1 << (3 * loops.len().min(4)));
                let born = births[temp.index()];
                if born > 0 && loops.last().is_some_and(|&(head, _)| head > born) {
                    let outermost_newer = loops.partition_point(|&(head, _)| head <= born);
                    loops[outermost_newer].1.push(temp);
                }
            }
            for temp in step.result.iter().chain(params) {
                (births[temp.index()], self.lives[temp.index()].end) = (position, position);
            }
            match step.action {
                Action::Loop(_) => loops.push((position, Vec::new())),
                Action::EndLoop => {
                    loops.pop().into_iter().flat_map(|it| it.1).for_each(|it| self.lives[it.index()].end = position);
                }
                _ => {}
            }
        }
        births
    }

    fn add_use(&mut self, temp: Temp, position: u32) {
        let (life, new) = (&mut self.lives[temp.index()], self.uses.len() as u32);
        match self.uses.get_mut(life.last_use as usize) {
            Some(previous) => previous.next = new,
            None => life.first_use = new,
        }
        life.last_use = new;
        self.uses.push(Use { position, next: NEVER });
    }

    pub fn end(&self, temp: Temp) -> u32 {
        self.lives[temp.index()].end
    }

    pub fn weight(&self, temp: Temp) -> u32 {
        self.lives[temp.index()].weight
    }

    /// The first use after `now`, which must never go back from one call to the next.
    pub fn next_use(&mut self, temp: Temp, now: u32) -> u32 {
        let first = &mut self.lives[temp.index()].first_use;
        while let Some(&Use { position, next }) = self.uses.get(*first as usize) {
            if position > now {
                return position;
            }
            *first = next;
        }
        NEVER
    }

    /// Gives each temporary that dies at the position once.
    pub fn take_dead(&mut self, position: u32) -> Option<Temp> {
        let first = &mut self.first_to_die[position as usize];
        let next = self.lives.get(*first as usize)?.next_to_die;
        Some(Temp(std::mem::replace(first, next)))
    }

    /// Parameters and their arguments are a family. Where its members share a place, edges have nothing to move.
    pub fn family(&mut self, temp: Temp) -> usize {
        let mut member = temp.index();
        while self.lives[member].relative as usize != member {
            let above = self.lives[self.lives[member].relative as usize].relative;
            self.lives[member].relative = above;
            member = above as usize;
        }
        member
    }
}
