//! The secret that one OS user's bridges share with their browser extension. Proofs are HMAC-SHA-256, which Web Crypto
//! has.

use std::{
    fs,
    io::{self, ErrorKind, Write},
    path::Path,
};

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use super::registry::{create_private_directory, is_private};

pub struct ExtensionSecret([u8; 32]);

impl ExtensionSecret {
    /// Fails if another user could have read or written `file`.
    pub fn read(file: &Path) -> io::Result<Self> {
        let bytes = hex::FromHex::from_hex(fs::read(file)?.trim_ascii());
        match bytes {
            Ok(bytes) if is_private(file, fs::Metadata::is_file) => Ok(Self(bytes)),
            _ => Err(io::Error::other("it must have 64 hex digits and mode 0600; delete it to get a new one")),
        }
    }

    /// An existing secret is kept, since the loaded copies of the extension have it.
    pub fn read_or_create(file: &Path) -> io::Result<Self> {
        let directory = file.parent().unwrap_or(file);
        create_private_directory(directory)?;
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(io::Error::other)?;
        let mut temporary = tempfile::NamedTempFile::new_in(directory)?;
        temporary.write_all(hex::encode(bytes).as_bytes())?;
        temporary.as_file().sync_all()?;
        match temporary.persist_noclobber(file) {
            Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => Err(failure.error),
            _ => Self::read(file),
        }
    }

    pub fn to_hex(&self) -> String {
        hex::encode(self.0)
    }

    pub fn sign(&self, statement: &str) -> String {
        hex::encode(self.create_mac(statement).finalize().into_bytes())
    }

    pub fn verify(&self, statement: &str, proof: &str) -> bool {
        hex::decode(proof).is_ok_and(|proof| self.create_mac(statement).verify_slice(&proof).is_ok())
    }

    /// The key is the hex text, which spares the page a decoder.
    fn create_mac(&self, statement: &str) -> Hmac<Sha256> {
        Hmac::new_from_slice(self.to_hex().as_bytes()).expect("HMAC takes a key of any length").chain_update(statement)
    }
}
