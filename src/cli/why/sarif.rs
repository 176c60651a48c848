//! SARIF 2.1.0, which code review tools show on the lines that it names.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::words;
use crate::document::messages;
use crate::names::escape;
use crate::questions::remarks::{Change, Remark, Turn, hints};

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

/// One result.
pub struct Finding {
    rule: String,
    level: &'static str,
    message: String,
    place: Option<Remark>,
}

impl Finding {
    pub fn of_verdict(remark: &Remark) -> Self {
        Self {
            rule: format!("{}:{}", remark.topic(), remark.outcome()),
            level: if remark.is_done { "note" } else { "warning" },
            message: words::verdict(remark) + &words::copy(remark, None) + &hint(remark),
            place: Some(remark.clone()),
        }
    }

    /// A loss is an error if it trips a rule. A change to code that is gone has no line to go on.
    pub fn of_change(change: &Change, trips: bool) -> Option<Self> {
        let remark = change.new?;
        Some(Self {
            rule: format!("{}:{}", remark.topic(), words::turn(change.turn)),
            level: match change.turn {
                _ if trips => "error",
                Turn::Lost => "warning",
                _ => "note",
            },
            message: words::change(change) + &words::copy(remark, None) + &hint(remark),
            place: Some(remark.clone()),
        })
    }

    /// A rule that tripped on a figure, which belongs to no line.
    pub fn of_breach(rule: &str, message: &str) -> Self {
        Self { rule: rule.into(), level: "error", message: message.into(), place: None }
    }

    fn result(&self) -> Value {
        // A brace would start a placeholder, and `operator[](int)` would be a link.
        let text = self.message.replace('{', "{{").replace('}', "}}").replace("](", "] (");
        let mut result =
            json!({"ruleId": self.rule, "level": self.level, "message": {"text": text}});
        if let Some(remark) = &self.place {
            result["locations"] = json!([location(remark)]);
        }
        result
    }
}

/// `faults` say why the findings may not be all there are.
pub fn print(findings: &[Finding], faults: &[String]) -> anyhow::Result<()> {
    let rules: BTreeSet<_> = findings.iter().map(|finding| &finding.rule).collect();
    let rules = rules.into_iter().map(|id| json!({"id": id, "shortDescription": {"text": id}}));
    let notices = faults.iter().map(|fault| json!({"level": "error", "message": {"text": fault}}));
    let log = json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "dropstat",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": Vec::from_iter(rules),
            }},
            "invocations": [{
                "executionSuccessful": faults.is_empty(),
                "toolExecutionNotifications": Vec::from_iter(notices),
            }],
            "results": Vec::from_iter(findings.iter().map(Finding::result)),
        }],
    });
    messages::print(|output| writeln!(output, "{log:#}"))
}

fn hint(remark: &Remark) -> String {
    hints::hint(remark).map(|hint| format!(". Hint: {hint}.")).unwrap_or_default()
}

/// GCC counts columns in bytes and SARIF in characters, so only the line is given.
fn location(remark: &Remark) -> Value {
    let function = json!({"fullyQualifiedName": remark.source.as_str(), "kind": "function"});
    let mut location = json!({"logicalLocations": [function]});
    if remark.line != 0 && !remark.file.is_empty() {
        location["physicalLocation"] = json!({
            "artifactLocation": {"uri": uri(remark.file.as_str())},
            "region": {"startLine": remark.line},
        });
    }
    location
}

fn uri(file: &str) -> String {
    let mut uri = String::from(if file.starts_with('/') { "file://" } else { "" });
    for &byte in escape::decode(file).iter() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    uri
}
