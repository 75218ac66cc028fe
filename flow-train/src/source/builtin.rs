//! The built-in targets.

use crate::source::formula::Formula;

/// A named example energy.
///
/// ```
/// let ring = flow_train::Target::named("split-ring").unwrap();
/// assert!(ring.formula().at(2.0, 0.0) < ring.formula().at(0.0, 0.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// What `--target` calls it.
    pub name: &'static str,
    /// Its shape, in a few words.
    pub about: &'static str,
    /// Its energy, as one would give it to `--energy`.
    pub text: &'static str,
}

impl Target {
    /// Every built-in target. u1 to u4 are Rezende and Mohamed's (2015); the term (x/4)^8 gives
    /// the last three a finite integral.
    pub const ALL: &[Self] = &[
        Self {
            name: "split-ring",
            about: "a ring with its mass on the left and the right",
            text: "0.5*((hypot(x,y)-2)/0.4)^2 - log(exp(-0.5*((x-2)/0.6)^2) + exp(-0.5*((x+2)/0.6)^2) + 1e-6)",
        },
        Self {
            name: "u1",
            about: "the split ring with no floor under its gaps",
            text: "0.5*((hypot(x,y)-2)/0.4)^2 - logaddexp(-0.5*((x-2)/0.6)^2, -0.5*((x+2)/0.6)^2)",
        },
        Self { name: "u2", about: "a sine wave", text: "0.5*((y-sin(pi*x/2))/0.4)^2 + (x/4)^8" },
        Self {
            name: "u3",
            about: "a wave that splits and joins again",
            text: "(x/4)^8 - logaddexp(-0.5*((y-sin(pi*x/2))/0.35)^2, \
                   -0.5*((y-sin(pi*x/2) + 3*exp(-0.5*((x-1)/0.6)^2))/0.35)^2)",
        },
        Self {
            name: "u4",
            about: "a wave that forks",
            text: "(x/4)^8 - logaddexp(-0.5*((y-sin(pi*x/2))/0.4)^2, \
                   -0.5*((y-sin(pi*x/2) + 3*sigmoid((x-1)/0.3))/0.35)^2)",
        },
        Self {
            name: "eight-gaussians",
            about: "eight equal modes on a circle",
            text: "-log(exp(-2*((x-4)^2+y^2)) + exp(-2*((x+4)^2+y^2)) \
                   + exp(-2*(x^2+(y-4)^2)) + exp(-2*(x^2+(y+4)^2)) \
                   + exp(-2*((x-sqrt(8))^2+(y-sqrt(8))^2)) + exp(-2*((x+sqrt(8))^2+(y-sqrt(8))^2)) \
                   + exp(-2*((x-sqrt(8))^2+(y+sqrt(8))^2)) + exp(-2*((x+sqrt(8))^2+(y+sqrt(8))^2)))",
        },
        Self {
            name: "funnel",
            about: "a Gaussian in x whose variance is exp(y), with y of deviation 1.5",
            text: "0.5*(y/1.5)^2 + 0.5*x^2*exp(-y) + 0.5*y",
        },
        Self {
            name: "banana",
            about: "a Gaussian bent into a parabola",
            text: "x^2/2 + 2*(y-x^2/2)^2",
        },
    ];

    /// The target with this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|target| target.name == name)
    }

    /// Its energy. If `text` has been changed to something that is no formula, that is undefined
    /// everywhere, and training refuses it; `text.parse::<Formula>()` names the mistake.
    pub fn formula(&self) -> Formula {
        self.text.parse().unwrap_or_else(|_| "0/0".parse().expect("this is a formula"))
    }
}
