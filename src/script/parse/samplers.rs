//! `SAMPLER`

use super::{Parser, new_name};
use crate::error::{Result, bail};
use crate::resource::{AddressMode, Border, Compare, Filter, Sampler};
use crate::script::tokens::unknown;

const OPTIONS: &str = "MAG_FILTER MIN_FILTER ADDRESS_MODE_U ADDRESS_MODE_V ADDRESS_MODE_W BORDER_COLOR MIN_LOD \
                       MAX_LOD NORMALIZED_COORDS UNNORMALIZED_COORDS COMPARE COMPARE_OP";

const BORDERS: [(&str, Border); 6] = [
    ("float_transparent_black", Border::TransparentBlack),
    ("int_transparent_black", Border::TransparentBlack),
    ("float_opaque_black", Border::OpaqueBlack),
    ("int_opaque_black", Border::OpaqueBlack),
    ("float_opaque_white", Border::OpaqueWhite),
    ("int_opaque_white", Border::OpaqueWhite),
];

impl Parser<'_> {
    pub(super) fn sampler(&mut self) -> Result<()> {
        let name = new_name(&mut self.tokens, &self.samplers, "sampler")?;
        let mut sampler = Sampler {
            filter: Filter::Nearest,
            min_filter: Some(Filter::Nearest),
            mipmap: Filter::Nearest,
            compare: Compare::Never,
            max_lod: 1.0,
            ..Sampler::default()
        };
        while let Some(option) = self.tokens.next() {
            self.sampler_option(option, &mut sampler)?;
        }
        if sampler.min_lod > sampler.max_lod {
            bail!("`MIN_LOD` is above `MAX_LOD`, which is {}", sampler.max_lod);
        }
        self.samplers.insert(name, sampler);
        Ok(())
    }

    fn sampler_option(&mut self, option: &str, sampler: &mut Sampler) -> Result<()> {
        match option {
            "MAG_FILTER" => sampler.filter = self.tokens.job_value()?,
            "MIN_FILTER" => sampler.min_filter = Some(self.tokens.job_value()?),
            "ADDRESS_MODE_U" => sampler.address[0] = self.address_mode()?,
            "ADDRESS_MODE_V" => sampler.address[1] = self.address_mode()?,
            "ADDRESS_MODE_W" => sampler.address[2] = self.address_mode()?,
            "BORDER_COLOR" => sampler.border = self.tokens.choice("border colour", &BORDERS)?,
            "MIN_LOD" => sampler.min_lod = self.tokens.float()?,
            "MAX_LOD" => sampler.max_lod = self.tokens.float()?,
            "NORMALIZED_COORDS" => sampler.unnormalized = false,
            "UNNORMALIZED_COORDS" => (sampler.unnormalized, sampler.min_lod, sampler.max_lod) = (true, 0.0, 0.0),
            // It must agree with the instruction, which therefore decides.
            "COMPARE" => _ = self.tokens.switch()?,
            "COMPARE_OP" => sampler.compare = self.tokens.job_value()?,
            _ => return Err(unknown("option", option, OPTIONS.split(' '))),
        }
        Ok(())
    }

    /// Amber's manual spells one of them otherwise than its parser.
    fn address_mode(&mut self) -> Result<AddressMode> {
        match self.tokens.accept("mirrored_clamp_to_edge") {
            true => Ok(AddressMode::MirrorClampToEdge),
            false => self.tokens.job_value(),
        }
    }
}
