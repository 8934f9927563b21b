//! The memory behind a run's buffers and images.

use std::borrow::Cow;
use std::ops::{Deref, DerefMut, Range};

use crate::error::{Error, Result};
use crate::execute::kernel::MemoryId;
use crate::listing::Resource;
use crate::resource::{Image, SRGB_TO_LINEAR};

/// Every memory of a run.
pub(crate) struct Stores<'a> {
    /// By the index of their ids.
    pub all: Vec<Store<'a>>,
    /// The indices, ascending, of those that hold zeros in place of something that the job doesn't give.
    stand_ins: Vec<u16>,
    /// The job's named buffers, in order, each as a result shows it.
    pub named: Vec<(Resource, MemoryId)>,
}

impl<'a> Stores<'a> {
    /// Starts with places for the parameters and the immutables.
    pub(super) fn new() -> Self {
        let all = vec![Store::of_words(Vec::new()), Store::Borrowed(&[0])];
        Self { all, stand_ins: Vec::new(), named: Vec::new() }
    }

    pub fn add(&mut self, store: Store<'a>, constant: bool, is_given: bool) -> Result<MemoryId> {
        let index = u16::try_from(self.all.len())
            .map_err(|_| Error::limit(format!("the job is past the limit of {} buffers and images", u16::MAX)))?;
        self.all.push(store);
        if !is_given {
            self.stand_ins.push(index);
        }
        Ok(MemoryId { index, constant })
    }

    pub fn is_stand_in(&self, memory: MemoryId) -> bool {
        self.stand_ins.binary_search(&memory.index).is_ok()
    }

    /// Leaves an empty store in its place.
    pub fn take(&mut self, memory: MemoryId) -> Store<'a> {
        std::mem::replace(&mut self.all[usize::from(memory.index)], Store::Borrowed(&[]))
    }

    pub fn copy_back(&mut self) {
        self.all.iter_mut().for_each(Store::copy_back);
    }

    /// The linear values of the sRGB codes.
    pub fn add_srgb_table(&mut self) -> Result<MemoryId> {
        self.add(Store::Borrowed(&SRGB_TO_LINEAR), true, true)
    }
}

/// What is behind a [`MemoryId`] during a run.
pub(crate) enum Store<'a> {
    Borrowed(&'a [u32]),
    InPlace(&'a mut [u32]),
    Owned(Owned<'a>),
    Image(Image),
    /// Each thread has its own, of this many words for a workgroup.
    Workgroup(usize),
    Shared(Share),
}

/// Some or all of one of a sequence's [`Named`](super::shared::Named) buffers and images.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Share {
    pub slot: usize,
    /// At least one.
    pub words: Range<usize>,
    /// In bytes, as run-time arrays count it.
    pub len: usize,
}

pub(crate) struct Owned<'a> {
    pub words: Words,
    /// In bytes, as run-time arrays count it.
    pub len: usize,
    /// The bytes that the shader can reach. Past `len` only where a larger block shares the binding.
    pub room: usize,
    /// If the words are a copy of the caller's bytes, they go back there after the run.
    pub origin: Option<&'a mut [u8]>,
}

impl<'a> Store<'a> {
    /// To be read only. Nothing is copied if they are whole, aligned words.
    pub fn of_bytes(bytes: Cow<'a, [u8]>) -> Self {
        if let Cow::Borrowed(bytes @ [_, ..]) = bytes
            && let Ok(words) = bytemuck::try_cast_slice(bytes)
        {
            return Store::Borrowed(words);
        }
        let len = bytes.len();
        Store::Owned(Owned { words: Words::new(bytes, len), len, room: len, origin: None })
    }

    pub fn of_words(mut words: Vec<u32>) -> Self {
        let len = 4 * words.len();
        words.resize(words.len().max(1), 0);
        Store::Owned(Owned { words: Words::Made(words), len, room: len, origin: None })
    }

    /// Makes an image writable. Its texels are copied only if it has a clone.
    pub(super) fn own_texels(&mut self) {
        *self = match std::mem::replace(self, Store::Borrowed(&[])) {
            Store::Image(image) => Store::of_words(image.into_words()),
            other => other,
        };
    }

    /// Whether it is a buffer that ends with its last word.
    pub(super) fn fills_its_words(&self) -> bool {
        match self {
            Store::Borrowed(_) | Store::InPlace(_) => true,
            Store::Owned(owned) => owned.len == 4 * owned.words.len(),
            Store::Shared(share) => share.len == 4 * share.words.len(),
            Store::Image(_) | Store::Workgroup(_) => false,
        }
    }

    /// In bytes.
    pub fn len(&self) -> usize {
        match self {
            Store::Borrowed(words) => 4 * words.len(),
            Store::InPlace(words) => 4 * words.len(),
            Store::Owned(owned) => owned.len,
            Store::Shared(share) => share.len,
            Store::Image(_) | Store::Workgroup(_) => 0,
        }
    }

    /// Empty unless they can be changed.
    pub fn words(&self) -> &[u32] {
        match self {
            Store::InPlace(words) => words,
            Store::Owned(owned) => &owned.words,
            Store::Borrowed(_) | Store::Image(_) | Store::Workgroup(_) | Store::Shared(_) => &[],
        }
    }

    pub fn words_mut(&mut self) -> &mut [u32] {
        match self {
            Store::InPlace(words) => words,
            Store::Owned(owned) => &mut owned.words,
            Store::Borrowed(_) | Store::Image(_) | Store::Workgroup(_) | Store::Shared(_) => &mut [],
        }
    }

    /// Updates the caller's bytes, if they could not be written in place.
    pub fn copy_back(&mut self) {
        if let Store::Owned(Owned { words, origin: Some(origin), .. }) = self {
            origin.copy_from_slice(&bytemuck::cast_slice(words)[..origin.len()]);
        }
    }
}

/// At least one word. A `Vec<u8>` cannot become a `Vec<u32>` without a copy, so it is kept as it is.
#[derive(Debug)]
pub(crate) enum Words {
    Made(Vec<u32>),
    /// Aligned, and whole words.
    Adopted(Vec<u8>),
}

impl Words {
    /// The bytes, and then zeros up to `len` bytes and to the end of a word.
    pub(super) fn new(mut bytes: Cow<[u8]>, len: usize) -> Self {
        let count = len.div_ceil(4).max(1);
        if let Cow::Owned(own) = &mut bytes {
            own.reserve_exact(4 * count - own.len());
            own.resize(4 * count, 0);
            if own.as_ptr().cast::<u32>().is_aligned() {
                return Words::Adopted(std::mem::take(own));
            }
        }
        let mut words = vec![0u32; count];
        bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(&bytes);
        Words::Made(words)
    }
}

impl Deref for Words {
    type Target = [u32];

    fn deref(&self) -> &[u32] {
        match self {
            Words::Made(words) => words,
            Words::Adopted(bytes) => bytemuck::cast_slice(bytes),
        }
    }
}

impl DerefMut for Words {
    fn deref_mut(&mut self) -> &mut [u32] {
        match self {
            Words::Made(words) => words,
            Words::Adopted(bytes) => bytemuck::cast_slice_mut(bytes),
        }
    }
}
