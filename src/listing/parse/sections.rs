//! Reads the sections that come before the ops.

use super::cursor::{Cursor, Misread, Parsed, shown};
use super::operand::{self, Decimal};
use super::path::{Piece, read_name};
use super::types::{self, Home};
use crate::error::{Error, ErrorKind};
use crate::limits;
use crate::listing::*;

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Shader,
    Constants,
    Inputs,
    Outputs,
    Resources,
    Variables,
    Immutables,
}

const SECTIONS: [(Section, &str); 7] = [
    (Section::Shader, "shader"),
    (Section::Constants, "specialization constants"),
    (Section::Inputs, "inputs"),
    (Section::Outputs, "outputs"),
    (Section::Resources, "resources"),
    (Section::Variables, "variables"),
    (Section::Immutables, "immutable slots"),
];
const SHADER_KEYS: [&str; 9] =
    ["format", "stage", "entry", "workgroup", "subgroup", "derivatives", "origin", "pixel_center", "tests"];
const PORT_KEYS: [&str; 2] = ["location", "builtin"];
const RESOURCE_KINDS: [&str; 12] = {
    let [a, b, c, d, e, f, g] = BufferKind::NAMES;
    [a.1, b.1, c.1, d.1, e.1, f.1, g.1, "image", "sampled_image", "storage_image", "readonly_image", "sampler"]
};

/// A line of `[inputs]` or `[outputs]`. Its slots are read once the variables are known.
pub(super) struct WrittenPort<'a> {
    pub at: usize,
    pub key: PortKey,
    pub interpolation: Interpolation,
    pub slots: Cursor<'a>,
}

/// All that stands before the first op, and where.
pub(super) struct Header<'a> {
    pub listing: Listing,
    pub inputs: Vec<WrittenPort<'a>>,
    pub outputs: Vec<WrittenPort<'a>>,
    /// Skia once gave its immutable slots names.
    pub named_immutables: Vec<(Piece<'a>, u32)>,
    pub stage_at: usize,
    pub constants_at: Vec<usize>,
    pub resources_at: Vec<usize>,
    pub variables_at: Vec<usize>,
    /// The open one is last.
    sections: Vec<Section>,
    shader_keys: Vec<&'a str>,
    workgroup: [u32; 3],
    /// The members so far, if the last resource is a block.
    block: Option<Vec<(usize, Member)>>,
}

impl<'a> Header<'a> {
    pub fn new() -> Self {
        let listing = Listing {
            probes: None,
            declarations: Default::default(),
            for_debugging: None,
            path: None,
            dialect: Dialect::Skia,
            stage: Stage::Fragment,
            modes: Modes::default(),
            entry: "main".into(),
            constants: Vec::new(),
            inputs: Vec::new(),
            outputs: Vec::new(),
            resources: Vec::new(),
            variables: Vec::new(),
            immutables: Default::default(),
            instructions: Vec::new(),
        };
        Self {
            listing,
            inputs: Vec::new(),
            outputs: Vec::new(),
            named_immutables: Vec::new(),
            stage_at: 0,
            constants_at: Vec::new(),
            resources_at: Vec::new(),
            variables_at: Vec::new(),
            sections: Vec::new(),
            shader_keys: Vec::new(),
            workgroup: [1; 3],
            block: None,
        }
    }

