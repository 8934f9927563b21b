//! Inputs and outputs: their locations and built-ins.

use spirv::{Decoration, Op, StorageClass};

use super::pointer::{Pointer, Root};
use super::{Meaning, Translator, check_size};
use crate::error::{Error, Result, bail, ensure};
use crate::limits;
use crate::listing::{BuiltIn, DataShape, Interpolation, Point, PortKey, Scalar, Stage, Weighing};
use crate::translate::ir::{Expr, Kind, Role, Run, Statement};
use crate::translate::spirv::instruction::{Id, Inst};
use crate::translate::spirv::module::Target;

/// The next place for a part of an input or output.
#[derive(Clone, Copy)]
struct Cursor {
    location: Option<u32>,
    component: u32,
    index: u32,
}

impl Cursor {
    /// Gives `len` slots this place, and moves on to the next location.
    fn take(&mut self, len: u32, scalar: Scalar) -> Result<PortKey> {
        let Some(location) = self.location else { bail!("this input or output has no Location") };
        if location >= limits::LOCATIONS {
            return Err(Error::limit(format!("location {location} is past the limit of {}", limits::LOCATIONS)));
        }
        let fits = self.component <= 4 - len && self.component.is_multiple_of(scalar.slots()) && self.index < 2;
        ensure!(fits, "the Component or Index doesn't fit the location");
        self.location = Some(location + 1);
        Ok(PortKey::Location { location, index: self.index, component: self.component })
    }
}

impl Translator<'_, '_> {
    pub(super) fn declare_ports(&mut self, mut ports: Vec<Inst>) -> Result<()> {
        let module = self.module;
        ports.sort_by_cached_key(|it| {
            let target = (it.result(), None);
            (
                module.number(target, Decoration::Location),
                module.number(target, Decoration::Component),
                module.name(target),
                module.built_in(target),
            )
        });
        ports.into_iter().try_for_each(|it| self.port(it).map_err(|error| module.stream.locate(error, it.index)))?;
        if self.program.modes.tests_early {
            self.ignore_writes_to_tested_values();
        }
        self.program.inputs.sort_by_key(|(key, _)| *key);
        self.program.outputs.sort_by_key(|(key, _)| *key);
        Ok(())
    }

    pub(super) fn built_in_input(&self, wanted: BuiltIn) -> Option<Run> {
        self.program.inputs.iter().find(|(key, _)| *key == PortKey::BuiltIn(wanted)).map(|&(_, run)| run)
    }

    /// The tests are over before the shader runs, so the depth stays the fragment's own and the stencil reference zero.
    fn ignore_writes_to_tested_values(&mut self) {
        for at in 0..self.program.outputs.len() {
            let (name, scalar, value) = match self.program.outputs[at].0 {
                PortKey::BuiltIn(BuiltIn::FragDepth) => {
                    ("early_depth", Scalar::Float(32), Expr::Read(self.frag_coord().part(2, 1)))
                }
                PortKey::BuiltIn(BuiltIn::FragStencilRefEXT) => ("early_stencil", Scalar::Int(32), Expr::word(0)),
                _ => continue,
            };
            let tested = self.new_variable(Some(name.into()), Role::Port, &DataShape::vector(scalar, 1));
            self.initializers.push(Statement { kind: Kind::assign(tested, value), place: self.place.clone() });
            let written = std::mem::replace(&mut self.program.outputs[at].1, tested);
            // It is now like any variable, which must be written before it is read.
            let zero = Kind::assign(written, Expr::word(0));
            self.initializers.insert(0, Statement { kind: zero, place: self.place.clone() });
        }
    }

    fn frag_coord(&mut self) -> Run {
        self.built_in_input(BuiltIn::FragCoord).unwrap_or_else(|| {
            let run = self.new_variable(Some("FragCoord".into()), Role::Port, &DataShape::vector(Scalar::Float(32), 4));
            self.program.inputs.push((PortKey::BuiltIn(BuiltIn::FragCoord), run));
            run
        })
    }

