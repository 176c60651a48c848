//! A profile's text, as Java prints it.

use std::{fmt, ptr};

use super::Profile;
use super::profile::{UNCACHED, probability};

/// Truffle's text for a profile that is asked without its node.
pub const WITHOUT_NODE: &str = "InlinedCountingConditionProfile(INLINED)";

/// Truffle's text. A hash of the address stands for Java's identity hash.
///
/// ```
/// # use dropstat::branch::Profile;
/// let text = Profile::with_counts(1, 9999).to_string();
/// assert!(text.contains("(trueProbability=1.0E-4 (trueCount=1, falseCount=9999))@"));
/// ```
impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let counts @ [falses, trues] = self.read();
        if counts == UNCACHED {
            return formatter.pad("InlinedCountingConditionProfile(DISABLED)");
        }
        let state = probability(counts).map_or("UNINITIALIZED".into(), |probability| {
            let probability = java_text(probability);
            format!("trueProbability={probability} (trueCount={trues}, falseCount={falses})")
        });
        let hash = (ptr::from_ref(self).addr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 33;
        formatter.pad(&format!("ConditionProfile({state})@{hash:x}"))
    }
}

/// Java's `Double.toString`, for 0 to 1.
fn java_text(probability: f64) -> String {
    let is_plain = probability == 0.0 || probability >= 1e-3;
    let shortest = if is_plain { format!("{probability}") } else { format!("{probability:E}") };
    let decimals = shortest.bytes().skip(2).take_while(u8::is_ascii_digit).count();
    let decimals = if shortest.contains('.') { decimals } else { 1 };
    // Between two shortest forms that are equally near, Java takes the even digit. Rust does so
    // only when it is given a precision.
    let even = if is_plain {
        format!("{probability:.decimals$}")
    } else {
        format!("{probability:.decimals$E}")
    };
    // Just below a power of two floats are denser, and the even form can be another's.
    if even.parse() == Ok(probability) { even } else { shortest }
}

#[cfg(test)]
mod tests {
    /// Java 25's text; Java 17 prints one more digit.
    #[test]
    fn an_even_digit_must_still_read_back() {
        assert_eq!(super::java_text(1.0 / 16_777_216.0), "5.960464477539063E-8");
    }
}
