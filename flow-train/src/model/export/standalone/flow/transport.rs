//! A point's way between the readings and the base: margins, units, layers and the mixture.

use flow_nostd::formulas::{AffineMap, Margin};
use flow_nostd::{Affine, Direction, Float, Real, Vector2, base_log_prob};

use super::inputs::Setting;
use super::{POINT, Writer, weights};
use crate::model::export::code::{Block, Expr, Program, Statement, Type};
use crate::model::export::standalone::steps;

impl Writer<'_> {
    /// Adds `score`, which takes a point to the base.
    pub(super) fn write_score(&self, program: &mut Program) {
        let mut parameters = POINT.to_vec();
        let mut doc = String::from("The log-density at a point.");
        if self.gaussians.is_some() {
            parameters.push(("enough", Type::Float));
            doc += " As soon as it is sure to be above `enough`, it may be any number that is.";
        }
        if self.has_inputs() {
            parameters.push((Setting::NAME, Type::View(Setting::NAME)));
        }
        program.function(("score", &doc), &parameters, Type::Float, |block, arguments| {
            let z = Vector2::new(arguments[0], arguments[1]);
            let setting = arguments.last().filter(|_| self.has_inputs()).copied().map(Setting);
            let mut gain = Expr::from(0.0);
            if self.flow.margins().is_some() {
                block.comment("Out of the margins. Beyond the bounds, a point becomes NaN.");
                gain = block.define("gain", Type::Float, gain);
                self.cross_margins(block, z, gain, &["left", "depth"], Margin::release::<Float>);
            }
            if let Some((map, log_det)) = self.units(setting) {
                block.comment("Into the flow's own units.");
                block.trace(&["inverse_scale_y"], || {
                    let dx = (z.x - map.offset[0]).named("dx");
                    let dy = (z.y - map.offset[1]).named("dy");
                    let centred = AffineMap { offset: [0.0.into(); 2], ..map };
                    steps::set_point(z, centred.to_layers(Vector2::new(dx, dy)))
                });
                gain = gain - log_det;
            }
            gain = gain + self.walk(block, z, Direction::DataToBase, setting);

            block.comment("The base's log-density, and what the maps add to it.");
            let in_base = match self.gaussians {
                Some(_) => {
                    if gain.float().is_none() {
                        gain = block.define("added", Type::Float, gain);
                    }
                    self.mixture(z, [f32::MIN.into(), arguments[2] - gain], setting)
                }
                None => block.define("base", Type::Float, base_log_prob(z)),
            };
            block.answer((in_base + gain).max(f32::MIN.into()));
        });
    }

    /// Draws a point of the base and takes it to the readings, with its log-density.
    pub(super) fn sample(
        &self,
        block: &mut Block,
        words: [Expr; 2],
        setting: Option<Setting>,
    ) -> (Vector2<Expr>, Expr) {
        let (z, log_prob) = self.draw_from_base(block, words, setting);
        let mut gain = self.walk(block, z, Direction::BaseToData, setting);
        if let Some((map, log_det)) = self.units(setting) {
            block.comment("Into the readings' units.");
            block.trace(&[], || steps::set_point(z, map.to_user(z)));
            gain = gain - log_det;
        }
        if gain.float() != Some(0.0) {
            block.set(log_prob, log_prob + gain);
        }
        if self.flow.margins().is_some() {
            block.comment("Into the margins inside the bounds.");
            self.cross_margins(block, z, log_prob, &["widths", "depth"], Margin::confine::<Float>);
        }
        (z, log_prob)
    }

    /// Those of the mixture, if they move.
    fn log_weights(&self, setting: Option<Setting>) -> Option<Expr> {
        setting.filter(|_| !self.parts.conditioning.weights.is_empty()).map(Setting::log_weights)
    }

    /// A call of `mixture`.
    fn mixture(
        &self,
        z: Vector2<Expr>,
        [known, enough]: [Expr; 2],
        setting: Option<Setting>,
    ) -> Expr {
        let mut arguments = vec![z.x, z.y, known, enough];
        arguments.extend(self.log_weights(setting));
        Expr::call("mixture", &arguments)
    }

    /// The affine map and its log-determinant, unless it changes nothing.
    fn units(&self, setting: Option<Setting>) -> Option<(AffineMap<Expr>, Expr)> {
        let units = self.flow.units();
        match setting {
            Some(setting) => Some((setting.map(), setting.log_det())),
            None if units.affine == Affine::IDENTITY => None,
            None => Some((units.map(Expr::from(0.0)), units.log_det.into())),
        }
    }

    /// Defines a point of the base, and its log-density there.
    fn draw_from_base(
        &self,
        block: &mut Block,
        words: [Expr; 2],
        setting: Option<Setting>,
    ) -> (Vector2<Expr>, Expr) {
        let draw = |block: &mut Block, [x, y]: [&str; 2]| {
            let mut normal =
                |name, word| block.define(name, Type::Float, Expr::call("normal", &[word]));
            Vector2::new(normal(x, words[0]), normal(y, words[1]))
        };
        let Some(gaussians) = &self.gaussians else {
            let z = draw(block, ["x", "y"]);
            return (z, block.define("log_prob", Type::Float, base_log_prob(z)));
        };
        let noise = draw(block, ["noise_x", "noise_y"]);
        let log_weights = self.log_weights(setting);
        let index = match log_weights {
            Some(log_weights) => weights::pick(block, words, log_weights, gaussians.len()),
            None => Expr::call("pick", &words),
        };
        let index = block.define("picked", Type::Index, index);
        let gaussian = steps::gaussian(block, gaussians, index, log_weights);
        block.trace(&["p", "dx", "q"], || {
            let (z, term) = gaussian.point(noise);
            vec![
                Statement::float("x", z.x),
                Statement::float("y", z.y),
                Statement::float("term", term),
            ]
        });
        let [x, y, term] = ["x", "y", "term"].map(Expr::local);
        let log_prob = self.mixture(Vector2::new(x, y), [term, f32::MAX.into()], setting);
        (Vector2::new(x, y), block.define("log_prob", Type::Float, log_prob))
    }

    /// Takes `z` through the layers, and returns what they add to the data's log-density.
    fn walk(
        &self,
        block: &mut Block,
        z: Vector2<Expr>,
        towards: Direction,
        setting: Option<Setting>,
    ) -> Expr {
        let Some(table) = &self.layers else { return 0.0.into() };
        let is_forward = towards == self.parts.direction;
        block.comment(if is_forward { "Through the layers." } else { "Back through the layers." });
        let product = block.define("product", Type::Float, 1.0);
        // The product of more determinants than this could overflow.
        let run = self.flow.units().run as usize;
        let is_split = run < table.len();
        let earlier = if is_split { block.define("log_det", Type::Float, 0.0) } else { 0.0.into() };
        block.each_way("i", [0.into(), table.len().into()], !is_forward, |block, i| {
            let row = block.row(table, i);
            let (own, slopes) = row.split_at(steps::LAYER.len());
            if let Some(setting) = setting {
                setting.move_layer(block, &own[2..], slopes);
            }
            steps::cross_layer(block, &steps::layer(own), is_forward, z, product);
            if is_split {
                block.when(i.modulo(run).equals(0), |block| {
                    block.set(earlier, earlier + product.ln());
                    block.set(product, 1.0);
                });
            }
        });
        match self.parts.direction {
            Direction::BaseToData => -(earlier + product.ln()),
            Direction::DataToBase => earlier + product.ln(),
        }
    }

    /// Takes `z` across each margin that is not open, as `Margins` does.
    fn cross_margins(
        &self,
        block: &mut Block,
        z: Vector2<Expr>,
        log_prob: Expr,
        names: &[&'static str],
        cross: fn(&Margin<Expr>, Expr, &mut Expr) -> Expr,
    ) {
        let Some(margins) = self.flow.margins() else { return };
        for (&value, sides) in z.iter().zip(margins.0) {
            // The low side is kept as its mirror image.
            for (Margin { edge, width, inner }, sign) in sides.into_iter().zip([-1.0, 1.0]) {
                if edge == f32::MAX {
                    continue;
                }
                let margin = Margin {
                    edge: Expr::from(edge).single(),
                    width: width.into(),
                    inner: inner.into(),
                };
                block.trace(names, || {
                    let (sign, mut moved) = (Expr::from(sign), log_prob);
                    let image = sign * cross(&margin, sign * value, &mut moved);
                    vec![Statement::Assign(log_prob, moved), Statement::Assign(value, image)]
                });
            }
        }
    }
}
