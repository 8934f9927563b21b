use std::error::Error as _;
use std::io;
use std::path::Path;

use spv2rp::{ErrorKind, Job, Module, Remedy, Settings};

use crate::assembly::{endless, root, shader};

#[test]
fn an_error_gives_its_parts() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.job.json");
    std::fs::write(&path, "{\n\"bindings\": {\"0:0\": {\"bufer\": {}}}}").unwrap();
    let error = Job::load(&path).unwrap_err();
    assert_eq!((error.message(), error.help()), ("unknown key `bufer`", Some("did you mean `buffer`?")));
    assert_eq!((error.file(), error.line()), (Some(&*path), Some(2)));
    assert_eq!(error.context(), Some("bindings.0:0.bufer"));
    assert!(error.source().is_none() && error.remedy().is_none());
}

#[test]
fn a_failed_read_or_write_has_its_cause_as_source() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("no/such");
    for error in [Module::load(&path).unwrap_err(), spv2rp::save(&path, b"").unwrap_err().clone()] {
        let cause = error.source().unwrap().downcast_ref::<io::Error>().unwrap();
        assert_eq!((error.kind(), cause.kind()), (ErrorKind::Io, io::ErrorKind::NotFound));
    }
}

#[test]
fn bytes_with_a_name_give_errors_in_that_file() {
    let refused = Module::from_named_bytes("a.spv", b"hello").unwrap_err();
    let module = Module::from_named_bytes("a.spv", root().as_bytes()).unwrap();
    let later = module.translate(&Settings::default().entry("other")).unwrap_err();
    assert_eq!([refused.file(), later.file()], [Some(Path::new("a.spv")); 2]);
}

#[test]
fn advice_names_no_flag_and_can_be_reworded() {
    let two_entries = Module::load("spirv-fixtures/wgsl/quad.spv").unwrap();
    let cases = [
        (two_entries.translate(&Settings::default()).unwrap_err(), Remedy::PickEntry),
        (Module::from_bytes(b"{}").unwrap_err(), Remedy::LoadAsJob),
        (shader(&endless()).run(&mut Job::new().size(3, 1).max_iterations(9)).unwrap_err(), Remedy::RaiseLoopBudget),
        (shader(&root()).run(&mut Job::new().size(32768, 32768)).unwrap_err(), Remedy::RunRegions),
    ];
    for (error, remedy) in cases {
        let shown = error.to_string();
        assert_eq!(error.remedy(), Some(&remedy));
        assert!(shown.contains(&remedy.to_string()) && !shown.replace("-->", "").contains("--"), "{shown}");
        assert_eq!(error.clone().worded(|_| None).to_string(), shown);
        let reworded = error.worded(|_| Some("use the menu".into())).to_string();
        assert_eq!(reworded, shown.replace(&remedy.to_string(), "use the menu"));
    }
}
