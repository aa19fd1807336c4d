//! `--help`.

use super::*;

#[test]
fn each_command_is_in_the_manual_and_says_the_same_of_itself_as_the_list_does() {
    let sandbox = Sandbox::new();
    let help = sandbox.cubby(["--help"]).ok();
    let list = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .split("  help ")
        .next()
        .unwrap();
    assert!(list.lines().count() > 10, "{help}");
    for line in list.lines() {
        let (command, about) = line.trim().split_once(' ').unwrap();
        let own = sandbox.cubby([command, "-h"]).ok();
        assert_eq!(own.lines().next().unwrap(), about.trim());
        assert!(own.contains("--home"), "{own}");
        assert!(
            include_str!("../../docs/commands.md").contains(&format!("`{command}")),
            "{command}"
        );
    }
}

#[test]
fn the_flags_of_revoke_take_away() {
    let help = Sandbox::new().cubby(["revoke", "--help"]).ok();
    assert_eq!(help.matches("Take away ").count(), 7, "{help}");
}
