//! `check --html`

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use spv2rp::Picture;

use crate::check::grey;
use crate::desk::Desk;

fn page(desk: &Desk) -> String {
    assert_eq!(desk.fed("check shaders --sources --html out/report.html", b"").status, 1);
    String::from_utf8(desk.read("out/report.html")).unwrap()
}

/// The caption and first pixel of each picture.
fn figures(page: &str) -> Vec<(&str, Vec<u8>)> {
    let figure = |tag: &'_ str| {
        let data = tag.split_once("base64,").unwrap().1.split('"').next().unwrap();
        Picture::decode_png(&STANDARD.decode(data).unwrap()).unwrap().rgba()[..4].to_vec()
    };
    page.split("<img alt=\"").skip(1).map(|tag| (tag.split('"').next().unwrap(), figure(tag))).collect()
}

#[test]
fn it_shows_diffs_and_the_three_pictures() {
    let desk = Desk::empty();
    desk.write("shaders/a.wgsl", grey(1.0));
    desk.write("shaders/a.job.json", r#"{"shader": "a.wgsl", "size": [40, 40]}"#);
    assert_eq!(figures(&page(&desk)), [("new", vec![255; 4])]);

    desk.out("check shaders --sources --bless");
    desk.write("shaders/a.wgsl", grey(0.2));
    let page = page(&desk);
    assert_eq!(
        figures(&page),
        [("golden", vec![255; 4]), ("new", vec![51; 4]), ("difference", vec![255, 204, 0, 255])]
    );
    assert!(page.contains("<span class=\"new\">+splat_4_constants") && page.contains("1600 of 1600 pixels differ"));
    assert!(!page.contains("http://") && !page.contains("https://") && !page.contains("<script"));
}

#[test]
fn it_shows_a_picture_that_was_expected() {
    let desk = Desk::empty();
    desk.write("shaders/a.wgsl", grey(1.0));
    desk.out("run shaders/a.wgsl --size 2x2 -o shaders/gpu.png");
    desk.write("shaders/a.wgsl", grey(0.2));
    let job = r#"{"shader": "a.wgsl", "size": [2, 2], "expect": {"items": [{"picture": "gpu.png"}]}}"#;
    desk.write("shaders/a.job.json", job);
    let expected = [("expected", vec![255; 4]), ("new", vec![51; 4]), ("difference", vec![255, 204, 0, 255])];
    assert_eq!(figures(&page(&desk)), expected);
}

#[cfg(unix)]
#[test]
fn names_and_messages_stay_text() {
    let desk = Desk::empty();
    desk.write("shaders/<img src=x>\"&.wgsl", grey(1.0));
    desk.write("shaders/b.job.json", r#"{"</pre><script>alert(1)</script>": 1}"#);
    let page = page(&desk);
    assert!(page.contains("&lt;img src=x&gt;&quot;&amp;.wgsl.skrp") && page.contains("&lt;/pre&gt;&lt;script&gt;"));
    assert!(!page.contains("<img") && !page.contains("<script"));
}

#[test]
fn it_replaces_no_other_kind_of_file() {
    let desk = Desk::empty();
    desk.write("shaders/a.wgsl", grey(1.0));
    desk.fails("check shaders --sources --bless --html shaders/a.wgsl", 1, "it is not a report");
    assert_eq!(desk.read("shaders/a.wgsl"), grey(1.0).into_bytes());
    for _ in 0..2 {
        desk.out("check shaders --sources --html report");
    }
}
