use spv2rp::{Job, Module, Number, Shader};

use crate::assembly::{add_ids, compute, fragment, root, shader};
use crate::fixture;

#[test]
fn vectors_are_the_values_with_their_discards() {
    let mut job = Job::load("spirv-fixtures/fragment/discard.job.json").unwrap();
    let output = Shader::new(fixture("fragment/discard")).run(&mut job).unwrap();
    let vectors: Vec<Option<[f32; 2]>> = output.vectors("result").unwrap().collect();
    assert!(vectors.contains(&None) && vectors.iter().any(Option::is_some));
    let as_numbers = vectors.iter().map(|pixel| pixel.map(|pixel| pixel.map(Number::from).to_vec()));
    assert!(as_numbers.eq(output.values("result").unwrap()));
}

#[test]
fn vectors_of_another_type_or_length_are_refused() {
    let output = shader(&root()).run(&mut Job::new()).unwrap();
    let message = output.vectors::<f32, 4>("result").err().unwrap().to_string();
    assert_eq!(message, "the output `result` has 1 components, not 4");
    let message = output.vectors::<u32, 1>("result").err().unwrap().to_string();
    assert_eq!(message, "the output `result` is of type float, not u32");
    assert_eq!(output.vectors::<f32, 1>("reslt").err().unwrap().help(), Some("did you mean `result`?"));
}

#[test]
fn integer_outputs_keep_their_sign() {
    let text = fragment("", "", "%value = OpISub %int %x %i1").replace("Output %float", "Output %int");
    let output = shader(&text).run(&mut Job::new().size(2, 1)).unwrap();
    assert_eq!(output.vectors::<i32, 1>("result").unwrap().collect::<Vec<_>>(), [Some([-1]), Some([0])]);
}

#[test]
fn a_buffer_is_lent_as_a_slice() {
    let output = shader(&add_ids()).run(&mut Job::new().set("cells", [5; 4])).unwrap();
    let cells: &[u32] = output.slice("data").unwrap();
    assert_eq!(cells, [5, 6, 7, 8]);
    assert_eq!(cells.as_ptr().cast(), output.bytes("data").unwrap().as_ptr());

    let bytes = compute(1, "%byte", 1, "%byte = OpTypeInt 8 0", "%low = OpUConvert %byte %id\nOpStore %cell %low");
    let output = shader(&bytes).run(&mut Job::new().buffer("data", vec![0; 5])).unwrap();
    assert_eq!(output.slice::<u32>("data").unwrap_err().message(), "the 5 bytes of `data` are not whole words");
}

#[test]
fn one_job_serves_shaders_that_lay_its_names_out_differently() {
    let shaders = [root(), root().replace("Offset 0", "Offset 16")].map(|text| shader(&text));
    let mut job = Job::new();
    for (root, shader) in [2.0, 3.0, 4.0, 5.0].into_iter().zip([0, 0, 1, 0].map(|which| &shaders[which])) {
        job = job.set("scale", root * root);
        assert_eq!(shader.run(&mut job).unwrap().vectors::<f32, 1>("result").unwrap().next(), Some(Some([root])));
    }
    assert!(shaders[0].run(&mut job.set("scael", 1)).is_err(), "a name that is added later is checked too");
}

#[test]
fn an_exr_file_is_written_with_any_features() {
    let folder = tempfile::tempdir().unwrap();
    let listing = Module::from_bytes(root().as_bytes()).unwrap().translate(&Default::default()).unwrap();
    Shader::new(listing).run(&mut Job::new()).unwrap().save_exr(folder.path().join("a.exr")).unwrap();
    assert!(std::fs::read(folder.path().join("a.exr")).unwrap().starts_with(b"v/1\x01"));
}
