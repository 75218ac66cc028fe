//! `import`: a model from weights that were trained elsewhere.

use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use flow_train::files::{self, Destination, Output};
use flow_train::{Columns, Convention, Error, Evidence, ImportError, Rows, Selection, Table};

use super::args::ModelOutput;
use super::{Result, print};

const NO_EVIDENCE: &str = "\
weights do not show a flow's constraint, direction or activation, and a wrong guess is another \
density. Write a few of your model's points with their log-densities:

  import numpy, torch
  with torch.no_grad():
      x, log_prob = model.sample(20)  # or any 20 points x, and model.log_prob(x)
  rows = torch.column_stack([x, log_prob]).cpu()
  numpy.savetxt('points.csv', rows, delimiter=',', header='x,y,log_prob', comments='')

Then add --check points.csv. If you know the convention, name it instead, as in --assume softplus";

#[derive(Args)]
pub struct Import {
    /// A state dict saved as safetensors
    weights: PathBuf,
    /// A few rows of x, y and log_prob from your own model, which show how it reads its weights
    #[arg(long, value_name = "POINTS.csv")]
    check: Option<PathBuf>,
    /// How your model constrains u, and whether its layers start from the data; unchecked
    #[arg(long, value_name = "CONVENTION", conflicts_with = "check", value_parser = conventions())]
    assume: Option<Convention>,
    #[command(flatten)]
    output: ModelOutput,
}

fn conventions() -> impl TypedValueParser<Value = Convention> {
    PossibleValuesParser::new(Convention::all().map(Convention::name)).try_map(|name| name.parse())
}

impl Import {
    pub fn run(&self) -> Result {
        let Self { weights, check, assume, output } = self;
        let inputs: Vec<&Path> = check.iter().chain([weights]).map(AsRef::as_ref).collect();
        let out = Destination::new(Output::Model, &output.out, &inputs)?;
        let points = match check {
            Some(path) => {
                points(&files::read(path)?).map_err(|error| error.about(path.display()))?
            }
            None => Vec::new(),
        };
        let evidence = assume.map_or(Evidence::Points(&points), Evidence::Assume);
        // A file that no evidence could help is told so first.
        let imported = flow_train::import(&files::read(weights)?, evidence, output.false_alarm)
            .map_err(|error| match (&error, check) {
                (ImportError::TooFewPoints, None) => Error::Refused(NO_EVIDENCE.into()),
                (ImportError::TooFewPoints, Some(path)) => Error::from(error).about(path.display()),
                _ => Error::from(error).about(weights.display()),
            })?;
        let model = imported.model.with_persistence(output.persist)?;
        out.write(model.bytes())?;
        print(format!("{imported}Wrote {out} ({model})\n"))
    }
}

/// The columns called x, y and log_prob or, if there are just three under other names, those.
fn points(text: &[u8]) -> Result<Vec<[f64; 3]>> {
    let select = |columns| Table::select(text, &Selection { columns, ..Selection::default() });
    let named = select(Columns::These(["x", "y", "log_prob"].map(String::from).into()));
    let mut table = named.or_else(|_| select(Columns::Every))?;
    if table.readings().len() != 3 {
        return Err(Error::Refused("a check needs the columns x, y and log_prob".into()));
    }
    let (mut rows, mut points) = (Rows::default(), Vec::new());
    while table.read(&mut rows)? {
        points.extend(rows.numbers().map(|row| [row[0], row[1], row[2]]));
    }
    Ok(points)
}
