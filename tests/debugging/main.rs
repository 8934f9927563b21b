//! Statement traces, diagnoses, calls and coverage, on what real compilers make.

#[path = "../assembly/mod.rs"]
mod assembly;
mod calls;
mod coverage;
#[path = "../desk/mod.rs"]
mod desk;
mod forms;
#[path = "../installed/mod.rs"]
mod installed;
mod nans;
mod sharing;
mod statements;
