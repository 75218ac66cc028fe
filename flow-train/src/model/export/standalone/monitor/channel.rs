//! One channel of a monitor: its tables, and the density of its features.

use flow_nostd::formulas::machine::{self, Number, pair_bits, regime_length};
use flow_nostd::{Real, Vector2};

use crate::model::export::code::{Block, Cells, Expr, Program, Record, Statement, Table, Type};
use crate::model::export::standalone::steps::{self, Sum};
use crate::monitor::parts::ChannelTables;

const FIT: Type = Type::Record("fit");
const IMAGE: Type = Type::Record("image");

pub struct Channel<'a> {
    /// `levels` or `changes`, which starts the names of its tables and functions.
    pub name: &'static str,
    pub numbers: &'a ChannelTables,
    /// The rows of every regime's triangle, and then two for each pair flow.
    pub weights: Table,
    /// The regime of each pair flow, if there are any.
    owners: Option<Table>,
}

impl<'a> Channel<'a> {
    /// Adds the channel's tables, and the function that scores it.
    pub fn write(program: &mut Program, name: &'static str, numbers: &'a ChannelTables) -> Self {
        let (view, mut peaks, mut weights) = (numbers.view(), Vec::new(), Vec::new());
        for record in numbers.regimes.chunks(regime_length(numbers.sources.len())) {
            peaks.push([record[0], record[1]].map(f32::from_le_bytes));
            weights.extend(floats(&record[2..]));
        }
        let (mut owners, mut layers) = (Vec::new(), Vec::new());
        for regime in (0..=u8::MAX).take(peaks.len()) {
            for pair in view.pairs_of(regime) {
                owners.push(regime);
                weights.extend(pair.rows.into_iter().flat_map(floats));
                layers.extend(pair.layers.iter().map(|own| steps::numbers(&machine::layer(own))));
            }
        }

        let mut table =
            |own: &str, doc: &str, cells| program.table(&format!("{name}_{own}"), doc, cells);
        let doc =
            "Each regime's greatest term in bits: over the inputs alone, and over all features.";
        let peaks = table("peaks", doc, Cells::rows(["given_peak", "peak"], peaks.into_iter()));
        let doc = "A residual is a bias and then a weight for each feature up to its own. Those of \
                   each regime come first, and then two over all features for each pair flow.";
        let weights = table("weights", doc, Cells::Floats(weights));
        let owners = (!owners.is_empty())
            .then(|| table("owners", "The regime of each pair flow.", Cells::Indices(owners)));
        let layers = (!layers.is_empty()).then(|| {
            table(
                "layers",
                "The pair flows' layers.",
                Cells::rows(steps::LAYER, layers.into_iter()),
            )
        });

        let channel = Self { name, numbers, weights, owners };
        channel.write_residual(program);
        if channel.owners.is_some() {
            channel.write_pair(program, layers.as_ref());
        }
        channel.write_score(program, &peaks);
        channel
    }

    pub fn features(&self) -> usize {
        self.numbers.sources.len()
    }

    pub fn own(&self, name: &str) -> String {
        format!("{}_{name}", self.name)
    }

    /// Defines what the channel makes of its `features`: a `log_prob`, and the likeliest `regime`.
    pub fn score(&self, block: &mut Block, features: Expr) -> Expr {
        block.define(&self.own("fit"), FIT, Expr::call(&self.own("score"), &[features]))
    }

    /// The residual whose weights are at `start`, over the first `count` features.
    pub fn residual(&self, start: Expr, count: Expr, features: Expr) -> Expr {
        Expr::call(&self.own("residual"), &[start, count, features])
    }

    /// Where the weights of a regime start.
    pub fn start_of(&self, regime: Expr) -> Expr {
        regime * self.triangle().into()
    }

    /// A loop over the pair flows of `regime`. `body` is given each one's index, and where the
    /// weights of its two residuals start.
    pub fn each_pair(
        &self,
        block: &mut Block,
        regime: Expr,
        body: impl FnOnce(&mut Block, Expr, [Expr; 2]),
    ) {
        let Some(owners) = &self.owners else { return };
        let (first, row) = (self.numbers.regime_count() * self.triangle(), self.features() + 1);
        block.each("pair", owners.len(), |block, pair| {
            block.when(owners.entry(pair).equals(regime), |block| {
                let start = Expr::from(first) + pair * (2 * row).into();
                let start = block.define("pair_start", Type::Index, start);
                body(block, pair, [start, start + row.into()]);
            });
        });
    }

    /// Defines the two residuals of a pair flow.
    pub fn pair_residuals(
        &self,
        block: &mut Block,
        starts: [Expr; 2],
        features: Expr,
    ) -> Vector2<Expr> {
        let [x, y] = starts.map(|start| self.residual(start, self.features().into(), features));
        Vector2::new(block.define("x", Type::Float, x), block.define("y", Type::Float, y))
    }

    /// Defines where a pair flow carries `z`. With that comes the product of its determinants.
    pub fn through_pair(
        &self,
        block: &mut Block,
        name: &str,
        pair: Expr,
        z: Vector2<Expr>,
    ) -> (Vector2<Expr>, Expr) {
        let image = block.define(name, IMAGE, Expr::call(&self.own("pair"), &[pair, z.x, z.y]));
        (Vector2::new(image.field("x"), image.field("y")), image.field("product"))
    }

