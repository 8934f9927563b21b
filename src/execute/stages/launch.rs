//! One run of a kernel: its threads, and each group's requests, budget and reports.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use super::budget::{FUEL, Meter};
use super::scout::{PATIENCE, Scout};
use super::{atomics, threads};
use crate::execute::abi::{Fault, Request, TRACED_SLOTS, row};
use crate::execute::backend::Backend;
use crate::execute::backend::machine::{Executable, Machine, Memory};
use crate::execute::kernel::{VECTOR_LANES, Vector};
use crate::execute::lift::Lifted;

/// Starting the first thread and waiting for it took up to 2 ms, so a job that is done sooner gets none.
const WORTH_A_THREAD: Duration = Duration::from_millis(1);
const FEWEST_TASKS_TO_START_ALONE: usize = 8;
pub(crate) const MOST_MESSAGES: usize = 1_000_000;
pub(crate) const MOST_STEPS: usize = 100_000;

pub(crate) type Progress = dyn Fn(usize, usize) + Send + Sync;

pub(crate) struct Launch<'a> {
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
    /// The slots that the request of each instruction brings.
    pub reported_slots: &'a (dyn Fn(usize) -> u32 + Sync),
    pub events: Mutex<Events>,
}

/// What an invocation reported at an instruction.
pub(crate) struct Event {
    pub invocation: u64,
    pub instruction: usize,
    pub values: Vec<u32>,
}

#[derive(Default)]
pub(crate) struct Events {
    pub messages: Vec<Event>,
    /// Of each kind, the first of the lowest invocation.
    pub faults: Vec<(Fault, Event)>,
    pub steps: Vec<Event>,
}

/// Why a run ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    Budget {
        head: usize,
        invocation: u64,
    },
    Cancelled,
    TooManyMessages,
    TooManySteps,
    /// An earlier task has failed.
    Overtaken,
}

/// Hands out tasks in order, and keeps the failure of the earliest.
pub(super) struct Queue<'a, I> {
    launch: &'a Launch<'a>,
    tasks: Mutex<std::iter::Enumerate<I>>,
    count: usize,
    first_failed: AtomicUsize,
    failure: Mutex<Option<Halt>>,
    /// While the caller works alone: when to stop and get help.
    alone_until: Option<Instant>,
}

/// Says whether a task should give up.
#[derive(Clone, Copy)]
pub(super) struct Ticket<'a> {
    number: usize,
    first_failed: &'a AtomicUsize,
}

/// A group of lanes, and the loop rounds that they have spent.
pub(super) struct Group<'a> {
    pub machine: Box<dyn Machine + 'a>,
    memories: Vec<Memory<'a>>,
    lanes: usize,
    pub meter: Meter,
}

fn lock<T>(mutex: &Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<I: Iterator> Queue<'_, I> {
    /// Runs tasks until there are none left.
    pub fn drain(&self, mut run: impl FnMut(I::Item, Ticket) -> Result<(), Halt>) {
        while self.first_failed.load(Relaxed) == usize::MAX && self.alone_until.is_none_or(|end| Instant::now() < end) {
            let Some((number, task)) = lock(&self.tasks).next() else { break };
            let ticket = Ticket { number, first_failed: &self.first_failed };
            self.launch.progress.iter().for_each(|progress| progress(number, self.count));
            if let Err(halt) = self.launch.may_go_on(ticket).and_then(|()| run(task, ticket)) {
                let mut failure = lock(&self.failure);
                if self.first_failed.fetch_min(number, Relaxed) > number {
                    *failure = Some(halt);
                }
            }
        }
    }
}

