//! The SPIR-V of a shader file with its settings, from which a listing can be made now, and again for debugging.

use std::path::PathBuf;
use std::sync::Arc;

use super::entry::{self, Choice};
use super::settings::Settings;
use crate::error::Result;
use crate::listing::probe::Retranslation;
use crate::listing::{Declarations, Listing, SpecConstant};
use crate::translate::spirv::read::Stream;
use crate::{float_mode, translate};

pub(super) struct Prepared {
    pub streams: Arc<[Stream]>,
    pub settings: Settings,
    /// The values that WGSL's overrides got.
    pub overrides: Vec<SpecConstant>,
    pub declarations: Arc<Declarations>,
    pub path: Option<PathBuf>,
}

impl Prepared {
    pub fn into_listing(self) -> Result<Listing> {
        let listing = self.translate(false)?;
        Ok(Listing { for_debugging: Some(Retranslation(Arc::new(move || self.translate(true)))), ..listing })
    }

    pub fn dump_ir(&self) -> Result<String> {
        self.with_request(false, translate::dump_ir)
    }

    fn translate(&self, debugs: bool) -> Result<Listing> {
        let mut listing = self.with_request(debugs, translate::translate)?;
        listing.constants.extend(self.overrides.iter().cloned());
        Ok(Listing { path: self.path.clone(), declarations: self.declarations.clone(), ..listing })
    }

    fn with_request<T>(&self, debugs: bool, work: fn(&translate::Request) -> Result<T>) -> Result<T> {
        let settings = &self.settings;
        let mut choices = entry::choices(&self.streams);
        let is_of_the_stage =
            |choice: &Choice| settings.in_draw.is_some_and(|stage| stage.name() == choice.entry.stage);
        if settings.entry.is_none() && choices.iter().any(is_of_the_stage) {
            choices.retain(is_of_the_stage);
        }
        // A call needs an entry point only for the first values of globals, so any will do.
        if settings.entry.is_none() && settings.function.is_some() {
            choices.truncate(1);
        }
        let names: Vec<&str> = choices.iter().map(|choice| choice.name.as_str()).collect();
        let Choice { stream, entry, .. } = &choices[entry::pick(&names, settings.entry.as_deref())?];
        let request = translate::Request {
            stream,
            entry,
            constants: &settings.constants,
            shares_constants: settings.in_draw.is_some(),
            optimize: !settings.unoptimized,
            debugs,
            function: settings.function.as_deref(),
            clamps_indices: settings.clamps_indices,
        };
        float_mode::standard(|| work(&request))
    }
}
