//! Lets each lane pick its own memory: from an array of resources, or by the high word of an address.
//!
//! The kernel has the access once for each memory, and skips those that no lane has picked.

use super::Lift;
use crate::error::Result;
use crate::execute::abi::{Bound, Fault};
use crate::execute::kernel::Word;

/// More choices than this are split in halves, so that a group that picks one doesn't test them all.
const TESTED_IN_A_ROW: usize = 8;

/// Gives the results for a memory, and for the lanes of the mask that have picked it.
pub(super) type Work<'w, 'a, 'b> = dyn FnMut(&mut Lift<'a, 'b>, &'a Bound, Word<'b>) -> Result<Vec<Word<'b>>> + 'w;

impl<'a, 'b> Lift<'a, 'b> {
    /// Of a resource that is no array.
    pub(super) fn only_memory(&self, resource: u32) -> &'a Bound {
        &self.setup.bound[resource as usize].listed[0].1
    }

    /// Runs `work` for the element of a resource that each lane picks. Lanes that pick none get zeros.
    pub(super) fn for_element(
        &mut self,
        resource: u32,
        index: Option<Word<'b>>,
        results: u32,
        work: &mut Work<'_, 'a, 'b>,
    ) -> Result<Vec<Word<'b>>> {
        let (choices, index) = (&self.setup.bound[resource as usize], index.unwrap_or(self.b.word(0)));
        self.check(Fault::IndexOutOfRange, |_| !index.ult(choices.count));
        let Some(others) = &choices.others else {
            return self.among(&choices.listed, index, vec![self.b.word(0); results as usize], work);
        };
        let (merged, is_listed) = self.among_and_whether(&choices.listed, index, results, work)?;
        self.for_lanes(index.ult(choices.count).and_not(is_listed), others, merged, work)
    }

    /// Runs `work` for the memory that each lane's address names, likewise.
    pub(super) fn for_memory(
        &mut self,
        view: u32,
        number: Word<'b>,
        results: u32,
        work: &mut Work<'_, 'a, 'b>,
    ) -> Result<Vec<Word<'b>>> {
        let listed = &self.setup.bound[view as usize].listed;
        self.check(Fault::WildPointer, |this| !this.any(listed.iter().map(|(known, _)| number.eq(*known))));
        self.among(listed, number, vec![self.b.word(0); results as usize], work)
    }

    /// Also gives the lanes that have found their number.
    fn among_and_whether(
        &mut self,
        listed: &'a [(u32, Bound)],
        number: Word<'b>,
        results: u32,
        work: &mut Work<'_, 'a, 'b>,
    ) -> Result<(Vec<Word<'b>>, Word<'b>)> {
        let mut merged =
            self.among(listed, number, vec![self.b.word(0); 1 + results as usize], &mut |this, bound, chosen| {
                Ok([vec![chosen], work(this, bound, chosen)?].concat())
            })?;
        let is_listed = merged.remove(0);
        Ok((merged, is_listed))
    }

    /// Lanes whose number is not listed keep what they have in `merged`.
    fn among(
        &mut self,
        listed: &'a [(u32, Bound)],
        number: Word<'b>,
        mut merged: Vec<Word<'b>>,
        work: &mut Work<'_, 'a, 'b>,
    ) -> Result<Vec<Word<'b>>> {
        if listed.len() > TESTED_IN_A_ROW {
            for half in listed.chunks(listed.len().div_ceil(2)) {
                let (first, last) = (half[0].0, half[half.len() - 1].0);
                let in_half = (number - first).ult(last - first + 1);
                merged = self.unless_empty(in_half, &merged, |this| this.among(half, number, merged.clone(), work))?;
            }
            return Ok(merged);
        }
        for (known, bound) in listed {
            merged = self.for_lanes(number.eq(*known), bound, merged, work)?;
        }
        Ok(merged)
    }

    fn for_lanes(
        &mut self,
        chosen: Word<'b>,
        bound: &'a Bound,
        merged: Vec<Word<'b>>,
        work: &mut Work<'_, 'a, 'b>,
    ) -> Result<Vec<Word<'b>>> {
        self.unless_empty(chosen, &merged, |this| {
            this.check_size()?;
            Ok(work(this, bound, chosen)?.into_iter().zip(&merged).map(|(new, &old)| chosen.select(new, old)).collect())
        })
    }

    /// [`crate::execute::kernel::Builder::if_any`], for a body that may fail.
    fn unless_empty(
        &mut self,
        mask: Word<'b>,
        otherwise: &[Word<'b>],
        body: impl FnOnce(&mut Self) -> Result<Vec<Word<'b>>>,
    ) -> Result<Vec<Word<'b>>> {
        if mask.constant() == Some(0) {
            return Ok(otherwise.to_vec());
        }
        let (b, mut outcome) = (self.b, Ok(()));
        let merged = b.if_any(mask, otherwise, || {
            body(self).unwrap_or_else(|error| {
                outcome = Err(error);
                otherwise.to_vec()
            })
        });
        outcome.map(|()| merged)
    }
}
