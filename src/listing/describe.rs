//! What a listing needs and gives, for people and programs.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::*;
use crate::error::printable;

/// A listing's interface and size. `Display` gives it as text, and `Serialize` as JSON.
#[derive(Clone, Debug, Serialize)]
pub struct Description {
    entry: String,
    stage: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    workgroup_size: Option<[u32; 3]>,
    inputs: Vec<Item>,
    outputs: Vec<Item>,
    spec_constants: Vec<Item>,
    resources: Vec<Item>,
    instructions: usize,
    ops: BTreeMap<String, usize>,
}

#[derive(Clone, Debug, Default, Serialize)]
struct Item {
    /// What a job calls it.
    #[serde(skip_serializing_if = "String::is_empty")]
    key: String,
    name: String,
    #[serde(rename = "type")]
    ty: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    offset: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Number>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    members: Vec<Item>,
}

impl SpecConstant {
    fn job_key(&self) -> String {
        if self.id < Self::FIRST_MADE_UP_ID { self.id.to_string() } else { self.name.clone() }
    }
}

impl PortKey {
    /// Its key in jobs and results.
    pub(crate) fn job_key(self) -> String {
        match self {
            PortKey::Location { location, index: 0, .. } => format!("location:{location}"),
            PortKey::Location { location, index, .. } => format!("location:{location}:{index}"),
            PortKey::BuiltIn(built_in) => format!("builtin:{built_in:?}"),
        }
    }
}

/// What a wrapper holds, and where.
fn unwrapped(shape: &DataShape, offset: u32) -> (&DataShape, u32) {
    shape.wrapped().map_or((shape, offset), |inner| unwrapped(inner.shape, offset + inner.byte_offset))
}

fn members(shape: &DataShape, first: u32) -> Vec<Item> {
    let (shape, first) = unwrapped(shape, first);
    let Form::Struct(all) = shape.form() else { return Vec::new() };
    let item = |Member { name, shape, offset }: &Member| {
        let inner = members(shape, first + offset);
        let ty = if inner.is_empty() { format!("{:#}", unwrapped(shape, 0).0) } else { "struct".into() };
        Item { name: name.clone(), ty, offset: Some(first + offset), members: inner, ..Item::default() }
    };
    all.iter().map(item).collect()
}

impl Listing {
    /// Its inputs, outputs, constants and resources, and how often it uses each op.
    pub fn describe(&self) -> Description {
        let port = |key: PortKey, scalar: Scalar, slots: Option<Slots>| {
            let name = slots.map_or_else(|| "src".into(), |slots| self.slots_text(slots));
            let ty = DataShape::vector(scalar, slots.map_or(4, |slots| slots.len / scalar.slots())).to_string();
            Item { key: key.job_key(), name, ty, ..Item::default() }
        };
        let constant = |it @ SpecConstant { name, scalar, bits, .. }: &SpecConstant| Item {
            key: it.job_key(),
            name: name.clone(),
            ty: scalar.name().into(),
            value: Some(scalar.decode(*bits)),
            ..Item::default()
        };
        let resource = |it: &Resource| {
            let count = match it.count {
                Count::Single => String::new(),
                Count::Array(count) => format!("[{count}]"),
                Count::Unbounded => "[]".into(),
            };
            let inner = it.shape().map(|shape| members(shape, 0)).unwrap_or_default();
            let whole = it.shape().filter(|_| inner.is_empty()).map(|shape| unwrapped(shape, 0).0.to_string());
            let detail = it.image().map(image_type_text).or(whole);
            Item {
                key: it.binding.map(|binding| binding.to_string()).unwrap_or_default(),
                name: it.name.clone(),
                ty: format!("{}{count} {}", it.kind_name(), detail.unwrap_or_default()).trim_end().into(),
                bytes: it.shape().map(DataShape::fixed_bytes),
                members: inner,
                ..Item::default()
            }
        };
        let mut ops = BTreeMap::new();
        for instruction in self.instructions.iter().filter(|it| it.op() != Op::Label) {
            *ops.entry(instruction.row.spell(instruction.ty, instruction.width)).or_default() += 1;
        }
        Description {
            entry: self.entry.clone(),
            stage: self.stage.name(),
            workgroup_size: if let Stage::Compute { workgroup } = self.stage { Some(workgroup) } else { None },
            inputs: self.inputs.iter().map(|it| port(it.key, self.scalar_of(it.slots), Some(it.slots))).collect(),
            outputs: self.results().map(|(key, scalar, slots)| port(key, scalar, slots)).collect(),
            spec_constants: self.constants.iter().map(constant).collect(),
            resources: self.resources.iter().map(resource).collect(),
            instructions: self.instruction_count(),
            ops,
        }
    }

