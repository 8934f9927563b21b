//! The pictures that a report's page shows.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Mutex, PoisonError};

use crate::error::printable;
use crate::resource::Picture;

/// Of PNG files. A change to a header can fail a thousand large pictures, and no browser would open them all.
const MOST_BYTES: usize = 64 << 20;

/// A PNG file and what it shows.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Figure {
    pub caption: &'static str,
    pub png: Vec<u8>,
}

#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Exhibits {
    /// By the name of their case. A list is empty if there was no more room.
    pub figures: BTreeMap<String, Vec<Figure>>,
    bytes: usize,
}

impl fmt::Debug for Exhibits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.figures.keys()).finish()
    }
}

/// Collects them from many threads.
#[derive(Default)]
pub(super) struct Gallery(Mutex<Exhibits>);

impl Gallery {
    /// `wanted` is what the new picture should have been, with its caption.
    pub fn add(&self, case: &str, wanted: Option<(&'static str, &Picture)>, new: &Picture, marked: Option<&Picture>) {
        let pictures = [wanted, Some(("new", new)), marked.map(|marked| ("difference", marked))];
        let exhibits = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let has_room = exhibits().bytes < MOST_BYTES;
        let encode = |(caption, picture): (&'static str, &Picture)| {
            let mut png = Vec::new();
            picture.write_png(&mut png).ok().map(|()| Figure { caption, png })
        };
        let figures: Vec<Figure> =
            if has_room { pictures.into_iter().flatten().filter_map(encode).collect() } else { Vec::new() };
        let mut exhibits = exhibits();
        exhibits.bytes += figures.iter().map(|figure| figure.png.len()).sum::<usize>();
        exhibits.figures.insert(printable(case).into_owned(), figures);
    }

    pub fn take(&self) -> Exhibits {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
