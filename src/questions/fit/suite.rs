//! Seeded samples of known curves.

use std::f64::consts::TAU;

use fastrand::Rng;

use super::curve::Class::{self, *};
use super::drivers::project;
use super::{Doubt, Growth};

type Cost = fn(f64) -> f64;

const CURVES: [(&str, Class, Cost); 14] = [
    ("500", Constant, |_| 500.0),
    ("3", Constant, |_| 3.0),
    ("40 log n", Log, |n| 40.0 * n.log2()),
    ("100 + 20 log n", Log, |n| 100.0 + 20.0 * n.log2()),
    ("3 n", Linear, |n| 3.0 * n),
    ("1000 + n", Linear, |n| 1000.0 + n),
    ("2 n log n", Linearithmic, |n| 2.0 * n * n.log2()),
    ("200 + 5 n + n log n", Linearithmic, |n| 200.0 + 5.0 * n + n * n.log2()),
    ("n (n - 1) / 2", Quadratic, |n| n * (n - 1.0) / 2.0),
    ("50 + 100 n + n^2", Quadratic, |n| 50.0 + 100.0 * n + n * n),
    ("100000 + n^2", Quadratic, |n| 1e5 + n * n),
    ("20 + n^2 + n^3 / 50", Cubic, |n| 20.0 + n * n + n.powi(3) / 50.0),
    ("20 + 2^n", Exponential, |n| 20.0 + n.exp2()),
    ("3 * 1.618^n", Exponential, |n| 3.0 * 1.618_f64.powf(n)),
];

#[derive(Clone, Copy, Debug)]
enum Sizes {
    /// This many sizes, each this many times.
    Geometric(usize, usize),
    Uniform(usize),
}

impl Sizes {
    /// From 8 to 4,096, or from 4 to 22 where those would overflow.
    fn draw(self, class: Class, rng: &mut Rng) -> Vec<f64> {
        let (count, steps) = match self {
            Self::Geometric(steps, repeats) => (steps * repeats, Some(steps)),
            Self::Uniform(count) => (count, None),
        };
        let size = |index: usize| {
            let along =
                steps.map_or(rng.f64(), |steps| (index % steps) as f64 / (steps - 1) as f64);
            match (class, steps) {
                (Exponential, _) => 4.0 + 18.0 * along,
                (_, Some(_)) => 8.0 * 512_f64.powf(along),
                (_, None) => 8.0 + 4088.0 * along,
            }
        };
        (0..count).map(size).map(f64::round).collect()
    }
}

/// What a cost is multiplied by, at a size.
type Noise = fn(&mut Rng, f64) -> f64;

const EXACT: Noise = |_, _| 1.0;
const FIVE_PERCENT: Noise = |rng, _| 1.0 + 0.05 * normal(rng);
const OUTLIERS: Noise =
    |rng, n| FIVE_PERCENT(rng, n) * if rng.f64() < 0.07 { 2.0 + 20.0 * rng.f64() } else { 1.0 };
const GROWING: Noise = |rng, n| 1.0 + (0.02 + 0.13 * (n / 4096.0).sqrt()) * normal(rng);
const SCATTERED: Noise = |rng, _| (0.5 * normal(rng)).exp();

fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos()
}

fn fit(sizes: &[f64], cost: impl Fn(f64) -> f64, noise: Noise, rng: &mut Rng) -> Growth {
    let costs = sizes.iter().map(|&n| (cost(n) * noise(rng, n)).round().max(0.0));
    Growth::fit(sizes, &costs.collect::<Vec<_>>())
}

fn exact(sizes: impl IntoIterator<Item = u32>, cost: Cost) -> Growth {
    let sizes: Vec<_> = sizes.into_iter().map(f64::from).collect();
    fit(&sizes, cost, EXACT, &mut Rng::with_seed(0))
}

/// `DROPSTAT_FIT_TRIALS` multiplies the number of trials, for figures with less chance in them.
fn trials(usual: usize) -> usize {
    usual * std::env::var("DROPSTAT_FIT_TRIALS").map_or(1, |factor| factor.parse().unwrap())
}

