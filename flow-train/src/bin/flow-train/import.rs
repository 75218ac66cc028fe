//! `import`: a model from weights that were trained elsewhere.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use flow_train::{Agreement, Convention, Evidence, ImportError, Imported};
use flow_train::{Columns, Rows, Selection, Table};

use crate::args::ModelOutput;
use crate::files::{self, Destination};
use crate::{name, print};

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

pub fn run(Import { weights, check, assume, output }: &Import) -> Result<()> {
    let inputs: Vec<&Path> = check.iter().chain([weights]).map(AsRef::as_ref).collect();
    let out = Destination::for_model(&output.out, &inputs)?;
    let points = check.as_deref().map(read_points).transpose()?.unwrap_or_default();
    let evidence = assume.map_or(Evidence::Points(&points), Evidence::Assume);
    // A file that no evidence could help is told so first.
    let imported =
        match flow_train::import(&files::read_small(weights)?, evidence, output.false_alarm) {
            Err(ImportError::TooFewPoints) if check.is_none() => bail!(NO_EVIDENCE),
            result @ Err(ImportError::TooFewPoints) => {
                result.with_context(|| name(check.as_ref().unwrap_or(weights)))?
            }
            result => result.with_context(|| name(weights))?,
        };
    let model = imported.model.with_persistence(output.persist)?;
    out.write(model.bytes())?;
    print(summary(&imported) + &files::written(&out, &model))
}

/// The columns called x, y and log_prob or, if there are just three under other names, those.
fn read_points(path: &Path) -> Result<Vec<[f64; 3]>> {
    let text = files::read_small(path)?;
    let select = |columns| Table::select(&text[..], &Selection { columns, ..Selection::default() });
    let named = select(Columns::These(["x", "y", "log_prob"].map(String::from).into()));
    let mut table = named.or_else(|_| select(Columns::Every)).with_context(|| name(path))?;
    let (mut rows, mut points) = (Rows::default(), Vec::new());
    while table.read(&mut rows).with_context(|| name(path))? {
        for row in rows.numbers() {
            let point = <[f64; 3]>::try_from(row);
            points.push(
                point.ok().with_context(|| {
                    format!("{} needs the columns x, y and log_prob", name(path))
                })?,
            );
        }
    }
    Ok(points)
}

fn summary(Imported { convention, agreement, .. }: &Imported) -> String {
    let Some(Agreement { offset, error, .. }) = *agreement else {
        return format!("Assumed the convention {convention}, with tanh; nothing was checked.\n");
    };
    let apart = match offset.abs() {
        ..0.001 => String::new(),
        _ => format!(", apart from a constant {offset:.4} that the model leaves out"),
    };
    format!("The convention {convention} matches the points within {error:.1e} nats{apart}.\n")
}
