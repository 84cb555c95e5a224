//! The files of a data folder, besides the store: the certificate, the admin token and `endpoint.json`.

use std::fmt;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use worldd_protocol::{ENDPOINT_FILE, Endpoint};

use crate::{Error, ErrorKind};

const CERTIFICATE: &str = "certificate.pem";
pub(crate) const ADMIN_TOKEN: &str = "admin-token";

/// Shorter tokens could be guessed.
const MIN_TOKEN_BYTES: usize = 16;

/// A certificate and its key.
pub(crate) struct Certificate {
    pub der: CertificateDer<'static>,
    pub key: PrivateKeyDer<'static>,
}

/// A data folder. Only the process that holds the store's lock writes to it.
#[derive(Clone, Debug)]
pub(crate) struct DataDir(pub PathBuf);

impl DataDir {
    pub fn store(&self) -> PathBuf {
        self.0.join("store")
    }

    /// The certificate, which is made on first use and never changes, since clients pin it.
    pub fn certificate(&self) -> Result<Certificate, Error> {
        let pem = self.read_or_make(CERTIFICATE, || {
            let made = rcgen::generate_simple_self_signed(["worldd".to_owned()]).map_err(io::Error::other)?;
            Ok(made.cert.pem() + &made.signing_key.serialize_pem())
        })?;
        let (der, key) =
            (CertificateDer::from_pem_slice(pem.as_bytes()), PrivateKeyDer::from_pem_slice(pem.as_bytes()));
        der.and_then(|der| Ok(Certificate { der, key: key? })).map_err(|error| {
            let mend = "restore it, or delete it to get a new one, which clients must then pin";
            self.failure(
                CERTIFICATE,
                format_args!("it does not hold a certificate and its key ({error}); {mend}"),
            )
        })
    }

    pub fn admin_token(&self) -> Result<String, Error> {
        let text = self.read_or_make(ADMIN_TOKEN, || Ok(hex::encode(random_bytes()) + "\n"))?;
        let token = text.trim();
        if token.len() < MIN_TOKEN_BYTES || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            let cause =
                "a token needs 16 or more ASCII characters and no spaces; delete the file to get a new one";
            return Err(self.failure(ADMIN_TOKEN, cause));
        }
        Ok(token.into())
    }

    pub fn publish(&self, endpoint: &Endpoint) -> Result<(), Error> {
        let json = serde_json::to_string(endpoint).expect("an endpoint is plain data") + "\n";
        write_private(&self.0, ENDPOINT_FILE, &json).map_err(|error| self.failure(ENDPOINT_FILE, error))
    }

    pub fn unpublish(&self) {
        _ = std::fs::remove_file(self.0.join(ENDPOINT_FILE));
    }

    fn read_or_make(&self, name: &str, make: impl FnOnce() -> io::Result<String>) -> Result<String, Error> {
        let text = match std::fs::read_to_string(self.0.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                make().and_then(|text| write_private(&self.0, name, &text).map(|()| text))
            }
            read => read.map(|text| text.trim_start_matches('\u{feff}').into()),
        };
        text.map_err(|error| self.failure(name, error))
    }

    fn failure(&self, name: &str, cause: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Failed, format!("can't use {}: {cause}", self.0.join(name).display()))
    }
}

pub(crate) fn random_bytes() -> [u8; 32] {
    ring::rand::generate(&ring::rand::SystemRandom::new())
        .expect("the system has a source of randomness")
        .expose()
}

/// Writes a whole file or none of it, readable by its owner alone, as temporary files are.
pub(crate) fn write_private(folder: &Path, name: &str, content: impl AsRef<[u8]>) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(content.as_ref())?;
    file.as_file().sync_all()?;
    file.persist(folder.join(name))?;
    std::fs::File::open(folder)?.sync_all()
}
