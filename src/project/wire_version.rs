//! Which version of Nudge's wire to speak. An inspector accepts only its own, and never says which that is.

use std::{fs, path::Path};

use serde::Deserialize;

use crate::{
    error::{Result, refuse},
    json,
};

const VARIABLE: &str = "NUDGE_UI_PROTOCOL_VERSION";

/// The one that is given, or the variable's, or that of the Nudge which the app has installed, or 1.
pub fn choose(given: Option<u8>, app_root: &Path) -> Result<u8> {
    let variable = || std::env::var(VARIABLE).ok().filter(|text| !text.trim().is_empty());
    let asked = given.or_else(|| variable().map(|text| text.trim().parse().unwrap_or(0)));
    match asked.or_else(|| installed_release(app_root).and_then(|release| from_release(&release))).unwrap_or(1) {
        version @ 1..=3 => Ok(version),
        _ => refuse!(InvalidArguments, "protocolVersion and {VARIABLE} must be 1, 2 or 3."),
    }
}

fn installed_release(app_root: &Path) -> Option<String> {
    #[derive(Deserialize)]
    struct Manifest {
        version: String,
    }
    let bytes =
        app_root.ancestors().find_map(|folder| fs::read(folder.join("node_modules/nudge-ui/package.json")).ok())?;
    json::parse::<Manifest>(&bytes).ok().map(|manifest| manifest.version)
}

fn from_release(release: &str) -> Option<u8> {
    let numbers: Option<Vec<u32>> = release.split(['.', '-', '+']).take(3).map(|number| number.parse().ok()).collect();
    Some(match <[u32; 3]>::try_from(numbers?).ok()? {
        [0, 0 | 1, _] | [0, 2, 0] => 1,
        [0, 2, 1..=4] => 2,
        _ => 3,
    })
}