    fn port(&mut self, variable: Inst) -> Result<()> {
        let (class, id) = self.pointee(variable)?;
        let shape = self.types.shape(id)?;
        let target = (variable.result(), None);
        check_size(&shape)?;
        let fallback =
            self.module.built_in(target).map(|it| format!("{it:?}")).or_else(|| self.module.name((id, None)));
        let run = self.new_variable(self.module.name(target).or(fallback), Role::Port, &shape);
        if let Ok(initializer) = variable.id(1) {
            let value = self.initial_value(Some(initializer), &shape)?;
            // Slots start as zero.
            if value.as_splat() != Some(0) {
                self.initializers.push(Statement { kind: Kind::assign(run, value), place: self.place.clone() });
            }
        } else if class == StorageClass::Output && self.prober.is_some() && run.len > 0 {
            let kind = Kind::assign(run, Expr::unwritten(run.len));
            self.initializers.push(Statement { kind, place: self.place.clone() });
        }
        let mut ports = Vec::new();
        let mut at = Cursor { location: None, component: 0, index: 0 };
        self.place_parts(run, id, target, Interpolation::default(), &mut at, &mut ports)?;
        for (key, run, _) in &ports {
            if let PortKey::BuiltIn(built_in) = key {
                ensure!(
                    built_in.fits(class == StorageClass::Output, run.len),
                    "{built_in:?} has the wrong type or storage class"
                );
            }
        }
        if class == StorageClass::Input {
            self.invariant_outputs.retain(|&variable| variable != run.variable);
            self.program.inputs.extend(ports.iter().map(|&(key, run, _)| (key, run)));
            if self.program.stage == Stage::Fragment {
                self.program.interpolations.extend(ports.iter().map(|&(key, _, interpolation)| (key, interpolation)));
            }
        } else {
            self.program.outputs.extend(ports.iter().map(|&(key, run, _)| (key, run)));
        }
        self.globals
            .insert(variable.result(), Meaning::Pointer(Pointer::to(Root::Variable(run.variable), Some(shape))));
        Ok(())
    }

    /// A member has the decorations of what is around it, too.
    fn interpolation_of(&self, target: Target, around: Interpolation) -> Interpolation {
        const WEIGHINGS: [(Decoration, Weighing); 3] = [
            (Decoration::Flat, Weighing::Flat),
            (Decoration::PerPrimitiveEXT, Weighing::Flat),
            (Decoration::NoPerspective, Weighing::NoPerspective),
        ];
        const POINTS: [(Decoration, Point); 2] =
            [(Decoration::Sample, Point::Sample), (Decoration::Centroid, Point::Centroid)];
        Interpolation {
            weighing: WEIGHINGS.iter().find(|it| self.module.has(target, it.0)).map_or(around.weighing, |it| it.1),
            point: POINTS.iter().find(|it| self.module.has(target, it.0)).map_or(around.point, |it| it.1),
        }
    }

    /// Gives each vector in a value its location, by Vulkan's rules.
    fn place_parts(
        &mut self,
        run: Run,
        id: Id,
        target: Target,
        around: Interpolation,
        at: &mut Cursor,
        ports: &mut Vec<(PortKey, Run, Interpolation)>,
    ) -> Result<()> {
        let module = self.module;
        let shape = self.types.shape(id)?;
        if module.has(target, Decoration::Invariant) {
            self.invariant_outputs.push(run.variable);
        }
        let interpolation = self.interpolation_of(target, around);
        if let Some(built_in) = module.built_in(target) {
            let known = BuiltIn::from_name(&format!("{built_in:?}"));
            let known = known.ok_or_else(|| module.refusal("the built-in", &built_in.into()))?;
            let is_word = |slot| {
                shape.cell(slot).is_some_and(|cell| {
                    cell.scalar.slots() == 1 && Some(cell.scalar) == shape.cell(0).map(|it| it.scalar)
                })
            };
            ensure!((0..run.len).all(is_word), "{built_in:?} has the wrong type");
            ports.push((PortKey::BuiltIn(known), run, Interpolation::default()));
            return Ok(());
        }
        at.location = module.number(target, Decoration::Location).or(at.location);
        at.component = module.number(target, Decoration::Component).unwrap_or(at.component);
        at.index = module.number(target, Decoration::Index).unwrap_or(at.index);
        let Some(numbers) = shape.numbers() else {
            let Some(ty) = module.definition(id) else { return Ok(()) };
            for part in
                (0..shape.part_count()).filter_map(|index| shape.part(index)).filter(|part| part.shape.slots() > 0)
            {
                let is_member = ty.op == Op::TypeStruct;
                let (id, target) = if is_member {
                    (ty.id(part.index as usize)?, (id, Some(part.index)))
                } else {
                    (ty.id(0)?, (0, None))
                };
                at.component = if is_member { 0 } else { at.component };
                self.place_parts(run.part(part.first_slot, part.shape.slots()), id, target, interpolation, at, ports)?;
            }
            return Ok(());
        };
        ensure!(numbers.scalar != Scalar::Bool, "an input or output at a location cannot be a boolean");
        let weighing = if numbers.scalar.is_interpolated() { interpolation.weighing } else { Weighing::default() };
        // A column of doubles may take two locations.
        let column = run.len / numbers.columns;
        for column_start in (0..run.len).step_by(column as usize) {
            for first in (0..column).step_by(4) {
                let len = (column - first).min(4);
                ports.push((
                    at.take(len, numbers.scalar)?,
                    run.part(column_start + first, len),
                    Interpolation { weighing, ..interpolation },
                ));
            }
        }
        Ok(())
    }
}
