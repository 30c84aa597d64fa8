//! `shakedown.toml`: what a project's users would otherwise repeat on every command, and corrections of what is learned.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::files::read_text;

const FILE: &str = "shakedown.toml";

static CONFIG: OnceLock<Config> = OnceLock::new();

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Config {
    pub(crate) target: Option<PathBuf>,
    pub(crate) seeds: Vec<PathBuf>,
    pub(crate) flags: Vec<String>,
    pub(crate) td: Vec<PathBuf>,
    pub(crate) td_include: Vec<PathBuf>,
    pub(crate) skip_frames: Option<PathBuf>,
    pub(crate) valid: Option<String>,
    /// Parts of the messages with which the compiler declines what it does not support.
    pub(crate) unsupported: Vec<String>,
    /// Each of these three replaces what is learned from the tool. In a name, `*` stands for any text.
    pub(super) dialects: Option<Vec<String>>,
    pub(super) passes: Option<Vec<String>>,
    pub(super) pipelines: Option<Vec<String>>,
}

/// Empty unless [`load_config`] has found a file.
pub(crate) fn config() -> &'static Config {
    CONFIG.get_or_init(Config::default)
}

/// Reads the file in `folder`, or else the nearest one above it in the same repository. Outside a repository no other
/// folder is looked at: the file names a program to run, and anybody may write to `/tmp`.
pub(crate) fn load_config(folder: &Path) -> Result<&'static Config> {
    let depth = folder.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
    let Some(folder) = folder.ancestors().take(depth + 1).find(|folder| folder.join(FILE).is_file()) else {
        return Ok(config());
    };
    let path = folder.join(FILE);
    let read: Config = toml::from_str(&read_text(&path)?).with_context(|| format!("cannot use {}", path.display()))?;
    Ok(CONFIG.get_or_init(|| read.rooted_at(folder)))
}

impl Config {
    fn rooted_at(mut self, folder: &Path) -> Self {
        // A bare name is a command on `PATH`.
        let target = self.target.iter_mut().filter(|target| target.components().count() > 1);
        let lists = self.seeds.iter_mut().chain(&mut self.td).chain(&mut self.td_include);
        target.chain(lists).chain(&mut self.skip_frames).for_each(|path| *path = folder.join(&*path));
        self
    }
}
