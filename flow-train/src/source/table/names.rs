//! Names of columns: how they are listed, and when two are the same.

use std::collections::BTreeSet;

use super::Fields;
use super::rows::Cells;
use super::text::name_of;

/// The names in a list with commas between them. A name with a comma in it is quoted.
///
/// ```
/// assert_eq!(flow_train::split_names(r#"time, "Warmth, °C""#), ["time", "Warmth, °C"]);
/// ```
pub fn split_names(list: &str) -> Vec<String> {
    let mut fields = Fields::default();
    fields.split(list.as_bytes(), b',');
    (0..fields.len()).map(|field| name_of(&fields.text(field))).collect()
}

/// How alike two names are, from the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    ApartFromUnit,
    ApartFromCase,
    Same,
}

pub(super) fn likeness(a: &str, b: &str) -> Option<Likeness> {
    // °C and degC are one unit, and °F is another.
    let unit = |name: &str| {
        let unit = name.to_lowercase().replacen(&stem(name), "", 1).replace("deg", "");
        unit.replace(|c: char| !c.is_alphanumeric(), "")
    };
    if a.to_lowercase() == b.to_lowercase() {
        return Some(if a == b { Likeness::Same } else { Likeness::ApartFromCase });
    }
    let units_agree = || unit(a) == unit(b) || unit(a).is_empty() || unit(b).is_empty();
    (stem(a) == stem(b) && !stem(a).is_empty() && units_agree()).then_some(Likeness::ApartFromUnit)
}

/// A name in lower case, and without a unit in brackets.
pub(super) fn stem(name: &str) -> String {
    let unit = name.rfind(['(', '[']).filter(|_| name.ends_with([')', ']']));
    name[..unit.unwrap_or(name.len())].trim_end().to_lowercase()
}

/// Whether `name` is one of `wanted`. A position is no name.
pub(super) fn is_among(wanted: &[String], name: &str) -> bool {
    wanted.iter().any(|wanted| wanted.parse::<usize>().is_err() && likeness(name, wanted).is_some())
}

pub(super) fn has_any(names: &[String], wanted: &[String]) -> bool {
    names.iter().any(|name| is_among(wanted, name))
}

pub(super) fn is_unit(text: &str) -> bool {
    const UNITS: &str = "s sec ms us min h m mm cm km g kg N Nm V mV kV A mA W kW MW Wh kWh Hz kHz \
        C F K Pa hPa kPa MPa bar mbar psi ppm ppb lx lux Lux rpm RPM dB rad Volt Volts volts Ohm \
        second seconds Celsius percent pct counts RH Avg Smp";
    text.starts_with(['(', '[', '°', '%', 'µ', '*'])
        || text.to_lowercase().starts_with("deg")
        || text.contains('/') && text.len() <= 6
        || UNITS.split(' ').any(|unit| unit == text)
}

/// Whether a row of these is one of units, or of other remarks on the columns, and not of names.
pub(super) fn are_units(texts: &[String]) -> bool {
    let filled = || texts.iter().filter(|text| !text.is_empty());
    let units = filled().filter(|text| is_unit(text)).count();
    2 * units >= filled().count() || filled().all(|text| Some(text) == filled().next_back())
}

/// Whether a few names come round again and again, with hardly any twice in a row.
pub(super) fn take_turns(names: &[&[u8]]) -> bool {
    let is_turn = |pair: &&[&[u8]]| pair[0] != pair[1] && !pair.contains(&&[][..]);
    let turns = names.windows(2).filter(is_turn).count();
    let different = names.iter().collect::<BTreeSet<_>>().len();
    turns > 0 && 4 * turns >= 3 * (names.len() - 1) && different <= (names.len() / 2).max(2)
}
