//! `${subject}`: a folder for each caller.

use super::*;
use crate::mcp::web::Team;
use crate::support::text;

/// Runs a script as `first` or as `First`, and gives its output or its error.
fn callers(lab: &Lab) -> impl Fn(&str, &str) -> Result<String, String> {
    let team = Team::of(&lab.sandbox, ["first", "First"]);
    move |caller, script| {
        let result = team.call(caller, RUN, lab.arguments(script));
        let output = lab.shorten(&text(&result));
        if result["isError"] == true {
            Err(output)
        } else {
            Ok(output)
        }
    }
}

#[test]
fn each_caller_gets_a_folder_and_no_way_to_anothers() {
    for wider in ["", ", '@/work'"] {
        let lab = Lab::new(&format!("write = ['@/work/own/${{subject}}'{wider}]"));
        let run = callers(&lab);
        run("first", "write @/work/own/token-first/a TOP-SECRET").unwrap();
        run("First", "write @/work/own/token-_46irst/a other").unwrap();
        for script in [
            "read @/work/own/token-first/a",
            "read @/work/own/token-_46irst/../token-first/a",
            "write @/work/own/token-first/a changed",
            "write @/work/own/token-third planted",
            "move @/work/own/token-first @/work/own/token-_46irst/taken",
            "move @/work/own @/work/moved",
        ] {
            let error = run("First", script).unwrap_err();
            assert!(!error.contains("TOP-SECRET"), "{script}: {error}");
            assert!(error.contains("hostile-files may not"), "{script}: {error}");
            assert!(!error.contains("cubby allow"), "{script}: {error}");
        }
        let listed = run("First", "list @/work/own").unwrap_or_else(|error| error);
        assert!(!listed.contains("token-first"), "{listed}");
        let own = run("first", "read @/work/own/token-first/a");
        assert!(own.unwrap().contains("TOP-SECRET"));
    }
}

#[test]
fn a_callers_folder_that_is_a_link_grants_nothing() {
    let mut lab = Lab::new("write = ['@/own/${subject}']");
    lab.sandbox.write("own/token-first/a", "TOP-SECRET");
    lab.link("own/local", "token-first");
    lab.refused("read @/own/local/a");
    lab.refused("read @/own/token-first/a");
}

#[test]
fn a_grant_that_names_the_folder_of_all_callers_gives_it() {
    let mut lab = Lab::new("read = ['@/own']\nwrite = ['@/own/${subject}']");
    lab.sandbox.write("own/token-first/a", "shared");
    assert!(lab.ok("read @/own/token-first/a").contains("shared"));
    lab.refused("write @/own/token-first/a changed");
    lab.ok("write @/own/local/a mine");
}