    /// The weights in one regime.
    fn triangle(&self) -> usize {
        regime_length(self.features()) - 2
    }

    fn write_residual(&self, program: &mut Program) {
        let doc =
            "The bias at `start`, plus the weights after it times the first `count` features.";
        let features = ("features", Type::Floats(self.features()));
        let parameters = [("start", Type::Index), ("count", Type::Index), features];
        program.function(
            (&self.own("residual"), doc),
            &parameters,
            Type::Float,
            |block, arguments| {
                let [start, count, features] = steps::array(arguments);
                let residual = block.define("residual", Type::Float, self.weights.entry(start));
                block.each("i", count, |block, i| {
                    let weight = self.weights.entry(start + 1.into() + i);
                    block.set(residual, features.at(i).mul_add(weight, residual));
                });
                block.answer(residual);
            },
        );
    }

    fn write_pair(&self, program: &mut Program, layers: Option<&Table>) {
        let fields = vec![
            ("x", Type::Float, "The point."),
            ("y", Type::Float, ""),
            ("product", Type::Float, "The product of the layers' determinants."),
        ];
        let doc = "Where a pair flow carries its two residuals.";
        program.record(Record { name: "image", doc, is_public: false, fields });

        let parameters = [("pair", Type::Index), ("x", Type::Float), ("y", Type::Float)];
        let doc = "Takes two residuals through the layers of a pair flow.";
        program.function((&self.own("pair"), doc), &parameters, IMAGE, |block, arguments| {
            let ([pair, x, y], depth) = (steps::array(arguments), usize::from(self.numbers.depth));
            let product = block.define("product", Type::Float, 1.0);
            if let Some(layers) = layers {
                block.each("i", depth, |block, i| {
                    let layer = steps::layer(&block.row(layers, pair * depth.into() + i));
                    steps::cross_layer(block, &layer, true, Vector2::new(x, y), product);
                });
            }
            block.answer_record(IMAGE, &[("x", x), ("y", y), ("product", product)]);
        });
    }

    fn write_score(&self, program: &mut Program, peaks: &Table) {
        let fields = vec![
            ("log_prob", Type::Float, "The log-density of the features, given any inputs."),
            ("regime", Type::Index, "The likeliest regime."),
        ];
        let doc = "What a mixture of regimes makes of its features.";
        program.record(Record { name: "fit", doc, is_public: false, fields });

        let doc =
            format!("Scores the {}. Each sum is kept over its largest term, in bits.", self.name);
        let parameters = [("features", Type::Floats(self.features()))];
        program.function((&self.own("score"), &doc), &parameters, FIT, |block, arguments| {
            let joint = Sum::define(block, ["largest", "cut_off", "total"], f32::MIN.into());
            let marginal = (self.numbers.given > 0).then(|| {
                let names = ["given_largest", "given_cut_off", "given_total"];
                Sum::define(block, names, f32::MIN.into())
            });
            let likeliest = block.define("likeliest", Type::Index, 0);
            block.each("regime", peaks.len(), |block, regime| {
                let term = self.term(block, (peaks, regime), arguments[0], joint, marginal);
                block.when(joint.0.best.below(term), |block| block.set(likeliest, regime));
                block.trace(&["lag"], || joint.add(term));
            });
            let log_prob = joint.0.ln() - marginal.map_or(0.0.into(), |given| given.0.ln());
            block.answer_record(FIT, &[("log_prob", log_prob), ("regime", likeliest)]);
        });
    }

    /// Defines a regime's term, and adds that of its inputs to `marginal`.
    fn term(
        &self,
        block: &mut Block,
        (peaks, regime): (&Table, Expr),
        features: Expr,
        joint: Sum,
        marginal: Option<Sum>,
    ) -> Expr {
        let [given_peak, peak] = steps::array(&block.row(peaks, regime));
        let start = block.define("start", Type::Index, self.start_of(regime));
        let next_residual = |block: &mut Block, count: Expr| {
            let residual = self.residual(start, count, features);
            let residual = block.define("residual", Type::Float, residual);
            block.set(start, start + (count + 1.into()));
            residual
        };

        let (given, mut distance) = (usize::from(self.numbers.given), Expr::from(0.0));
        if let Some(marginal) = marginal {
            distance = block.define("distance", Type::Float, distance);
            block.range("count", 1..given + 1, |block, count| {
                let residual = next_residual(block, count);
                block.set(distance, residual.mul_add(residual, distance));
            });
            let given_term = block.define("given_term", Type::Float, given_peak - distance);
            block.trace(&["lag"], || marginal.add(given_term));
        }
        let term = block.define("term", Type::Float, peak - distance);
        self.each_pair(block, regime, |block, pair, starts| {
            let z = self.pair_residuals(block, starts, features);
            let (base, product) = self.through_pair(block, "base", pair, z);
            block.set(term, term + pair_bits(base, product));
        });
        block.comment("The term only falls from here, so a regime that is far behind can stop.");
        block.range("count", given + 1..self.features() + 1, |block, count| {
            block.when(!joint.0.floor.below(term), |block| block.push(Statement::Break));
            let residual = next_residual(block, count);
            block.set(term, term - residual * residual);
        });
        term
    }
}

fn floats(numbers: &[Number]) -> impl Iterator<Item = f32> {
    numbers.iter().copied().map(f32::from_le_bytes)
}
