//! The names that are protected by default, and how names are compared.

mod list;

use std::sync::LazyLock;

use unicode_normalization::UnicodeNormalization;

use self::list::List;

static SECRET: LazyLock<List> = LazyLock::new(|| List::parse(include_str!("names/secret.txt")));
static OBEYED: LazyLock<List> = LazyLock::new(|| List::parse(include_str!("names/obeyed.txt")));

/// One spelling for all that some file system takes for the same name: any letter case, composed
/// accents or separate ones, and with the invisible marks that HFS+ skips or without.
///
/// Rules that forbid compare folded paths; rules that allow compare exact ones.
pub fn fold(path: &str) -> String {
    if path.is_ascii() {
        return path.to_ascii_lowercase();
    }
    let is_skipped = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    // By way of capitals, where `ſ` meets `s` and `ß` meets `ss`. Accents are put in order
    // first, since one of them, the iota below a Greek letter, has a letter for its capital.
    path.chars()
        .nfd()
        .filter(|c| !is_skipped(c))
        .flat_map(char::to_lowercase)
        .flat_map(char::to_uppercase)
        .flat_map(char::to_lowercase)
        .nfd()
        .collect()
}

/// Whether a folded path has a secret's name anywhere past its first `start` bytes.
pub fn has_secret(path: &str, start: usize) -> bool {
    SECRET.covers(path, start)
}

/// Whether a folded path has, past its first `start` bytes, a name that other programs obey.
pub fn has_obeyed(path: &str, start: usize) -> bool {
    OBEYED.covers(path, start)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_each(paths: &str, expected: (bool, bool)) {
        for path in paths.split_whitespace() {
            let folded = fold(&format!("/p/{path}"));
            let found = (has_secret(&folded, 2), has_obeyed(&folded, 2));
            assert_eq!(found, expected, "{path}");
        }
    }

    #[test]
    fn keys_and_tokens_are_secret() {
        assert_each(
            "prod.env .dev.vars .dev.vars.staging terraform.tfvars id_ed25519_github credentials.json \
             a/.env.local .envrc deploy_rsa .ssh/id_rsa.pub client_secret_12.apps.json .psql_history \
             terraform.tfstate.backup AuthKey_AB12.p8 gcp-credentials.json",
            (true, false),
        );
    }

    #[test]
    fn what_agents_and_tools_obey_is_obeyed() {
        assert_each(
            "AGENTS.md a/CLAUDE.md opencode.json mise.toml mise.local.toml lefthook.yml \
             .venv/bin/activate scripts/hooks/pre-push .claude/settings.json .claude/worktrees \
             .claude/worktrees/a/.claude/settings.json .claude/worktrees/a/AGENTS.md \
             .git/worktrees/a/config .github/a.example",
            (false, true),
        );
    }

    #[test]
    fn templates_source_and_build_files_are_neither() {
        assert_each(
            ".env.example .env.local.sample example.env terraform.tfvars.example id_ed25519.pub \
             src/credentials.ts src/secrets/mod.rs id_rsa_test.go env/mod.rs Makefile package.json \
             .gitignore model.pth .claude/worktrees/a .claude/worktrees/a/src/main.rs",
            (false, false),
        );
    }

    #[test]
    fn the_lists_are_folded_and_have_one_star_a_rule() {
        for text in [
            include_str!("names/secret.txt"),
            include_str!("names/obeyed.txt"),
        ] {
            for word in list::words(text) {
                assert!(
                    fold(word) == word && word.matches('*').count() <= 1,
                    "{word}"
                );
            }
        }
    }
}
