//! Finds the images that a draw writes, and makes those that its job doesn't name.

use super::layer::{ALL_BITS, Layer, Shown, Target, Targets};
use crate::error::{Error, Result, bail, ensure};
use crate::execute::abi;
use crate::execute::abi::draw::{Attachment, sample_positions};
use crate::execute::pipeline::{Blend, Channels, Pipeline};
use crate::execute::stages::draw::{Fill, depth_fill};
use crate::job::bind::shared::Named;
use crate::job::data::drawing::{Drawing, RenderTarget};
use crate::job::data::filled::FilledImage;
use crate::job::output::written::name_of_level;
use crate::limits;
use crate::listing::{Listing, PortKey, Scalar};
use crate::resource::texel::Codec;
use crate::resource::{Format, Shape};

const ZEROS: Fill = Fill { words: [0; 4], changed: ALL_BITS };

fn each_named<'d>(drawing: &'d Drawing) -> impl Iterator<Item = (String, &'d RenderTarget)> {
    let colours = drawing.targets.iter().map(|(location, target)| (format!("targets.location:{location}"), target));
    colours.chain(drawing.depth_target.iter().map(|target| ("targets.depth".into(), target)))
}

/// That of the first target.
pub(super) fn size_of_named(drawing: &Drawing, named: &Named) -> Result<Option<[u32; 2]>> {
    let size = |(key, it): (String, &RenderTarget)| {
        Layer::of(named, &it.image, it.level, it.layer).map(|it| it.size).map_err(|error| error.within(key))
    };
    each_named(drawing).next().map(size).transpose()
}

/// The type of each location that the shader has an output at, in ascending order.
fn locations(listing: &Listing) -> Vec<(u32, Scalar)> {
    let located = listing.results().filter_map(|(key, scalar, _)| match key {
        PortKey::Location { location, index: 0, .. } => Some((location, scalar)),
        _ => None,
    });
    let mut locations: Vec<_> = located.collect();
    locations.sort_by_key(|(location, _)| *location);
    locations.dedup_by_key(|(location, _)| *location);
    locations
}

pub(super) struct Finder<'f, 'a> {
    pub named: &'f mut Named<'a>,
    pub drawing: &'f Drawing<'f>,
    pub pipeline: &'f Pipeline,
    pub listing: &'f Listing,
    pub size: [u32; 2],
}

impl Finder<'_, '_> {
    /// `wanted` is what the run gives of the outputs, if this is its last pass.
    pub fn targets(mut self, wanted: Option<abi::Target>) -> Result<Targets> {
        let (drawing, samples, outputs) = (self.drawing, self.samples()?, locations(self.listing));
        if drawing.targets.len().max(if drawing.has_targets() { 0 } else { outputs.len() }) > limits::TARGETS {
            return Err(Error::limit(format!("the draw is past the limit of {} targets", limits::TARGETS)));
        }
        let lowest = drawing.targets.iter().min_by_key(|(location, _)| **location);
        let image = lowest
            .map(|(_, target)| target.resolve.clone().unwrap_or_else(|| name_of_level(&target.image, target.level)));
        let mut targets = Targets {
            size: self.size,
            samples,
            attachments: Vec::new(),
            colours: Vec::new(),
            depth: None,
            drawn: None,
            shown: Shown { image, ..Shown::default() },
        };
        for (&location, given) in &drawing.targets {
            let scalar = outputs.iter().find(|(own, _)| *own == location).map(|(_, scalar)| *scalar);
            let added = self
                .named_layers(given)
                .and_then(|layers| self.add_colour(&mut targets, location, scalar, layers, Some(given)));
            added.map_err(|error| error.within(format!("targets.location:{location}")))?;
        }
        if let Some(wanted) = wanted.filter(|_| drawing.targets.is_empty()) {
            self.add_unnamed_colours(&mut targets, &outputs, wanted)?;
        }
        targets.depth = self.depth(samples).map_err(|error| error.within("targets.depth"))?;
        let mut layers: Vec<&Layer> = targets.layers().collect();
        let place = |layer: &Layer| (layer.slot, layer.words.start);
        layers.sort_by_key(|layer| place(layer));
        if let Some(twice) = layers.windows(2).find(|pair| place(pair[0]) == place(pair[1])) {
            bail!("`{}` is more than one of the draw's targets", twice[0].name_in(self.named));
        }
        Ok(targets)
    }

