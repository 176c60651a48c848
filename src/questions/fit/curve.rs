//! Growth classes, and the curves that stand for them.

use std::f64::consts::LN_2;

/// How a cost grows with the size of the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Constant,
    Log,
    Linear,
    Linearithmic,
    Quadratic,
    Cubic,
    Exponential,
}

impl Class {
    pub fn name(self) -> &'static str {
        match self {
            Self::Constant => "1",
            Self::Log => "log n",
            Self::Linear => "n",
            Self::Linearithmic => "n log n",
            Self::Quadratic => "n^2",
            Self::Cubic => "n^3",
            Self::Exponential => "2^n",
        }
    }
}

/// A function of the size.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    One,
    Log,
    Linearithmic,
    Power(f64),
    /// `base^n`, by the natural logarithm of the base.
    Exponential(f64),
}

impl Shape {
    pub const LINEAR: Self = Self::Power(1.0);

    pub fn at(self, size: f64) -> f64 {
        match self {
            Self::One => 1.0,
            Self::Log => size.max(1.0).log2(),
            Self::Linearithmic => size * size.max(1.0).log2(),
            Self::Power(1.0) => size,
            Self::Power(2.0) => size * size,
            Self::Power(exponent) => size.powf(exponent),
            Self::Exponential(rate) => (rate * size).exp(),
        }
    }

    /// About the slope of the shape on log-log axes, at everyday sizes.
    pub fn steepness(self) -> f64 {
        match self {
            Self::One => 0.0,
            Self::Log => 0.15,
            Self::Linearithmic => 1.15,
            Self::Power(exponent) => exponent,
            Self::Exponential(_) => f64::INFINITY,
        }
    }

    pub fn class(self) -> Option<Class> {
        Some(match self {
            Self::One => Class::Constant,
            Self::Log => Class::Log,
            Self::Power(1.0) => Class::Linear,
            Self::Linearithmic => Class::Linearithmic,
            Self::Power(2.0) => Class::Quadratic,
            Self::Power(3.0) => Class::Cubic,
            Self::Exponential(_) => Class::Exponential,
            Self::Power(_) => return None,
        })
    }

    /// The shape as a formula in `size`.
    pub fn formula(self, size: &str) -> String {
        match self {
            Self::One => "1".into(),
            Self::Log => format!("log {size}"),
            Self::Linearithmic => format!("{size} log {size}"),
            Self::Power(1.0) => size.into(),
            Self::Power(exponent) => format!("{size}^{}", three_digits(exponent)),
            // Three digits of such a base say nothing: it would be 1.
            Self::Exponential(rate @ ..0.1) => {
                format!("2^({size} / {})", three_digits(LN_2 / rate))
            }
            Self::Exponential(rate) => format!("{}^{size}", three_digits(rate.exp())),
        }
    }
}

/// A sum of shapes with their coefficients, the steepest last.
#[derive(Clone, Debug)]
pub struct Curve(pub Vec<(f64, Shape)>);

impl Curve {
    pub fn at(&self, size: f64) -> f64 {
        self.0.iter().map(|(coefficient, shape)| coefficient * shape.at(size)).sum()
    }

    pub fn leading(&self) -> Shape {
        self.0.last().map_or(Shape::One, |term| term.1)
    }

    pub fn shapes(&self) -> impl Iterator<Item = Shape> {
        self.0.iter().map(|term| term.1)
    }

    /// How much of the cost at `size`, the intercept aside, is due to the leading term.
    pub fn leading_share(&self, size: f64) -> f64 {
        let growing = self.0.iter().filter(|term| term.1 != Shape::One);
        let (total, last) = growing.fold((0.0, 0.0), |(total, _), (coefficient, shape)| {
            let value = (coefficient * shape.at(size)).abs();
            (total + value, value)
        });
        if total > 0.0 { last / total } else { 1.0 }
    }

    /// Such as `0.5 n^2 - 0.5 n + 12`.
    pub fn formula(&self) -> String {
        let mut text = String::new();
        for &(coefficient, shape) in self.0.iter().rev() {
            if !text.is_empty() {
                text += if coefficient < 0.0 { " - " } else { " + " };
            }
            text += &match shape {
                Shape::One => three_digits(coefficient.abs()),
                Shape::Exponential(_) => {
                    format!("{} * {}", three_digits(coefficient), shape.formula("n"))
                }
                _ => scaled(coefficient.abs(), &shape.formula("n")),
            };
        }
        text
    }
}

/// `factor` with its coefficient, unless that is 1.
pub fn scaled(coefficient: f64, factor: &str) -> String {
    match three_digits(coefficient).as_str() {
        "1" => factor.into(),
        coefficient => format!("{coefficient} {factor}"),
    }
}

/// A number rounded to three significant digits.
pub fn three_digits(number: f64) -> String {
    let scientific = format!("{number:.2e}");
    match scientific.parse::<f64>() {
        Ok(rounded) if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) => {
            rounded.to_string()
        }
        _ => scientific,
    }
}
