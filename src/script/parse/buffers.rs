//! `BUFFER` and `IMAGE`, which share their options, and what fills them.

use super::{Parser, check_bytes, new_name};
use crate::error::{Error, Result, bail, ensure};
use crate::listing::{Number, Scalar};
use crate::resource::{Picture, Shape};
use crate::script::buffer::{Buffer, Initial};
use crate::script::layout::{Layout, Packing};
use crate::script::number;
use crate::script::tokens::{Tokens, shortened, unknown};
use crate::source;
use crate::source::input::InputKind;

const INITIALIZERS: [&str; 4] = ["DATA", "FILL", "SERIES_FROM", "FILE"];
const OPTIONS: &str = "DATA_TYPE FORMAT STD140 STD430 SIZE DIM_1D DIM_2D DIM_3D WIDTH HEIGHT DEPTH MIP_LEVELS SAMPLES";

/// What comes before the initializer.
#[derive(Default)]
struct Header<'t> {
    type_name: Option<&'t str>,
    packing: Option<Packing>,
    elements: Option<u32>,
    dimensions: Option<usize>,
    sides: [Option<u32>; 3],
    levels: Option<u32>,
    samples: Option<u32>,
}

impl Header<'_> {
    fn shape(&self) -> Result<Option<Shape>> {
        let last_given = self.sides.iter().rposition(Option::is_some);
        let Some(dimensions) = self.dimensions.or(last_given.map(|axis| axis + 1)) else { return Ok(None) };
        ensure!(self.elements.is_none(), "an image has `WIDTH` in place of `SIZE`");
        for (axis, (side, keyword)) in self.sides.iter().zip(["WIDTH", "HEIGHT", "DEPTH"]).enumerate() {
            ensure!(axis >= dimensions || side.is_some(), "a {dimensions}D image needs `{keyword}`");
            ensure!(axis < dimensions || side.unwrap_or(1) == 1, "a {dimensions}D image has no `{keyword}`");
        }
        Shape::from_sides(&self.sides.map(|side| side.unwrap_or(1))[..dimensions], false).map(Some)
    }
}

/// Lays out numbers one after another.
struct Filler<'l> {
    layout: &'l Layout,
    /// What the script holds beside these bytes.
    held_bytes: usize,
    bytes: Vec<u8>,
    numbers: usize,
    /// The first that is out of range.
    wrapped: Option<(Scalar, Number)>,
}

impl<'l> Filler<'l> {
    fn new(layout: &'l Layout, held_bytes: usize) -> Self {
        Self { layout, held_bytes, bytes: Vec::new(), numbers: 0, wrapped: None }
    }

    fn push_word(&mut self, word: &str) -> Result<()> {
        let Some(number) = number::parse(word) else {
            bail!("expected a number or `END`, found `{}`", shortened(word))
        };
        self.push(number)
    }

    fn push(&mut self, number: Number) -> Result<()> {
        if self.numbers.is_multiple_of(self.layout.cells.len()) {
            check_bytes(self.held_bytes + self.bytes.len() + self.layout.stride)?;
            self.bytes.resize(self.bytes.len() + self.layout.stride, 0);
        }
        let cell = self.layout.cell(self.numbers);
        cell.write(&mut self.bytes, number)?;
        if number::wraps(cell.scalar, number) {
            self.wrapped.get_or_insert((cell.scalar, number));
        }
        self.numbers += 1;
        Ok(())
    }
}

impl<'t> Parser<'t> {
    pub(super) fn buffer(&mut self) -> Result<()> {
        let line = self.tokens.line;
        let name = new_name(&mut self.tokens, &self.model.buffers, "buffer")?;
        let mut header = Header::default();
        self.buffer_options(&mut header)?;
        let Some(type_name) = header.type_name else { bail!("`{name}` needs a `DATA_TYPE` or a `FORMAT`") };
        let mut buffer =
            Buffer::new(line, type_name, self.layout_of(type_name, header.packing.unwrap_or(Packing::Std430))?);
        buffer.elements = header.elements.unwrap_or(0) as usize;
        if let Some(shape) = header.shape()? {
            buffer.set_shape(shape);
        }
        match self.tokens.next() {
            Some("DATA") => self.data(&mut buffer)?,
            Some("FILL") => self.fill(&mut buffer)?,
            Some("SERIES_FROM") => self.series(&mut buffer)?,
            Some("FILE") => self.data_file(&mut buffer)?,
            Some(word) => return Err(unknown("option", word, OPTIONS.split(' ').chain(INITIALIZERS))),
            None => {}
        }
        while self.image_option(&mut header)? {}
        (buffer.levels, buffer.samples) = (header.levels.unwrap_or(1), header.samples.unwrap_or(1));
        self.hold(buffer.weight()).map_err(|error| error.at_line(line))?;
        self.model.buffers.insert(name, buffer);
        Ok(())
    }

    fn buffer_options(&mut self, header: &mut Header<'t>) -> Result<()> {
        loop {
            while self.image_option(header)? {}
            let mut tokens = self.tokens.clone();
            match tokens.next() {
                Some("DATA_TYPE" | "FORMAT") => header.type_name = Some(tokens.word("a type or a format")?),
                Some("STD140") => header.packing = Some(Packing::Std140),
                Some("STD430") => header.packing = Some(Packing::Std430),
                Some("SIZE") => header.elements = Some(tokens.positive()?),
                Some("DIM_1D") => header.dimensions = Some(1),
                Some("DIM_2D") => header.dimensions = Some(2),
                Some("DIM_3D") => header.dimensions = Some(3),
                Some("WIDTH") => header.sides[0] = Some(tokens.positive()?),
                Some("HEIGHT") => header.sides[1] = Some(tokens.positive()?),
                Some("DEPTH") => header.sides[2] = Some(tokens.positive()?),
                _ => return Ok(()),
            }
            self.tokens = tokens;
        }
    }

