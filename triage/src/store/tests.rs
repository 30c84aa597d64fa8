use tempfile::TempDir;

use super::*;
use crate::signature::Kind;

pub(crate) fn scratch_store() -> (TempDir, Store) {
    let folder = TempDir::new().unwrap();
    let store = Store::open_or_create(&folder.path().join("store")).unwrap();
    (folder, store)
}

pub(crate) fn finding(pass: &str, input: &str) -> Finding {
    Finding {
        reach: None,
        signature: Signature::new(Kind::Hang, Some(pass), ""),
        former_ids: Vec::new(),
        case: Case { input: input.to_owned(), args: vec![format!("--{pass}")] },
        log: format!("log of {input}"),
        evidence: None,
        count: 1,
        marks: Marks::default(),
        target: Identity {
            executable: Some("/bin/x-opt-7".to_owned()),
            faults: None,
            version: "7".to_owned(),
            python: None,
        },
        generic: None,
    }
}

fn files(store: &Store) -> BTreeMap<PathBuf, Vec<u8>> {
    let all = walkdir::WalkDir::new(store.path()).into_iter().map(|entry| entry.unwrap().into_path());
    let content = |path: PathBuf| (path.strip_prefix(store.path()).unwrap().to_owned(), fs::read(path).unwrap());
    all.filter(|path| path.is_file()).map(content).collect()
}

#[test]
fn a_bucket_keeps_its_three_best_examples_and_no_other_file() {
    let (_folder, store) = scratch_store();
    let flaky = Finding { marks: Marks { flaky: true, ..Marks::default() }, ..finding("p", "1") };
    assert!(store.record(&flaky).unwrap().is_new);
    for input in ["55555", "22", "4444", "22", "333"] {
        assert!(!store.record(&finding("p", input)).unwrap().is_new);
    }
    let bucket = store.find(&flaky.signature.id()[..3]).unwrap();
    let inputs: Vec<_> = bucket.examples().iter().map(|example| bucket.case(example).unwrap().input).collect();
    assert_eq!(inputs, ["22", "333", "4444"]);
    assert_eq!((bucket.count(), disk::entries(&bucket.folder).unwrap().len()), (6, 7));
}

#[test]
fn writers_that_share_a_store_lose_no_hit() {
    let folder = TempDir::new().unwrap();
    std::thread::scope(|scope| {
        for writer in 0..4 {
            let root = folder.path();
            scope.spawn(move || {
                let store = Store::open_or_create(root).unwrap();
                (0..10).for_each(|hit| drop(store.record(&finding("p", &format!("{writer} {hit}"))).unwrap()));
            });
        }
    });
    assert_eq!(Store::open(folder.path()).unwrap().buckets().unwrap()[0].count(), 40);
}

#[test]
fn merging_gives_the_same_files_in_any_order_and_when_repeated() {
    let mut random = fastrand::Rng::with_seed(1);
    let sources = [(); 3].map(|()| scratch_store());
    for (_, store) in &sources {
        for _ in 0..12 {
            let marks = Marks { flaky: random.bool(), reduced: random.bool(), ..Marks::default() };
            let found = Finding { marks, ..finding(["p", "q"][random.usize(..2)], &"x".repeat(random.usize(1..6))) };
            let id = store.record(&found).unwrap().bucket.id;
            let standing = [Standing::Known, Standing::Ignored][random.usize(..2)];
            store.update(&id, |bucket| bucket.decide(standing, None, None)).unwrap();
            store.workspace("tool").change_corpus(&[random.u8(..20).to_string()], &[]).unwrap();
        }
    }
    let merged = |order: &[usize]| {
        let (_folder, store) = scratch_store();
        order.iter().for_each(|&source| _ = store.merge(&sources[source].1).unwrap());
        assert_eq!(store.buckets().unwrap().iter().map(Bucket::count).sum::<u64>(), 36);
        files(&store)
    };
    let first = merged(&[0, 1, 2]);
    assert!(first.keys().any(|path| path.starts_with("campaigns/tool/corpus")));
    for order in [&[2, 1, 0][..], &[1, 2, 0], &[2, 0, 0, 1, 2, 1]] {
        assert_eq!(merged(order), first);
    }
}

#[test]
fn a_bug_is_known_fixed_and_comes_back() {
    let (_folder, store) = scratch_store();
    let found = finding("p", "x");
    let id = store.record(&found).unwrap().bucket.id;
    let status = |change: &dyn Fn(&mut Bucket)| store.update(&id, change).unwrap().status();
    assert_eq!(status(&|_| ()), Status::New);
    assert_eq!(status(&|bucket| bucket.decide(Standing::Known, Some("https://a"), None)), Status::Known);
    assert_eq!(status(&|bucket| bucket.fix_now(&found.target)), Status::Fixed);
    assert_eq!(store.record(&found).unwrap().bucket.status(), Status::CameBack);
    assert_eq!(status(&|bucket| bucket.decide(Standing::Known, None, None)), Status::Known);
    assert_eq!(store.add_hits(&id, 1).unwrap().url(), Some("https://a"));
}

