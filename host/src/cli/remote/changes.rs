//! How a remote server's tools differ from those that a person last accepted.

use cubby_catalog::Plugin;
use cubby_config::Home;
use cubby_server::remote;
use serde::Serialize;

#[derive(Serialize)]
pub struct ChangeReport {
    /// Whether the earlier tools are still the ones that are served.
    pub held: bool,
    pub summary: String,
    /// The command that accepts them.
    pub accept: String,
    pub differences: Vec<String>,
}

impl ChangeReport {
    pub fn of(plugin: &Plugin, home: &Home) -> Option<Self> {
        let changes = remote::unaccepted_changes(home, &plugin.name, &plugin.config, &plugin.file);
        let held = plugin.config.holds_changes;
        let effect = match held {
            true => "which are held back",
            false => "which are being served",
        };
        (!changes.is_empty()).then(|| Self {
            held,
            summary: format!("the server has made changes, {effect}"),
            accept: format!("cubby update {}", plugin.name),
            differences: changes
                .iter()
                .map(|it| format!("{} {}", it.subject, it.what))
                .collect(),
        })
    }

    pub fn text(&self) -> String {
        let (summary, accept) = (&self.summary, &self.accept);
        format!(
            "{summary}. To accept them, run: {accept}\n{}",
            self.differences.join("\n")
        )
    }
}
