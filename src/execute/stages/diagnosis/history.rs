//! The accesses to one word that a later one could race with.

#[derive(Clone, Copy)]
pub(super) struct Past {
    pub invocation: u32,
    pub instruction: u32,
    pub barriers: [u32; 2],
    /// How many atomics its workgroup had done.
    pub atomics: u32,
    pub writes: bool,
    pub is_atomic: bool,
}

/// What it would take to put one access before another.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    /// They are of one invocation, or a barrier lies between.
    None,
    InSubgroup,
    InWorkgroup,
    BetweenWorkgroups,
}

/// The last access of some kind, and an earlier one with the widest gap to it.
type LastTwo = [Option<Past>; 2];

/// Each kind is kept apart, since an access is in order with its like but takes no other's place.
#[derive(Clone, Copy, Default)]
pub(super) struct Accesses {
    writes: LastTwo,
    /// What both of those wrote.
    stored: u32,
    atomics: LastTwo,
    reads: LastTwo,
}

impl Accesses {
    fn all(&self) -> impl Iterator<Item = &Past> {
        self.writes.iter().chain(&self.atomics).chain(&self.reads).flatten()
    }

    /// Those that must be in order with this access.
    pub fn rivals(&self, now: Past, stored: u32) -> impl Iterator<Item = &Past> {
        let is_plain_write = |it: &Past| it.writes && !it.is_atomic;
        self.all().filter(move |earlier| {
            // Invocations that all set a flag agree on the result.
            let changes_nothing = is_plain_write(earlier) && is_plain_write(&now) && self.stored == stored;
            let clashes = (earlier.writes || now.writes) && !(earlier.is_atomic && now.is_atomic);
            clashes && !changes_nothing
        })
    }

    pub fn record(&mut self, now: Past, stored: u32, gap: impl Fn(&Past) -> Gap) {
        let [last, other] = match (now.is_atomic, now.writes) {
            (true, _) => &mut self.atomics,
            (false, false) => &mut self.reads,
            (false, true) => {
                if std::mem::replace(&mut self.stored, stored) != stored {
                    self.writes = LastTwo::default();
                }
                &mut self.writes
            }
        };
        *other = other.iter().chain(&*last).copied().max_by_key(gap);
        *last = Some(now);
    }
}

#[derive(Clone, Default)]
pub(super) struct History {
    whole: Accesses,
    /// In its place, once an access has taken only some bytes.
    by_byte: Option<Box<[Accesses; 4]>>,
    /// For workgroup memory, the one that has it now.
    pub workgroup: u64,
    pub shadows: [u32; 2],
    pub written_bytes: u8,
}

impl History {
    /// Workgroup memory starts anew. It stays split, since the next workgroup uses it alike.
    pub fn clear_for(&mut self, workgroup: u64) {
        self.parts(0b1111).for_each(|part| *part = Accesses::default());
        (self.workgroup, self.shadows, self.written_bytes) = (workgroup, [0; 2], 0);
    }

    /// Makes ready for an access to these bytes, one bit each. Returns whether that took more memory.
    pub fn split_for(&mut self, bytes: u8) -> bool {
        let splits = bytes != 0b1111 && self.by_byte.is_none();
        if splits {
            self.by_byte = Some(Box::new([self.whole; 4]));
        }
        splits
    }

    pub fn parts(&mut self, bytes: u8) -> impl Iterator<Item = &mut Accesses> {
        let all = self.by_byte.as_mut().map_or(std::slice::from_mut(&mut self.whole), |each| &mut each[..]);
        all.iter_mut().enumerate().filter(move |(at, _)| bytes >> at & 1 == 1).map(|(_, part)| part)
    }
}
