//! The compute capability that the driver reports. It also decides which of a fatbin's PTX is compiled.

use std::env;

const SETTING: &str = "CARMINE_COMPUTE_CAPABILITY";

/// The compute capability as a number, which is 86 for 8.6. The error says what is wrong with the setting.
pub fn compute_capability() -> Result<u32, String> {
    let Some(text) = env::var_os(SETTING).filter(|text| !text.is_empty()) else {
        return Ok(86);
    };
    let text = text.to_string_lossy();
    parse(&text).ok_or_else(|| format!("{SETTING} is `{text}`, not a version like 8.6"))
}

fn parse(text: &str) -> Option<u32> {
    let number = match text.split_once('.') {
        Some((major, minor)) if minor.len() == 1 => format!("{major}{minor}").parse(),
        _ => text.parse(),
    };
    number.ok().filter(|number| (10..1000).contains(number))
}

#[cfg(test)]
mod tests {
    #[test]
    fn versions_parse_with_or_without_their_point() {
        let texts = ["8.6", "75", "12.0", "8", "8.10", ".5", "sm_86"];
        let expected = [Some(86), Some(75), Some(120), None, None, None, None];
        assert_eq!(texts.map(super::parse), expected);
    }
}
