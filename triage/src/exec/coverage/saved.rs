//! The blocks that were reached, as bytes that hold for one build: its fingerprint, and then a bit for each block.

use sha2::{Digest, Sha256};

use super::{Block, Coverage};

impl Coverage {
    /// What has been reached, together with what was `saved` before if that is of the same build.
    pub(crate) fn save(&self, saved: &[u8]) -> Vec<u8> {
        let fingerprint = self.fingerprint();
        let mut bits = self.bits(saved, &fingerprint).map_or_else(|| vec![0; self.total().div_ceil(8)], <[u8]>::to_vec);
        for (number, _) in self.all().enumerate().filter(|&(_, block)| self.has_run(block)) {
            bits[number / 8] |= 1 << (number % 8);
        }
        [fingerprint, bits].concat()
    }

    /// Counts what was `saved` as reached, and says whether it is of this build.
    pub(crate) fn restore(&self, saved: &[u8]) -> bool {
        let Some(bits) = self.bits(saved, &self.fingerprint()) else { return false };
        let is_set = |&(number, _): &(usize, Block)| bits[number / 8] >> (number % 8) & 1 == 1;
        self.all().enumerate().filter(is_set).for_each(|(_, block)| {
            self.reach(block);
        });
        true
    }

    fn bits<'a>(&self, saved: &'a [u8], fingerprint: &[u8]) -> Option<&'a [u8]> {
        saved.strip_prefix(fingerprint).filter(|bits| bits.len() == self.total().div_ceil(8))
    }

    /// A build whose blocks all lie where they did has the same blocks.
    fn fingerprint(&self) -> Vec<u8> {
        let mut digest = Sha256::new();
        for image in &self.images {
            digest.update(image.offsets.iter().flat_map(|offset| offset.to_le_bytes()).collect::<Vec<_>>());
            digest.update(&image.first_bytes);
        }
        digest.finalize().to_vec()
    }
}
