//! A column of wide sums, in half their room.

use foldhash::HashMap;

use crate::read::Sum;

#[derive(Clone, Default)]
pub struct SumColumn {
    narrow: Vec<i64>,
    /// What the rare sum that has outgrown 64 bits has besides.
    excess: HashMap<u32, Sum>,
}

impl SumColumn {
    /// Gives the place a sum, if it is the first that has none.
    #[inline]
    pub fn open(&mut self, place: u32) {
        if self.narrow.len() == place as usize {
            self.narrow.push(0);
        }
    }

    #[inline]
    pub fn get(&self, place: u32) -> Sum {
        Sum::from(self.narrow[place as usize]) + self.excess.get(&place).unwrap_or(&0)
    }

    #[inline]
    pub fn add(&mut self, place: u32, amount: Sum) {
        let narrow = &mut self.narrow[place as usize];
        match (Sum::from(*narrow) + amount).try_into() {
            Ok(sum) => *narrow = sum,
            Err(_) => *self.excess.entry(place).or_default() += amount,
        }
    }
}
