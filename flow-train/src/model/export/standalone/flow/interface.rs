//! The functions of a flow that users call.

use super::inputs::{self, Setting};
use super::{POINT, Writer};
use crate::model::export::code::{Block, Expr, Op, Program, Type};
use crate::model::export::standalone::alarm::Row;
use crate::model::export::standalone::steps::array;

/// A public function, but for its body and the inputs that it takes last.
struct Signature {
    name: &'static str,
    doc: &'static str,
    parameters: [(&'static str, Type); 2],
    returns: Type,
    /// Its answer if an input is outside its range.
    outside: Expr,
}

impl Writer<'_> {
    pub(super) fn write_log_prob(&self, program: &mut Program) {
        let signature = Signature {
            name: "log_prob",
            doc: "The natural logarithm of the density at a point. It is the lowest 32-bit float \
                  outside the model's bounds or its inputs' ranges, and for NaN.",
            parameters: POINT,
            returns: Type::Float,
            outside: f32::MIN.into(),
        };
        self.public(program, signature, |block, point, setting| {
            block.answer(self.score(point.map(Expr::single), f32::MAX.into(), setting));
        });
    }

    pub(super) fn write_is_anomaly(&self, program: &mut Program) {
        let signature = Signature {
            name: "is_anomaly",
            doc: "Whether a point's log-density is below the threshold. It knows no error codes.",
            parameters: POINT,
            returns: Type::Bool,
            outside: true.into(),
        };
        self.public(program, signature, |block, point, setting| {
            let threshold = setting.map_or(self.threshold, Setting::threshold);
            block.answer(self.score(point.map(Expr::single), threshold, setting).below(threshold));
        });
    }

    pub(super) fn write_sample(&self, program: &mut Program) {
        let signature = Signature {
            name: "sample",
            doc: "Draws x, y and their log-density, from two words of 32 random bits.",
            parameters: [("first", Type::Word), ("second", Type::Word)],
            returns: Type::Tuple(3),
            outside: Expr::new(Op::Tuple, &[f32::NAN, f32::NAN, f32::MIN].map(Expr::from)),
        };
        self.public(program, signature, |block, words, setting| {
            let (point, log_prob) = self.sample(block, words, setting);
            block.answer(Expr::new(Op::Tuple, &[point.x, point.y, log_prob]));
        });
    }

    /// The end of `update`.
    pub(super) fn judge(&self, block: &mut Block, row: Row) {
        for (column, input) in (2..).zip(&self.parts.conditioning.inputs) {
            let is_outside = !inputs::is_in_range(input, row.reading(column));
            block.when(is_outside, |block| row.refuse(block, column));
        }
        let setting = self.has_inputs().then(|| Setting::of(block, row.readings.tail(2)));
        let score = self.score([0, 1].map(|column| row.reading(column)), f32::MAX.into(), setting);
        let log_prob = block.define("log_prob", Type::Float, score);
        let anomaly = log_prob.below(setting.map_or(self.threshold, Setting::threshold));
        row.conclude(block, log_prob, anomaly, Expr::new(Op::NoIndex, &[]));
    }

    fn public(
        &self,
        program: &mut Program,
        Signature { name, doc, parameters, returns, outside }: Signature,
        body: impl FnOnce(&mut Block, [Expr; 2], Option<Setting>),
    ) {
        let mut all = parameters.to_vec();
        if self.has_inputs() {
            all.push(("inputs", Type::Floats(self.parts.conditioning.inputs.len())));
        }
        let function = program.function((name, doc), &all, returns, |block, arguments| {
            let setting = arguments.get(parameters.len()).map(|&inputs| {
                block.when(!Expr::call("in_range", &[inputs]), |block| block.answer(outside));
                Setting::of(block, inputs)
            });
            body(block, array(arguments), setting);
        });
        function.is_public = true;
    }

    /// A call of `score`.
    fn score(&self, point: [Expr; 2], enough: Expr, setting: Option<Setting>) -> Expr {
        let mut arguments = point.to_vec();
        arguments.extend(self.gaussians.is_some().then_some(enough));
        arguments.extend(setting.map(|setting| setting.0.reference()));
        Expr::call("score", &arguments)
    }
}
