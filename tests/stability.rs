//! A listing depends on the program alone, and a small change to a shader is a small change to its listing.

mod seeded;

use std::collections::{HashMap, HashSet};
use std::path::Path;

use rspirv::binary::Disassemble;
use seeded::{Evidence, Random, fixtures, for_each_case};
use similar::{Algorithm, DiffTag, capture_diff_slices};
use spv2rp::{Listing, Module, Settings};

/// The listing of each entry point that translates, in order of name.
fn listings(bytes: &[u8]) -> Vec<String> {
    let Ok(module) = Module::from_bytes(bytes) else { return Vec::new() };
    let mut entries = module.entries();
    entries.sort();
    let listings = entries.iter().filter_map(|entry| module.translate(&Settings::default().entry(entry)).ok());
    listings.map(|listing| listing.to_string()).collect()
}

#[track_caller]
fn assert_same(before: &[String], after: &[String], path: &Path) {
    let (before, after) = (before.concat(), after.concat());
    assert!(before == after, "{}:\n{}", path.display(), similar::TextDiff::from_lines(&before, &after).unified_diff());
}

/// One instruction each, without comments. A string is one word, and may span lines.
fn instructions(text: &str) -> Vec<Vec<String>> {
    let (mut lines, mut word) = (vec![Vec::new()], String::new());
    let (mut in_string, mut in_comment, mut is_escaped) = (false, false, false);
    for c in text.chars().chain(['\n']) {
        in_comment = c != '\n' && (in_comment || c == ';' && !in_string);
        if in_string || !in_comment && !c.is_whitespace() {
            word.push(c);
            in_string ^= c == '"' && !is_escaped;
            is_escaped = c == '\\' && !is_escaped;
            continue;
        }
        lines.last_mut().unwrap().extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
        lines.extend((c == '\n').then(Vec::new));
    }
    lines.retain(|line| !line.is_empty());
    lines
}

fn opcode(line: &[String]) -> &str {
    &line[if line[0].starts_with('%') { 2 } else { 0 }]
}

fn ids(line: &[String]) -> impl Iterator<Item = &String> {
    line.iter().filter(|word| word.starts_with('%'))
}

/// Rewrites a random fixture, and compares its listings with those from before.
fn assert_unchanged_by(rewrite: impl Fn(&mut Random, &mut Vec<Vec<String>>)) {
    let shaders = fixtures(&[".spvasm"]);
    for_each_case(100, |random| {
        let path = random.pick(&shaders);
        let original = std::fs::read_to_string(&path).unwrap();
        let mut lines = instructions(&original);
        // Some files hold several modules.
        if lines.iter().filter(|line| opcode(line) == "OpMemoryModel").count() == 1 {
            rewrite(random, &mut lines);
            let text: String = lines.iter().map(|line| line.join(" ") + "\n").collect();
            let _evidence = Evidence { name: "rewritten.spvasm", bytes: text.as_bytes() };
            assert_same(&listings(original.as_bytes()), &listings(text.as_bytes()), &path);
        }
    });
}

#[test]
fn other_names_for_ids_change_nothing() {
    assert_unchanged_by(|random, lines| {
        let mut numbers = Vec::from_iter(1..=2 * lines.len());
        random.shuffle(&mut numbers);
        let mut renamed = HashMap::new();
        for word in lines.iter_mut().flatten().filter(|word| word.starts_with('%')) {
            *word = renamed.entry(word.clone()).or_insert_with(|| format!("%{}", numbers.pop().unwrap())).clone();
        }
    });
}

/// Puts the lines in a random order in which each id is still defined before it is used.
fn shuffle_declarations(random: &mut Random, lines: &mut [Vec<String>]) {
    random.shuffle(lines);
    let is_forward = |line: &[String]| line[0] == "OpTypeForwardPointer";
    let defined = |line: &[String]| ids(&line[..1 + usize::from(is_forward(line))]).next().cloned();
    let mut undefined: HashSet<String> = lines.iter().filter_map(|line| defined(line)).collect();
    for at in 0..lines.len() {
        let is_ready = |line: &Vec<String>| is_forward(line) || ids(&line[1..]).all(|id| !undefined.contains(id));
        lines.swap(at, at + lines[at..].iter().position(is_ready).unwrap_or(0));
        defined(&lines[at]).inspect(|id| _ = undefined.remove(id));
    }
}

#[test]
fn the_order_of_declarations_changes_nothing() {
    assert_unchanged_by(|random, lines| {
        let position = |wanted: &str| lines.iter().position(|line| opcode(line).starts_with(wanted));
        let (Some(types), Some(code)) = (position("OpType"), position("OpFunction")) else { return };
        let mut functions =
            Vec::from_iter(lines.split_off(code).split_inclusive(|line| line[0] == "OpFunctionEnd").map(<[_]>::to_vec));
        random.shuffle(&mut functions);
        shuffle_declarations(random, &mut lines[types..]);
        let section = |line: &[String]| match opcode(line) {
            "OpName" | "OpMemberName" => Some("names"),
            "OpDecorate" | "OpMemberDecorate" => Some("decorations"),
            _ => None,
        };
        for run in lines.chunk_by_mut(|first, second| section(first).is_some() && section(first) == section(second)) {
            random.shuffle(run);
        }
        for entry in lines.iter_mut().filter(|line| line[0] == "OpEntryPoint") {
            random.shuffle(&mut entry[4..]);
        }
        lines.extend(functions.concat());
    });
}

