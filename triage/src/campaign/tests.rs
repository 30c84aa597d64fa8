//! The driver and the stages, on a stand-in tool.

use super::context::Worker;
use super::*;
use crate::exec::Limits;
use crate::verdict::Oracle;

fn campaign(folder: &Path) -> Campaign {
    let tool = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/targets/fragile-opt");
    let target = Target::external(&tool, Limits { time: Duration::from_secs(10), memory: 1 << 30 }).unwrap();
    let settings = Settings { max_runs: Some(12), jobs: 1, oracles: Oracle::Crash.into(), ..Settings::default() };
    let scope = Scope::of(&target, &settings, folder).unwrap();
    Campaign::new(target, Store::open_or_create(folder).unwrap(), settings, scope, None).unwrap()
}

fn drive(campaign: &Campaign, engine: &dyn Engine) -> Outcome {
    let minimizer = Minimizer::new(campaign).unwrap();
    Driver { campaign, engine, minimizer, trouble: Mutex::new(None) }.drive().unwrap();
    Outcome::of(campaign).unwrap()
}

/// Its third step goes wrong.
struct Troubled<'c>(&'c Campaign, Trouble);

type Trouble = fn() -> Result<()>;

impl Engine for Troubled<'_> {
    fn worker(&self, _: fastrand::Rng) -> Box<dyn Worker + '_> {
        Box::new(Self(self.0, self.1))
    }

    fn save(&self) -> Result<()> {
        Ok(())
    }
}

impl Worker for Troubled<'_> {
    fn step(&mut self) -> Result<()> {
        if self.0.programs.fetch_add(1, Relaxed) == 2 { self.1() } else { Ok(()) }
    }
}

#[test]
fn a_panic_or_an_error_of_a_worker_leaves_the_campaign_incomplete() {
    let troubles: [(Trouble, &[&str]); 3] = [
        (|| Ok(()), &[]),
        (|| Err(anyhow!("no room")), &["some work was lost: no room"]),
        (|| panic!("on purpose"), &["some work was lost: a worker panicked, which is a bug in shakedown"]),
    ];
    for (trouble, reasons) in troubles {
        let folder = tempfile::tempdir().unwrap();
        let campaign = campaign(folder.path());
        assert_eq!(drive(&campaign, &Troubled(&campaign, trouble)).incomplete, reasons);
    }
}

#[test]
fn a_campaign_that_is_bounded_by_runs_does_the_same_work_each_time() {
    let [first, second] = [(); 2].map(|()| {
        let folder = tempfile::tempdir().unwrap();
        let campaign = campaign(folder.path());
        let outcome = drive(&campaign, &stages::State::new(&campaign).unwrap());
        assert_eq!(outcome.programs, 12);
        let passes: Vec<_> = outcome.passes.iter().map(|(_, pass)| pass.figures.programs).collect();
        (serde_json::to_string(&outcome.yields).unwrap(), passes)
    });
    assert_eq!(first, second);
}
