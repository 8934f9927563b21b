//! Checks what a listing declares.

use rustc_hash::FxHashSet;

use super::layout::{contains, word};
use super::{Checked, Site};
use crate::error::{Error, Result, bail, ensure};
use crate::limits;
use crate::listing::*;
use crate::resource::{Dim, ImageType};

impl Listing {
    pub(in crate::listing) fn check_declarations(&self) -> Checked {
        Site::Whole.blame(stage(self.stage).and_then(|()| self.modes.check(self.stage)))?;
        let immutables = self.immutables.last_key_value().map_or(0, |(&last, _)| u64::from(last) + 1);
        Site::Whole.blame(within(immutables, limits::LISTING_SLOTS, "immutable slots"))?;
        for (index, SpecConstant { scalar, bits, .. }) in self.constants.iter().enumerate() {
            let most = if *scalar == Scalar::Bool { 1 } else { u64::MAX >> (64 - scalar.bits()) };
            if *bits > most {
                let error = Error::invalid(format!("0x{bits:X} is not a value of type {}", scalar.name()));
                return Site::Constant(index).blame(Err(error));
            }
        }
        let (mut names, mut workgroup_bytes, mut end) = (FxHashSet::default(), 0, 0);
        for (index, declared) in self.resources.iter().enumerate() {
            let site = Site::Resource(index);
            site.blame(
                within(index as u64 + 1, limits::RESOURCES, "resources").and_then(|()| resource(self, declared)),
            )?;
            site.blame(declared.root_names().into_iter().try_for_each(|name| self.claim(name, &mut names)))?;
            if let Some((BufferKind::Workgroup, shape)) = declared.buffer() {
                workgroup_bytes += u64::from(shape.fixed_bytes());
                site.blame(within(workgroup_bytes, limits::WORKGROUP_BYTES, "bytes of workgroup memory"))?;
            }
        }
        let total = self.variable_slots();
        for (index, declared) in self.variables.iter().enumerate() {
            Site::Variable(index).blame(self.claim(&declared.name, &mut names))?;
            end = Site::Variable(index).blame(variable(declared, end, total))?;
        }
        for (index, input) in self.inputs.iter().enumerate() {
            Site::Input(index).blame(port(self, input, false))?;
        }
        let mut keys = FxHashSet::default();
        for (index, output) in self.outputs.iter().enumerate() {
            Site::Output(index).blame(port(self, output, true))?;
            if !keys.insert(output.key) {
                return Site::Output(index).blame(Err(Error::invalid(format!("{} is given twice", output.key))));
            }
        }
        Ok(())
    }

    pub(super) fn variable_slots(&self) -> u32 {
        self.variables.last().map_or(0, |last| last.start.saturating_add(last.shape.slots()))
    }

    fn claim<'a>(&self, name: &'a str, names: &mut FxHashSet<&'a str>) -> Result<()> {
        // In Skia's listings the op tells a uniform from a variable, and a variable from a numbered slot.
        if self.dialect == Dialect::Declared {
            ensure!(!name.is_empty(), "only a block of members can go without a name");
            ensure!(UniqueNames::default().is_free(name), "`{name}` is the number of a slot, so it cannot be a name");
            ensure!(names.insert(name), "`{name}` is declared twice");
        }
        Ok(())
    }
}

pub(super) fn within(count: u64, limit: u32, what: &str) -> Result<()> {
    if count > limit.into() { Err(Error::limit(format!("this is past the limit of {limit} {what}"))) } else { Ok(()) }
}

fn stage(stage: Stage) -> Result<()> {
    let Stage::Compute { workgroup } = stage else { return Ok(()) };
    ensure!(!workgroup.contains(&0), "a workgroup has at least one invocation along each side");
    let invocations = workgroup.iter().fold(1u64, |product, &side| product.saturating_mul(side.into()));
    within(invocations, limits::WORKGROUP_INVOCATIONS, "invocations in a workgroup")
}

