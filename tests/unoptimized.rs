//! Translating and running without optimisation, and the text of the IR.

mod assembly;
mod seeded;

use std::path::Path;

use spv2rp::{Job, Module, Sequence, Settings, Shader};

fn module(text: &str) -> Module {
    Module::from_bytes(text.as_bytes()).unwrap()
}

fn both_shaders(module: &Module, settings: &Settings) -> [Shader; 2] {
    [true, false].map(|optimize| {
        let listing = module.translate(&settings.clone().optimize(optimize)).unwrap();
        Shader::new(listing).optimize(optimize)
    })
}

/// All that a run gives, as text that keeps the bits of every number but a NaN.
fn outcome(shader: Shader, mut job: Job) -> Vec<String> {
    let output = shader.threads(1).run(&mut job).unwrap();
    let values = output.keys().flat_map(|key| output.values(key).unwrap()).map(|values| format!("{values:?}"));
    let resources = output.resources().map(|key| format!("{key}: {:?}", output.bytes(&key).unwrap()));
    let messages = output.messages().iter().map(ToString::to_string);
    values.chain(resources).chain(messages).collect()
}

#[test]
fn every_fixture_gives_the_same_unoptimized() {
    let mut longer = 0;
    for path in seeded::fixtures(&[".job.json"]) {
        let job = || Job::load(&path).unwrap();
        if job().is_sequence() {
            let [optimized, unoptimized] = [0, 1].map(|which| {
                let shader = |path: &Path, settings: &Settings| {
                    Ok(both_shaders(&Module::load(path)?, settings).into_iter().nth(which).unwrap())
                };
                Sequence::of_job(job(), shader).unwrap().picture().unwrap()
            });
            assert!(optimized.rgba() == unoptimized.rgba(), "{} differs", path.display());
            continue;
        }
        let module = Module::load(job().shader().unwrap()).unwrap();
        let [optimized, unoptimized] = both_shaders(&module, job().settings());
        longer += usize::from(unoptimized.listing().instruction_count() > optimized.listing().instruction_count());
        assert!(outcome(optimized, job()) == outcome(unoptimized, job()), "{} differs", path.display());
    }
    assert!(longer > 10, "only {longer} listings are longer");
}

#[test]
fn an_exponent_behind_a_masked_store_is_constant_however_it_is_named_or_optimized() {
    let declarations = "%private = OpTypePointer Private %float\n%exponent = OpVariable %private Private";
    let body = "%is_far = OpSGreaterThan %bool %x %i1
        OpSelectionMerge %merge None
        OpBranchConditional %is_far %then %merge
        %then = OpLabel
        %vector = OpCompositeConstruct %vec4 %fx %f2 %f0 %f0
        %two = OpCompositeExtract %float %vector 1
        OpStore %exponent %two
        %loaded = OpLoad %float %exponent
        %base = OpFNegate %float %fx
        %power = OpExtInst %float %glsl Pow %base %loaded
        OpBranch %merge
        %merge = OpLabel
        %either = OpPhi %float %power %then %f0 %entry
        %last = OpLoad %float %exponent
        %value = OpFAdd %float %either %last";
    for names in ["", "OpName %exponent \"exponent\"", "OpName %exponent \"exponent\"\nOpName %vector \"vector\""] {
        let module = module(&assembly::fragment(names, declarations, body));
        for shader in both_shaders(&module, &Settings::default()) {
            let output = shader.run(&mut Job::new().size(4, 1)).unwrap();
            let values: Vec<[f32; 1]> = output.vectors("location:0").unwrap().flatten().collect();
            // Only a constant exponent gives a negative base a power.
            assert_eq!(values, [[0.0], [0.0], [6.0], [11.0]], "with `{names}`");
        }
    }
}

#[test]
fn the_ir_shows_names_constructs_and_divergence() {
    let text = module(&assembly::endless()).dump_ir(&Settings::default()).unwrap();
    for part in ["output result[1]; // float", "divergent loop L", "exit L", "result = "] {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[test]
fn a_stored_listing_stays_as_it_is_and_has_no_ir() {
    let text = assembly::translate(&assembly::root()).unwrap().to_string();
    let stored = module(&text).named("root.skrp");
    assert_eq!(stored.translate(&Settings::default().optimize(false)).unwrap().to_string(), text);
    let message = stored.dump_ir(&Settings::default()).unwrap_err().to_string();
    assert!(message.contains("root.skrp") && message.contains("already a listing"), "{message}");
}
