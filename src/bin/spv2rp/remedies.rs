//! The library's advice, in terms of our options.

use spv2rp::Remedy;

pub fn as_options(remedy: &Remedy) -> Option<String> {
    const IF_MEANT: &str =
        "if the change is meant, first delete the files that a check without --bless lists as orphaned";
    Some(match remedy {
        Remedy::PickEntry => "pick one with --entry".into(),
        Remedy::PickStage => "or give the stage with --stage, or a job's `stage`".into(),
        Remedy::SetConstant(name) => format!("set it with `--spec {name}=VALUE`, or in a job's `spec_constants`"),
        Remedy::CheckSources => "--sources takes sources as fixtures".into(),
        Remedy::SkipUnsupported => "--skip-unsupported counts the others as skipped".into(),
        Remedy::LoadAsJob => "if it is a job, pass it with `--job`".into(),
        Remedy::RunScript => {
            "`spv2rp run FILE` runs a script from a file, and `check --sources` a folder of them".into()
        }
        Remedy::RaiseLoopBudget => "raise --max-iterations if that is meant".into(),
        Remedy::RunRegions => "run a part at a time, with --region".into(),
        Remedy::ShowValues => "`spv2rp run --job JOB --format json` shows the values".into(),
        Remedy::MatchFolders => {
            format!("name the folder that it was blessed from, or another golden folder with --golden; {IF_MEANT}")
        }
        Remedy::FilterFixtures(filter) => {
            format!("to bless that part, name the whole fixtures folder and add `--filter {filter}`; {IF_MEANT}")
        }
        _ => return None,
    })
}