#[test]
fn a_newer_format_is_refused_by_name_and_other_folders_are_left_alone() {
    let (folder, store) = scratch_store();
    fs::write(store.path().join(HEADER_FILE), r#"{"format": 2, "created_by": "shakedown 9.0"}"#).unwrap();
    let refusal = Store::open_or_create(store.path()).unwrap_err().to_string();
    assert!(refusal.contains("format 2, made by shakedown 9.0"), "{refusal}");
    assert!(Store::open_or_create(folder.path()).unwrap_err().to_string().contains("holds other files"));
}

#[test]
fn damage_from_outside_costs_one_bucket_and_cannot_name_other_files() {
    let (_folder, store) = scratch_store();
    let [good, bad] = ["p", "q"].map(|pass| store.record(&finding(pass, "x")).unwrap().bucket);
    let record = bad.folder.join(BUCKET_FILE);
    let escaping = fs::read_to_string(&record).unwrap().replace(&bad.best().input.to_string(), "../../../../abcd");
    fs::write(record, escaping).unwrap();
    assert_eq!(store.buckets().unwrap(), std::slice::from_ref(&good));
    assert!(store.record(&finding("q", "x")).unwrap().is_new);
    assert!(disk::entries(store.path()).unwrap().iter().any(|(name, _)| name.starts_with("damaged-")));
    fs::write(good.input_path(good.best()), "edited").unwrap();
    assert!(good.case(good.best()).unwrap_err().to_string().contains("was changed"));
}

fn merged(sources: &[&Store]) -> (TempDir, Store) {
    let (folder, store) = scratch_store();
    sources.iter().for_each(|source| _ = store.merge(source).unwrap());
    (folder, store)
}

/// The one bucket that these stores come to, whatever their order.
fn merged_bucket(one: &Store, other: &Store) -> Bucket {
    let ((_folder, store), (_other_folder, reversed)) = (merged(&[one, other]), merged(&[other, one, other]));
    assert_eq!(files(&store), files(&reversed));
    let [bucket] = store.buckets().unwrap().try_into().unwrap();
    bucket
}

#[test]
fn a_minimized_natural_example_beats_a_shorter_one() {
    let (_folder, store) = scratch_store();
    let reduced = Marks { reduced: true, ..Marks::default() };
    store.record(&Finding { marks: reduced, ..finding("p", "natural") }).unwrap();
    for marks in [Marks::default(), Marks { absurd_input: true, ..reduced }, Marks { generic_form: true, ..reduced }] {
        let bucket = store.record(&Finding { marks, ..finding("p", "odd") }).unwrap().bucket;
        assert_eq!(bucket.case(bucket.best()).unwrap().input, "natural");
    }
}

#[test]
fn an_alias_leads_to_its_bucket_which_takes_the_newer_signature_once() {
    let (_folder, store) = scratch_store();
    let (old, new) = (finding("old", "x"), finding("new", "yy"));
    let (old_id, new_id) = (old.signature.id(), new.signature.id());
    store.record(&old).unwrap();
    store.update(&old_id, |bucket| bucket.decide(Standing::Known, Some("https://a"), None)).unwrap();
    store.add_alias(&old_id, &new_id).unwrap();
    assert_eq!(store.bucket_for(&new.signature).unwrap().unwrap().id, old_id);
    for found in [&new, &old] {
        let Recorded { bucket, is_new } = store.record(found).unwrap();
        assert_eq!((is_new, &bucket.id, bucket.status()), (false, &new_id, Status::Known));
    }
    let bucket = store.find(&old_id[..6]).unwrap();
    assert_eq!((bucket.count(), bucket.case(bucket.best()).unwrap().input.as_str()), (3, "x"));
    assert_eq!(store.ids().unwrap(), [new_id]);
    assert!(store.add_alias(&old_id, "../x").is_err());
}

#[test]
fn two_buckets_of_one_bug_end_as_one_with_all_marks_and_hits() {
    let (_folder, store) = scratch_store();
    let [old, new] = ["old", "new"].map(|pass| store.record(&finding(pass, pass)).unwrap().bucket.id);
    let (_copy_folder, copy) = merged(&[&store]);
    copy.update(&old, |bucket| bucket.decide(Standing::Known, Some("https://a"), None)).unwrap();
    copy.add_hits(&old, 5).unwrap();
    store.update(&new, |bucket| bucket.decide(Standing::Known, None, Some("why"))).unwrap();
    assert_eq!(store.add_alias(&old, &new).unwrap().count(), 2);
    let bucket = merged_bucket(&store, &copy);
    assert_eq!((&bucket.id, bucket.count(), bucket.url(), bucket.note()), (&new, 7, Some("https://a"), Some("why")));
}

#[test]
fn of_two_bugs_that_shared_an_id_only_the_stored_one_inherits_the_mark() {
    let (_folder, store) = scratch_store();
    let coarse = finding("coarse", "stored");
    let fine = |name: &str| {
        let log = format!("LLVM ERROR: {name}\n");
        let former_ids = vec![coarse.signature.id()];
        Finding { signature: Signature::of_crash(&log, 6), log, former_ids, ..finding("p", name) }
    };
    let id = store.record(&Finding { log: fine("first").log, ..coarse.clone() }).unwrap().bucket.id;
    store.update(&id, |bucket| bucket.decide(Standing::Known, None, None)).unwrap();
    assert_eq!(store.bucket_of(&fine("first")).unwrap().unwrap().id, id);
    for (name, status) in [("second", Status::New), ("first", Status::Known), ("third", Status::New)] {
        assert_eq!(store.record(&fine(name)).unwrap().bucket.status(), status);
    }
    assert_eq!(store.find(&id).unwrap().signature, fine("first").signature);
}

#[test]
fn a_merge_keeps_an_address_and_a_note_until_they_are_replaced_or_cleared() {
    let (_folder, store) = scratch_store();
    let id = store.record(&finding("p", "x")).unwrap().bucket.id;
    let (_copy_folder, copy) = merged(&[&store]);
    store.update(&id, |bucket| bucket.decide(Standing::Known, Some("https://a"), Some("why"))).unwrap();
    (0..3).for_each(|_| _ = copy.update(&id, |bucket| bucket.decide(Standing::Known, None, None)).unwrap());
    let bucket = merged_bucket(&store, &copy);
    assert_eq!((bucket.url(), bucket.note()), (Some("https://a"), Some("why")));
    copy.merge(&store).unwrap();
    copy.update(&id, |bucket| bucket.decide(Standing::New, None, None)).unwrap();
    assert_eq!(merged_bucket(&store, &copy).url(), None);
}

#[test]
fn a_fix_from_a_clock_that_runs_ahead_answers_only_what_it_knew() {
    let found = finding("p", "x");
    let sightings: [&dyn Fn(&Store); 2] = [&|store| _ = store.record(&found).unwrap(), &|store| {
        store.update(&found.signature.id(), Bucket::see_now).unwrap();
    }];
    for see in sightings {
        let (_folder, store) = scratch_store();
        let id = store.record(&found).unwrap().bucket.id;
        let (_ahead_folder, ahead) = merged(&[&store]);
        ahead.update(&id, |bucket| bucket.last_seen.0 += 300_000).unwrap();
        ahead.update(&id, |bucket| bucket.fix_now(&found.target)).unwrap();
        assert_eq!(merged_bucket(&store, &ahead).status(), Status::Fixed);
        see(&store);
        assert_eq!(merged_bucket(&store, &ahead).status(), Status::CameBack);
        store.update(&id, |bucket| bucket.fix_now(&found.target)).unwrap();
        assert_eq!(merged_bucket(&store, &ahead).status(), Status::Fixed);
    }
}

#[test]
fn statistics_are_bounded_and_merge() {
    let sources = [(); 2].map(|()| scratch_store());
    let sample = |seconds| CoverageSample { seconds, ..CoverageSample::default() };
    let pass = PassStatistics { options: (0..99).map(|n| format!("n={n}")).collect(), ..PassStatistics::default() };
    let statistics = Statistics { coverage: (0..=9001).map(sample).collect(), passes: [("p".into(), pass)].into() };
    for (_, store) in &sources {
        store.workspace("tool").save_statistics(&Statistics::default()).unwrap();
        store.workspace("tool").save_statistics(&statistics).unwrap();
    }
    let (_folder, store) = merged(&[&sources[0].1, &sources[1].1, &sources[0].1]);
    let campaigns = &store.statistics().unwrap()["tool"];
    let Statistics { coverage, passes } = &campaigns[1].statistics;
    assert_eq!((campaigns.len(), coverage.last(), passes["p"].options.len()), (2, Some(&sample(9001)), 32));
    assert!((200..=240).contains(&coverage.len()));
}

/// A minimized crash of `function`.
fn crash(function: &str, pass: Option<&str>, input: &str, marks: Marks) -> Finding {
    let mut found = finding("", input);
    found.case.args = pass.map(|pass| format!("--{pass}")).into_iter().collect();
    Finding {
        signature: Signature::new(Kind::Signal, Some(function), ""),
        marks: Marks { reduced: true, ..marks },
        ..found
    }
}

#[test]
fn regressions_and_wrong_code_come_first_and_odd_input_last() {
    let (_folder, store) = scratch_store();
    let plain = Marks::default();
    let wrong = Signature::new(Kind::WrongCode, Some("rare"), "");
    let findings = [
        crash("back", None, "", Marks { invalid_input: true, ..plain }),
        Finding { signature: wrong, ..crash("", Some("rare"), "", plain) },
        crash("common", Some("canonicalize"), "", plain),
        crash("rare", Some("rare"), "", plain),
        crash("absurd", Some("canonicalize"), "", Marks { absurd_input: true, ..plain }),
        crash("invalid", None, "", Marks { invalid_input: true, ..plain }),
    ];
    let record = |(count, found): (u64, &Finding)| store.record(&Finding { count, ..found.clone() }).unwrap().bucket.id;
    let ids: Vec<_> = (1..).zip(&findings).map(record).collect();
    store.update(&ids[0], |bucket| bucket.fix_now(&findings[0].target)).unwrap();
    store.add_hits(&ids[0], 1).unwrap();
    let buckets = store.buckets().unwrap();
    let order: Vec<_> = Overview::of(&buckets).entries.iter().map(|entry| entry.bucket.priority().name()).collect();
    assert_eq!(order, ["regression", "wrong code", "common pass", "valid input", "absurd input", "invalid input"]);
}

#[test]
fn buckets_are_grouped_by_evidence_only() {
    let (_folder, store) = scratch_store();
    let found = [
        ("input1", Some("p"), "x.a"),
        ("input2", Some("q"), "x.a"),
        ("ops1", Some("p"), "%0 = x.b : i1"),
        ("ops2", Some("p"), "func.func @f() {\n  x.b\n}"),
        ("other_pass", Some("q"), "%0 = x.b : i2"),
        ("AOp::verifyInvariantsImpl", None, "x.c"),
        ("BOp::verifyInvariantsImpl", None, "x.d"),
        ("bare1", Some("p"), "func.func private @f()"),
        ("bare2", Some("q"), "func.func private @f()"),
        ("reach1", Some("p"), "x.e"),
        ("reach2", Some("p"), "x.f"),
        ("one_way", Some("p"), "x.g"),
    ];
    let ids =
        found.map(|(name, pass, input)| store.record(&crash(name, pass, input, Marks::default())).unwrap().bucket.id);
    for (from, to) in [(9, 10), (10, 9), (11, 9)] {
        store.add_reach(&ids[from], &ids[to]).unwrap();
    }
    let buckets = store.buckets().unwrap();
    let overview = Overview::of(&buckets);
    let group = |id: &String| overview.entry(id).unwrap().group;
    let first_of_its_group = |id| ids.iter().position(|other| group(other) == group(id)).unwrap();
    assert_eq!(ids.each_ref().map(first_of_its_group), [0, 0, 2, 2, 4, 5, 5, 7, 8, 9, 9, 11]);
}

#[test]
fn the_op_of_a_bucket_is_the_one_that_its_function_or_its_pass_points_to() {
    let (_folder, store) = scratch_store();
    let input =
        "func.func @f() {\n  %c = arith.constant 0\n  \"gpu.launch\"() ({\n  scf.forall {\n  x.last\n  scf.yield\n";
    for (function, pass, op) in
        [("gpu::LaunchOp::f", "p", "gpu.launch"), ("g", "scf-to-x", "x.last"), ("h", "forall", "scf.forall")]
    {
        let bucket = store.record(&crash(function, Some(pass), input, Marks::default())).unwrap().bucket;
        assert_eq!(bucket.subject().op.unwrap(), op);
    }
}

#[test]
fn the_example_of_a_regression_comes_first_until_a_later_comparison_in_any_order_of_merging() {
    let stores = [(); 4].map(|()| scratch_store());
    let [regressed, old, one, other] = [0, 1, 2, 3].map(|number| &stores[number].1);
    let compared = |store: &Store, input, age| {
        let finding = finding("p", input);
        let comparison = Comparison::new(&finding.case, &finding.target, age, String::new());
        store.record_compared(&finding, Some(&comparison)).unwrap();
    };
    let inputs = |store: &Store| {
        let bucket = store.buckets().unwrap().remove(0);
        bucket.examples().iter().map(|example| bucket.case(example).unwrap().input).collect::<Vec<_>>()
    };
    compared(regressed, "55555", Age::Regression);
    for input in ["1", "22", "333"] {
        regressed
            .record(&Finding { marks: Marks { reduced: true, ..Marks::default() }, ..finding("p", input) })
            .unwrap();
    }
    assert_eq!(inputs(regressed), ["55555", "1", "22", "333"]);
    compared(old, "4444", Age::Old);
    for (to, from) in [(one, regressed), (one, old), (other, old), (other, regressed)] {
        to.merge(from).unwrap();
    }
    assert_eq!(inputs(one), ["1", "22", "333", "4444"]);
    assert_eq!(files(one), files(other));
}
