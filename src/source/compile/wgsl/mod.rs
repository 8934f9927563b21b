//! WGSL to SPIR-V, with the naga that is built in.

mod call;
mod lets;
mod lines;
mod matrices;
mod size;

use std::error::Error as StandardError;
use std::path::Path;

use naga::back::pipeline_constants::{PipelineConstantError, process_overrides};
use naga::back::spv::{self, WriterFlags};
use naga::valid::{ModuleInfo, ValidationError, ValidationFlags, Validator};
use naga::{Block, Expression, Literal, Module, ScalarKind, Span, Statement, WithSpan};

use super::outline::Override;
use super::overrides::{self, Given};
use super::{Compiled, SourceCode, tidy};
use crate::error::{Error, Result};
use crate::listing::{Number, Scalar, SpecConstant};
use crate::remedy::Remedy;
use crate::source::language::{Compiler, Language};
use crate::translate::spirv::read::{self, Stream};
use crate::{limits, stack};
use lines::Lines;

/// A source, for the places in messages.
#[derive(Clone, Copy)]
struct Text<'a>(&'a str);

pub(super) fn compile(source: &SourceCode, path: &Path, entry: &str, given: &[Given]) -> Result<Compiled> {
    let (text, declared) = (&*source.text, &source.outline.overrides);
    size::check(text)?;
    stack::with_room_for(limits::WGSL_OPERATORS, || {
        let mut module = Text(text).parse()?;
        if let Some(function) = &source.called {
            call::add_to_entry(&mut module, entry, function)?;
        }
        let mut constants = given_constants(&module, given)?;
        let stage = module.entry_points.iter().find(|it| it.name == entry).map(|it| it.stage);
        let stage = stage.ok_or_else(|| Error::invalid(format!("there is no entry point `{entry}`")))?;
        let info = Text(text).validate(&module)?;

        // Only naga knows an `@id` that is an expression.
        let value = |given: &Given| Some((key_of(declaration_of(&module, given)?), given.number().as_f64()));
        let values = given.iter().filter_map(value).collect();
        let processed = process_overrides(&module, &info, Some((stage, entry)), &values);
        let (processed, info) = processed.map_err(|cause| Text(text).override_error(&module, cause))?;
        let info = info.into_owned();
        module = processed.into_owned();
        constants.extend(default_constants(&module, declared, given));
        constants.sort_by_key(|constant| constant.id);

        lets::store_in_variables(&mut module, &info);
        matrices::move_to_storage(&mut module);
        let mut stream = write(&mut module, text, path)?;
        lets::name_values(&mut stream);
        matrices::move_back(&mut stream);
        tidy::tidy(&mut stream, Compiler::Naga, Language::Wgsl);
        Ok(Compiled {
            streams: [stream].into(),
            overrides: constants,
            included: Vec::new(),
            declarations: Default::default(),
        })
    })
}

fn write(module: &mut Module, text: &str, path: &Path) -> Result<Stream> {
    let info = validator(ValidationFlags::empty()).validate_resolved_overrides(module);
    let info = info.map_err(|cause| Text(text).validation_error(&cause))?;
    let lines = Lines::take_from(module, text);
    let blanks = lines.blanks();
    let file_name = path.to_string_lossy();
    // The executor checks every index and bounds every loop, so naga need not.
    let options = spv::Options {
        lang_version: (1, 3),
        flags: WriterFlags::DEBUG | WriterFlags::LABEL_VARYINGS,
        force_loop_bounding: false,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::Native,
        debug_info: Some(spv::DebugInfo {
            source_code: &blanks,
            file_name: &file_name,
            language: spv::SourceLanguage::WGSL,
        }),
        ..spv::Options::default()
    };
    let words = spv::write_vec(module, &info, &options, None);
    let mut stream = read::from_words(&words.map_err(|cause| Error::unsupported(said_by_naga(&cause)))?)?;
    lines.put_into(&mut stream);
    Ok(stream)
}

fn inner_blocks(statement: &mut Statement) -> Vec<&mut Block> {
    match statement {
        Statement::Block(inner) => vec![inner],
        Statement::If { accept, reject, .. } => vec![accept, reject],
        Statement::Loop { body, continuing, .. } => vec![body, continuing],
        Statement::Switch { cases, .. } => cases.iter_mut().map(|case| &mut case.body).collect(),
        _ => Vec::new(),
    }
}

fn validator(flags: ValidationFlags) -> Validator {
    Validator::new(flags, spv::supported_capabilities())
}

