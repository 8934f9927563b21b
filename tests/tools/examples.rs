#![allow(dead_code, reason = "the examples' `main` is not called, and only the layout of the structs is used")]

#[path = "lights.rs"]
mod lights;
#[path = "../../examples/ops_by_line.rs"]
mod ops_by_line;
#[path = "../../examples/uniform_struct.rs"]
mod uniform_struct;

use std::mem::offset_of;

use lights::{Block0, Block0Part1, Block0Part2};
use spv2rp::{Job, Listing, Shader};

use crate::fixture;

#[test]
fn every_op_is_counted_at_the_line_that_the_annotated_listing_gives_it() {
    let listing = fixture("fragment/discard");
    let report = ops_by_line::report(&listing);
    let count = |row: &str| row.split_whitespace().next().unwrap().parse::<usize>().unwrap();
    assert_eq!(report.lines().map(count).sum::<usize>(), listing.instruction_count());

    let mut is_line_9 = false;
    let mut expected = 0;
    for line in listing.annotated().lines() {
        match line.strip_prefix("; ") {
            Some(place) => is_line_9 = place.starts_with("discard.frag:9:"),
            None => expected += usize::from(is_line_9 && !line.starts_with("label")),
        }
    }
    assert!(report.contains(&format!(" {expected}  discard.frag:9  if (value == 3.0) discard;\n")), "{report}");
}

#[test]
fn the_shader_reads_the_printed_struct_where_rust_lays_it_out() {
    let listing: Listing = include_str!("lights.skrp").parse().unwrap();
    assert_eq!(uniform_struct::structs(&listing), include_str!("lights.rs").replace("\r\n", "\n"));

    let second_column = offset_of!(Block0, turn) + size_of::<[f32; 4]>();
    let offsets = [
        offset_of!(Block0, lights) + size_of::<Block0Part1>() + offset_of!(Block0Part1, range),
        offset_of!(Block0, weights) + size_of::<Block0Part2>(),
        second_column,
        second_column + size_of::<f32>(),
    ];
    let values = [1.0f32, 2.0, 3.0, 4.0];
    let mut bytes = vec![0; size_of::<Block0>()];
    for (offset, value) in offsets.into_iter().zip(values) {
        bytes[offset..][..4].copy_from_slice(&value.to_le_bytes());
    }
    let output = Shader::new(listing).run(&mut Job::new().buffer("0:0", bytes)).unwrap();
    assert_eq!(output.vectors("result").unwrap().next(), Some(Some(values)));
}
