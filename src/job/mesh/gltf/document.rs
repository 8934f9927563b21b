//! The parts of a glTF file's JSON that bear on its triangles. A fault in any other, such as a material, does no harm.

use gltf::json::{Accessor, Buffer, Index, Mesh, Node, buffer::View};
use serde::Deserialize;

use crate::error::{Error, Result, bail};
use crate::limits;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Document {
    extensions_used: Vec<String>,
    extensions_required: Vec<String>,
    pub scene: Option<Index<Scene>>,
    pub scenes: Vec<Scene>,
    pub nodes: Vec<Node>,
    pub meshes: Vec<Mesh>,
    pub accessors: Vec<Accessor>,
    pub buffer_views: Vec<View>,
    pub buffers: Vec<Buffer>,
    pub images: Vec<Image>,
}

#[derive(Deserialize)]
struct Asset {
    version: String,
}

/// The crate's scene must have nodes, which the specification doesn't ask.
#[derive(Deserialize)]
pub(super) struct Scene {
    #[serde(default)]
    pub nodes: Vec<Index<Node>>,
}

#[derive(Deserialize)]
pub(super) struct Image {
    pub uri: Option<String>,
}

impl Document {
    pub(super) fn parse(json: &[u8]) -> Result<Self> {
        // Two bytes of JSON may become a node of hundreds. The size alone cannot tell, since data URIs are large.
        if json.iter().filter(|byte| matches!(byte, b'{' | b'[' | b',')).count() > limits::GLTF_VALUES {
            return Err(Error::limit(format!("the JSON has more than the limit of {} values", limits::GLTF_VALUES)));
        }
        // The version comes first, since glTF 1.0 has another shape and would only seem damaged.
        #[derive(Deserialize)]
        struct Head {
            asset: Option<Asset>,
        }
        match from_json::<Head>(json)?.asset {
            Some(Asset { version }) if version.split('.').next() == Some("2") => {}
            Some(Asset { version }) => {
                return Err(Error::unsupported(format!("glTF {version:.20} is not supported, only 2")));
            }
            None => bail!("the JSON is not glTF: it has no `asset`"),
        }
        let document: Self = from_json(json)?;
        document.check_extensions()?;
        Ok(document)
    }

    fn check_extensions(&self) -> Result<()> {
        let required = self.extensions_required.iter().filter(|name| !is_harmless(name));
        // This one is seldom marked as required, but without it all copies but one would be missing.
        let instancing = self.extensions_used.iter().filter(|name| *name == "EXT_mesh_gpu_instancing");
        match required.chain(instancing).next() {
            Some(name) => Err(Error::unsupported(format!("the glTF extension {name:.80} is not supported"))
                .with_help("export the mesh without it")),
            None => Ok(()),
        }
    }
}

/// Whether the triangles come out right with no more than we do. Names are a vendor, a topic and the rest.
fn is_harmless(extension: &str) -> bool {
    const TOPICS: &[&str] = &["materials", "texture", "techniques", "lights", "animation", "audio", "xmp"];
    extension == "KHR_mesh_quantization" || extension.split('_').nth(1).is_some_and(|topic| TOPICS.contains(&topic))
}

fn from_json<'j, T: Deserialize<'j>>(json: &'j [u8]) -> Result<T> {
    // Some writers pad a GLB file's JSON with zeros in place of spaces.
    let end = json.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    serde_json::from_slice(&json[..end]).map_err(|cause| {
        let message = cause.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(start, _)| start);
        let error = Error::invalid(format!("the glTF JSON is not valid: {message:.200}"));
        error.at_line(cause.line().max(1) as u32).at_column(cause.column().max(1) as u32)
    })
}

/// Follows an index into the list of this name.
pub(super) fn item<'d, T>(list: &'d [T], index: Index<T>, name: &str) -> Result<&'d T> {
    let missing = || Error::invalid(format!("there is no {name}[{index}]: the file has {}", list.len()));
    list.get(index.value()).ok_or_else(missing)
}
