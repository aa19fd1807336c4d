//! The pages. They have no script, and load nothing.

use std::sync::Arc;

use axum::response::IntoResponse;
use cubby_accounts::{Accounts, PAGE, Status};
use http::StatusCode;
use http::header::{CONTENT_SECURITY_POLICY, LOCATION, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use url::Url;

use super::super::response::{self, Response};

const STYLE: &str = ":root{color-scheme:light dark;font:16px/1.5 system-ui}\
    body{max-width:36rem;margin:4rem auto;padding:0 1rem}h2{margin:0;font-size:1.1rem}\
    section{border:1px solid #8886;border-radius:.5rem;padding:1rem;margin:1rem 0}\
    button,input{font:inherit;padding:.3rem .8rem}p{overflow-wrap:anywhere}";

pub fn sign_in(has_provider: bool) -> Response {
    let provider = format!(
        r#"<section><form method="post" action="{PAGE}/sign-in"><button>Sign in with your team's account</button></form></section>"#
    );
    let provider = if has_provider { &provider } else { "" };
    let body = format!(
        r#"<p>First show who you are, in the way that your MCP client does.</p>{provider}
<section><form method="post" action="{PAGE}/token">
<p>Use only a token that was made for you. Whoever holds it can use the accounts that you connect.</p>
<input type="password" name="token" aria-label="Your token" placeholder="Your token" autocomplete="off" required>
<button>Continue</button></form></section>"#
    );
    page(StatusCode::OK, &body)
}

pub fn overview(caller: &str, accounts: &[(Arc<Accounts>, Status)]) -> Response {
    let mut body = format!(
        r#"<form method="post" action="{PAGE}/sign-out"><p>You are <strong>{}</strong>. <button>Sign out</button></p></form>"#,
        escape(caller)
    );
    for (accounts, status) in accounts {
        let Accounts { plugin, rule, .. } = &**accounts;
        let button = |action, words| {
            format!(r#"<button formaction="{PAGE}/{action}/{plugin}">{words}</button> "#)
        };
        let buttons = match status {
            Status::NotConnected => button("connect", "Connect"),
            _ => button("connect", "Connect again") + &button("disconnect", "Disconnect"),
        };
        body += &format!(
            r#"<section><h2>{plugin}: {}</h2><p>It uses your account at {}.<br><small>{}</small></p><form method="post">{buttons}</form></section>"#,
            status.words(),
            escape(&rule.net.to_string()),
            escape(&rule.service.scopes.join(", ")),
        );
    }
    if accounts.is_empty() {
        body += "<p>None of your plugins needs an account.</p>";
    }
    page(StatusCode::OK, &body)
}

pub fn notice(status: StatusCode, text: &str) -> Response {
    let body = format!(
        r#"<p>{}</p><p><a href="{PAGE}">Go on</a></p>"#,
        escape(text)
    );
    page(status, &body)
}

pub fn redirect(to: &Url) -> Response {
    ([(LOCATION, to.as_str())], page(StatusCode::SEE_OTHER, "")).into_response()
}

fn page(status: StatusCode, body: &str) -> Response {
    let html = format!(
        r#"<!doctype html><html lang="en"><meta name="viewport" content="width=device-width">
<title>cubby: your accounts</title><style>{STYLE}</style><h1>Your accounts</h1>{body}</html>"#
    );
    let response = response::uncached("text/html; charset=utf-8", html);
    let policy = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'";
    let headers = [
        (CONTENT_SECURITY_POLICY, policy),
        // Under `no-referrer`, a browser would hide the origin of the page's own forms.
        (REFERRER_POLICY, "same-origin"),
        (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    (status, headers, response).into_response()
}

/// For text between tags.
fn escape(text: &str) -> String {
    let text = cubby_model::text::escape(text, &[]);
    text.replace('&', "&amp;").replace('<', "&lt;")
}
