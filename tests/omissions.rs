//! What a shader reads and a job never gives.

mod assembly;
#[cfg(feature = "cli")]
mod desk;

use assembly::{add_ids, fragment, paint, root, single, translate};
use spv2rp::{Format, Image, Job, Sampler};

fn omissions(text: &str, job: Job) -> Vec<String> {
    job.omissions(&translate(text).unwrap()).iter().map(ToString::to_string).collect()
}

#[test]
fn a_block_counts_as_given_by_its_bytes_or_by_one_member() {
    let expected = "the shader reads the uniform block of `scale` at 0:0, which is not given and reads as zero";
    assert_eq!(omissions(&root(), Job::new()), [expected]);
    assert_eq!(omissions(&root(), Job::new().set("scale", 0)), [""; 0]);
    assert_eq!(omissions(&root(), Job::new().buffer("0:0", vec![0; 4])), [""; 0]);
}

#[test]
fn push_constants_are_a_block_too() {
    let text = root()
        .replace("OpDecorate %params Binding 0\nOpDecorate %params DescriptorSet 0\n", "")
        .replace(" Uniform", " PushConstant");
    let expected = "the shader reads the push constant block of `scale`, which is not given and reads as zero";
    assert_eq!(omissions(&text, Job::new()), [expected]);
    assert_eq!(omissions(&text, Job::new().push_constants([0; 4])), [""; 0]);
    assert_eq!(omissions(&text, Job::new().set("scale", 1)), [""; 0]);
}

#[test]
fn a_texture_needs_an_image_and_no_sampler() {
    let text = fragment(
        "OpName %wood \"wood\"\nOpDecorate %wood Binding 1\nOpDecorate %linear Binding 2",
        "%Image = OpTypeImage %float 2D 0 0 0 1 Unknown\n%Sampler = OpTypeSampler\n%Both = OpTypeSampledImage %Image
        %to_image = OpTypePointer UniformConstant %Image\n%wood = OpVariable %to_image UniformConstant
        %to_sampler = OpTypePointer UniformConstant %Sampler\n%linear = OpVariable %to_sampler UniformConstant",
        "%image = OpLoad %Image %wood\n%sampler = OpLoad %Sampler %linear\n%both = OpSampledImage %Both %image %sampler
        %texel = OpImageSampleImplicitLod %vec4 %both %pixel\n%value = OpCompositeExtract %float %texel 0",
    );
    let expected = "the shader reads the image `wood` at 0:1, which is not given and reads as zero";
    assert_eq!(omissions(&text, Job::new().sampler("wood", Sampler::default())), [expected]);
    let image = Image::new(Format::R8Unorm, [1, 1], &[0]).unwrap();
    assert_eq!(omissions(&text, Job::new().image("wood", image)), [""; 0]);
}

#[test]
fn what_is_unread_or_written_is_not_missed() {
    for text in [fragment("", "", "%value = OpCopyObject %float %fx"), add_ids(), paint(), single("", "", "")] {
        assert_eq!(omissions(&text, Job::new()), [""; 0]);
    }
}

#[cfg(feature = "cli")]
#[test]
fn run_warns_and_goes_on() {
    let desk = desk::Desk::new();
    desk.fails("run root.spvasm", 0, "warning: the shader reads the uniform block of `scale` at 0:0");
    assert_eq!(desk.fed("run root.spvasm --set scale=1", b"").err, "");
}
