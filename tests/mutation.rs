//! Damaged modules, listings, jobs and images must give an answer or an error, never a panic or a hang.

mod error_text;
mod seeded;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use error_text::check_error;
use seeded::{Evidence, Random, fixtures, for_each_case};
use spv2rp::{Backend, Image, Invocation, Job, Listing, Module, Picture, Result, Settings, Shader};

const EDGE_WORDS: [u32; 16] = [0, 1, 2, 3, 4, 5, 8, 16, 32, 64, 255, 1_000, 0xffff, 0x7fff_ffff, 0x8000_0000, u32::MAX];
const EDGE_NUMBERS: &str = "0 1 2 3 4 5 7 8 16 32 33 64 65 -1 255 1000 32768 65536 2147483647 2147483648 4294967295 \
                            4294967296 18446744073709551615 0.5 1e39 -0.0";
const JSON_VALUES: [&str; 9] = ["null", "true", "[]", "{}", "\"\"", "[[1, 2], [3]]", "[0, 0, 0]", "\"nan\"", "\"0:0\""];

/// A shader among the fixtures, and a job that fits it.
struct Fixture {
    shader: PathBuf,
    job: Option<PathBuf>,
}

impl Fixture {
    fn of_shader(shader: PathBuf) -> Self {
        Self { job: Some(shader.with_extension("job.json")).filter(|job| job.exists()), shader }
    }

    fn job(&self) -> Job<'static> {
        self.job.as_ref().and_then(|path| Job::load(path).ok()).unwrap_or_default()
    }

    fn listing(&self) -> Result<Listing> {
        translate(&Module::load(&self.shader)?, self.job().settings())
    }
}

fn translate(module: &Module, settings: &Settings) -> Result<Listing> {
    module.translate(&settings.clone().entry(module.entries().pop().unwrap_or_default()))
}

/// Runs a listing in one of the ways there are, and reads all of the answer.
fn run(random: &mut Random, listing: Listing, job: Job) -> Result<()> {
    // A damaged job may rightly ask for hours of work.
    let flag = Arc::new(AtomicBool::new(false));
    let job = job.max_iterations(200).cancel_with(flag.clone());
    let mut job = job.on_progress(move |_, tasks| flag.store(tasks > 16, Ordering::Relaxed));
    let [width, height] = job.pixels();
    job = job.region([0; 2], [width.min(6), height.min(3)]);
    let first = match listing.stage_name() {
        "fragment" => Invocation::Pixel([0; 2]),
        "vertex" => Invocation::Vertex(0),
        _ => Invocation::Global([0; 3]),
    };
    let can_draw = listing.makes_picture();
    let shader = Shader::new(listing).threads(1).backend(random.pick(&[Backend::Native, Backend::Portable]));
    let answer = match random.below(8) {
        0 => serde_json::to_vec(&shader.trace(&mut job, first)?).unwrap(),
        1 if can_draw => shader.draw(&mut job)?.rgba().to_vec(),
        way => serde_json::to_vec(&shader.run(&mut job.diagnose(way == 2))?).unwrap(),
    };
    assert!(!answer.is_empty());
    Ok(())
}

/// Whatever is accepted must print as a listing that is accepted too.
fn translate_and_run(random: &mut Random, bytes: &[u8], job: Job) -> Result<()> {
    let _evidence = Evidence { name: "module", bytes };
    let listing = translate(&Module::from_bytes(bytes)?, job.settings()).inspect_err(|error| {
        assert!(!error.to_string().contains("op #"), "the translator made an op that doesn't verify: {error}");
    })?;
    let text = listing.to_string();
    for printed in [&text, &listing.annotated()] {
        let parsed: Listing = printed.parse().unwrap_or_else(|error| panic!("the listing doesn't parse: {error}"));
        assert_eq!(parsed.instruction_count(), listing.instruction_count());
    }
    assert!(!listing.describe().to_string().is_empty());
    assert!(listing.starter_job("shader", None).starts_with('{'));
    run(random, listing, job.with_settings(Settings::default()))
}

/// Checks every error's text, and that the damage is neither always harmless nor always caught at the door.
fn survive(usual_count: u64, mut case: impl FnMut(&mut Random) -> Result<()>) {
    let (mut answers, mut errors) = (0, 0);
    for_each_case(usual_count, |random| match case(random).inspect_err(check_error) {
        Ok(()) => answers += 1,
        Err(_) => errors += 1,
    });
    println!("{answers} answers, {errors} errors");
    assert!(answers + errors < 200 || answers > 0 && errors > 0, "{answers} answers, {errors} errors");
}

