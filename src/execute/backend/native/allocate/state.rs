//! Keeps track of where each temporary is, and spills the one that is needed last.
//!
//! A live temporary is in a register, or in its home in the frame, or in both.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::liveness::{Liveness, Position};
use crate::execute::backend::native::frame::Frame;
use crate::execute::backend::native::location::{
    Location, MOST_REGISTERS, Move, Register, RegisterFile, RegisterSet, Slot,
};
use crate::execute::backend::native::mir::{Class, Temp};

/// What the registers hold at one point of the code.
#[derive(Clone)]
pub(super) struct Contents {
    temps: [Temp; MOST_REGISTERS],
    used: RegisterSet,
    /// The registers whose temporaries are not in their homes as well.
    pub dirty: RegisterSet,
}

impl Contents {
    pub fn held(&self) -> impl Iterator<Item = (Register, Temp)> {
        self.used.iter().map(|register| (register, self.temps[register.index()]))
    }

    pub fn find(&self, temp: Temp) -> Option<Register> {
        self.held().find(|&(_, held)| held == temp).map(|(register, _)| register)
    }
}

#[derive(Clone, Copy, Default)]
struct Whereabouts {
    register: Option<Register>,
    home: Option<Slot>,
}

/// The locations that coalesced temporaries try to share.
#[derive(Clone, Copy, Default)]
struct CoalescedSet {
    /// Kept until the last member has died.
    home: Option<Slot>,
    home_is_taken: bool,
    register: Option<Register>,
    members_left: u32,
}

pub(super) struct State<'p> {
    pub file: RegisterFile,
    classes: &'p [Class],
    liveness: Liveness,
    now: Position,
    pub contents: Contents,
    /// The registers that this instruction has yet to read.
    locked: RegisterSet,
    temps: Vec<Whereabouts>,
    sets: Vec<CoalescedSet>,
    free_slots: BinaryHeap<Reverse<Slot>>,
    pub slots_made: Slot,
    /// The spills and reloads so far.
    pub moves: Vec<Move>,
}

impl<'p> State<'p> {
    pub fn new(file: RegisterFile, classes: &'p [Class], mut liveness: Liveness, frame: &Frame) -> Self {
        let mut temps = vec![Whereabouts::default(); classes.len()];
        for (slot, temp, _) in frame.pool_slots() {
            temps[temp.index()].home = Some(slot);
        }
        let mut sets = vec![CoalescedSet::default(); classes.len()];
        for temp in 0..classes.len() as u32 {
            sets[liveness.coalesced_set(Temp(temp))].members_left += 1;
        }
        let none = RegisterSet::EMPTY;
        Self {
            file,
            classes,
            liveness,
            now: 0,
            contents: Contents { temps: [Temp::default(); MOST_REGISTERS], used: none, dirty: none },
            locked: none,
            temps,
            sets,
            free_slots: BinaryHeap::new(),
            slots_made: 0,
            moves: Vec::new(),
        }
    }

    pub fn register(&self, temp: Temp) -> Option<Register> {
        self.temps[temp.index()].register
    }

    pub fn home(&self, temp: Temp) -> Option<Slot> {
        self.temps[temp.index()].home
    }

    pub fn location(&self, temp: Temp) -> Location {
        match self.register(temp) {
            Some(register) => Location::Register(register),
            None => Location::Frame(self.home(temp).expect("a definition dominates its uses")),
        }
    }

    pub fn is_dying(&self, temp: Temp) -> bool {
        self.liveness.end(temp) <= self.now
    }

    pub fn next_use(&mut self, temp: Temp) -> Position {
        self.liveness.next_use(temp, self.now)
    }

    pub fn is_free(&self, register: Register) -> bool {
        !self.contents.used.contains(register)
    }

    fn unlocked_registers_for(&self, temp: Temp) -> RegisterSet {
        self.file.of_class(self.classes[temp.index()]).without(self.locked)
    }

    pub fn free_register_for(&mut self, temp: Temp) -> Option<Register> {
        let free = self.unlocked_registers_for(temp).without(self.contents.used);
        self.preferred_register(temp).filter(|&preferred| free.contains(preferred)).or_else(|| free.iter().next())
    }

    /// The register of the last parameter that the temporary is coalesced with.
    pub fn preferred_register(&mut self, temp: Temp) -> Option<Register> {
        self.sets[self.liveness.coalesced_set(temp)].register
    }

    /// Says that a free register now holds the only copy of a temporary.
    pub fn assign(&mut self, temp: Temp, register: Register) {
        self.assign_copy(temp, register);
        self.contents.dirty.insert(register);
    }

