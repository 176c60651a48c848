//! Adds each row's amount to every group that it lies in, once, however often it recurs.
//!
//! A row may lie in thousands of frames. So rows go outwards many at a time, each as one bit.

use dropstat::record::FrameId;
use foldhash::HashMap;

use super::totals::Sum;
use crate::read::cursor::Cursor;

type Rows = u64;

#[derive(Default)]
pub struct Inclusive {
    /// By frame: the rows that lie in it, and the last walk that met it.
    marks: Vec<(Rows, u32)>,
    walks: u32,
    /// The frames of this walk. Each comes after all that it lies in, unless they make a circle.
    order: Vec<FrameId>,
    groups: HashMap<u32, Rows>,
}

impl Inclusive {
    /// `group_of` may be asked of a frame several times. Returns each group with a part of its
    /// total, and of the sum of its rows' sizes.
    pub fn totals(
        &mut self,
        cursor: &Cursor,
        rows: &[(FrameId, Sum)],
        mut group_of: impl FnMut(FrameId) -> Option<u32>,
    ) -> Vec<(u32, Sum, Sum)> {
        let mut totals = HashMap::<u32, (Sum, Sum)>::default();
        self.marks.resize(cursor.dictionary.frames() + 1, (0, 0));
        for rows in rows.chunks(Rows::BITS as usize) {
            self.mark(cursor, rows);
            for &frame in &self.order {
                let Some(group) = group_of(frame) else { continue };
                *self.groups.entry(group).or_default() |= self.marks[frame.0 as usize].0;
            }
            let add =
                |sums: (Sum, Sum), row: &(FrameId, Sum)| (sums.0 + row.1, sums.1 + row.1.abs());
            let all =
                (Rows::MAX >> (Rows::BITS as usize - rows.len()), rows.iter().fold((0, 0), add));
            for (group, bits) in self.groups.drain() {
                let rest = std::iter::successors(Some(bits), |it| {
                    Some(it & (it - 1)).filter(|&it| it != 0)
                });
                let own = || rest.map(|it| &rows[it.trailing_zeros() as usize]).fold((0, 0), add);
                let (sums, total) =
                    (if bits == all.0 { all.1 } else { own() }, totals.entry(group).or_default());
                *total = (total.0 + sums.0, total.1 + sums.1);
            }
        }
        let mut totals =
            Vec::from_iter(totals.into_iter().map(|(group, sums)| (group, sums.0, sums.1)));
        totals.sort_unstable();
        totals
    }

    fn mark(&mut self, cursor: &Cursor, rows: &[(FrameId, Sum)]) {
        let parents = |frame| cursor.dictionary.parents(frame).filter(|parent| parent.0 != 0);
        self.walks += 1;
        self.order.clear();
        let mut waiting = Vec::from_iter(rows.iter().map(|row| (row.0, false)));
        while let Some((frame, is_done)) = waiting.pop() {
            let mark = &mut self.marks[frame.0 as usize];
            if is_done {
                self.order.push(frame);
            } else if mark.1 != self.walks {
                *mark = (0, self.walks);
                waiting.push((frame, true));
                waiting.extend(parents(frame).map(|parent| (parent, false)));
            }
        }
        (0..).zip(rows).for_each(|(bit, row)| self.marks[row.0.0 as usize].0 |= 1 << bit);
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            for &frame in self.order.iter().rev() {
                let bits = self.marks[frame.0 as usize].0;
                for parent in parents(frame) {
                    let own = &mut self.marks[parent.0 as usize].0;
                    is_settled &= *own | bits == *own;
                    *own |= bits;
                }
            }
        }
    }
}
