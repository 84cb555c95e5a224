//! Where a backup's files are kept.

mod folder;
mod s3;

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

pub use self::s3::S3Access;
use crate::BackupError;

/// No file is larger, nor a segment once it is unpacked. It is well above the largest record.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

/// A folder, or a bucket and a prefix in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Location {
    /// A folder of this machine.
    Folder(PathBuf),
    /// A bucket, and the start of its keys, which is empty or ends in `/`.
    S3(String, String),
}

/// Files by their names, each a kind, a `/` and the rest.
pub trait Medium: Send + Sync {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>, BackupError>;

    /// Writes all of a file or none of it.
    fn put(&self, name: &str, bytes: &[u8]) -> Result<(), BackupError>;

    /// One that is not there is no error.
    fn delete(&self, name: &str) -> Result<(), BackupError>;

    /// The names of one kind, without that, in any order.
    fn list(&self, kind: &str) -> Result<Vec<String>, BackupError>;

    /// Makes the puts and deletions of one kind so far survive a power cut.
    fn sync(&self, kind: &str) -> Result<(), BackupError>;

    /// Removes what puts that were cut short have left. Nobody may be writing.
    fn sweep(&self, kind: &str) -> Result<(), BackupError>;

    /// Whether reading costs time and money, and the medium checks its own data.
    fn is_remote(&self) -> bool;
}

impl Location {
    /// Reads `s3://BUCKET/PREFIX`, or a folder's path.
    pub fn parse(text: &str) -> Result<Self, BackupError> {
        let invalid = |mend| BackupError::Invalid(format!("{text:.200?} can't hold backups: {mend}"));
        let is_scheme =
            |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
        match text.trim().split_once("://").filter(|(scheme, _)| is_scheme(scheme)) {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("s3") => {
                let mut parts = rest.split('/');
                let bucket = parts.next().unwrap_or_default();
                let is_plain =
                    bucket.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
                if !is_plain || !(3..=255).contains(&bucket.len()) {
                    // What stands there may be a key and its secret.
                    let mend = "write s3://BUCKET/PREFIX, with a bucket's name of 3 or more letters, digits, . and -";
                    return Err(BackupError::Invalid(format!("that is no bucket's URL: {mend}")));
                }
                let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
                if parts.iter().any(|part| [".", ".."].contains(part)) {
                    return Err(invalid("a prefix has no . or .. in it"));
                }
                Ok(Self::S3(bucket.into(), parts.iter().map(|part| format!("{part}/")).collect()))
            }
            Some((scheme, _)) => Err(BackupError::Invalid(format!(
                "backups can't be kept at a {scheme:.20}:// URL: give a folder, or s3://BUCKET/PREFIX"
            ))),
            None if text.trim().is_empty() => Err(invalid("give a folder, or s3://BUCKET/PREFIX")),
            None => Ok(Self::Folder(text.trim().into())),
        }
    }

    pub(crate) fn open(&self, access: &S3Access) -> Result<Arc<dyn Medium>, BackupError> {
        Ok(match self {
            Self::Folder(path) => Arc::new(folder::Folder(path.clone())),
            Self::S3(bucket, prefix) => Arc::new(s3::Bucket::new(bucket, prefix, access)?),
        })
    }

    pub(crate) fn file(&self, name: &str) -> String {
        format!("{}/{name}", self.to_string().trim_end_matches('/'))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(path) => path.display().fmt(f),
            Self::S3(bucket, prefix) => f.write_str(format!("s3://{bucket}/{prefix}").trim_end_matches('/')),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_is_a_folder_or_a_bucket() {
        for text in ["s3://box/a/b", " S3://box//a/b/ \r\n"] {
            assert_eq!(Location::parse(text), Ok(Location::S3("box".into(), "a/b/".into())));
        }
        assert_eq!(Location::parse("s3://box").unwrap().file("a/b"), "s3://box/a/b");
        assert_eq!(Location::parse("my backups"), Ok(Location::Folder("my backups".into())));
        for text in ["", " ", "s3://", "s3://key:secret@box", "s3://box/../a", "https://key:secret@box"] {
            assert!(!Location::parse(text).unwrap_err().to_string().contains("secret"), "{text}");
        }
    }
}