/// Asserts the percentages of fits, over all the curves, that get the right class and a wrong one.
#[track_caller]
fn assert_rates(label: &str, sizes: Sizes, noise: Noise, repeats: usize, right: f64, wrong: f64) {
    let mut rng = Rng::with_seed(1);
    let mut misses = Vec::new();
    for (name, class, cost) in CURVES {
        for _ in 0..trials(repeats) {
            let found = fit(&sizes.draw(class, &mut rng), cost, noise, &mut rng).class;
            misses.extend((found != Ok(class)).then_some((name, found)));
        }
    }
    let percent = |count: usize| 100.0 * count as f64 / (CURVES.len() * trials(repeats)) as f64;
    let mistaken = misses.iter().filter(|miss| miss.1.is_ok()).count();
    let rates = (100.0 - percent(misses.len()), percent(mistaken));
    println!("{sizes:?}, {label}: {:.1}% right, {:.2}% wrong", rates.0, rates.1);
    assert!(rates.0 >= right && rates.1 < wrong, "{sizes:?}, {label}: {rates:?} {misses:?}");
}

#[test]
fn five_percent_noise_gives_the_class() {
    for (sizes, repeats) in [
        (Sizes::Geometric(10, 1), 20),
        (Sizes::Geometric(10, 5), 10),
        (Sizes::Geometric(40, 1), 8),
        (Sizes::Uniform(200), 4),
    ] {
        assert_rates("5% noise", sizes, FIVE_PERCENT, repeats, 95.0, 1.0);
    }
}

#[test]
fn exact_costs_always_give_the_class() {
    for sizes in [Sizes::Geometric(10, 1), Sizes::Geometric(6, 2), Sizes::Uniform(500)] {
        assert_rates("no noise", sizes, EXACT, 1, 100.0, 0.01);
    }
}

#[test]
fn outliers_do_not_mislead() {
    assert_rates("7% outliers", Sizes::Geometric(10, 1), OUTLIERS, 10, 85.0, 2.0);
    assert_rates("7% outliers", Sizes::Geometric(10, 5), OUTLIERS, 10, 95.0, 1.0);
    assert_rates("7% outliers", Sizes::Uniform(200), OUTLIERS, 3, 95.0, 1.0);
}

#[test]
fn noise_that_grows_with_size_does_not_mislead() {
    assert_rates("2% to 15% noise", Sizes::Geometric(10, 5), GROWING, 10, 93.0, 1.0);
}

#[test]
fn powers_between_classes_get_an_exponent_and_no_class() {
    let mut rng = Rng::with_seed(2);
    let (mut fits, mut covered) = (0, 0);
    for power in [0.5, 1.3, 1.5, 1.8, 2.5, 4.0] {
        for sizes in [Sizes::Geometric(10, 1), Sizes::Geometric(10, 5), Sizes::Uniform(60)] {
            for _ in 0..4 {
                let cost = |n: f64| 100.0 + 30.0 * n.powf(power);
                let growth = fit(&sizes.draw(Linear, &mut rng), cost, FIVE_PERCENT, &mut rng);
                assert!(growth.class.is_err(), "n^{power}: {growth:?}");
                assert!(growth.exceeds(power - 0.25) && !growth.exceeds(power + 0.1), "{growth:?}");
                let exponent = growth.trend.unwrap().exponent;
                assert!((exponent.estimate - power).abs() < 0.1, "n^{power}: {exponent:?}");
                fits += 1;
                covered += usize::from((exponent.low..=exponent.high).contains(&power));
            }
        }
    }
    assert!(covered * 100 >= fits * 90, "{covered} of {fits} intervals hold the exponent");
}

#[test]
fn the_exponent_sees_past_intercepts_and_lower_terms() {
    let mut rng = Rng::with_seed(3);
    for (name, class, cost) in CURVES {
        let degree = match class {
            Constant => 0.0,
            Linear => 1.0,
            Quadratic => 2.0,
            Cubic => 3.0,
            _ => continue,
        };
        let growth =
            fit(&Sizes::Geometric(10, 20).draw(class, &mut rng), cost, FIVE_PERCENT, &mut rng);
        assert!(!growth.exceeds(degree) && growth.exceeds(degree - 0.25), "{name}: {growth:?}");
        let exponent = growth.trend.unwrap().exponent;
        assert!((exponent.estimate - degree).abs() < 0.08, "{name}: {exponent:?}");
    }
}