fn resource(listing: &Listing, resource: &Resource) -> Result<()> {
    let kind = resource.kind_name();
    let is_loose = resource.binding.is_none() && matches!(resource.buffer(), Some((BufferKind::Uniform, _)));
    if !resource.initial.is_empty() {
        let slots = resource.shape().filter(|shape| is_loose && !shape.has_unsized_array()).map(DataShape::slots);
        ensure!(
            slots == Some(resource.initial.len() as u32),
            "only a uniform without a binding has first values, one for each slot"
        );
    }
    let is_bound = listing.dialect == Dialect::Declared
        && !is_loose
        && resource.is_set_by_jobs()
        && !matches!(resource.buffer(), Some((BufferKind::PushConstant, _)));
    ensure!(!is_bound || resource.binding.is_some(), "`{kind}` needs a set and a binding, such as `0:1`");
    ensure!(is_bound || resource.binding.is_none(), "`{kind}` has no set and binding");
    ensure!(is_bound || resource.count == Count::Single, "`{kind}` cannot be an array of buffers");
    if let Count::Array(count) = resource.count {
        ensure!(count > 0, "an array has at least one element");
        within(count.into(), limits::RESOURCE_ELEMENTS, "elements in an array of resources")?;
    }
    match &resource.kind {
        ResourceKind::Buffer(kind, shape) => buffer(listing.stage, *kind, shape),
        ResourceKind::Image { ty, combined, writable } => image(listing.stage, ty, *combined, *writable),
        ResourceKind::Sampler => Ok(()),
    }
}

fn buffer(stage: Stage, kind: BufferKind, shape: &DataShape) -> Result<()> {
    ensure!(shape.is_aligned(), "a number in this buffer does not lie at a multiple of its size");
    let has_no_length = |form: &Form| match form {
        Form::Array { element, length, stride } => length.is_none() && *stride == 0 || element.has_unsized_array(),
        _ => false,
    };
    ensure!(!contains(shape, &has_no_length), "an array without a length needs a stride, and cannot be in an array");
    if kind == BufferKind::Workgroup {
        ensure!(matches!(stage, Stage::Compute { .. }), "only a compute shader has workgroup memory");
        ensure!(!shape.has_unsized_array(), "an array in workgroup memory needs a length");
    }
    Ok(())
}

fn image(stage: Stage, ty: &ImageType, combined: bool, writable: bool) -> Result<()> {
    ensure!(!ty.multisampled || matches!(ty.dim, Dim::D2 | Dim::Subpass), "only a 2d image can be multisampled");
    ensure!(!ty.arrayed || !matches!(ty.dim, Dim::D3 | Dim::Buffer), "a 3d or buffer image cannot have layers");
    ensure!(!writable || ty.storage && !combined, "only a storage image can be writable");
    ensure!(ty.dim != Dim::Subpass || stage == Stage::Fragment, "only a fragment shader has attachments");
    Ok(())
}

/// Gives the end of its slots. They must begin at `start`.
fn variable(variable: &Variable, start: u32, total: u32) -> Result<u32> {
    ensure!(!variable.shape.has_unsized_array(), "an array in a variable needs a length");
    within(variable.shape.slots().into(), limits::VARIABLE_SLOTS, "slots in a variable")?;
    let end = start + variable.shape.slots();
    within(end.into(), limits::LISTING_SLOTS, "slots of variables")?;
    let is_in_place = variable.start == start && (end..=total).contains(&variable.reach);
    ensure!(is_in_place, "`{}` does not lie right after the variable before it", variable.name);
    Ok(end)
}

fn port(listing: &Listing, &Port { key, slots, interpolation }: &Port, is_output: bool) -> Result<()> {
    let is_interpolated = !is_output && listing.stage == Stage::Fragment;
    ensure!(is_interpolated || interpolation == Default::default(), "only a fragment shader's input is{interpolation}");
    let is_declared = slots.start.checked_add(slots.len).is_some_and(|end| end <= listing.variable_slots());
    ensure!(slots.space == Space::Variable && slots.len > 0 && is_declared, "{key} must be slots of a variable");
    match key {
        PortKey::BuiltIn(built_in) if built_in.fits(is_output, slots.len) => {}
        PortKey::BuiltIn(_) => {
            bail!("{key} is not an {} of {} slots", if is_output { "output" } else { "input" }, slots.len)
        }
        PortKey::Location { location, index, component } => {
            within(u64::from(location) + 1, limits::LOCATIONS, "locations")?;
            ensure!(index <= is_output.into(), "only an output has an index, which is 0 or 1");
            ensure!(component.saturating_add(slots.len) <= 4, "a location holds no more than four slots");
        }
    }
    let word = |slot| listing.variable_at(slot).and_then(|variable| word(&variable.shape, slot - variable.start));
    let words: Vec<_> = (slots.start..slots.end()).filter_map(word).collect();
    let is_whole = words.first().is_some_and(|first| {
        !first.is_high
            && slots.len.is_multiple_of(first.scalar.slots())
            && words.iter().all(|word| word.scalar == first.scalar)
    });
    ensure!(is_whole, "{key} must hold numbers of one type, and all of each");
    Ok(())
}
