fn main() -> std::process::ExitCode {
    shakedown::main()
}
