//! One pass of a sequence, before it is bound.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use super::join;
use crate::job::builder::Job;
use crate::job::run::shader::Shader;
use crate::listing::Listing;

pub(super) struct Step<'a> {
    pub vertex: Option<Arc<Shader>>,
    /// In a draw, the fragment shader.
    pub shader: Arc<Shader>,
    /// What the job's names are looked up in: in a draw, the two stages [joined](join::joined).
    pub names: Arc<Listing>,
    pub job: Job<'a>,
}

/// What messages call a pass. They count from 1.
pub(in crate::job) fn label_of(number: usize, name: Option<&str>, shader: Option<&Path>) -> String {
    match name.map(Into::into).or_else(|| Some(shader?.file_name()?.to_string_lossy())) {
        Some(name) => format!("pass {number} (`{name}`)"),
        None => format!("pass {number}"),
    }
}

/// The fragment shader of a draw that has none.
fn idle_shader() -> Arc<Shader> {
    static LISTING: OnceLock<Listing> = OnceLock::new();
    let listing =
        LISTING.get_or_init(|| "[shader]\nstage = fragment\ninit_lane_masks".parse().expect("it is a listing"));
    Arc::new(Shader::new(listing.clone()))
}

impl<'a> Step<'a> {
    pub fn of_shader(shader: Arc<Shader>, job: Job<'a>) -> Self {
        Self { vertex: None, names: shader.listing.clone(), shader, job }
    }

    pub fn of_draw(vertex: Arc<Shader>, fragment: Option<Arc<Shader>>, job: Job<'a>) -> Self {
        let shader = fragment.unwrap_or_else(idle_shader);
        Self { names: Arc::new(join::joined(vertex.listing(), shader.listing())), vertex: Some(vertex), shader, job }
    }

    pub fn label(&self, index: usize) -> String {
        let path = self.shader.listing().path.as_deref().or(self.names.path.as_deref());
        label_of(index + 1, self.job.name.as_deref(), path)
    }

    /// Whether its fragments go through the rasteriser's tests and blending.
    pub fn is_draw(&self) -> bool {
        self.vertex.is_some() || self.job.data.drawing.is_given()
    }

    /// Whether a value of the whole job's is for this pass.
    pub fn has_name(&self, name: &str) -> bool {
        !self.names.fields_named(name).is_empty() || matches!(self.names.inlet_named(name), Ok(Some(_)))
    }
}
