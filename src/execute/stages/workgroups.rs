//! Runs a grid of workgroups.
//!
//! Small workgroups share a group of lanes, in which a barrier is met by running in step. A large one takes several
//! groups, which each run up to their next barrier in turn. The kernel works out each lane's ids.

use std::ops::Range;
use std::sync::atomic::AtomicU32;

use super::group::Group;
use super::launch::{Launch, Stop};
use super::queue::{Halt, Ticket};
use crate::execute::abi::{PART_SWEEP, Request, Seating, mask_word, row};
use crate::execute::backend::machine::Memory;
use crate::execute::kernel::MemoryId;

/// A task of fewer invocations is not worth a thread's attention, and one of more is slow to be cancelled.
const INVOCATIONS_PER_TASK: Range<u64> = 512..16_384;
/// Enough to balance the load.
const TASKS_PER_THREAD: u64 = 32;

const ID_ROWS: [u32; 3] = [row::X, row::Y, row::Z];

struct Dispatch<'a> {
    launch: &'a Launch<'a>,
    grid: [u32; 3],
    seating: Seating,
    lanes: usize,
    /// The groups that a workgroup takes.
    parts: usize,
}

/// What one thread runs workgroups with.
struct Worker<'a> {
    /// One for each part, if parts must wait for each other, and otherwise one for all.
    groups: Vec<Group<'a>>,
    /// The parts that are at a barrier.
    waiting: Vec<usize>,
}

/// `shared` gives the words of each workgroup variable.
pub(crate) fn run(launch: &Launch, grid: [u32; 3], seating: Seating, shared: &[(MemoryId, usize)]) -> Result<(), Halt> {
    let (lanes, stride) = (launch.executable.lanes(), seating.stride as usize);
    assert!(lanes <= seating.most_lanes as usize, "the kernel was lifted for narrower groups");
    let (sharers, parts) = ((lanes / stride).max(1), stride.div_ceil(lanes));
    let dispatch = Dispatch { launch, grid, seating, lanes, parts };

    let count: u64 = grid.into_iter().map(u64::from).product();
    let even_share = count.saturating_mul(stride as u64) / (TASKS_PER_THREAD * launch.threads as u64);
    let invocations_per_task = even_share.clamp(INVOCATIONS_PER_TASK.start, INVOCATIONS_PER_TASK.end);
    let per_task = (invocations_per_task / stride as u64).max(1).next_multiple_of(sharers as u64);
    launch.spread(0..count.div_ceil(per_task) as usize, |queue| {
        let zeroed = |words: usize| std::iter::repeat_with(AtomicU32::default).take(words.max(1) * sharers).collect();
        let variables: Vec<Vec<AtomicU32>> = shared.iter().map(|&(_, words)| zeroed(words)).collect();
        let crossing_words = launch.crossing_words();
        let mut memories = launch.memories_with(&crossing_words);
        for ((id, _), words) in shared.iter().zip(&variables) {
            memories[usize::from(id.index)] = Memory::Shared(words);
        }
        let is_stale = |id: &MemoryId| !launch.lifted.overwritten.iter().any(|it| it.index == id.index);
        let to_clear: Vec<Memory> =
            shared.iter().filter(|(id, _)| is_stale(id)).map(|(id, _)| memories[usize::from(id.index)]).collect();
        let mut worker = dispatch.worker(&memories);
        queue.drain(|task, ticket| {
            let workgroups = task as u64 * per_task..count.min((task as u64 + 1) * per_task);
            if launch.lifted.sweeps {
                return dispatch.sweep(workgroups, &mut worker.groups[0], ticket);
            }
            let mut id = dispatch.id_of(workgroups.start);
            for first in workgroups.step_by(sharers) {
                to_clear.iter().for_each(|memory| memory.clear());
                let present = (count - first).min(sharers as u64) as usize;
                id = dispatch.seat(id, present, &mut worker.groups);
                dispatch.run_together(first, &mut worker, ticket)?;
            }
            Ok(())
        });
    })
}

