//! How much of each list a summary shows.

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    Screen,
    Everything,
}

impl Extent {
    pub(super) fn at_most(self, on_a_screen: usize) -> usize {
        if self == Self::Screen { on_a_screen } else { usize::MAX }
    }
}