#[test]
fn the_gate_works_on_scattered_samples() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..10 {
        // As in a real build, most are small.
        let sizes: Vec<_> =
            (0..600).map(|_| (5.0 * 400_f64.powf(rng.f64().powi(3))).round()).collect();
        let linear = fit(&sizes, |n| 2e4 + 1e3 * n, SCATTERED, &mut rng);
        let quadratic = fit(&sizes, |n| 2e4 + 1e3 * n + 10.0 * n * n, SCATTERED, &mut rng);
        assert!(!linear.exceeds(1.2), "{linear:?}");
        assert!(quadratic.exceeds(1.3), "{quadratic:?}");
    }
}

#[test]
fn one_wild_sample_anywhere_trips_no_gate() {
    let mut rng = Rng::with_seed(5);
    let sizes = Sizes::Geometric(10, 1).draw(Linear, &mut rng);
    for &wild in &sizes {
        for factor in [0.0, 0.1, 4.0, 1000.0] {
            let cost = |n| 50.0 * n * if n == wild { factor } else { 1.0 };
            let growth = fit(&sizes, cost, FIVE_PERCENT, &mut rng);
            assert!(matches!(growth.class, Ok(Linear) | Err(_)), "{wild} x {factor}: {growth:?}");
            assert!(!growth.exceeds(1.2), "{wild} x {factor}: {growth:?}");
        }
    }
}

#[test]
fn a_bend_at_the_largest_sizes_is_no_outlier() {
    let mut rng = Rng::with_seed(6);
    let sizes = Sizes::Geometric(10, 1).draw(Linear, &mut rng);
    for _ in 0..20 {
        let growth = fit(&sizes, |n| 100.0 * n + n.powi(3) / 20_000.0, FIVE_PERCENT, &mut rng);
        assert!(growth.exceeds(1.0), "{growth:?}");
    }
}

#[test]
fn one_huge_input_names_no_steep_class() {
    let mut rng = Rng::with_seed(10);
    let sizes: Vec<_> = (4..400).step_by(4).chain([2500]).map(f64::from).collect();
    for _ in 0..10 {
        let growth =
            fit(&sizes, |n| 50.0 * n * if n > 400.0 { 4.0 } else { 1.0 }, FIVE_PERCENT, &mut rng);
        assert!(matches!(growth.class, Ok(Linear) | Err(_)), "{growth:?}");
    }
}

#[test]
fn what_real_counters_give_is_classed() {
    let cases: [(Class, u32, Cost); 12] = [
        (Constant, 100, |_| 0.0),
        (Constant, 100, |n| if n == 0.0 { 0.0 } else { 2.0 }),
        (Log, 4096, |n| (n + 1.0).log2().ceil()),
        (Linear, 12, |n| 2.0 * n),
        (Linear, 100, |n| (n - 1.0).max(0.0)),
        (Linear, 4096, |n| 1e6 + n),
        (Linear, 4096, |n| (n / 100.0).floor()),
        // Merge sort's comparisons at worst.
        (Linearithmic, 2000, |n| {
            let depth = n.max(1.0).log2().ceil();
            n * depth - depth.exp2() + 1.0
        }),
        (Quadratic, 30, |n| n * (n + 1.0)),
        (Quadratic, 300, |n| n * (n + 5000.0)),
        (Cubic, 200, |n| n * (n - 1.0) * (n - 2.0) / 6.0),
        (Exponential, 12, |n| n.exp2() - 1.0),
    ];
    for (class, largest, cost) in cases {
        let growth = exact(0..=largest, cost);
        assert_eq!(growth.class, Ok(class), "{growth:?}");
    }
    assert_eq!(exact(14..=22, f64::exp2).class, Ok(Exponential));
    assert_eq!(
        exact(1..=50, |n| n * (n - 1.0) / 2.0).curve().unwrap().formula(),
        "0.5 n^2 - 0.5 n"
    );
}

#[test]
fn too_little_evidence_is_inconclusive() {
    assert_eq!(exact([], |n| n).class, Err(Doubt::FewSizes));
    assert_eq!(exact([0; 50], |_| 7.0).class, Err(Doubt::FewSizes));
    assert_eq!(exact([64; 50], |n| n).class, Err(Doubt::FewSizes));
    assert_eq!(exact([10, 100, 1000].repeat(50), |n| n).class, Err(Doubt::FewSizes));
    assert_eq!(exact(1000..1100, |n| n * n).class, Err(Doubt::NarrowRange));
    for growth in [exact(100..300, |n| n * n), exact([10, 100, 1000, 10_000], |n| n * n)] {
        assert!(growth.class.is_err() && growth.exceeds(1.9), "{growth:?}");
    }
    assert!(exact(8..500, |n| 1e6 / n).class.is_err());
}

