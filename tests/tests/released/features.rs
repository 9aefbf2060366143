//! The workspace's packages and their cargo features, including which of those are on by default.

use std::path::Path;

use carmine_tests::execute;
use serde_json::Value;

use crate::{
    cargo, checkout,
    listing::{Listing, assert_kept},
};

/// Cargo's description of each package in a checkout.
pub fn packages(checkout: &Path) -> Vec<Value> {
    let mut command = cargo(checkout, "metadata");
    let output = execute(command.args(["--no-deps", "--offline", "--format-version=1"])).success();
    serde_json::from_str::<Value>(&output.stdout).unwrap()["packages"].as_array().unwrap().clone()
}

pub fn features(checkout: &Path) -> Listing {
    let mut listing = Listing::new();
    for package in packages(checkout) {
        let (name, features) = (package["name"].as_str().unwrap(), &package["features"]);
        listing.insert(("packages".into(), name.into()));
        for feature in features.as_object().unwrap().keys() {
            listing.insert((format!("features of {name}"), feature.clone()));
        }
        for feature in features["default"].as_array().into_iter().flatten() {
            listing
                .insert((format!("default features of {name}"), feature.as_str().unwrap().into()));
        }
    }
    listing
}

#[test]
fn every_package_and_feature_remains() {
    assert_kept("features.txt", &features(&checkout()));
}
