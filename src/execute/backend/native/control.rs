//! Encodes branches and labels, and makes the edges that meet at a label agree on where everything is.
//!
//! The last edge to a label decides. The others conform on a detour, which is placed after the end of the code.

use super::assembler::{Link, When};
use super::emit::Emitter;
use super::entry::FUEL;
use super::frame::{Header, address};
use super::opcode::TESTPS;
use super::program::{Action, Fixed, Program, Temp};
use super::registers::{Contents, Place, SCRATCH};
use crate::execute::backend::machine::sequence_moves;
use crate::execute::kernel::{EdgeId, LabelId};

/// A loop's other parameters stay in the frame, which leaves registers for its body.
const MOST_PARAMS_IN_REGISTERS: usize = 12;

/// `(to, from)`, all at once.
type Moves = Vec<(Place, Place)>;

/// An edge to a label that is yet to come.
struct Arrival {
    /// None if it falls through.
    link: Option<Link>,
    contents: Contents,
    args: Vec<Place>,
}

struct Detour {
    link: Link,
    moves: Moves,
    request: Option<u32>,
    target: usize,
}

pub(super) struct Flow {
    arrivals: Vec<Vec<Arrival>>,
    /// The address of each loop's head, and the places of its parameters there.
    heads: Vec<Option<(usize, Vec<Place>)>>,
    detours: Vec<Detour>,
}

impl Flow {
    pub fn new(program: &Program) -> Self {
        let arrivals = program.params.iter().map(|_| Vec::new()).collect();
        Self { arrivals, heads: vec![None; program.params.len()], detours: Vec::new() }
    }
}

