//! The plugin that ../../README.md describes.

mod shapes;

/// A bit of everything.
#[cubby_sdk::plugin(instructions = "Try each tool.", needs = [Need::env("KIT_API", "Where the API is.")])]
mod kit {
    use std::{env, fs, time::UNIX_EPOCH};

    use cubby_sdk::{
        Content, Error, Need, Result, Typing,
        ask::{self, Reply},
        context, http, json, state,
    };
    use semver::Version;

    use crate::shapes::*;

    const BYTES: [u8; 4] = [0, 1, 254, 255];
    const COLOURS: [&str; 3] = ["green", "grey", "sky blue"];

    /// Says it back.
    #[tool(reads)]
    fn echo(
        /// What to say.
        text: String,
    ) -> String {
        text
    }

    /// Adds two numbers.
    #[tool(reads)]
    fn add(a: i64, #[default(1)] b: i64) -> i64 {
        a + b
    }

    /// Prices an order.
    #[tool(reads)]
    fn quote(items: Vec<Line>, size: Size, #[name("note")] _note: Option<String>) -> Quote {
        Quote {
            total: items.iter().map(|it| it.price * f64::from(it.count)).sum(),
            names: items.into_iter().map(|it| it.name).collect(),
            size,
        }
    }

    /// Finds nothing.
    #[tool(reads)]
    fn refuse() -> Result<String> {
        Err(Error::not_found("There is no such thing."))
    }

    /// Has a bug.
    #[tool(reads)]
    fn crash() -> String {
        panic!("the gears jammed")
    }

    /// Shows and plays a dot.
    #[tool(reads)]
    fn picture() -> Vec<Content> {
        vec![
            Content::Text("A dot.".into()),
            Content::image("image/png", BYTES),
            Content::audio("audio/wav", BYTES),
        ]
    }

    /// Greets the user by name.
    #[tool(reads)]
    fn greet() -> Result<String> {
        Ok(match ask::try_elicit("who", "Who are you?")? {
            Reply::Accepted(Person { name }) => format!("Hello, {name}."),
            Reply::Declined | Reply::Cancelled => "Hello, stranger.".into(),
        })
    }

    /// Asks the client two things at once.
    #[tool(reads)]
    fn consult(topic: String) -> Result<Advice> {
        let (idea, roots) = ask::all((ask::sample("idea", &topic, 50), ask::roots("roots")))?;
        let roots = roots.into_iter().map(|root| root.uri).collect();
        Ok(Advice { idea, roots })
    }

    /// Counts aloud.
    #[tool(reads)]
    fn count(to: u32) {
        for step in 1..=to {
            context::progress(step.into(), Some(to.into()), Some(&format!("step {step}")));
        }
        context::log(context::Level::Warning, "counted");
    }

    /// Adds 1 to a counter.
    #[tool(overwrites)]
    fn bump(key: String) -> Result<u64> {
        let key = format!("count/{key}");
        state::transaction(|view| {
            let number = view.get::<u64>(&key)?.unwrap_or(0) + 1;
            view.set(&key, &number)?;
            Ok(number)
        })
    }

    /// Every counter.
    #[tool(reads)]
    fn counts() -> Result<Counts> {
        let counts = state::scan("count/").map(|entry| {
            let entry = entry?;
            Ok((entry.key["count/".len()..].to_owned(), entry.json()?))
        });
        Ok(Counts {
            counts: counts.collect::<Result<_>>()?,
        })
    }

    /// A file's text.
    #[tool(reads)]
    fn read_file(path: String) -> Result<String> {
        Ok(fs::read_to_string(path)?)
    }

    /// Writes a file.
    #[tool(overwrites)]
    fn write_file(path: String, text: String) -> Result<()> {
        Ok(fs::write(path, text)?)
    }

    /// The granted folders.
    #[tool(reads)]
    fn folders() -> Folders {
        let folders = context::folders().into_iter().map(|it| Folder {
            path: it.path,
            writable: it.writable,
        });
        Folders {
            folders: folders.collect(),
        }
    }

    /// An environment variable.
    #[tool(reads)]
    fn setting(name: String) -> String {
        env::var(name).unwrap_or_else(|_| "unset".into())
    }

    /// The time and some chance.
    #[tool(reads)]
    fn moment() -> Result<Moment> {
        let chance = || getrandom::u32().map_err(|error| Error::failed(error.to_string()));
        Ok(Moment {
            now: UNIX_EPOCH.elapsed()?.as_secs_f64(),
            random: f64::from(chance()?) / 2f64.powi(32),
            token: format!("{:08x}{:08x}", chance()?, chance()?),
        })
    }

    /// The later of two versions.
    #[tool(reads)]
    fn newer(a: String, b: String) -> Result<String> {
        Ok(Version::parse(&a)?.max(Version::parse(&b)?).to_string())
    }

    /// An item of the API.
    #[tool(reads)]
    fn get_item(id: String) -> Result<Item> {
        let request = http::get(format!("{}/items/{id}", env::var("KIT_API")?));
        let response = request.query("detail", "full").send()?;
        response.error_for_status()?.json()
    }

    /// Adds an item to the API.
    #[tool(adds)]
    fn add_item(name: String) -> Result<Item> {
        let request = http::post(format!("{}/items", env::var("KIT_API")?));
        let response = request.json(&json!({"name": name})).send()?;
        response.error_for_status()?.json()
    }

    /// What this is.
    #[resource("kit://about", mime_type = "text/plain")]
    fn about() -> String {
        "A kit.".into()
    }

    /// A dot.
    #[resource("kit://logo", mime_type = "image/png")]
    fn logo() -> Vec<u8> {
        BYTES.into()
    }

    /// A colour.
    #[resource("kit://colours/{colour}")]
    fn colour(#[complete(colours)] colour: String) -> Result<String> {
        if !COLOURS.contains(&colour.as_str()) {
            return Err(Error::not_found(format!("{colour} is no colour.")));
        }
        Ok(format!("{colour} is a colour."))
    }

    /// Asks for a review.
    #[prompt]
    fn review(code: String, #[complete(languages)] language: Option<String>) -> String {
        let language = language.as_deref().unwrap_or("code");
        format!("Review this {language}: {code}")
    }

    fn colours(typing: &Typing) -> Result<Vec<String>> {
        Ok(typing.matching(COLOURS))
    }

    fn languages(typing: &Typing) -> Result<Vec<String>> {
        Ok(typing.matching(["python", "rust", "typescript"]))
    }
}
