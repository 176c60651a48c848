//! Takes numbers and names off the front of a record.

use super::wire::{self, unzigzag};

/// A value, or how the file breaks the format.
pub type Decoded<T> = Result<T, &'static str>;

#[inline]
pub fn defined(id: u64, definitions: u64) -> Decoded<u32> {
    u32::try_from(id).ok().filter(|_| id < definitions).ok_or("an id is used before it is defined")
}

/// The rest of a frame or a record.
pub struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    const CUT: &'static str = "a record runs past its end";

    #[inline(always)]
    pub fn number(&mut self) -> Decoded<u64> {
        let number;
        (number, self.0) = match *self.0 {
            // One byte or two, without a branch between them, which ids would often mispredict.
            [low, high, ..] if low & high < 0x80 => {
                let more = low >> 7;
                let number = u64::from(low & 0x7f) | u64::from(high * more) << 7;
                (number, &self.0[1 + usize::from(more)..])
            }
            _ => Self::split_number(self.0)?,
        };
        Ok(number)
    }

    #[inline(never)]
    fn split_number(mut bytes: &[u8]) -> Decoded<(u64, &[u8])> {
        let mut number = 0;
        let mut shift = 0;
        loop {
            let &byte = bytes.split_off_first().ok_or(Self::CUT)?;
            if shift == 63 && byte > 1 {
                return Err("a number is wider than 64 bits");
            }
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok((number, bytes));
            }
            shift += 7;
        }
    }

    #[inline(always)]
    pub fn signed(&mut self) -> Decoded<i64> {
        self.number().map(unzigzag)
    }

    pub fn size(&mut self) -> Decoded<u32> {
        self.number()?.try_into().map_err(|_| "a size is wider than 32 bits")
    }

    #[inline]
    pub fn name(&mut self) -> Decoded<&'a [u8]> {
        let length = self.number()?;
        if length > wire::MAX_NAME_BYTES as u64 {
            return Err("a name is longer than the limit of 1 MiB");
        }
        self.0.split_off(..length as usize).ok_or(Self::CUT)
    }

    pub fn word(&mut self) -> Decoded<&'a str> {
        str::from_utf8(self.name()?).map_err(|_| "a word is not UTF-8")
    }

    /// A length, and that many bytes.
    #[inline]
    pub fn body(&mut self) -> Decoded<Self> {
        let length = usize::try_from(self.number()?).map_err(|_| Self::CUT)?;
        self.0.split_off(..length).map(Self).ok_or(Self::CUT)
    }

    /// The id of one of `definitions`.
    #[inline]
    pub fn id(&mut self, definitions: u64) -> Decoded<u32> {
        defined(self.number()?, definitions)
    }

    #[inline]
    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> Decoded<T> {
        let choice = usize::try_from(self.number()?).ok().and_then(|place| choices.get(place));
        choice.copied().ok_or("a field has a value that the format does not define")
    }

    pub fn columns(&mut self) -> Decoded<Vec<&'a [u8]>> {
        let count = self.number()?;
        if count > wire::MAX_COLUMNS as u64 {
            return Err("a sample has more than the limit of 1024 columns");
        }
        (0..count).map(|_| self.name()).collect()
    }
}
