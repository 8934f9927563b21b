//! Keeps the op table in `docs/listing.md` the same as [`ROWS`]. With `BLESS=1` the test rewrites it.

use super::print::{Hole, next_hole};
use super::table::ROWS;
use super::*;

const HEADING: &str = "| op | types | N | text | Skia lacks | notes |\n";

fn name(row: &Row) -> String {
    let name = row.name.replace("{}", "N_T").replace('#', "N").replace('|', "`, `");
    let name = name.replace('{', "N_").replace('}', "s");
    if row.widths == Widths::One { name.replace("N_T", "T") } else { name }
}

fn widths(row: &Row) -> &'static str {
    match row.widths {
        Widths::One => "",
        Widths::UpToFour => "1-4",
        Widths::TwoToFour => "2-4",
        Widths::Any => "1-4, n",
        Widths::Unnamed => "n",
    }
}

fn operand(row: &Row, index: usize) -> String {
    let is_read =
        |&before: &usize| matches!(row.operands[before], Operand::In(_) | Operand::Table(_)) && row.shows(before);
    let word = match row.operands[index] {
        Operand::Out(_) => "d",
        Operand::In(_) | Operand::Table(_) => ["a", "b", "c"][(0..index).filter(is_read).count()],
        Operand::Uniform(_) => "uniform",
        Operand::Immutable(_) => "i0 [IMM]",
        Operand::Field(_) => "field",
        Operand::Immediate => "IMM",
        Operand::Number => "COUNT",
        Operand::Label => "LABEL",
        Operand::Swizzle => "xyzw",
        Operand::Shuffle => "0 1 2",
        Operand::Image => "image",
        Operand::Combine => "HOW",
        Operand::Text => "TEXT",
    };
    word.to_owned()
}

fn text(row: &Row) -> String {
    let (mut text, mut template) = (String::new(), row.text);
    while let Some((literal, hole, rest)) = next_hole(template) {
        text.push_str(literal);
        text.push_str(&match hole {
            Hole::Operand(index) => operand(row, index),
            Hole::Matrix(index) => format!("matCxR({})", operand(row, index)),
            Hole::Options => String::new(),
        });
        template = rest;
    }
    if row.text.is_empty() { text } else { format!("`{text}{template}`").replace('|', "\\|") }
}

fn lacked(row: &Row) -> &'static str {
    match row.origin {
        Origin::Ours => "all",
        Origin::OldSkia => "now",
        Origin::Skia if row.types.iter().any(|ty| ty.slots() == 2) => "64 bits",
        Origin::Skia if matches!(row.op, Op::Move(_)) && row.widths == Widths::Any => "n",
        Origin::Skia => "",
    }
}

fn line(row: &Row) -> String {
    let types = row.types.iter().filter(|_| row.name.contains("{}")).map(|&ty| name_in(&Type::NAMES, ty));
    let options: Vec<_> = row.options.iter().map(|&key| format!("`{}`", name_in(&Key::NAMES, key))).collect();
    let options = if options.is_empty() { String::new() } else { format!("Options: {}.", options.join(", ")) };
    let (types, notes) = (types.collect::<Vec<_>>().join(" "), format!("{} {options}", row.doc));
    format!("| `{}` | {types} | {} | {} | {} | {} |\n", name(row), widths(row), text(row), lacked(row), notes.trim())
}

#[test]
fn the_documented_ops_are_the_table() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/listing.md");
    let stored = std::fs::read_to_string(path).unwrap().replace("\r\n", "\n");
    let (prose, _) = stored.split_once(HEADING).expect("the page ends in the op table");
    let current = format!("{prose}{HEADING}|---|---|---|---|---|---|\n{}", ROWS.iter().map(line).collect::<String>());
    if std::env::var_os("BLESS").is_some() {
        return std::fs::write(path, current).unwrap();
    }
    assert!(stored == current, "the op table in docs/listing.md is stale; run this test with BLESS=1");
}
