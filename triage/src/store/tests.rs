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
        signature: Signature::new(Kind::Hang, Some(pass), ""),
        case: Case { input: input.to_owned(), args: vec![format!("--{pass}")] },
        log: format!("log of {input}"),
        count: 1,
        marks: Marks::default(),
        target: Identity { executable: Some("/bin/x-opt-7".to_owned()), faults: None, version: "7".to_owned() },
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