    /// The words that the lines of the open section start with.
    pub fn keywords(&self) -> &'static [&'static str] {
        match self.sections.last() {
            Some(Section::Shader) => &SHADER_KEYS,
            Some(Section::Inputs | Section::Outputs) => &PORT_KEYS,
            Some(Section::Resources) => &RESOURCE_KINDS,
            _ => &[],
        }
    }

    /// Reads the count, a title or a line of a section. Gives false if something else comes next.
    pub fn read_item(&mut self, cursor: &mut Cursor<'a>) -> Parsed<bool> {
        if skip_count(cursor)? {
            return Ok(true);
        }
        if is_title(*cursor) {
            return self.title(cursor).map(|()| true);
        }
        let is_keyword = self.keywords().contains(&cursor.peek_word());
        let mut after_name = *cursor;
        let is_declaration = read_name(&mut after_name, Dialect::Declared).is_ok() && after_name.sees(":");
        match self.sections.last() {
            Some(Section::Shader) if is_keyword => self.shader_line(cursor)?,
            Some(Section::Constants) if cursor.sees_digit() => self.constant(cursor)?,
            Some(Section::Inputs) if is_keyword => self.inputs.push(port(cursor)?),
            Some(Section::Outputs) if is_keyword => self.outputs.push(port(cursor)?),
            Some(Section::Resources) if is_declaration => {
                let at = cursor.at();
                let block = self.block.as_mut().ok_or_else(|| Misread::invalid(at, "this member is in no block"))?;
                block.push((at, types::member(cursor, Home::Buffer, 1)?));
            }
            Some(Section::Resources) if is_keyword => self.resource(cursor)?,
            Some(Section::Variables) if is_declaration => self.variable(cursor)?,
            Some(Section::Immutables) => return self.immutable(cursor),
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub fn finish(&mut self) -> Parsed<()> {
        self.close_block()?;
        let has = |key| self.shader_keys.contains(&key);
        let wrong = match &mut self.listing.stage {
            _ if self.listing.dialect == Dialect::Skia => return Ok(()),
            _ if !has("stage") => "`[shader]` needs a line such as `stage = fragment`",
            Stage::Compute { workgroup } if has("workgroup") => {
                *workgroup = self.workgroup;
                return Ok(());
            }
            Stage::Compute { .. } => "a compute shader needs a line such as `workgroup = 8, 8, 1`",
            _ if has("workgroup") => "only a compute shader has a workgroup",
            _ => return Ok(()),
        };
        Err(Misread::invalid(self.stage_at, wrong))
    }

    fn title(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        let at = cursor.at();
        cursor.expect("[")?;
        let title = cursor.take_while(|c| c != ']').split_whitespace().collect::<Vec<_>>().join(" ");
        cursor.expect("]")?;
        let Some(&(section, _)) = SECTIONS.iter().find(|(_, known)| *known == title) else {
            let misread = Misread::invalid(at, format!("there is no section {}", shown(&title)));
            return Err(misread.suggesting(&title, SECTIONS.map(|(_, title)| title)));
        };
        let wrong = match section {
            _ if self.sections.contains(&section) => Some("comes twice"),
            Section::Shader => (!self.sections.is_empty()).then_some("must be the first section"),
            Section::Immutables => None,
            _ => (self.listing.dialect == Dialect::Skia).then_some("needs a `[shader]` section before it"),
        };
        if let Some(wrong) = wrong {
            return Err(Misread::invalid(at, format!("`[{title}]` {wrong}")));
        }
        if section == Section::Shader {
            (self.listing.dialect, self.stage_at) = (Dialect::Declared, at);
        }
        self.sections.push(section);
        Ok(())
    }

    fn shader_line(&mut self, cursor: &mut Cursor<'a>) -> Parsed<()> {
        let (at, key) = (cursor.at(), cursor.word());
        if self.shader_keys.contains(&key) {
            return Err(Misread::invalid(at, format!("`{key}` is given twice")));
        }
        self.shader_keys.push(key);
        cursor.expect("=")?;
        match key {
            "format" => check_format(cursor.at(), cursor.number()?)?,
            "stage" => {
                let stages = [Stage::Fragment, Stage::Vertex, Stage::Compute { workgroup: [1; 3] }];
                self.listing.stage = cursor.named("a stage", &stages.map(|stage| (stage, stage.name())))?;
            }
            "entry" => self.listing.entry = cursor.quoted()?,
            "subgroup" => {
                self.listing.modes.subgroup_size = if cursor.eat("any") { None } else { Some(cursor.number()?) }
            }
            "derivatives" => self.listing.modes.quads = Some(cursor.named("`linear` or `quads`", &Modes::QUADS)?),
            "origin" => self.listing.modes.counts_from_bottom = cursor.named("a corner", &Modes::ORIGINS)?,
            "tests" => self.listing.modes.tests_early = cursor.named("`early` or `late`", &Modes::TESTS)?,
            "pixel_center" => {
                self.listing.modes.has_whole_centres = cursor.named("`half` or `integer`", &Modes::CENTRES)?
            }
            _ => {
                self.stage_at = at;
                for (size, separator) in self.workgroup.iter_mut().zip(["", ",", ","]) {
                    cursor.expect(separator)?;
                    *size = cursor.number()?;
                }
            }
        }
        Ok(())
    }

    /// `3 = steps: int 0x10 (16)`
    fn constant(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        self.constants_at.push(cursor.at());
        let id = cursor.number()?;
        cursor.expect("=")?;
        let name = cursor.word().to_owned();
        cursor.expect(":")?;
        let scalar = cursor.named("a scalar type", &Scalar::NAMES)?;
        if !cursor.rest().starts_with("0x") {
            return Err(cursor.expected("the constant's bits in hex"));
        }
        self.listing.constants.push(SpecConstant { id, name, scalar, bits: cursor.wide_number()? });
        cursor.skip_between('(', ')')
    }

    /// `uniform 0:1 params[2]`, `sampled_image 0:2 albedo: 2d float`
    fn resource(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        self.close_block()?;
        self.resources_at.push(cursor.at());
        let kind_name = cursor.word();
        let mut binding = None;
        if cursor.sees_digit() {
            let set = cursor.number()?;
            cursor.expect(":")?;
            binding = Some(Binding { set, binding: cursor.number()? });
        }
        let (name, mut count) = (cursor.word().to_owned(), Count::Single);
        if cursor.eat("[") {
            count = if cursor.sees("]") { Count::Unbounded } else { Count::Array(cursor.number()?) };
            cursor.expect("]")?;
        }
        let kind = match BufferKind::NAMES.iter().find(|(_, name)| *name == kind_name) {
            Some(&(kind, _)) if cursor.eat(":") => ResourceKind::Buffer(kind, types::shape(cursor, Home::Buffer, 0)?),
            Some(&(kind, _)) => {
                self.block = Some(Vec::new());
                ResourceKind::Buffer(kind, types::structure(Vec::new(), cursor.at())?)
            }
            None if kind_name == "sampler" => ResourceKind::Sampler,
            None => {
                cursor.expect(":")?;
                let (combined, writable) = (kind_name == "sampled_image", kind_name == "storage_image");
                let ty = types::image(cursor, writable || kind_name == "readonly_image")?;
                ResourceKind::Image { ty, combined, writable }
            }
        };
        let mut initial = Vec::new();
        while cursor.eat(if initial.is_empty() { "=" } else { "," }) {
            initial.push(operand::immediate(cursor, Decimal::Unknown)?);
        }
        self.listing.resources.push(Resource { binding, count, initial, ..Resource::unbound(name, kind) });
        Ok(())
    }

    fn close_block(&mut self) -> Parsed<()> {
        if let (Some(members), Some(&at)) = (self.block.take(), self.resources_at.last())
            && let Some(Resource { kind: ResourceKind::Buffer(_, shape), .. }) = self.listing.resources.last_mut()
        {
            *shape = types::structure(members, at)?;
        }
        Ok(())
    }

    fn variable(&mut self, cursor: &mut Cursor) -> Parsed<()> {
        self.variables_at.push(cursor.at());
        let name = read_name(cursor, Dialect::Declared)?.to_owned();
        cursor.expect(":")?;
        let shape = types::shape(cursor, Home::Slots, 0)?;
        let start = self.listing.variables.last().map_or(0, |before| before.reach);
        self.listing.variables.push(Variable { name, start, reach: start.saturating_add(shape.slots()), shape });
        Ok(())
    }

    fn immutable(&mut self, cursor: &mut Cursor<'a>) -> Parsed<bool> {
        let mut ahead = *cursor;
        let piece = match Piece::read(&mut ahead, self.listing.dialect) {
            Ok(piece) if ahead.eat("=") => piece,
            Err(misread) if misread.error.kind() == ErrorKind::Limit => return Err(misread),
            _ => return Ok(false),
        };
        let bits = operand::immediate(&mut ahead, Decimal::Unknown)?;
        match piece.numbered_as('i') {
            Some(span) if span.len == 1 => {
                if self.listing.immutables.insert(span.start, bits).is_some() {
                    return Err(Misread::invalid(piece.at, format!("`i{}` is given twice", span.start)));
                }
            }
            None if self.named_immutables.len() == limits::LISTING_SLOTS as usize => {
                let message = format!("this is past the limit of {} immutable slots", limits::LISTING_SLOTS);
                return Err(Misread::new(piece.at, Error::limit(message)));
            }
            None if self.listing.dialect == Dialect::Skia => self.named_immutables.push((piece, bits)),
            _ => return Err(cursor.expected("one immutable slot, such as `i0`")),
        }
        *cursor = ahead;
        Ok(true)
    }
}

/// A name can also start with a bracket, as `[main].result` does.
pub(super) fn is_title(mut cursor: Cursor) -> bool {
    cursor.eat("[") && {
        cursor.take_while(|c| c != ']');
        !cursor.sees("].")
    }
}

/// `12 instructions, 2 invocations`
fn skip_count(cursor: &mut Cursor) -> Parsed<bool> {
    let mut ahead = *cursor;
    if !ahead.sees_digit() || ahead.number().is_err() || !(ahead.eat("instructions") || ahead.eat("instruction")) {
        return Ok(false);
    }
    if ahead.number_after(",")?.is_some() && !ahead.eat("invocation") {
        ahead.expect("invocations")?;
    }
    *cursor = ahead;
    Ok(true)
}

fn check_format(at: usize, format: u32) -> Parsed<()> {
    match format {
        0 => Err(Misread::invalid(at, "formats are counted from 1")),
        1..=FORMAT_VERSION => Ok(()),
        _ => {
            let message =
                format!("the listing has format {format}, and this spv2rp reads up to format {FORMAT_VERSION}");
            Err(Misread::new(at, Error::unsupported(message)).with_help("update spv2rp, or translate the shader again"))
        }
    }
}

/// `location 0 index 1 component 2 = color`, `location 1 flat = tint`, `builtin FragCoord = coord`
fn port<'a>(cursor: &mut Cursor<'a>) -> Parsed<WrittenPort<'a>> {
    let at = cursor.at();
    let key = if let Some(location) = cursor.number_after("location")? {
        let index = cursor.number_after("index")?.unwrap_or(0);
        PortKey::Location { location, index, component: cursor.number_after("component")?.unwrap_or(0) }
    } else {
        cursor.expect("builtin")?;
        let (start, name) = (*cursor, cursor.word());
        let known = BuiltIn::ALL.iter().map(|built_in| format!("{built_in:?}"));
        PortKey::BuiltIn(BuiltIn::from_name(name).ok_or_else(|| start.expected("a built-in").suggesting(name, known))?)
    };
    let weighing = Interpolation::WEIGHINGS.iter().find(|(_, name)| cursor.eat(name)).map(|it| it.0);
    let point = Interpolation::POINTS.iter().find(|(_, name)| cursor.eat(name)).map(|it| it.0);
    let interpolation = Interpolation { weighing: weighing.unwrap_or_default(), point: point.unwrap_or_default() };
    cursor.expect("=")?;
    let slots = *cursor;
    Piece::read(cursor, Dialect::Declared)?;
    while cursor.eat(",") {
        Piece::read(cursor, Dialect::Declared)?;
    }
    Ok(WrittenPort { at, key, interpolation, slots })
}
