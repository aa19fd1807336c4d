//! Signing in to the server.

use cubby_sdk::{Error, Result};
use postgres_protocol::{
    authentication::{
        md5_hash,
        sasl::{ChannelBinding, SCRAM_SHA_256, ScramSha256},
    },
    message::{backend::Message, frontend},
};

use crate::{target::Target, wire::Wire};

pub fn sign_in(wire: &mut Wire, target: &Target) -> Result<()> {
    let fixed = [("user", &*target.user), ("client_encoding", "UTF8")];
    let chosen = (target.parameters.iter()).map(|(name, value)| (*name, value.as_str()));
    frontend::startup_message(chosen.chain(fixed), &mut wire.outbox)?;

    let password = || {
        let none = || Error::failed("The server wants a password, and DATABASE_URL has none.");
        target
            .password
            .as_deref()
            .map(str::as_bytes)
            .ok_or_else(none)
    };
    match wire.receive()? {
        Message::AuthenticationOk => {}
        Message::AuthenticationSasl(_) => scram(wire, password()?)?,
        // An MD5 hash that is overheard gives a password away almost as surely.
        Message::AuthenticationCleartextPassword | Message::AuthenticationMd5Password(_)
            if !target.tls =>
        {
            return Err(Error::failed(
                "The server wants the password in a form that is unsafe without TLS, so it was \
                 not sent. The user can turn on TLS, or have the server use scram-sha-256.",
            ));
        }
        Message::AuthenticationCleartextPassword => {
            frontend::password_message(password()?, &mut wire.outbox)?;
        }
        Message::AuthenticationMd5Password(request) => {
            let hash = md5_hash(target.user.as_bytes(), password()?, request.salt());
            frontend::password_message(hash.as_bytes(), &mut wire.outbox)?;
        }
        _ => {
            return Err(Error::failed(
                "The server wants another way to sign in than a password.",
            ));
        }
    }
    wire.skip_until_ready()
}

fn scram(wire: &mut Wire, password: &[u8]) -> Result<()> {
    let unproven = || Error::failed("The server did not prove that it knows the password.");
    // `wasi:tls` does not show the certificate, which channel binding needs.
    let mut scram = ScramSha256::new(password, ChannelBinding::unsupported());
    frontend::sasl_initial_response(SCRAM_SHA_256, scram.message(), &mut wire.outbox)?;
    let Message::AuthenticationSaslContinue(challenge) = wire.receive()? else {
        return Err(unproven());
    };
    scram.update(challenge.data())?;
    frontend::sasl_response(scram.message(), &mut wire.outbox)?;
    let Message::AuthenticationSaslFinal(proof) = wire.receive()? else {
        return Err(unproven());
    };
    scram.finish(proof.data()).map_err(|_| unproven())
}
