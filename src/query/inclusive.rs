//! Adds each row's amount to every group that it lies in, once, however often it recurs.
//!
//! A row may lie in thousands of frames. So rows go outwards many at a time, each as one bit.

use std::iter::successors;

use dropstat::record::FrameId;

use super::totals::Sum;
use crate::read::cursor::Cursor;

type Rows = u64;

/// It keeps its memory from one call to the next, as a file makes thousands.
#[derive(Default)]
pub struct Inclusive {
    /// By frame.
    marks: Vec<Mark>,
    calls: u32,
    walks: u32,
    rows: Vec<(FrameId, Sum)>,
    waiting: Vec<(FrameId, bool)>,
    /// The frames of this walk. Each comes after all that it lies in, unless they make a circle.
    order: Vec<FrameId>,
    /// By group, the rows of this walk that lie in it. `met` has those with any.
    groups: Vec<Rows>,
    met: Vec<u32>,
    totals: Vec<(u32, Sum, Sum)>,
}

#[derive(Clone, Copy, Default)]
struct Mark {
    /// Those that lie in the frame, as of the last walk that met it.
    rows: Rows,
    walk: u32,
    /// As of the last call that asked.
    group: Option<u32>,
    call: u32,
}

impl Inclusive {
    /// Returns groups, each with a part of its total, and of the sum of its rows' sizes.
    pub fn totals(
        &mut self,
        cursor: &Cursor,
        mut rows: impl Iterator<Item = (FrameId, Sum)>,
        mut group_of: impl FnMut(FrameId) -> Option<u32>,
    ) -> &[(u32, Sum, Sum)] {
        self.marks.resize(cursor.dictionary.frames() + 1, Mark::default());
        self.totals.clear();
        self.calls += 1;
        loop {
            self.rows.clear();
            self.rows.extend(rows.by_ref().take(Rows::BITS as usize));
            if self.rows.is_empty() {
                return &self.totals;
            }
            self.mark(cursor);
            for &frame in &self.order {
                let mark = &mut self.marks[frame.0 as usize];
                if mark.call != self.calls {
                    (mark.group, mark.call) = (group_of(frame), self.calls);
                }
                let Some(group) = mark.group else { continue };
                self.groups.resize(self.groups.len().max(group as usize + 1), 0);
                self.met.extend((self.groups[group as usize] == 0).then_some(group));
                self.groups[group as usize] |= mark.rows;
            }
            self.add_up();
        }
    }

    fn add_up(&mut self) {
        let add = |sums: (Sum, Sum), row: &(FrameId, Sum)| (sums.0 + row.1, sums.1 + row.1.abs());
        let all = Rows::MAX >> (Rows::BITS as usize - self.rows.len());
        let of_all = self.rows.iter().fold((0, 0), add);
        for group in self.met.drain(..) {
            let bits = std::mem::take(&mut self.groups[group as usize]);
            let rest = successors(Some(bits), |it| Some(it & (it - 1)).filter(|&it| it != 0));
            let own = rest.map(|it| &self.rows[it.trailing_zeros() as usize]);
            let (total, size) = if bits == all { of_all } else { own.fold((0, 0), add) };
            self.totals.push((group, total, size));
        }
    }

    fn mark(&mut self, cursor: &Cursor) {
        let parents = |frame| cursor.dictionary.parents(frame).filter(|parent| parent.0 != 0);
        self.walks += 1;
        self.order.clear();
        self.waiting.extend(self.rows.iter().map(|row| (row.0, false)));
        while let Some((frame, is_done)) = self.waiting.pop() {
            let mark = &mut self.marks[frame.0 as usize];
            if is_done {
                self.order.push(frame);
            } else if mark.walk != self.walks {
                (mark.rows, mark.walk) = (0, self.walks);
                self.waiting.push((frame, true));
                self.waiting.extend(parents(frame).map(|parent| (parent, false)));
            }
        }
        (0..).zip(&self.rows).for_each(|(bit, row)| self.marks[row.0.0 as usize].rows |= 1 << bit);
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            for &frame in self.order.iter().rev() {
                let bits = self.marks[frame.0 as usize].rows;
                for parent in parents(frame) {
                    let own = &mut self.marks[parent.0 as usize].rows;
                    is_settled &= *own | bits == *own;
                    *own |= bits;
                }
            }
        }
    }
}
