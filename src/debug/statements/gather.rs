//! Joins what the probes of one line reported into a statement.

use super::Statement;
use super::typed::Variable;
use crate::execute::stages::Event;
use crate::job::output::site::Location;
use crate::listing::probe::Probe;
use crate::listing::{Listing, SourcePlace};

#[derive(Default)]
struct Gatherer {
    statements: Vec<Statement>,
    /// For each loop that is running: the depth of its function, and its round.
    loops: Vec<(usize, u64)>,
    /// A round has begun, and no statement shows that yet.
    has_new_round: bool,
    fragment: Option<usize>,
}

pub(super) fn statements(listing: &Listing, events: &[Event], fragment: Option<usize>) -> Vec<Statement> {
    let mut gatherer = Gatherer { fragment, ..Gatherer::default() };
    for event in events {
        let instruction = &listing.instructions[event.instruction];
        if let (Some(probe), Some(place)) = (listing.probe_of(instruction), instruction.place.as_deref()) {
            gatherer.take(probe, place, &event.values);
        }
    }
    gatherer.statements
}

impl Gatherer {
    fn take(&mut self, probe: &Probe, place: &SourcePlace, mut values: &[u32]) -> Option<()> {
        // A `return` leaves loops without passing their ends.
        let depth = place.callers().count();
        let ended_from = depth + usize::from(!matches!(probe, Probe::Enter { .. }));
        self.loops.retain(|(own, _)| *own < ended_from);
        match probe {
            Probe::Line(_) => {
                self.statement(place, |_| true);
            }
            Probe::Set(path, shape) => {
                let variable = Variable::take(path.text(&mut values), shape, &mut values);
                let set = &mut self.statement(place, |_| true)?.set;
                // Slang says the same several times over.
                if set.iter().rfind(|it| it.name == variable.name).is_none_or(|it| it.value != variable.value) {
                    set.push(variable);
                }
            }
            Probe::Enter { parameters, .. } => {
                let arguments = parameters.iter().map(|(name, shape)| Variable::take(name.clone(), shape, &mut values));
                self.statement(place, |_| false)?.arguments = Some(arguments.collect());
            }
            Probe::Return(shape) => {
                let name = place.function.as_deref().unwrap_or_default().to_owned();
                self.statement(place, |_| true)?.returned = Some(Variable::take(name, shape, &mut values));
            }
            Probe::Branch { ways, is_statement: true, .. } => {
                let (way, _) = ways.iter().zip(values).find(|(_, is_taken)| **is_taken != 0)?;
                self.branch(place, way)?;
            }
            Probe::Discard => self.branch(place, "discard")?,
            Probe::LoopStart => self.loops.push((depth, 0)),
            Probe::Round => {
                self.loops.last_mut()?.1 += 1;
                self.has_new_round = true;
            }
            Probe::LoopEnd => self.end_loop(),
            Probe::Branch { .. } | Probe::Atomically | Probe::SubgroupBarrier | Probe::StorageBarrier => {}
        }
        Some(())
    }

    fn branch(&mut self, place: &SourcePlace, way: &str) -> Option<()> {
        let statement = self.statement(place, |last| last.branch.is_none())?;
        (statement.branch, statement.set_before_branch) = (Some(way.to_owned()), statement.set.len());
        Some(())
    }

    /// The test that ends a loop is no round.
    fn end_loop(&mut self) {
        let is_last_test = |it: &&mut Statement| {
            it.starts_round && it.branch.as_deref() == Some("false") && it.rounds.len() == self.loops.len()
        };
        if let Some(test) = self.statements.last_mut().filter(is_last_test) {
            test.rounds.pop();
            test.starts_round = false;
        }
        self.loops.pop();
    }

    /// The last statement if it is of this line and `has_room`, or else a new one.
    fn statement(&mut self, place: &SourcePlace, has_room: impl Fn(&Statement) -> bool) -> Option<&mut Statement> {
        let (location, depth) = (Location::of(place)?, place.callers().count());
        let (starts_round, rounds) =
            (std::mem::take(&mut self.has_new_round), self.loops.iter().map(|(_, round)| *round));
        let goes_on = self.statements.last().is_some_and(|last| {
            let is_over = last.arguments.is_some()
                || last.returned.is_some()
                || starts_round && (last.starts_round || last.branch.is_some());
            (last.location.line, &last.location.file, last.depth) == (location.line, &location.file, depth)
                && !is_over
                && has_room(last)
        });
        if !goes_on {
            self.statements.push(Statement {
                location,
                text: place.source.as_ref()?.text.to_string(),
                function: place.function.as_deref().map(str::to_owned),
                depth,
                arguments: None,
                set: Vec::new(),
                branch: None,
                returned: None,
                rounds: rounds.clone().collect(),
                fragment: self.fragment,
                starts_round: false,
                set_before_branch: 0,
            });
        }
        let statement = self.statements.last_mut()?;
        if starts_round {
            (statement.rounds, statement.starts_round) = (rounds.collect(), true);
        }
        Some(statement)
    }
}
