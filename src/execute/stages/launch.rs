//! One run of a kernel: it starts groups of lanes, and serves their requests.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Mutex, OnceLock};

use super::budget::FUEL;
use super::events::Events;
use super::group::Group;
use super::queue::{Halt, Progress, Queue, Ticket};
use super::scout::{PATIENCE, Scout};
use crate::execute::abi::{Request, row};
use crate::execute::backend::Backend;
use crate::execute::backend::machine::{Executable, Memory};
use crate::execute::kernel::{VECTOR_LANES, Vector};
use crate::execute::lift::Lifted;
use crate::listing::Listing;

pub(crate) struct Launch<'a> {
    pub listing: &'a Listing,
    pub lifted: &'a Lifted,
    pub executable: &'a dyn Executable,
    pub job_values: Vec<Vector>,
    pub memories: Vec<Memory<'a>>,
    pub threads: usize,
    /// Loop rounds for each invocation.
    pub budget: u64,
    /// The one that made the executable, and that makes the scout when it is first needed.
    pub backend: Backend,
    pub scout: OnceLock<Option<Scout>>,
    pub cancel: Option<&'a AtomicBool>,
    pub progress: Option<&'a Progress>,
    /// The invocation whose steps are kept.
    pub traced: Option<u64>,
    pub events: Mutex<Events>,
}

/// Gives the number of each lane's invocation.
pub(super) type Numbering<'a> = &'a dyn Fn(usize) -> u64;

/// Where a group has stopped.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    End,
    Barrier,
}

impl<'a> Launch<'a> {
    /// Calls `worker` on each thread, the caller's among them.
    pub(super) fn spread<I: ExactSizeIterator + Send>(
        &self,
        tasks: I,
        worker: impl Fn(&Queue<I>) + Sync,
    ) -> Result<(), Halt> {
        Queue::new(tasks, self.cancel, self.progress).spread(self.threads, worker)
    }

    pub(super) fn group(&self, memories: Vec<Memory<'a>>) -> Group<'a> {
        Group::new(self.executable, &self.job_values, memories, self.budget)
    }

    /// One thread's words for [`Subgroups::crossing`](crate::execute::abi::Subgroups::crossing).
    pub(super) fn crossing_words(&self) -> Vec<AtomicU32> {
        let words = if self.lifted.needs.subgroups.crossing.is_some() { self.executable.lanes() } else { 0 };
        std::iter::repeat_with(AtomicU32::default).take(words).collect()
    }

    pub(super) fn memories_with(&self, crossing_words: &'a [AtomicU32]) -> Vec<Memory<'a>> {
        let mut memories = self.memories.clone();
        if let Some(id) = self.lifted.needs.subgroups.crossing {
            memories[usize::from(id.index)] = Memory::Shared(crossing_words);
        }
        memories
    }

    /// A group for pixels or vertices.
    pub(super) fn numbered_group(&self, crossing_words: &'a [AtomicU32]) -> Group<'a> {
        let mut group = self.group(self.memories_with(crossing_words));
        group.fill(row::LANE, |lane| lane as u32);
        group
    }

    /// Runs a group from its start.
    #[inline]
    pub(super) fn start(&self, group: &mut Group, ticket: Ticket, invocation: Numbering) -> Result<Stop, Halt> {
        *group.machine.fuel() = group.meter.start();
        let request = group.machine.start();
        self.run_to_stop(group, request, ticket, invocation)
    }

    /// Runs a group on from its barrier.
    #[inline]
    pub(super) fn resume(&self, group: &mut Group, ticket: Ticket, invocation: Numbering) -> Result<Stop, Halt> {
        let request = group.machine.resume();
        self.run_to_stop(group, request, ticket, invocation)
    }

    /// The usual stops take no call.
    #[inline]
    fn run_to_stop(
        &self,
        group: &mut Group,
        request: Option<u32>,
        ticket: Ticket,
        invocation: Numbering,
    ) -> Result<Stop, Halt> {
        match request {
            None => Ok(Stop::End),
            Some(number) if matches!(self.lifted.requests[number as usize], Request::Barrier) => Ok(Stop::Barrier),
            Some(_) => self.serve(group, request, ticket, invocation),
        }
    }

    fn serve(
        &self,
        group: &mut Group,
        mut next: Option<u32>,
        ticket: Ticket,
        invocation: Numbering,
    ) -> Result<Stop, Halt> {
        while let Some(number) = next {
            match self.lifted.requests[number as usize] {
                Request::Fuel { head, last } => {
                    ticket.may_go_on()?;
                    if !group.refuel() {
                        let invocation = invocation(group.meter.busiest().lane);
                        return Err(Halt::Budget { head: self.outermost_loop(group, head..last), invocation });
                    }
                    self.look_ahead(group, ticket, invocation)?;
                }
                Request::Barrier => return Ok(Stop::Barrier),
                Request::WideAtomic(atomic) => group.serve_atomic(atomic),
                report => self.take_report(report, group, invocation)?,
            }
            next = group.machine.resume();
        }
        Ok(Stop::End)
    }

    /// Lets a group that has passed the budget in one loop go on for a while, to see which loops around that turn.
    fn outermost_loop(&self, group: &mut Group, mut suspect: Range<usize>) -> usize {
        for _ in 0..FUEL {
            *group.machine.fuel() = 0;
            let Some(number) = group.machine.resume() else { break };
            match self.lifted.requests[number as usize] {
                Request::Fuel { head, last } if head < suspect.start && suspect.end <= last => suspect = head..last,
                Request::WideAtomic(atomic) => group.serve_atomic(atomic),
                Request::Barrier => break,
                _ => {}
            }
        }
        suspect.start
    }

    /// Sends the [`Scout`] after a lane that has looped for long, and fails if that passes the budget.
    fn look_ahead(&self, group: &mut Group, ticket: Ticket, invocation: Numbering) -> Result<(), Halt> {
        let busiest = group.meter.busiest();
        if busiest.rounds < PATIENCE || group.lanes == VECTOR_LANES {
            return Ok(());
        }
        let scout = self.scout.get_or_init(|| Scout::new(&self.lifted.kernel, self.backend, &self.memories));
        let is_useful =
            |scout: &&Scout| scout.executable.lanes() < group.lanes && scout.is_worth_sending(busiest.rounds);
        let Some(scout) = scout.as_ref().filter(is_useful) else { return Ok(()) };
        let mut ahead = Group::new(&*scout.executable, &scout.job_values, self.memories.clone(), self.budget);
        let first_lane = busiest.lane - busiest.lane % ahead.lanes;
        for (row, words) in (0..row::VALUES).zip(group.machine.rows().chunks(group.lanes)) {
            let from = if scout.first_word_rows.contains(&row) { 0 } else { first_lane };
            ahead.fill(row, |lane| words[from + lane]);
        }
        self.start(&mut ahead, ticket, &|lane| invocation(first_lane + lane))?;
        scout.came_back_after(ahead.meter.busiest().rounds);
        Ok(())
    }
}
