//! `VIEWPORT`, `DEPTH`, `STENCIL` and `BLEND`.

use super::Parser;
use crate::error::{Error, Result};
use crate::execute::pipeline::{BlendOp, DepthBias, Pipeline, Stencil};
use crate::resource::Compare;
use crate::script::model::State;
use crate::script::tokens::{job_value, unknown};

const DEPTH_OPTIONS: &str = "TEST WRITE COMPARE_OP CLAMP BOUNDS BIAS END";
const STENCIL_OPTIONS: &str = "TEST FAIL_OP PASS_OP DEPTH_FAIL_OP COMPARE_OP COMPARE_MASK WRITE_MASK REFERENCE END";
const BLEND_OPTIONS: &str = "SRC_COLOR_FACTOR DST_COLOR_FACTOR COLOR_OP SRC_ALPHA_FACTOR DST_ALPHA_FACTOR ALPHA_OP END";

/// Those of `VK_EXT_blend_operation_advanced`.
const ADVANCED_BLENDS: &str = "zero src dst src_over dst_over src_in dst_in src_out dst_out src_atop dst_atop xor \
    multiply screen overlay darken lighten color_dodge color_burn hard_light soft_light difference exclusion invert \
    invert_rgb linear_dodge linear_burn vivid_light linear_light pin_light hard_mix hsl_hue hsl_saturation hsl_color \
    hsl_luminosity plus plus_clamped plus_clamped_alpha plus_darker minus minus_clamped contrast invert_org \
    invert_ovg red green blue";

impl Default for State {
    fn default() -> Self {
        Self {
            fixed: Pipeline { depth_write: false, ..Pipeline::default() },
            tests_depth: false,
            depth_compare: Compare::Always,
            tests_stencil: false,
            stencils: [Stencil::default(); 2],
        }
    }
}

impl Parser<'_> {
    pub(super) fn viewport(&mut self, State { fixed, .. }: &mut State) -> Result<()> {
        let [x, y] = [self.tokens.float()?, self.tokens.float()?];
        self.tokens.expect("SIZE")?;
        fixed.viewport = Some([x, y, self.tokens.float()?, self.tokens.float()?]);
        fixed.depth_range = [0.0, 1.0];
        while let Some(option) = self.tokens.next() {
            match option {
                "MIN_DEPTH" => fixed.depth_range[0] = self.tokens.float()?,
                "MAX_DEPTH" => fixed.depth_range[1] = self.tokens.float()?,
                _ => return Err(unknown("option", option, ["MIN_DEPTH", "MAX_DEPTH"])),
            }
        }
        fixed.check()
    }

    pub(super) fn depth(&mut self, state: &mut State) -> Result<()> {
        let line = self.tokens.line;
        while let Some(option) = self.tokens.next_in_block(line)? {
            match option {
                "TEST" => state.tests_depth = self.tokens.switch()?,
                "WRITE" => state.fixed.depth_write = self.tokens.switch()?,
                "COMPARE_OP" => state.depth_compare = self.tokens.job_value()?,
                "CLAMP" => state.fixed.depth_clamp = self.tokens.switch()?,
                "BOUNDS" => {
                    if [self.float_after("min")?, self.float_after("max")?] != [0.0, 1.0] {
                        self.remark("`BOUNDS` is ignored, since AmberScript cannot turn that test on".into());
                    }
                }
                "BIAS" => {
                    let [constant, clamp] = [self.float_after("constant")?, self.float_after("clamp")?];
                    state.fixed.depth_bias = DepthBias { constant, clamp, slope: self.float_after("slope")? };
                }
                _ => return Err(unknown("option", option, DEPTH_OPTIONS.split(' '))),
            }
        }
        Ok(())
    }

    fn float_after(&mut self, keyword: &str) -> Result<f32> {
        self.tokens.expect(keyword)?;
        self.tokens.float()
    }

    pub(super) fn stencil(&mut self, state: &mut State) -> Result<()> {
        let line = self.tokens.line;
        let faces: &[usize] =
            self.tokens.choice("face", &[("front", &[0][..]), ("back", &[1]), ("front_and_back", &[0, 1])])?;
        while let Some(option) = self.tokens.next_in_block(line)? {
            if option == "TEST" {
                state.tests_stencil = self.tokens.switch()?;
                continue;
            }
            // The value is read once for each face.
            let at_value = self.tokens.clone();
            for &face in faces {
                self.tokens = at_value.clone();
                self.stencil_option(option, &mut state.stencils[face])?;
            }
        }
        Ok(())
    }

    fn stencil_option(&mut self, option: &str, stencil: &mut Stencil) -> Result<()> {
        match option {
            "FAIL_OP" => stencil.fail = self.tokens.job_value()?,
            "PASS_OP" => stencil.pass = self.tokens.job_value()?,
            "DEPTH_FAIL_OP" => stencil.depth_fail = self.tokens.job_value()?,
            "COMPARE_OP" => stencil.compare = self.tokens.job_value()?,
            // As in Vulkan, these have 32 bits, of which a stencil takes the lowest.
            "COMPARE_MASK" => stencil.compare_mask = self.tokens.unsigned()? as u8,
            "WRITE_MASK" => stencil.write_mask = self.tokens.unsigned()? as u8,
            "REFERENCE" => stencil.reference = self.tokens.unsigned()? as u8,
            _ => return Err(unknown("option", option, STENCIL_OPTIONS.split(' '))),
        }
        Ok(())
    }

    pub(super) fn blend(&mut self, state: &mut State) -> Result<()> {
        let (line, blend) = (self.tokens.line, &mut state.fixed.blend);
        while let Some(option) = self.tokens.next_in_block(line)? {
            match option {
                "SRC_COLOR_FACTOR" => blend.color.src = self.tokens.job_value()?,
                "DST_COLOR_FACTOR" => blend.color.dst = self.tokens.job_value()?,
                "COLOR_OP" => blend.color.op = self.blend_op()?,
                "SRC_ALPHA_FACTOR" => blend.alpha.src = self.tokens.job_value()?,
                "DST_ALPHA_FACTOR" => blend.alpha.dst = self.tokens.job_value()?,
                "ALPHA_OP" => blend.alpha.op = self.blend_op()?,
                _ => return Err(unknown("option", option, BLEND_OPTIONS.split(' '))),
            }
        }
        Ok(())
    }

    fn blend_op(&mut self) -> Result<BlendOp> {
        match self.tokens.word("a blend operation")? {
            // Amber spells them so.
            "substract" => Ok(BlendOp::Subtract),
            "reverse_substract" => Ok(BlendOp::ReverseSubtract),
            name if ADVANCED_BLENDS.split(' ').any(|advanced| advanced == name) => {
                Err(Error::unsupported(format!("the advanced blend operation `{name}` is not supported")))
            }
            name => job_value(name),
        }
    }
}
