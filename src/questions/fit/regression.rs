//! Weighted least squares over any few of a set of columns.
//!
//! The products of the columns are computed once, so trying another subset costs the same
//! however many rows there are.

use la_stack::{Matrix, Vector};

/// The most columns in one solution.
pub const MAX_TERMS: usize = 4;

pub struct Regression {
    /// One over each row's standard deviation.
    weights: Vec<f64>,
    target: Vec<f64>,
    target_square: f64,
    columns: Vec<Column>,
}

struct Column {
    /// Weighted, then scaled to length 1.
    values: Vec<f64>,
    length: f64,
    with_target: f64,
    with_earlier: Vec<f64>,
}

pub struct Solution {
    /// In the order of the columns asked for; the rest are 0.
    pub coefficients: [f64; MAX_TERMS],
    /// The weighted sum of squared residuals.
    pub misfit: f64,
}

impl Regression {
    /// Takes each row's value and standard deviation.
    pub fn new(rows: impl Iterator<Item = (f64, f64)>) -> Self {
        let (target, weights): (Vec<_>, Vec<_>) =
            rows.map(|(value, deviation)| (value / deviation, 1.0 / deviation)).unzip();
        Self { target_square: dot(&target, &target), weights, target, columns: Vec::new() }
    }

    /// Adds a column and returns its number.
    pub fn push(&mut self, values: impl Iterator<Item = f64>) -> usize {
        let mut values: Vec<_> = values.zip(&self.weights).map(|(value, w)| value * w).collect();
        let length = dot(&values, &values).sqrt();
        values.iter_mut().for_each(|value| *value /= length);
        let with_earlier = self.columns.iter().map(|other| dot(&values, &other.values)).collect();
        let with_target = dot(&values, &self.target);
        self.columns.push(Column { values, length, with_target, with_earlier });
        self.columns.len() - 1
    }

    pub fn pop(&mut self) {
        self.columns.pop();
    }

    /// `None` if a column is empty or the others explain it.
    pub fn solve(&self, chosen: &[usize]) -> Option<Solution> {
        let (mut products, mut with_target) = (Matrix::identity(), [0.0; MAX_TERMS]);
        for (i, &column) in chosen.iter().enumerate() {
            with_target[i] = self.columns[column].with_target;
            for (j, &other) in chosen[..i].iter().enumerate() {
                let product =
                    *self.columns[column.max(other)].with_earlier.get(column.min(other))?;
                let product = Some(product).filter(|product| product.is_finite())?;
                products.set(i, j, product);
                products.set(j, i, product);
            }
        }
        let solved = products.ldlt(1e-9).ok()?.solve_vec(Vector::new(with_target)).ok()?;
        let mut coefficients = solved.into_array();
        let misfit = self.target_square - dot(&coefficients, &with_target);
        for (coefficient, &column) in coefficients.iter_mut().zip(chosen) {
            *coefficient /= self.columns[column].length;
        }
        misfit.is_finite().then_some(Solution { coefficients, misfit: misfit.max(0.0) })
    }
}

pub fn dot(left: &[f64], right: &[f64]) -> f64 {
    // Two sums, so that each addition need not wait for the last.
    let (mut left, mut right, mut even, mut odd) = (left, right, 0.0, 0.0);
    while let ([a, b, more_left @ ..], [c, d, more_right @ ..]) = (left, right) {
        (even, odd) = (even + a * c, odd + b * d);
        (left, right) = (more_left, more_right);
    }
    if let ([a], [c]) = (left, right) { even + odd + a * c } else { even + odd }
}
