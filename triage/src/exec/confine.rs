//! Keeps a tool's writes in its scratch folder, since a program can tell it to write anywhere.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use anyhow::Result;
use landlock::{
    ABI, Access, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr, Scope,
    path_beneath_rules,
};

const DEVICES: [&str; 3] = ["/dev/null", "/dev/zero", "/dev/full"];

/// Further places that the user allows.
static WRITABLE: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let list = std::env::var_os("SHAKEDOWN_WRITABLE").unwrap_or_default();
    std::env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect()
});

/// Whether a tool can write only to its scratch folder and to what `SHAKEDOWN_WRITABLE` names.
pub(crate) fn is_confined() -> bool {
    static HAS_LANDLOCK: LazyLock<bool> = LazyLock::new(|| {
        let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
        strict.handle_access(AccessFs::from_write(ABI::V1)).and_then(Ruleset::create).is_ok()
    });
    *HAS_LANDLOCK && !WRITABLE.iter().any(|path| path == Path::new("/"))
}

/// Confines the calling thread and what it starts, for good.
pub(super) fn confine_thread(scratch: &Path) -> Result<()> {
    if is_confined() {
        let writing = AccessFs::from_write(ABI::V3);
        let places = DEVICES.iter().map(Path::new).chain(WRITABLE.iter().map(PathBuf::as_path)).chain([scratch]);
        Ruleset::default()
            .handle_access(writing)?
            .create()?
            .add_rules(path_beneath_rules(places, writing))?
            .restrict_self()?;
    }
    Ok(())
}

/// Whether [`isolate_thread`] keeps signals from other processes.
pub(super) fn can_scope_signals() -> bool {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement).scope(Scope::Signal).is_ok()
}

/// Also keeps the thread from TCP, and from signals and abstract sockets of other processes, as far as the kernel can.
pub(super) fn isolate_thread() -> Result<()> {
    let rules = Ruleset::default().handle_access(AccessNet::from_all(ABI::V6))?.scope(Scope::from_all(ABI::V6))?;
    rules.create()?.restrict_self()?;
    Ok(())
}