fn damage_bytes(random: &mut Random, bytes: &mut Vec<u8>) {
    let at = random.below(bytes.len().max(1));
    match random.below(8) {
        _ if bytes.len() < 4 => {}
        0 => bytes.truncate(at),
        1 => bytes.insert(at, random.word() as u8),
        2 | 3 => bytes[at] ^= 1 << random.below(8),
        _ => {
            let words = bytes.as_chunks_mut().0;
            // Headers come first, and matter most.
            let end = random.pick(&[words.len(), words.len().min(26)]);
            words[random.below(end)] = random.pick(&EDGE_WORDS).to_le_bytes();
        }
    }
}

/// Keeps the instructions' lengths right, so that the damage gets past the reader.
fn damage_binary(random: &mut Random, bytes: &[u8]) -> Vec<u8> {
    let words: Vec<u32> = bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect();
    let (header, mut rest) = words.split_at(5);
    let mut instructions = Vec::new();
    while let Some(first) = rest.first() {
        instructions.push(rest.split_off(..(first >> 16) as usize).unwrap().to_vec());
    }
    for _ in 0..random.pick(&[1, 1, 1, 2, 4]) {
        let (at, other) = (random.below(instructions.len()), random.pick(&instructions));
        let operand = random.below(instructions[at].len());
        match random.below(10) {
            0 => drop(instructions.remove(at)),
            1 => instructions.insert(at, other),
            2 => instructions[at].truncate(operand + 1),
            3 => instructions[at].push(random.pick(&other)),
            4 => instructions[at][operand] = random.pick(&EDGE_WORDS),
            5 | 6 => instructions[at][operand] = instructions[at][operand].wrapping_add(random.pick(&[1, u32::MAX])),
            _ => instructions[at][operand] = other[operand.min(other.len() - 1)],
        }
    }
    instructions.iter_mut().for_each(|words| words[0] = words[0] & 0xffff | (words.len() as u32) << 16);
    header.iter().chain(instructions.iter().flatten()).flat_map(|word| word.to_le_bytes()).collect()
}

/// Splits a line into words and the single characters between them.
fn tokens(line: &str) -> Vec<String> {
    let is_word = |c: &char| c.is_alphanumeric() || "%_".contains(*c);
    let characters: Vec<char> = line.trim().chars().collect();
    characters.chunk_by(|first, second| is_word(first) && is_word(second)).map(String::from_iter).collect()
}

fn is_number(token: &str) -> bool {
    token.starts_with(|c: char| c.is_ascii_digit())
}

/// Mostly puts a word in the place of one like it: an id for an id, a type for a type, an opcode for an opcode.
/// `donor` is another file of the same kind, which has words that this one lacks.
fn damage_text(random: &mut Random, text: &str, donor: &str) -> Vec<u8> {
    let split = |text: &str| Vec::from_iter(text.lines().filter(|line| !line.starts_with(';')).map(tokens));
    let (mut lines, donor) = (split(text), split(donor));
    for _ in 0..random.pick(&[1, 1, 1, 2, 3]) {
        let (at, other) = (random.below(lines.len()), random.below(lines.len()));
        let words = Vec::from_iter((0..lines[at].len()).filter(|&it| lines[at][it].contains(char::is_alphanumeric)));
        let Some(&column) = words.get(random.below(words.len().max(1))) else { continue };
        let old = lines[at][column].clone();
        match random.below(20) {
            0 if lines.len() > 1 => drop(lines.remove(at)),
            1 => lines.insert(at, lines[other].clone()),
            2 => lines.swap(at, other),
            3 => lines.insert(at, random.pick(&donor)),
            4 => lines[at].truncate(column),
            5 => lines[at][column] = format!("{old} {old}"),
            _ if is_number(&old) => lines[at][column] = random.pick(&Vec::from_iter(EDGE_NUMBERS.split(' '))).into(),
            choice => {
                let is_id = old.starts_with('%');
                let pool = match choice {
                    ..12 if is_id => &lines[at.saturating_sub(12)..=at],
                    ..12 => &donor,
                    _ => &lines,
                };
                let is_alike = |token: &&String| match is_id {
                    true => token.starts_with('%'),
                    false => token.starts_with(char::is_alphabetic) && token.starts_with("Op") == old.starts_with("Op"),
                };
                let same_column = pool.iter().filter(|line| line.len() == lines[at].len()).map(|line| &line[column]);
                let mut alike: Vec<&String> = same_column.filter(is_alike).filter(|it| **it != old).collect();
                if alike.is_empty() || random.percent(30) {
                    alike.extend(pool.iter().flatten().filter(is_alike));
                }
                alike.push(&old);
                lines[at][column] = random.pick(&alike).clone();
            }
        }
    }
    let mut bytes: Vec<u8> = lines.iter().flat_map(|line| (line.concat() + "\n").into_bytes()).collect();
    if random.percent(3) {
        damage_bytes(random, &mut bytes);
    }
    bytes
}

