//! Lets the ELF reader take only the parts of a file that it needs.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use object::ReadCacheOps;

pub struct ObjectFile<'a>(pub &'a File);

impl ReadCacheOps for ObjectFile<'_> {
    fn len(&mut self) -> Result<u64, ()> {
        self.0.seek(SeekFrom::End(0)).map_err(drop)
    }

    fn seek(&mut self, position: u64) -> Result<u64, ()> {
        self.0.seek(SeekFrom::Start(position)).map_err(drop)
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ()> {
        self.0.read(buffer).map_err(drop)
    }

    fn read_exact(&mut self, buffer: &mut [u8]) -> Result<(), ()> {
        self.0.read_exact(buffer).map_err(drop)
    }
}
