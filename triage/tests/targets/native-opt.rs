//! A stand-in for an opt tool that is a real executable, with no crash handler. A word in its input says what it does.
#![no_main]

use std::hint::black_box;
use std::io::Read;

#[inline(always)]
fn inlined_store(address: usize) {
    unsafe { *(address as *mut u8) = 1 }
}

#[inline(never)]
fn bad_store() {
    inlined_store(black_box(8));
}

#[inline(never)]
fn descend(depth: u64) -> u64 {
    if black_box(true) { descend(depth + 1) + black_box([depth; 32])[1] } else { 0 }
}

#[inline(never)]
fn wild_call() {
    black_box(unsafe { std::mem::transmute::<usize, fn()>(16) })();
}

#[inline(never)]
fn free_twice() {
    let block = Box::into_raw(Box::new(0_u64));
    (0..2).for_each(|_| drop(unsafe { Box::from_raw(black_box(block)) }));
}

#[inline(never)]
fn seldom() {
    eprintln!("seldom");
}

/// Prints which of these it is allowed.
fn try_out(file: &str) {
    let attempts = [
        ("thread", std::thread::Builder::new().spawn(|| ()).is_ok()),
        ("read", std::fs::read(file).is_ok()),
        ("chmod", std::fs::set_permissions(file, std::os::unix::fs::PermissionsExt::from_mode(0o640)).is_ok()),
        ("create", std::fs::write("made", "").is_ok()),
        ("socket", std::os::unix::net::UnixDatagram::unbound().is_ok()),
        ("process", std::process::Command::new("/bin/true").status().is_ok()),
    ];
    eprintln!("{}", attempts.iter().filter(|(_, is_done)| *is_done).map(|(name, _)| *name).collect::<Vec<_>>().join(" "));
}

/// Maps a library, and crashes if it is shorter than a page.
fn load(library: &str) {
    unsafe extern "C" {
        fn mmap(at: usize, length: usize, access: i32, flags: i32, file: i32, offset: i64) -> usize;
    }
    let file = std::fs::File::open(library).unwrap();
    unsafe { mmap(0, 4096, 1, 2, std::os::fd::AsRawFd::as_raw_fd(&file), 0) };
    if file.metadata().unwrap().len() < 4096 {
        bad_store();
    }
}

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    let has = |flag: &str| std::env::args_os().any(|argument| argument == flag);
    if has("--version") || has("--help") || has("--help-hidden") {
        println!("LLVM version 1.0");
        return 0;
    }
    if has("--threads") {
        std::thread::spawn(std::thread::park);
    }
    if has("--greet") {
        eprintln!("hello");
    }
    // With as many digits each time, so that printing it reaches the same blocks.
    let (started_as, mut input) = (std::process::id() + 1_000_000_000, String::new());
    match std::env::args_os().nth(1).filter(|file| file != "-") {
        Some(file) => input = std::fs::read_to_string(file).unwrap(),
        None => drop(std::io::stdin().take(1 << 16).read_to_string(&mut input)),
    }
    for word in input.split_whitespace() {
        match word {
            "store" => bad_store(),
            "descend" => drop(std::thread::spawn(|| descend(0)).join()),
            "wild" => wild_call(),
            "free" => free_twice(),
            "seldom" => seldom(),
            "spin" => while black_box(true) {},
            "eat" => drop(black_box(vec![1_u8; 500 << 20])),
            "litter" => std::fs::write("litter", "").unwrap(),
            "look" => eprintln!("{} files", std::fs::read_dir(".").unwrap().count()),
            "orphan" => eprintln!("{}", std::process::Command::new("sleep").arg("100").spawn().unwrap().id()),
            "refuse" => return 1,
            _ if word.starts_with("try:") => try_out(&word[4..]),
            _ if word.starts_with("load:") => load(&word[5..]),
            _ => {}
        }
    }
    println!("module {{ {started_as} }}");
    0
}