/// Puts a value of another type or length somewhere in a job.
fn damage_json(random: &mut Random, value: &mut serde_json::Value) {
    use serde_json::Value::{Array, Object};
    match value {
        Object(members) if !members.is_empty() && random.percent(90) => {
            let at = random.below(members.len());
            damage_json(random, members.values_mut().nth(at).unwrap());
        }
        Array(items) if !items.is_empty() && random.percent(80) => match (random.below(4), random.below(items.len())) {
            (0, at) => drop(items.remove(at)),
            (1, at) => items.push(items[at].clone()),
            (_, at) => damage_json(random, &mut items[at]),
        },
        _ if random.percent(20) => *value = Array(vec![value.clone(); 1 + random.below(3)]),
        _ => *value = random.pick(&JSON_VALUES).parse().unwrap(),
    }
}

fn read_text(path: &Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned()
}

#[test]
fn damaged_binaries() {
    let shaders = fixtures(&[".spv"]);
    survive(1_000, |random| {
        let fixture = Fixture::of_shader(random.pick(&shaders));
        let mut bytes = damage_binary(random, &std::fs::read(&fixture.shader).unwrap());
        if random.percent(10) {
            damage_bytes(random, &mut bytes);
        }
        translate_and_run(random, &bytes, fixture.job())
    });
}

#[test]
fn damaged_assembly() {
    let shaders = fixtures(&[".spvasm"]);
    survive(400, |random| {
        let (fixture, donor) = (Fixture::of_shader(random.pick(&shaders)), read_text(&random.pick(&shaders)));
        let bytes = damage_text(random, &read_text(&fixture.shader), &donor);
        translate_and_run(random, &bytes, fixture.job())
    });
}

#[test]
fn damaged_listings() {
    let shaders = fixtures(&[".spvasm", ".spv", ".skrp"]);
    survive(150, |random| {
        let [fixture, donor] = [(); 2].map(|()| Fixture::of_shader(random.pick(&shaders)));
        let [text, donor] = [&fixture, &donor].map(|it| match it.shader.extension() {
            Some(extension) if extension == "skrp" => Ok(read_text(&it.shader)),
            _ => it.listing().map(|listing| listing.to_string()),
        });
        let bytes = damage_text(random, &text?, &donor?);
        translate_and_run(random, &bytes, fixture.job())
    });
}

#[test]
fn damaged_jobs() {
    let mut jobs = fixtures(&[".job.json"]);
    jobs.retain(|path| !Job::load(path).unwrap().is_sequence());
    survive(200, |random| {
        let (path, donor) = (random.pick(&jobs), read_text(&random.pick(&jobs)));
        let whole = Job::load(&path)?;
        let mut json: serde_json::Value = read_text(&path).parse().unwrap();
        let bytes = if random.percent(50) {
            damage_json(random, &mut json);
            json.to_string().into_bytes()
        } else {
            damage_text(random, &format!("{json:#}"), &donor)
        };
        let _evidence = Evidence { name: "job.json", bytes: &bytes };
        let job = Job::from_json(&bytes, path.parent().unwrap())?;
        // Now and then the job meets a shader that it was not written for.
        let other = Job::load(random.pick(&jobs))?;
        let shader = if random.percent(15) { other.shader() } else { whole.shader() };
        run(random, translate(&Module::load(shader.unwrap())?, job.settings())?, job)
    });
}

#[test]
fn damaged_images() {
    let (images, jobs) = (fixtures(&[".ktx2", ".png"]), fixtures(&[".job.json"]));
    let bindings = |path: &PathBuf| {
        let json: serde_json::Value = read_text(path).parse().unwrap();
        let members = json["bindings"].as_object().into_iter().flatten();
        let file_of = |binding: &serde_json::Value| Some(path.with_file_name(binding["image"]["file"].as_str()?));
        Vec::from_iter(members.filter_map(|(key, binding)| Some((path.clone(), key.clone(), file_of(binding)?))))
    };
    let uses: Vec<(PathBuf, String, PathBuf)> = jobs.iter().flat_map(bindings).collect();
    survive(200, |random| {
        let (job, key, own) = random.pick(&uses);
        let mut bytes = std::fs::read(if random.percent(50) { own } else { random.pick(&images) }).unwrap();
        (0..random.pick(&[0, 1, 1, 1, 2, 3])).for_each(|_| damage_bytes(random, &mut bytes));
        let _evidence = Evidence { name: "image", bytes: &bytes };
        if let Ok(picture) = Picture::decode_png(&bytes) {
            assert_eq!(picture.rgba().len() as u32, 4 * picture.width() * picture.height());
        }
        let image = Image::decode(&bytes)?;
        let image = if random.percent(20) { image.with_mipmaps()? } else { image };
        let job = Job::load(job)?.image(&key, image);
        run(random, translate(&Module::load(job.shader().unwrap())?, job.settings())?, job)
    });
}
