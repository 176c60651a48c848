//! Lets the ELF reader take only the parts of a file that it needs.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use object::ReadCacheOps;

pub struct ObjectFile<'a>(pub &'a File);

impl ReadCacheOps for ObjectFile<'_> {
    fn len(&mut self) -> Result<u64, ()> {
        Seek::seek(&mut self.0, SeekFrom::End(0)).map_err(drop)
    }

    fn seek(&mut self, position: u64) -> Result<u64, ()> {
        Seek::seek(&mut self.0, SeekFrom::Start(position)).map_err(drop)
    }

    fn read(&mut self, buffer: &mut [u8]) -> Result<usize, ()> {
        Read::read(&mut self.0, buffer).map_err(drop)
    }

    fn read_exact(&mut self, buffer: &mut [u8]) -> Result<(), ()> {
        Read::read_exact(&mut self.0, buffer).map_err(drop)
    }
}
