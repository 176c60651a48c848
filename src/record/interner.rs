//! Numbers the things that a file defines once and then refers to.

use std::borrow::Borrow;
use std::hash::Hash;

use foldhash::HashMap;

use super::{FrameId, TextId};

/// Numbers distinct keys from 0, in the order in which they come.
#[derive(Default)]
pub struct Interner<K>(HashMap<K, u32>);

impl<K: Hash + Eq> Interner<K> {
    /// The key's number, and whether the key is new.
    pub fn intern<Q>(&mut self, key: &Q) -> (u32, bool)
    where
        Q: Hash + Eq + ToOwned<Owned = K> + ?Sized,
        K: Borrow<Q>,
    {
        if let Some(&number) = self.0.get(key) {
            return (number, false);
        }
        let number = self.0.len() as u32;
        self.0.insert(key.to_owned(), number);
        (number, true)
    }

    /// The key's number, if it has one.
    #[inline]
    pub fn find<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<u32>
    where
        K: Borrow<Q>,
    {
        self.0.get(key).copied()
    }

    /// The keys, by their numbers.
    pub fn into_keys(self) -> Vec<K>
    where
        K: Default,
    {
        let mut keys = Vec::new();
        keys.resize_with(self.0.len(), K::default);
        self.0.into_iter().for_each(|(key, number)| keys[number as usize] = key);
        keys
    }
}

/// The texts and frames of one file. Each method also says whether its id is yet to be defined.
#[derive(Default)]
pub struct Ids {
    texts: Interner<Vec<u8>>,
    frames: Interner<(FrameId, TextId)>,
}

impl Ids {
    /// The empty text is 0, and needs no definition.
    pub fn text(&mut self, text: &[u8]) -> (TextId, bool) {
        if text.is_empty() {
            return (TextId::default(), false);
        }
        let (number, is_new) = self.texts.intern(text);
        (TextId(number + 1), is_new)
    }

    /// The chain that is `parent` and then `name`. The empty chain is 0.
    pub fn frame(&mut self, parent: FrameId, name: TextId) -> (FrameId, bool) {
        let (number, is_new) = self.frames.intern(&(parent, name));
        (FrameId(number + 1), is_new)
    }
}
