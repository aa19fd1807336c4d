//! Turns the contract's values into the model's, counting their size and checking their JSON.

use cubby_capability::bindings::cubby::plugin::types;
use cubby_capability::bindings::exports::cubby::plugin::{about, prompts, resources, tools};
use cubby_model::{Exceeded, Json, Object};
use serde_json::value::RawValue;

use crate::error::RunError;

/// A parsed value takes some 100 bytes, so the size of the text alone does not bound objects.
const MAX_OBJECT_VALUES: usize = 250_000;

/// Reads one result.
pub(super) struct Reader {
    limit: u64,
    size: u64,
    parsed_values: usize,
}

/// A value of the contract that has a twin in the model.
pub(super) trait Checked {
    type Model;

    fn check(self, reader: &mut Reader) -> Result<Self::Model, RunError>;
}

impl Reader {
    pub(super) fn new(limit: u64) -> Self {
        Self {
            limit,
            size: 0,
            parsed_values: 0,
        }
    }

    pub(super) fn read<T: Checked>(&mut self, value: T) -> Result<T::Model, RunError> {
        value.check(self)
    }

    /// Reads a listing's items. One that is malformed is noted in `unserved`, and harms no other.
    pub(super) fn read_each<T: Checked>(
        &mut self,
        items: Option<Vec<T>>,
        kind: &str,
        label: fn(&T) -> &types::Label,
        unserved: &mut Vec<String>,
    ) -> Result<Vec<T::Model>, RunError> {
        let mut read = Vec::new();
        for item in items.unwrap_or_default() {
            let name = label(&item).name.clone();
            match self.read(item) {
                Ok(item) => read.push(item),
                Err(RunError::Malformed(why)) => unserved.push(format!("{kind} {name:?}: {why}")),
                Err(fault) => return Err(fault),
            }
        }
        Ok(read)
    }

    fn count(&mut self, bytes: usize) -> Result<(), RunError> {
        self.size += bytes as u64;
        if self.size > self.limit {
            return Err(Exceeded::Result(self.limit).into());
        }
        Ok(())
    }

    fn bytes(&mut self, bytes: Vec<u8>) -> Result<Vec<u8>, RunError> {
        self.count(bytes.len()).map(|()| bytes)
    }

    fn json(&mut self, field: &str, mut text: String) -> Result<Json, RunError> {
        self.count(text.len())?;
        let malformed = |error| RunError::Malformed(format!("`{field}` is not JSON: {error}"));
        if memchr::memchr2(b'\n', b'\r', text.as_bytes()).is_some() {
            // A message is one line. In JSON that is well formed, a line end is only white space.
            serde_json::from_str::<&RawValue>(&text).map_err(malformed)?;
            text = text.replace(['\n', '\r'], " ");
        }
        RawValue::from_string(text).map_err(malformed)
    }

    fn object(&mut self, field: &str, text: &str) -> Result<Object, RunError> {
        self.count(text.len())?;
        self.parsed_values += memchr::memchr_iter(b',', text.as_bytes()).count();
        if self.parsed_values > MAX_OBJECT_VALUES {
            return Err(RunError::Malformed(format!(
                "with `{field}`, its open-ended JSON has more than {MAX_OBJECT_VALUES} values"
            )));
        }
        serde_json::from_str(text).map_err(|error| {
            RunError::Malformed(format!("`{field}` is not a JSON object: {error}"))
        })
    }

    fn extra(&mut self, text: Option<String>) -> Result<Object, RunError> {
        text.map_or_else(|| Ok(Object::new()), |text| self.object("extra", &text))
    }
}

impl Checked for String {
    type Model = Self;

    fn check(self, reader: &mut Reader) -> Result<Self, RunError> {
        reader.count(self.len()).map(|()| self)
    }
}

impl<T: Checked> Checked for Option<T> {
    type Model = Option<T::Model>;

    fn check(self, reader: &mut Reader) -> Result<Self::Model, RunError> {
        self.map(|value| reader.read(value)).transpose()
    }
}