impl Emitter<'_> {
    fn places(&self, temps: &[Temp]) -> Vec<Place> {
        temps.iter().map(|&temp| self.registers.place(temp)).collect()
    }

    fn depart(&mut self, edge: EdgeId, link: Option<Link>) {
        let edge = self.program.edge(edge);
        let arrival = Arrival { link, contents: self.registers.contents, args: self.places(&edge.args) };
        self.flow.arrivals[edge.target.0 as usize].push(arrival);
    }

    pub fn branch_if_none(&mut self, edge: EdgeId, mask: Temp) {
        let mask = self.fetch(mask);
        self.asm.vector(TESTPS, mask, 0, mask);
        let link = self.asm.jump(When::Zero);
        self.depart(edge, Some(link));
    }

    pub fn jump(&mut self, edge: EdgeId) {
        let target = self.program.edge(edge).target;
        if let Some((head, params)) = &self.flow.heads[target.0 as usize] {
            let (head, args) = (*head, self.places(&self.program.edge(edge).args));
            self.make_moves(params.iter().copied().zip(args).collect());
            return self.asm.jump_to(When::Always, head);
        }
        let next = self.program.steps.get(self.registers.now as usize).map(|step| step.action);
        let falls_through = matches!(next, Some(Action::Label(label) | Action::Loop(label)) if label == target);
        let link = (!falls_through).then(|| self.asm.jump(When::Always));
        self.depart(edge, link);
    }

    pub fn label(&mut self, label: LabelId) {
        let arrivals = std::mem::take(&mut self.flow.arrivals[label.0 as usize]);
        let deciding = arrivals.last().expect("a label has an edge");
        self.registers.contents.held().for_each(|(_, temp)| self.registers.forget(temp));
        for (register, temp) in deciding.contents.held() {
            let is_dirty = deciding.contents.is_dirty(register);
            let is_everywhere = || arrivals.iter().all(|arrival| arrival.contents.find(temp).is_some());
            if !self.registers.is_dying(temp) && (is_dirty || is_everywhere()) {
                self.registers.hold(temp, register, is_dirty);
            }
        }
        let params = self.program.params(label).iter().copied().zip(deciding.args.iter().copied());
        // An argument that was spilled is likely to be in its parameter's home already.
        let is_spilled = |place| matches!(place, Place::Frame(slot) if slot >= 0);
        self.place_params(params.map(|(param, arg)| (param, arg, !is_spilled(arg))).collect());

        let params = self.places(self.program.params(label));
        let mut edges: Vec<_> = arrivals.iter().map(|it| (it.link, self.moves_to_conform(it, &params))).collect();
        if let Some((link, moves)) = edges.pop() {
            link.into_iter().for_each(|link| self.asm.point_here(link));
            self.make_moves(moves);
        }
        for (link, moves) in edges {
            let link = link.expect("only the last edge falls through");
            if moves.is_empty() {
                self.asm.point_here(link);
            } else {
                self.flow.detours.push(Detour { link, moves, request: None, target: self.asm.here() });
            }
        }
    }

    /// Only parameters are in registers at a loop's head. So what comes from outside is never stored inside.
    pub fn loop_head(&mut self, label: LabelId) {
        let entry = self.flow.arrivals[label.0 as usize].pop().expect("a loop follows the jump to it");
        self.registers.contents.held().for_each(|(_, temp)| self.registers.forget(temp));
        for (register, temp) in entry.contents.held() {
            if entry.contents.is_dirty(register) && !self.registers.is_dying(temp) {
                self.registers.make_home(temp);
            }
        }
        let params = self.program.params(label);
        let mut by_urgency: Vec<_> = params.iter().copied().zip(entry.args.iter().copied()).collect();
        by_urgency.sort_by_cached_key(|&(param, _)| self.registers.next_use(param));
        let ranked = by_urgency.into_iter().enumerate();
        self.place_params(ranked.map(|(rank, (param, arg))| (param, arg, rank < MOST_PARAMS_IN_REGISTERS)).collect());
        let params = self.places(params);
        self.make_moves(self.moves_to_conform(&entry, &params));
        self.flow.heads[label.0 as usize] = Some((self.asm.here(), params));
    }

    /// Takes each parameter with the place of its argument and whether it should have a register.
    fn place_params(&mut self, mut params: Vec<(Temp, Place, bool)>) {
        params.retain(|&(param, arg, wants_register)| match arg {
            Place::Register(register) if wants_register && self.registers.is_free(register) => {
                self.registers.assign_param(param, register);
                false
            }
            _ => true,
        });
        for (param, _, wants_register) in params {
            match self.registers.free_register_for(param).filter(|_| wants_register) {
                Some(register) => self.registers.assign_param(param, register),
                None => _ = self.registers.make_home(param),
            }
        }
    }

    /// A temporary may be missing on an edge. Then it doesn't dominate the label, and nothing that follows reads it.
    fn moves_to_conform(&self, arrival: &Arrival, params: &[Place]) -> Moves {
        let (here, there) = (self.registers.contents, arrival.contents);
        let mut moves: Moves = params.iter().copied().zip(arrival.args.iter().copied()).collect();
        let in_params =
            params.iter().fold(0, |set, place| if let Place::Register(it) = place { set | 1 << it } else { set });
        for (register, temp) in here.held().filter(|(register, _)| in_params >> register & 1 == 0) {
            let from = there.find(temp).map(Place::Register).or(self.registers.home(temp).map(Place::Frame));
            moves.extend(from.map(|from| (Place::Register(register), from)));
        }
        for (register, temp) in there.held().filter(|&(register, _)| there.is_dirty(register)) {
            if !self.registers.register(temp).is_some_and(|register| here.is_dirty(register)) {
                moves.extend(self.registers.home(temp).map(|home| (Place::Frame(home), Place::Register(register))));
            }
        }
        moves.retain(|(to, from)| to != from);
        moves
    }

    fn make_moves(&mut self, moves: Moves) {
        let needs_scratch = moves.iter().any(|it| matches!(it, (Place::Frame(to), Place::Frame(from)) if to != from));
        let spare =
            if needs_scratch { Place::Frame(self.frame.header(Header::Spare)) } else { Place::Register(SCRATCH) };
        for pair in sequence_moves(&moves, spare) {
            match pair {
                (Place::Register(to), from) => self.asm.load(to, from),
                (Place::Frame(to), Place::Register(from)) => self.asm.store(address(to), from),
                (Place::Frame(to), from) => {
                    self.asm.load(SCRATCH, from);
                    self.asm.store(address(to), SCRATCH);
                }
            }
        }
    }

    pub fn suspend(&mut self, request: u32) {
        let resume = self.entries.suspend(&mut self.asm, request);
        self.asm.point_here(resume);
    }

    pub fn tick(&mut self, request: u32, values: &[Temp]) {
        self.asm.decrement(FUEL);
        let link = self.asm.jump(When::Less);
        let first_row = (0..).map(|vector| Place::Frame(self.frame.fixed(Fixed::Exchange(vector))));
        let moves = first_row.zip(self.places(values)).collect();
        self.flow.detours.push(Detour { link, moves, request: Some(request), target: self.asm.here() });
    }

    pub fn detours(&mut self) {
        for Detour { link, moves, request, target } in std::mem::take(&mut self.flow.detours) {
            self.asm.point_here(link);
            self.make_moves(moves);
            let back = match request {
                Some(request) => self.entries.suspend(&mut self.asm, request),
                None => self.asm.jump(When::Always),
            };
            self.asm.point(back, target);
        }
    }
}
