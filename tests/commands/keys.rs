//! `--secret`, on `allow`, `revoke` and `add`.

use insta::assert_snapshot;

use super::offers::secret;
use super::*;

#[test]
fn a_key_is_given_and_taken_away() {
    let sandbox = Sandbox::new().install("echo");
    Run::of(&mut sandbox.command(["secret", "set", "stored"]), "hunter2").ok();
    let given = [
        "allow echo --net 'GET a.test/v1' --secret A=stored",
        "allow echo --env B=open",
        "allow echo --secret B@b.test,body:api_key,prefix:sk- --secret B@c.test",
    ];
    let given = session(&sandbox, &given) + &config(&sandbox);
    let taken = [
        "revoke echo --secret B@c.test",
        "revoke echo --secret A --secret C",
    ];
    assert_snapshot!(given + &session(&sandbox, &taken) + &config(&sandbox));
}

#[test]
fn a_typed_key_replaces_no_other_secret() {
    let sandbox = Sandbox::new().install("echo");
    Run::of(&mut sandbox.command(["secret", "set", "echo-key"]), "other").ok();
    typed(&sandbox, "allow echo --secret KEY@a.test", &["hunter2"]).ok();
    let values = ["echo-key", "echo-key-2"].map(|name| secret(&sandbox, name).unwrap());
    assert_eq!(values, ["other", "hunter2"]);
    assert!(config(&sandbox).contains("${secret:echo-key-2}"));
}

#[test]
fn a_slip_in_the_flag_changes_nothing() {
    let sandbox = Sandbox::new().install("echo").config("# Mine.\n");
    let lines = [
        "allow echo --secret KEY",
        "allow echo --net a.test --net b.test --secret KEY",
        "allow echo --net '*.a.test' --secret KEY",
        "allow echo --secret 'KEY@*.a.test'",
        "allow echo --secret KEY@tcp://a.test:1",
        "allow echo --secret KEY@a.test,path:a",
        "allow echo --secret 'KEY@a.test,prefix:a b'",
        "allow echo --secret @a.test",
        "allow echo --secret KEY=sk-pasted@a.test",
    ];
    assert_snapshot!(session(&sandbox, &lines));
    assert_eq!(config(&sandbox), "# Mine.\n");
}

#[test]
fn a_file_takes_a_key_and_arguments_too() {
    let sandbox = Sandbox::new();
    download(&sandbox, "echo", "echo.wasm");
    let line = "add echo.wasm --net a.test --secret KEY -- --loud";
    assert_snapshot!(session(&sandbox, &[line]) + &config(&sandbox));
}

#[test]
fn a_later_key_goes_where_the_recipe_or_the_earlier_key_says() {
    let registry = super::converter::Registry::new();
    Run::of(&mut registry.command("secret set first"), "hunter2").ok();
    registry
        .cubby("add tavily --yes --net a.test --secret TAVILY_API_KEY=first")
        .ok();
    let table = config(&registry.0);
    registry.cubby("revoke tavily --secret TAVILY_API_KEY").ok();
    registry
        .cubby("allow tavily --secret TAVILY_API_KEY=first")
        .ok();
    assert_eq!(config(&registry.0), table);

    registry
        .cubby("allow tavily --secret OWN=first@a.test,query:key,prefix:k-")
        .ok();
    let table = config(&registry.0);
    registry.cubby("allow tavily --secret OWN=first").ok();
    assert_eq!(config(&registry.0), table);
    let refusal = registry
        .cubby("allow tavily --secret OWN@b.test,prefix:x-")
        .fails();
    assert!(refusal.contains("another prefix at a.test"), "{refusal}");
}
