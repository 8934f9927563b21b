//! The built-in inputs that a job can set: those that a draw or a device would decide.

use crate::error::{Error, Result, bail, ensure};
use crate::job::data::path;
use crate::listing::{BuiltIn, Listing, Port, PortKey, Scalar, without_subscript};

const PREFIX: &str = "builtin:";

/// What a key such as `builtin:FrontFacing` or `gl_FragCoord.z` names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct BuiltInPart {
    pub built_in: BuiltIn,
    /// None for all of it.
    pub component: Option<u32>,
}

/// How a shader holds a built-in.
#[derive(Clone, Copy)]
pub(crate) struct Holding {
    pub scalar: Scalar,
    pub components: u32,
}

/// Why a job cannot set it, if so.
fn refusal(built_in: BuiltIn) -> Option<&'static str> {
    use BuiltIn::*;
    match built_in {
        FragCoord | FrontFacing | PointCoord | SamplePosition | SampleId | SampleMask | PrimitiveId | Layer => None,
        ViewportIndex | ViewIndex | DeviceIndex | ClipDistance | CullDistance => None,
        VertexIndex | InstanceIndex | BaseVertex | BaseInstance | DrawIndex | VertexId | InstanceId => None,
        ShadingRateKHR | FragSizeEXT | FragInvocationCountEXT => None,
        NumWorkgroups | WorkgroupId | LocalInvocationId | GlobalInvocationId | LocalInvocationIndex => {
            Some("it follows from the job's `workgroups` and the shader's workgroup size")
        }
        NumSubgroups
        | SubgroupId
        | SubgroupSize
        | SubgroupLocalInvocationId
        | SubgroupEqMask
        | SubgroupGeMask
        | SubgroupGtMask
        | SubgroupLeMask
        | SubgroupLtMask => Some("the run decides how invocations form subgroups"),
        HelperInvocation => Some("the run decides which invocations are helpers"),
        Position | PointSize | FragDepth | FragStencilRefEXT | PrimitiveShadingRateKHR => Some("it is an output"),
    }
}

impl Listing {
    /// None if the key is not about a built-in.
    pub(crate) fn built_in_named(&self, key: &str) -> Result<Option<BuiltInPart>> {
        let Some((built_in, rest)) = self.split_built_in(key)? else { return Ok(None) };
        if let Some(reason) = refusal(built_in) {
            bail!("a job cannot set the built-in {built_in:?}: {reason}");
        }
        if rest.is_empty() {
            return Ok(Some(BuiltInPart { built_in, component: None }));
        }
        // An array that this shader lacks may have any length in another.
        let declared = self.holding(built_in).map(|it| it.components);
        let components = declared.or(Some(built_in.slots()).filter(|&slots| slots > 0)).unwrap_or(u32::MAX);
        let Some((component, "")) = path::split_component(rest, components) else {
            bail!("the built-in {built_in:?} has no component `{rest}`")
        };
        ensure!(built_in != BuiltIn::FragCoord || component >= 2, "FragCoord's x and y are always the pixel's");
        Ok(Some(BuiltInPart { built_in, component: Some(component) }))
    }

    /// The built-in that a key starts with, and the rest of the key.
    fn split_built_in<'k>(&self, key: &'k str) -> Result<Option<(BuiltIn, &'k str)>> {
        if let Some(path) = key.strip_prefix(PREFIX) {
            let (name, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
            let unknown = || {
                let settable = BuiltIn::ALL.iter().filter(|it| refusal(**it).is_none());
                Error::invalid(format!("there is no built-in `{name}`"))
                    .suggesting(name.trim_start_matches("gl_"), settable.map(|it| format!("{it:?}")))
            };
            return Ok(Some((BuiltIn::from_name(name).ok_or_else(unknown)?, rest)));
        }
        Ok(self.built_in_inputs().find_map(|(built_in, port)| {
            let name = self.name_of(port);
            let without_block = name.split_once('.').map(|(_, member)| member);
            let rest = key.strip_prefix(&name).or_else(|| key.strip_prefix(without_block?))?;
            (rest.is_empty() || rest.starts_with(['.', '['])).then_some((built_in, rest))
        }))
    }

    fn built_in_inputs(&self) -> impl Iterator<Item = (BuiltIn, &Port)> {
        self.inputs.iter().filter_map(|port| match port.key {
            PortKey::BuiltIn(built_in) => Some((built_in, port)),
            PortKey::Location { .. } => None,
        })
    }

    fn name_of(&self, port: &Port) -> String {
        // An array of one element goes by the name of that element.
        without_subscript(self.slots_text(port.slots).trim_end_matches("[0]")).to_owned()
    }

    /// The shader's own names for the built-ins that a job can set.
    pub(super) fn built_in_names(&self) -> impl Iterator<Item = String> {
        let settable = self.built_in_inputs().filter(|(built_in, _)| refusal(*built_in).is_none());
        settable.map(|(_, port)| self.name_of(port))
    }

    /// None if the built-in has no effect on the shader.
    pub(crate) fn holding(&self, built_in: BuiltIn) -> Option<Holding> {
        let input = |wanted| self.built_in_inputs().find(|(it, _)| *it == wanted).map(|(_, port)| port);
        if let Some(port) = input(built_in) {
            let scalar = Some(self.scalar_of(port.slots)).filter(|scalar| scalar.slots() == 1);
            return Some(Holding { scalar: scalar.unwrap_or(Scalar::Uint(32)), components: port.slots.len });
        }
        let masks_samples = self.outputs.iter().any(|port| port.key == PortKey::BuiltIn(BuiltIn::SampleMask));
        let decides_another = match built_in {
            BuiltIn::BaseVertex => input(BuiltIn::VertexIndex).or(input(BuiltIn::VertexId)).is_some(),
            BuiltIn::BaseInstance => input(BuiltIn::InstanceIndex).or(input(BuiltIn::InstanceId)).is_some(),
            BuiltIn::SampleId => masks_samples || input(BuiltIn::SampleMask).is_some(),
            BuiltIn::SampleMask => masks_samples,
            _ => false,
        };
        decides_another.then_some(Holding { scalar: Scalar::Int(32), components: 1 })
    }
}