impl Text<'_> {
    fn parse(self) -> Result<Module> {
        naga::front::wgsl::parse_str(self.0).map_err(|cause| {
            if cause.notes().any(|note| note.contains("recursion limit")) {
                return Error::limit("an expression is nested more deeply than naga allows");
            }
            let labels = cause.labels().map(|(_, label)| label).filter(|label| !cause.message().contains(label));
            let remarks: Vec<&str> = labels.chain(cause.notes()).collect();
            let error = Error::invalid(format!("naga: {}", cause.message()));
            let error = if remarks.is_empty() { error } else { error.with_help(remarks.join("; ")) };
            self.locate(error, cause.labels().next().map(|(span, _)| span))
        })
    }

    fn validate(self, module: &Module) -> Result<ModuleInfo> {
        validator(ValidationFlags::all()).validate(module).map_err(|cause| self.validation_error(&cause))
    }

    /// Its spans go from the function inward.
    fn validation_error(self, cause: &WithSpan<ValidationError>) -> Error {
        let innermost = cause.spans().map(|&(span, _)| span).filter(Span::is_defined).last();
        self.locate(Error::invalid(said_by_naga(cause.as_inner())), innermost)
    }

    fn override_error(self, module: &Module, cause: PipelineConstantError) -> Error {
        match cause {
            PipelineConstantError::MissingValue(key) => {
                let found = module.overrides.iter().find(|(_, it)| key_of(it) == key);
                let name = found.and_then(|(_, it)| it.name.clone()).unwrap_or(key);
                let error = Error::invalid(format!("the override `{name}` has no default, and is given no value"));
                let span = found.map(|(handle, _)| module.overrides.get_span(handle));
                self.locate(error.with_remedy(Remedy::SetConstant(name)), span)
            }
            PipelineConstantError::ValidationError(cause) => self.validation_error(&cause),
            other => Error::invalid(format!("{}, with these values of the overrides", said_by_naga(&other))),
        }
    }

    fn locate(self, error: Error, span: Option<Span>) -> Error {
        let Some(before) = span.and_then(|span| self.0.get(..span.to_range()?.start)) else { return error };
        let in_line = before.rsplit('\n').next().unwrap_or_default();
        error.at_line(before.split('\n').count() as u32).at_column(in_line.chars().count() as u32 + 1)
    }
}

/// An error and its causes, on one line.
fn said_by_naga(error: &(dyn StandardError + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    causes.fold("naga".to_owned(), |text, cause| format!("{text}: {cause}"))
}

fn declaration_of<'a>(module: &'a Module, given: &Given) -> Option<&'a naga::Override> {
    module.overrides.iter().map(|(_, it)| it).find(|it| it.name.as_ref() == Some(&given.constant.name))
}

fn key_of(declared: &naga::Override) -> String {
    declared.id.map(|id| id.to_string()).or(declared.name.clone()).unwrap_or_default()
}

fn scalar_of(module: &Module, declared: &naga::Override) -> Scalar {
    let scalar = module.types[declared.ty].inner.scalar().unwrap_or(naga::Scalar::F32);
    let bits = 8 * scalar.width;
    match scalar.kind {
        ScalarKind::Bool => Scalar::Bool,
        ScalarKind::Sint | ScalarKind::AbstractInt => Scalar::Int(bits),
        ScalarKind::Uint => Scalar::Uint(bits),
        ScalarKind::Float | ScalarKind::AbstractFloat => Scalar::Float(bits),
    }
}

/// In the overrides' own types. This refuses 2.5 for an integer, which naga would cut short.
fn given_constants(module: &Module, given: &[Given]) -> Result<Vec<SpecConstant>> {
    let mut constants = Vec::new();
    for given in given {
        let name = &given.constant.name;
        let Some(declared) = declaration_of(module, given) else { continue };
        let scalar = scalar_of(module, declared);
        let bits = scalar.encode(given.number()).map_err(|error| error.within(format!("the override `{name}`")))?;
        constants.push(SpecConstant { scalar, bits, ..given.constant.clone() });
    }
    Ok(constants)
}

/// The other overrides that the entry point uses, which now have a literal each.
fn default_constants(module: &Module, declared: &[Override], given: &[Given]) -> Vec<SpecConstant> {
    let constant = |(_, used): (_, &naga::Override)| {
        let name = used.name.clone().filter(|name| given.iter().all(|given| given.constant.name != *name))?;
        let id = overrides::id(declared, declared.iter().position(|it| it.name == name)?);
        let scalar = scalar_of(module, used);
        Some(SpecConstant { id, name, scalar, bits: scalar.encode(value_of(module, used.init?)?).ok()? })
    };
    module.overrides.iter().filter_map(constant).collect()
}

fn value_of(module: &Module, expression: naga::Handle<Expression>) -> Option<Number> {
    Some(match module.global_expressions[expression] {
        Expression::Constant(constant) => value_of(module, module.constants[constant].init)?,
        Expression::ZeroValue(_) => Number::Int(0),
        Expression::Literal(Literal::Bool(truth)) => truth.into(),
        Expression::Literal(Literal::I32(integer)) => integer.into(),
        Expression::Literal(Literal::U32(integer)) => integer.into(),
        Expression::Literal(Literal::F16(real)) => real.to_f32().into(),
        Expression::Literal(Literal::F32(real)) => real.into(),
        Expression::Literal(Literal::F64(real)) => real.into(),
        _ => return None,
    })
}
