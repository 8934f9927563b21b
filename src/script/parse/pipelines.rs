//! `PIPELINE` and `DERIVE_PIPELINE`, and the shaders in them.

use indexmap::IndexMap;

use super::{Parser, check_count, declared, new_name, no_opencl, no_rays};
use crate::error::{Error, Result, bail, ensure};
use crate::limits;
use crate::listing::{LARGEST_SUBGROUP, Number, Scalar};
use crate::script::model::{Attached, Framebuffer, Name, Pipeline, PipelineKind, State};
use crate::script::number;
use crate::script::tokens::unknown;
use crate::source::language::ShaderStage;

const KEYWORDS: &str = "ATTACH SHADER_OPTIMIZATION SUBGROUP BIND VERTEX_DATA INDEX_DATA FRAMEBUFFER_SIZE VIEWPORT \
                        POLYGON_MODE DEPTH STENCIL BLEND PATCH_CONTROL_POINTS END";
const DEFAULT_SIZE: [u32; 2] = [250; 2];
const SMALLEST_SUBGROUP: u32 = 4;

impl Parser<'_> {
    pub(super) fn pipeline(&mut self) -> Result<()> {
        if self.tokens.accept("raytracing") {
            return Err(no_rays());
        }
        let kinds = [("compute", PipelineKind::Compute), ("graphics", PipelineKind::Graphics)];
        let pipeline = Pipeline {
            line: self.tokens.line,
            kind: self.tokens.choice("type of pipeline", &kinds)?,
            stages: IndexMap::new(),
            subgroup_size: None,
            bindings: IndexMap::new(),
            push_constants: None,
            vertex_data: IndexMap::new(),
            index_data: None,
            framebuffer: Framebuffer {
                size: DEFAULT_SIZE,
                colours: IndexMap::new(),
                depth: None,
                resolves: Vec::new(),
            },
            state: State::default(),
        };
        let name = new_name(&mut self.tokens, &self.model.pipelines, "pipeline")?;
        self.pipeline_body(name, pipeline)
    }

    pub(super) fn derived_pipeline(&mut self) -> Result<()> {
        let line = self.tokens.line;
        let name = new_name(&mut self.tokens, &self.model.pipelines, "pipeline")?;
        self.tokens.expect("FROM")?;
        let parent = declared(&mut self.tokens, &self.model.pipelines, "pipeline")?;
        self.pipeline_body(name, Pipeline { line, ..self.model.pipelines[&parent].clone() })
    }

    fn pipeline_body(&mut self, name: Name, mut pipeline: Pipeline) -> Result<()> {
        self.tokens.end_statement()?;
        while let Some(keyword) = self.tokens.next_in_block(pipeline.line)? {
            self.pipeline_statement(keyword, &mut pipeline)?;
            self.tokens.end_statement()?;
        }
        let needed = if pipeline.kind == PipelineKind::Compute { ShaderStage::Compute } else { ShaderStage::Vertex };
        if !pipeline.stages.contains_key(&needed) {
            return Err(Error::invalid(format!("`{name}` needs a {needed} shader")).at_line(pipeline.line));
        }
        self.model.pipelines.insert(name, pipeline);
        Ok(())
    }

    fn pipeline_statement(&mut self, keyword: &str, pipeline: &mut Pipeline) -> Result<()> {
        match keyword {
            "ATTACH" => self.attach(pipeline)?,
            "SHADER_OPTIMIZATION" => self.optimizations(pipeline)?,
            "SUBGROUP" => self.subgroup(pipeline)?,
            "BIND" => self.bind(pipeline)?,
            "VERTEX_DATA" => self.vertex_data(pipeline)?,
            "INDEX_DATA" => pipeline.index_data = Some(self.index_data()?),
            "FRAMEBUFFER_SIZE" => pipeline.framebuffer.size = [self.tokens.positive()?, self.tokens.positive()?],
            "VIEWPORT" => self.viewport(&mut pipeline.state)?,
            "POLYGON_MODE" => pipeline.state.fixed.polygon_mode = self.tokens.job_value()?,
            "DEPTH" => self.depth(&mut pipeline.state)?,
            "STENCIL" => self.stencil(&mut pipeline.state)?,
            "BLEND" => self.blend(&mut pipeline.state)?,
            // It counts only for a draw of patches, which is refused.
            "PATCH_CONTROL_POINTS" => _ = self.tokens.unsigned()?,
            "COMPILE_OPTIONS" | "SET" => return Err(no_opencl()),
            _ => return Err(unknown("command in a pipeline", keyword, KEYWORDS.split(' '))),
        }
        Ok(())
    }

    /// A shader that replaces another keeps that one's entry point and constants, unless it gives its own.
    fn attach(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let line = self.tokens.line;
        let shader = declared(&mut self.tokens, &self.model.shaders, "shader")?;
        let own_stage = self.model.shaders[&shader].stage;
        let stage = if self.tokens.accept("TYPE") { self.stage()? } else { own_stage };
        let Some(stage) = stage else { bail!("`{shader}` is a `multi` shader, so it needs the `TYPE` of one stage") };
        ensure!(own_stage.is_none_or(|own| own == stage), "`{shader}` is not a {stage} shader");
        let fits = (stage == ShaderStage::Compute) == (pipeline.kind == PipelineKind::Compute);
        ensure!(fits, "this type of pipeline cannot have a {stage} shader");

        let first = Attached {
            line,
            shader: shader.clone(),
            entry: "main".into(),
            constants: IndexMap::new(),
            clamps_indices: false,
        };
        let attached = pipeline.stages.entry(stage).or_insert(first);
        (attached.line, attached.shader) = (line, shader);
        while let Some(option) = self.tokens.next() {
            match option {
                "ENTRY_POINT" => attached.entry = self.tokens.word("the name of an entry point")?.into(),
                "SPECIALIZE" => _ = attached.constants.insert(self.tokens.unsigned()?, self.constant()?),
                _ => return Err(unknown("option", option, ["TYPE", "ENTRY_POINT", "SPECIALIZE"])),
            }
            check_count(attached.constants.len(), limits::PIPELINE_PARTS, "constants of a shader")?;
        }
        Ok(())
    }

    fn constant(&mut self) -> Result<Number> {
        self.tokens.expect("AS")?;
        let types = [("int32", Scalar::Int(32)), ("uint32", Scalar::Uint(32)), ("float", Scalar::Float(32))];
        let scalar = self.tokens.choice("type of constant", &types)?;
        Ok(scalar.decode(scalar.encode(self.tokens.number()?)?))
    }

    fn attached_shader(&mut self, pipeline: &Pipeline) -> Result<Name> {
        let shader = declared(&mut self.tokens, &self.model.shaders, "shader")?;
        ensure!(pipeline.stages.values().any(|it| it.shader == shader), "`{shader}` is not attached to this pipeline");
        Ok(shader)
    }

    /// They are passes of `spirv-opt`, and all but a few keep what a shader does.
    fn optimizations(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let (line, shader) = (self.tokens.line, self.attached_shader(pipeline)?);
        while let Some(pass) = self.tokens.next_in_block(line)? {
            match pass.trim_start_matches('-').split('=').next().unwrap_or_default() {
                "graphics-robust-access" => {
                    pipeline
                        .stages
                        .values_mut()
                        .filter(|it| it.shader == shader)
                        .for_each(|it| it.clamps_indices = true);
                }
                name @ ("freeze-spec-const" | "set-spec-const-default-value" | "switch-descriptorset") => {
                    return Err(Error::unsupported(format!("the pass `--{name}` is not supported")));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn subgroup(&mut self, pipeline: &mut Pipeline) -> Result<()> {
        let line = self.tokens.line;
        self.attached_shader(pipeline)?;
        while let Some(option) = self.tokens.next_in_block(line)? {
            match option {
                // Subgroups are always filled in order, and their size never varies.
                "FULLY_POPULATED" | "VARYING_SIZE" => _ = self.tokens.switch()?,
                "REQUIRED_SIZE" => pipeline.subgroup_size = Some(self.subgroup_size()?),
                _ => {
                    return Err(unknown("option", option, ["FULLY_POPULATED", "VARYING_SIZE", "REQUIRED_SIZE", "END"]));
                }
            }
        }
        Ok(())
    }

    fn subgroup_size(&mut self) -> Result<u32> {
        let size = self.tokens.parsed("`MIN`, `MAX` or a power of two", |word| match word {
            "MIN" => Some(SMALLEST_SUBGROUP),
            "MAX" => Some(LARGEST_SUBGROUP),
            _ => number::parse_whole(word).filter(|size: &u32| size.is_power_of_two()),
        })?;
        if !(SMALLEST_SUBGROUP..=LARGEST_SUBGROUP).contains(&size) {
            let sizes = format!("{SMALLEST_SUBGROUP} to {LARGEST_SUBGROUP}");
            return Err(Error::unsupported(format!("subgroups of {size} are not supported, only those of {sizes}")));
        }
        Ok(size)
    }
}
