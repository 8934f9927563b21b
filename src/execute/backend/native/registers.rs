//! Keeps track of where each temporary is while code is emitted, and spills the one that is needed last.
//!
//! A live temporary is in a register, or in its home in the frame, or in both.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::assembler::{Assembler, Operand, Ymm};
use super::frame::{Frame, Slot, address};
use super::lifetimes::Lifetimes;
use super::program::{Program, Temp};

/// The registers below this one are given out. It is itself free for use within a step.
pub(super) const SCRATCH: Ymm = 15;
const ALL: u16 = (1 << SCRATCH) - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Register(Ymm),
    Frame(Slot),
}

impl From<Place> for Operand {
    fn from(place: Place) -> Self {
        match place {
            Place::Register(register) => register.into(),
            Place::Frame(slot) => address(slot).into(),
        }
    }
}

/// What the registers hold at one point of the code.
#[derive(Clone, Copy, Default)]
pub(super) struct Contents {
    temps: [Temp; SCRATCH as usize],
    used: u16,
    /// The registers whose temporaries are not in their homes as well.
    dirty: u16,
}

impl Contents {
    pub fn held(self) -> impl Iterator<Item = (Ymm, Temp)> {
        members(self.used).map(move |register| (register, self.temps[usize::from(register)]))
    }

    pub fn find(self, temp: Temp) -> Option<Ymm> {
        self.held().find(|&(_, held)| held == temp).map(|(register, _)| register)
    }

    pub fn is_dirty(self, register: Ymm) -> bool {
        self.dirty >> register & 1 == 1
    }
}

fn members(mut set: u16) -> impl Iterator<Item = Ymm> {
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros() as Ymm)?;
        set &= set - 1;
        Some(lowest)
    })
}

#[derive(Clone, Copy, Default)]
struct Whereabouts {
    register: Option<Ymm>,
    home: Option<Slot>,
}

/// The places that the members of a [family](Lifetimes::family) like.
#[derive(Clone, Copy, Default)]
struct Family {
    /// Kept until the last member has died.
    home: Option<Slot>,
    home_is_taken: bool,
    register: Option<Ymm>,
    members_left: u32,
}

pub(super) struct Registers {
    pub lifetimes: Lifetimes,
    /// The position of the step that is being emitted.
    pub now: u32,
    pub contents: Contents,
    /// The registers that this step has yet to read.
    locked: u16,
    temps: Vec<Whereabouts>,
    families: Vec<Family>,
    free_slots: BinaryHeap<Reverse<Slot>>,
    pub slots_made: Slot,
}

impl Registers {
    pub fn new(program: &Program, mut lifetimes: Lifetimes, frame: &Frame) -> Self {
        let mut temps = vec![Whereabouts::default(); program.temps];
        frame.pool_slots().for_each(|(slot, temp, _)| temps[temp.index()].home = Some(slot));
        let mut families = vec![Family::default(); program.temps];
        (0..program.temps as u32).for_each(|temp| families[lifetimes.family(Temp(temp))].members_left += 1);
        let (contents, free_slots) = Default::default();
        Self { lifetimes, now: 0, contents, locked: 0, temps, families, free_slots, slots_made: 0 }
    }

    pub fn register(&self, temp: Temp) -> Option<Ymm> {
        self.temps[temp.index()].register
    }

    pub fn home(&self, temp: Temp) -> Option<Slot> {
        self.temps[temp.index()].home
    }

    pub fn place(&self, temp: Temp) -> Place {
        let home = || Place::Frame(self.home(temp).expect("a definition dominates its uses"));
        self.register(temp).map_or_else(home, Place::Register)
    }

    pub fn is_dying(&self, temp: Temp) -> bool {
        self.lifetimes.end(temp) <= self.now
    }

    pub fn next_use(&mut self, temp: Temp) -> u32 {
        self.lifetimes.next_use(temp, self.now)
    }

    pub fn is_free(&self, register: Ymm) -> bool {
        self.contents.used >> register & 1 == 0
    }

    /// A free register, if there is one, and if possible the one that the temporary's family last had.
    pub fn free_register_for(&mut self, temp: Temp) -> Option<Ymm> {
        let free = ALL & !self.contents.used & !self.locked;
        self.wish(temp).filter(|wish| free >> wish & 1 == 1).or_else(|| members(free).next())
    }