impl<'a> Launch<'a> {
    /// Calls `worker` on each thread, the caller's among them.
    pub(super) fn spread<I: ExactSizeIterator + Send>(
        &'a self,
        tasks: I,
        worker: impl Fn(&Queue<I>) + Sync,
    ) -> Result<(), Halt> {
        let (count, first_failed) = (tasks.len(), AtomicUsize::new(usize::MAX));
        let mut queue = Queue {
            launch: self,
            tasks: Mutex::new(tasks.enumerate()),
            count,
            first_failed,
            failure: Mutex::new(None),
            alone_until: None,
        };
        if self.threads > 1 && count >= FEWEST_TASKS_TO_START_ALONE && !threads::are_started() {
            queue.alone_until = Some(Instant::now() + WORTH_A_THREAD);
            worker(&queue);
            queue.alone_until = None;
        }
        let left = lock(&queue.tasks).len();
        if left > 0 {
            threads::on_each(self.threads.min(left), || worker(&queue));
        }
        lock(&queue.failure).map_or(Ok(()), Err)
    }

    fn may_go_on(&self, ticket: Ticket) -> Result<(), Halt> {
        if self.cancel.is_some_and(|cancel| cancel.load(Relaxed)) {
            return Err(Halt::Cancelled);
        }
        if ticket.first_failed.load(Relaxed) < ticket.number { Err(Halt::Overtaken) } else { Ok(()) }
    }

