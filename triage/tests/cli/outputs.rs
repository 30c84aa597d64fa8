//! The files and pages that commands write.

use std::process::Command;

use crate::support::{Desk, Ran, fixture};

const NEW: &str = "3f87c54050f9";
const KNOWN: &str = "1d428fbcb93c";

fn desk_with_store() -> Desk {
    let desk = Desk::new();
    desk.run(&["merge", &fixture("store-format-1")]).success();
    desk
}

fn edit(desk: &Desk, name: &str) -> String {
    desk.write(name, format!("// mine\n{}", desk.read(name)));
    desk.read(name)
}

#[test]
fn reduce_replaces_no_earlier_result() {
    let desk = Desk::new();
    desk.write_script("test.sh", r#"grep -q 'x\.[ab]' "$1""#);
    let reduce = |name: &str, op: &str| {
        desk.write(name, format!("\"{op}\"() : () -> ()\n"));
        let output = desk.json(&["reduce", name, "--test", "test.sh", "-j1"])["output"].as_str().unwrap().to_owned();
        assert!(desk.read(&output).contains(op));
        output
    };
    assert_eq!([reduce("crash.1", "x.a"), reduce("crash.2", "x.b")], ["crash.1.reduced.mlir", "crash.2.reduced.mlir"]);
    assert_eq!([reduce("in.mlir", "x.a"), reduce("in.mlir", "x.a")], ["in.reduced.mlir"; 2]);
    assert_eq!(reduce("in.mlir", "x.b"), "in.reduced.2.mlir");
    let edited = edit(&desk, "in.reduced.mlir");
    assert_eq!(reduce("in.mlir", "x.a"), "in.reduced.3.mlir");
    assert_eq!(desk.read("in.reduced.mlir"), edited);
}

#[test]
fn export_renews_its_own_files_and_keeps_edited_ones() {
    let desk = desk_with_store();
    let export = || desk.run(&["export", "--format", "lit", "--out", "tests"]);
    export().success();
    let edited = edit(&desk, &format!("tests/{KNOWN}.mlir"));
    desk.run(&["mark", "known", NEW, KNOWN, "--url", "https://example.org/9"]).success();
    assert!(export().stderr.contains(&format!("kept tests/{KNOWN}.mlir")));
    assert_eq!(desk.read(&format!("tests/{KNOWN}.mlir")), edited);
    assert!(desk.read(&format!("tests/{NEW}.mlir")).contains("https://example.org/9"));
}

#[test]
fn an_exported_file_reads_back_as_its_bucket() {
    let desk = desk_with_store();
    desk.run(&["export", "--out", "issues"]).success();
    assert_eq!(desk.json(&["bucket", &format!("issues/{NEW}.md")])[0]["id"], NEW);
}

#[test]
fn gen_replaces_only_its_own_programs() {
    let desk = Desk::new();
    let generate = |seed| desk.run(&["gen", "--count", "1", "--out", "out", "--seed", seed]);
    generate("1").success();
    let first = desk.read("out/00000.mlir");
    generate("2").success();
    assert_ne!(desk.read("out/00000.mlir"), first);
    let edited = edit(&desk, "out/00000.mlir");
    generate("1").refused("is not as `gen` wrote it");
    assert_eq!(desk.read("out/00000.mlir"), edited);
}

#[test]
fn report_replaces_only_the_unedited_page_of_the_same_store() {
    let desk = desk_with_store();
    let report = |args: &[&str]| desk.run(&[&["report"], args].concat()).success();
    assert_eq!([report(&[]), report(&[])], ["Wrote shakedown-report.html\n"; 2]);
    assert_eq!(report(&["--store", &fixture("store-format-1")]), "Wrote shakedown-report.2.html\n");
    assert!(!desk.read("shakedown-report.2.html").contains(env!("CARGO_MANIFEST_DIR")));
    let edited = edit(&desk, "shakedown-report.html");
    assert_eq!(report(&[]), "Wrote shakedown-report.3.html\n");
    assert_eq!(desk.read("shakedown-report.html"), edited);
}

#[test]
fn a_report_that_cannot_be_written_leaves_the_good_page() {
    let desk = desk_with_store();
    desk.write("page.html", "good");
    let mut command = Command::new("sh");
    let script = r#"trap '' XFSZ; ulimit -f 4; exec "$0" report --store shakedown-store -o page.html"#;
    Ran::of(command.args(["-c", script, env!("CARGO_BIN_EXE_shakedown")]).current_dir(desk.path("")))
        .refused("cannot write");
    assert_eq!(desk.read("page.html"), "good");
    assert_eq!(std::fs::read_dir(desk.path("")).unwrap().count(), 2);
}

#[test]
fn a_damaged_bucket_is_named_and_costs_only_itself() {
    for file in ["bucket.json", "524243db062ba7e8.mlir"] {
        let desk = desk_with_store();
        desk.write(&format!("shakedown-store/buckets/{KNOWN}/{file}"), "{");
        desk.run(&["export", "--out", "issues"]).refused(KNOWN);
        assert!(desk.path(format!("issues/{NEW}.md")).exists());
        desk.run(&["report", "-o", "page.html"]).refused(KNOWN);
        assert!(desk.read("page.html").contains(&format!(r#""damage":["{KNOWN}"]"#)));
        desk.run(&["merge", "shakedown-store", "--store", "other"]).refused(KNOWN);
        desk.run(&["mark", "known", NEW, "--store", "other"]).refused("no store");
        assert!(!desk.path("other").exists());
    }
}

#[test]
fn list_filters_by_pass_dialect_kind_and_marks() {
    let desk = desk_with_store();
    let ids = |filter: &[&str]| {
        let listed = desk.json(&[&["list"], filter].concat());
        listed.as_array().unwrap().iter().map(|bucket| bucket["id"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(ids(&["--pass", "assert"]), NEW);
    assert_eq!([ids(&["--kind", "assertion,hang", "--status", "known"]), ids(&["--kind", "hang"])], [KNOWN, ""]);
    assert_eq!([ids(&["--dialect", "func", "--status", "new"]), ids(&["--dialect", "gpu"])], [NEW, ""]);
    assert_eq!([ids(&["--with", "flaky"]), ids(&["--without", "flaky"])], [String::new(), format!("{NEW} {KNOWN}")]);
    desk.run(&["list", "--kind", "crash"]).refused("`assertion`");
}
