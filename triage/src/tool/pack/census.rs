//! Ops counted by name. Millions are read, so a name is kept as a hash.

use std::hash::{BuildHasher, Hash};

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

/// How many ops of each name a program has, sorted by key.
pub(crate) type Census = Vec<(OpKey, u32)>;

pub(crate) type Key = u32;

pub(crate) fn key(parts: impl Hash) -> Key {
    (FxBuildHasher.hash_one(parts).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as Key
}

/// An op's name. The upper half stands for its dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct OpKey(Key);

impl OpKey {
    /// Stands for facts about the program that belong to no one op, such as the kinds of types in it.
    pub(crate) const ANY: Self = Self(0);

    pub(crate) fn of(name: &str) -> Self {
        Self(key(name.split('.').next()) << 16 | key(name) >> 16)
    }

    pub(crate) fn dialect(self) -> Key {
        self.0 >> 16
    }

    /// The feature that a program has such an op at all.
    pub(crate) fn presence(self) -> Key {
        key(self)
    }
}
