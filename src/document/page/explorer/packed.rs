//! Bulky data, in a form that the page unpacks only when a view needs it.

use std::io::BufWriter;

use base64::prelude::BASE64_STANDARD;
use base64::write::EncoderStringWriter;
use flate2::Compression;
use flate2::write::DeflateEncoder;
use serde::{Serialize, Serializer};

use crate::query::totals::Sum;

/// The default level takes three times as long, for a tenth less.
const LEVEL: u32 = 3;

/// JSON, deflated, in Base64.
pub fn pack(value: &impl Serialize) -> String {
    let text = EncoderStringWriter::new(&BASE64_STANDARD);
    let mut json = BufWriter::new(DeflateEncoder::new(text, Compression::new(LEVEL)));
    serde_json::to_writer(&mut json, value).expect("the data has only string keys");
    let deflated = json.into_inner().ok().and_then(|deflater| deflater.finish().ok());
    deflated.expect("writing to a string cannot fail").into_inner()
}

/// A number, or a string where JavaScript would round the number.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Exact(pub Sum);

impl Serialize for Exact {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.unsigned_abs() < 1 << f64::MANTISSA_DIGITS {
            true => serializer.serialize_i64(self.0 as i64),
            false => serializer.collect_str(&self.0),
        }
    }
}
