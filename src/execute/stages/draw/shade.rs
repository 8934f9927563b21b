//! Collects quads until they fill a group of lanes, runs the fragment kernel on them, and writes what it gives.

use std::ops::Range;

use wide::{f32x4, i32x4};

use super::Area;
use super::band::{Plan, Timing};
use super::depth::Tested;
use super::raster::{Planes, Quad, in_all_samples, pixels_inside, thinned_out, value};
use super::surface::Band;
use super::witness::Watched;
use crate::execute::abi::draw::{Shading, row};
use crate::execute::abi::{self, mask_word};
use crate::execute::stages::group::Group;
use crate::execute::stages::launch::Stop;
use crate::execute::stages::queue::{Halt, Ticket};
use crate::listing::BuiltIn;

/// What the quads of one triangle have in common.
pub(super) struct Origin {
    pub planes: Planes,
    /// Where those of the primitive's vertices start.
    pub records: [u32; 3],
    pub primitive: u32,
    pub is_front: bool,
}

impl Origin {
    #[inline(always)]
    pub fn tested(&self, quad: Quad) -> Tested {
        let Self { planes, is_front, .. } = self;
        Tested {
            depths: planes.depths(quad),
            per_pixel: planes.depth_per_pixel(),
            is_front: *is_front,
            references: None,
        }
    }
}

/// The exchange area, by quads.
struct Rows<'m> {
    quads: &'m mut [[u32; 4]],
    in_row: usize,
}

impl<'m> Rows<'m> {
    #[inline(always)]
    fn of(group: &'m mut Group) -> Self {
        Self { in_row: group.lanes / 4, quads: group.machine.rows().as_chunks_mut().0 }
    }

    /// It is empty if the kernel has no row that far.
    #[inline(always)]
    fn row(&mut self, row: u32) -> &mut [[u32; 4]] {
        self.quads.get_mut(row as usize * self.in_row..(row as usize + 1) * self.in_row).unwrap_or_default()
    }

    #[inline(always)]
    fn seats(&mut self, row: u32, seats: Range<usize>) -> &mut [[u32; 4]] {
        let first = row as usize * self.in_row;
        self.quads.get_mut(first + seats.start..first + seats.end).unwrap_or_default()
    }

    #[inline(always)]
    fn get(&self, row: u32, quad: usize) -> i32x4 {
        bytemuck::cast(self.quads.get(row as usize * self.in_row + quad).copied().unwrap_or_default())
    }
}

/// Which fragments may not share a group, since one can see what the other has done.
#[derive(Clone, Copy)]
enum Order {
    Free,
    BySample,
    ByPixel,
}

/// One word of the texels of one surface, and the row that has it.
struct Transfer {
    surface: usize,
    sample: usize,
    word: usize,
    row: u32,
    is_blended: bool,
}

fn transfers(shading: &Shading) -> Vec<Transfer> {
    let mut all = Vec::new();
    for (number, (attachment, first_row)) in shading.rows().enumerate() {
        let (samples, words) = (shading.samples as usize, attachment.format.texel_words());
        for sample in 0..samples {
            let first_row = first_row as usize + sample % shading.texels_of(attachment) as usize * words;
            let (surface, is_blended) = (number * samples + sample, attachment.blend.is_some());
            all.extend((0..words).map(|word| Transfer {
                surface,
                sample,
                word,
                row: (first_row + word) as u32,
                is_blended,
            }));
        }
    }
    all
}

pub(super) struct Shader<'a> {
    pub watched: Option<Watched>,
    plan: &'a Plan<'a>,
    group: Group<'a>,
    /// A bit for each row before [`row::KEPT`] that the kernel reads.
    wanted_rows: u32,
    waiting: Vec<Quad>,
    /// For each of those, if the tests come late.
    tested: Vec<Tested>,
    order: Order,
    transfers: Vec<Transfer>,
    tests_late: bool,
}

