//! What a browser carries between requests. It is sealed, so any replica can go on with it.

use std::time::SystemTime;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use cubby_accounts::FLOW_LIFETIME;
use cubby_support::cipher::Key;
use http::header::{COOKIE, HeaderMap, HeaderName, SET_COOKIE};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub trait Cookie: Serialize + DeserializeOwned {
    const NAME: &str;
}

pub struct Jar {
    pub key: Key,
    pub public_url: String,
    pub request: HeaderMap,
}

impl Jar {
    pub fn get<T: Cookie>(&self) -> Option<T> {
        let lines = self.request.get_all(COOKIE).iter();
        let mut pairs = lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';'));
        let lead = format!("{}=", self.name::<T>());
        let value = pairs.find_map(|pair| pair.trim_ascii().strip_prefix(lead.as_bytes()))?;
        let sealed = BASE64_URL_SAFE_NO_PAD.decode(value).ok()?;
        let (expires, cookie): (SystemTime, T) = self.key.open(&sealed, &self.binding::<T>())?;
        (SystemTime::now() < expires).then_some(cookie)
    }

    pub fn set<T: Cookie>(&self, cookie: &T) -> (HeaderName, String) {
        let expires = SystemTime::now() + FLOW_LIFETIME;
        let sealed = self.key.seal(&(expires, cookie), &self.binding::<T>());
        let value = BASE64_URL_SAFE_NO_PAD.encode(sealed.expect("a cookie is JSON"));
        self.put::<T>(&value, FLOW_LIFETIME.as_secs())
    }

    pub fn remove<T: Cookie>(&self) -> (HeaderName, String) {
        self.put::<T>("", 0)
    }

    /// Lax, as a service sends the browser back from another site.
    fn put<T: Cookie>(&self, value: &str, seconds: u64) -> (HeaderName, String) {
        let secure = if self.is_secure() { "; Secure" } else { "" };
        let name = self.name::<T>();
        let line =
            format!("{name}={value}; Max-Age={seconds}; Path=/; HttpOnly; SameSite=Lax{secure}");
        (SET_COOKIE, line)
    }

    /// With the prefix, no other host of the domain can plant its own in a browser.
    fn name<T: Cookie>(&self) -> String {
        let prefix = if self.is_secure() { "__Host-" } else { "" };
        format!("{prefix}{}", T::NAME)
    }

    fn binding<T: Cookie>(&self) -> String {
        format!("cookie 1 {} {}", T::NAME, self.public_url)
    }

    fn is_secure(&self) -> bool {
        self.public_url.starts_with("https://")
    }
}
