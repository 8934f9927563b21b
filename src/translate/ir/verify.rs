//! Checks what the passes and the lowering count on, in one walk over the program.

use rustc_hash::{FxHashMap, FxHashSet};

use super::print::op_name;
use super::slot_set::{SlotSet, is_tracked_exactly, slot_bits};
use super::{Apply, BlockKind, Case, Expr, Fusion, Kind, Label, Program, Role, Run, Statement};
use crate::error::{Result, bail, ensure};
use crate::listing::{Arg, Math, Op, Operand, Row, Slots, Space, Type};

pub(crate) fn verify(program: &Program) -> Result<()> {
    let mut verifier = Verifier {
        program,
        unwritten: SlotSet::new(program.variables.len() as u32),
        is_label_used: vec![false; program.labels as usize],
        unwritten_at_exits: vec![None; program.labels as usize],
        rows: FxHashMap::default(),
    };
    for (variable, key) in program.variables.iter().zip(0..) {
        if variable.role != Role::Port {
            verifier.unwritten.add(key, u64::MAX);
        }
    }
    for (_, run) in program.inputs.iter().chain(&program.outputs) {
        verifier.size_of_variable(*run)?;
        ensure!(program.variables[run.variable.index()].role == Role::Port, "an input or output is not a port");
    }
    verifier.list(&program.body)
}

struct Verifier<'a> {
    program: &'a Program,
    /// The slots that some path to here has not written. It is empty where no path leads.
    unwritten: SlotSet,
    is_label_used: Vec<bool>,
    /// For each open switch or block, the same for the exits from it so far.
    unwritten_at_exits: Vec<Option<SlotSet>>,
    rows: FxHashMap<(Op, Type, crate::listing::Rounding), Option<&'static Row>>,
}

