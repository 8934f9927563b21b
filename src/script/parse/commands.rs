//! The statements that do something when the script runs, and `REPEAT`.

use super::{Parser, check_count, declared};
use crate::error::{Error, Result, ensure};
use crate::execute::pipeline::Topology;
use crate::limits;
use crate::script::model::{Action, Area, Block, ClearValue, Command, DrawArray, Name, PipelineKind, Work};
use crate::script::tokens::{job_value, shortened, unknown};

pub(super) const KEYWORDS: [&str; 7] =
    ["CLEAR", "CLEAR_COLOR", "CLEAR_DEPTH", "CLEAR_STENCIL", "COPY", "EXPECT", "RUN"];

impl Parser<'_> {
    pub(super) fn single_command(&mut self, keyword: &str) -> Result<()> {
        let commands = vec![self.command(keyword, 1)?];
        self.model.blocks.push(Block { times: 1, commands });
        Ok(())
    }

    pub(super) fn repeat(&mut self) -> Result<()> {
        let (line, times) = (self.tokens.line, self.tokens.positive()?);
        check_count(times as usize, limits::REPEATS as usize, "rounds of a `REPEAT`")?;
        let mut commands = Vec::new();
        while let Some(keyword) = self.tokens.next_in_block(line)? {
            commands.push(self.command(keyword, times)?);
            self.tokens.end_statement()?;
        }
        self.model.blocks.push(Block { times, commands });
        Ok(())
    }

    fn command(&mut self, keyword: &str, times: u32) -> Result<Command> {
        let line = self.tokens.line;
        self.steps += times as usize;
        check_count(self.steps, limits::SCRIPT_STEPS, "commands, with each round of a `REPEAT` counted")?;
        let action = match keyword {
            "RUN" => self.run()?,
            "CLEAR" => Action::Clear { pipeline: self.graphics_pipeline()? },
            "CLEAR_COLOR" | "CLEAR_DEPTH" | "CLEAR_STENCIL" => {
                Action::SetClear { pipeline: self.graphics_pipeline()?, value: self.clear_value(keyword)? }
            }
            "COPY" => self.copy()?,
            "EXPECT" => Action::Expect { buffer: self.buffer_name()?, expectation: self.expectation()? },
            _ => {
                let error = Error::invalid(format!("`{}` cannot be inside a `REPEAT`", shortened(keyword)));
                return Err(error.suggesting(keyword, KEYWORDS));
            }
        };
        Ok(Command { line, action })
    }

    fn graphics_pipeline(&mut self) -> Result<Name> {
        let name = declared(&mut self.tokens, &self.model.pipelines, "pipeline")?;
        ensure!(self.model.pipelines[&name].kind == PipelineKind::Graphics, "`{name}` is not a graphics pipeline");
        Ok(name)
    }

    fn clear_value(&mut self, keyword: &str) -> Result<ClearValue> {
        let tokens = &mut self.tokens;
        Ok(match keyword {
            "CLEAR_COLOR" => ClearValue::Colour([tokens.byte()?, tokens.byte()?, tokens.byte()?, tokens.byte()?]),
            "CLEAR_STENCIL" => ClearValue::Stencil(tokens.byte()?),
            _ => {
                let depth = tokens.float()?;
                ensure!((0.0..=1.0).contains(&depth), "a depth is from 0 to 1, not {depth}");
                ClearValue::Depth(depth)
            }
        })
    }

    fn copy(&mut self) -> Result<Action> {
        let from = self.buffer_name()?;
        self.tokens.expect("TO")?;
        let to = self.buffer_name()?;
        ensure!(from != to, "`{from}` cannot be copied to itself");
        Ok(Action::Copy { from, to })
    }

    fn run(&mut self) -> Result<Action> {
        // It asks a GPU for the time, and changes no result.
        self.tokens.accept("TIMED_EXECUTION");
        let name = declared(&mut self.tokens, &self.model.pipelines, "pipeline")?;
        let tokens = &mut self.tokens;
        let work = match self.model.pipelines[&name].kind {
            PipelineKind::Compute => Work::Dispatch([tokens.unsigned()?, tokens.unsigned()?, tokens.unsigned()?]),
            PipelineKind::Graphics => self.draw(&name)?,
        };
        Ok(Action::Run { pipeline: name, work })
    }

    fn draw(&mut self, name: &Name) -> Result<Work> {
        let vertex_buffers = self.model.pipelines[name].vertex_data.len();
        match self.tokens.word("a kind of draw")? {
            "DRAW_RECT" => {
                ensure!(vertex_buffers <= 1, "`DRAW_RECT` gives only location 0, but `{name}` has more `VERTEX_DATA`");
                self.area().map(Work::Rectangle)
            }
            "DRAW_GRID" => {
                ensure!(vertex_buffers == 0, "`DRAW_GRID` makes its own vertices, but `{name}` has `VERTEX_DATA`");
                let area = self.area()?;
                self.tokens.expect("CELLS")?;
                let [columns, rows] = [self.tokens.positive()?, self.tokens.positive()?];
                check_count((columns as usize).saturating_mul(rows as usize), limits::GRID_CELLS, "cells in a grid")?;
                Ok(Work::Grid(area, [columns, rows]))
            }
            "DRAW_ARRAY" => self.draw_array().map(Work::Array),
            word => Err(unknown("kind of draw", word, ["DRAW_RECT", "DRAW_GRID", "DRAW_ARRAY"])),
        }
    }

    fn area(&mut self) -> Result<Area> {
        self.tokens.expect("POS")?;
        let origin = [self.tokens.float()?, self.tokens.float()?];
        self.tokens.expect("SIZE")?;
        Ok(Area { origin, size: [self.tokens.float()?, self.tokens.float()?] })
    }

    fn draw_array(&mut self) -> Result<DrawArray> {
        self.tokens.expect("AS")?;
        let topology = topology(self.tokens.word("a topology")?)?;
        let mut draw =
            DrawArray { topology, is_indexed: false, first_vertex: 0, count: 0, first_instance: 0, instances: 1 };
        while let Some(option) = self.tokens.next() {
            match option {
                "INDEXED" => draw.is_indexed = true,
                "START_IDX" => draw.first_vertex = self.tokens.unsigned()?,
                "COUNT" => draw.count = self.tokens.positive()?,
                "START_INSTANCE" => draw.first_instance = self.tokens.unsigned()?,
                "INSTANCE_COUNT" => draw.instances = self.tokens.positive()?,
                _ => {
                    let known = ["INDEXED", "START_IDX", "COUNT", "START_INSTANCE", "INSTANCE_COUNT"];
                    return Err(unknown("option", option, known));
                }
            }
        }
        ensure!(i32::try_from(draw.first_vertex).is_ok(), "`START_IDX` is at most {}", i32::MAX);
        Ok(draw)
    }
}

fn topology(word: &str) -> Result<Topology> {
    let name = word.to_lowercase();
    job_value(&name).map_err(|unknown| match name == "patch_list" || name.ends_with("_with_adjacency") {
        true => Error::unsupported(format!("the topology {} is not supported", shortened(word))),
        false => unknown,
    })
}
