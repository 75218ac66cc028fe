//! Any text is a formula, or a mistake with its place inside the text.

#![no_main]

use flow_train::Formula;

libfuzzer_sys::fuzz_target!(|text: &str| {
    match text.parse::<Formula>() {
        Ok(formula) => {
            let bracketed = format!("({text})").parse::<Formula>();
            let (plain, again) = (formula.at(0.3, -2.0), bracketed.map(|same| same.at(0.3, -2.0)));
            assert!(again.ok().is_none_or(|again| again == plain || plain.is_nan()));
        }
        Err(error) => {
            assert!(error.position <= text.chars().count() && error.to_string().ends_with('^'))
        }
    }
});
