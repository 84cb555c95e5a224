//! The operator's certificate: read from its PEM files, and again when they change.

use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use humantime::format_rfc3339_seconds;
use parking_lot::{Mutex, RwLock};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use x509_parser::extensions::GeneralName;
use x509_parser::time::ASN1Time;

use super::certificates::provider;
use crate::data_dir::read_text;
use crate::{Error, ErrorKind, TlsConfig};

/// Renewal is overdue in the last fifth of a certificate's life, or its last two weeks if that is shorter.
const LONGEST_NOTICE: Duration = Duration::from_hours(14 * 24);
const REMINDER_PERIOD: Duration = Duration::from_hours(24);

/// A certificate, its chain and its key.
#[derive(Debug)]
pub struct Issued {
    pub key: Arc<CertifiedKey>,
    /// Its host names in lower case, and then its IP addresses.
    pub names: Vec<String>,
    pub from: SystemTime,
    pub until: SystemTime,
}

/// The certificate that is served, which is the last good one that its files held.
#[derive(Debug)]
pub struct Renewing {
    files: [PathBuf; 2],
    current: RwLock<Arc<Issued>>,
    /// The last warning about the files, and when it was logged.
    warned: Mutex<Option<(String, Instant)>>,
}

impl Issued {
    pub fn read([chain_file, key_file]: [&Path; 2]) -> Result<Self, Error> {
        let unusable = |setting: &str, file: &Path, cause: String| {
            Error::new(ErrorKind::Invalid, format!("tls.{setting}: can't use {}: {cause}", file.display()))
        };
        let bad_chain = |cause| unusable("certificate", chain_file, cause);
        let bad_key = |cause| unusable("key", key_file, cause);
        let chain = read_chain(chain_file).map_err(bad_chain)?;
        let (names, [from, until]) = describe(&chain).map_err(bad_chain)?;
        let key = CertifiedKey::from_der(chain, read_key(key_file).map_err(bad_key)?, &provider());
        let key = key.map_err(|error| match error {
            rustls::Error::InconsistentKeys(_) => bad_key(format!(
                "it is not the key of the first certificate in {}; the server's own comes first, then its chain",
                chain_file.display()
            )),
            rustls::Error::InvalidCertificate(_) => bad_chain(format!("{error}; TLS needs X.509 version 3")),
            _ => bad_key("the key must be ECDSA P-256 or P-384, Ed25519, or RSA of 2,048 to 4,096 bits".into()),
        })?;
        Ok(Self { key: Arc::new(key), names, from, until })
    }

    /// Whether it is for a host name, itself or by a wildcard. No client sends an IP address as the server's name.
    pub fn covers(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        let wildcard = name.split_once('.').map(|(_, parent)| format!("*.{parent}"));
        let is_listed = |listed: &String| *listed == name || Some(listed) == wildcard.as_ref();
        name.trim_matches(['[', ']']).parse::<IpAddr>().is_err() && self.names.iter().any(is_listed)
    }

    pub fn is_valid(&self, now: SystemTime) -> bool {
        (self.from..=self.until).contains(&now)
    }

    /// What is wrong with its dates, or soon will be.
    pub fn complaint(&self, now: SystemTime) -> Option<String> {
        let notice = LONGEST_NOTICE.min(self.until.duration_since(self.from).unwrap_or_default() / 5);
        let (verb, time) = match now {
            _ if now < self.from => ("is not valid before", self.from),
            _ if now > self.until => ("expired at", self.until),
            _ if now + notice > self.until => ("expires at", self.until),
            _ => return None,
        };
        Some(format!("the certificate {verb} {}", format_rfc3339_seconds(time)))
    }

    pub fn summary(&self) -> String {
        format!("for {}, until {}", self.names.join(", "), format_rfc3339_seconds(self.until))
    }
}

impl Renewing {
    /// One that has expired is served all the same, since native clients and the operator's commands don't need it.
    pub fn open(config: &TlsConfig) -> Result<Option<Arc<Self>>, Error> {
        let Some(files) = config.files() else { return Ok(None) };
        let current = RwLock::new(Arc::new(Issued::read(files)?));
        Ok(Some(Arc::new(Self { files: files.map(Into::into), current, warned: Mutex::default() })))
    }

