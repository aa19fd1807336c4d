//! Certificates and keys, from files as people save them.

use std::io;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

pub fn certificates(pem: &[u8]) -> io::Result<Vec<CertificateDer<'static>>> {
    let text = without_marks(pem);
    let certificates: Result<_, _> = CertificateDer::pem_slice_iter(text.as_bytes()).collect();
    certificates.map_err(io::Error::other)
}

/// The first that is not encrypted.
pub fn key(pem: &[u8]) -> Option<PrivateKeyDer<'static>> {
    PrivateKeyDer::from_pem_slice(without_marks(pem).as_bytes()).ok()
}

/// In files that were joined, a byte order mark may stand before any section, and would hide it.
fn without_marks(pem: &[u8]) -> String {
    String::from_utf8_lossy(pem).replace('\u{feff}', "")
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_root_of_joined_files_with_byte_order_marks_is_trusted() {
        let joined = ["a.test", "b.test"].map(|name| {
            let identity = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
            format!("\u{feff}{}", identity.cert.pem())
        });
        let roots = crate::web::roots_in(joined.concat().as_bytes()).unwrap();
        assert_eq!(roots.len(), 2);
    }
}
