//! Gives each value a place in the interpreter's frame.

use rustc_hash::FxHashMap;

use super::code::Home;
use crate::execute::kernel::{Kernel, ValueId};

/// How far back in the free homes to look for one to coalesce with, which keeps the time linear.
const SEARCH_DEPTH: usize = 64;

pub(super) struct Homes {
    by_value: Vec<Home>,
    /// The job values that the steps read, which are at the start of the frame.
    pub pooled: Vec<ValueId>,
    /// The chunks in use.
    pub end: u32,
}

impl Homes {
    /// `chunks` are those of a group. A parameter and its arguments share a home where they can.
    pub fn new(kernel: &Kernel, chunks: u32) -> Self {
        let (code, last_uses) = (&kernel.code, kernel.last_uses());
        let is_used = |value: &ValueId| last_uses[value.index()] != value.0;
        let pooled: Vec<ValueId> = code.values().take(kernel.job_len).filter(is_used).collect();
        let mut by_value = vec![Home::default(); code.insts.len()];
        for (value, first) in pooled.iter().zip(0..) {
            by_value[value.index()] = Home { first, stride: 0 };
        }
        let partners = coalescing_partners(kernel);
        let results = || kernel.body().filter(|&value| code[value].op.has_result());
        let mut deaths: Vec<ValueId> = results().collect();
        deaths.sort_by_key(|value| last_uses[value.index()]);
        let mut deaths = deaths.into_iter().peekable();
        let mut free_by_stride: [Vec<Home>; 2] = Default::default();
        let mut end = pooled.len() as u32;
        for value in results() {
            // A step reads a chunk before it writes it, so its result may take the place of an operand.
            while let Some(dead) = deaths.next_if(|&dead| last_uses[dead.index()] <= value.0 && dead < value) {
                let home = by_value[dead.index()];
                free_by_stride[home.stride as usize].push(home);
            }
            let stride = u32::from(!kernel.same_in_all_lanes[value.index()]);
            let preferred = partners.get(&value).map(|partner| by_value[partner.index()]);
            by_value[value.index()] = take(&mut free_by_stride[stride as usize], preferred).unwrap_or_else(|| {
                let home = Home { first: end, stride };
                end += if home.is_shared() { 1 } else { chunks };
                home
            });
        }
        Self { by_value, pooled, end }
    }

    pub fn of(&self, value: ValueId) -> Home {
        self.by_value[value.index()]
    }
}

/// For the later of a parameter and its argument, the earlier.
fn coalescing_partners(kernel: &Kernel) -> FxHashMap<ValueId, ValueId> {
    let code = &kernel.code;
    code.edges
        .iter()
        .flat_map(|edge| code[edge.target].iter().zip(&edge.args))
        .filter(|(_, arg)| arg.index() >= kernel.job_len)
        .map(|(&param, &arg)| (param.max(arg), param.min(arg)))
        .collect()
}

fn take(free: &mut Vec<Home>, preferred: Option<Home>) -> Option<Home> {
    let recent = free.len().saturating_sub(SEARCH_DEPTH)..free.len();
    match preferred.and_then(|preferred| recent.rev().find(|&at| free[at] == preferred)) {
        Some(at) => Some(free.remove(at)),
        None => free.pop(),
    }
}
