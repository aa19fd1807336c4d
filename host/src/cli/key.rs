//! `cubby key`: the minisign key with which an author signs plugins.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, ensure};
use cubby_config::{Home, TrustedKey};
use cubby_platform::disk;
use cubby_sharing::signature::Signature;
use minisign::{KeyAlgorithm, KeyPair, PublicKey, SecretKeyBox};

use super::ask::has_terminal;
use super::failure::Hint;
use super::{output, source};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Make your key, with a password that is typed at a prompt or piped to stdin
    Create {
        /// Leave the key unencrypted, as for a build server
        #[arg(long)]
        no_password: bool,
    },
    /// Print your public key
    Show,
    /// Write FILE.minisig, to be served beside the file
    Sign {
        file: PathBuf,
        #[command(flatten)]
        key: KeyFile,
    },
}

impl Action {
    pub fn run(self, home: Home) -> anyhow::Result<()> {
        match self {
            Self::Create { no_password } => create(&home, no_password),
            Self::Show => {
                let text = read(&own_file(&home).with_extension("pub")).hint(CREATE)?;
                output::print(last_line(&text))
            }
            Self::Sign { file, key } => sign(&file, &key.unlock(&home)?),
        }
    }
}

const CREATE: &str = "to make a key, run: cubby key create";

#[derive(clap::Args)]
pub struct KeyFile {
    /// Sign with this minisign key, not with that of `cubby key create`
    #[arg(long, value_name = "FILE")]
    secret_key: Option<PathBuf>,
}

impl KeyFile {
    pub fn unlock(&self, home: &Home) -> anyhow::Result<KeyPair> {
        let text = match &self.secret_key {
            Some(file) => read(file)?,
            None => read(&own_file(home)).hint(CREATE)?,
        };
        let key = SecretKeyBox::from(text);
        let sk = match key.clone().into_unencrypted_secret_key() {
            Ok(key) => key,
            Err(_) => {
                let password = password("The key's password")?;
                let key = key.into_secret_key(Some(password));
                key.context("can't unlock the secret key")?
            }
        };
        let pk = PublicKey::from_secret_key(&sk)?;
        Ok(KeyPair { pk, sk })
    }
}

/// A public key that a person gave as itself, or as its file.
pub fn trusted(text: &str) -> anyhow::Result<TrustedKey> {
    let key = if Path::new(text).is_file() {
        last_line(&read(text.as_ref())?).parse()
    } else {
        text.parse()
    };
    Ok(key?)
}

fn create(home: &Home, no_password: bool) -> anyhow::Result<()> {
    let file = own_file(home);
    let _lock = disk::lock(&file.with_extension("lock"))?;
    ensure!(
        !file.exists(),
        "you have a key already. To make another, move {} away",
        file.display()
    );
    // The one algorithm that every release of minisign verifies.
    let algorithm = KeyAlgorithm::Ed25519;
    let pair = if no_password {
        KeyPair::generate_unencrypted_keypair(algorithm)?
    } else {
        KeyPair::generate_encrypted_keypair(algorithm, Some(new_password()?))?
    };
    disk::write_private(&file.with_extension("pub"), &pair.pk.to_box()?.to_bytes())?;
    disk::write_private(&file, &pair.sk.to_box(Some("cubby secret key"))?.to_bytes())?;
    output::note(format_args!(
        "Your secret key is {}: keep a copy. Give your users the public key:",
        file.display()
    ));
    output::print(pair.pk.to_base64())
}

fn sign(file: &Path, pair: &KeyPair) -> anyhow::Result<()> {
    let component = fs::read(file).with_context(|| format!("can't read {}", file.display()))?;
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let signature = Signature::make(&pair.sk, &component, &name)?;
    let beside = source::signature_file(file);
    disk::write_atomically(&beside, signature.text().as_bytes())
        .with_context(|| format!("can't write {}", beside.display()))?;
    output::print(format_args!("Wrote {}.", beside.display()))
}

fn new_password() -> anyhow::Result<String> {
    let chosen = password("A password for the key").hint("--no-password makes a key with none")?;
    ensure!(
        !has_terminal() || password("The same again")? == chosen,
        "the passwords differ, so no key was made"
    );
    Ok(chosen)
}

/// Never an argument, which other users and the shell's history would see.
fn password(prompt: &str) -> anyhow::Result<String> {
    let password = if has_terminal() {
        rpassword::prompt_password(format!("{prompt} (not shown): "))?
    } else {
        io::stdin().lines().next().transpose()?.unwrap_or_default()
    };
    ensure!(
        !password.is_empty(),
        "the key needs a password: type it at the prompt, or pipe it to stdin"
    );
    Ok(password)
}

fn own_file(home: &Home) -> PathBuf {
    home.data.join("keys/minisign.key")
}

fn read(file: &Path) -> anyhow::Result<String> {
    fs::read_to_string(file).with_context(|| format!("can't read {}", file.display()))
}

fn last_line(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}').trim_end();
    text.lines().last().unwrap_or_default()
}
