//! How one version of a plugin differs from another, for those who call it.

mod schema;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use cubby_model::{Effect, Label, Link, Listing, Manifest, Prompt, TaskSupport, Tool};

use self::schema::Flow;

#[derive(Debug)]
pub struct Change {
    /// Such as "tool search".
    pub subject: String,
    /// Goes on from the subject. It has the plugin's own text in it.
    pub what: String,
    /// Whether a call that worked may now fail, or get a result that it can't use.
    pub breaks: bool,
}

/// Needs are left to the caller, who knows the grants.
pub fn between(old: &Listing, new: &Listing) -> Vec<Change> {
    let mut log = Log::default();
    let (before, after) = (&old.manifest, &new.manifest);
    log.subject = "plugin".to_owned();
    log.text("description", [before, after].map(|it| &*it.description));
    log.text(
        "instructions",
        [before, after].map(|it| or_empty(&it.instructions)),
    );
    if old.has_resources && !new.has_resources {
        log.note("has no resources any more", true);
    }
    log.items([&old.tools, &new.tools]);
    log.items([&old.prompts, &new.prompts]);
    log.items([&old.templates, &new.templates]);
    log.changes
}

/// Only versions that both follow Semantic Versioning have an order.
pub fn is_downgrade(old: &Manifest, new: &Manifest) -> bool {
    let version = |it: &Manifest| semver::Version::parse(it.version.trim_start_matches('v'));
    matches!((version(old), version(new)), (Ok(old), Ok(new)) if new.cmp_precedence(&old).is_lt())
}

#[derive(Default)]
struct Log {
    subject: String,
    changes: Vec<Change>,
}

impl Log {
    fn note(&mut self, what: impl Into<String>, breaks: bool) {
        self.changes.push(Change {
            subject: self.subject.clone(),
            what: what.into(),
            breaks,
        });
    }

    /// In full, since a model reads all of it.
    fn text(&mut self, name: &str, [old, new]: [&str; 2]) {
        if old != new {
            self.note(format!("{name} was {old:?}"), false);
            self.note(format!("{name} is now {new:?}"), false);
        }
    }

    fn label(&mut self, of: &str, labels: [&Label; 2]) {
        let descriptions = labels.map(|it| or_empty(&it.description));
        self.text(&format!("{of}description"), descriptions);
        self.text(&format!("{of}title"), labels.map(|it| or_empty(&it.title)));
        let [old, new] = labels.map(|it| serde_json::Value::from(it.extra.clone()));
        if old != new {
            self.note(
                format!("{of}other fields were {old}, and are now {new}"),
                false,
            );
        }
    }

    fn items<T: Item>(&mut self, [old, new]: [&Vec<T>; 2]) {
        for (name, pair) in pair_up([old, new], T::name) {
            self.subject = format!("{} {name}", T::KIND);
            match pair {
                [Some(old), Some(new)] => {
                    self.label("", [old.label(), new.label()]);
                    T::compare(old, new, self);
                }
                [None, Some(new)] => {
                    let description = or_empty(&new.label().description);
                    self.note(format!("is new: {description:?}"), false);
                    new.introduce(self);
                }
                [_, None] => self.note("is gone", true),
            }
        }
    }
}

trait Item {
    const KIND: &str;
    fn label(&self) -> &Label;
    fn name(&self) -> &str {
        &self.label().name
    }
    /// Notes what more there is to a new one than its description.
    fn introduce(&self, _: &mut Log) {}
    fn compare(_old: &Self, _new: &Self, _: &mut Log) {}
}

impl Item for Tool {
    const KIND: &str = "tool";

    fn label(&self) -> &Label {
        &self.label
    }

    fn introduce(&self, log: &mut Log) {
        let (effect, schema) = (effect(self), &self.input_schema);
        log.note(format!("{effect}, and takes {schema}"), false);
    }

    fn compare(old: &Self, new: &Self, log: &mut Log) {
        if old.effect != new.effect {
            // `--read-only` stops serving it.
            let breaks = old.effect == Effect::Reads;
            log.note(
                format!("now {} (before: {})", effect(new), effect(old)),
                breaks,
            );
        }
        match (old.task, new.task) {
            (old, new) if old == new => {}
            (_, TaskSupport::Required) => log.note("now runs only as a task", true),
            (_, TaskSupport::Never) => log.note("no longer runs as a task", true),
            (_, TaskSupport::Optional) => log.note("now runs as a task or not", false),
        }
        schema::compare([&old.input_schema, &new.input_schema], Flow::In, log);
        match (&old.output_schema, &new.output_schema) {
            (Some(old), Some(new)) => schema::compare([old, new], Flow::Out, log),
            (Some(_), None) => log.note("has no output schema any more", true),
            (None, Some(new)) => log.note(format!("now returns {new}"), false),
            (None, None) => {}
        }
    }
}

impl Item for Prompt {
    const KIND: &str = "prompt";

    fn label(&self) -> &Label {
        &self.label
    }

    fn compare(old: &Self, new: &Self, log: &mut Log) {
        for (name, pair) in pair_up([&old.arguments, &new.arguments], |it| &it.label.name) {
            let argument = format!("argument {name}: ");
            match pair {
                [Some(old), Some(new)] => log.label(&argument, [&old.label, &new.label]),
                [None, Some(_)] => log.note(format!("{argument}is new"), false),
                [_, None] => log.note(format!("{argument}is gone"), true),
            }
            if let [Some(false) | None, Some(true)] = pair.map(|it| it.map(|it| it.required)) {
                log.note(format!("{argument}is now required"), true);
            }
        }
    }
}

impl Item for Link {
    const KIND: &str = "template";

    fn label(&self) -> &Label {
        &self.label
    }

    fn name(&self) -> &str {
        &self.uri
    }
}

/// The old and the new item of each name.
fn pair_up<'a, T: 'a>(
    sides: [impl IntoIterator<Item = &'a T>; 2],
    name: impl Fn(&'a T) -> &'a str,
) -> BTreeMap<&'a str, [Option<&'a T>; 2]> {
    let mut pairs: BTreeMap<_, [Option<_>; 2]> = BTreeMap::new();
    for (side, items) in sides.into_iter().enumerate() {
        for item in items {
            pairs.entry(name(item)).or_default()[side] = Some(item);
        }
    }
    pairs
}

fn effect(tool: &Tool) -> &'static str {
    match tool.effect {
        Effect::Reads => "only reads",
        Effect::Adds => "adds",
        Effect::Overwrites => "overwrites",
        Effect::Unknown => "may change anything",
    }
}

fn or_empty(text: &Option<String>) -> &str {
    text.as_deref().unwrap_or_default()
}
