//! Where the files go.

use super::*;

#[test]
fn the_flag_wins_over_the_variable_and_expands_a_tilde() {
    let sandbox = Sandbox::new();
    sandbox.cubby(["add", "time", "--home", "~/mine"]).ok();
    sandbox.cubby(["--home", "relative", "add", "time"]).ok();
    for home in [
        sandbox.user_home().join("mine"),
        sandbox.work().join("relative"),
    ] {
        assert!(home.join("plugins/time.wasm").is_file() && home.join("cubby.toml").is_file());
    }
    assert!(installed(&sandbox).is_empty());
}

#[test]
fn without_a_home_the_platforms_folders_are_used() {
    let sandbox = Sandbox::new();
    let mut add = sandbox.command(["add", "time"]);
    add.env("CUBBY_HOME", "")
        .env("XDG_CACHE_HOME", sandbox.user_home().join("elsewhere"));
    Run::of(&mut add, "").ok();
    for path in [
        ".config/cubby/cubby.toml",
        ".local/share/cubby/plugins/time.wasm",
        "elsewhere/cubby",
    ] {
        assert!(sandbox.user_home().join(path).exists(), "{path}");
    }
}
