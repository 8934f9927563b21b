//! In a diagnosis, finds the finite numbers that become infinite in a texel of 16-bit floats.

use super::Lift;
use super::origins::Followed;
use super::state::Plane;
use crate::execute::abi::{Request, row};
use crate::execute::kernel::Word;
use crate::listing::{Instruction, PortKey, Slots};
use crate::resource::{Format, Numeric};

const LEAST_TOO_LARGE: f32 = 65_520.0;

fn has_halves(format: &Format) -> bool {
    format.channels()[0].is_some_and(|red| (red.numeric, red.bits) == (Numeric::Float, 16))
}

impl<'b> Lift<'_, 'b> {
    /// None if it blends, which may bring a number into range.
    fn target_of_halves(&self, key: PortKey) -> Option<Format> {
        let PortKey::Location { location, index: 0, component: 0 } = key else { return None };
        let target = self.setup.shading()?.attachments.iter().find(|it| it.location == location)?;
        Some(target.format).filter(|format| has_halves(format) && target.blend.is_none())
    }

    /// Comes after an op. A finite number needs no origin, so in an output it gets the op that put it there.
    pub(super) fn note_output_writer(&mut self, instruction: &Instruction) {
        let is_watched = |slots: &Slots| {
            let holds = |port: Slots| port.space == slots.space && (port.start..port.end()).contains(&slots.start);
            self.listing.outputs.iter().any(|port| holds(port.slots) && self.target_of_halves(port.key).is_some())
        };
        let Some(slots) = instruction.written().find(is_watched) else { return };
        let (words, origins) = (self.read(slots), self.get_all(self.layout.cells_in(Plane::Origins, slots)));
        let (on, here) = (self.on(), self.origin_here(false));
        let each = Followed::all(&words, &origins, 1).into_iter();
        self.set_shadows(Plane::Origins, slots, each.map(|it| (on & it.is_finite()).select(here, it.origin)));
    }

    pub(super) fn check_target(&mut self, key: PortKey, values: &[Word<'b>], writers: &[Word<'b>], lanes: Word<'b>) {
        if let Some(format) = self.target_of_halves(key) {
            self.report_overflow(format, values, writers, lanes);
        }
    }

    pub(super) fn check_stored_texel(&mut self, image: usize, values: &[Word<'b>]) {
        let mut formats =
            self.setup.bound[image].listed.iter().filter_map(|(_, it)| Some(it.layout.as_ref()?.format()));
        if let Some(format) = formats.next().filter(|first| has_halves(first) && formats.all(|other| other == *first)) {
            self.report_overflow(format, values, &[self.origin_here(false); 4], self.acting());
        }
    }

    fn report_overflow(&mut self, format: Format, values: &[Word<'b>], writers: &[Word<'b>], lanes: Word<'b>) {
        let mut culprit = self.b.word(0);
        for (value, &writer) in values.iter().zip(writers).take(format.channels().iter().flatten().count()) {
            let size = value.float().abs();
            culprit = size.lt(f32::INFINITY).and_not(size.lt(LEAST_TOO_LARGE)).select(writer, culprit);
        }
        self.tell(Request::Overflow, lanes & culprit.ne(0), [(row::VALUES, culprit)]);
    }
}