    fn samples(&self) -> Result<u32> {
        let mut known = self.pipeline.samples.map(|samples| (samples, "the pipeline".to_owned()));
        for (key, target) in each_named(self.drawing) {
            let own = self.named.image(&target.image).map_err(|error| error.within(&key))?.1.samples();
            let (samples, from) = known.get_or_insert_with(|| (own, format!("`{}`", target.image)));
            if own != *samples {
                let error = Error::invalid(format!("{from} has {samples} samples, but `{}` has {own}", target.image))
                    .within(key);
                return Err(error.with_help(
                    "give each target's image the same `samples`, and a `resolve` for the one that has a single sample",
                ));
            }
        }
        let samples = known.map_or(1, |(samples, _)| samples);
        if sample_positions(samples).is_none() {
            return Err(Error::unsupported(format!("a draw has 1, 2, 4 or 8 samples, not {samples}")));
        }
        Ok(samples)
    }

    /// The target, and what it is resolved into.
    fn named_layers(&self, target: &RenderTarget) -> Result<(Layer, Option<Layer>)> {
        let fitting = |name: &str, level, layer| {
            let layer = Layer::of(self.named, name, level, layer)?;
            let ([width, height], [wanted_width, wanted_height]) = (layer.size, self.size);
            ensure!(
                width >= wanted_width && height >= wanted_height,
                "`{name}` is {width}x{height}, but the pass is {wanted_width}x{wanted_height}"
            );
            Ok(layer)
        };
        let own = fitting(&target.image, target.level, target.layer)?;
        let Some(name) = &target.resolve else { return Ok((own, None)) };
        let resolved = fitting(name, 0, target.layer)?;
        ensure!(own.samples > 1, "`{}` has a single sample, so there is nothing to resolve", target.image);
        ensure!(resolved.samples == 1, "`{name}` is multisampled, so nothing can be resolved into it");
        ensure!(
            own.format == resolved.format,
            "`{name}` must have the format of `{}`, which is {}",
            target.image,
            own.format.name()
        );
        Ok((own, Some(resolved)))
    }

    fn unnamed_layer(&mut self, purpose: &str, format: Format, samples: u32) -> Result<Layer> {
        let (shape, size) = (Shape::D2(self.size), self.size);
        let image = FilledImage {
            format: Some(format),
            shape,
            layers: 1,
            samples: Some(samples),
            mipmaps: false,
            colour: Vec::new(),
        };
        let slot = self.named.unnamed_image(purpose, &image)?;
        let words = self.named.all[slot].layout.as_ref().map_or(Ok(0..0), |layout| layout.words_of_layer(0))?;
        Ok(Layer { slot, words, format, size, samples })
    }

    fn add_unnamed_colours(
        &mut self,
        targets: &mut Targets,
        outputs: &[(u32, Scalar)],
        wanted: abi::Target,
    ) -> Result<()> {
        let picture = outputs.first().copied().filter(|(_, scalar)| scalar.is_float());
        let has_values = wanted == abi::Target::Values || picture.is_none();
        for &(location, scalar) in outputs.iter().filter(|_| has_values) {
            let format = match scalar {
                Scalar::Int(_) => Format::Rgba32Sint,
                Scalar::Uint(_) => Format::Rgba32Uint,
                _ => Format::Rgba32Float,
            };
            self.add_unnamed_colour(targets, (location, scalar), format)?;
        }
        // What is blended or resolved in 8 bits is not the exact values, rounded.
        let rounds_on_the_way = self.pipeline.blend != Blend::NONE || targets.samples > 1;
        let picture = picture.filter(|_| !has_values || rounds_on_the_way);
        if let Some(output) = picture {
            self.add_unnamed_colour(targets, output, Format::Rgba8Unorm)?;
        }
        if has_values && self.pipeline.clear.is_none() && !outputs.is_empty() {
            let layer = self.unnamed_layer("drawn", Format::R32Uint, targets.samples)?;
            targets.drawn = Some(Target { layer, clear: Some(ZEROS), writable: ALL_BITS, resolve: None });
        }
        targets.shown = Shown { image: None, has_values, has_pixels: picture.is_some() };
        Ok(())
    }

