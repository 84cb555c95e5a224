//! The files of a data folder, besides the store: the certificate, the admin token and `endpoint.json`.

use std::fmt;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use rcgen::{CertificateParams, KeyPair, PKCS_ECDSA_P256_SHA256};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use worldd_protocol::{ENDPOINT_FILE, Endpoint};

use crate::{Error, ErrorKind};

pub(crate) const CERTIFICATE: &str = "certificate.pem";
pub(crate) const ADMIN_TOKEN: &str = "admin-token";

/// It is in the folder of a cluster's host, and names the bucket.
pub(crate) const CLUSTER_MARK: &str = "cluster";

/// Shorter tokens could be guessed.
const MIN_TOKEN_BYTES: usize = 16;

const MAX_TEXT_BYTES: u64 = 1 << 20;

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

    /// Fails if it is the folder of a cluster's host, whose worlds are not in it.
    pub fn check_single(&self) -> Result<(), Error> {
        let Ok(bucket) = read_text(&self.0.join(CLUSTER_MARK)) else { return Ok(()) };
        let (folder, bucket) = (self.0.display(), bucket.trim());
        let mend = "start it with its [cluster] table, or name the folder of a host that runs";
        Err(Error::new(
            ErrorKind::Conflict,
            format!("{folder} is that of a host whose worlds are in {bucket}; {mend}"),
        ))
    }

    /// The certificate, which is made on first use and never changes, since clients pin it.
    pub fn certificate(&self) -> Result<Certificate, Error> {
        let pem = self.read_or_make(CERTIFICATE, || {
            // Each handshake signs with it, and the default of P-384 takes many times as long.
            let made = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256).and_then(|key| {
                Ok(CertificateParams::new(["worldd".to_owned()])?.self_signed(&key)?.pem()
                    + &key.serialize_pem())
            });
            made.map_err(io::Error::other)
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
        let text = match read_text(&self.0.join(name)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                make().and_then(|text| write_private(&self.0, name, &text).map(|()| text))
            }
            read => read,
        };
        text.map_err(|error| self.failure(name, error))
    }

    fn failure(&self, name: &str, cause: impl fmt::Display) -> Error {
        Error::new(ErrorKind::Failed, format!("can't use {}: {cause}", self.0.join(name).display()))
    }
}

/// Reads a small file that a person may have saved, in any editor's encoding and line ends.
pub(crate) fn read_text(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if std::fs::File::open(path)?.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_TEXT_BYTES {
        return Err(io::Error::other("such a file may have up to 1 MiB"));
    }
    let text = decode(&bytes)
        .ok_or_else(|| io::Error::other("it is not text in UTF-8, or in UTF-16 with a byte order mark"))?;
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

/// Windows PowerShell writes UTF-16.
fn decode(bytes: &[u8]) -> Option<String> {
    let unit: fn([u8; 2]) -> u16 = match bytes {
        [0xff, 0xfe, ..] => u16::from_le_bytes,
        [0xfe, 0xff, ..] => u16::from_be_bytes,
        _ => return String::from_utf8(bytes.into()).ok(),
    };
    char::decode_utf16(bytes.as_chunks().0.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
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