impl<'a> Dispatch<'a> {
    fn worker<'w>(&self, memories: &[Memory<'w>]) -> Worker<'w>
    where
        'a: 'w,
    {
        let (launch, stride): (&Launch<'w>, _) = (self.launch, self.seating.stride as usize);
        let group = |part: usize| {
            let mut group = launch.group(memories.to_vec());
            group.set_first(row::PART, (part * self.lanes) as u32);
            if self.seating.is_shared() {
                group.fill(row::INDEX, |lane| (lane % stride) as u32);
                group.fill(row::SHARER, |lane| (lane / stride) as u32);
            } else {
                group.fill(row::INDEX, |lane| lane as u32);
            }
            group
        };
        let groups = if launch.lifted.requests.contains(&Request::Barrier) { self.parts } else { 1 };
        Worker { groups: (0..groups).map(group).collect(), waiting: Vec::new() }
    }

    fn id_of(&self, number: u64) -> [u32; 3] {
        let [across, down, _] = self.grid.map(u64::from);
        [number % across, number / across % down, number / across / down].map(|coordinate| coordinate as u32)
    }

    fn id_after(&self, [x, y, z]: [u32; 3]) -> [u32; 3] {
        match (x + 1 < self.grid[0], y + 1 < self.grid[1]) {
            (true, _) => [x + 1, y, z],
            (false, true) => [0, y + 1, z],
            (false, false) => [0, 0, z + 1],
        }
    }

    /// The kernel goes through each row of the grid by itself.
    fn sweep(&self, mut workgroups: Range<u64>, group: &mut Group, ticket: Ticket) -> Result<(), Halt> {
        group.set_first(PART_SWEEP.step, self.lanes as u32);
        while !workgroups.is_empty() {
            let id = self.id_of(workgroups.start);
            let in_row = u64::from(self.grid[0] - id[0]).min(workgroups.end - workgroups.start);
            group.set_firsts(ID_ROWS, id);
            group.set_first(PART_SWEEP.tiles, in_row as u32 * self.parts as u32);
            self.launch.start(group, ticket, &|_| unreachable!("a kernel that sweeps workgroups makes no request"))?;
            workgroups.start += in_row;
        }
        Ok(())
    }

    /// Tells the groups of so many workgroups from this one on, and returns the next.
    #[inline]
    fn seat(&self, first: [u32; 3], present: usize, groups: &mut [Group]) -> [u32; 3] {
        if !self.seating.is_shared() {
            groups.iter_mut().for_each(|group| group.set_firsts(ID_ROWS, first));
            return self.id_after(first);
        }
        let (stride, mut id) = (self.seating.stride as usize, first);
        for group in groups {
            let mut exchange = group.exchange();
            id = first;
            for sharer in 0..present {
                for (row, coordinate) in ID_ROWS.into_iter().zip(id) {
                    exchange.fill(row, sharer * stride..self.lanes.min((sharer + 1) * stride), coordinate);
                }
                id = self.id_after(id);
            }
            if !self.seating.is_full {
                exchange.fill(row::IN_USE, 0..self.lanes, mask_word(false));
                exchange.fill(row::IN_USE, 0..self.lanes.min(present * stride), mask_word(true));
            }
        }
        id
    }

    /// Runs the workgroup of this number, and those that share its group of lanes.
    #[inline]
    fn run_together(&self, first: u64, worker: &mut Worker, ticket: Ticket) -> Result<(), Halt> {
        let (Worker { groups, waiting }, stride) = (worker, self.seating.stride as usize);
        let invocation = |part: usize| {
            move |lane: usize| {
                let seat = part * self.lanes + lane;
                let index = self.seating.index_in((seat % stride) as u32);
                (first + (seat / stride) as u64) * u64::from(self.seating.invocations()) + u64::from(index)
            }
        };
        let takes_turns = groups.len() < self.parts;
        for part in 0..self.parts {
            let group = &mut groups[if takes_turns { 0 } else { part }];
            if takes_turns {
                group.set_first(row::PART, (part * self.lanes) as u32);
            }
            if self.launch.start(group, ticket, &invocation(part))? == Stop::Barrier {
                waiting.push(part);
            }
        }
        while !waiting.is_empty() {
            let mut still_waiting = 0;
            for at in 0..waiting.len() {
                let part = waiting[at];
                if self.launch.resume(&mut groups[part], ticket, &invocation(part))? == Stop::Barrier {
                    waiting[still_waiting] = part;
                    still_waiting += 1;
                }
            }
            waiting.truncate(still_waiting);
        }
        Ok(())
    }
}
