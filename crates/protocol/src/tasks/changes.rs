//! Wakes whoever waits on a task when it changes, here or on another replica.

use std::future;
use std::sync::Arc;

use cubby_store::{Notice, Store};
use tokio::sync::broadcast::{Receiver, Sender};

use super::POLL_INTERVAL;

pub struct Changes {
    store: Arc<dyn Store>,
    here: Sender<Notice>,
}

impl Changes {
    pub fn new(store: Arc<dyn Store>) -> Self {
        let here = Sender::new(32);
        Self { store, here }
    }

    pub fn announce(&self, id: &str) {
        let notice = Notice::Task(id.into());
        drop(self.here.send(notice.clone()));
        self.store.tell(notice);
    }

    pub fn watch(&self, id: &str) -> Watch {
        Watch {
            wanted: Notice::Task(id.into()),
            here: self.here.subscribe(),
            elsewhere: self.store.listen(),
        }
    }
}

pub struct Watch {
    wanted: Notice,
    here: Receiver<Notice>,
    elsewhere: Option<Receiver<Notice>>,
}

impl Watch {
    /// Waits until the task may have changed. Not every change is announced: a crash is not.
    pub async fn next_look(&mut self) {
        tokio::select! {
            () = arrival(Some(&mut self.here), &self.wanted) => {}
            () = arrival(self.elsewhere.as_mut(), &self.wanted) => {}
            () = tokio::time::sleep(POLL_INTERVAL) => {}
        }
    }
}

async fn arrival(notices: Option<&mut Receiver<Notice>>, wanted: &Notice) {
    match notices {
        Some(notices) => while notices.recv().await.is_ok_and(|notice| notice != *wanted) {},
        None => future::pending().await,
    }
}
