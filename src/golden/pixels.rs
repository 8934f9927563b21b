//! Says how two pictures differ, in words and in a third picture.

use crate::resource::Picture;

/// A line about the difference and, if the sizes agree, the actual picture in dim grey with what differs in red.
pub(super) fn compare(golden: &Picture, actual: &Picture) -> (String, Option<Picture>) {
    let (width, height) = (actual.width(), actual.height());
    if (golden.width(), golden.height()) != (width, height) {
        return (format!("the picture is {width}x{height} and was {}x{}\n", golden.width(), golden.height()), None);
    }
    let (mut differing, mut largest, mut largest_at) = (0usize, 0, 0);
    let mut marked = Vec::with_capacity(actual.rgba().len());
    let (old_pixels, new_pixels) = (golden.rgba().as_chunks::<4>().0, actual.rgba().as_chunks::<4>().0);
    for (at, (old, new)) in old_pixels.iter().zip(new_pixels).enumerate() {
        let difference = old.iter().zip(new).fold(0, |most, (&old, &new)| old.abs_diff(new).max(most));
        differing += usize::from(difference > 0);
        if difference > largest {
            (largest, largest_at) = (difference, at);
        }
        let grey = new[0] / 12 + new[1] / 6 + new[2] / 24;
        // A difference of one step must be as easy to find as a large one, which only turns from red to yellow.
        marked.extend(if difference == 0 { [grey, grey, grey, 255] } else { [255, difference, 0, 255] });
    }
    let (x, y, all) = (largest_at % width as usize, largest_at / width as usize, new_pixels.len());
    let text = format!("{differing} of {all} pixels differ, by at most {largest}/255 at ({x}, {y})\n");
    (text, Some(Picture::new(width, height, marked)))
}
