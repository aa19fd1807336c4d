//! The names that are protected by default, and how names are compared.

use unicode_normalization::UnicodeNormalization;

use super::path;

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
    let (above, below) = path.split_at(start);
    let mut folder = path::split(above).1;
    path::names(below).any(|name| is_secret(std::mem::replace(&mut folder, name), name))
}

/// Whether a folded path has, past its first `start` bytes, a name that other programs obey.
pub fn has_obeyed(path: &str, start: usize) -> bool {
    path::names(&path[start..]).any(is_obeyed)
}

/// Both names are folded.
#[rustfmt::skip]
pub fn is_secret(folder: &str, name: &str) -> bool {
    name.starts_with(".env")
        || matches!(name.rsplit_once(['.']), Some((_,
            "pem" | "key" | "p12" | "pfx" | "ppk" | "jks" | "keystore" | "kdbx" | "tfstate")))
        || matches!(name,
            ".ssh" | ".gnupg" | ".aws" | ".azure" | ".kube" | ".docker" | ".password-store"
            | ".netrc" | ".npmrc" | ".pypirc" | ".pgpass" | ".git-credentials" | ".vault-token"
            | ".credentials.json" | ".claude.json"
            | ".bash_history" | ".zsh_history"
            | "id_rsa" | "id_dsa" | "id_ecdsa" | "id_ed25519")
        || matches!((folder, name),
            (".config", "gh" | "gcloud")
            | (".cargo", "credentials" | "credentials.toml")
            | (".codex", "auth.json")
            | ("share", "keyrings" | "cubby")
            | ("library", "keychains"))
}

/// Each is a single name, so that no folder can be filled first and then moved into place.
#[rustfmt::skip]
fn is_obeyed(name: &str) -> bool {
    matches!(name,
        ".git" | ".gitconfig" | ".gitmodules" | ".githooks" | ".husky" | ".hg" | ".jj"
        | ".pre-commit-config.yaml" | ".github" | ".gitlab-ci.yml"
        | ".zed" | ".vscode" | ".idea" | ".devcontainer" | ".vimrc" | ".vim" | ".emacs" | ".emacs.d"
        | ".cursor" | ".claude" | ".codex" | ".gemini" | ".mcp.json"
        | "claude_desktop_config.json" | "cubby.toml"
        | ".profile" | ".bashrc" | ".bash_profile" | ".bash_login" | ".bash_logout" | ".bash_aliases"
        | ".zshrc" | ".zshenv" | ".zprofile" | ".zlogin" | ".zlogout" | ".cshrc" | ".tcshrc"
        | ".xprofile" | ".xinitrc"
        | ".config" | ".local" | ".cargo" | "launchagents")
}
