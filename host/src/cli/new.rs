//! `cubby new`: starts a plugin's project from a template.

mod sources;

use std::fs;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use cubby_model::PluginName;
use cubby_model::text::shell_word;
use cubby_platform::disk;

pub use self::sources::VENDOR;
use super::failure::Hint;
use super::language::Language;
use super::output;

#[derive(clap::Args)]
pub struct Args {
    /// The folder to make, which gives the plugin its name
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// The language to write it in
    #[arg(long)]
    lang: Language,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let name = name_of(&self.folder)?;
        if fs::read_dir(&self.folder).is_ok_and(|mut entries| entries.next().is_some()) {
            return Err(anyhow!("{} is not empty", self.folder.display()))
                .hint("choose another name");
        }
        for (path, text) in sources::project(&name, self.lang)? {
            let file = self.folder.join(path);
            create(&file, &text).with_context(|| format!("can't write {}", file.display()))?;
        }

        let folder = shell_word(&self.folder.to_string_lossy()).unwrap_or_else(|| "DIR".to_owned());
        let folder = folder.trim_end_matches('/');
        output::print(format_args!(
            "Made {name}. To serve it, run\n  cubby build {folder}\n  cubby add {folder}/dist/{name}.wasm\n\
             or, to do both at every save and see its log,\n  cubby dev {folder}"
        ))
    }
}

fn name_of(folder: &Path) -> anyhow::Result<PluginName> {
    let folder = path::absolute(folder)?;
    let last = folder.file_name().unwrap_or_default();
    let name: PluginName = last.to_string_lossy().parse()?;
    ensure!(
        name.as_str().starts_with(char::is_alphabetic),
        "{name} can't name a package: start it with a letter"
    );
    Ok(name)
}

fn create(file: &Path, text: &str) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    disk::create_new(file, text.starts_with("#!/"))?.write_all(text.as_bytes())
}