/// Assembly gets its ids in order of appearance, so only a binary can really have others.
#[test]
fn renumbering_a_binary_changes_nothing() {
    let shaders = fixtures(&[".spv"]);
    for_each_case(40, |random| {
        let path = random.pick(&shaders);
        let original = std::fs::read(&path).unwrap();
        let Ok(mut module) = rspirv::dr::load_bytes(&original) else { return };
        let header = module.header.as_mut().unwrap();
        header.bound *= 3;
        let mut numbers = Vec::from_iter(1..header.bound);
        random.shuffle(&mut numbers);
        for instruction in module.all_inst_iter_mut() {
            let operands = instruction.operands.iter_mut().filter_map(|operand| operand.id_ref_any_mut());
            let ids = operands.chain(&mut instruction.result_id).chain(&mut instruction.result_type);
            ids.for_each(|id| *id = numbers[*id as usize]);
        }
        let renumbered = rspirv::binary::Assemble::assemble(&module);
        assert_same(&listings(&original), &listings(bytemuck::cast_slice(&renumbered)), &path);
    });
}

#[test]
fn a_binary_and_its_assembly_give_the_same_listing() {
    for path in fixtures(&[".spv"]) {
        let binary = std::fs::read(&path).unwrap();
        let disassembled = |_| rspirv::dr::load_bytes(&binary).unwrap().disassemble();
        let text = std::fs::read_to_string(path.with_extension("spvasm")).unwrap_or_else(disassembled);
        assert_same(&listings(&binary), &listings(text.as_bytes()), &path);
    }
}

#[test]
fn printing_a_parsed_listing_gives_the_same_bytes() {
    let mut count = 0;
    for path in fixtures(&[".spv", ".spvasm"]) {
        let printed = listings(&std::fs::read(&path).unwrap());
        let parse =
            |text: &String| text.parse::<Listing>().unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        assert_same(&printed, &Vec::from_iter(printed.iter().map(|text| parse(text).to_string())), &path);
        count += printed.len();
    }
    assert!(count >= 20, "only {count} fixtures translate");
}

#[test]
fn a_long_value_that_is_indexed_at_run_time_gets_a_type_that_parses() {
    let text = shader(&["%index = OpConvertFToU %uint %x0
        %written = OpAccessChain %Local %row %index
        OpStore %written %x0
        %loaded = OpLoad %Row %row
        OpStore %written %x1
        OpStore %copy %loaded
        %again = OpLoad %float %written
        OpStore %v1 %again
        %pointer = OpAccessChain %Local %copy %index
        %element = OpLoad %float %pointer
        OpStore %v0 %element\n"
        .to_owned()]);
    let declarations = "%uint = OpTypeInt 32 0\n%length = OpConstant %uint 20\n%Row = OpTypeArray %float %length
        %Rows = OpTypePointer Function %Row\n%main =";
    let variables = "%row = OpVariable %Rows Function\n%copy = OpVariable %Rows Function\n%v0 =";
    let printed = listings(text.replace("%main =", declarations).replace("%v0 =", variables).as_bytes()).remove(0);
    assert!(printed.contains(": array<uint, 20>"), "{printed}");
    assert_eq!(printed.parse::<Listing>().unwrap().to_string(), printed);
}

#[test]
fn the_order_of_an_ids_names_changes_nothing() {
    let named = |names: [&str; 3]| {
        let lines = names.map(|name| format!("OpName %out0 \"{name}\"\n")).concat();
        listings(shader(&[]).replace("OpName %out0 \"out0\"\n", &lines).as_bytes()).remove(0)
    };
    assert_eq!(named(["", "first", "second"]), named(["second", "first", ""]));
    assert!(named(["", "first", "second"]).contains("first"));
}

const VARIABLES: usize = 8;