impl<'a> Shader<'a> {
    pub fn new(plan: &'a Plan<'a>, mut group: Group<'a>) -> Self {
        let (draw, kernel) = (plan.draw, &plan.draw.fragments.lifted.kernel);
        group.fill(abi::row::LANE, |lane| lane as u32);
        let blends = draw.shading.attachments.iter().any(|attachment| attachment.blend.is_some());
        let order = match () {
            () if plan.has_effects => Order::ByPixel,
            () if blends => Order::BySample,
            () => Order::Free,
        };
        Self {
            watched: None,
            plan,
            group,
            wanted_rows: (0..row::KEPT).fold(0, |bits, row| bits | u32::from(kernel.reads_row(row)) << row),
            waiting: Vec::new(),
            tested: Vec::new(),
            order: if plan.sees_subgroups { Order::Free } else { order },
            transfers: transfers(draw.shading),
            tests_late: matches!(plan.tests, Some((_, Timing::Late | Timing::Both))),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, band: &mut Band, quads: &[Quad], origin: &Origin, ticket: Ticket) -> Result<(), Halt> {
        if !self.plan.draw.shading.is_per_sample {
            return self.add_invocations(band, quads, origin, ticket);
        }
        for sample in 0..self.plan.draw.shading.samples {
            let mut own = quads.to_vec();
            let own = thinned_out(&mut own, |quad| quad.coverage & 0xF << (4 * sample));
            self.add_invocations(band, own, origin, ticket)?;
        }
        Ok(())
    }

    /// Their places go up.
    fn add_invocations(
        &mut self,
        band: &mut Band,
        mut quads: &[Quad],
        origin: &Origin,
        ticket: Ticket,
    ) -> Result<(), Halt> {
        let capacity = self.group.lanes / 4;
        if self.must_wait(&quads[..quads.len().min(capacity - self.waiting.len())]) {
            self.finish(band, ticket)?;
        }
        while !quads.is_empty() {
            let (now, later) = quads.split_at(quads.len().min(capacity - self.waiting.len()));
            self.seat(now, origin);
            if self.tests_late {
                self.tested.extend(now.iter().map(|&quad| origin.tested(quad)));
            }
            if self.waiting.len() == capacity {
                self.finish(band, ticket)?;
            }
            quads = later;
        }
        Ok(())
    }

    #[inline(always)]
    fn must_wait(&self, quads: &[Quad]) -> bool {
        let always = match self.order {
            Order::Free => return false,
            Order::BySample => 0,
            Order::ByPixel => u32::MAX,
        };
        let (Some(first), Some(last)) = (quads.first(), quads.last()) else { return false };
        let meet = |a: &Quad, b: &Quad| a.place == b.place && a.coverage & b.coverage | always != 0;
        let mut near = self.waiting.iter().filter(|other| (first.place..=last.place).contains(&other.place));
        near.any(|other| quads.iter().any(|quad| meet(quad, other)))
    }

    /// Fills the rows of their lanes.
    #[inline(always)]
    fn seat(&mut self, quads: &[Quad], Origin { planes, records: [a, b, c], primitive, is_front }: &Origin) {
        let (mut rows, seats) = (Rows::of(&mut self.group), self.waiting.len()..self.waiting.len() + quads.len());
        let wants = |row: u32| self.wanted_rows >> row & 1 == 1;
        let corners = i32x4::from_array([*a, *b, *c, planes.origin.0].map(u32::cast_signed));
        let [inverse_w, second, third] = value::PERSPECTIVE.map(|at| planes.values[at]);
        // Nearly every kernel reads these five rows, and one loop is much faster than five.
        let mut usual = rows.quads[row::QUAD as usize * rows.in_row..].chunks_exact_mut(rows.in_row);
        let [of_quads, of_corners, of_w, of_second, of_third] =
            std::array::from_fn(|_| &mut usual.next().expect("the kernel has the row")[seats.start..][..quads.len()]);
        for (at, quad) in quads.iter().enumerate() {
            of_quads[at] = bytemuck::cast([*quad; 2]);
            of_corners[at] = bytemuck::cast(corners);
            [of_w[at], of_second[at], of_third[at]] = [inverse_w, second, third].map(bytemuck::cast);
        }
        let others = [
            (row::LINEAR[0], bytemuck::cast(planes.values[value::LINEAR[0]])),
            (row::LINEAR[1], bytemuck::cast(planes.values[value::LINEAR[1]])),
            (row::DEPTH, bytemuck::cast(planes.values[value::DEPTH])),
            (row::PRIMITIVE, [*primitive, mask_word(*is_front), 0, 0]),
        ];
        for (row, words) in others {
            if wants(row) {
                rows.seats(row, seats.clone()).fill(words);
            }
        }
        if wants(abi::row::MUTED) {
            for (lanes, &quad) in rows.seats(abi::row::MUTED, seats).iter_mut().zip(quads) {
                let outside = Quad { coverage: pixels_inside(Area::of(self.plan.draw.region), quad) ^ 0xF, ..quad };
                *lanes = bytemuck::cast(outside.mask(0));
            }
        }
        self.waiting.extend_from_slice(quads);
    }

    /// Shades and writes the quads that wait.
    pub fn finish(&mut self, band: &mut Band, ticket: Ticket) -> Result<(), Halt> {
        if self.waiting.is_empty() {
            return Ok(());
        }
        self.load_destinations(band);
        let outcome = self.run_kernel(ticket);
        if outcome.is_ok() {
            self.drop_samples(band);
            self.store_texels(band);
        }
        self.waiting.clear();
        self.tested.clear();
        outcome
    }

    fn load_destinations(&mut self, band: &mut Band) {
        for &Transfer { surface, sample, word, row, .. } in self.transfers.iter().filter(|it| it.is_blended) {
            let (surface, mut rows) = (&mut band.colours[surface], Rows::of(&mut self.group));
            if !self.plan.draw.shading.is_per_sample {
                surface.load_all(&self.waiting, word, rows.row(row));
                continue;
            }
            for (lanes, quad) in rows.row(row).iter_mut().zip(&self.waiting).filter(|(_, it)| it.mask(sample).any()) {
                *lanes = bytemuck::cast(surface.load(quad.place, word));
            }
        }
    }

    fn run_kernel(&mut self, ticket: Ticket) -> Result<(), Halt> {
        let Self { plan, group, waiting, .. } = self;
        let (launch, empty_lanes) = (plan.draw.fragments, 4 * waiting.len()..group.lanes);
        if !empty_lanes.is_empty() {
            group.exchange().fill(row::QUAD, empty_lanes, 0);
        }
        let invocation = |lane: usize| {
            let Some(Quad { place, coverage }) = waiting.get(lane / 4) else { return u64::MAX };
            // A helper is never traced, and one past the edge goes by its neighbour's number in a message.
            if launch.traced.is_some() && coverage & in_all_samples(1 << (lane % 4)) == 0 {
                return u64::MAX;
            }
            let along = |axis: usize| (place.along()[axis] + (lane as u32 >> axis & 1)).min(plan.draw.size[axis] - 1);
            u64::from(along(1)) * u64::from(plan.draw.size[0]) + u64::from(along(0))
        };
        let mut stop = launch.start(group, ticket, &invocation)?;
        while stop == Stop::Barrier {
            stop = launch.resume(group, ticket, &invocation)?;
        }
        Ok(())
    }

    /// Those that the shader dropped, and then those that fail late tests.
    fn drop_samples(&mut self, band: &mut Band) {
        let Plan { draw, tests, drops_samples, .. } = self.plan;
        if !drops_samples && !self.tests_late {
            return;
        }
        let rows = Rows::of(&mut self.group);
        if *drops_samples {
            for (seat, quad) in self.waiting.iter_mut().enumerate() {
                let of_sample = |sample: u32| (rows.get(row::KEPT, seat) << (31 - sample)).to_bitmask() << (4 * sample);
                let kept = (0..draw.shading.samples).map(of_sample).sum::<u32>();
                if let Some(watched) = self.watched.as_mut().filter(|it| it.is_in(*quad)) {
                    watched.is_discarded = watched.quad.coverage & kept == 0;
                }
                quad.coverage &= kept;
            }
        }
        let Some((tests, _)) = tests.as_ref().filter(|_| self.tests_late) else { return };
        let [sets_depth, sets_stencil] =
            [BuiltIn::FragDepth, BuiltIn::FragStencilRefEXT].map(|it| draw.fragments.listing.has_output(it));
        for (seat, (quad, tested)) in self.waiting.iter_mut().zip(&mut self.tested).enumerate() {
            if sets_depth {
                (tested.depths, tested.per_pixel) =
                    (bytemuck::cast::<_, f32x4>(rows.get(row::NEW_DEPTH, seat)), [0.0; 2]);
            }
            tested.references = sets_stencil.then(|| rows.get(row::STENCIL_REFERENCE, seat));
            if let Some(watched) = self.watched.as_mut().filter(|it| it.is_in(*quad)) {
                watched.late = Some(tests.verdict(&band.depth, *watched, tested));
            }
            quad.coverage = tests.run(&mut band.depth, *quad, tested, true);
        }
    }

    fn store_texels(&mut self, band: &mut Band) {
        let mut rows = Rows::of(&mut self.group);
        for &Transfer { surface, sample, word, row, .. } in &self.transfers {
            band.colours[surface].store_all(&self.waiting, sample, word, rows.row(row));
        }
        for (sample, surface) in band.drawn.iter_mut().enumerate() {
            self.waiting.iter().for_each(|quad| surface.store(quad.place, 0, i32x4::splat(-1), quad.mask(sample)));
        }
    }
}