    pub fn wish(&mut self, temp: Temp) -> Option<Ymm> {
        self.families[self.lifetimes.family(temp)].register
    }

    /// Says that a free register now holds the only copy of a temporary.
    pub fn assign(&mut self, temp: Temp, register: Ymm) {
        self.hold(temp, register, true);
    }

    pub fn assign_param(&mut self, param: Temp, register: Ymm) {
        self.assign(param, register);
        self.families[self.lifetimes.family(param)].register = Some(register);
    }

    pub fn hold(&mut self, temp: Temp, register: Ymm, is_dirty: bool) {
        self.temps[temp.index()].register = Some(register);
        self.contents.temps[usize::from(register)] = temp;
        self.contents.used |= 1 << register;
        self.contents.dirty |= u16::from(is_dirty) << register;
    }

    /// Frees a temporary's register without saving it.
    pub fn forget(&mut self, temp: Temp) {
        if let Some(register) = self.temps[temp.index()].register.take() {
            self.contents.used &= !(1 << register);
            self.contents.dirty &= !(1 << register);
        }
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
        let family = &mut self.families[self.lifetimes.family(temp)];
        let is_taken = std::mem::replace(&mut family.home_is_taken, true);
        let home = if is_taken { new_slot() } else { *family.home.get_or_insert_with(new_slot) };
        self.temps[temp.index()].home = Some(home);
        home
    }

    /// Sees to it that a temporary is in its home, and returns that.
    pub fn save(&mut self, asm: &mut Assembler, temp: Temp) -> Slot {
        let home = self.make_home(temp);
        if let Some(register) = self.register(temp).filter(|&register| self.contents.is_dirty(register)) {
            asm.store(address(home), register);
            self.contents.dirty &= !(1 << register);
        }
        home
    }

    fn evict(&mut self, asm: &mut Assembler, register: Ymm) {
        let temp = self.contents.temps[usize::from(register)];
        self.save(asm, temp);
        self.forget(temp);
    }

    /// Finds a register that is not locked, and frees it if need be.
    pub fn make_room(&mut self, asm: &mut Assembler, temp: Temp) -> Ymm {
        self.free_register_for(temp).unwrap_or_else(|| {
            let candidates = members(ALL & !self.locked);
            let uselessness = |register: &Ymm| {
                let distance = u64::from(self.next_use(self.contents.temps[usize::from(*register)]) - self.now);
                // What is in its home already costs no store, and often comes back as a memory operand.
                if self.contents.is_dirty(*register) { distance } else { 4 * distance }
            };
            let victim = candidates.max_by_key(uselessness).expect("a step locks few registers");
            self.evict(asm, victim);
            victim
        })
    }

    pub fn lock(&mut self, temp: Temp) {
        self.locked |= self.register(temp).map_or(0, |register| 1 << register);
    }

    /// Brings a temporary into a register, and locks that.
    pub fn fetch(&mut self, asm: &mut Assembler, temp: Temp) -> Ymm {
        let place = self.place(temp);
        let register = self.register(temp).unwrap_or_else(|| {
            let register = self.make_room(asm, temp);
            asm.load(register, place);
            self.hold(temp, register, false);
            register
        });
        self.locked |= 1 << register;
        register
    }

    pub fn unlock(&mut self) {
        self.locked = 0;
    }

    /// Gives a register to the result of a step that reads all its operands before it writes.
    pub fn define(&mut self, asm: &mut Assembler, result: Temp, operands: &[Temp]) -> Ymm {
        self.unlock();
        for &operand in operands {
            if self.is_dying(operand) {
                self.forget(operand);
            }
        }
        let register = self.make_room(asm, result);
        self.assign(result, register);
        register
    }

    /// Frees the places of what has died, and goes on to the next step.
    pub fn advance(&mut self) {
        self.unlock();
        while let Some(dead) = self.lifetimes.take_dead(self.now) {
            self.forget(dead);
            let home = self.temps[dead.index()].home.take();
            let family = &mut self.families[self.lifetimes.family(dead)];
            if home == family.home {
                family.home_is_taken = false;
            } else {
                self.free_slots.extend(home.map(Reverse));
            }
            family.members_left -= 1;
            if family.members_left == 0 {
                self.free_slots.extend(family.home.map(Reverse));
            }
        }
        self.now += 1;
    }
}
