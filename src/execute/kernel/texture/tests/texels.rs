//! Fetches, writes and size queries.

use super::*;

#[test]
fn a_fetch_finds_its_level_and_layer_or_reads_zero() {
    let image = Random(2).image(Format::Rg8Uint, Shape::D2([600, 3]), 2, 10);
    let program = Program::new(&image, |texture, inputs| {
        texture.fetch(&TexelAt { level: Some(inputs[3]), ..texel_at(&inputs[..3]) }).to_vec()
    });
    for [x, y, layer, level] in [[599, 2, 1, 0], [7, 0, 0, 1], [1, 0, 1, 8], [0, 0, 1, 9]] {
        let expected = model::texel(&image, level, layer.into(), [x.into(), y.into(), 0]);
        assert_eq!(program.run(&[vec![x, y, layer, level]])[0], expected.map(|value| value as u32));
    }
    for outside in [[600, 0, 0, 0], [!0, 0, 0, 0], [0, 1, 0, 1], [0, 0, 2, 0], [0, 0, 0, 10], [0, 0, 0, !0]] {
        assert_eq!(program.run(&[outside.into()])[0], [0, 0, 0, 1]);
    }
}

#[test]
fn samples_are_layers_of_the_file() {
    let image = Image::from_levels(Format::R8Uint, Shape::D2([1, 1]), 4, &[&[1, 2, 3, 4]]).unwrap();
    let image = image.with_samples(2).unwrap();
    let program = Program::new(&image, |texture, inputs| {
        let texel = texture.fetch(&TexelAt { sample: Some(inputs[3]), ..texel_at(&inputs[..3]) });
        vec![texel[0], texture.size(inputs[0])[2]]
    });
    let lanes = [[0, 1], [1, 0], [1, 1], [0, 2]].map(|[layer, sample]| vec![0, 0, layer, sample]);
    assert_eq!(program.run(&lanes), [[2, 2], [3, 2], [4, 2], [0, 2]]);
}

#[test]
fn sizes_shrink_with_the_level_and_layers_do_not() {
    let image = Random(3).image(Format::R8Unorm, Shape::Cube(5), 2, 3);
    let program = Program::new(&image, |texture, inputs| texture.size(inputs[0]));
    assert_eq!(program.run(&[vec![0], vec![2], vec![3]]), [[5, 5, 2], [1, 1, 2], [0, 0, 0]]);
}

#[test]
fn a_write_names_each_word_of_its_texel() {
    let image = Random(4).image(Format::Rg32Uint, Shape::Cube(2), 2, 1);
    let program = Program::new(&image, |texture, inputs| {
        assert!(texture.texel_word(&texel_at(&inputs[..3])).is_err());
        let writes = texture.write(&texel_at(&inputs[..3]), [inputs[0]; 4]);
        vec![writes[0].inside, writes[0].index, writes[1].index]
    });
    let results = program.run(&[vec![1, 1, 11], vec![0, 0, 12]]);
    assert_eq!((&results[0][..], results[1][0]), (&[u32::MAX, 94, 95][..], 0));
}
