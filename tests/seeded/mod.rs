//! Seeded random choices, and the loop over cases that the property tests share.
//!
//! `SPV2RP_CASES` sets how many cases each test runs, and `SPV2RP_FIRST_CASE` the first, to repeat one that failed.

#![allow(dead_code, reason = "each test uses a part")]

use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::Duration;

const MOST_FAILURES: usize = 10;
/// A case takes milliseconds.
const HANG: Duration = Duration::from_secs(60);

/// SplitMix64, so that a case is the same on every machine and with every version of every crate.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    pub fn word(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        ((mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32
    }

    pub fn below(&mut self, end: usize) -> usize {
        self.word() as usize % end
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|at| items.swap(at, self.below(at + 1)));
    }
}

/// Runs each case with its own seed, and fails with the numbers of those that panic.
pub fn for_each_case(usual_count: u64, mut case: impl FnMut(&mut Random)) {
    let setting = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().expect("a whole number"));
    let first = setting("SPV2RP_FIRST_CASE").unwrap_or(0);
    let watchdog = start_watchdog();
    let fails = |&seed: &u64| {
        watchdog.send(seed).unwrap();
        let failed = catch_unwind(AssertUnwindSafe(|| case(&mut Random::new(seed)))).is_err();
        if failed {
            eprintln!("repeat that with SPV2RP_FIRST_CASE={seed} SPV2RP_CASES=1");
        }
        failed
    };
    let seeds = first..first + setting("SPV2RP_CASES").unwrap_or(usual_count);
    let failed: Vec<u64> = seeds.filter(fails).take(MOST_FAILURES).collect();
    assert!(failed.is_empty(), "these cases failed: {failed:?}");
}

/// Takes the number of each case as it begins. A thread that hangs can't be stopped, so it ends the process.
fn start_watchdog() -> Sender<u64> {
    let (sender, receiver) = channel();
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    std::thread::spawn(move || {
        let mut seed = 0;
        loop {
            match receiver.recv_timeout(HANG) {
                Ok(next) => seed = next,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    // `eprintln!` would be captured, and lost.
                    _ = writeln!(std::io::stderr(), "{test} hangs with SPV2RP_FIRST_CASE={seed} SPV2RP_CASES=1");
                    std::process::exit(1);
                }
            }
        }
    });
    sender
}

/// Shows where the input of a case was saved, if the case panics while this lives.
pub struct Evidence<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
}

impl Drop for Evidence<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let hash = self.bytes.iter().fold(0u32, |hash, &byte| hash.wrapping_mul(31).wrapping_add(byte.into()));
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{hash:08x}-{}", self.name));
            if std::fs::write(&path, self.bytes).is_ok() {
                eprintln!("the input is in {}", path.display());
            }
        }
    }
}

/// The files with one of these endings in `spirv-fixtures`, and in the folders that `SPV2RP_CORPUS` lists like `PATH`.
pub fn fixtures(endings: &[&str]) -> Vec<PathBuf> {
    let mut pending = vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("spirv-fixtures")];
    pending.extend(std::env::var_os("SPV2RP_CORPUS").iter().flat_map(std::env::split_paths));
    let mut found = Vec::new();
    while let Some(path) = pending.pop() {
        if path.is_dir() {
            pending.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else if endings.iter().any(|ending| path.to_string_lossy().ends_with(ending)) {
            found.push(path);
        }
    }
    assert!(!found.is_empty(), "no fixture ends in one of {endings:?}");
    found.sort();
    found
}
