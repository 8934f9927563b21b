//! Compares the assembler with `spirv-as` on every `.spvasm` file under some folders:
//!
//! ```text
//! SPIRV_AS=spirv-as SPVASM_FOLDERS=one:two cargo test --lib agrees_with_spirv_as -- --ignored --nocapture
//! ```

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use rayon::prelude::*;

use crate::source::{Source, identify};
use crate::translate::spirv::read::binary::HEADER_WORDS;
use crate::translate::spirv::read::{assemble, from_assembly, from_words};

fn find_assembly(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| find_assembly(entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|extension| extension == "spvasm") => vec![path],
        Err(_) => Vec::new(),
    }
}

/// Both number the ids in the order in which they are first encoded, so even those must be the same.
fn compare(tool: &OsStr, path: &Path) -> Result<(), Box<dyn std::error::Error>> {
    let output = Command::new(tool).arg(path).args(["-o", "-"]).output()?;
    let Ok(Source::Binary(theirs)) = identify(&output.stdout, None) else {
        return Err(format!("spirv-as failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    };
    let bytes = fs::read(path)?;
    let Source::Assembly(text) = identify(&bytes, None)? else { return Err("not taken for assembly".into()) };
    let ours = assemble::modules(&text)?.remove(0).words;
    if let Some(at) = (HEADER_WORDS..ours.len().max(theirs.len())).find(|&at| ours.get(at) != theirs.get(at)) {
        return Err(format!("word {at} is {:x?}, but spirv-as has {:x?}", ours.get(at), theirs.get(at)).into());
    }
    if from_words(&theirs)?.instructions != from_assembly(&text)?[0].instructions {
        return Err("the binary and the text give different instructions".into());
    }
    Ok(())
}

#[test]
#[ignore = "needs spirv-as and folders of assembly"]
fn agrees_with_spirv_as() {
    let tool = env::var_os("SPIRV_AS").unwrap_or("spirv-as".into());
    let folders = env::var_os("SPVASM_FOLDERS").expect("SPVASM_FOLDERS must list the folders, as PATH does");
    let files: Vec<PathBuf> = env::split_paths(&folders).flat_map(find_assembly).collect();
    let failure = |path: &PathBuf| compare(&tool, path).err().map(|error| format!("{}: {error}", path.display()));
    let failures: Vec<String> = files.par_iter().filter_map(failure).collect();
    println!("{} of {} files agree", files.len() - failures.len(), files.len());
    assert!(!files.is_empty() && failures.is_empty(), "{}", failures.join("\n"));
}