/// A statement over named variables, as glslang would compile it. `#` in its ids becomes its number.
fn statement(random: &mut Random, number: usize) -> String {
    let [a, b, c] = [(); 3].map(|()| format!("%v{}", random.below(VARIABLES)));
    let constant = format!("%c{}", random.below(100));
    // Every statement reads what it writes, so that none is dead.
    let assignment = format!(
        "%a# = OpLoad %float {a}\n%b# = OpLoad %float {b}\n%p# = OpFMul %float %b# {constant}
        %s# = {} %float %a# %p#\nOpStore {a} %s#",
        random.pick(&["OpFAdd", "OpFSub", "OpFMul"])
    );
    let test = format!("%t# = OpLoad %float {c}\n%test# = OpFOrdLessThan %bool %t# {constant}");
    let code = match random.below(10) {
        0 => format!(
            "{test}\nOpSelectionMerge %end# None\nOpBranchConditional %test# %then# %end#
            %then# = OpLabel\n{assignment}\nOpBranch %end#\n%end# = OpLabel"
        ),
        1 => format!(
            "OpBranch %head#\n%head# = OpLabel\n{test}\nOpLoopMerge %end# %body# None\nOpBranchConditional %test# %body# %end#
            %body# = OpLabel\n{assignment}\nOpBranch %head#\n%end# = OpLabel"
        ),
        // The old value outlives a store, so it needs a slot without a name.
        2 => format!(
            "%old# = OpLoad %float {a}\n{assignment}\n%d# = OpLoad %float {c}\n%e# = OpFAdd %float %d# %old#
            %f# = OpFMul %float %e# %e#\nOpStore {c} %f#"
        ),
        // A vector constant goes to the immutable slots.
        3 => format!(
            "%a# = OpLoad %float {a}\n%b# = OpLoad %float {b}\n%both# = OpCompositeConstruct %vec2 %a# %b#
            %dot# = OpDot %float %both# %pair{}\nOpStore {a} %dot#",
            random.below(100)
        ),
        _ => assignment,
    };
    code.replace('#', &format!("_{number}")) + "\n"
}

fn shader(statements: &[String]) -> String {
    let each =
        |count: usize, line: &str| String::from_iter((0..count).map(|at| line.replace('#', &at.to_string()) + "\n"));
    [
        "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Fragment %main \"main\" %in ",
        &each(VARIABLES, "%out#").replace('\n', " "),
        "\nOpExecutionMode %main OriginUpperLeft\n",
        &each(VARIABLES, "OpName %v# \"value#\"\nOpName %out# \"out#\""),
        &each(VARIABLES, "OpDecorate %out# Location #"),
        "OpDecorate %in Location 0\n%void = OpTypeVoid\n%Main = OpTypeFunction %void\n%bool = OpTypeBool
        %float = OpTypeFloat 32\n%vec2 = OpTypeVector %float 2\n%Local = OpTypePointer Function %float
        %In = OpTypePointer Input %float\n%Out = OpTypePointer Output %float\n%in = OpVariable %In Input
        %quarter = OpConstant %float 0.25\n",
        &each(100, "%c# = OpConstant %float #.5\n%pair# = OpConstantComposite %vec2 %c# %quarter"),
        &each(VARIABLES, "%out# = OpVariable %Out Output"),
        "%main = OpFunction %void None %Main\n%start = OpLabel\n",
        &each(VARIABLES, "%v# = OpVariable %Local Function"),
        &each(VARIABLES, "%x# = OpLoad %float %in\n%first# = OpFAdd %float %x# %c#\nOpStore %v# %first#"),
        &statements.concat(),
        &each(VARIABLES, "%last# = OpLoad %float %v#\nOpStore %out# %last#"),
        "OpReturn\nOpFunctionEnd\n",
    ]
    .concat()
}

/// The ops, without the distances, label ids and line numbers that Skia's format has in branches and labels.
/// A new constant may take the slots of a later one with the same hash; the test bounds that by the declarations.
fn ops_without_positions(listing: &str) -> Vec<String> {
    let without_position = |line: &str| match line.split_once(' ') {
        Some((op, rest)) if op == "label" || rest.contains(" at #") => {
            format!("{op}{}", rest.split_once(')').map_or("", |(_, condition)| condition))
        }
        Some((op, rest)) if op.contains("immutable") => format!("{op} {}", rest.split_once('[').unwrap().1),
        _ => line.to_owned(),
    };
    listing.lines().skip_while(|line| !line.starts_with("init_lane_masks")).map(without_position).collect()
}

#[test]
fn an_added_statement_changes_only_the_lines_near_it() {
    const NEAR: usize = 30;
    for_each_case(25, |random| {
        let mut statements = Vec::from_iter((0..200).map(|number| statement(random, number)));
        let before = listings(shader(&statements).as_bytes()).remove(0);
        statements.insert(random.below(200), statement(random, 200));
        let after = listings(shader(&statements).as_bytes()).remove(0);
        let diff = similar::TextDiff::from_lines(&before, &after);

        let changes =
            capture_diff_slices(Algorithm::Myers, &ops_without_positions(&before), &ops_without_positions(&after));
        let changed = Vec::from_iter(changes.iter().filter(|it| it.tag() != DiffTag::Equal).map(|it| it.new_range()));
        let span = changed[changed.len() - 1].end - changed[0].start;
        assert!(span <= NEAR, "the changes span {span} lines:\n{}", diff.unified_diff());

        let sections = |listing: &str| listing.lines().take_while(|line| !line.starts_with("init_lane_masks")).count();
        let changed_declarations =
            diff.iter_all_changes().take(sections(&after)).filter(|it| it.tag() != similar::ChangeTag::Equal);
        assert!(changed_declarations.count() <= 10, "many declarations changed:\n{}", diff.unified_diff());
    });
}
