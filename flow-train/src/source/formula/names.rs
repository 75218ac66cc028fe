//! What the names in a formula or a condition stand for.

use std::f64::consts::{E, PI};

use super::algebra::{FUNCTIONS, Function, SYNONYMS};
use super::program::{Builder, Slot};

/// What may stand before a function or a constant that was pasted from Python.
const MODULES: [&str; 9] =
    ["np", "numpy", "jnp", "jax.numpy", "math", "torch", "tf", "scipy.special", "special"];

/// The inputs of a program.
#[derive(Debug)]
pub(super) enum Names {
    /// A formula's: x, y, and then these, which hide a constant of the same name.
    Given(Vec<String>),
    /// A condition's: whichever it mentions.
    Any(Vec<String>),
}

impl Names {
    pub fn into_list(self) -> Vec<String> {
        let (Self::Given(names) | Self::Any(names)) = self;
        names
    }

    /// Whether `name` can stand for a number.
    pub fn admit(&self, name: &str) -> bool {
        match self {
            Self::Given(given) => input(name, given).is_some() || constant(name).is_some(),
            Self::Any(_) => true,
        }
    }

    pub fn look_up(&mut self, name: &str, builder: &mut Builder) -> Result<Slot, String> {
        match self {
            Self::Given(given) => variable(name, given, builder),
            Self::Any(names) => {
                let index = names.iter().position(|known| known == name).unwrap_or_else(|| {
                    names.push(name.into());
                    names.len() - 1
                });
                Ok(builder.input(index))
            }
        }
    }

    /// What to say of a call to `name`, which is no function.
    pub fn no_function(&self, name: &str) -> String {
        let known: Vec<&str> = FUNCTIONS.iter().map(|&(known, _)| known).collect();
        let hint = match (self, bare(name).as_str()) {
            (Self::Any(_), _) => "a name with brackets needs quotes, as in \"Temp (C)\"; ",
            (_, "where" | "heaviside") => "use min or max, or give a region with --where; ",
            (_, "norm" | "np.linalg.norm") => "the length of (x, y) is hypot(x, y); ",
            (_, "logsumexp") => "write logaddexp(a, b, c); ",
            (_, "clip" | "clamp") => "write min(max(a, low), high); ",
            _ => "",
        };
        format!("unknown name {name:?} ({hint}the functions are {})", known.join(", "))
    }
}

/// The value of `name` in a formula whose inputs are x, y and `given`.
pub(super) fn variable(
    name: &str,
    given: &[String],
    builder: &mut Builder,
) -> Result<Slot, String> {
    match (input(name, given), constant(name)) {
        (Some(index), _) => Ok(builder.input(index)),
        (_, Some(value)) => Ok(builder.constant(value)),
        _ if name == "lambda" && given.is_empty() => {
            Err("leave out Python's lambda x, y: or, for an input, add --given lambda=LO..HI"
                .into())
        }
        _ => {
            let given: String = given.iter().map(|name| format!("{name}, ")).collect();
            Err(format!(
                "unknown name {name:?} (known: x, y, {given}pi, e); \
                 if it is an input, give its range with --given {name}=LO..HI"
            ))
        }
    }
}

/// The place of `name` among x, y and `given`.
pub(super) fn input(name: &str, given: &[String]) -> Option<usize> {
    let axis = ["x", "y"].iter().position(|axis| axis.eq_ignore_ascii_case(name));
    axis.or_else(|| Some(2 + given.iter().position(|known| known == name)?))
}

pub(super) fn constant(name: &str) -> Option<f64> {
    match bare(name).as_str() {
        "pi" | "π" => Some(PI),
        "e" => Some(E),
        _ => None,
    }
}

pub(super) fn function(name: &str) -> Option<Function> {
    let name = bare(name);
    let name = SYNONYMS.iter().find(|(other, _)| *other == name).map_or(&*name, |&(_, ours)| ours);
    FUNCTIONS.iter().find(|(known, _)| *known == name).map(|&(_, function)| function)
}

/// In lower case, and without its module.
fn bare(name: &str) -> String {
    let in_module = name.rsplit_once('.').filter(|(module, _)| MODULES.contains(module));
    in_module.map_or(name, |(_, name)| name).to_lowercase()
}
