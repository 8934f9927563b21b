//! Cut and mutated modules are read or refused, and never panic.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::{SAMPLE, words};
use crate::error::{Error, Result};
use crate::source::{Source, identify};
use crate::translate::spirv::read::{Stream, from_assembly, from_words};

fn check(streams: Result<Vec<Stream>>) {
    for stream in streams.unwrap_or_default() {
        for (index, instruction) in stream.instructions.iter().enumerate() {
            stream.locate(Error::invalid(""), index);
            if let Some(id) = instruction.result_id {
                assert!((1..stream.bound).contains(&id) && stream.id_name(id).starts_with('%'));
            }
        }
    }
}

fn check_words(words: &[u32]) {
    check(from_words(words).map(|stream| vec![stream]));
}

fn check_text(bytes: &[u8]) {
    if let Ok(Source::Assembly(text)) = identify(bytes, None) {
        check(from_assembly(&text));
    }
}

#[test]
fn a_module_can_be_cut_anywhere() {
    let words = words(SAMPLE);
    (0..words.len()).for_each(|length| check_words(&words[..length]));
    let text = SAMPLE.replace("  ", "");
    (0..text.len()).for_each(|length| check_text(&text.as_bytes()[..length]));
}

fn word() -> impl Strategy<Value = u32> {
    prop_oneof![0..70u32, any::<u32>(), (0..9u32, 0..400u32).prop_map(|(length, opcode)| length << 16 | opcode)]
}

fn fragment() -> impl Strategy<Value = &'static str> {
    const SYNTAX: [&str; 16] =
        ["", "\"", "\\", "\n", ";", "=", "%", "|", "!", "-", "0x", "é", "\u{a0}", "/*", "\n; SPIR-V\n", "p-99999"];
    prop_oneof![
        select(&SYNTAX[..]),
        select(SAMPLE.split_inclusive(' ').filter(|word| *word != " ").collect::<Vec<_>>())
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn words_can_be_changed(changes in prop::collection::vec((any::<Index>(), word()), 1..4)) {
        let mut words = words(SAMPLE);
        for (index, word) in changes {
            *index.get_mut(&mut words) = word;
        }
        check_words(&words);
    }

    #[test]
    fn text_can_be_changed(changes in prop::collection::vec((any::<Index>(), 0..12usize, fragment()), 1..4)) {
        let mut bytes = SAMPLE.as_bytes().to_vec();
        for (index, removed, fragment) in changes {
            let start = index.index(bytes.len());
            bytes.splice(start..bytes.len().min(start + removed), fragment.bytes());
        }
        check_text(&bytes);
    }
}