    pub fn current(&self) -> Arc<Issued> {
        self.current.read().clone()
    }

    /// Reads the files again. Unless the operator has asked, a warning is repeated only once a day.
    pub fn reload(&self, is_asked: bool) {
        let warning = match self.replace(SystemTime::now()) {
            Ok(is_new) => {
                let current = self.current();
                if is_new || is_asked {
                    tracing::info!("serving the certificate {}", current.summary());
                }
                current.complaint(SystemTime::now()).map(|complaint| format!("{complaint}; renew it"))
            }
            Err(cause) => Some(format!("{cause}; keeping the certificate {}", self.current().summary())),
        };
        let mut warned = self.warned.lock();
        let is_said = |(said, when): &(String, Instant)| {
            Some(said) == warning.as_ref() && when.elapsed() < REMINDER_PERIOD
        };
        if is_asked || !warned.as_ref().is_some_and(is_said) {
            *warned = warning.inspect(|text| tracing::warn!("{text}")).map(|text| (text, Instant::now()));
        }
    }

    /// Returns whether the files held another certificate.
    fn replace(&self, now: SystemTime) -> Result<bool, String> {
        let read =
            Issued::read(self.files.each_ref().map(PathBuf::as_path)).map_err(|error| error.message)?;
        let mut current = self.current.write();
        if read.key.cert == current.key.cert {
            return Ok(false);
        }
        if let Some(complaint) = read.complaint(now).filter(|_| current.is_valid(now) && !read.is_valid(now))
        {
            return Err(format!("tls.certificate: can't use {}: {complaint}", self.files[0].display()));
        }
        *current = Arc::new(read);
        Ok(true)
    }
}

/// For HTTPS, under whatever name.
impl ResolvesServerCert for Renewing {
    fn resolve(&self, _: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        Some(self.current().key.clone())
    }
}

/// Text that was pasted into a file often has its lines indented.
fn read_pem(file: &Path) -> Result<String, String> {
    let text = read_text(file).map_err(|error| error.to_string())?;
    Ok(text.lines().flat_map(|line| [line.trim(), "\n"]).collect())
}

fn read_chain(file: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_slice_iter(read_pem(file)?.as_bytes()).collect::<Result<Vec<_>, _>>() {
        Ok(chain) if chain.is_empty() => Err("it has no `BEGIN CERTIFICATE` section".into()),
        Ok(chain) => Ok(chain),
        Err(_) => Err(DAMAGED.into()),
    }
}

/// The parser's own errors may quote a line of a key.
const DAMAGED: &str = "its PEM is cut short or damaged";

fn read_key(file: &Path) -> Result<PrivateKeyDer<'static>, String> {
    let text = read_pem(file)?;
    PrivateKeyDer::from_pem_slice(text.as_bytes()).map_err(|_| {
        let cause = match text {
            _ if text.contains("ENCRYPTED") => {
                "the key has a passphrase; `openssl pkey -in FILE` prints it without"
            }
            _ if text.contains("PRIVATE KEY") => DAMAGED,
            _ => "it has no `PRIVATE KEY` section; name the key's file in tls.key",
        };
        cause.into()
    })
}