    fn add_unnamed_colour(
        &mut self,
        targets: &mut Targets,
        (location, scalar): (u32, Scalar),
        format: Format,
    ) -> Result<()> {
        let purpose = format!("location {location}");
        let resolved = (targets.samples > 1).then(|| self.unnamed_layer(&purpose, format, 1)).transpose()?;
        let layers = (self.unnamed_layer(&purpose, format, targets.samples)?, resolved);
        self.add_colour(targets, location, Some(scalar), layers, None)
    }

    /// `scalar` is the type of the shader's output. Without one the target is only cleared.
    fn add_colour(
        &self,
        targets: &mut Targets,
        location: u32,
        scalar: Option<Scalar>,
        (layer, resolve): (Layer, Option<Layer>),
        given: Option<&RenderTarget>,
    ) -> Result<()> {
        let format = layer.format;
        ensure!(!format.is_depth(), "an image in {} can only be the `depth` target", format.name());
        if let Some(scalar) = scalar {
            let fits = format.is_integer() != scalar.is_float() && scalar.slots() == 1 && !format.is_64_bit();
            ensure!(
                fits,
                "the output at location {location} is of type {}, which cannot be written to {}",
                scalar.name(),
                format.name()
            );
        }
        let own_blend = given.and_then(|it| it.blend).filter(|it| *it != Blend::NONE);
        ensure!(own_blend.is_none() || !format.is_integer(), "integers cannot be blended");
        let blend = given.and_then(|it| it.blend).unwrap_or(self.pipeline.blend);
        let blend = Some(blend).filter(|it| *it != Blend::NONE && !format.is_integer());
        let has_second_source = self
            .listing
            .outputs
            .iter()
            .any(|it| matches!(it.key, PortKey::Location { location: own, index: 1, .. } if own == location));
        let lacks_second_source = blend.is_some_and(Blend::reads_second_source) && !has_second_source;
        ensure!(
            !lacks_second_source,
            "the blend reads a second source, but the shader has no output with index 1 at location {location}"
        );

        let texel = |colour| Codec::new(format).write_clamped(colour).map(|words| Fill { words, changed: ALL_BITS });
        let clear = given
            .and_then(|it| it.clear)
            .or(self.pipeline.clear)
            .map(texel)
            .transpose()
            .map_err(|error| error.within("clear"))?
            .or(given.is_none().then_some(ZEROS));
        let channels = given.and_then(|it| it.write_mask).unwrap_or(self.pipeline.write_mask);
        let writable = if scalar.is_some() { bits_of(channels, format) } else { [0; 4] };
        targets.attachments.push(Attachment { location, format, blend });
        targets.colours.push(Target { layer, clear, writable, resolve });
        Ok(())
    }

    fn depth(&mut self, samples: u32) -> Result<Option<Target>> {
        let &Pipeline { clear_depth, clear_stencil, .. } = self.pipeline;
        let has_stencil = self.pipeline.tests_stencil();
        let ((layer, resolve), clear) = match &self.drawing.depth_target {
            Some(given) => {
                let is_of_colours = given.clear.is_some() || given.blend.is_some() || given.write_mask.is_some();
                ensure!(
                    !is_of_colours,
                    "a depth target takes no `clear`, `blend` or `write_mask`; the pipeline has `clear_depth`"
                );
                (self.named_layers(given)?, (clear_depth, clear_stencil))
            }
            None if has_stencil || self.pipeline.tests_depth() => {
                let format = if has_stencil { Format::D32FloatS8Uint } else { Format::D32Float };
                (
                    (self.unnamed_layer("depth", format, samples)?, None),
                    (clear_depth.or(Some(1.0)), clear_stencil.or(Some(0))),
                )
            }
            None => return Ok(None),
        };
        let format = layer.format;
        ensure!(format.is_depth(), "a depth target has a format such as d32_float, not {}", format.name());
        ensure!(
            !has_stencil || format.stencil().is_some(),
            "the stencil test needs a format such as d24_unorm_s8_uint, not {}",
            format.name()
        );
        let clear = Some(depth_fill(format, clear.0, clear.1)).filter(|fill| fill.changed != [0; 4]);
        Ok(Some(Target { layer, clear, writable: ALL_BITS, resolve }))
    }
}

/// For each word of a texel.
fn bits_of(Channels(is_meant): Channels, format: Format) -> [u32; 4] {
    let mut bits = ALL_BITS;
    for (channel, is_meant) in format.channels().into_iter().zip(is_meant) {
        if let (Some(channel), false) = (channel, is_meant) {
            bits[channel.word] &= !(channel.mask() << channel.shift);
        }
    }
    bits
}