    /// Says that a free register now holds a temporary that is in its home as well.
    pub fn assign_copy(&mut self, temp: Temp, register: Register) {
        self.temps[temp.index()].register = Some(register);
        self.contents.temps[register.index()] = temp;
        self.contents.used.insert(register);
    }

    pub fn assign_param(&mut self, param: Temp, register: Register) {
        self.assign(param, register);
        self.sets[self.liveness.coalesced_set(param)].register = Some(register);
    }

    /// Frees a temporary's register without saving it.
    pub fn forget(&mut self, temp: Temp) {
        if let Some(register) = self.temps[temp.index()].register.take() {
            self.contents.used.remove(register);
            self.contents.dirty.remove(register);
        }
    }

    pub fn forget_all(&mut self) {
        for register in self.contents.used.iter() {
            self.forget(self.contents.temps[register.index()]);
        }
    }

    pub fn save_and_forget_all(&mut self) {
        for register in self.contents.dirty.iter() {
            self.save(self.contents.temps[register.index()]);
        }
        self.forget_all();
    }

    pub fn make_home(&mut self, temp: Temp) -> Slot {
        if let Some(home) = self.home(temp) {
            return home;
        }
        let mut new_slot = || {
            let Reverse(slot) = self.free_slots.pop().unwrap_or(Reverse(self.slots_made));
            self.slots_made = self.slots_made.max(slot + 1);
            slot
        };
        let set = &mut self.sets[self.liveness.coalesced_set(temp)];
        let home = if set.home_is_taken { new_slot() } else { *set.home.get_or_insert_with(new_slot) };
        set.home_is_taken = true;
        self.temps[temp.index()].home = Some(home);
        home
    }

    /// Sees to it that a temporary is in its home, and returns that.
    pub fn save(&mut self, temp: Temp) -> Slot {
        let home = self.make_home(temp);
        if let Some(register) = self.register(temp)
            && self.contents.dirty.contains(register)
        {
            self.moves.push(Move::Store { to: home, from: register });
            self.contents.dirty.remove(register);
        }
        home
    }

    pub fn load(&mut self, to: Register, from: Location) {
        if from != Location::Register(to) {
            self.moves.push(Move::Load { to, from });
        }
    }

    /// Finds a register that is not locked, and frees it if need be.
    pub fn make_room(&mut self, temp: Temp) -> Register {
        if let Some(register) = self.free_register_for(temp) {
            return register;
        }
        let candidates = self.unlocked_registers_for(temp).iter();
        let victim = candidates.max_by_key(|&register| self.gain_of_evicting(register));
        let victim = victim.expect("a target has more registers than an instruction has operands");
        let evicted = self.contents.temps[victim.index()];
        self.save(evicted);
        self.forget(evicted);
        victim
    }

    fn gain_of_evicting(&mut self, register: Register) -> u64 {
        let distance = u64::from(self.next_use(self.contents.temps[register.index()]) - self.now);
        // What is in its home already costs no store, and often comes back as a memory operand.
        if self.contents.dirty.contains(register) { distance } else { 4 * distance }
    }

    pub fn lock(&mut self, temp: Temp) {
        if let Some(register) = self.register(temp) {
            self.locked.insert(register);
        }
    }

    pub fn unlock(&mut self) {
        self.locked = RegisterSet::EMPTY;
    }

    /// Brings a temporary into a register, and locks that.
    pub fn fetch(&mut self, temp: Temp) -> Register {
        let register = match self.location(temp) {
            Location::Register(register) => register,
            home @ Location::Frame(_) => {
                let register = self.make_room(temp);
                self.load(register, home);
                self.assign_copy(temp, register);
                register
            }
        };
        self.locked.insert(register);
        register
    }

    /// Lets the result have the operands' registers, once the instruction has read them.
    pub fn release(&mut self, operands: &[Temp]) {
        self.unlock();
        for &operand in operands {
            if self.is_dying(operand) {
                self.forget(operand);
            }
        }
    }

    /// Frees the locations of what has died, and goes on to the next instruction.
    pub fn advance(&mut self) {
        self.unlock();
        while let Some(dead) = self.liveness.take_dead(self.now) {
            self.forget(dead);
            let home = self.temps[dead.index()].home.take();
            let set = &mut self.sets[self.liveness.coalesced_set(dead)];
            if home == set.home {
                set.home_is_taken = false;
            } else if let Some(home) = home {
                self.free_slots.push(Reverse(home));
            }
            set.members_left -= 1;
            if let (0, Some(home)) = (set.members_left, set.home) {
                self.free_slots.push(Reverse(home));
            }
        }
        self.now += 1;
    }
}
