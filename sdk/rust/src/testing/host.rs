//! The contract's imports, in memory.

pub(crate) use super::files;

pub mod context {
    use crate::{
        Value,
        context::{Folder, Level, Listing},
        testing::{Event, context},
    };

    pub fn request_id() -> String {
        "test".to_owned()
    }

    pub fn subject() -> Option<String> {
        context(|context| context.subject.clone())
    }

    pub fn client_capabilities() -> String {
        context(|context| Value::Object(context.client_capabilities.clone()).to_string())
    }

    pub fn meta() -> Option<String> {
        context(|context| context.meta.as_ref().map(Value::to_string))
    }

    pub fn in_task() -> bool {
        context(|context| context.in_task)
    }

    pub fn folders() -> Vec<Folder> {
        context(|context| context.folders.clone())
    }

    pub fn answer(key: &str) -> Option<String> {
        context(|context| context.answers.get(key).map(Value::to_string))
    }

    pub fn resumed() -> Option<String> {
        context(|context| context.resumed.clone())
    }

    pub fn progress(done: f64, total: Option<f64>, message: Option<&str>) {
        let message = message.map(Into::into);
        record(Event::Progress {
            done,
            total,
            message,
        });
    }

    pub fn log(level: Level, message: &str) {
        record(Event::Log(level, message.to_owned()));
    }

    pub fn resource_updated(uri: &str) {
        record(Event::ResourceUpdated(uri.to_owned()));
    }

    pub fn list_changed(which: Listing) {
        record(Event::ListChanged(which));
    }

    fn record(event: Event) {
        context(|context| context.events.push(event));
    }
}

pub mod state {
    use std::{
        cell::{Cell, RefCell},
        collections::BTreeMap,
        ops::Bound,
    };

    use crate::bindings::state::{Check, Entry, Error, Write};

    thread_local! {
        static ENTRIES: RefCell<BTreeMap<String, Entry>> = RefCell::default();
        static LAST_VERSION: Cell<u64> = Cell::default();
    }

    pub fn get(key: &str) -> Result<Option<Entry>, Error> {
        Ok(ENTRIES.with_borrow(|entries| entries.get(key).cloned()))
    }

    pub fn scan(prefix: &str, after: Option<&str>, limit: u32) -> Result<Vec<Entry>, Error> {
        let start = after
            .filter(|after| *after >= prefix)
            .map_or(Bound::Included(prefix), Bound::Excluded);
        Ok(ENTRIES.with_borrow(|entries| {
            entries
                .range::<str, _>((start, Bound::Unbounded))
                .take_while(|(key, _)| key.starts_with(prefix))
                .take(limit as usize)
                .map(|(_, entry)| entry.clone())
                .collect()
        }))
    }

    pub fn commit(checks: &[Check], writes: &[Write]) -> Result<(), Error> {
        ENTRIES.with_borrow_mut(|entries| {
            if checks
                .iter()
                .any(|check| entries.get(&check.key).map(|entry| entry.version) != check.version)
            {
                return Err(Error::Conflict);
            }
            let version = LAST_VERSION.get() + 1;
            LAST_VERSION.set(version);
            for Write { key, value } in writes.iter().cloned() {
                match value {
                    Some(value) => entries.insert(
                        key.clone(),
                        Entry {
                            key,
                            value,
                            version,
                        },
                    ),
                    None => entries.remove(&key),
                };
            }
            Ok(())
        })
    }

    /// A thread makes one call at a time, so every lock is free.
    pub fn lock(_name: &str) -> Result<(), Error> {
        Ok(())
    }
}

#[cfg(feature = "http")]
pub mod http {
    use std::{cell::RefCell, io::Read};

    use crate::{
        Result,
        http::{Request, Response},
    };

    type Handler = Box<dyn FnMut(Request) -> Response>;

    thread_local! {
        static HANDLER: RefCell<Option<Handler>> = RefCell::default();
    }

    /// Has `handler` answer this test's HTTP requests. None of them reaches a network.
    pub fn serve_http(handler: impl FnMut(Request) -> Response + 'static) {
        HANDLER.set(Some(Box::new(handler)));
    }

    pub fn exchange(request: &Request, stream: Option<Box<dyn Read>>) -> Result<Response> {
        let mut request = request.clone();
        if let Some(mut stream) = stream {
            stream.read_to_end(&mut request.body)?;
        }
        HANDLER.with_borrow_mut(|handler| {
            let handler = handler
                .as_mut()
                .ok_or("a test has no network: use `testing::serve_http`")?;
            Ok(handler(request))
        })
    }
}
