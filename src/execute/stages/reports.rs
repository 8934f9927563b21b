//! Serves the requests by which a kernel reports: messages, steps, counts and faults.

use super::diagnosis::{Case, Detail, Grouping, Touch};
use super::events::{Event, Events};
use super::exchange::Exchange;
use super::group::Group;
use super::launch::{Launch, Numbering};
use super::queue::Halt;
use super::threads::lock;
use crate::execute::abi::watch::{self, Arrival, Origin};
use crate::execute::abi::{Fault, Request, TRACED_SLOTS, row};
use crate::listing::Stage;

impl Launch<'_> {
    pub(super) fn take_report(&self, request: Request, group: &mut Group, invocation: Numbering) -> Result<(), Halt> {
        let mut exchange = group.exchange();
        let event = |lane: usize, instruction: usize, end: u32| Event {
            invocation: invocation(lane),
            instruction,
            values: (row::VALUES..end).map(|row| exchange.get(row, lane)).collect(),
        };
        let mut lanes = (0..exchange.lanes).filter(|&lane| exchange.asks_for(lane));
        let is_traced = |lane: &usize| self.traced == Some(invocation(*lane));
        match request {
            Request::Printf { instruction } => {
                let (end, mut events) = (row::printf::SLOTS + self.reported_slots(instruction), lock(&self.events));
                lanes.try_for_each(|lane| events.add_message(event(lane, instruction, end)))
            }
            Request::Step { instruction } => {
                let end = row::step::SLOTS + self.reported_slots(instruction).min(TRACED_SLOTS);
                lanes.filter(is_traced).try_for_each(|lane| lock(&self.events).add_step(event(lane, instruction, end)))
            }
            Request::Probe { instruction } => {
                let end = row::VALUES + self.reported_slots(instruction);
                lanes.filter(is_traced).try_for_each(|lane| lock(&self.events).add_step(event(lane, instruction, end)))
            }
            Request::Counts(counters) => {
                let rows = exchange.words.chunks(exchange.lanes).skip(row::VALUES as usize).take(counters as usize);
                let sums: Vec<u64> = rows.map(sum_of).collect();
                lock(&self.events).add_counts(&sums);
                Ok(())
            }
            _ => {
                self.take_faults(request, &mut exchange, invocation, &mut lock(&self.events));
                Ok(())
            }
        }
    }

    fn take_faults(&self, request: Request, exchange: &mut Exchange, invocation: Numbering, events: &mut Events) {
        let diagnosis = &mut events.diagnosis;
        if let Request::Made { instruction } = request {
            let lanes = (0..exchange.lanes).filter(|&lane| exchange.asks_for(lane));
            let cause = |lane| Origin::of_word(exchange.get(row::VALUES, lane));
            return diagnosis.add_made(instruction, lanes.map(|lane| (invocation(lane), cause(lane))));
        }
        let grouping = self.grouping();
        for lane in 0..exchange.lanes {
            if !exchange.asks_for(lane) {
                continue;
            }
            let (invocation, get) = (invocation(lane), |row| exchange.get(row, lane));
            match request {
                Request::Fault { instruction, fault } => {
                    diagnosis.add(Case::at(instruction, fault), invocation, Detail::Nothing)
                }
                Request::Overflow => {
                    if let Some(origin) = Origin::of_word(get(row::VALUES)) {
                        diagnosis.add(
                            Case::at(origin.instruction, Fault::Infinity),
                            invocation,
                            Detail::TooLargeForHalf,
                        );
                    }
                }
                Request::Reached(sink, count) => {
                    for (fault, origin) in (0..count).filter_map(|at| Arrival(get(row::VALUES + at)).parts()) {
                        diagnosis.add(Case { fault, origin, other: None }, invocation, Detail::Reaches(sink));
                    }
                }
                Request::Unwritten(sink) => {
                    diagnosis.add(
                        Case::at(get(row::VALUES) as usize - 1, Fault::Unwritten),
                        invocation,
                        Detail::Reaches(sink),
                    );
                }
                Request::Arrived { instruction } => {
                    diagnosis.arrive(instruction, invocation, get(row::VALUES), grouping)
                }
                Request::Access(access) => {
                    let touch = Touch {
                        invocation,
                        word: get(watch::row::WORD),
                        bytes: get(watch::row::BYTES) as u8,
                        barriers: watch::row::BARRIERS.map(get),
                        stored: get(watch::row::STORED),
                        shadows: watch::row::SHADOWS.map(get),
                    };
                    for (row, shadow) in watch::row::SHADOWS.into_iter().zip(diagnosis.touch(access, touch, grouping)) {
                        exchange.set(row, lane, shadow);
                    }
                }
                _ => unreachable!("{request:?} is no report"),
            }
        }
    }

    fn grouping(&self) -> Grouping {
        let workgroup = match self.listing.stage {
            Stage::Compute { workgroup } => workgroup.into_iter().map(u64::from).product(),
            Stage::Fragment | Stage::Vertex => 1,
        };
        let fences = self.listing.probes.as_ref().map(|probes| probes.fences).unwrap_or_default();
        Grouping { workgroup, subgroup: self.lifted.needs.subgroups.size.into(), fences }
    }

    /// The slots that the request of an instruction brings.
    fn reported_slots(&self, instruction: usize) -> u32 {
        self.listing.instructions[instruction].shown().map_or(0, |slots| slots.len)
    }
}

/// Counts are mostly so small that they add up in 32 bits, which is much quicker.
fn sum_of(counts: &[u32]) -> u64 {
    let (sum, bits) = counts.iter().fold((0_u32, 0), |(sum, bits), &count| (sum.wrapping_add(count), bits | count));
    if u64::from(bits) * counts.len() as u64 <= u32::MAX.into() {
        sum.into()
    } else {
        counts.iter().copied().map(u64::from).sum()
    }
}
