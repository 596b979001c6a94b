//! The texts of changes, on disk. A few get a file each, named by its revision, which changes then share. Many go into
//! one file, a *pack*, since creating a file takes far longer than writing a text.

use std::{
    collections::HashMap,
    fs, io,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::{file_batch::FileBatch, generate_id, segments::to_stored_size};
use crate::workspace::{FileContent, Revision};

/// More new texts than this make a pack.
const MAX_LOOSE_TEXTS: usize = 32;

/// Those of a change's texts that are on disk already.
#[derive(Debug, Clone, Default)]
pub struct StoredTexts {
    /// Keyed by memory address, so that saving a change again hashes nothing. Holding the bytes keeps the key valid.
    by_address: HashMap<usize, (Arc<[u8]>, Revision)>,
    pub packs: Vec<Pack>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Pack {
    name: Revision,
    /// Each text's revision and length, in file order.
    texts: Vec<(Revision, usize)>,
}

pub struct TextWriter<'a> {
    stored: &'a mut StoredTexts,
    new_texts: Contents,
    new_assets: Contents,
}

type Contents = HashMap<Revision, Arc<[u8]>>;

pub struct TextReader {
    /// That of the segment's texts, and that of the assets.
    directories: [PathBuf; 2],
    /// Some text was missing or damaged.
    pub has_failed: bool,
    pack_contents: Vec<Vec<u8>>,
    /// For each packed text, the index of its pack and its range there.
    packed_ranges: HashMap<Revision, (usize, Range<usize>)>,
    pub stored: StoredTexts,
}

impl<'a> TextWriter<'a> {
    pub fn new(stored: &'a mut StoredTexts) -> Self {
        Self { stored, new_texts: HashMap::new(), new_assets: HashMap::new() }
    }

    pub fn add_text(&mut self, text: Arc<str>) -> Revision {
        self.add(text.into(), false)
    }

    /// `None` for content that has no bytes to store.
    pub fn add_content(&mut self, content: &FileContent) -> Option<Revision> {
        let bytes = match content {
            FileContent::Text(text) => Arc::clone(text).into(),
            FileContent::Binary(bytes) => Arc::clone(bytes),
            _ => return None,
        };
        Some(self.add(bytes, content.is_asset()))
    }

    pub fn count_text_bytes(&self) -> usize {
        count_stored_bytes(&self.new_texts)
    }

    /// `None` if there is no new asset.
    pub fn count_asset_bytes(&self) -> Option<usize> {
        (!self.new_assets.is_empty()).then(|| count_stored_bytes(&self.new_assets))
    }

    pub fn write_new(self, directory: &Path, asset_directory: &Path, batch: &mut FileBatch) -> io::Result<()> {
        write_loose(&self.new_assets, asset_directory, batch)?;
        if self.new_texts.len() <= MAX_LOOSE_TEXTS {
            return write_loose(&self.new_texts, directory, batch);
        }
        let name = Revision::from_text(&generate_id());
        batch.write(get_pack_path(directory, &name), self.new_texts.values().map(|bytes| &**bytes))?;
        let texts = self.new_texts.into_iter().map(|(revision, bytes)| (revision, bytes.len())).collect();
        self.stored.packs.push(Pack { name, texts });
        Ok(())
    }

    fn add(&mut self, bytes: Arc<[u8]>, is_asset: bool) -> Revision {
        let (_, revision) = self.stored.by_address.entry(get_address(&bytes)).or_insert_with(|| {
            let revision = Revision::from_bytes(&bytes);
            if is_asset { &mut self.new_assets } else { &mut self.new_texts }.insert(revision.clone(), bytes.clone());
            (bytes, revision)
        });
        revision.clone()
    }
}

impl TextReader {
    pub fn new(directories: [PathBuf; 2], packs: Vec<Pack>) -> Self {
        let mut packed_ranges = HashMap::new();
        for (index, pack) in packs.iter().enumerate() {
            let mut end = 0_usize;
            for (revision, length) in &pack.texts {
                let start = end;
                end = start.saturating_add(*length);
                packed_ranges.insert(revision.clone(), (index, start..end));
            }
        }
        let pack_contents =
            packs.iter().map(|pack| fs::read(get_pack_path(&directories[0], &pack.name)).unwrap_or_default()).collect();
        let stored = StoredTexts { packs, ..StoredTexts::default() };
        Self { directories, has_failed: false, pack_contents, packed_ranges, stored }
    }

    pub fn read_text(&mut self, revision: Revision) -> Option<Arc<str>> {
        let text: Arc<str> = self.read(&revision, |bytes| str::from_utf8(bytes).ok().map(Arc::from))??;
        self.mark_stored(text.clone().into(), revision);
        Some(text)
    }

    pub fn read_bytes(&mut self, revision: Revision) -> Option<Arc<[u8]>> {
        let bytes: Arc<[u8]> = self.read(&revision, |bytes| bytes.into())?;
        self.mark_stored(bytes.clone(), revision);
        Some(bytes)
    }

    /// `None` unless the stored bytes hash to `revision`.
    fn read<T>(&mut self, revision: &Revision, convert: fn(&[u8]) -> T) -> Option<T> {
        let verify = |bytes: &[u8]| (Revision::from_bytes(bytes) == *revision).then(|| convert(bytes));
        let read_packed = |(pack, range): &(usize, Range<usize>)| verify(self.pack_contents[*pack].get(range.clone())?);
        let read_loose = |directory: &PathBuf| verify(&fs::read(directory.join(revision.to_string())).ok()?);
        let content = self
            .packed_ranges
            .get(revision)
            .and_then(read_packed)
            .or_else(|| self.directories.iter().find_map(read_loose));
        self.has_failed |= content.is_none();
        content
    }

    fn mark_stored(&mut self, bytes: Arc<[u8]>, revision: Revision) {
        self.stored.by_address.insert(get_address(&bytes), (bytes, revision));
    }
}

fn write_loose(contents: &Contents, directory: &Path, batch: &mut FileBatch) -> io::Result<()> {
    contents.iter().try_for_each(|(revision, bytes)| {
        let path = directory.join(revision.to_string());
        if fs::read(&path).is_ok_and(|stored| stored == **bytes) {
            batch.reuse(path)
        } else {
            batch.write(path, [&**bytes])
        }
    })
}

fn count_stored_bytes(contents: &Contents) -> usize {
    contents.values().map(|bytes| to_stored_size(bytes.len())).sum()
}

fn get_pack_path(directory: &Path, name: &Revision) -> PathBuf {
    directory.join(format!("{name}.pack"))
}

fn get_address(bytes: &Arc<[u8]>) -> usize {
    Arc::as_ptr(bytes).addr()
}
