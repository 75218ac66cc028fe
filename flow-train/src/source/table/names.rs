//! Names of columns: how they are listed, and when two are the same.

use std::collections::{BTreeMap, BTreeSet};

use super::records::{Dialect, Records};
use super::text::name_of;

/// The names in a list with commas between them. A name with a comma in it is quoted.
///
/// ```
/// assert_eq!(flow_train::split_names(r#"time, "Warmth, °C""#), ["time", "Warmth, °C"]);
/// ```
pub fn split_names(list: &str) -> Vec<String> {
    let (list, mut records) =
        (list.replace(", \"", ",\""), Records::new(Dialect::Separated(b','), 0));
    match records.advance(&mut list.as_bytes(), true) {
        Ok(true) => records.fields.iter().map(name_of).collect(),
        _ => Vec::new(),
    }
}

/// How alike two names are, from the least.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    ApartFromUnit,
    ApartFromCase,
    Same,
}

pub(super) fn likeness(a: &str, b: &str) -> Option<Likeness> {
    if a == b {
        return Some(Likeness::Same);
    }
    let (a, b) = (a.to_lowercase(), b.to_lowercase());
    if a == b {
        return Some(Likeness::ApartFromCase);
    }
    let ((a, a_unit), (b, b_unit)) = (without_unit(&a), without_unit(&b));
    // °C and degC are one unit, and °F is another.
    let letters = |unit: &str| unit.replace("deg", "").replace(|c: char| !c.is_alphanumeric(), "");
    let [a_unit, b_unit] = [a_unit, b_unit].map(letters);
    let units_agree = a_unit == b_unit || a_unit.is_empty() || b_unit.is_empty();
    (a == b && !a.is_empty() && units_agree).then_some(Likeness::ApartFromUnit)
}

fn without_unit(name: &str) -> (&str, &str) {
    let unit = name.rfind(['(', '[']).filter(|_| name.ends_with([')', ']']));
    unit.map_or((name, ""), |at| (name[..at].trim_end(), &name[at..]))
}

/// Names filed by their stems, so that a look-up takes no longer in a wide table.
pub(super) struct NameSet(BTreeMap<String, BTreeSet<String>>);

impl NameSet {
    pub fn of<'a>(names: impl Iterator<Item = &'a String>) -> Self {
        let mut stems: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for name in names.filter(|name| !name.is_empty()) {
            stems.entry(stem(name)).or_default().insert(name.clone());
        }
        Self(stems)
    }

    /// That of the most alike of them to `name`.
    pub fn likeness(&self, name: &str) -> Option<Likeness> {
        self.0.get(&stem(name))?.iter().filter_map(|known| likeness(known, name)).max()
    }
}

/// What any two names that are alike have in common.
fn stem(name: &str) -> String {
    without_unit(&name.to_lowercase()).0.into()
}

/// Whether any of `names` is one of `wanted`. A position is no name.
pub(super) fn has_any(names: &[String], wanted: &[String]) -> bool {
    let mut wanted = wanted.iter().filter(|wanted| wanted.parse::<usize>().is_err());
    wanted.any(|wanted| names.iter().any(|name| likeness(name, wanted).is_some()))
}

pub(super) fn is_unit(text: &str) -> bool {
    const UNITS: &str = "s sec ms us min h m mm cm km g kg N Nm V mV kV A mA W kW MW Wh kWh Hz kHz \
        C F K Pa hPa kPa MPa bar mbar psi ppm ppb lx lux Lux rpm RPM dB rad Volt Volts volts Ohm \
        second seconds Celsius percent pct counts RH Avg Smp";
    text.starts_with(['(', '[', '°', '%', 'µ'])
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

/// Whether the text is what loggers write for a failed reading, and so neither a name nor a unit.
pub(super) fn is_failure(text: &[u8]) -> bool {
    let lower = text.to_ascii_lowercase();
    text == b"MM"
        || ["err", "fail", "ovf", "#"].iter().any(|word| lower.starts_with(word.as_bytes()))
}
