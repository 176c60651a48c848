//! The scripts and styles, as they go into a page.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, json};

macro_rules! modules {
    ($($name:literal),* $(,)?) => {
        [$((concat!($name, ".js"), include_str!(concat!("../js/", $name, ".js")))),*]
    };
}

pub const STYLES: [&str; 3] = [
    include_str!("../styles/explorer.css"),
    include_str!("../styles/pictures.css"),
    include_str!("../styles/programs.css"),
];
pub const START: &str = "import \"page/start.js\";\n";
const LICENCES: &str = include_str!("../vendor/LICENSES.txt");

/// Elements that make the modules importable from inside the page.
pub fn import_map() -> String {
    let own = modules![
        "address",
        "captions",
        "chains",
        "columns",
        "commands",
        "data",
        "details",
        "flame",
        "format",
        "groupings",
        "histograms",
        "keyboard",
        "listing",
        "lists",
        "main",
        "marks",
        "measure",
        "namesakes",
        "parts",
        "places",
        "profile",
        "programs",
        "regions",
        "rows",
        "search",
        "source",
        "stacks",
        "start",
        "summary",
        "table",
        "timeline",
        "tree",
        "treemap",
    ];
    let libraries = ("libraries.js", include_str!("../vendor/libraries.js"));
    let entry = |(name, code): (&str, &str)| {
        // A module at a data URL has no folder for a relative path to start from.
        let code = code.replace("\"./", "\"page/").replace("\"../vendor/", "\"page/");
        let url = format!("data:text/javascript;base64,{}", BASE64_STANDARD.encode(code));
        (format!("page/{name}"), url.into())
    };
    let imports: Map<_, _> = own.into_iter().chain([libraries]).map(entry).collect();
    format!(
        "<script type=\"importmap\">{}</script>\n\
         <script type=\"text/plain\" id=\"licences\">\n{LICENCES}</script>\n",
        json!({ "imports": imports })
    )
}
