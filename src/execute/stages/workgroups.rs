//! Runs a grid of workgroups.
//!
//! Small workgroups share a group of lanes, in which a barrier is met by running in step. A large one takes several
//! groups, which each run up to their next barrier in turn.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use super::launch::{Group, Halt, Launch};
use crate::execute::abi::{Request, row};
use crate::execute::backend::machine::Memory;
use crate::execute::kernel::{MemoryId, VECTOR_LANES};

/// Tasks of about this many invocations are worth a thread's attention, and still small enough to balance the load.
const INVOCATIONS_PER_TASK: usize = 1024;

/// `shared` gives the words of each workgroup variable.
pub(crate) fn run(launch: &Launch, grid: [u32; 3], size: usize, shared: &[(MemoryId, usize)]) -> Result<(), Halt> {
    let (lanes, count) = (launch.executable.lanes(), grid.iter().map(|&side| u64::from(side)).product::<u64>());
    let stride = if launch.lifted.needs.neighbours { size.next_multiple_of(VECTOR_LANES) } else { size };
    let (sharers, parts) = ((lanes / stride).max(1), stride.div_ceil(lanes));
    let has_barriers = launch.lifted.requests.iter().any(|request| matches!(request, Request::Barrier));
    let per_task = (INVOCATIONS_PER_TASK / stride).max(1).next_multiple_of(sharers) as u64;
    // For each lane of each part: which sharer it belongs to, and its index in that workgroup.
    let places: Vec<(u32, u32)> = (0..parts * lanes).map(|at| ((at / stride) as u32, (at % stride) as u32)).collect();
    launch.spread(0..count.div_ceil(per_task) as usize, |queue| {
        let zeroed =
            |words: usize| std::iter::repeat_with(AtomicU32::default).take(words.max(1) * sharers).collect::<Vec<_>>();
        let own: Vec<Vec<AtomicU32>> = shared.iter().map(|&(_, words)| zeroed(words)).collect();
        let mut memories = launch.memories.clone();
        shared.iter().zip(&own).for_each(|((id, _), words)| memories[usize::from(id.index)] = Memory::Shared(words));
        let mut groups: Vec<Group> =
            (0..if has_barriers { parts } else { 1 }).map(|_| launch.group(memories.clone())).collect();
        let (mut ids, mut waiting) = (Vec::new(), Vec::new());
        queue.drain(|task, ticket| {
            for first in (task as u64 * per_task..count.min((task as u64 + 1) * per_task)).step_by(sharers) {
                own.iter().flatten().for_each(|word| word.store(0, Relaxed));
                let [across, down, _] = grid.map(u64::from);
                ids.clear();
                ids.extend(
                    (first..count)
                        .take(sharers)
                        .map(|at| [at % across, at / across % down, at / across / down].map(|it| it as u32)),
                );
                let invocation = |part: usize| {
                    let places = &places[part * lanes..];
                    move |lane: usize| (first + u64::from(places[lane].0)) * size as u64 + u64::from(places[lane].1)
                };
                for (part, places) in places.chunks(lanes).enumerate() {
                    let group = &mut groups[if has_barriers { part } else { 0 }];
                    let sharer = |lane: usize| (places[lane].0 as usize).min(ids.len() - 1);
                    [row::X, row::Y, row::Z]
                        .into_iter()
                        .enumerate()
                        .for_each(|(axis, row)| group.fill(row, |lane| ids[sharer(lane)][axis]));
                    group.fill(row::INDEX, |lane| places[lane].1);
                    group.fill(row::SHARER, |lane| sharer(lane) as u32);
                    group.fill(row::IN_USE, |lane| {
                        u32::from((places[lane].0 as usize) < ids.len() && (places[lane].1 as usize) < size)
                            .wrapping_neg()
                    });
                    if launch.start(group, ticket, &invocation(part))? {
                        waiting.push(part);
                    }
                }
                while !waiting.is_empty() {
                    for part in std::mem::take(&mut waiting) {
                        if launch.resume(&mut groups[part], ticket, &invocation(part))? {
                            waiting.push(part);
                        }
                    }
                }
            }
            Ok(())
        });
    })
}