/// The first certificate's names and dates.
fn describe(chain: &[CertificateDer<'_>]) -> Result<(Vec<String>, [SystemTime; 2]), String> {
    let parsed: Result<Vec<_>, _> =
        chain.iter().map(|der| x509_parser::parse_x509_certificate(der)).collect();
    let parsed = parsed.map_err(|error| format!("a certificate in it is not valid X.509: {error}"))?;
    let (_, own) = parsed.first().ok_or(DAMAGED)?;
    let listed =
        own.subject_alternative_name().ok().flatten().map_or(&[][..], |names| &names.value.general_names);
    let hosts = listed.iter().filter_map(|name| match name {
        GeneralName::DNSName(name) => Some(name.to_ascii_lowercase()),
        _ => None,
    });
    let addresses = listed.iter().filter_map(|name| match name {
        GeneralName::IPAddress(bytes) => {
            let short = <[u8; 4]>::try_from(*bytes).map(|bytes| IpAddr::from(bytes).to_string());
            short.or(<[u8; 16]>::try_from(*bytes).map(|bytes| format!("[{}]", IpAddr::from(bytes)))).ok()
        }
        _ => None,
    });
    // Within the years that can be printed.
    let time =
        |time: ASN1Time| UNIX_EPOCH + Duration::from_secs(time.timestamp().clamp(0, 253_402_300_799) as u64);
    Ok((hosts.chain(addresses).collect(), [own.validity().not_before, own.validity().not_after].map(time)))
}

#[cfg(test)]
mod tests {
    use rcgen::{CertificateParams, KeyPair};

    use super::*;

    const DAY: Duration = Duration::from_hours(24);

    /// A certificate and its key in one text, valid between two days of the epoch.
    fn pem(days: [u32; 2]) -> (String, String) {
        let names = ["Play.Example.org", "192.0.2.7", "*.games.example.org"].map(String::from);
        let (mut params, key) = (CertificateParams::new(names).unwrap(), KeyPair::generate().unwrap());
        [params.not_before, params.not_after] = days.map(|day| (UNIX_EPOCH + DAY * day).into());
        (params.self_signed(&key).unwrap().pem(), key.serialize_pem())
    }

    fn read(bytes: impl AsRef<[u8]>) -> Result<Issued, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, bytes).unwrap();
        Issued::read([file.path(); 2]).map_err(|error| error.message)
    }

    #[test]
    fn ordinary_variation_reads_the_same() {
        let (certificate, key) = pem([10, 100]);
        let clean = read(format!("{certificate}{key}")).unwrap();
        assert_eq!(clean.names, ["play.example.org", "*.games.example.org", "192.0.2.7"]);
        let loose = format!("\u{feff}{key}\nsubject=CN = a\n{}", certificate.trim()).replace('\n', " \r\n  ");
        let wide: Vec<_> = loose.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [loose.into_bytes(), wide] {
            assert_eq!(read(bytes).unwrap().key.cert, clean.key.cert);
        }
        let names =
            ["PLAY.example.org", "a.games.example.org", "a.b.games.example.org", "example.org", "192.0.2.7"];
        assert_eq!(names.map(|name| clean.covers(name)), [true, true, false, false, false]);
    }

    #[test]
    fn a_bad_file_is_named_with_its_mend_and_never_quoted() {
        let ((certificate, key), (other, _)) = (pem([10, 100]), pem([10, 100]));
        let secret = key.lines().nth(1).unwrap();
        for (text, part) in [
            (String::new(), "no `BEGIN CERTIFICATE`"),
            (certificate.clone(), "name the key's file in tls.key"),
            (format!("{other}{certificate}{key}"), "not the key of the first certificate"),
            (format!("{key}{certificate}{}", &other[..200]), "cut short"),
            (format!("{certificate}{}", key.replacen("KEY-----\n", "KEY", 1)), "cut short or damaged"),
            (format!("{certificate}{}", key.replace("PRIVATE", "ENCRYPTED PRIVATE")), "passphrase"),
            (format!("{}{key}", key.replace("PRIVATE KEY", "CERTIFICATE")), "not valid X.509"),
        ] {
            let error = read(text).unwrap_err();
            assert!(error.contains(part) && !error.contains(secret), "{part}: {error}");
        }
    }

    #[test]
    fn a_valid_certificate_gives_way_only_to_another() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let write = |days| std::fs::write(&file, <[String; 2]>::from(pem(days)).concat()).unwrap();
        let day = |day| UNIX_EPOCH + DAY * day;
        write([10, 100]);
        let config = TlsConfig { certificate: Some(file.path().into()), ..TlsConfig::default() };
        let served = Renewing::open(&config).unwrap().unwrap();
        assert_eq!(
            [9, 50, 85, 87, 101].map(|at| served.current().complaint(day(at)).is_some()),
            [true, false, false, true, true]
        );
        assert_eq!(served.replace(day(50)), Ok(false));
        write([10, 20]);
        assert!(served.replace(day(50)).unwrap_err().contains("expired at 1970-01-21"));
        write([60, 150]);
        assert!(served.replace(day(50)).unwrap_err().contains("not valid before"));
        assert_eq!((served.replace(day(61)), served.current().until), (Ok(true), day(150)));
    }
}
