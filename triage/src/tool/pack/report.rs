//! What became of each program of a packed run.

use std::ops::RangeInclusive;

use super::transcript::placed_events;
use super::{Census, Event, Pack};

/// One program's way through a watched pipeline.
#[derive(Debug)]
pub(crate) struct ProgramReport<'a> {
    /// Before the first pass, and after each that it came through.
    pub(crate) censuses: Vec<Census>,
    /// The positions of the passes that the tool said have changed it.
    pub(crate) changes: Vec<usize>,
    pub(crate) error: Option<&'a str>,
    /// The lengths that the log had while its passes ran.
    pub(crate) span: RangeInclusive<usize>,
}

impl ProgramReport<'_> {
    pub(crate) fn passes_done(&self) -> usize {
        self.censuses.len() - 1
    }

    /// For a pass that it came through.
    pub(crate) fn was_changed_by(&self, pass: usize) -> bool {
        self.changes.contains(&pass) || self.censuses[pass] != self.censuses[pass + 1]
    }
}

#[derive(Debug, Default)]
pub(crate) struct PartReport<'a> {
    /// It parsed and verified, and its pipeline was built.
    pub(crate) started: bool,
    /// Of its first programs, in order.
    pub(crate) programs: Vec<ProgramReport<'a>>,
    /// Programs that the parser or the verifier refused, with the message.
    pub(crate) refused: Vec<(usize, &'a str)>,
    /// How many of its programs the verifier is known to have got past.
    pub(crate) fences: usize,
}

impl PartReport<'_> {
    pub(crate) fn was_reached(&self) -> bool {
        self.started || self.fences > 0 || !self.refused.is_empty()
    }
}

/// One report for each part of the pack.
pub(crate) fn reports<'a>(pack: &Pack, log: &'a str) -> Vec<PartReport<'a>> {
    let mut reports: Vec<_> = (0..pack.parts()).map(|_| PartReport::default()).collect();
    let mut current = 0;
    let mut unplaced = None;
    for (offset, event) in placed_events(log) {
        let place = if let Event::Error { line: Some(line), .. } = event { pack.place(line) } else { None };
        if let Event::Part(part) = event {
            current = part;
        }
        current = place.map_or(current, |place| place.part.max(current));
        let Some(report) = reports.get_mut(current) else { continue };
        match (event, place, report.programs.last_mut()) {
            (Event::Part(_), ..) => report.started = true,
            (Event::Enters(census), ..) => {
                let (censuses, span) = (vec![census], offset + 1..=offset);
                report.programs.push(ProgramReport { censuses, changes: Vec::new(), error: None, span });
            }
            (Event::Changed, _, Some(program)) => program.changes.push(program.passes_done()),
            (Event::Passed(census), _, Some(program)) => {
                program.censuses.push(census);
                program.error = None;
                program.span = *program.span.start()..=offset;
            }
            (Event::Error { message, .. }, _, Some(program)) => {
                program.error = program.error.or(Some(message));
                program.span = *program.span.start()..=offset;
            }
            (Event::Error { .. }, Some(place), None) if place.is_fence => {
                report.fences = place.program + 1;
                report.refused.extend(unplaced.take().map(|message| (place.program, message)));
            }
            (Event::Error { message, .. }, Some(place), None) => report.refused.push((place.program, message)),
            (Event::Error { message, .. }, None, None) => unplaced = Some(message),
            (Event::Passed(_) | Event::Changed, _, None) => {}
        }
    }
    reports
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn refusals_and_censuses_go_to_their_programs() {
        let mut pack = Pack::default();
        pack.add(["good", "bad", "nameless"], Vec::new(), true);
        pack.add(["fails", "crashes", "waits"], Vec::new(), false);
        pack.add(["later"], Vec::new(), false);
        let enters = "Operations encountered:\n---\n  a.b , 1\n";
        let log = format!(
            "-:3:1: error: fence\n-:4:1: error: bad op\n-:5:1: error: fence\n<unknown>:0: error: lost\n-:7:1: error: fence\n\
             {{\n  \"shakedown.part1\" : 1\n}}\n{enters}-:11:1: error: illegal\n{enters}{{\n  \"a.c\" : 1\n}}\nStack dump:\n"
        );
        let [screened, hunted, later] = &reports(&pack, &log)[..] else { panic!() };
        assert_eq!((screened.fences, &screened.refused[..]), (3, &[(1, "bad op"), (2, "lost")][..]));
        let programs: Vec<_> = hunted.programs.iter().map(|program| (program.passes_done(), program.error)).collect();
        assert_eq!(programs, [(0, Some("illegal")), (1, None)]);
        assert!(!later.was_reached());
        let running = |text| hunted.programs.iter().position(|program| program.span.contains(&log.find(text).unwrap()));
        assert_eq!(["Operations", "-:11:1", "{\n  \"a.c", "Stack"].map(running), [None, Some(0), Some(1), None]);
    }
}