    /// The text of a job that runs as it is, with a zero for everything that can be set. `shader` is its file's path.
    pub fn starter_job(&self, shader: &str, entry: Option<&str>) -> String {
        let (mut inputs, mut uniforms, mut bindings) = (Map::new(), Map::new(), Map::new());
        for port in &self.inputs {
            if let PortKey::Location { component, .. } = port.key {
                inputs.insert(
                    port.key.job_key(),
                    vec![0; ((component + port.slots.len) / self.scalar_of(port.slots).slots()) as usize].into(),
                );
            }
        }
        for resource in
            self.resources.iter().filter(|it| it.count == Count::Single && it.is_set_by_jobs() && it.initial.is_empty())
        {
            match (&resource.kind, resource.binding) {
                (ResourceKind::Buffer(_, shape), _) => match zeros(shape) {
                    Value::Object(members) if resource.name.is_empty() => uniforms.extend(members),
                    whole => _ = uniforms.insert(resource.name.clone(), whole),
                },
                (_, Some(binding)) if resource.has_sampler() => {
                    _ = bindings.insert(binding.to_string(), json!({"sampler": {"filter": "linear"}}))
                }
                (_, binding) => bindings.extend(binding.map(|binding| (binding.to_string(), json!({})))),
            }
        }
        let (extent, size) = match self.stage {
            Stage::Fragment => ("size", json!([256, 256])),
            Stage::Vertex => ("vertices", json!(3)),
            Stage::Compute { .. } => ("workgroups", json!([1, 1, 1])),
        };
        let constants: Map<_, _> =
            self.constants.iter().map(|it| (it.job_key(), json!(it.scalar.decode(it.bits)))).collect();
        let sections =
            [("spec_constants", constants), ("inputs", inputs), ("uniforms", uniforms), ("bindings", bindings)];
        let sections = sections.into_iter().filter(|(_, entries)| !entries.is_empty()).map(|(key, entries)| {
            let lines: Vec<String> =
                entries.iter().map(|(key, value)| format!("    {}: {value}", json!(key))).collect();
            format!(",\n  \"{key}\": {{\n{}\n  }}", lines.join(",\n"))
        });
        let entry = entry.map(|entry| format!("\n  \"entry\": {},", json!(entry))).unwrap_or_default();
        format!(
            "{{\n  \"shader\": {},{entry}\n  \"{extent}\": {size}{}\n}}\n",
            json!(shader),
            sections.collect::<String>()
        )
    }
}

/// An array shows one element, as a pattern for the others.
fn zeros(shape: &DataShape) -> Value {
    match unwrapped(shape, 0).0.form() {
        Form::Numbers(numbers) if numbers.count() == 1 => json!(0),
        Form::Numbers(numbers) => vec![0; numbers.count() as usize].into(),
        Form::Array { element, .. } => json!([zeros(element)]),
        Form::Struct(members) => members.iter().map(|member| (member.name.clone(), zeros(&member.shape))).collect(),
    }
}

impl Item {
    fn show(&self, f: &mut fmt::Formatter<'_>, depth: usize) -> fmt::Result {
        let key = self.offset.map_or_else(|| self.key.clone(), |offset| format!("{:1$}at {offset}", "", 2 * depth));
        write!(f, "  {key:<18} {}{}{}", self.name, if self.name.is_empty() { "" } else { ": " }, self.ty)?;
        if let Some(bytes) = self.bytes {
            write!(f, ", {bytes} bytes")?;
        }
        if let Some(value) = self.value {
            write!(f, " = {value}")?;
        }
        writeln!(f)?;
        self.members.iter().try_for_each(|member| member.show(f, depth + 1))
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const COMMONEST: usize = 8;
        write!(f, "{} shader `{}`", self.stage, printable(&self.entry))?;
        if let Some([x, y, z]) = self.workgroup_size {
            write!(f, ", workgroups of {x}x{y}x{z}")?;
        }
        writeln!(f)?;
        let sections = [
            ("inputs", &self.inputs),
            ("outputs", &self.outputs),
            ("specialization constants", &self.spec_constants),
            ("resources", &self.resources),
        ];
        for (title, items) in sections.into_iter().filter(|(_, items)| !items.is_empty()) {
            writeln!(f, "{title}")?;
            items.iter().try_for_each(|item| item.show(f, 0))?;
        }
        writeln!(f, "{} instructions", self.instructions)?;
        let mut ops: Vec<_> = self.ops.iter().collect();
        ops.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
        ops.iter().take(COMMONEST).try_for_each(|(name, count)| writeln!(f, "  {count:<18} {name}"))
    }
}