    pub(super) fn group(&self, memories: Vec<Memory<'a>>) -> Group<'a> {
        Group::new(self.executable, &self.job_values, memories, self.budget)
    }

    /// Runs a group from its start. Returns whether it waits at a barrier. `invocation` gives each lane's number.
    #[inline]
    pub(super) fn start(
        &self,
        group: &mut Group,
        ticket: Ticket,
        invocation: &dyn Fn(usize) -> u64,
    ) -> Result<bool, Halt> {
        *group.machine.fuel() = group.meter.start();
        match group.machine.start() {
            None => Ok(false),
            request => self.serve(group, request, ticket, invocation),
        }
    }

    pub(super) fn resume(
        &self,
        group: &mut Group,
        ticket: Ticket,
        invocation: &dyn Fn(usize) -> u64,
    ) -> Result<bool, Halt> {
        let request = group.machine.resume();
        self.serve(group, request, ticket, invocation)
    }

    fn serve(
        &self,
        group: &mut Group,
        mut next: Option<u32>,
        ticket: Ticket,
        invocation: &dyn Fn(usize) -> u64,
    ) -> Result<bool, Halt> {
        while let Some(number) = next {
            let (lanes, rows) = (group.lanes, group.machine.rows());
            match self.lifted.requests[number as usize] {
                Request::Fuel(head, last) => {
                    self.may_go_on(ticket)?;
                    let Some(fuel) = group.meter.read(&rows[..lanes]) else {
                        let invocation = invocation(group.meter.busiest().0);
                        return Err(Halt::Budget { head: self.outermost_loop(group, head..last), invocation });
                    };
                    *group.machine.fuel() = fuel;
                    self.look_ahead(group, ticket, invocation)?;
                }
                Request::Barrier => return Ok(true),
                request @ (Request::Atomic { memory, .. } | Request::StoreBits(memory)) => {
                    atomics::serve(request, group.memories[usize::from(memory.index)], rows, lanes);
                }
                request => self.record(request, rows, lanes, invocation)?,
            }
            next = group.machine.resume();
        }
        Ok(false)
    }

    /// Lets a group that has passed the budget in one loop go on for a while, to see which loops around that turn.
    fn outermost_loop(&self, group: &mut Group, mut suspect: Range<usize>) -> usize {
        for _ in 0..FUEL {
            *group.machine.fuel() = 0;
            match group.machine.resume().map(|number| self.lifted.requests[number as usize]) {
                Some(Request::Fuel(head, last)) if head < suspect.start && suspect.end <= last => suspect = head..last,
                Some(request @ (Request::Atomic { memory, .. } | Request::StoreBits(memory))) => {
                    let memory = group.memories[usize::from(memory.index)];
                    atomics::serve(request, memory, group.machine.rows(), group.lanes);
                }
                Some(Request::Barrier) | None => break,
                Some(_) => {}
            }
        }
        suspect.start
    }

    /// Sends the [`Scout`] after a lane that has looped for long, and fails if that passes the budget.
    fn look_ahead(&self, group: &mut Group, ticket: Ticket, invocation: &dyn Fn(usize) -> u64) -> Result<(), Halt> {
        let (lane, rounds) = group.meter.busiest();
        if rounds < PATIENCE || group.lanes == VECTOR_LANES {
            return Ok(());
        }
        let scout = self.scout.get_or_init(|| Scout::new(&self.lifted.kernel, self.backend, &self.memories));
        let Some(scout) = scout.as_ref().filter(|scout| scout.is_worth_sending(rounds)) else { return Ok(()) };
        let mut ahead = Group::new(&*scout.executable, &scout.job_values, self.memories.clone(), self.budget);
        let first = lane - lane % VECTOR_LANES;
        for (row, words) in (0..row::VALUES).zip(group.machine.rows().chunks(group.lanes)) {
            ahead.fill(row, |lane| words[first + lane]);
        }
        self.start(&mut ahead, ticket, &|lane| invocation(first + lane))?;
        scout.came_back_after(ahead.meter.busiest().1);
        Ok(())
    }

    fn record(
        &self,
        request: Request,
        rows: &[u32],
        lanes: usize,
        invocation: &dyn Fn(usize) -> u64,
    ) -> Result<(), Halt> {
        let events = &mut *lock(&self.events);
        for lane in requesters(rows, lanes) {
            let values = |count: u32| (0..count).map(|at| rows[(row::VALUES + at) as usize * lanes + lane]).collect();
            let event = |instruction, count| Event { invocation: invocation(lane), instruction, values: values(count) };
            match request {
                Request::Printf(_) if events.messages.len() == MOST_MESSAGES => return Err(Halt::TooManyMessages),
                Request::Printf(at) => events.messages.push(event(at, (self.reported_slots)(at))),
                Request::Step(_) if self.traced != Some(invocation(lane)) => {}
                Request::Step(_) if events.steps.len() == MOST_STEPS => return Err(Halt::TooManySteps),
                Request::Step(at) => events.steps.push(event(at, 3 + (self.reported_slots)(at).min(TRACED_SLOTS))),
                Request::Fault(at, fault)
                    if events.faults.iter().all(|(kind, it)| *kind != fault || it.invocation > invocation(lane)) =>
                {
                    events.faults.retain(|(kind, _)| *kind != fault);
                    events.faults.push((fault, event(at, 0)));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The lanes that a request is for.
pub(super) fn requesters(rows: &[u32], lanes: usize) -> impl Iterator<Item = usize> {
    (0..lanes).filter(|&lane| rows[lane] >> 31 == 1)
}

impl<'a> Group<'a> {
    fn new(executable: &'a dyn Executable, job_values: &[Vector], memories: Vec<Memory<'a>>, budget: u64) -> Self {
        let machine = executable.machine(job_values, &memories);
        Self { machine, memories, lanes: executable.lanes(), meter: Meter::new(budget) }
    }

    /// Fills a row, unless the kernel has none that far.
    #[inline]
    pub fn fill(&mut self, row: u32, word: impl Fn(usize) -> u32) {
        if let Some(words) = self.machine.rows().get_mut(row as usize * self.lanes..(row as usize + 1) * self.lanes) {
            words.iter_mut().enumerate().for_each(|(lane, it)| *it = word(lane));
        }
    }

    /// Copies a lane's rows from [`row::VALUES`] on.
    pub fn copy_values(&mut self, lane: usize, to: &mut [u8]) {
        let words = self.machine.rows().iter().skip(row::VALUES as usize * self.lanes + lane).step_by(self.lanes);
        to.as_chunks_mut().0.iter_mut().zip(words).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
    }
}
