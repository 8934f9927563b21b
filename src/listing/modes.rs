//! How a listing's lanes are arranged: in subgroups, in quads and in the picture.

use super::{BuiltIn, LaneOp, Listing, Op, PortKey, Stage};
use crate::error::{Error, Result, ensure};

/// The lanes that subgroup ops may see. Results depend on this, and never on how wide a back end's vectors are.
pub(crate) const SUBGROUP_SIZES: [u32; 5] = [4, 8, 16, 32, 64];
pub(crate) const DEFAULT_SUBGROUP_SIZE: u32 = 8;
pub(crate) const LARGEST_SUBGROUP: u32 = SUBGROUP_SIZES[SUBGROUP_SIZES.len() - 1];

/// The lines of `[shader]` that a listing may go without.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Modes {
    /// None if the ops are right for any size, which the job then picks.
    pub subgroup_size: Option<u32>,
    /// Without them, a compute shader has no derivatives.
    pub quads: Option<Quads>,
    /// As in OpenGL, `FragCoord.y` and derivatives in y go up from the bottom of the picture.
    pub counts_from_bottom: bool,
    /// `FragCoord` has whole numbers at the centres of pixels.
    pub has_whole_centres: bool,
    /// Depth and stencil are tested and written before the shader runs, even where it could tell.
    pub tests_early: bool,
}

/// Which invocations of a workgroup make a quad.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quads {
    /// Four consecutive local indices.
    Linear,
    /// Two by two local ids.
    Squares,
}

impl Default for Modes {
    fn default() -> Self {
        Self {
            subgroup_size: Some(DEFAULT_SUBGROUP_SIZE),
            quads: None,
            counts_from_bottom: false,
            has_whole_centres: false,
            tests_early: false,
        }
    }
}

impl Modes {
    pub(super) const QUADS: [(Quads, &str); 2] = [(Quads::Linear, "linear"), (Quads::Squares, "quads")];
    pub(super) const ORIGINS: [(bool, &str); 2] = [(false, "upper_left"), (true, "lower_left")];
    pub(super) const CENTRES: [(bool, &str); 2] = [(false, "half"), (true, "integer")];
    pub(super) const TESTS: [(bool, &str); 2] = [(false, "late"), (true, "early")];

    /// Those that differ from the default.
    pub(super) fn lines(self) -> impl Iterator<Item = String> {
        let size = self.subgroup_size.map_or("any".into(), |size| size.to_string());
        let lines = [
            (self.subgroup_size != Self::default().subgroup_size).then(|| format!("subgroup = {size}")),
            self.quads.map(|quads| format!("derivatives = {}", super::name_in(&Self::QUADS, quads))),
            self.counts_from_bottom.then(|| format!("origin = {}", super::name_in(&Self::ORIGINS, true))),
            self.has_whole_centres.then(|| format!("pixel_center = {}", super::name_in(&Self::CENTRES, true))),
            self.tests_early.then(|| format!("tests = {}", super::name_in(&Self::TESTS, true))),
        ];
        lines.into_iter().flatten()
    }

    pub fn check(self, stage: Stage) -> Result<()> {
        self.subgroup_size.map_or(Ok(()), check_subgroup_size)?;
        let is_about_pixels = self.counts_from_bottom || self.has_whole_centres || self.tests_early;
        ensure!(
            stage == Stage::Fragment || !is_about_pixels,
            "only a fragment shader has an origin, pixel centres and tests"
        );
        match (self.quads, stage) {
            (None, _) => {}
            (Some(Quads::Linear), Stage::Compute { workgroup: [x, y, z] }) => {
                ensure!(
                    (x * y * z).is_multiple_of(4),
                    "linear derivatives need a workgroup of a multiple of 4 invocations"
                )
            }
            (Some(Quads::Squares), Stage::Compute { workgroup: [x, y, _] }) => {
                ensure!(
                    x.is_multiple_of(2) && y.is_multiple_of(2),
                    "derivatives in quads need a workgroup of even width and height"
                )
            }
            (Some(_), _) => return Err(Error::invalid("only a compute shader says how its quads are made")),
        }
        Ok(())
    }

    pub fn has_quads(self, stage: Stage) -> bool {
        stage == Stage::Fragment || self.quads.is_some()
    }
}

fn check_subgroup_size(size: u32) -> Result<()> {
    ensure!(SUBGROUP_SIZES.contains(&size), "a subgroup has 4, 8, 16, 32 or 64 invocations, not {size}");
    Ok(())
}

impl BuiltIn {
    fn is_of_subgroups(self) -> bool {
        use BuiltIn::*;
        matches!(self, NumSubgroups | SubgroupId | SubgroupSize | SubgroupLocalInvocationId)
            || matches!(self, SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask)
    }
}

impl Listing {
    /// Whether it can tell how large a subgroup is.
    pub(crate) fn sees_subgroups(&self) -> bool {
        let is_of_subgroups = |op: LaneOp| !op.is_of_quads() && op != LaneOp::IsHelper;
        self.inputs.iter().any(|it| matches!(it.key, PortKey::BuiltIn(it) if it.is_of_subgroups()))
            || self.uses(|it| matches!(it.op(), Op::Lanes(op) if is_of_subgroups(op)))
    }

    /// The size that it runs with, if a job wants this one.
    pub(crate) fn subgroup_size(&self, wanted: Option<u32>) -> Result<u32> {
        let own = self.modes.subgroup_size;
        let Some(wanted) = wanted else { return Ok(own.unwrap_or(DEFAULT_SUBGROUP_SIZE)) };
        check_subgroup_size(wanted)?;
        match own {
            Some(own) if own != wanted && self.sees_subgroups() => {
                Err(Error::invalid(format!("the listing is for subgroups of {own}, not {wanted}"))
                    .with_help("translate the shader again: without a `SubgroupSize` mode, it then runs at any size"))
            }
            _ => Ok(wanted),
        }
    }
}
