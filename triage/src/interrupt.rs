//! Ctrl-C as a flag that long work polls.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGINT, SIGTERM};

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// The exit status of a command that Ctrl-C cut short, as shells report it.
pub(crate) const EXIT_STATUS: u8 = 130;

/// The error of a run that Ctrl-C cut short. Test for it with `error.is::<Interrupted>()`.
#[derive(Debug, thiserror::Error)]
#[error("interrupted")]
pub(crate) struct Interrupted;

/// From here on Ctrl-C and `SIGTERM` set the flag instead of ending the process. A second Ctrl-C ends it.
pub(crate) fn catch() -> std::io::Result<()> {
    let pressed_before = Arc::new(AtomicBool::new(false));
    signal_hook::flag::register_conditional_shutdown(SIGINT, EXIT_STATUS.into(), Arc::clone(&pressed_before))?;
    signal_hook::flag::register(SIGINT, pressed_before)?;
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&REQUESTED))?;
    }
    Ok(())
}

pub(crate) fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}

pub(crate) fn check() -> Result<(), Interrupted> {
    if requested() { Err(Interrupted) } else { Ok(()) }
}