impl<T: Checked> Checked for Vec<T> {
    type Model = Vec<T::Model>;

    fn check(self, reader: &mut Reader) -> Result<Self::Model, RunError> {
        // Even an empty item takes room in a message.
        reader.count(self.len().saturating_mul(16))?;
        self.into_iter().map(|value| reader.read(value)).collect()
    }
}

/// Writes `impl Checked` for each `From => To: |value, reader| body`.
macro_rules! checked {
    ($($from:ty => $to:ty: |$value:pat_param, $reader:ident| $body:expr;)*) => {$(
        impl Checked for $from {
            type Model = $to;

            fn check(self, $reader: &mut Reader) -> Result<$to, RunError> {
                let $value = self;
                Ok($body)
            }
        }
    )*};
}

checked! {
    types::Label => cubby_model::Label: |label, reader| cubby_model::Label {
        name: reader.read(label.name)?,
        title: reader.read(label.title)?,
        description: reader.read(label.description)?,
        extra: reader.extra(label.extra)?,
    };
    types::Link => cubby_model::Link: |link, reader| cubby_model::Link {
        uri: reader.read(link.uri)?,
        mime_type: reader.read(link.mime_type)?,
        label: reader.read(link.label)?,
    };
    types::Document => cubby_model::Document: |document, reader| cubby_model::Document {
        uri: reader.read(document.uri)?,
        mime_type: reader.read(document.mime_type)?,
        body: match document.body {
            types::Body::Text(text) => cubby_model::Body::Text(reader.read(text)?),
            types::Body::Bytes(bytes) => cubby_model::Body::Bytes(reader.bytes(bytes)?),
        },
        extra: reader.extra(document.extra)?,
    };
    types::Media => cubby_model::Media: |media, reader| cubby_model::Media {
        mime_type: reader.read(media.mime_type)?,
        data: reader.bytes(media.data)?,
    };
    types::Content => cubby_model::Content: |content, reader| match content {
        types::Content::Text(text) => cubby_model::Content::Text(reader.read(text)?),
        types::Content::Image(media) => cubby_model::Content::Image(reader.read(media)?),
        types::Content::Audio(media) => cubby_model::Content::Audio(reader.read(media)?),
        types::Content::Document(document) => cubby_model::Content::Document(reader.read(document)?.into()),
        types::Content::Link(link) => cubby_model::Content::Link(reader.read(link)?.into()),
        types::Content::Other(block) => cubby_model::Content::Other(reader.object("other", &block)?),
    };
    (String, types::Question) => (String, cubby_model::Question): |(key, question), reader| (
        reader.read(key)?,
        match question {
            types::Question::Elicit(json) => cubby_model::Question::Elicit(reader.object("elicit", &json)?),
            types::Question::Sample(json) => cubby_model::Question::Sample(reader.object("sample", &json)?),
            types::Question::Roots => cubby_model::Question::Roots,
        },
    );
    types::Stop => cubby_model::CallError: |stop, reader| match stop {
        types::Stop::Invalid(message) => cubby_model::CallError::Invalid(reader.read(message)?),
        types::Stop::NotFound(message) => cubby_model::CallError::NotFound(reader.read(message)?),
        types::Stop::Failed(message) => cubby_model::CallError::Failed(reader.read(message)?),
        types::Stop::NeedsInput(questions) => cubby_model::CallError::NeedsInput(Box::new(cubby_model::Questions {
            ask: reader.read(questions.ask)?,
            round: cubby_model::Round { resumed: reader.read(questions.state)?, ..Default::default() },
        })),
        types::Stop::NeedsTask => cubby_model::CallError::NeedsTask(Box::default()),
    };

    about::Manifest => cubby_model::Manifest: |manifest, reader| cubby_model::Manifest {
        version: reader.read(manifest.version)?,
        description: reader.read(manifest.description)?,
        instructions: reader.read(manifest.instructions)?,
        needs: reader.read(manifest.needs)?,
    };
    about::Need => cubby_model::Need: |need, reader| cubby_model::Need {
        access: match need.access {
            about::Access::ReadFiles => cubby_model::Access::ReadFiles,
            about::Access::WriteFiles => cubby_model::Access::WriteFiles,
            about::Access::Net(entry) => cubby_model::Access::Net(reader.read(entry)?),
            about::Access::Env(name) => cubby_model::Access::Env(reader.read(name)?),
            about::Access::Credential(credential) => cubby_model::Access::Credential(reader.read(credential)?),
            about::Access::Sampling => cubby_model::Access::Sampling,
            about::Access::Roots => cubby_model::Access::Roots,
            about::Access::Other(json) => cubby_model::Access::Other(reader.object("other", &json)?),
        },
        why: reader.read(need.why)?,
        optional: need.optional,
    };
    about::Credential => cubby_model::Credential: |credential, reader| cubby_model::Credential {
        net: reader.read(credential.net)?,
        form: match credential.form {
            about::CredentialForm::Bearer => cubby_model::CredentialForm::Bearer,
            about::CredentialForm::Basic => cubby_model::CredentialForm::Basic,
            about::CredentialForm::Header(name) => cubby_model::CredentialForm::Header(reader.read(name)?),
            about::CredentialForm::Query(name) => cubby_model::CredentialForm::Query(reader.read(name)?),
            about::CredentialForm::Oauth(json) => cubby_model::CredentialForm::Oauth(reader.object("oauth", &json)?),
        },
        help_url: reader.read(credential.help_url)?,
    };

    tools::Tool => cubby_model::Tool: |tool, reader| cubby_model::Tool {
        label: reader.read(tool.label)?,
        effect: match tool.effect {
            tools::Effect::Reads => cubby_model::Effect::Reads,
            tools::Effect::Adds => cubby_model::Effect::Adds,
            tools::Effect::Overwrites => cubby_model::Effect::Overwrites,
        },
        input_schema: reader.json("input-schema", tool.input_schema)?,
        output_schema: tool.output_schema.map(|json| reader.json("output-schema", json)).transpose()?,
        task: match tool.task {
            tools::TaskSupport::Never => cubby_model::TaskSupport::Never,
            tools::TaskSupport::Optional => cubby_model::TaskSupport::Optional,
            tools::TaskSupport::Required => cubby_model::TaskSupport::Required,
        },
    };
    tools::Output => cubby_model::Output: |output, reader| cubby_model::Output {
        content: reader.read(output.content)?,
        structured: output.structured.map(|json| reader.json("structured", json)).transpose()?,
        is_error: output.is_error,
        extra: reader.extra(output.extra)?,
    };

    resources::Page => cubby_model::Page: |page, reader| cubby_model::Page {
        links: reader.read(page.links)?,
        next: reader.read(page.next)?,
    };
    resources::Contents => cubby_model::Contents: |contents, reader| cubby_model::Contents {
        documents: reader.read(contents.documents)?,
        extra: reader.extra(contents.extra)?,
    };

    prompts::Prompt => cubby_model::Prompt: |prompt, reader| cubby_model::Prompt {
        label: reader.read(prompt.label)?,
        arguments: reader.read(prompt.arguments)?,
    };
    prompts::Argument => cubby_model::PromptArgument: |argument, reader| cubby_model::PromptArgument {
        label: reader.read(argument.label)?,
        required: argument.required,
    };
    prompts::Message => cubby_model::Message: |message, reader| cubby_model::Message {
        role: match message.role {
            prompts::Role::User => cubby_model::Role::User,
            prompts::Role::Assistant => cubby_model::Role::Assistant,
        },
        content: reader.read(message.content)?,
    };
    prompts::Conversation => cubby_model::Conversation: |conversation, reader| cubby_model::Conversation {
        messages: reader.read(conversation.messages)?,
        extra: reader.extra(conversation.extra)?,
    };
}
