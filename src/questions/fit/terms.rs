//! The terms that a cost of several size arguments may be made of.

use std::f64::consts::LN_2;

use super::curve::Shape;

const HALF_POWERS: [Shape; 3] = [Shape::Power(0.5), Shape::Power(1.5), Shape::Power(2.5)];
const COMMON_SHAPES: [Shape; 5] =
    [Shape::LINEAR, Shape::Log, Shape::Linearithmic, Shape::Power(2.0), Shape::Power(3.0)];
/// A cost cannot be exponential in an argument that gets larger than this.
const LARGEST_EXPONENTIAL_SIZE: f64 = 100.0;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Join {
    Sum,
    Product,
    Least,
}

/// One argument, or several joined.
#[derive(Clone, Debug, PartialEq)]
pub struct Variable {
    pub arguments: Vec<usize>,
    join: Join,
}

impl Variable {
    pub fn single(argument: usize) -> Self {
        Self { arguments: vec![argument], join: Join::Sum }
    }

    /// `sizes` holds a column for each argument.
    pub fn at(&self, sizes: &[Vec<f64>], sample: usize) -> f64 {
        let values = self.arguments.iter().map(|&argument| sizes[argument][sample]);
        match self.join {
            Join::Sum => values.sum(),
            Join::Product => values.product(),
            Join::Least => values.fold(f64::MAX, f64::min),
        }
    }

    pub fn name(&self, names: &[&str]) -> String {
        let names: Vec<_> = self.arguments.iter().map(|&argument| names[argument]).collect();
        match self.join {
            Join::Sum => names.join(" + "),
            Join::Product => names.join(" * "),
            Join::Least => format!("min({})", names.join(", ")),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Factor {
    pub variable: Variable,
    pub shape: Shape,
}

impl Factor {
    pub fn at(&self, sizes: &[Vec<f64>], sample: usize) -> f64 {
        self.shape.at(self.variable.at(sizes, sample))
    }

    fn name(&self, names: &[&str]) -> String {
        let name = self.variable.name(names);
        let is_bare = self.variable.arguments.len() == 1 || self.shape == Shape::LINEAR;
        self.shape.formula(&if is_bare { name } else { format!("({name})") })
    }
}

/// A factor, perhaps times one that is no steeper.
#[derive(Clone, Debug)]
pub struct Term {
    pub factor: Factor,
    pub cofactor: Option<Factor>,
}

impl Term {
    pub fn at(&self, sizes: &[Vec<f64>], sample: usize) -> f64 {
        self.factor.at(sizes, sample) * self.cofactor.as_ref().map_or(1.0, |f| f.at(sizes, sample))
    }

    pub fn name(&self, names: &[&str]) -> String {
        let factors = [&self.factor].into_iter().chain(&self.cofactor);
        factors.map(|factor| factor.name(names)).collect::<Vec<_>>().join(" * ")
    }

    pub fn arguments(&self) -> impl Iterator<Item = usize> {
        let factors = [&self.factor].into_iter().chain(&self.cofactor);
        factors.flat_map(|factor| factor.variable.arguments.iter().copied())
    }

    /// Whether it is just several arguments added up.
    pub fn is_sum(&self) -> bool {
        let variable = &self.factor.variable;
        self.is_linear() && variable.arguments.len() > 1 && variable.join == Join::Sum
    }

    pub fn is_linear(&self) -> bool {
        self.factor.shape == Shape::LINEAR && self.cofactor.is_none()
    }
}

/// Every term over `arguments` that is tried, the simplest first.
pub fn candidates(arguments: &[usize], largest: impl Fn(usize) -> f64) -> Vec<Term> {
    let mut terms = Vec::new();
    let mut add = |variable: Variable, shapes: &[Shape]| {
        let factor = |&shape| Factor { variable: variable.clone(), shape };
        terms.extend(shapes.iter().map(|shape| Term { factor: factor(shape), cofactor: None }));
    };
    for &argument in arguments {
        add(Variable::single(argument), &[&COMMON_SHAPES[..], &HALF_POWERS].concat());
        if largest(argument) <= LARGEST_EXPONENTIAL_SIZE {
            add(Variable::single(argument), &[LN_2, 0.48, 1.1].map(Shape::Exponential));
        }
    }
    for set in (0..1_u32 << arguments.len()).filter(|set| (2..=3).contains(&set.count_ones())) {
        let members = (0..arguments.len()).filter(|bit| set >> bit & 1 == 1);
        let members: Vec<_> = members.map(|bit| arguments[bit]).collect();
        add(Variable { arguments: members.clone(), join: Join::Sum }, &COMMON_SHAPES);
        add(Variable { arguments: members.clone(), join: Join::Least }, &[Shape::LINEAR]);
        add(Variable { arguments: members, join: Join::Product }, &COMMON_SHAPES[..4]);
    }
    let factors = arguments.iter().flat_map(|&argument| {
        COMMON_SHAPES
            .into_iter()
            .chain([Shape::Power(1.5)])
            .map(move |shape| Factor { variable: Variable::single(argument), shape })
    });
    for factor in factors.clone() {
        let cofactors = factors.clone().filter(|other| {
            other.variable != factor.variable && other.shape.steepness() < factor.shape.steepness()
        });
        terms.extend(cofactors.map(|other| Term { factor: factor.clone(), cofactor: Some(other) }));
    }
    terms
}