#[test]
fn any_samples_give_finite_figures() {
    let mut rng = Rng::with_seed(7);
    for _ in 0..trials(150) {
        let count = rng.usize(..24);
        let mut column = || {
            let (bits, mixed) = (rng.u32(1..64), rng.bool());
            let number =
                |_| (rng.u64(..) >> (64 - if mixed { rng.u32(1..=bits) } else { bits })) as f64;
            (0..count).map(number).collect::<Vec<_>>()
        };
        let (sizes, costs) = ([column(), column()], column());
        let projection = project(&["a", "b"], &sizes, &costs);
        if let Some(trend) = Growth::fit(&projection.sizes, &projection.costs).trend {
            let exponent = trend.exponent;
            assert!(exponent.low <= exponent.estimate && exponent.estimate <= exponent.high);
            assert!(trend.scatter.is_finite() && trend.r_squared.is_finite(), "{trend:?}");
        }
    }
}

#[test]
fn the_arguments_that_drive_the_cost_are_found() {
    type Cost = fn(f64, f64, f64) -> f64;
    let cases: [(Option<&str>, Class, Cost); 14] = [
        (None, Constant, |_, _, _| 70.0),
        (Some("a"), Linear, |a, _, _| 100.0 + 3.0 * a),
        (Some("b"), Quadratic, |_, b, _| b * b + 20.0 * b),
        (Some("c"), Linearithmic, |_, _, c| c * c.log2()),
        (Some("a * b"), Linear, |a, b, _| 40.0 + a * b),
        (Some("a * b * c"), Linear, |a, b, c| a * b * c),
        (Some("min(a, b)"), Linear, |a, b, _| 4.0 * a.min(b)),
        (Some("a + c"), Linear, |a, _, c| 2.0 * (a + c)),
        (Some("a + b"), Linear, |a, b, _| a + 5.0 * b),
        (Some("a + b"), Linearithmic, |a, b, _| (a + b) * (a + b).log2()),
        (Some("a^2 + b"), Quadratic, |a, b, _| a * a + 300.0 * b),
        (Some("c + a * b"), Linear, |a, b, c| a * b + 200.0 * c),
        (Some("b^2 * a"), Quadratic, |a, b, _| a * b * b),
        (Some("a * log b"), Linear, |a, b, _| 3.0 * a * b.log2()),
    ];
    let mut rng = Rng::with_seed(8);
    let mut inconclusive = 0;
    for (drivers, class, cost) in cases {
        for noise in [EXACT, OUTLIERS].repeat(trials(1)) {
            let mut column = || (0..150).map(|_| (8.0 * 512_f64.powf(rng.f64())).round()).collect();
            let sizes: [Vec<_>; 3] = [column(), column(), column()];
            let costs: Vec<_> = (0..150)
                .map(|i| {
                    (cost(sizes[0][i], sizes[1][i], sizes[2][i]) * noise(&mut rng, 0.0)).round()
                })
                .collect();
            let projection = project(&["a", "b", "c"], &sizes, &costs);
            let growth = Growth::fit(&projection.sizes, &projection.costs);
            assert_eq!(projection.drivers.as_deref(), drivers);
            match growth.class {
                Ok(found) => assert_eq!(found, class, "{drivers:?}"),
                Err(_) => inconclusive += 1,
            }
        }
    }
    let percent = 100.0 * f64::from(inconclusive) / (cases.len() * trials(2)) as f64;
    println!("three arguments: {percent:.1}% inconclusive");
    assert!(percent < 3.0);
}

#[test]
fn an_argument_that_only_follows_the_driver_is_not_named() {
    let mut rng = Rng::with_seed(9);
    let driver = Sizes::Geometric(20, 4).draw(Linear, &mut rng);
    let costs: Vec<_> =
        driver.iter().map(|&n| (n * n * FIVE_PERCENT(&mut rng, n)).round()).collect();
    let loose = driver.iter().map(|n| (n * (1.0 + 0.3 * rng.f64())).round()).collect();
    let strict = driver.iter().map(|n| 2.0 * n).collect();
    let drivers = |sizes: [Vec<f64>; 2]| project(&["a", "b"], &sizes, &costs).drivers.unwrap();
    assert_eq!(drivers([loose, driver.clone()]), "b");
    assert!(["a or b", "b or a"].contains(&&*drivers([driver, strict])));
}