impl Verifier<'_> {
    fn list(&mut self, body: &[Statement]) -> Result<()> {
        body.iter().try_for_each(|statement| self.statement(statement))
    }

    fn statement(&mut self, statement: &Statement) -> Result<()> {
        match &statement.kind {
            Kind::Assign { target, offset, value, .. } => {
                self.root(value)?;
                let size = self.size_of_variable(*target)?;
                ensure!(value.len() == target.len, "{} slots are assigned to {}", value.len(), target.len);
                match offset {
                    Some(offset) => self.scalar(offset)?,
                    None if is_tracked_exactly(*target, size) => {
                        self.unwritten.remove(target.variable.0, slot_bits(*target, size));
                    }
                    None => {}
                }
            }
            Kind::Effect(effect) => {
                ensure!(effect.has_effect(), "a statement has no effect");
                self.root(effect)?;
            }
            Kind::If { label, condition, then, otherwise } => {
                self.claim(*label)?;
                self.scalar(condition)?;
                let before = self.unwritten.clone();
                self.list(then)?;
                let after_then = std::mem::replace(&mut self.unwritten, before);
                self.list(otherwise)?;
                self.unwritten.merge(&after_then);
            }
            Kind::Switch { label, selector, cases } => {
                self.scalar(selector)?;
                self.open(*label)?;
                self.cases(cases)?;
                self.close(*label);
            }
            Kind::Block { label, kind, body } => {
                self.open(*label)?;
                // Later rounds of a loop have only written more, so the first is the one to check.
                self.list(body)?;
                if *kind == BlockKind::Loop {
                    self.unwritten.clear();
                }
                self.close(*label);
            }
            Kind::Exit(label) => {
                let Some(Some(at_exits)) = self.unwritten_at_exits.get_mut(label.index()) else {
                    bail!("an exit from L{} is not inside that switch or block", label.0);
                };
                at_exits.merge(&self.unwritten);
                self.unwritten.clear();
            }
            Kind::Discard => self.unwritten.clear(),
        }
        Ok(())
    }

    fn claim(&mut self, label: Label) -> Result<()> {
        let Some(is_used) = self.is_label_used.get_mut(label.index()) else { bail!("L{} is out of range", label.0) };
        ensure!(!*is_used, "L{} names two constructs", label.0);
        *is_used = true;
        Ok(())
    }

    fn open(&mut self, label: Label) -> Result<()> {
        self.claim(label)?;
        self.unwritten_at_exits[label.index()] = Some(SlotSet::new(self.program.variables.len() as u32));
        Ok(())
    }

    fn close(&mut self, label: Label) {
        if let Some(at_exits) = self.unwritten_at_exits[label.index()].take() {
            self.unwritten.merge(&at_exits);
        }
    }

    fn cases(&mut self, cases: &[Case]) -> Result<()> {
        let defaults = cases.iter().filter(|case| case.is_default).count();
        ensure!(defaults == 1, "a switch has {defaults} default cases");
        let mut seen = FxHashSet::default();
        let before = self.unwritten.clone();
        for case in cases {
            ensure!(case.values.iter().all(|value| seen.insert(value)), "a switch has a value twice");
            // Falling into a case has written no less than jumping to it.
            self.unwritten = before.clone();
            self.list(&case.body)?;
        }
        Ok(())
    }

    /// Also checks that the run lies inside it.
    fn size_of_variable(&self, run: Run) -> Result<u32> {
        let Some(variable) = self.program.variables.get(run.variable.index()) else { bail!("no such variable") };
        let size = variable.shape.slots();
        ensure!(run.end() <= size, "slots {}..{} are outside {}", run.start, run.end(), self.name(run));
        Ok(size)
    }

    fn name(&self, run: Run) -> String {
        let name = self.program.variables[run.variable.index()].name.clone();
        name.unwrap_or_else(|| format!("%{}", run.variable.0))
    }

    fn read(&self, run: Run, is_indexed: bool) -> Result<()> {
        let size = self.size_of_variable(run)?;
        let reached = if is_indexed { Run { start: 0, len: size, ..run } } else { run };
        let unwritten = self.unwritten.get(run.variable.0) & slot_bits(reached, size);
        ensure!(unwritten == 0, "{} may be read before it is written", self.name(run));
        Ok(())
    }

    fn buffer(&self, slots: Slots) -> Result<()> {
        let Space::Buffer(index) = slots.space else { bail!("slots of {:?} are named before lowering", slots.space) };
        let shape = self.program.resources.get(index as usize).and_then(|resource| resource.shape());
        ensure!(shape.is_some_and(|shape| slots.end() <= shape.slots()), "slots are outside the buffer @{index}");
        Ok(())
    }

    fn scalar(&mut self, expr: &Expr) -> Result<()> {
        ensure!(expr.len() == 1, "a condition, selector or offset has {} slots", expr.len());
        self.operand(expr)
    }

    /// Passes move and drop operands freely, so only a statement's outermost op may have an effect.
    fn operand(&mut self, expr: &Expr) -> Result<()> {
        ensure!(!expr.has_effect(), "an op with an effect is an operand");
        self.root(expr)
    }

    fn root(&mut self, expr: &Expr) -> Result<()> {
        match expr {
            Expr::Constant(_) => Ok(()),
            Expr::Read(run) => self.read(*run, false),
            Expr::Uniform(slots) => self.buffer(*slots),
            Expr::Indexed(run, offset) => {
                self.read(*run, true)?;
                self.scalar(offset)
            }
            Expr::Table { values, start, len, offset } => {
                ensure!((start + len) as usize <= values.len(), "slots are outside their table");
                self.scalar(offset)
            }
            Expr::Concat(parts) => parts.iter().try_for_each(|part| self.operand(part)),
            Expr::Pick(whole, slots) => {
                let highest = slots.iter().max();
                ensure!(highest.is_some_and(|&slot| slot < whole.len()), "a pick is empty or outside its operand");
                self.operand(whole)
            }
            Expr::Reduce(op, whole) => {
                ensure!(matches!(op, Math::And | Math::Or) && whole.len() > 0, "that cannot be reduced");
                self.operand(whole)
            }
            Expr::Apply(apply) => {
                self.apply(apply).map_err(|error| error.within(op_name(apply.op)))?;
                apply.values.iter().try_for_each(|(_, value)| self.operand(value))
            }
        }
    }

    /// Holds an op against its row in the listing's table.
    fn apply(&mut self, apply: &Apply) -> Result<()> {
        ensure!(apply.fusion != Fusion::Fused || apply.is_on_floats(Math::Mul), "only a product of floats is fused");
        let key = (apply.op, apply.ty, apply.fusion.rounding());
        let find = || Row::all(apply.op, apply.ty).find(|row| apply.is_written_as(row));
        let Some(row) = *self.rows.entry(key).or_insert_with(find) else { bail!("the table has no such op") };
        let keys = apply.values.iter().map(|(key, _)| key).chain(apply.fixed.iter().map(|(key, _)| key));
        ensure!(keys.flatten().all(|key| row.options.contains(key)), "the op has no such option");

        let mut values = apply.values.iter().filter(|(key, _)| key.is_none()).map(|(_, value)| value.len());
        let mut fixed = apply.fixed.iter().filter(|(key, _)| key.is_none()).map(|(_, arg)| arg);
        for operand in row.operands {
            let given = match operand {
                Operand::Out(_) => apply.len,
                Operand::In(_) => match values.next() {
                    Some(len) => len,
                    None if apply.op == Op::Math(Math::Dot) && apply.values.len() == 1 => continue,
                    None => bail!("an operand is missing"),
                },
                _ => match fixed.next().filter(|arg| operand.accepts(arg)) {
                    Some(Arg::Slots(slots)) => self.buffer(*slots).map(|()| slots.len)?,
                    Some(_) => continue,
                    None => bail!("an operand is missing"),
                },
            };
            let wanted = operand.size().and_then(|size| size.slots(apply.ty, apply.width)).unwrap_or(given);
            ensure!(given == wanted, "an operand has {given} slots, but needs {wanted}");
        }
        ensure!(values.next().is_none() && fixed.next().is_none(), "there are too many operands");
        Ok(())
    }
}
