fn main() -> std::process::ExitCode {
    cubby::cli::main()
}
