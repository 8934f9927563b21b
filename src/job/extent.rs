//! How many invocations a run has, and how they are numbered.

use std::array::from_fn;
use std::fmt;

use serde::Serialize;

use crate::error::{Error, Result, bail, ensure};
use crate::execute::stages::Region;
use crate::limits;
use crate::listing::Stage;

/// What a job says for each stage. A run uses those of its shader's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dimensions {
    pub picture: [u32; 2],
    pub region: Option<Region>,
    pub vertices: u32,
    pub workgroups: [u32; 3],
    pub subgroup_size: Option<u32>,
}

impl Default for Dimensions {
    fn default() -> Self {
        Self { picture: [1; 2], region: None, vertices: 1, workgroups: [1; 3], subgroup_size: None }
    }
}

/// The invocations of one run.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Extent {
    Pixels { picture: [u32; 2], region: Region },
    Vertices(u32),
    Workgroups { grid: [u32; 3], size: [u32; 3] },
}

/// One run of a shader's entry point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Invocation {
    /// A column and row, from 0 at the top left.
    Pixel([u32; 2]),
    /// A vertex, by its index.
    Vertex(u32),
    /// A compute invocation, by its `GlobalInvocationId`.
    Global([u32; 3]),
}

impl fmt::Display for Invocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Invocation::Pixel([x, y]) => write!(f, "pixel ({x}, {y})"),
            Invocation::Vertex(index) => write!(f, "vertex {index}"),
            Invocation::Global([x, y, z]) => write!(f, "invocation ({x}, {y}, {z})"),
        }
    }
}

impl Extent {
    pub fn new(stage: Stage, dimensions: Dimensions) -> Result<Self> {
        let extent = match stage {
            Stage::Fragment => Self::pixels(dimensions.picture, dimensions.region)?,
            Stage::Vertex => Extent::Vertices(dimensions.vertices),
            Stage::Compute { workgroup } => Extent::Workgroups { grid: dimensions.workgroups, size: workgroup },
        };
        if extent.count() > limits::INVOCATIONS {
            return Err(Error::limit(format!("the job is past the limit of {} invocations", limits::INVOCATIONS)));
        }
        Ok(extent)
    }

    fn pixels(picture @ [width, height]: [u32; 2], region: Option<Region>) -> Result<Self> {
        if width.max(height) > limits::IMAGE_SIDE {
            return Err(Error::limit(format!("a picture's side is past the limit of {} pixels", limits::IMAGE_SIDE)));
        }
        let region = region.unwrap_or(Region { origin: [0; 2], size: picture });
        let fits =
            |axis: usize| region.origin[axis].checked_add(region.size[axis]).is_some_and(|end| end <= picture[axis]);
        ensure!((0..2).all(fits), "the region is not inside the picture of {width}x{height}");
        ensure!(!region.size.contains(&0), "the size must be at least 1x1");
        Ok(Extent::Pixels { picture, region })
    }

    pub fn count(self) -> u64 {
        match self {
            Extent::Pixels { region, .. } => volume(&region.size),
            Extent::Vertices(count) => count.into(),
            Extent::Workgroups { grid, size } => volume(&grid).saturating_mul(volume(&size)),
        }
    }

    /// Of what is drawn; zero for the stages that draw nothing.
    pub fn picture_size(self) -> [u32; 2] {
        match self {
            Extent::Pixels { region, .. } => region.size,
            Extent::Vertices(_) | Extent::Workgroups { .. } => [0; 2],
        }
    }

    /// Whose outputs are at this index of a run's results, which hold only its region.
    pub fn result_at(self, index: u32) -> Invocation {
        match self {
            Extent::Pixels { region: Region { origin: [x, y], size: [width, _] }, .. } => {
                Invocation::Pixel([x + index % width, y + index / width])
            }
            Extent::Vertices(_) | Extent::Workgroups { .. } => Invocation::Vertex(index),
        }
    }

    /// The inverse of [`Self::result_at`]. None for a pixel outside the region.
    pub fn result_index(self, invocation: Invocation) -> Option<u32> {
        match (self, invocation) {
            (Extent::Pixels { region: Region { origin, size }, .. }, Invocation::Pixel(pixel)) => {
                let along = |axis: usize| pixel[axis].checked_sub(origin[axis]).filter(|&at| at < size[axis]);
                Some(along(1)? * size[0] + along(0)?)
            }
            (Extent::Vertices(count), Invocation::Vertex(index)) => (index < count).then_some(index),
            _ => None,
        }
    }

    /// Pixels are numbered across the whole picture, and compute invocations a workgroup after another.
    pub fn invocation(self, number: u64) -> Invocation {
        match self {
            Extent::Pixels { picture: [width, _], .. } => {
                Invocation::Pixel([number % u64::from(width), number / u64::from(width)].map(|it| it as u32))
            }
            Extent::Vertices(_) => Invocation::Vertex(number as u32),
            Extent::Workgroups { grid, size } => {
                let group = unflatten(number / volume(&size), grid);
                let local = unflatten(number % volume(&size), size);
                Invocation::Global(from_fn(|axis| group[axis].wrapping_mul(size[axis]).wrapping_add(local[axis])))
            }
        }
    }

    /// The inverse of [`Self::invocation`].
    pub fn number_of(self, invocation: Invocation) -> Result<u64> {
        match (self, invocation) {
            (Extent::Pixels { picture: [width, height], .. }, Invocation::Pixel([x, y])) if x < width && y < height => {
                Ok(flatten([x, y, 0], [width, height, 1]))
            }
            (Extent::Vertices(count), Invocation::Vertex(index)) if index < count => Ok(index.into()),
            (Extent::Workgroups { grid, size }, Invocation::Global(id))
                if (0..3).all(|axis| id[axis] / size[axis] < grid[axis]) =>
            {
                let group = from_fn(|axis| id[axis] / size[axis]);
                let local = from_fn(|axis| id[axis] % size[axis]);
                Ok(flatten(group, grid) * volume(&size) + flatten(local, size))
            }
            (Extent::Pixels { picture: [width, height], .. }, _) => {
                bail!("there is no {invocation}: the job has {width}x{height} pixels")
            }
            (Extent::Vertices(count), _) => bail!("there is no {invocation}: the job has {count} vertices"),
            (Extent::Workgroups { grid, size }, _) => {
                bail!("there is no {invocation}: the job has {grid:?} workgroups of {size:?}")
            }
        }
    }
}

fn volume(sides: &[u32]) -> u64 {
    sides.iter().fold(1, |count, &side| count.saturating_mul(side.into()))
}

fn unflatten(number: u64, [across, down, _]: [u32; 3]) -> [u32; 3] {
    let (across, down) = (u64::from(across), u64::from(down));
    [number % across, number / across % down, number / across / down].map(|it| it as u32)
}

fn flatten(position: [u32; 3], sides: [u32; 3]) -> u64 {
    (0..3).rev().fold(0, |number, axis| number * u64::from(sides[axis]) + u64::from(position[axis]))
}
