//! Runs a list of vertices.

use super::launch::{Launch, Stop};
use super::queue::Halt;
use crate::execute::abi::{mask_word, row};

const VERTICES_PER_TASK: usize = 1024;

/// `out` takes the same number of bytes for each vertex.
pub(crate) fn run(launch: &Launch, count: u32, out: &mut [u8]) -> Result<(), Halt> {
    let (lanes, bytes) = (launch.executable.lanes(), out.len() / count as usize);
    launch.spread(out.chunks_mut(VERTICES_PER_TASK * bytes).enumerate(), |queue| {
        let crossing_words = launch.crossing_words();
        let mut group = launch.numbered_group(&crossing_words);
        queue.drain(|(task, out), ticket| {
            for (first, out) in (task * VERTICES_PER_TASK..).step_by(lanes).zip(out.chunks_mut(lanes * bytes)) {
                let vertex = |lane: usize| (first + lane).min(count as usize - 1);
                group.fill(row::X, |lane| vertex(lane) as u32);
                group.fill(row::IN_USE, |lane| mask_word(first + lane < count as usize));
                let mut stop = launch.start(&mut group, ticket, &|lane| vertex(lane) as u64)?;
                while stop == Stop::Barrier {
                    stop = launch.resume(&mut group, ticket, &|lane| vertex(lane) as u64)?;
                }
                for (lane, out) in out.chunks_mut(bytes).enumerate() {
                    group.copy_values(lane, out);
                }
            }
            Ok(())
        });
    })
}
