//! Maps a file that someone may cut short meanwhile, as `cp` does with a library that it copies over.

use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::Once;

use libc::{c_int, c_void, siginfo_t};
use memmap2::Mmap;

/// What is cut off reads as zeros. Whatever was learned from those is dropped with the file's stamp.
pub(super) fn map(path: &Path) -> io::Result<Mmap> {
    static HANDLER: Once = Once::new();
    // SAFETY: `sigaction` is plain numbers, and the handler makes only system calls.
    HANDLER.call_once(|| unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        (action.sa_sigaction, action.sa_flags) = (fill_with_zeros as *const () as usize, libc::SA_SIGINFO);
        libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
    });
    // SAFETY: the bytes are only parsed, with every offset checked, and the mapping keeps its length.
    unsafe { Mmap::map(&File::open(path)?) }
}

extern "C" fn fill_with_zeros(signal: c_int, info: *mut siginfo_t, _: *mut c_void) {
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
    // SAFETY: the kernel passes a valid `info`, and the page that is replaced has nothing behind it.
    unsafe {
        let size = libc::getauxval(libc::AT_PAGESZ) as usize;
        let page = (*info).si_addr().map_addr(|address| address / size * size);
        if (*info).si_code != libc::BUS_ADRERR || libc::mmap(page, size, libc::PROT_READ, flags, -1, 0) != page {
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_file_that_is_cut_short_reads_as_zeros() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, vec![7; 1 << 18]).unwrap();
        let bytes = super::map(file.path()).unwrap();
        file.as_file().set_len(1).unwrap();
        assert_eq!((bytes[0], bytes[1 << 17]), (7, 0));
    }
}
