//! Runs a grid of workgroups.
//!
//! Small workgroups share a group of lanes, in which a barrier is met by running in step. A large one takes several
//! groups, which each run up to their next barrier in turn.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::group::Group;
use super::launch::{Launch, Stop};
use super::queue::{Halt, Ticket};
use crate::execute::abi::{Request, mask_word, row};
use crate::execute::backend::machine::Memory;
use crate::execute::kernel::MemoryId;
use crate::listing::SUBGROUP_LANES;

/// Tasks of about this many invocations are worth a thread's attention, and still small enough to balance the load.
const INVOCATIONS_PER_TASK: usize = 1024;

/// Whose work a lane does.
#[derive(Clone, Copy)]
struct Seat {
    /// Which of the workgroups that share a group of lanes.
    sharer: u32,
    /// In that workgroup.
    index: u32,
}

struct Dispatch<'a> {
    launch: &'a Launch<'a>,
    grid: [u32; 3],
    /// The invocations of a workgroup.
    size: usize,
    lanes: usize,
    /// For each lane of each part. A workgroup has as many parts as it takes groups of lanes.
    seats: Vec<Seat>,
}

/// What one thread runs workgroups with.
struct Worker<'a> {
    /// One for each part, if parts must wait for each other, and otherwise one for all.
    groups: Vec<Group<'a>>,
    /// Of the workgroups that run together.
    ids: Vec<[u32; 3]>,
    /// The parts that are at a barrier.
    waiting: Vec<usize>,
}

/// `shared` gives the words of each workgroup variable.
pub(crate) fn run(launch: &Launch, grid: [u32; 3], size: usize, shared: &[(MemoryId, usize)]) -> Result<(), Halt> {
    let lanes = launch.executable.lanes();
    let count: u64 = grid.into_iter().map(u64::from).product();
    let stride = if launch.lifted.needs.neighbours { size.next_multiple_of(SUBGROUP_LANES as usize) } else { size };
    let (sharers, parts) = ((lanes / stride).max(1), stride.div_ceil(lanes));
    let seat = |lane: usize| Seat { sharer: (lane / stride) as u32, index: (lane % stride) as u32 };
    let dispatch = Dispatch { launch, grid, size, lanes, seats: (0..parts * lanes).map(seat).collect() };

    let groups_per_thread = if launch.lifted.requests.contains(&Request::Barrier) { parts } else { 1 };
    let per_task = (INVOCATIONS_PER_TASK / stride).max(1).next_multiple_of(sharers) as u64;
    launch.spread(0..count.div_ceil(per_task) as usize, |queue| {
        let zeroed = |words: usize| std::iter::repeat_with(AtomicU32::default).take(words.max(1) * sharers).collect();
        let variables: Vec<Vec<AtomicU32>> = shared.iter().map(|&(_, words)| zeroed(words)).collect();
        let mut memories = launch.memories.clone();
        for ((id, _), words) in shared.iter().zip(&variables) {
            memories[usize::from(id.index)] = Memory::Shared(words);
        }
        let groups = (0..groups_per_thread).map(|_| launch.group(memories.clone())).collect();
        let mut worker = Worker { groups, ids: Vec::new(), waiting: Vec::new() };
        queue.drain(|task, ticket| {
            let start = task as u64 * per_task;
            for first in (start..count.min(start + per_task)).step_by(sharers) {
                variables.iter().flatten().for_each(|word| word.store(0, Relaxed));
                dispatch.run_together(first..count.min(first + sharers as u64), &mut worker, ticket)?;
            }
            Ok(())
        });
    })
}

impl Dispatch<'_> {
    fn workgroup_id(&self, number: u64) -> [u32; 3] {
        let [across, down, _] = self.grid.map(u64::from);
        [number % across, number / across % down, number / across / down].map(|coordinate| coordinate as u32)
    }

    /// Runs one workgroup, or several that share a group of lanes.
    #[inline]
    fn run_together(&self, workgroups: Range<u64>, worker: &mut Worker, ticket: Ticket) -> Result<(), Halt> {
        let (Worker { groups, ids, waiting }, first) = (worker, workgroups.start);
        ids.clear();
        ids.extend(workgroups.map(|number| self.workgroup_id(number)));
        let invocation = |part: usize| {
            let seats = &self.seats[part * self.lanes..];
            move |lane: usize| (first + u64::from(seats[lane].sharer)) * self.size as u64 + u64::from(seats[lane].index)
        };
        let last_group = groups.len() - 1;
        for (part, seats) in self.seats.chunks(self.lanes).enumerate() {
            let group = &mut groups[part.min(last_group)];
            self.seat(group, seats, ids);
            if self.launch.start(group, ticket, &invocation(part))? == Stop::Barrier {
                waiting.push(part);
            }
        }
        while !waiting.is_empty() {
            for part in std::mem::take(waiting) {
                if self.launch.resume(&mut groups[part], ticket, &invocation(part))? == Stop::Barrier {
                    waiting.push(part);
                }
            }
        }
        Ok(())
    }

    /// Tells the lanes who they are. Spare ones join the last workgroup, but are not in use.
    #[inline]
    fn seat(&self, group: &mut Group, seats: &[Seat], ids: &[[u32; 3]]) {
        let sharer = |lane: usize| (seats[lane].sharer as usize).min(ids.len() - 1);
        for (axis, row) in [row::X, row::Y, row::Z].into_iter().enumerate() {
            group.fill(row, |lane| ids[sharer(lane)][axis]);
        }
        group.fill(row::INDEX, |lane| seats[lane].index);
        group.fill(row::SHARER, |lane| sharer(lane) as u32);
        let is_taken = |seat: Seat| (seat.sharer as usize) < ids.len() && (seat.index as usize) < self.size;
        group.fill(row::IN_USE, |lane| mask_word(is_taken(seats[lane])));
    }
}
