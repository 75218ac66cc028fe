//! One cell of an integer table: a rising, concave piece of a function.

/// A cell rises by less than 2⁻⁵ of the table's full scale, which is 1.
const RISE_BITS: u32 = 5;

/// x ↦ start + x·(rise + curvature·(1 − x)) for x from 0 to 1.
///
/// Every product is 16 bits by 16, which is all that a Cortex-M0 has.
#[derive(Clone, Copy)]
pub struct Parabola {
    /// In units of 2⁻³².
    pub start: u32,
    rise: u16,
    curvature: u16,
}

impl Parabola {
    /// Just under 1, throughout.
    pub const FULL: Self = Self { start: u32::MAX - 3, rise: 0, curvature: 0 };

    /// The parabola with these values at x = 0, ½ and 1.
    pub const fn through(start: f64, middle: f64, end: f64) -> Self {
        const UNIT: f64 = (1u32 << (16 + RISE_BITS)) as f64;
        Self {
            start: (start * (1u64 << 32) as f64 + 0.5) as u32,
            rise: ((end - start) * UNIT + 0.5) as u16,
            curvature: ((4.0 * middle - 2.0 * (start + end)) * UNIT + 0.5) as u16,
        }
    }

    /// The value at `x` (in units of 2⁻¹⁶), in units of 2⁻³².
    #[inline(always)]
    pub fn at(&self, x: u16) -> u32 {
        let (x, rise, curvature) = (u32::from(x), u32::from(self.rise), u32::from(self.curvature));
        let chord = rise + curvature - ((curvature * x) >> 16);
        self.start + ((chord * x) >> RISE_BITS)
    }

    /// The slope and the curvature of start + slope·x − curvature·x², in units of 2⁻³².
    #[inline(always)]
    pub fn coefficients(&self) -> (u32, u32) {
        let [rise, curvature] =
            [self.rise, self.curvature].map(|v| u32::from(v) << (16 - RISE_BITS));
        (rise + curvature, curvature)
    }
}

/// A table of `$count` parabolas, each `$width` wide, that follow `$value` as `$x` rises from 0.
macro_rules! parabolas {
    ($count:expr, $width:expr, |$x:ident| $value:expr) => {{
        const fn value(cells: f64) -> f64 {
            let $x = cells * $width;
            $value
        }
        let (mut table, mut cell) = ([Parabola::FULL; $count], 0);
        while cell < $count {
            let start = cell as f64;
            table[cell] = Parabola::through(value(start), value(start + 0.5), value(start + 1.0));
            cell += 1;
        }
        table
    }};
}
pub(crate) use parabolas;
