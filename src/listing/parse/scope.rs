//! Finds the variables and resources that a listing declares by their names.

use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

use super::cursor::{Misread, Parsed, shown};
use super::path::{self, PathStep, Piece, Walker};
use crate::listing::{DataShape, Listing, Resource, Slots, Space};

pub(super) struct Scope<'s> {
    pub resources: &'s [Resource],
    roots: IndexMap<&'s str, Root<'s>, FxBuildHasher>,
    walker: Walker<'s>,
}

#[derive(Clone, Copy)]
enum Root<'s> {
    Slots { space: Space, start: u32, shape: &'s DataShape },
    ImageOrSampler(u32),
}

impl<'s> Scope<'s> {
    /// The declarations must have been verified.
    pub fn new(listing: &'s Listing) -> Self {
        let mut roots = IndexMap::default();
        for (index, resource) in (0..).zip(&listing.resources) {
            let space = Space::Buffer(index);
            match resource.shape() {
                None => {
                    roots.insert(&*resource.name, Root::ImageOrSampler(index));
                }
                Some(shape) if resource.name.is_empty() => {
                    let parts = (0..).map_while(|member| shape.part(member));
                    let members = parts.map(|part| Root::Slots { space, start: part.first_slot, shape: part.shape });
                    roots.extend(resource.root_names().into_iter().zip(members));
                }
                Some(shape) => {
                    roots.insert(&resource.name, Root::Slots { space, start: 0, shape });
                }
            }
        }
        for variable in &listing.variables {
            let root = Root::Slots { space: Space::Variable, start: variable.start, shape: &variable.shape };
            roots.insert(&variable.name, root);
        }
        Self { resources: &listing.resources, roots, walker: Walker::default() }
    }

    pub fn slots(&mut self, piece: &Piece) -> Parsed<Slots> {
        for (letter, space) in [('v', Space::Unnamed), ('i', Space::Immutable)] {
            if let Some(span) = piece.numbered_as(letter) {
                return Ok(span.within(space));
            }
        }
        let steps = path::steps(piece.name, piece.at, |name| self.roots.contains_key(name))?;
        let name = if let PathStep::Member(name) = steps[0] { name } else { piece.name };
        let Root::Slots { space, start, shape } = self.root(name, piece.at)? else {
            return Err(Misread::invalid(
                piece.at,
                format!("{} is an image or sampler, and has no slots", shown(name)),
            ));
        };
        let span = self.walker.descend(shape, &steps[1..], piece.at)?;
        piece.within(Slots { space, start: start + span.start, len: span.len })
    }

    pub fn image_or_sampler(&self, name: &str, at: usize) -> Parsed<u32> {
        match self.root(name, at)? {
            Root::ImageOrSampler(index) => Ok(index),
            Root::Slots { .. } => Err(Misread::invalid(at, format!("{} is not an image or sampler", shown(name)))),
        }
    }

    fn root(&self, name: &str, at: usize) -> Parsed<Root<'s>> {
        self.roots.get(name).copied().ok_or_else(|| {
            Misread::invalid(at, format!("{} is not declared", shown(name)))
                .with_help("a variable needs a line such as `x: float4` under `[variables]`")
                .suggesting(name, self.roots.keys())
        })
    }
}
