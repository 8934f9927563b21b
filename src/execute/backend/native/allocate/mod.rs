//! Register allocation, in one forward pass that knows a target only by its registers and constraints.
//!
//! [`liveness`] finds where each temporary is needed, [`state`] keeps track of where it is, and [`edges`] makes the
//! paths that meet at a label agree. The result is an [`allocation`], which [`check`] verifies.

pub(super) mod allocation;
pub(super) mod check;
mod edges;
pub(super) mod liveness;
mod snapshot;
mod state;

use allocation::{Allocation, Placement};
use edges::Edges;
use liveness::Liveness;
use state::State;

use super::frame::{Frame, Header};
use super::location::{Location, Register};
use super::mir::{Action, Control, MOST_OPERANDS, Program, Temp};
use super::target::{Constraints, Operands, ResultRule, Target};

pub(super) fn allocate<T: Target>(program: &Program<T::Special>, liveness: Liveness, frame: &Frame) -> Allocation {
    let mut state = State::new(T::REGISTERS, &program.classes, liveness, frame);
    let mut edges = Edges::new(program, frame.header(Header::Spare));
    let mut placements = Vec::with_capacity(program.insts.len());
    for inst in &program.insts {
        state.advance();
        let operands = inst.operands();
        let mut locations = [Location::Frame(0); MOST_OPERANDS];
        let mut result = None;
        match inst.action {
            Action::Op(op) => {
                let constraints = T::constraints(op, operands.len());
                result = place_op(&mut state, constraints, operands, inst.result, &mut locations);
            }
            Action::Control(Control::Yield(_)) => state.save_and_forget_all(),
            Action::Control(Control::EndLoop) => {}
            Action::Control(Control::Tick(_)) => locate(&state, operands, &mut locations),
            Action::Control(Control::Label(label)) => edges.label(&mut state, label),
            Action::Control(Control::Loop(label)) => edges.loop_head(&mut state, label),
            Action::Control(Control::Jump(edge)) => edges.depart(&state, edge),
            Action::Control(Control::BranchIfNone(edge)) => {
                locations[0] = Location::Register(state.fetch(operands[0]));
                edges.depart(&state, edge);
            }
        }
        placements.push(Placement { operands: locations, result, moves_end: state.moves.len() as u32 });
    }
    let spill_slots = state.slots_made as usize;
    Allocation { placements, moves: state.moves, edge_moves: edges.moves, params: edges.params, spill_slots }
}

fn locate(state: &State, operands: &[Temp], locations: &mut [Location]) {
    for (location, &operand) in locations.iter_mut().zip(operands) {
        *location = state.location(operand);
    }
}

/// Brings the operands to where the constraints want them, and returns the result's register.
fn place_op(
    state: &mut State,
    constraints: Constraints,
    operands: &[Temp],
    result: Option<Temp>,
    locations: &mut [Location],
) -> Option<Register> {
    for &operand in operands {
        state.lock(operand);
    }
    let overwritten = match (constraints.result, result) {
        (ResultRule::Overwrites(candidates), Some(result)) => best_to_overwrite(state, candidates, operands, result),
        _ => None,
    };
    let may_stay = constraints
        .may_be_in_frame
        .iter()
        .filter(|&at| Some(at) != overwritten)
        .reduce(|a, b| if is_better_in_frame(state, operands[a], operands[b]) { a } else { b });
    for (at, &operand) in operands.iter().enumerate() {
        if Some(at) != overwritten && Some(at) != may_stay && !constraints.must_be_in_frame.contains(at) {
            state.fetch(operand);
        }
    }
    locate(state, operands, locations);
    for at in constraints.must_be_in_frame.iter() {
        locations[at] = Location::Frame(state.save(operands[at]));
    }

    let result = result?;
    let register = match (overwritten, constraints.result) {
        (Some(at), _) => {
            let register = register_to_overwrite(state, operands, at, result);
            locations[at] = Location::Register(register);
            register
        }
        (None, ResultRule::EarlyClobber) => state.make_room(result),
        (None, _) => {
            state.release(operands);
            state.make_room(result)
        }
    };
    state.assign(result, register);
    Some(register)
}

/// Whether `a` should be the memory operand. Of two in the frame, the one to load is that which is needed again first.
fn is_better_in_frame(state: &mut State, a: Temp, b: Temp) -> bool {
    state.register(a).is_none() && (state.register(b).is_some() || state.next_use(a) > state.next_use(b))
}

/// What it takes to overwrite an operand, from the worst to the best.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Overwrite {
    AfterCopy,
    AfterLoad { next_use: u32 },
    AtOnce { is_preferred_register: bool },
}

fn best_to_overwrite(state: &mut State, candidates: Operands, operands: &[Temp], result: Temp) -> Option<usize> {
    let preferred = state.preferred_register(result);
    candidates.iter().max_by_key(|&at| match state.register(operands[at]) {
        Some(register) if state.is_dying(operands[at]) => {
            Overwrite::AtOnce { is_preferred_register: Some(register) == preferred }
        }
        Some(_) => Overwrite::AfterCopy,
        None => Overwrite::AfterLoad { next_use: state.next_use(operands[at]) },
    })
}

/// A free register that holds the value of an operand: its own if it dies here, or else a copy.
fn register_to_overwrite(state: &mut State, operands: &[Temp], overwritten: usize, result: Temp) -> Register {
    let operand = operands[overwritten];
    match state.location(operand) {
        Location::Register(register) if state.is_dying(operand) => {
            state.forget(operand);
            register
        }
        from => {
            state.unlock();
            for at in (0..operands.len()).filter(|&at| at != overwritten) {
                state.lock(operands[at]);
            }
            let register = state.make_room(result);
            state.load(register, from);
            register
        }
    }
}