    /// Reads one of those that may also follow a file's name, if one comes next.
    fn image_option(&mut self, header: &mut Header) -> Result<bool> {
        if self.tokens.accept("MIP_LEVELS") {
            header.levels = Some(self.tokens.positive()?);
        } else if self.tokens.accept("SAMPLES") {
            let count = |word| number::parse_whole(word).filter(|it: &u32| it.is_power_of_two() && *it <= 64);
            header.samples = Some(self.tokens.parsed("1, 2, 4, 8, 16, 32 or 64", count)?);
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    fn data(&mut self, buffer: &mut Buffer) -> Result<()> {
        let mut filler = Filler::new(&buffer.layout, self.held_bytes);
        while let Some(word) = self.tokens.next_in_block(buffer.line)? {
            filler.push_word(word)?;
        }
        let bytes = self.filled(filler, buffer.line)?;
        self.set_bytes(buffer, bytes)
    }

    fn filled(&mut self, Filler { layout, bytes, numbers, wrapped, .. }: Filler, line: u32) -> Result<Vec<u8>> {
        if let Some((scalar, number)) = wrapped {
            self.model.remarks.add_wrapped(line, scalar, number);
        }
        if !numbers.is_multiple_of(layout.cells.len()) {
            let message = format!("{numbers} numbers are not whole elements of {} each", layout.cells.len());
            return Err(Error::invalid(message).at_line(line));
        }
        Ok(bytes)
    }

    /// An image must get all its texels. Any other buffer has as many elements as it gets.
    fn set_bytes(&mut self, buffer: &mut Buffer, bytes: Vec<u8>) -> Result<()> {
        let (stated, given) = (buffer.elements, bytes.len() / buffer.layout.stride);
        if let Some(shape) = buffer.shape.filter(|_| given != stated) {
            return Err(
                Error::invalid(format!("{shape} has {stated} in all, but {given} are given")).at_line(buffer.line)
            );
        }
        if stated != 0 && given != stated {
            self.model
                .remarks
                .add(buffer.line, format!("`SIZE {stated}` is ignored, since {given} elements are given"));
        }
        (buffer.elements, buffer.initial) = (given, Initial::Bytes(bytes));
        Ok(())
    }

    fn fill(&mut self, buffer: &mut Buffer) -> Result<()> {
        ensure!(buffer.elements > 0, "`FILL` needs a `SIZE` or a `WIDTH` before it");
        let (number, mut filler) = (self.tokens.number()?, Filler::new(&buffer.layout, self.held_bytes));
        buffer.layout.cells.iter().try_for_each(|_| filler.push(number))?;
        let element = self.filled(filler, buffer.line)?;
        if element.iter().any(|&byte| byte != 0) {
            buffer.initial = Initial::Fill(element);
        }
        Ok(())
    }

    fn series(&mut self, buffer: &mut Buffer) -> Result<()> {
        ensure!(buffer.elements > 0, "`SERIES_FROM` needs a `SIZE` or a `WIDTH` before it");
        let [cell] = buffer.layout.cells[..] else { bail!("`SERIES_FROM` is for scalars, not `{}`", buffer.type_name) };
        let first = self.tokens.number()?;
        self.tokens.expect("INC_BY")?;
        let step = self.tokens.number()?;
        [first, step].into_iter().try_for_each(|number| number::bits_of(cell.scalar, number).map(drop))?;
        buffer.initial = Initial::Series { first, step };
        Ok(())
    }

    fn data_file(&mut self, buffer: &mut Buffer) -> Result<()> {
        let kind = ["TEXT", "BINARY", "PNG"].into_iter().find(|kind| self.tokens.accept(kind));
        let (path, file) = self.file(InputKind::Resource)?;
        let bytes = match kind {
            Some("TEXT") => {
                let filler = numbers_in_text(&file, Filler::new(&buffer.layout, self.held_bytes));
                self.filled(filler.map_err(|error| self.blame_file(error, &path))?, buffer.line)?
            }
            Some("BINARY") => file,
            _ => pixels_in_png(&file, buffer).map_err(|error| self.blame_file(error, &path))?,
        };
        let (len, stride) = (bytes.len(), buffer.layout.stride);
        ensure!(len.is_multiple_of(stride), "the {len} bytes of {} are not whole elements of {stride}", path.display());
        self.set_bytes(buffer, bytes)
    }
}

fn numbers_in_text<'l>(file: &[u8], mut filler: Filler<'l>) -> Result<Filler<'l>> {
    let text = source::text(file)?;
    let mut tokens = Tokens::new(&text);
    while let Some(word) = tokens.next_anywhere().filter(|word| *word != "END") {
        filler.push_word(word).map_err(|error| error.at_line(tokens.line))?;
    }
    Ok(filler)
}

/// As in Amber, the bytes are RGBA whatever the buffer's format says.
fn pixels_in_png(file: &[u8], buffer: &mut Buffer) -> Result<Vec<u8>> {
    ensure!(
        buffer.layout.stride == 4,
        "a PNG has 4 bytes a pixel, but `{}` has {}",
        buffer.type_name,
        buffer.layout.stride
    );
    let picture = Picture::decode_png(file)?;
    if buffer.shape.is_none() {
        buffer.set_shape(Shape::D2([picture.width(), picture.height()]));
    }
    Ok(picture.rgba().to_vec())
}
